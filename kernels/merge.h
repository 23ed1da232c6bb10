/* Merging the replicas of several workers. Each keeps `base`, the tables as they were last merged:
 *
 *   measure  the overlap (see kernels/job.h) of some rows of `base`, from the table that the merged
 *            rows meet
 *   part     tables -= base
 *   sum      tables  = the sum of all workers' tables, by MPI or NCCL
 *   join     tables  = base += weight * tables
 *
 * The functions here take the columns lane, lane + lanes, ... of a row. */
#ifndef W2V_KERNELS_MERGE_H
#define W2V_KERNELS_MERGE_H

#include "kernels/job.h"

typedef enum { W2V_MERGE_MEASURE, W2V_MERGE_PART, W2V_MERGE_JOIN } w2v_merge_phase;

/* Rows that were last merged at one time. A row's x below is the exposure, times the row's share of
 * the loss terms, times one more than the overlap. */
typedef struct {
    uint32_t first_row, count;
    float exposure;
} w2v_merge_span;

/* A worker that closes 1 - exp(-x) of a row's distance to its goal would in R times as long close
 * 1 - exp(-R x). So the changes of rare rows are summed, and those of busy rows averaged. */
W2V_SHARED float w2v_merge_weight(float x, int workers) {
    return x > 1e-20F ? expm1f(-(float)workers * x) / ((float)workers * expm1f(-x)) : 1.0F;
}

/* The row that stands for number k in the W2V_PROBES dot products. They spread over the span. */
W2V_SHARED size_t w2v_merge_probe(w2v_merge_span span, int k) {
    return span.first_row + (size_t)(k % W2V_PROBES) * span.count / W2V_PROBES;
}

W2V_SHARED void w2v_merge_part(float *values, const float *base, int stride, int lane, int lanes) {
    for (int d = lane; d < stride; d += lanes) values[d] -= base[d];
}

W2V_SHARED void w2v_merge_join(float *values, float *base, float weight, int stride, int lane,
                               int lanes) {
    for (int d = lane; d < stride; d += lanes) values[d] = base[d] += weight * values[d];
}

#endif
