#include "train/device.h"

#include "base/strings.h"
#include "kernels/cpu/backend.h"
#include "kernels/cpu/kernels.h"

#include <stdio.h>
#include <strings.h>

enum {
    CPU = -1,
    MOST_FOR_EACH_MULTIPROCESSOR = 4, /* tiles in flight: 528 on an H100 */
    SOFTMAX_CPU_IN_FLIGHT = 8,        /* rounds of 256 centres fill the BLAS's blocks */
    SOFTMAX_GPU_IN_FLIGHT = 64,
    DETERMINISTIC_CPU_IN_FLIGHT = 32 /* must not follow the thread count */
};

bool w2v_device_is_automatic(const w2v_settings *settings) {
    return !settings->device || strcasecmp(settings->device, "auto") == 0;
}

/* Gives a GPU's index, or CPU. */
static w2v_status parse_device(const char *name, int *index) {
    *index = strcasecmp(name, "cpu") == 0 ? CPU : 0;
    if (*index == CPU || strcasecmp(name, "cuda") == 0) return w2v_ok();
    if (strncasecmp(name, "cuda:", 5) == 0 && name[5] >= '0' && name[5] <= '9') {
        char *end;
        long number = strtol(name + 5, &end, 10);
        *index = (int)W2V_MIN(number, INT32_MAX);
        if (*end == '\0') return w2v_ok();
    }
    w2v_suggestion suggestion = {.typed = name};
    w2v_suggestion_offer(&suggestion, "cuda");
    w2v_suggestion_offer(&suggestion, "auto");
    w2v_suggestion_offer(&suggestion, "cpu");
    if (strcasecmp(name, "gpu") == 0) suggestion.best = "cuda";
    return W2V_BAD_USAGE("--device takes auto, cpu, cuda or cuda:N, not '%s'%s", name,
                         w2v_suggestion_text(&suggestion, ""));
}

static w2v_status find_gpu(int index, w2v_gpu *gpu) {
    int count;
    W2V_CHECK(w2v_gpu_count(&count));
    if (index >= count)
        return W2V_FAIL(W2V_ERROR_DEVICE, "there is no cuda:%d; the GPUs in view number %d", index,
                        count);
    W2V_CHECK(w2v_gpu_describe(index, gpu));
    if (gpu->major * 10 + gpu->minor < 75)
        return W2V_FAIL(W2V_ERROR_DEVICE, "cuda:%d (%s) has compute capability %d.%d, below 7.5",
                        index, gpu->name, gpu->major, gpu->minor);

    return w2v_ok();
}

w2v_status w2v_device_check(const w2v_settings *settings) {
    const w2v_cpu_kernels *kernels;
    W2V_CHECK(w2v_cpu_select(settings->isa, &kernels));
    if (w2v_device_is_automatic(settings)) return w2v_ok();
    int index;
    w2v_gpu gpu;
    W2V_CHECK(parse_device(settings->device, &index));
    if (index == CPU) return w2v_ok();
    w2v_status status = find_gpu(index, &gpu);
    if (status.code == W2V_OK) return status;
    return W2V_FAIL(status.code, "cannot use --device %s: %s", settings->device, status.message);
}

static int bounded_in_flight(const w2v_plan *plan, int wanted) {
    if (plan->settings.in_flight != W2V_AUTO) return plan->settings.in_flight;
    return W2V_MIN(wanted, w2v_plan_most_in_flight(plan));
}

w2v_status w2v_device_use_cpu(const w2v_plan *plan, const char *reason, w2v_device *device) {
    const w2v_settings *settings = &plan->settings;
    const w2v_cpu_kernels *kernels;
    W2V_CHECK(w2v_cpu_select(settings->isa, &kernels));
    int wanted = settings->deterministic ? DETERMINISTIC_CPU_IN_FLIGHT : settings->threads;
    if (plan->job.softmax) wanted = SOFTMAX_CPU_IN_FLIGHT;
    *device = (w2v_device){&w2v_backend_cpu, .in_flight = bounded_in_flight(plan, wanted)};
    snprintf(device->name, sizeof device->name, "cpu (%s)", kernels->name);
    snprintf(device->reason, sizeof device->reason, "%s", reason);
    return w2v_ok();
}

static w2v_status use_gpu(const w2v_plan *plan, int index, const char *reason, w2v_device *device) {
    w2v_gpu gpu;
    W2V_CHECK(find_gpu(index, &gpu));
    int resident;
    W2V_CHECK(w2v_gpu_resident_tiles(index, &plan->job, &resident));
    int wanted = W2V_CLAMP(resident, 1, MOST_FOR_EACH_MULTIPROCESSOR) * gpu.multiprocessors;
    if (plan->job.softmax) wanted = SOFTMAX_GPU_IN_FLIGHT;
    *device =
        (w2v_device){&w2v_backend_cuda, true, index, .in_flight = bounded_in_flight(plan, wanted)};
    snprintf(device->name, sizeof device->name, "cuda:%d (%s)", index, gpu.name);
    snprintf(device->reason, sizeof device->reason, "%s", reason);
    return w2v_ok();
}

/* Starting CUDA takes about a second, and a GPU gains only by having more tiles in flight. */
static bool is_small(const w2v_plan *plan) {
    const double cpu_seconds_for_a_tile = 5e-6;
    const w2v_settings *settings = &plan->settings;
    int threads =
        settings->deterministic ? 8 : settings->threads; /* or they would decide the bytes */
    double tiles = plan->kept * settings->epochs / W2V_TILE;
    return tiles * plan->tile_cost * cpu_seconds_for_a_tile / threads < 1 ||
           w2v_plan_most_in_flight(plan) < 2 * threads;
}

w2v_status w2v_device_choose(const w2v_plan *plan, w2v_device *device) {
    if (!w2v_device_is_automatic(&plan->settings)) {
        int index;
        W2V_CHECK(parse_device(plan->settings.device, &index));
        return index == CPU ? w2v_device_use_cpu(plan, "", device)
                            : use_gpu(plan, index, "", device);
    }
    if (is_small(plan))
        return w2v_device_use_cpu(plan, "the job is too small to gain from a GPU", device);
    w2v_status status = use_gpu(plan, 0, "the job is large enough to gain from it", device);
    return status.code == W2V_OK ? status : w2v_device_use_cpu(plan, status.message, device);
}
