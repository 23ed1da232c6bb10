/* What the readers of vector files share. Memory grows with the rows that arrive, never with what
 * a header claims. */
#ifndef W2V_MODEL_ROWS_H
#define W2V_MODEL_ROWS_H

#include "model/formats.h"

/* word2vec's first line, `WORDS DIMENSIONS`. */
typedef struct {
    size_t words, dim;
    size_t size_bytes; /* with its line end */
} w2v_header;

bool w2v_header_parse(w2v_span head, w2v_header *out);

/* What follows the first key and its separator. */
w2v_span w2v_header_first_values(w2v_span head, const w2v_header *header);

/* Refuses sizes past the limits. `words` is 0 where no header gives it. */
w2v_status w2v_rows_start(const w2v_vector_file *source, w2v_model *model, size_t words,
                          size_t dim);

/* Room for `count` rows after those kept. */
w2v_status w2v_rows_reserve(w2v_model *model, size_t count, float **rows);

/* Keeps a row from that room. Of two with one key the first stays, as in gensim. */
w2v_status w2v_rows_keep(w2v_model *model, const char *key, size_t size, const float *row);

w2v_status w2v_rows_miscounted(const w2v_vector_file *source, size_t rows, size_t expected);

/* The binary formats have no lines whose limit would end the search for a key's end. */
constexpr int W2V_MAX_KEY_BYTES = 1 << 20;
w2v_status w2v_rows_long_key(const w2v_input *input, size_t row);

/* The words beside a matrix, one on each line. With several columns, the first line is a header. */
w2v_status w2v_companion_next(w2v_input *words, w2v_span *word);
w2v_status w2v_companion_end(w2v_input *words);

static inline bool w2v_is_blank(char byte) { return byte == ' ' || byte == '\t'; }

#endif
