/* A run in progress. trainer.c sets it up, and epochs.c trains it. */
#ifndef W2V_TRAIN_RUN_H
#define W2V_TRAIN_RUN_H

#include "train/checkpoint.h"
#include "train/merge.h"

struct w2v_trainer {
    w2v_settings settings; /* as they were asked for, and as the starting model completes them */
    void *strings;
    w2v_monitor monitor;
    w2v_start start;
    w2v_checkpoint checkpoint;
    w2v_model *in_place; /* the caller's, if that is what is trained */
    const w2v_corpus *corpus;
    w2v_corpus *own_corpus;

    w2v_plan plan;
    w2v_replicas replicas;
    w2v_feed feed;
    w2v_merger merger;
    w2v_model *model; /* NULL until the run is prepared */
    w2v_report report;
    w2v_status status; /* of the last call */

    w2v_position position;
    bool is_fetched; /* the model is as the replicas have it */
    /* When this process began to train, had it never paused; and the epochs that were done then. */
    double start_time, start_progress;
    double last_save, save_seconds;
};

/* Makes the feed go on from `position`. */
w2v_status w2v_epochs_seek(w2v_trainer *t);

/* Trains until so many epochs of the run are done. */
w2v_status w2v_epochs_train(w2v_trainer *t, uint32_t end);

/* Brings the merged tables to rank 0's host, and refuses them if they are not finite. */
w2v_status w2v_epochs_fetch(w2v_trainer *t);

#endif
