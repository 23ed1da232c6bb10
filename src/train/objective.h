/* How each architecture trains. docs/design.md has the measurements behind the numbers. */
#ifndef W2V_TRAIN_OBJECTIVE_H
#define W2V_TRAIN_OBJECTIVE_H

#include "kernels/job.h"

typedef struct {
    w2v_objective objective;
    double rate, rate_with_tree; /* the defaults */
    double least_rate_share;     /* of the default, on a corpus in which no word is rare */
    /* word2vec.c and gensim give each context row the whole gradient of a mean, and gensim gives it
     * a share of the gradient of a sum. Their input rows thus learn at another rate than their
     * output rows, which is the same as learning both at the geometric mean, on rescaled tables. So
     * their rate is multiplied by the number of contexts to this power. */
    double alpha_power;
    /* A merge keeps only part of the replicas' changes. Skip-gram has learnt all it can by the end
     * of a run even so, but CBOW's default rate is multiplied by their number to this power. */
    double replica_power;
    /* CBOW has a sixth of skip-gram's noise terms, but its hidden vectors are alike, and all push a
     * noise row the same way. So each of its predictions needs the noise rows of so many pairs. */
    double noise_pairs;
    /* A mean that is the same in every epoch is overfitted, so its window is drawn at random. */
    bool draws_windows;
} w2v_architecture_rules;

static inline const w2v_architecture_rules *w2v_rules_of(const w2v_settings *settings) {
    static const w2v_architecture_rules skipgram = {
        {W2V_CENTRES, W2V_BAND}, 0.05, 0.05, 0.5, 0, 0, 1};
    static const w2v_architecture_rules mean = {
        {W2V_BAND, W2V_CENTRES}, 0.15, 0.1, 1, 0.5, 0.125, 6, true};
    static const w2v_architecture_rules sum = {
        {W2V_BAND, W2V_CENTRES, true}, 0.025, 0.025, 1, -0.5, 0.125, 6, true};
    if (settings->model == W2V_SKIPGRAM) return &skipgram;
    return settings->combine == W2V_COMBINE_SUM ? &sum : &mean;
}

#endif
