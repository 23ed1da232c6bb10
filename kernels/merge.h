/* Merging the replicas of several workers. Each keeps `base`, the tables as they were last merged:
 *
 *   aim     the axis = the sum of some rows of `base`, from the table that the merged rows meet
 *   part    tables -= base
 *   sum     tables  = the sum of all workers' tables, by MPI or NCCL
 *   join    tables  = base += tables, weighted in one way along the axis and in another across it
 *
 * The functions here take the columns lane, lane + lanes, ... of a row. */
#ifndef W2V_KERNELS_MERGE_H
#define W2V_KERNELS_MERGE_H

#include "kernels/job.h"

/* Added to the axis's squared length, which is zero at first. */
#define W2V_TINY_AXIS 1e-20F

typedef enum { W2V_MERGE_AIM, W2V_MERGE_PART, W2V_MERGE_JOIN } w2v_merge_phase;

/* Rows that were last merged at one time. A pull times a row's share is its x below. */
typedef struct {
    uint32_t first_row, count;
    float pull_along, pull_across;
} w2v_merge_span;

/* A worker that closes 1 - exp(-x) of a row's distance to its goal would in R times as long close
 * 1 - exp(-R x). So the changes of rare rows are summed, and those of busy rows averaged. */
W2V_SHARED float w2v_merge_weight(float x, int workers) {
    return x > 1e-20F ? expm1f(-(float)workers * x) / ((float)workers * expm1f(-x)) : 1.0F;
}

W2V_SHARED void w2v_merge_aim(const float *base, w2v_merge_span span, int stride, int lane,
                              int lanes, float *axis) {
    for (int d = lane; d < stride; d += lanes) axis[d] = 0;
    for (size_t row = span.first_row; row < (size_t)span.first_row + span.count; row++)
        for (int d = lane; d < stride; d += lanes) axis[d] += base[row * stride + d];
}

W2V_SHARED void w2v_merge_part(float *values, const float *base, int stride, int lane, int lanes) {
    for (int d = lane; d < stride; d += lanes) values[d] -= base[d];
}

/* `along` is the summed change's component on the axis, as a multiple of it. */
W2V_SHARED void w2v_merge_join(float *values, float *base, const float *axis, float along,
                               w2v_merge_span span, float share, int workers, int stride, int lane,
                               int lanes) {
    float across = w2v_merge_weight(span.pull_across * share, workers);
    float correction = (w2v_merge_weight(span.pull_along * share, workers) - across) * along;
    for (int d = lane; d < stride; d += lanes)
        values[d] = base[d] += across * values[d] + correction * axis[d];
}

#endif
