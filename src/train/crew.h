/* The replicas that this process trains: one on the CPU, or one on each of its GPUs. */
#ifndef W2V_TRAIN_CREW_H
#define W2V_TRAIN_CREW_H

#include "train/device.h"

typedef struct {
    w2v_device device;
    void *states[W2V_MAX_GPUS];
    bool connected;
} w2v_crew;

#define W2V_EACH_REPLICA(state, crew)                                                              \
    for (void *const *state = (crew)->states; state < (crew)->states + (crew)->device.count;       \
         state++)

/* Chooses the device as every rank does, completes the plan for it, and starts the feed and the
 * backends. Zero `crew` and `feed` first, and finish them after a failure too. */
w2v_status w2v_crew_start(w2v_crew *crew, w2v_plan *plan, w2v_feed *feed, float *tables);

/* Prepares for merges, once the tables are filled. */
w2v_status w2v_crew_connect(w2v_crew *crew);

/* Releases the crew and the feed, and returns the status of all ranks. */
w2v_status w2v_crew_finish(w2v_crew *crew, w2v_feed *feed, w2v_status status);

#endif
