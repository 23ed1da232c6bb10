/* The step of the tree nodes that serve one centre alone. */
#ifndef W2V_KERNELS_CPU_LONE_NODES_H
#define W2V_KERNELS_CPU_LONE_NODES_H

#include "kernels/cpu/fetch.h"
#include "kernels/cpu/operands.h"
#include "kernels/cpu/products.h"

/* The centres' side of the step. Their rows lie `stride` apart. */
typedef struct {
    const float *hidden;
    float *gradient;
    float rate, overlap;
} lone_centres;

/* Leaves G in the weights of a group of nodes, and their steps. */
INLINE void differentiate_lone_nodes(w2v_thread *thread, lone_nodes *nodes, int first, int end,
                                     const lone_centres *centres, upcoming_rows *upcoming) {
    const w2v_job *job = thread->job;
    w2v_row_limit limits[LONE_GROUP] = {};
    for (int k = first; k < end; k += 4) {
        const float *hidden[4];
        UNROLLED for (int r = 0; r < 4; r++) {
            hidden[r] = centres->hidden + (size_t)nodes->centre[k + r] * job->stride;
            limits[k - first + r] = job->limits[nodes->row[k + r]];
        }
        fetch_ahead(thread, upcoming, 2);
        *(quad *)(nodes->score + k) = four_dots(nodes->data + k, hidden, job->stride);
    }
    float loss[LONE_GROUP] ALIGNED = {}, sum = 0, terms = 0;
#pragma omp simd reduction(+ : sum, terms)
    for (int i = 0; i < LONE_GROUP; i++) {
        int k = first + i;
        nodes->weight[k] =
            w2v_logistic(nodes->score[k], nodes->weight[k], nodes->total[k], &loss[i]);
        nodes->step[k] =
            w2v_step_size(job, centres->rate, limits[i], nodes->total[k], centres->overlap);
        sum += loss[i];
        terms += nodes->total[k];
    }
    thread->loss.sum += sum;
    thread->loss.terms += terms;
}

/* In groups, so that a row is still in the first cache when it is read again. One pass over a
 * centre's nodes adds both to its gradient and to their rows. */
static void train_lone_nodes(w2v_thread *thread, lone_nodes *nodes, const lone_centres *centres,
                             upcoming_rows *upcoming) {
    int stride = thread->job->stride;
    locate(thread, nodes->row, nodes->count, nodes->data);
    for (int k = nodes->count; k < nodes->count + LONE_GROUP; k++) {
        nodes->data[k] = centres->hidden;
        nodes->weight[k] = nodes->total[k] = 0;
    }
    for (int first = 0, end = 0, count; first < nodes->count; first += count) {
        if (first == end) {
            end = W2V_MIN(first + LONE_GROUP, nodes->count);
            differentiate_lone_nodes(thread, nodes, first, end, centres, upcoming);
        }
        size_t centre = nodes->centre[first];
        float *out[LONE_GROUP], scales[LONE_GROUP];
        for (count = 0; first + count < end && nodes->centre[first + count] == centre; count++) {
            out[count] = zeroed(
                thread, sink_of(thread, nodes->row[first + count], nodes->data[first + count]));
            scales[count] = nodes->step[first + count] * nodes->weight[first + count];
        }
        fetch_ahead(thread, upcoming, 2);
        exchange(nodes->data + first, nodes->weight + first, centres->gradient + centre * stride,
                 out, scales, centres->hidden + centre * stride, count, stride);
    }
}

#endif
