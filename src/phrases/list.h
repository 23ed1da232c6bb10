/* Lists of phrases: `first second count score` rows, best first, with a comment before each later
 * pass. */
#ifndef W2V_PHRASES_LIST_H
#define W2V_PHRASES_LIST_H

#include "phrases/table.h"

/* Leaves the table out of order. */
void w2v_phrase_list_write(w2v_phrase_table *table, const w2v_vocab *vocab, int pass,
                           w2v_output *output);

/* A list as it was read. Its phrases have IDs of `words`, and their pass as their count. */
typedef struct {
    w2v_vocab words;
    w2v_phrase_table all;
    int passes;
} w2v_phrase_list;

/* A row needs only its two words. Zero `out` first, and free it after a failure too. */
w2v_status w2v_phrase_list_read(const char *path, w2v_phrase_list *out);
void w2v_phrase_list_free(w2v_phrase_list *list);

/* The phrases of one pass whose words the vocabulary has. */
w2v_status w2v_phrase_list_select(const w2v_phrase_list *list, int pass, const w2v_vocab *vocab,
                                  w2v_phrase_table *out);

#endif
