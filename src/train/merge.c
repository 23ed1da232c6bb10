#include "train/merge.h"

#include "base/system.h"
#include "train/terms.h"

constexpr double BUSY_SHARE =
    1e-4; /* of the kept tokens, for the first tier; it halves with each tier */

/* The changes of all replicas are stale updates like any others, so the step cap says how large
 * their sum may be: on a row, the step times the terms stays below this many caps. */
constexpr double MOST_CAPS = 2.4;

static void choose_tiers(w2v_merger *merger) {
    const w2v_plan *plan = merger->plan;
    for (int tier = 0; tier < W2V_TIERS; tier++) {
        double least = tier + 1 < W2V_TIERS ? ldexp(BUSY_SHARE, -tier) : 0;
        merger->word_ends[tier + 1] = w2v_plan_busy_words(plan, least);
        merger->ngram_ends[tier + 1] = w2v_plan_busy_ngrams(plan, least);
        merger->node_ends[tier + 1] = w2v_plan_busy_nodes(plan, least);
    }
}

/* A step is at most about one batch, so that a request to stop is heard soon. */
void w2v_merger_init(w2v_merger *merger, const w2v_plan *plan) {
    constexpr int MERGES = 512;
    constexpr int STEP_RUNS = 8192;

    *merger = (w2v_merger){plan};
    double runs = plan->sampler.kept / W2V_RUN / plan->replicas;
    double wanted = plan->settings.merges > 0 ? plan->settings.merges : MERGES;
    uint64_t merges = (uint64_t)ceil(fmin(wanted / plan->settings.epochs, fmax(runs, 1)));
    merger->steps_per_merge =
        (uint64_t)ceil(runs * fmax(plan->tile_cost, 1) / (double)merges / STEP_RUNS);
    merger->steps = merges * merger->steps_per_merge;
    choose_tiers(merger);
}

/* On the CPU, parts that stay in its cache from the first phase to the last. */
static w2v_status merge_rows(w2v_merger *merger, const w2v_replicas *replicas, uint32_t first,
                             uint32_t end, double exposure) {
    constexpr int CPU_PART_BYTES = 2 << 20;
    const w2v_backend *backend = replicas->device.backend;
    size_t row_bytes = merger->plan->job.stride * sizeof(float);
    uint32_t most = replicas->device.is_gpu ? UINT32_MAX : (uint32_t)(CPU_PART_BYTES / row_bytes);
    exposure /= MOST_CAPS * merger->plan->job.cap;
    for (w2v_merge_span span = {first, 0, (float)exposure}; span.first_row < end;
         span.first_row += span.count) {
        span.count = W2V_MIN(end - span.first_row, most);
        W2V_EACH_REPLICA(state, replicas) W2V_CHECK(backend->merge(*state, W2V_MERGE_PART, span));
        W2V_CHECK(backend->sum(replicas->states, replicas->device.count, span));
        W2V_EACH_REPLICA(state, replicas) W2V_CHECK(backend->merge(*state, W2V_MERGE_JOIN, span));
        merger->bytes += span.count * row_bytes;
    }
    return w2v_ok();
}

/* Tiers are counted up from `edge`, or with `downwards` down from it. */
static w2v_status merge_table(w2v_merger *merger, const w2v_replicas *replicas, int tiers,
                              const uint32_t *ends, uint32_t edge, bool downwards) {
    for (int tier = 0; tier < tiers; tier++)
        if (merger->exposures[tier] > 0)
            W2V_CHECK(merge_rows(
                merger, replicas, downwards ? edge - ends[tier + 1] : edge + ends[tier],
                downwards ? edge - ends[tier] : edge + ends[tier + 1], merger->exposures[tier]));
    return w2v_ok();
}

static w2v_status measure(const w2v_replicas *replicas, uint32_t first_row, uint32_t count) {
    W2V_EACH_REPLICA(state, replicas)
        W2V_CHECK(replicas->device.backend->merge(*state, W2V_MERGE_MEASURE,
                                                  (w2v_merge_span){first_row, count}));
    return w2v_ok();
}

static w2v_status merge_tiers(w2v_merger *merger, const w2v_replicas *replicas, int tiers) {
    const w2v_job *job = &merger->plan->job;
    const uint32_t sample = W2V_MIN(job->words, 1024), nodes = W2V_MIN(job->words - 1, W2V_PROBES);
    bool has_outputs = job->node_base > job->output_base;
    double start = w2v_seconds();
    W2V_CHECK(measure(replicas, has_outputs ? job->output_base : job->rows - nodes,
                      has_outputs ? sample : nodes));
    W2V_CHECK(merge_table(merger, replicas, tiers, merger->word_ends, 0, false));
    W2V_CHECK(merge_table(merger, replicas, tiers, merger->ngram_ends, job->output_base, true));
    W2V_CHECK(measure(replicas, 0, sample));
    if (has_outputs)
        W2V_CHECK(merge_table(merger, replicas, tiers, merger->word_ends, job->output_base, false));
    W2V_CHECK(merge_table(merger, replicas, tiers, merger->node_ends, job->rows, true));
    memset(merger->exposures, 0, tiers * sizeof *merger->exposures);
    merger->seconds += w2v_seconds() - start;
    return w2v_ok();
}

w2v_status w2v_merger_step(w2v_merger *merger, const w2v_replicas *replicas, uint64_t step,
                           double rate) {
    const w2v_plan *plan = merger->plan;
    double pairs = plan->sampler.kept * plan->predictions / (double)merger->steps / plan->replicas;
    for (int tier = 0; tier < W2V_TIERS; tier++) merger->exposures[tier] += rate * pairs;
    if ((step + 1) % merger->steps_per_merge != 0) return w2v_ok();
    merger->count++;
    return merge_tiers(
        merger, replicas,
        W2V_MIN(1 + __builtin_ctzll((step + 1) / merger->steps_per_merge), W2V_TIERS));
}

w2v_status w2v_merger_flush(w2v_merger *merger, const w2v_replicas *replicas) {
    return merge_tiers(merger, replicas, W2V_TIERS);
}
