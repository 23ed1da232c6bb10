/* Trials of every way in which this machine can train. */
#include "bench/trial.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cuda/select.h"

#include <stdio.h>
#include <strings.h>

typedef struct {
    const w2v_benchmark *benchmark;
    const w2v_corpus *corpus;
    double first_rate;
} comparison;

static w2v_status time_variant(comparison *s, const w2v_settings *settings, const char *variant,
                               bool is_gpu) {
    w2v_trial trial;
    W2V_CHECK(
        w2v_trial_run(s->corpus, settings, s->benchmark->repeats, s->benchmark->seconds, &trial));
    if (s->first_rate == 0) s->first_rate = trial.median;
    trial.variant = variant;
    trial.is_gpu = is_gpu;
    trial.examples = settings->batching == W2V_EXAMPLES;
    trial.speed_up = trial.median / s->first_rate;
    return s->benchmark->report(&trial, s->benchmark->context);
}

static w2v_status time_cpu(comparison *s, w2v_settings settings) {
    bool all = !settings.isa || strcasecmp(settings.isa, "auto") == 0;
    const w2v_cpu_kernels *named;
    W2V_CHECK(w2v_cpu_select(settings.isa, &named));
    settings.device = "cpu";
    for (const w2v_cpu_kernels *const *variant = w2v_cpu_variants; *variant; variant++) {
        settings.isa = (*variant)->name;
        if (all ? (*variant)->supported() : *variant == named)
            W2V_CHECK(time_variant(s, &settings, settings.isa, false));
    }
    return w2v_ok();
}

static w2v_status time_gpu(comparison *s, w2v_settings settings, int index) {
    char device[32];
    snprintf(device, sizeof device, "cuda:%d", index);
    settings.device = device;
    if (settings.loss == W2V_LOSS_SOFTMAX) return time_variant(s, &settings, "cublas", true);
    return time_variant(s, &settings, settings.batching == W2V_EXAMPLES ? "warp" : "tensor", true);
}

w2v_status w2v_benchmark_run(const w2v_benchmark *benchmark, const w2v_corpus *corpus,
                             const w2v_settings *settings) {
    if (benchmark->repeats < 1 || benchmark->repeats > W2V_MAX_REPEATS)
        return W2V_BAD_USAGE("a benchmark takes 1 to %d repeats", W2V_MAX_REPEATS);
    comparison s = {benchmark, corpus};
    int index;
    w2v_gpu gpu;
    W2V_CHECK(w2v_gpu_choice(settings->device, &index));
    if (index == W2V_AUTO) index = w2v_gpu_find(0, &gpu).code == W2V_OK ? 0 : W2V_ON_CPU;
    w2v_settings shaped = *settings;
    if (shaped.loss == W2V_LOSS_SOFTMAX) shaped.batching = W2V_TILES;
    for (bool more = true; more; shaped.batching = W2V_EXAMPLES) {
        W2V_CHECK(time_cpu(&s, shaped));
        if (index != W2V_ON_CPU) W2V_CHECK(time_gpu(&s, shaped, index));
        more = benchmark->both_shapes && shaped.batching == W2V_TILES &&
               shaped.loss != W2V_LOSS_SOFTMAX;
    }
    return w2v_ok();
}
