/* Continued training: --init and --freeze. */
#ifndef W2V_TRAIN_START_H
#define W2V_TRAIN_START_H

#include "train/session.h"

/* Fills the session's `init`, `frozen` and `start_hash`. */
w2v_status w2v_start_load(w2v_session *session, const w2v_settings *settings,
                          const w2v_monitor *monitor);

/* NULL without --init. */
static inline const w2v_model *w2v_start_model(const w2v_corpus *corpus) {
    return corpus->session ? corpus->session->init : NULL;
}

/* Takes the options that were not given from the starting model, if there is one, and checks all
 * of them. Strings are borrowed from the session, which may be NULL. */
w2v_status w2v_start_settings(const w2v_session *session, w2v_settings *settings);

/* The epochs that the starting model has had. */
uint32_t w2v_start_first_epoch(const w2v_corpus *corpus);

/* The counts to build the tree from: those of a tree that is kept, or else all that are known. The
 * caller frees them. */
w2v_status w2v_start_tree_counts(const w2v_corpus *corpus, uint64_t **out);

/* Whether `init`'s tree still fits, which it does if the corpus adds no word. */
bool w2v_start_keeps_tree(const w2v_corpus *corpus);

/* Gives a new model `init`'s counts, on top of its own, and its rows. */
void w2v_start_copy(const w2v_corpus *corpus, w2v_model *model);

/* A step of zero may still turn -0 into 0, so frozen rows are copied again before
 * they are saved. */
void w2v_start_restore_frozen(const w2v_session *session, w2v_model *model);

/* The row in the new vocabulary of one of `init`. */
size_t w2v_start_row(const w2v_session *session, const w2v_vocab *vocab, size_t row);

#endif
