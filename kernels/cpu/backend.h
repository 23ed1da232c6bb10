#ifndef W2V_KERNELS_CPU_BACKEND_H
#define W2V_KERNELS_CPU_BACKEND_H

#include "kernels/backend.h"

extern const w2v_backend w2v_backend_cpu;

#endif
