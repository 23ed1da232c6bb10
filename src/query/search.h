/* Exact search by cosine: matrix products in blocks, keeping each query's best rows. */
#ifndef W2V_QUERY_SEARCH_H
#define W2V_QUERY_SEARCH_H

#include "model/model.h"

#define W2V_NO_MATCH SIZE_MAX

typedef struct {
    const float *values;
    size_t stride, count;
} w2v_queries;

/* The k best matches so far, as a heap until they are sorted. */
void w2v_best_clear(w2v_match *best, size_t k);
void w2v_best_offer(w2v_match *best, size_t k, w2v_match match);
void w2v_best_sort(w2v_match *best, size_t k);

/* For each query, which should have length 1, fills `k` matches among the first `rows` rows, best
 * first and the earlier row on a tie. Zero vectors never match; places left over have W2V_NO_MATCH.
 */
w2v_status w2v_search(const w2v_model *model, w2v_queries queries, size_t rows, size_t k,
                      w2v_match *matches);

/* Adds the row's unit vector times `sign` to `query`. */
void w2v_add_unit_vector(const w2v_model *model, size_t row, float sign, float *query);

/* Scales to length 1; false for a zero vector. */
bool w2v_normalize(float *vector, int dim);

float w2v_cosine(const w2v_model *model, size_t a, size_t b);

#endif
