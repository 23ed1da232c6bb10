/* One call of w2v_train: train.c sets it up, and epochs.c runs it. */
#ifndef W2V_TRAIN_TRAINER_H
#define W2V_TRAIN_TRAINER_H

#include "train/checkpoint.h"
#include "train/merge.h"

typedef struct {
    const w2v_corpus *corpus;
    const w2v_session *session;
    const w2v_settings *requested;
    const w2v_monitor *monitor;
    w2v_report *report;
    bool only_starts;
    w2v_plan plan;
    w2v_crew crew;
    w2v_feed feed;
    w2v_merger merger;
    w2v_model *model;

    w2v_standing standing;
    double start, start_progress; /* of this run's training, in seconds and epochs */
    double last_save, save_seconds;
} w2v_trainer;

/* Trains from `standing` to the end of the run, and leaves the result in `model`. */
w2v_status w2v_train_epochs(w2v_trainer *t);

/* Brings the merged tables to rank 0's host, and refuses them if they are not finite. */
w2v_status w2v_fetch_model(w2v_trainer *t);

#endif
