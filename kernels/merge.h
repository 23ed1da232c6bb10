/* Merging the replicas of several workers. Each keeps `base`, the tables as they were last merged:
 *
 *   part    tables -= base
 *   sum     tables  = the sum of all workers' tables, by MPI or NCCL
 *   join    tables  = base += weight * tables */
#ifndef W2V_KERNELS_MERGE_H
#define W2V_KERNELS_MERGE_H

#include "kernels/job.h"

typedef enum { W2V_MERGE_PART, W2V_MERGE_JOIN } w2v_merge_phase;

/* Rows that were last merged at one time. */
typedef struct {
    uint32_t first_row, count;
    float pull; /* times a row's share: how far one worker has taken it towards where its data would
                 */
} w2v_merge_span;

/* A worker that closes 1 - exp(-x) of a row's distance to its goal would in R times as long close
 * 1 - exp(-R x). So the changes of rare rows are summed, and those of busy rows averaged. */
W2V_SHARED float w2v_merge_weight(float x, int workers) {
    return x > 1e-20F ? expm1f(-(float)workers * x) / ((float)workers * expm1f(-x)) : 1.0F;
}

W2V_SHARED void w2v_merge_value(w2v_merge_phase phase, float weight, float *value, float *base) {
    if (phase == W2V_MERGE_PART)
        *value -= *base;
    else
        *value = *base += weight * *value;
}

#endif
