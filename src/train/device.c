#include "train/device.h"

#include "kernels/cpu/backend.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cuda/select.h"
#include "train/terms.h"

#include <stdio.h>

constexpr int SOFTMAX_CPU_IN_FLIGHT = 8; /* rounds of 256 centres fill the BLAS's blocks */
constexpr int SOFTMAX_GPU_IN_FLIGHT = 64;
constexpr int TILES_BETWEEN_TRADES =
    128; /* of a thread's copies of busy rows, which the others do not see */
constexpr int MOST_CPU_IN_FLIGHT = 528;
constexpr int DETERMINISTIC_CPU_IN_FLIGHT = 32; /* must not follow the thread count */

w2v_status w2v_settings_validate(const w2v_settings *settings) {
    const w2v_cpu_kernels *kernels;
    int indices[W2V_MAX_GPUS], count;
    bool inherits = settings->init || settings->init_model;
    W2V_CHECK(inherits ? w2v_settings_check_ranges(settings) : w2v_settings_check(settings));
    W2V_CHECK(w2v_cpu_select(settings->isa, &kernels));
    return w2v_gpu_choices(settings->device, settings->ranks, indices, &count);
}

static int bounded_in_flight(const w2v_plan *plan, int replicas, int wanted) {
    if (plan->settings.in_flight != W2V_AUTO) return plan->settings.in_flight;
    return W2V_MIN(wanted,
                   w2v_plan_most_in_flight(plan, replicas * w2v_rank_count(plan->settings.ranks)));
}

w2v_status w2v_device_use_cpu(const w2v_plan *plan, const char *reason, w2v_device *device) {
    const w2v_settings *settings = &plan->settings;
    const w2v_cpu_kernels *kernels;
    W2V_CHECK(w2v_cpu_select(settings->isa, &kernels));
    int threads = settings->threads;
    int wanted = W2V_MAX(threads * W2V_RUN_TILES,
                         W2V_MIN((threads - 1) * TILES_BETWEEN_TRADES, MOST_CPU_IN_FLIGHT));
    if (settings->deterministic) wanted = DETERMINISTIC_CPU_IN_FLIGHT;
    if (plan->job.softmax) wanted = SOFTMAX_CPU_IN_FLIGHT;
    *device =
        (w2v_device){&w2v_backend_cpu, .count = 1, .in_flight = bounded_in_flight(plan, 1, wanted)};
    snprintf(device->name, sizeof device->name, "cpu (%s)", kernels->name);
    snprintf(device->reason, sizeof device->reason, "%s", reason);
    return w2v_ok();
}

static w2v_status use_gpu(const w2v_plan *plan, const int *indices, int count, const char *reason,
                          w2v_device *device) {
    int index = *indices;
    w2v_gpu gpu;
    W2V_CHECK(w2v_gpu_find(index, &gpu));
    int resident;
    W2V_CHECK(w2v_gpu_resident_tiles(index, &plan->job, &resident));
    int in_flight =
        bounded_in_flight(plan, count, plan->job.softmax ? SOFTMAX_GPU_IN_FLIGHT : resident);
    /* Rounds can be of any size. Otherwise no more are in flight than the GPU holds. */
    if (!plan->job.softmax && !plan->job.deterministic) in_flight = W2V_MIN(in_flight, resident);
    *device = (w2v_device){&w2v_backend_cuda, true, .count = count, .in_flight = in_flight};
    memcpy(device->indices, indices, count * sizeof *indices);
    char list[W2V_MAX_GPUS * 12], *end = list;
    for (int i = 0; i < count; i++) end += sprintf(end, i ? ",%d" : "%d", indices[i]);
    snprintf(device->name, sizeof device->name, "cuda:%.60s (%.90s)", list, gpu.name);
    snprintf(device->reason, sizeof device->reason, "%s", reason);
    return w2v_ok();
}

/* Starting CUDA takes about a second, and a GPU gains only by having more tiles in flight. */
static bool is_small(const w2v_plan *plan) {
    const double cpu_seconds_for_a_tile = 5e-6;
    const w2v_settings *settings = &plan->settings;
    /* The thread count must not decide the bytes of a deterministic run. */
    int threads = settings->deterministic ? 8 : settings->threads;
    double tiles =
        plan->sampler.kept * settings->epochs / W2V_TILE / w2v_rank_count(plan->settings.ranks);
    return tiles * plan->tile_cost * cpu_seconds_for_a_tile / threads < 1 ||
           w2v_plan_most_in_flight(plan, w2v_rank_count(plan->settings.ranks)) < 2 * threads;
}

w2v_status w2v_device_choose(const w2v_plan *plan, w2v_device *device) {
    int indices[W2V_MAX_GPUS], count;
    W2V_CHECK(w2v_gpu_choices(plan->settings.device, plan->settings.ranks, indices, &count));
    if (*indices == W2V_ON_CPU) return w2v_device_use_cpu(plan, "", device);
    if (*indices != W2V_AUTO) return use_gpu(plan, indices, count, "", device);
    if (w2v_backend_cuda.create && is_small(plan)) /* a build without CUDA says that instead */
        return w2v_device_use_cpu(plan,
                                  w2v_gpu_has_driver() ? "the job is too small to gain from a GPU"
                                                       : "this machine has no NVIDIA GPU",
                                  device);
    *indices = w2v_gpu_of_rank(plan->settings.ranks);
    w2v_status status =
        use_gpu(plan, indices, 1, "the job is large enough to gain from it", device);
    return status.code == W2V_OK ? status : w2v_device_use_cpu(plan, status.message, device);
}

w2v_status w2v_device_start(const w2v_device *device, int replica, const w2v_feed *feed,
                            float *tables, void **state) {
    const w2v_plan *plan = feed->plan;
    w2v_backend_setup setup = {.job = &plan->job,
                               .tables = tables,
                               .batch_bytes = feed->batch_bytes,
                               .threads = plan->settings.threads,
                               .device = device->indices[replica],
                               .isa = plan->settings.isa,
                               .shares = plan->replicas > 1 ? plan->row_shares : nullptr,
                               .replicas = plan->replicas,
                               .ranks = plan->settings.ranks};
    return device->backend->create(&setup, state);
}
