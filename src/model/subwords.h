/* fastText's character n-grams. A word's vector is the mean of its own row and those of its
 * n-grams. */
#ifndef W2V_MODEL_SUBWORDS_H
#define W2V_MODEL_SUBWORDS_H

#include "model/model.h"

constexpr int W2V_MAX_NGRAMS = 4096; /* of a word; those after them are left out */

/* Fills `buckets` in fastText's order, repeats included, and returns their number. */
size_t w2v_ngram_buckets(w2v_ngrams ngrams, const char *word, size_t size,
                         uint32_t buckets[W2V_MAX_NGRAMS]);

/* The row of the model's W2V_NGRAMS table, or W2V_NO_WORD if no known word has that bucket. */
uint32_t w2v_model_ngram_row(const w2v_model *model, uint32_t bucket);

/* Makes `buckets`, which names that of each row, searchable. Takes a copy. */
w2v_status w2v_model_index_buckets(w2v_model *model, const uint32_t *buckets);

/* The vector of any word; `own` is its own row, or NULL if it has none. */
void w2v_model_compose(const w2v_model *model, const char *word, const float *own, float *out);

/* Fills the W2V_INPUT table from the others. */
w2v_status w2v_model_compose_all(w2v_model *model, int threads);

#endif
