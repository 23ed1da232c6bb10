/* Choosing a corpus's words, and settling their counts. */
#ifndef W2V_CORPUS_VOCABULARY_H
#define W2V_CORPUS_VOCABULARY_H

#include "corpus/corpus.h"

typedef struct {
    const w2v_vocab *known; /* words that come first, and stay whatever their counts; may be NULL */
    bool keeps_line_ends;
    const w2v_monitor *monitor;
    w2v_vocab saved; /* the counts of --vocab, which take the place of the corpus's own */
} w2v_choice;

/* Fills in `saved`, which the caller frees. */
w2v_status w2v_choice_load(w2v_choice *choice, const w2v_settings *settings);

/* How many new words may be chosen. */
size_t w2v_choice_room(const w2v_choice *choice, const w2v_settings *settings);

/* Fills the corpus's vocabulary. `counts` and `lines` are those of all ranks. */
w2v_status w2v_choose_words(const w2v_choice *choice, const w2v_vocab *counts, uint64_t lines,
                            w2v_corpus *corpus);

/* Comes once `occurrences` holds those of this rank. */
w2v_status w2v_settle_counts(const w2v_choice *choice, w2v_corpus *corpus);

#endif
