/* The replicas that this process trains: one on the CPU, or one on each of its GPUs. */
#ifndef W2V_TRAIN_REPLICAS_H
#define W2V_TRAIN_REPLICAS_H

#include "train/device.h"

typedef struct {
    w2v_device device;
    void *states[W2V_MAX_GPUS];
    w2v_ranks *ranks;
    bool connected;
} w2v_replicas;

#define W2V_EACH_REPLICA(state, replicas)                                                          \
    for (void *const *state = (replicas)->states;                                                  \
         state < (replicas)->states + (replicas)->device.count; state++)

/* Chooses the device as every rank does, completes the plan for it, and starts the feed and the
 * backends. Zero `replicas` and `feed` first, and finish them after a failure too. */
w2v_status w2v_replicas_start(w2v_replicas *replicas, w2v_plan *plan, w2v_feed *feed,
                              float *tables);

/* Prepares for merges, once the tables are filled. */
w2v_status w2v_replicas_connect(w2v_replicas *replicas);

/* Releases the replicas and the feed, and returns the status of all ranks. */
w2v_status w2v_replicas_finish(w2v_replicas *replicas, w2v_feed *feed, w2v_status status);

#endif
