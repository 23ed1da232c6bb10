/* The least that a batch asks of any device, to set its speed against the device's ceiling. */
#ifndef W2V_BENCH_WORK_H
#define W2V_BENCH_WORK_H

#include "kernels/batch.h"

typedef struct {
    double multiply_adds; /* with a weight that is not zero */
    double rows;          /* each read once, and added to once */
} w2v_work;

void w2v_work_add(w2v_work *work, const w2v_job *job, const w2v_batch *batch);

#endif
