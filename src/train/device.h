/* Choosing where a job runs, and how many tiles it keeps in flight there. */
#ifndef W2V_TRAIN_DEVICE_H
#define W2V_TRAIN_DEVICE_H

#include "kernels/backend.h"
#include "train/feed.h"

typedef struct {
    const w2v_backend *backend;
    bool is_gpu;
    int indices[W2V_MAX_GPUS], count; /* of the GPUs; the CPU counts as one */
    int in_flight;
    char name[160];
    char reason[600]; /* why `auto` chose it; otherwise empty */
} w2v_device;

w2v_status w2v_device_choose(const w2v_plan *plan, w2v_device *device);
w2v_status w2v_device_use_cpu(const w2v_plan *plan, const char *reason, w2v_device *device);

/* Creates the device's backend for the feed's batches. `state` needs destroying after a failure
 * too. */
w2v_status w2v_device_start(const w2v_device *device, int replica, const w2v_feed *feed,
                            float *tables, void **state);

#endif
