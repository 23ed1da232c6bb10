/* The step of the tree nodes that serve one centre alone. */
#ifndef W2V_KERNELS_CPU_TWIGS_H
#define W2V_KERNELS_CPU_TWIGS_H

#include "kernels/cpu/fetch.h"
#include "kernels/cpu/operands.h"
#include "kernels/cpu/products.h"

/* The centres' side of the step. Their rows lie `stride` apart. */
typedef struct {
    const float *hidden;
    float *gradient;
    float rate, overlap;
} twig_centres;

/* Leaves G in the weights of a group of twigs, and their steps. */
INLINE void differentiate_twigs(w2v_worker *worker, twig_list *twigs, int first, int end,
                                const twig_centres *centres, upcoming_rows *upcoming) {
    const w2v_job *job = worker->job;
    w2v_row_limit limits[TWIG_GROUP] = {0};
    for (int k = first; k < end; k += 4) {
        const float *hidden[4];
        UNROLLED for (int r = 0; r < 4; r++) {
            hidden[r] = centres->hidden + (size_t)twigs->centre[k + r] * job->stride;
            limits[k - first + r] = job->limits[twigs->row[k + r]];
        }
        fetch_ahead(worker, upcoming, 2);
        *(quad *)(twigs->score + k) = four_dots(twigs->data + k, hidden, job->stride);
    }
    float loss[TWIG_GROUP] ALIGNED = {0}, sum = 0, terms = 0;
#pragma omp simd reduction(+ : sum, terms)
    for (int i = 0; i < TWIG_GROUP; i++) {
        int k = first + i;
        twigs->weight[k] =
            w2v_logistic(twigs->score[k], twigs->weight[k], twigs->total[k], &loss[i]);
        twigs->step[k] =
            w2v_step_size(job, centres->rate, limits[i], twigs->total[k], centres->overlap);
        sum += loss[i];
        terms += twigs->total[k];
    }
    worker->loss.sum += sum;
    worker->loss.terms += terms;
}

/* In groups, so that a row is still in the first cache when it is read again. One pass over a
 * centre's twigs adds both to its gradient and to their rows. */
static void train_twigs(w2v_worker *worker, twig_list *twigs, const twig_centres *centres,
                        upcoming_rows *upcoming) {
    int stride = worker->job->stride;
    locate(worker, twigs->row, twigs->count, twigs->data);
    for (int k = twigs->count; k < twigs->count + TWIG_GROUP; k++) {
        twigs->data[k] = centres->hidden;
        twigs->weight[k] = twigs->total[k] = 0;
    }
    for (int first = 0, end = 0, count; first < twigs->count; first += count) {
        if (first == end) {
            end = W2V_MIN(first + TWIG_GROUP, twigs->count);
            differentiate_twigs(worker, twigs, first, end, centres, upcoming);
        }
        size_t centre = twigs->centre[first];
        float *out[TWIG_GROUP], scales[TWIG_GROUP];
        for (count = 0; first + count < end && twigs->centre[first + count] == centre; count++) {
            out[count] = zeroed(
                worker, sink_of(worker, twigs->row[first + count], twigs->data[first + count]));
            scales[count] = twigs->step[first + count] * twigs->weight[first + count];
        }
        fetch_ahead(worker, upcoming, 2);
        exchange(twigs->data + first, twigs->weight + first, centres->gradient + centre * stride,
                 out, scales, centres->hidden + centre * stride, count, stride);
    }
}

#endif
