/* The k best matches so far: a heap with the worst on top. A tie goes to the earlier row. */
#ifndef W2V_KERNELS_BEST_H
#define W2V_KERNELS_BEST_H

#include "kernels/job.h"

#define W2V_NO_MATCH SIZE_MAX

W2V_SHARED bool w2v_is_worse(w2v_match a, w2v_match b) {
    return a.score < b.score || (a.score == b.score && a.row > b.row);
}

W2V_SHARED void w2v_best_clear(w2v_match *best, size_t k) {
    const w2v_match none = {W2V_NO_MATCH, -INFINITY};
    for (size_t i = 0; i < k; i++) best[i] = none;
}

W2V_SHARED void w2v_best_offer(w2v_match *best, size_t k, w2v_match match) {
    if (!w2v_is_worse(best[0], match)) return;
    size_t at = 0;
    for (size_t child = 1; child < k; at = child, child = 2 * child + 1) {
        if (child + 1 < k && w2v_is_worse(best[child + 1], best[child])) child++;
        if (!w2v_is_worse(best[child], match)) break;
        best[at] = best[child];
    }
    best[at] = match;
}

typedef struct {
    const float *values;
    size_t stride, count;
} w2v_vectors;

/* For each query, the k rows with the highest dot product times their scale. */
typedef struct {
    w2v_vectors queries, rows;
    const float *scales; /* a row with 0 never matches */
    int dim;
    size_t k;
} w2v_search_job;

#endif
