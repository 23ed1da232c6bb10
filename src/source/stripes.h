/* A rank's share of a file: every R-th stripe, with the edges moved to the ends of lines. */
#ifndef W2V_SOURCE_STRIPES_H
#define W2V_SOURCE_STRIPES_H

#include "base/input.h"
#include "text/tokenize.h"

typedef struct {
    uint64_t width; /* bytes; 0 if the file is not striped */
    uint64_t next;  /* the rank's next stripe */
    uint64_t ranks;
    uint64_t at; /* where the input stands */
} w2v_stripes;

/* Ranks that share a table take rows by a hash, so that no pattern in the rows divides them. */
static inline uint64_t w2v_owner_of_row(uint64_t row, uint64_t ranks) {
    const uint64_t golden = 0x9E3779B97F4A7C15;
    return (row * golden >> 32) * ranks >> 32;
}

/* `turn` moves the first stripe from rank to rank. */
w2v_stripes w2v_stripes_of(const w2v_ranks *job, uint64_t file_bytes, size_t turn);

/* Shows the rank's next stripe, which is empty at the end. */
w2v_status w2v_stripes_next(w2v_stripes *stripes, w2v_input *input, const w2v_tokenizer *tokenizer,
                            w2v_span *out);

#endif
