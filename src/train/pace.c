#include "train/pace.h"

/* The occurrences behind a row. */
typedef struct {
    double old, new;
} evidence;

/* A file of vectors has no counts, and a model that went on from one has only the later ones. */
static bool lacks_counts(const w2v_model *init) {
    for (size_t row = 0; row < init->vocab.size; row++)
        if (init->vocab.counts[row] == 0) return true;
    return false;
}

/* Such a file lists its words from the most frequent down. Zipf's law then gives a guess, if the
 * last word had the usual minimum count. */
static double old_count(const w2v_model *init, size_t row, bool guesses) {
    const double usual_min_count = 5;
    double guess = guesses ? usual_min_count * (double)init->vocab.size / ((double)row + 1) : 0;
    return fmax((double)init->vocab.counts[row], guess);
}

/* A word's old occurrences count only for the rows that come from the starting model. */
static void add_evidence(const w2v_plan *plan, uint32_t word, double old, evidence *rows) {
    const w2v_job *job = &plan->job;
    const w2v_model *init = plan->start->init;
    double new = (double)plan->corpus->occurrences[word];
    w2v_parts parts = w2v_parts_of(job, &word);
    for (int k = 0; k < parts.count; k++) {
        rows[parts.rows[k]].old += old;
        rows[parts.rows[k]].new += new;
    }
    if (job->node_base > job->output_base && init->tables[W2V_OUTPUT].values)
        rows[job->output_base + word] = (evidence){old, new};
    if (!job->tree || !w2v_start_keeps_tree(plan->start, &plan->corpus->vocab)) return;
    for (uint64_t at = job->path_starts[word]; at < job->path_starts[word + 1]; at++) {
        rows[job->paths[at]].old += old;
        rows[job->paths[at]].new += new;
    }
}

static w2v_status slow_old_rows(w2v_plan *plan) {
    const w2v_vocab *vocab = &plan->corpus->vocab;
    const w2v_model *init = plan->start->init;
    w2v_status status = w2v_ok();
    evidence *rows = w2v_alloc(&status, plan->job.rows, sizeof *rows);
    if (!rows) return status;
    bool guesses = lacks_counts(init);
    for (uint32_t word = 0; word < plan->job.words; word++) {
        uint32_t row = w2v_vocab_find(&init->vocab, w2v_vocab_word(vocab, word),
                                      w2v_vocab_word_size(vocab, word));
        add_evidence(plan, word, row == W2V_NO_WORD ? 0 : old_count(init, row, guesses), rows);
    }
    for (uint32_t row = 0; row < plan->job.rows; row++)
        if (rows[row].old > 0)
            plan->limits[row].pace = (float)(rows[row].new / (rows[row].old + rows[row].new));
    free(rows);
    return status;
}

/* A resumed run goes on as it began, whatever rate it is given now. */
static bool slows_old_words(const w2v_plan *plan) {
    const w2v_start *start = plan->start;
    if (!start->init) return false;
    if (start->resumed) return start->resumed_slows_old_words;
    return plan->has_default_rate && w2v_model_epochs_trained(start->init) != 0;
}

w2v_status w2v_plan_set_paces(w2v_plan *plan) {
    const w2v_start *start = plan->start;
    for (uint32_t row = 0; row < plan->job.rows; row++) plan->limits[row].pace = 1;
    plan->slows_old_words = slows_old_words(plan);
    if (plan->slows_old_words) W2V_CHECK(slow_old_rows(plan));
    if (plan->settings.pace_count > plan->job.output_base)
        return W2V_BAD_USAGE("there are %zu paces, for %u rows", plan->settings.pace_count,
                             plan->job.output_base);
    for (size_t row = 0; row < plan->settings.pace_count; row++)
        plan->limits[row].pace *= plan->settings.paces[row];
    for (size_t i = 0; i < start->frozen.count; i++)
        plan->limits[w2v_start_row(start, &plan->corpus->vocab, start->frozen.rows[i])].pace = 0;
    return w2v_ok();
}
