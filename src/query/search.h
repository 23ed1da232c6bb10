/* Exact search by cosine: matrix products in blocks, keeping each query's best rows. */
#ifndef W2V_QUERY_SEARCH_H
#define W2V_QUERY_SEARCH_H

#include "kernels/best.h"
#include "model/model.h"

void w2v_best_sort(w2v_match *best, size_t k);

/* For each query, which should have length 1, fills `k` matches among the first `rows` rows, best
 * first and the earlier row on a tie. Zero vectors never match; places left
 * over have W2V_NO_MATCH. */
w2v_status w2v_search(const w2v_model *model, w2v_vectors queries, size_t rows, size_t k,
                      w2v_match *matches);

/* What a search scales each row by: 0 for one that may not match. */
static inline const float *w2v_search_scales(const w2v_model *model) {
    return model->candidates ? model->candidates : model->inverse_lengths;
}

/* How many queries to make at once: enough for any search, in bounded memory. */
static inline size_t w2v_search_batch(const w2v_model *model) {
    return W2V_CLAMP((size_t)(16 << 20) / model->dim, 1, (size_t)1 << 16);
}

/* Refuses a zero vector. */
w2v_status w2v_need_direction(const w2v_model *model, size_t row);

/* Adds the row's unit vector times `sign` to `query`. */
void w2v_add_unit_vector(const w2v_model *model, size_t row, float sign, float *query);

/* Scales to length 1 unless it is zero, and returns the old length. */
double w2v_normalize(float *vector, int dim);

/* The dot product of the row's unit vector with `dim` values. */
double w2v_unit_dot(const w2v_model *model, size_t row, const float *vector);

float w2v_cosine(const w2v_model *model, size_t a, size_t b);

#endif
