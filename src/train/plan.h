/* Everything that follows from a corpus and the settings, worked out before training. */
#ifndef W2V_TRAIN_PLAN_H
#define W2V_TRAIN_PLAN_H

#include "kernels/batch.h"
#include "model/huffman.h"
#include "text/corpus.h"
#include "train/noise.h"
#include "train/parts.h"

typedef struct {
    const w2v_corpus *corpus;
    w2v_settings settings; /* with the automatic choices filled in */
    w2v_job job;

    uint16_t *keep; /* an occurrence stays if 16 random bits are at most this */
    w2v_noise noise;
    w2v_tree tree;
    uint64_t *tree_counts; /* from which it follows */
    w2v_part_lists parts;

    double kept;          /* tokens expected to stay in an epoch */
    double pairs;         /* the mean sum of a centre's window weights */
    double tile_cost;     /* a tile's work; 1 for the default objective at 128 dimensions */
    int workers;          /* that share the job, each with a replica of the tables */
    uint32_t first_epoch; /* random draws go on from the epochs that the starting model has had */
    bool has_default_rate;
    bool slows_old_words;
    float *row_shares; /* [rows] loss terms on each row, for one true pair */
    w2v_row_limit *limits;
    float *ngram_shares; /* of the kept tokens */
} w2v_plan;

/* Zero `plan` first, and free it after a failure too. It is ready once P is set. */
w2v_status w2v_plan_init(w2v_plan *plan, const w2v_corpus *corpus, const w2v_settings *settings);
void w2v_plan_free(w2v_plan *plan);

/* Refuses tables that this job has no memory for. */
w2v_status w2v_plan_check_memory(const w2v_plan *plan);

/* The count that subsampling and noise go by. Row 0 of a word2vec.c vocabulary counts line ends,
 * and takes no part. */
static inline double w2v_plan_count(const w2v_plan *plan, size_t word) {
    return plan->corpus->has_marker && word == 0 ? 0 : (double)plan->corpus->vocab.counts[word];
}

static inline double w2v_plan_chance_to_stay(const w2v_plan *plan, size_t word) {
    return (plan->keep[word] + 1) / 65536.0;
}

/* The occurrences of a word that subsampling is expected to leave in an epoch. */
static inline double w2v_plan_kept(const w2v_plan *plan, size_t word) {
    return w2v_plan_chance_to_stay(plan, word) * (double)plan->corpus->occurrences[word];
}

/* ---- pace.c ---- */

/* Gives each row its share of the learning rate. */
w2v_status w2v_plan_set_paces(w2v_plan *plan);

/* ---- load.c ---- */

/* Adds each word's share of the true pairs to its input row, its output row and its path. */
void w2v_plan_share_out_terms(w2v_plan *plan);

/* How many words, n-grams or nodes have at least that share of the kept tokens. They are the first
 * words, roughly so with --init, and the last of the others. */
uint32_t w2v_plan_busy_words(const w2v_plan *plan, double share);
uint32_t w2v_plan_busy_ngrams(const w2v_plan *plan, double share);
uint32_t w2v_plan_busy_nodes(const w2v_plan *plan, double share);

/* The largest P at which the job still learns as a serial run would. */
int w2v_plan_most_in_flight(const w2v_plan *plan, int workers);
void w2v_plan_set_in_flight(w2v_plan *plan, int in_flight);

#endif
