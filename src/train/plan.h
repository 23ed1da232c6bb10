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
    w2v_part_lists parts;

    double kept;      /* tokens expected to stay in an epoch */
    double pairs;     /* the mean sum of a centre's window weights */
    double tile_cost; /* a tile's work; 1 for the default objective at 128 dimensions */
    int workers;      /* that share the job, each with a replica of the tables */
    bool has_default_rate;
    float *row_shares; /* [rows] loss terms on each row, for one true pair */
    float *busy;
    float *ngram_shares; /* of the kept tokens */
} w2v_plan;

/* Zero `plan` first, and free it after a failure too. It is ready once P is set. */
w2v_status w2v_plan_init(w2v_plan *plan, const w2v_corpus *corpus, const w2v_settings *settings);
void w2v_plan_free(w2v_plan *plan);

/* Refuses tables that this job has no memory for. */
w2v_status w2v_plan_check_memory(const w2v_plan *plan);

/* The occurrences of a word that subsampling is expected to leave in an epoch. */
static inline double w2v_plan_kept(const w2v_plan *plan, size_t word) {
    return (plan->keep[word] + 1) / 65536.0 * (double)plan->corpus->occurrences[word];
}

/* That of an untrained model. */
static inline double w2v_plan_guessing_loss(const w2v_plan *plan) {
    return plan->job.softmax ? log(plan->job.words + 1.0) : M_LN2;
}

/* A model that does many times worse than guessing will not come back. */
static inline bool w2v_plan_is_sane(const w2v_plan *plan, w2v_loss loss) {
    return loss.sum <= 8 * w2v_plan_guessing_loss(plan) * (loss.terms + 1);
}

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
