/* A rank's share of a file: every R-th stripe, with the edges moved to the ends of lines. */
#ifndef W2V_CORPUS_STRIPES_H
#define W2V_CORPUS_STRIPES_H

#include "base/input.h"
#include "text/tokenize.h"

typedef struct {
    uint64_t width; /* bytes; 0 if the file is not striped */
    uint64_t next;  /* the rank's next stripe */
    uint64_t ranks;
    uint64_t at; /* where the input stands */
} w2v_stripes;

/* `turn` moves the first stripe from rank to rank. */
w2v_stripes w2v_stripes_of(const w2v_ranks *job, uint64_t file_bytes, size_t turn);

/* Shows the rank's next stripe, which is empty at the end. */
w2v_status w2v_stripes_next(w2v_stripes *stripes, w2v_input *input, const w2v_tokenizer *tokenizer,
                            w2v_span *out);

#endif
