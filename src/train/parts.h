/* With subwords, the input rows that make up each word. Only the buckets that some word uses get a
 * row. These follow the words' own rows, with the busiest last, next to the busiest output rows. */
#ifndef W2V_TRAIN_PARTS_H
#define W2V_TRAIN_PARTS_H

#include "model/model.h"

typedef struct {
    uint64_t *starts; /* [words + 1] */
    uint32_t *rows;
    uint32_t *buckets; /* [ngram_rows] */
    uint32_t ngram_rows;
    int most; /* of one word */
} w2v_part_lists;

/* Zero `lists` first, and free them after a failure too. */
w2v_status w2v_parts_init(w2v_part_lists *lists, const w2v_vocab *vocab, w2v_ngrams ngrams);
void w2v_parts_free(w2v_part_lists *lists);

#endif
