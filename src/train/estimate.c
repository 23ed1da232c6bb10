/* What a job would need, without running it. */
#include "base/system.h"
#include "model/inherit.h"
#include "train/device.h"
#include "train/feed.h"
#include "train/planner.h"
#include "train/terms.h"

constexpr double TRIAL_SECONDS = 1.5;

/* Keeps the last progress, and stops the trial when it has run long enough. */
static bool time_trial(const w2v_progress *progress, void *context) {
    if (progress->event == W2V_EVENT_NOTE) return true;
    *(w2v_progress *)context = *progress;
    return progress->seconds < TRIAL_SECONDS;
}

static void add_up_memory(const w2v_feed *feed, bool merges, w2v_estimate *out) {
    const w2v_plan *plan = feed->plan;
    const w2v_job *job = &plan->job;
    const w2v_corpus *corpus = plan->corpus;
    uint64_t tables = (uint64_t)job->rows * job->stride * sizeof(float);
    uint64_t per_row = job->rows * sizeof *job->limits +
                       (job->tree ? 16 * job->words + 4 * job->path_starts[job->words] : 0);
    if (job->parts) per_row += 8 * (uint64_t)job->words + 4 * job->part_starts[job->words];
    uint64_t composed = job->parts ? (uint64_t)job->words * job->stride * sizeof(float) : 0;
    uint64_t words = 2 * (corpus->vocab.ends[job->words - 1] + corpus->vocab.slots.capacity) +
                     64 * (uint64_t)job->words;
    out->device_bytes = tables * ((job->deterministic ? 3 : 1) + merges) + per_row +
                        W2V_GPU_BUFFERS * feed->batch_bytes;
    out->host_bytes = tables + composed + per_row + words + W2V_GPU_BUFFERS * feed->batch_bytes +
                      feed->shuffle.tokens.capacity +
                      (corpus->exceeds_memory ? 0 : corpus->stream.capacity);
    for (size_t i = 0; corpus->walks && i < W2V_COUNT(corpus->walks->graph.memory); i++)
        out->host_bytes += corpus->walks->graph.memory[i].capacity;
    out->host_bytes = W2V_MAX(out->host_bytes, w2v_peak_memory_bytes()); /* reading has happened */
    out->disk_bytes = corpus->exceeds_memory ? corpus->size * sizeof(uint32_t) : 0;
}

static w2v_status run_trial(const w2v_corpus *corpus, const w2v_settings *settings,
                            w2v_estimate *out) {
    w2v_progress last = {};
    w2v_model *model;
    w2v_status status =
        w2v_train(corpus, settings, &(w2v_monitor){time_trial, &last}, &model, nullptr);
    w2v_model_destroy(model);
    if (last.fraction > 0) out->seconds = last.seconds / last.fraction;
    return status.code == W2V_STOPPED ? w2v_ok() : status;
}

w2v_status w2v_estimate_job(const w2v_corpus *corpus, const w2v_settings *settings,
                            w2v_estimate *out) {
    *out = (w2v_estimate){
        .vocabulary = corpus->vocab.size, .tokens = corpus->words_read, .seconds = NAN};
    if (settings->checkpoint) return W2V_BAD_USAGE("an estimate takes no checkpoint");
    w2v_plan plan = {};
    w2v_feed feed = {};
    w2v_device device;
    w2v_status status;
    w2v_settings completed = *settings;
    w2v_start start = {};
    W2V_TRY(w2v_start_load(&start, settings, nullptr));
    W2V_TRY(w2v_inherit_settings(start.init, nullptr, &completed));
    W2V_TRY(w2v_plan_init(&plan, corpus, &completed, &start));
    W2V_TRY(w2v_device_choose(&plan, &device));
    memcpy(out->device, device.name, sizeof out->device);
    w2v_plan_set_in_flight(&plan, device.in_flight);
    W2V_TRY(w2v_feed_init(&feed, &plan, 1));
    add_up_memory(&feed, device.count > 1, out);
done:
    w2v_feed_free(&feed);
    w2v_plan_free(&plan);
    w2v_start_free(&start);
    W2V_CHECK(status);
    return out->host_bytes < w2v_memory_limit_bytes() ? run_trial(corpus, settings, out) : status;
}
