#include "train/terms.h"

/* A rough count of the rows that a tile's products pass over, given the mean depth in the tree. */
static double tile_cost(const w2v_plan *plan, double depth) {
    const w2v_job *job = &plan->job;
    double band = W2V_TILE + 2 * plan->pairs,
           targets = job->objective.targets == W2V_BAND ? band : W2V_TILE;
    double rows = job->shared + band + depth * targets / 2;
    if (job->examples)
        rows = 8 * (1 + job->negative + depth) * (plan->predictions + w2v_mixes_inputs(job));
    if (job->softmax) rows = job->words;
    if (job->parts) rows *= 2;
    return rows * job->stride / (44.0 * 128);
}

void w2v_plan_share_out_terms(w2v_plan *plan) {
    w2v_job *job = &plan->job;
    double depth = 0;
    for (uint32_t word = 0; word < job->words; word++) {
        float share = (float)(w2v_sampler_kept(&plan->sampler, word) / plan->sampler.kept);
        plan->row_shares[word] = share;
        if (job->node_base > job->output_base) plan->row_shares[job->output_base + word] += share;
        if (!job->tree) continue;
        for (uint64_t at = job->path_starts[word]; at < job->path_starts[word + 1]; at++) {
            plan->row_shares[job->paths[at]] += share;
            depth += share;
        }
    }
    job->input_terms = (float)((job->sampled || job->softmax) + job->negative + depth);
    for (uint32_t word = 0; word < job->words; word++) {
        /* If all rows of a sum take a step, the sum takes as many, and each row feels them all. */
        double share = plan->row_shares[word],
               weight = job->objective.sum ? plan->pairs * plan->pairs : 1;
        plan->row_shares[word] = (float)(share * job->input_terms * weight);
        w2v_parts parts = w2v_parts_of(job, &word);
        for (int k = 1; k < parts.count; k++) {
            plan->row_shares[parts.rows[k]] += plan->row_shares[word];
            plan->ngram_shares[parts.rows[k] - job->words] += (float)share;
        }
    }

    plan->tile_cost = tile_cost(plan, depth);
}

int w2v_plan_most_in_flight(const w2v_plan *plan, int replicas) {
    constexpr int LEAST_STEPS = 2000; /* fresh looks at the tables, over the whole run */
    double tiles = plan->sampler.kept / W2V_TILE / replicas;
    double most = fmin(tiles * plan->settings.epochs / LEAST_STEPS, tiles / (2 * W2V_RUN_TILES));
    return (int)W2V_CLAMP(most, 1, 1 << 20);
}

uint32_t w2v_plan_busy_words(const w2v_plan *plan, double share) {
    uint32_t count = 0;
    for (uint32_t word = 0; word < plan->job.words; word++)
        count += w2v_sampler_kept(&plan->sampler, word) >= share * plan->sampler.kept;
    return count;
}

uint32_t w2v_plan_busy_ngrams(const w2v_plan *plan, double share) {
    uint32_t count = 0;
    for (uint32_t k = 0; k < plan->parts.ngram_rows; k++) count += plan->ngram_shares[k] >= share;
    return count;
}

uint32_t w2v_plan_busy_nodes(const w2v_plan *plan, double share) {
    uint32_t count = 0;
    for (uint32_t row = plan->job.node_base; row < plan->job.rows; row++)
        count += plan->row_shares[row] >= share;
    return count;
}

/* A copy pays for its trades if its row comes up several times between two of them. */
static void choose_own_rows(w2v_plan *plan) {
    w2v_job *job = &plan->job;
    int threads = plan->settings.threads;
    job->own_runs = job->in_flight / W2V_MAX(threads - 1, 1) / W2V_RUN_TILES;
    job->own_words = job->own_ngrams = job->own_nodes = 0;
    if (threads == 1 || job->own_runs == 0 || job->deterministic || job->softmax) return;
    double least_share = 3.0 / (job->own_runs * W2V_RUN);
    job->own_words = w2v_plan_busy_words(plan, least_share);
    job->own_ngrams = w2v_plan_busy_ngrams(plan, least_share);
    job->own_nodes = w2v_plan_busy_nodes(plan, least_share);
}

void w2v_plan_set_in_flight(w2v_plan *plan, int in_flight) {
    w2v_job *job = &plan->job;
    plan->settings.in_flight = job->in_flight = in_flight;
    choose_own_rows(plan);
    constexpr int ASSUMED_IN_FLIGHT = 256;
    /* The full rate only shakes a busy row about, which every row that meets it feels. So the cap
     * allows for some tiles in flight even where there are none. */
    int assumed = W2V_MAX(in_flight, W2V_MIN(ASSUMED_IN_FLIGHT, w2v_plan_most_in_flight(plan, 1)));
    double pairs = (assumed + 1.0) * W2V_TILE * (job->examples ? 1 : plan->predictions);
    for (uint32_t row = 0; row < job->rows; row++)
        /* Full softmax counts the terms in each round instead. */
        plan->limits[row].busy = job->softmax ? 0 : (float)pairs * plan->row_shares[row];
}
