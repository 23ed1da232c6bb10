#include "train/warm_up.h"

#include "kernels/cuda/select.h"

#include <strings.h>

static void *start_gpus(void *argument) {
    const w2v_settings *settings = argument;
    int indices[W2V_MAX_GPUS], count;
    if (w2v_gpu_choices(settings->device, settings->ranks, indices, &count).code != W2V_OK)
        return nullptr;
    if (*indices == W2V_AUTO) *indices = w2v_gpu_of_rank(settings->ranks);
    for (int i = 0; i < count; i++) w2v_gpu_start(indices[i]);
    return nullptr;
}

void w2v_warm_up_offer(w2v_warm_up *warm_up, uint64_t words_read) {
    const uint64_t words_of_a_large_job = 20000000;
    const char *device = warm_up->settings->device ? warm_up->settings->device : "auto";
    if (warm_up->was_tried || !w2v_backend_cuda.create || strcasecmp(device, "cpu") == 0) return;
    if (strcasecmp(device, "auto") == 0 && words_read < words_of_a_large_job) return;
    warm_up->was_tried = true;
    warm_up->is_running =
        pthread_create(&warm_up->thread, nullptr, start_gpus, (void *)warm_up->settings) == 0;
}

void w2v_warm_up_finish(w2v_warm_up *warm_up) {
    if (warm_up->is_running) pthread_join(warm_up->thread, nullptr);
    warm_up->is_running = false;
}
