#include "base/gpu.h"

#include "base/memory.h"
#include "base/strings.h"
#include "base/system.h"

#include <strings.h>

static w2v_status parse_device(const char *name, int *index) {
    *index = strcasecmp(name, "cpu") == 0 ? W2V_ON_CPU : 0;
    if (*index == W2V_ON_CPU || strcasecmp(name, "cuda") == 0) return w2v_ok();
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

bool w2v_gpu_would_pay(double multiply_adds) {
    const double start = 4e10; /* what a thread does in the second that CUDA takes to start */
    w2v_gpu gpu;
    return multiply_adds > start * w2v_threads(W2V_AUTO) && w2v_gpu_find(0, &gpu).code == W2V_OK;
}

w2v_status w2v_gpu_choice(const char *name, int *index) {
    *index = W2V_AUTO;
    if (!name || strcasecmp(name, "auto") == 0) return w2v_ok();
    W2V_CHECK(parse_device(name, index));
    w2v_gpu gpu;
    w2v_status status = *index == W2V_ON_CPU ? w2v_ok() : w2v_gpu_find(*index, &gpu);
    return status.code == W2V_OK
               ? status
               : W2V_FAIL(status.code, "cannot use --device %s: %s", name, status.message);
}
