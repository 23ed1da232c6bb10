/* Exact search by cosine: matrix products in blocks, keeping each query's best rows. */
#ifndef W2V_QUERY_SEARCH_H
#define W2V_QUERY_SEARCH_H

#include "kernels/best.h"
#include "model/model.h"

void w2v_best_sort(w2v_match *best, size_t k);

/* What a search goes through. A match's score is its dot product times its row's scale. */
typedef struct {
    w2v_vectors rows;
    const w2v_sparse *sparse; /* if set, holds the rows' values */
    int dim;
    const float *scales; /* 0 for a row that may not match; NULL to measure the rows as they pass */
    w2v_compute compute;
    const float *biases; /* if set, each row's is added to its dot product; not with sparse rows */
} w2v_index;

/* A model's first `rows` rows, or with 0 all, scaled to give cosines. */
static inline w2v_index w2v_index_of(const w2v_model *model, size_t rows) {
    rows = rows ? W2V_MIN(rows, model->vocab.size) : model->vocab.size;
    return (w2v_index){{model->tables[W2V_INPUT].values, model->stride, rows},
                       model->sparse.starts ? &model->sparse : nullptr,
                       model->dim,
                       model->candidates ? model->candidates : model->inverse_lengths,
                       model->compute};
}

/* Fills `k` matches for each query, best first and the earlier row on a tie. Places left over have
 * W2V_NO_MATCH. */
w2v_status w2v_search(w2v_index index, w2v_vectors queries, size_t k, w2v_match *matches);

/* Fills `dots` with the products of `query` and some dense rows, and `scales` with the rows'
 * inverse lengths. */
void w2v_scan(const w2v_index *index, const float *query, size_t first, size_t rows, float *dots,
              float *scales);

w2v_status w2v_compute_choose(const char *device, int threads, w2v_compute *out);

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
