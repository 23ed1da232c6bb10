/* The replicas that this process trains: one on the CPU, or one on each of its GPUs. */
#ifndef W2V_TRAIN_CREW_H
#define W2V_TRAIN_CREW_H

#include "train/device.h"

typedef struct {
    w2v_device device;
    void *states[W2V_MAX_GPUS];
} w2v_crew;

#define W2V_EACH_REPLICA(state, crew)                                                              \
    for (void *const *state = (crew)->states; state < (crew)->states + (crew)->device.count;       \
         state++)

/* Chooses the device as every rank does, completes the plan for it, and starts the feed and the
 * backends. Zero `crew` and `feed` first, and stop them after a failure too. */
w2v_status w2v_crew_start(w2v_crew *crew, w2v_plan *plan, w2v_feed *feed, float *tables);
void w2v_crew_stop(w2v_crew *crew, w2v_feed *feed);

#endif
