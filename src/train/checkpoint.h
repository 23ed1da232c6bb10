/* A checkpoint is a model file that also records how far its run has come. */
#ifndef W2V_TRAIN_CHECKPOINT_H
#define W2V_TRAIN_CHECKPOINT_H

#include "train/feed.h"
#include "train/session.h"
#include "train/watch.h"

/* With the tables and the report's lists, all that a run needs to go on: random draws follow from
 * the place. */
typedef struct {
    w2v_place place; /* in rank 0's share of the corpus */
    double share;    /* of the place's epoch that is done, which serves any number of ranks */
    bool has_place;  /* the run that stopped there had one rank, as this one has */
    w2v_loss epoch_loss;
    double terms; /* trained so far */
    w2v_loss_watch watch;
} w2v_standing;

/* Leaves `out` NULL if there is no checkpoint yet. */
w2v_status w2v_checkpoint_load(const w2v_settings *settings, w2v_model **out);
bool w2v_checkpoint_is_finished(const w2v_model *checkpoint);

/* Refuses a checkpoint that was made with other settings. */
w2v_status w2v_checkpoint_check_settings(const w2v_model *checkpoint, const w2v_settings *settings);

/* Whether the session's checkpoint was made from the very files that it has now. */
bool w2v_checkpoint_has_signature(const w2v_session *session);

/* Refuses a corpus, or a starting model, whose content is not that of the session's checkpoint. */
w2v_status w2v_checkpoint_check_corpus(const w2v_corpus *corpus, const char *path);

/* `requested` are the settings as the user gave them. */
w2v_status w2v_checkpoint_save(w2v_model *model, const w2v_plan *plan,
                               const w2v_settings *requested, const w2v_standing *standing,
                               const w2v_report *report);

/* Fills `standing`, and the report's `tokens` and lists. */
w2v_status w2v_checkpoint_restore(const w2v_model *checkpoint, w2v_standing *standing,
                                  w2v_report *report);

#endif
