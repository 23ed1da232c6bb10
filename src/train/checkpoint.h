/* A checkpoint is a model file that also records how far its run has come. */
#ifndef W2V_TRAIN_CHECKPOINT_H
#define W2V_TRAIN_CHECKPOINT_H

#include "train/feed.h"
#include "train/watch.h"

/* With the tables and the report's lists, all that a run needs to go on: random draws follow from
 * the place. */
typedef struct {
    w2v_place place; /* in rank 0's share of the corpus */
    double share;    /* of the place's epoch that is done, which serves any number of ranks */
    bool has_place;  /* the run that stopped there had one rank, as this one has */
    w2v_loss epoch_loss;
    double terms, loss_sum; /* trained so far */
    w2v_loss_watch watch;
} w2v_position;

/* A run's hold on its checkpoint. All zeros is a run without one. */
typedef struct {
    const char *path;
    char cache[PATH_MAX + 16], lock_path[PATH_MAX + 16];
    bool is_locked;
    int lock;
    double deadline;    /* by w2v_seconds */
    uint64_t signature; /* of the reading, as w2v_reading_signature gives it */
    uint64_t start_hash;
    w2v_model *model; /* what an earlier run saved; NULL if there is none */
    json_t *progress; /* and how far it had come */
} w2v_checkpoint;

/* Takes the lock, and loads what is there. Close `checkpoint` after a failure too. */
w2v_status w2v_checkpoint_open(w2v_checkpoint *checkpoint, const w2v_settings *settings);
void w2v_checkpoint_close(w2v_checkpoint *checkpoint);

/* These are false unless an earlier run saved it. */
bool w2v_checkpoint_is_finished(const w2v_checkpoint *checkpoint);
bool w2v_checkpoint_has_same_files(const w2v_checkpoint *checkpoint);

/* Refuse other settings than the earlier run's, and a corpus or a start with other content. */
w2v_status w2v_checkpoint_check_settings(const w2v_checkpoint *checkpoint,
                                         const w2v_settings *settings);
w2v_status w2v_checkpoint_check_corpus(const w2v_checkpoint *checkpoint, const w2v_corpus *corpus);

/* `requested` are the settings as the user gave them. */
w2v_status w2v_checkpoint_save(const w2v_checkpoint *checkpoint, const w2v_model *model,
                               const w2v_plan *plan, const w2v_settings *requested,
                               const w2v_position *position, const w2v_report *report);

/* Fills `position`, and the report's `tokens` and lists. */
w2v_status w2v_checkpoint_restore(const w2v_checkpoint *checkpoint, w2v_position *position,
                                  w2v_report *report);

#endif
