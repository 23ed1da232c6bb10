#include "bench/contest.h"

#include "kernels/cpu/kernels.h"
#include "kernels/cuda/select.h"

#include <stdio.h>
#include <strings.h>

typedef struct {
    const w2v_contest *contest;
    const w2v_corpus *corpus;
    double first_rate;
} standings;

static w2v_status enter(standings *s, const w2v_settings *settings, const char *variant,
                        bool is_gpu) {
    w2v_entry entry = {.variant = variant, is_gpu, settings->batching == W2V_EXAMPLES};
    W2V_CHECK(
        w2v_trial_run(s->corpus, settings, s->contest->repeats, s->contest->seconds, &entry.trial));
    if (s->first_rate == 0) s->first_rate = entry.trial.median;
    entry.speed_up = entry.trial.median / s->first_rate;
    return s->contest->report(&entry, s->contest->context);
}

static w2v_status enter_cpu(standings *s, w2v_settings settings) {
    bool all = !settings.isa || strcasecmp(settings.isa, "auto") == 0;
    const w2v_cpu_kernels *named;
    W2V_CHECK(w2v_cpu_select(settings.isa, &named));
    settings.device = "cpu";
    for (const w2v_cpu_kernels *const *variant = w2v_cpu_variants; *variant; variant++) {
        settings.isa = (*variant)->name;
        if (all ? (*variant)->supported() : *variant == named)
            W2V_CHECK(enter(s, &settings, settings.isa, false));
    }
    return w2v_ok();
}

static w2v_status enter_gpu(standings *s, w2v_settings settings, int index) {
    char device[32];
    snprintf(device, sizeof device, "cuda:%d", index);
    settings.device = device;
    if (settings.loss == W2V_LOSS_SOFTMAX) return enter(s, &settings, "cublas", true);
    return enter(s, &settings, settings.batching == W2V_EXAMPLES ? "warp" : "tensor", true);
}

w2v_status w2v_contest_run(const w2v_contest *contest, const w2v_corpus *corpus,
                           const w2v_settings *settings) {
    standings s = {contest, corpus};
    int index;
    w2v_gpu gpu;
    W2V_CHECK(w2v_gpu_choice(settings->device, &index));
    if (index == W2V_AUTO) index = w2v_gpu_find(0, &gpu).code == W2V_OK ? 0 : W2V_ON_CPU;
    w2v_settings shaped = *settings;
    if (shaped.loss == W2V_LOSS_SOFTMAX) shaped.batching = W2V_TILES;
    for (bool more = true; more; shaped.batching = W2V_EXAMPLES) {
        W2V_CHECK(enter_cpu(&s, shaped));
        if (index != W2V_ON_CPU) W2V_CHECK(enter_gpu(&s, shaped, index));
        more =
            contest->both_shapes && shaped.batching == W2V_TILES && shaped.loss != W2V_LOSS_SOFTMAX;
    }
    return w2v_ok();
}
