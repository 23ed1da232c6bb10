/* Continued training: --init and --freeze. */
#ifndef W2V_TRAIN_START_H
#define W2V_TRAIN_START_H

#include "train/session.h"

/* Fills the session's `init`, `frozen` and `start_hash`. */
w2v_status w2v_start_load(w2v_session *session, const w2v_settings *settings,
                          const w2v_monitor *monitor);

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
