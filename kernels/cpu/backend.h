#ifndef W2V_KERNELS_CPU_BACKEND_H
#define W2V_KERNELS_CPU_BACKEND_H

#include "kernels/backend.h"

extern const w2v_backend w2v_backend_cpu;

/* The backend's `randomize`, for tables on the host. */
void w2v_cpu_randomize(const w2v_job *job, float *tables, uint32_t first_row, uint32_t count,
                       uint64_t seed, int threads);

#endif
