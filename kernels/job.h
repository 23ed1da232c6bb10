/* What stays fixed through a training run, and the formulas that every backend shares.
 * docs/design.md gives the reasons for them. */
#ifndef W2V_KERNELS_JOB_H
#define W2V_KERNELS_JOB_H

#include "kernels/token.h"
#include "w2v.h"

#include <math.h>
#include <string.h>

constexpr int W2V_TILE = 16; /* centres in a tile, which is the height of a matrix instruction */
constexpr int W2V_RUN_TILES = 4; /* tiles in a run */
constexpr int W2V_RUN =
    64; /* centres in a run, which share one draw of noise and are trained together */
constexpr int W2V_ROW_ALIGN = 16; /* rows are padded with zeros to a multiple of this many floats */
constexpr int W2V_MAX_SHARED = 1024; /* noise rows of a run */
constexpr int W2V_MAX_BAND = W2V_RUN + 2 * W2V_MAX_WINDOW;
constexpr int W2V_MAX_DEPTH = 63; /* of the Huffman tree */

/* What holds one row's steps back. */
typedef struct __attribute__((aligned(8))) {
    float busy; /* the loss terms that are expected in flight on it */
    float pace; /* its share of the rate: below 1 for an old word, and 0 for a frozen one */
} w2v_row_limit;

/* The words of a run: its centres, or the band of all that their windows reach. */
typedef enum { W2V_CENTRES, W2V_BAND } w2v_side;

/* The input words make each centre's hidden vector, which predicts the target words. A word of the
 * band takes part by its window weight, and a centre only for itself. */
typedef struct {
    w2v_side inputs, targets;
    bool sum; /* of several inputs, and not their mean */
} w2v_objective;

/* All tables lie in one array of rows: `words` input rows, then those of any n-grams, the output
 * rows, then the tree's nodes. A table that the loss does not use has no rows. */
typedef struct {
    int dim, stride;
    uint32_t words, output_base, node_base, rows;

    w2v_objective objective;
    bool sampled, tree, softmax; /* the losses in use */
    bool flat;                   /* window weights */
    bool shrinks;    /* tiles take a random flat window for each run, and not linear weights */
    bool examples;   /* the batch shape */
    int left, right; /* the window */
    float left_fall, right_fall; /* of the weights with each place; 0 if they are flat */
    int negative;                /* K, noise terms for each true pair */
    float offset;                /* added to the score of every negative-sampling term */
    int shared;                  /* S, noise rows of a run */

    int depth;       /* of the tree */
    int score_block; /* for tests: the most words whose scores softmax keeps; 0 for any number */

    float cap;         /* of w2v_step_size; training lowers it between batches if the loss climbs */
    float input_terms; /* loss terms that a unit of weight puts on an input row */
    int in_flight;     /* P */
    bool deterministic; /* rounds of 2P tiles that read the same tables */

    /* A CPU thread keeps copies of the first `own_words` rows of both word tables and of the last
     * `own_ngrams` n-gram rows and `own_nodes` nodes, and trades changes with the tables after
     * every `own_runs` runs. */
    uint32_t own_words, own_ngrams, own_nodes, own_runs;

    const w2v_row_limit *limits; /* [rows] */

    /* The tree. Word w passes the rows paths[path_starts[w] .. path_starts[w + 1]) from the root,
     * and turns at each as the next bit of codes[w] says, from the top. Bit 0 is label 1. */
    const uint64_t *codes;
    const uint64_t *path_starts;
    const uint32_t *paths;

    /* With subwords, word w is the mean of the rows parts[part_starts[w] .. part_starts[w + 1]). */
    const uint64_t *part_starts;
    const uint32_t *parts;
    int most_parts;
} w2v_job;

/* Whether a hidden vector is made of several words, as in CBOW. */
W2V_SHARED bool w2v_mixes_inputs(const w2v_job *job) { return job->objective.inputs == W2V_BAND; }

typedef struct {
    const uint32_t *rows;
    int count;
} w2v_parts;

W2V_SHARED w2v_parts w2v_subword_parts(const w2v_job *job, uint32_t word) {
    w2v_parts parts = {job->parts + job->part_starts[word],
                       (int)(job->part_starts[word + 1] - job->part_starts[word])};
    return parts;
}

/* The rows that make up a word, which without subwords is its own alone. As in fastText each part
 * takes the word's whole change, so that the mean moves as one row would. */
W2V_SHARED w2v_parts w2v_parts_of(const w2v_job *job, const uint32_t *word) {
    w2v_parts own = {word, 1};
    return job->parts ? w2v_subword_parts(job, *word) : own;
}

#ifdef __CUDA_ARCH__
#define W2V_DIVIDE(a, b) __fdividef(a, b)
#define W2V_EXP(x) __expf(x)
#define W2V_LOG(x) __logf(x)
#else
#define W2V_DIVIDE(a, b) ((a) / (b))
#define W2V_EXP(x) expf(x)
#define W2V_LOG(x) logf(x)
#endif

typedef struct {
    double sum, terms;
} w2v_loss;

/* The weight of the word `offset` places from its centre, for an offset within the window.
 * Linear weights are the expectation of word2vec's randomly shrunk window. */
W2V_SHARED float w2v_window_weight(const w2v_job *job, int offset) {
    if (offset == 0) return 0;
    return offset < 0 ? 1.0F + (float)(offset + 1) * job->left_fall
                      : 1.0F - (float)(offset - 1) * job->right_fall;
}

/* The weight of a centre's term with each noise row, for each true pair. */
W2V_SHARED float w2v_noise_weight(const w2v_job *job) {
    return W2V_DIVIDE((float)job->negative, (float)job->shared);
}

/* The overlap of a set of rows says how far a step against one of them moves the scores of the
 * others. It is the root mean square of W2V_PROBES dot products: of row k with row
 * w2v_probe_partner(k), both taken modulo the number of rows. */
constexpr int W2V_PROBES = 16;
W2V_SHARED int w2v_probe_partner(int k) { return k + 7; }

/* The rate for one row. Terms that are computed from the same stale value all push the same way,
 * so their joint step must stay below what the loss's curvature allows. `own` counts this unit's
 * terms on the row, and `overlap` is that of the rows which it meets. Those rows move too, which
 * the 1 allows for. */
W2V_SHARED float w2v_step_size(const w2v_job *job, float rate, w2v_row_limit limit, float own,
                               float overlap) {
    float cap = W2V_DIVIDE(job->cap, (limit.busy + own) * (1.0F + overlap));
    return cap < rate * limit.pace ? cap : rate * limit.pace;
}

#ifdef __cplusplus /* The CUDA kernels, on a GPU or on the tests' shim. */
W2V_SHARED float w2v_exp_negative(float x) { return W2V_EXP(-x); }
#else
/* exp(-x) for x >= 0, to 4e-6, without a branch, so that compilers vectorise it. It stops at
 * exp(-40), short of the slow subnormal numbers. */
W2V_SHARED float w2v_exp_negative(float x) {
    int32_t bits, forty = 0x42200000; /* floats of one sign order as their bits do */
    memcpy(&bits, &x, sizeof bits);
    bits = bits < forty ? bits : forty;
    memcpy(&x, &bits, sizeof x);
    float power = x * -1.44269504F, scale;
    int32_t whole = (int32_t)(power - 0.5F);
    float f = power - (float)whole;
    bits = (whole + 127) << 23;
    memcpy(&scale, &bits, sizeof scale);
    return scale *
           (1.0F + f * (0.69312419F + f * (0.24024099F + f * (0.05590643F + f * 0.00958285F))));
}

/* log(1 + x) for x from 0 to 1, to 1e-5. */
W2V_SHARED float w2v_log1p_unit(float x) {
    return x * (0.99949556F +
                x * (-0.49190896F + x * (0.28947478F + x * (-0.13606275F + x * 0.03215845F))));
}

/* w2v_logistic, given exp(-|score|). Two short loops keep a CPU busier than one long one. */
W2V_SHARED float w2v_logistic_of_tail(float score, float tail, float positive, float total,
                                      float *loss) {
    float sigmoid = (score < 0 ? tail : 1.0F) / (1.0F + tail);
    *loss += total * ((score < 0 ? 0 : score) + w2v_log1p_unit(tail)) - positive * score;
    return positive - total * sigmoid;
}
#endif

/* One score under logistic terms of weight `total`, of which `positive` have label 1.
 * Adds their loss to `loss`, and returns minus its derivative by the score. */
W2V_SHARED float w2v_logistic(float score, float positive, float total, float *loss) {
#ifdef __cplusplus
    /* A GPU's exp and log take any argument, so the sign needs no care. */
    score = score < -80.0F ? -80.0F : score;
    float sigmoid = W2V_DIVIDE(1.0F, 1.0F + W2V_EXP(-score));
    *loss += total * (score - W2V_LOG(sigmoid));
    *loss -= positive * score;
    return positive - total * sigmoid;
#else
    return w2v_logistic_of_tail(score, w2v_exp_negative(fabsf(score)), positive, total, loss);
#endif
}

/* A starting value of an input row, uniform in +-1/dim, from 32 random bits. */
W2V_SHARED float w2v_initial_value(const w2v_job *job, uint32_t bits) {
    return (float)((int32_t)(bits >> 8) - (1 << 23)) * (0x1p-23F / (float)job->dim);
}

#endif
