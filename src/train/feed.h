/* The one batch builder. Its batches are a function of the plan and of their place in the run,
 * whatever the device or the number of threads. */
#ifndef W2V_TRAIN_FEED_H
#define W2V_TRAIN_FEED_H

#include "train/shapes.h"

/* Where the next batch starts. */
typedef struct {
    uint32_t epoch;
    uint64_t fill, run;
} w2v_place;

typedef struct {
    const w2v_plan *plan;
    w2v_shuffle shuffle;
    const w2v_shape *shape;
    size_t most_runs, batch_bytes;
    w2v_place place;
    bool filled;      /* the buffer holds the runs of `place` */
    double progress;  /* at `place`, in epochs */
    double until;     /* no batch goes past this share of its epoch; 1 at first */
    uint64_t centres; /* in the last batch */
} w2v_feed;

/* Zero `feed` first, and free it after a failure too. */
w2v_status w2v_feed_init(w2v_feed *feed, const w2v_plan *plan, int threads);
void w2v_feed_free(w2v_feed *feed);

/* Makes `place` that of the next batch. */
w2v_status w2v_feed_seek(w2v_feed *feed, w2v_place place);

/* The same for the place at a share of an epoch, below 1. */
w2v_status w2v_feed_seek_share(w2v_feed *feed, uint32_t epoch, double share);

/* Whether there are batches of that epoch left before `until`. */
bool w2v_feed_has_more(const w2v_feed *feed, uint32_t epoch);

/* Builds the next batch in `batch_bytes` of memory. It lies within one epoch, and may be empty. */
void w2v_feed_next(w2v_feed *feed, void *memory, w2v_batch *batch);

#endif
