#include "kernels/cuda/select.h"

#include "base/memory.h"
#include "base/ranks.h"
#include "base/strings.h"

#include <strings.h>
#include <unistd.h>

int w2v_gpu_of_rank(const w2v_ranks *ranks) {
    int count;
    return w2v_gpu_count(&count).code == W2V_OK && count > 0 ? w2v_local_rank(ranks) % count : 0;
}

static w2v_status parse_device(const char *name, const w2v_ranks *ranks, int indices[W2V_MAX_GPUS],
                               int *count) {
    bool cpu = strcasecmp(name, "cpu") == 0;
    if (cpu || strcasecmp(name, "cuda") == 0) {
        *indices = cpu ? W2V_ON_CPU : w2v_gpu_of_rank(ranks);
        return w2v_ok();
    }
    char *end = strncasecmp(name, "cuda:", 5) == 0 ? (char *)name + 4 : nullptr;
    for (*count = 0; end && (*count == 0 || *end == ',') && (unsigned)(end[1] - '0') < 10 &&
                     *count < W2V_MAX_GPUS;) {
        long number = strtol(end + 1, &end, 10);
        for (int i = 0; i < *count; i++)
            if (indices[i] == number) return W2V_BAD_USAGE("--device names GPU %ld twice", number);
        indices[(*count)++] = (int)W2V_MIN(number, INT32_MAX);
        if (*end == '\0') return w2v_ok();
    }
    if (*count == W2V_MAX_GPUS)
        return W2V_BAD_USAGE("--device takes up to %d GPUs; use several ranks for more",
                             W2V_MAX_GPUS);
    w2v_suggestion suggestion = {.typed = name};
    w2v_suggestion_offer(&suggestion, "cuda");
    w2v_suggestion_offer(&suggestion, "auto");
    w2v_suggestion_offer(&suggestion, "cpu");
    if (strcasecmp(name, "gpu") == 0) suggestion.best = "cuda";
    return W2V_BAD_USAGE(
        "--device takes auto, cpu, cuda, cuda:N or a list such as cuda:0,1, not '%s'%s", name,
        w2v_suggestion_text(&suggestion, ""));
}

w2v_status w2v_gpu_find(int index, w2v_gpu *gpu) {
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

/* The second is that of Windows' subsystem for Linux. */
bool w2v_gpu_has_driver() {
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

bool w2v_gpu_would_pay(double multiply_adds) {
    const double start = 4e10; /* what a thread does in the second that CUDA takes to start */
    w2v_gpu gpu;
    return multiply_adds > start * w2v_threads(W2V_AUTO) && w2v_gpu_find(0, &gpu).code == W2V_OK;
}

w2v_status w2v_gpu_choice(const char *name, int *index) {
    int indices[W2V_MAX_GPUS], count;
    w2v_status status = w2v_gpu_choices(name, nullptr, indices, &count);
    *index = *indices;
    return status;
}

w2v_status w2v_gpu_choices(const char *name, const w2v_ranks *ranks, int indices[W2V_MAX_GPUS],
                           int *count) {
    *indices = W2V_AUTO;
    *count = 1;
    if (!name || strcasecmp(name, "auto") == 0) return w2v_ok();
    W2V_CHECK(parse_device(name, ranks, indices, count));
    if (w2v_rank_count(ranks) > 1) {
        *indices = indices[w2v_local_rank(ranks) % *count];
        *count = 1;
    }
    w2v_gpu gpu;
    w2v_status status = w2v_ok();
    for (int i = 0; i < *count && *indices != W2V_ON_CPU && status.code == W2V_OK; i++)
        status = w2v_gpu_find(indices[i], &gpu);
    return status.code == W2V_OK
               ? status
               : W2V_FAIL(status.code, "cannot use --device %s: %s", name, status.message);
}
