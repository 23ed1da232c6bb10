/* docs/design.md has the measurements behind the constants here. */
#include "train/planner.h"

#include "base/ranks.h"
#include "model/subwords.h"
#include "train/pace.h"
#include "train/rate.h"
#include "train/terms.h"

/* The fewer rows stand for a centre's noise terms, the noisier its gradient. */
static int shared_noise_rows(const w2v_plan *plan) {
    const double terms_for_each_row = 1.4; /* 22 rows at window 5 with 5 negatives */
    constexpr int LEAST_ROWS = 8;
    double terms = plan->job.negative * plan->predictions * plan->rules->noise_pairs;
    size_t rows = w2v_round_up((size_t)ceil(terms / terms_for_each_row), 2);
    return (int)W2V_CLAMP(rows, LEAST_ROWS, W2V_MAX_SHARED);
}

static float fall_of(const w2v_sampler *sampler, int side) {
    return sampler->flat ? 0 : 1.0F / (float)W2V_MAX(side, 1);
}

float w2v_plan_weight(const w2v_plan *plan, int offset) {
    const w2v_sampler *sampler = &plan->sampler;
    const w2v_job window = {.left = sampler->left,
                            .right = sampler->right,
                            .left_fall = fall_of(sampler, sampler->span.left),
                            .right_fall = fall_of(sampler, sampler->span.right)};
    return offset < -window.left || offset > window.right ? 0 : w2v_window_weight(&window, offset);
}

static void describe_window(w2v_plan *plan) {
    const w2v_corpus *corpus = plan->corpus;
    const w2v_sampler *sampler = &plan->sampler;
    w2v_job *job = &plan->job;
    job->left = sampler->left;
    job->right = sampler->right;
    job->flat = sampler->flat;
    for (int offset = -job->left; offset <= job->right; offset++)
        plan->pairs += w2v_plan_weight(plan, offset) * (double)corpus->pairs_at[abs(offset)] /
                       (double)corpus->all_size;
    plan->predictions = job->objective.targets == W2V_BAND ? plan->pairs : 1;
    /* The cost of a tree alone goes with the window's width, so a drawn one saves time. */
    job->shrinks = (plan->rules->draws_windows || !job->sampled) && !job->flat && !job->softmax &&
                   !w2v_outreaches_lines(sampler);
    job->left_fall = job->shrinks ? 0 : fall_of(sampler, sampler->span.left);
    job->right_fall = job->shrinks ? 0 : fall_of(sampler, sampler->span.right);
    if (job->sampled && !job->examples) job->shared = shared_noise_rows(plan);
}

static void describe_job(w2v_plan *plan, size_t words) {
    w2v_settings *settings = &plan->settings;
    w2v_job *job = &plan->job;
    if (settings->dim == W2V_AUTO) settings->dim = W2V_DEFAULT_DIM;
    settings->threads = w2v_threads_for(settings);
    job->dim = settings->dim;
    job->stride = (int)w2v_round_up(settings->dim, W2V_ROW_ALIGN);
    job->objective = plan->rules->objective;
    job->sampled = settings->loss == W2V_LOSS_NS || settings->loss == W2V_LOSS_NS_HS;
    job->tree = settings->loss == W2V_LOSS_HS || settings->loss == W2V_LOSS_NS_HS;
    job->softmax = settings->loss == W2V_LOSS_SOFTMAX;
    if (job->softmax) settings->batching = W2V_TILES; /* there is no noise to draw */
    job->examples = settings->batching == W2V_EXAMPLES;
    job->deterministic = settings->deterministic;
    job->words = (uint32_t)words;
    job->output_base = job->words + plan->parts.ngram_rows;
    job->part_starts = plan->parts.starts;
    job->parts = plan->parts.rows;
    job->most_parts = plan->parts.most;
    job->node_base = job->output_base + (job->sampled || job->softmax ? job->words : 0);
    job->rows = job->node_base + (job->tree ? job->words - 1 : 0);
    job->negative = job->sampled ? settings->negative : 0;
    if (settings->offset == W2V_AUTO)
        settings->offset = job->sampled ? log(1.0 / job->negative) : 0;
    job->offset = (float)settings->offset;
}

/* A rank takes as much of a word's noise as it has of its occurrences. Its replica would otherwise
 * learn to tell its own text from the others', at the cost of all else. */
static void keep_own_noise(const w2v_corpus *corpus, double *chance) {
    double total = 0, even_share = (double)corpus->size / (double)corpus->all_size;
    for (size_t word = 0; word < corpus->vocab.size; word++) {
        double all = (double)corpus->occurrences[word];
        total += chance[word] *= all > 0 ? (double)corpus->own_occurrences[word] / all : even_share;
    }
    for (size_t word = 0; word < corpus->vocab.size; word++) chance[word] /= total;
}

/* Fills `noise`, and adds each word's share of the noise terms to its output row. */
static w2v_status prepare_noise(w2v_plan *plan) {
    const w2v_job *job = &plan->job;
    w2v_status status = w2v_ok();
    double *chance = w2v_alloc(&status, job->words, sizeof *chance), total = 0;
    if (!chance) return status;
    for (uint32_t word = 0; word < job->words; word++)
        if (w2v_sampler_count(&plan->sampler, word) > 0)
            total += chance[word] =
                pow(w2v_sampler_count(&plan->sampler, word), plan->settings.noise_power);
    for (uint32_t word = 0; word < job->words; word++) {
        chance[word] /= total;
        plan->row_shares[job->output_base + word] += (float)(job->negative * chance[word]);
    }
    if (plan->corpus->own_occurrences && plan->corpus->size > 0)
        keep_own_noise(plan->corpus, chance);
    status = w2v_noise_init(&plan->noise, chance, job->words);
    free(chance);
    return status;
}

w2v_status w2v_plan_tables(w2v_plan *plan, const w2v_vocab *vocab, const w2v_settings *settings,
                           const w2v_start *start) {
    static const w2v_start from_nothing;
    plan->settings = *settings;
    plan->start = start ? start : &from_nothing;
    plan->rules = w2v_rules_of(settings);
    plan->replicas = 1;
    w2v_ngrams ngrams;
    W2V_CHECK(w2v_ngrams_of(settings, &ngrams));
    if (ngrams.longest) W2V_CHECK(w2v_parts_init(&plan->parts, vocab, ngrams));
    describe_job(plan, vocab->size);
    return plan->job.tree ? w2v_start_tree_counts(plan->start, vocab, &plan->tree_counts)
                          : w2v_ok();
}

w2v_status w2v_plan_init(w2v_plan *plan, const w2v_corpus *corpus, const w2v_settings *settings,
                         const w2v_start *start) {
    w2v_job *job = &plan->job;
    plan->corpus = corpus;
    W2V_CHECK(w2v_plan_tables(plan, &corpus->vocab, settings, start));
    W2V_CHECK(w2v_sampler_init(&plan->sampler, corpus, &plan->settings));
    plan->sampler.first_epoch = w2v_start_first_epoch(plan->start);
    if (job->examples && !plan->sampler.flat && w2v_outreaches_lines(&plan->sampler))
        return W2V_BAD_USAGE("--batching examples draws windows of up to %d", W2V_MAX_WINDOW);
    describe_window(plan);
    w2v_status status = w2v_ok();
    plan->ngram_shares = w2v_alloc(&status, plan->parts.ngram_rows, sizeof(float));
    plan->row_shares = w2v_alloc(&status, job->rows, sizeof(float));
    job->limits = plan->limits = w2v_alloc(&status, job->rows, sizeof *plan->limits);
    W2V_CHECK(status);
    W2V_CHECK(w2v_plan_choose_rate(plan));
    if (job->sampled) W2V_CHECK(prepare_noise(plan));
    if (job->tree) {
        W2V_CHECK(w2v_tree_init(&plan->tree, plan->tree_counts, job->words, job->node_base));
        job->codes = plan->tree.codes;
        job->path_starts = plan->tree.path_starts;
        job->paths = plan->tree.paths;
        job->depth = plan->tree.depth;
    }
    w2v_plan_share_out_terms(plan);
    return w2v_plan_set_paces(plan);
}

void w2v_plan_free(w2v_plan *plan) {
    free(plan->ngram_shares);
    w2v_parts_free(&plan->parts);
    free(plan->limits);
    free(plan->tree_counts);
    free(plan->row_shares);
    w2v_tree_free(&plan->tree);
    w2v_noise_free(&plan->noise);
    w2v_sampler_free(&plan->sampler);
}

w2v_status w2v_plan_check_memory(const w2v_plan *plan) {
    double table_bytes = (double)plan->job.rows * plan->job.stride * sizeof(float);
    double limit = (double)w2v_memory_limit_for(&plan->settings);
    if (table_bytes <= limit) return w2v_ok();
    return W2V_NO_MEMORY("out of memory: the tables need %.1f GB, and this job may use %.1f GB; "
                         "lower --dim or raise --min-count",
                         table_bytes / 1e9, limit / 1e9);
}

w2v_status w2v_plan_create_model(const w2v_plan *plan, const w2v_vocab *vocab, w2v_model **out) {
    W2V_CHECK(w2v_plan_check_memory(plan));
    W2V_CHECK(w2v_model_allocate(vocab, &plan->job, out));
    if (plan->job.parts) W2V_CHECK(w2v_model_index_buckets(*out, plan->parts.buckets));
    if (plan->job.tree) W2V_CHECK(w2v_model_set_tree_counts(*out, plan->tree_counts));
    return w2v_model_record(*out, &plan->settings, w2v_start_first_epoch(plan->start));
}

bool w2v_plan_fits(const w2v_plan *plan, const w2v_model *model) {
    const w2v_job *job = &plan->job;
    const size_t starts[W2V_TABLES] = {0, job->output_base, job->node_base, 0, job->words};
    const size_t ends[W2V_TABLES] = {job->parts ? 0 : job->words, job->node_base, job->rows,
                                     job->parts ? job->words : 0, job->output_base};
    bool same = model->stride == (size_t)job->stride && model->memory.data;
    for (int kind = job->parts ? W2V_OUTPUT : W2V_INPUT; same && kind < W2V_TABLES; kind++)
        same = model->tables[kind].rows == ends[kind] - starts[kind] &&
               (ends[kind] == starts[kind] ||
                model->tables[kind].values == w2v_model_values(model) + starts[kind] * job->stride);
    return same && (!job->parts || (model->buckets &&
                                    memcmp(model->buckets, plan->parts.buckets,
                                           plan->parts.ngram_rows * sizeof *model->buckets) == 0));
}
