#include "train/replicas.h"

#include "base/ranks.h"
#include "train/probe.h"
#include "train/rate.h"
#include "train/terms.h"

/* NCCL and MPI cannot merge with each other. */
static w2v_status choose_alike(const w2v_plan *plan, w2v_device *device) {
    W2V_CHECK(w2v_device_choose(plan, device));
    uint64_t on_gpus = device->is_gpu;
    W2V_CHECK(w2v_ranks_sum(plan->settings.ranks, &on_gpus, 1, W2V_COUNTS));
    if (!device->is_gpu || on_gpus == (uint64_t)w2v_rank_count(plan->settings.ranks))
        return w2v_ok();
    if (*device->reason) return w2v_device_use_cpu(plan, "not every rank has a GPU", device);
    return W2V_BAD_USAGE("some ranks are on GPUs and some on the CPU; give all the same --device");
}

static w2v_status start_backends(w2v_replicas *replicas, w2v_plan *plan, w2v_feed *feed,
                                 float *tables) {
    w2v_plan_set_in_flight(plan, replicas->device.in_flight);
    W2V_CHECK(w2v_feed_init(feed, plan, plan->settings.threads));
    for (int i = 0; i < replicas->device.count; i++)
        W2V_CHECK(w2v_device_start(&replicas->device, i, feed, tables, &replicas->states[i]));
    return w2v_ok();
}

static void stop(w2v_replicas *replicas, w2v_feed *feed) {
    for (int i = 0; i < W2V_MAX_GPUS; i++) {
        if (replicas->states[i]) replicas->device.backend->destroy(replicas->states[i]);
        replicas->states[i] = nullptr;
    }
    w2v_feed_free(feed);
    *feed = (w2v_feed){};
}

w2v_status w2v_replicas_start(w2v_replicas *replicas, w2v_plan *plan, w2v_feed *feed,
                              float *tables) {
    w2v_device *device = &replicas->device;
    replicas->ranks = plan->settings.ranks;
    int requested_in_flight = plan->settings.in_flight;
    W2V_CHECK(choose_alike(plan, device));
    w2v_plan_set_replicas(plan, w2v_rank_count(plan->settings.ranks) * device->count);
    w2v_status status = start_backends(replicas, plan, feed, tables);
    if (status.code == W2V_ERROR_DEVICE && device->is_gpu && *device->reason &&
        plan->replicas == 1) {
        stop(replicas, feed);
        plan->settings.in_flight = requested_in_flight;
        W2V_CHECK(w2v_device_use_cpu(plan, status.message, device));
        status = start_backends(replicas, plan, feed, tables);
    }
    for (int i = 0; status.code == W2V_OK && device->is_gpu && i < device->count; i++)
        status = w2v_self_check(device->indices[i], &plan->settings);
    return status;
}

w2v_status w2v_replicas_connect(w2v_replicas *replicas) {
    W2V_CHECK(replicas->device.backend->connect(replicas->states, replicas->device.count));
    replicas->connected = true;
    return w2v_ok();
}

/* Connected GPUs wait for each other, also as they disconnect, so all first come to rest. If one
 * has failed, the others never will. */
static w2v_status disconnect(w2v_replicas *replicas, w2v_status status) {
    w2v_status rested = w2v_ok();
    if (status.code != W2V_ERROR_DEVICE) {
        status = w2v_ranks_agree(replicas->ranks, status);
        W2V_EACH_REPLICA(state, replicas)
            if (rested.code == W2V_OK)
                rested = replicas->device.backend->collect(*state, true, &(w2v_loss){});
    }
    if (rested.code != W2V_OK) status = rested;
    bool broken = status.code == W2V_ERROR_DEVICE;
    if (broken && w2v_rank_count(replicas->ranks) > 1)
        *replicas = (w2v_replicas){}; /* only MPI's abort reaches the other ranks' GPUs */
    else
        replicas->device.backend->disconnect(replicas->states, replicas->device.count, broken);
    return status;
}

w2v_status w2v_replicas_finish(w2v_replicas *replicas, w2v_feed *feed, w2v_status status) {
    if (replicas->connected) status = disconnect(replicas, status);
    replicas->connected = false;
    stop(replicas, feed);
    return status;
}
