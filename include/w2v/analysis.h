/* Phrases, counts, compression and alignment. docs/analysis.md explains them. */
#ifndef W2V_ANALYSIS_H
#define W2V_ANALYSIS_H

#include "query.h"

W2V_BEGIN

/* ---- Phrases ---- */

typedef enum { W2V_SCORE_COUNT, W2V_SCORE_NPMI } w2v_phrase_score;

/* A pair is a phrase if it and its words reach `min_count`, and its score is above `threshold`. */
typedef struct {
    w2v_phrase_score score;
    double threshold;
    int64_t min_count;
} w2v_phrase_rule;

/* `all` is the corpus's tokens, but in gensim's form of the count score its distinct entries. */
double w2v_phrase_score_of(w2v_phrase_rule rule, double a, double b, double both, double all);

typedef struct {
    w2v_phrase_rule rule;
    int passes;
    const char *apply;       /* a list whose phrases are joined, in place of the two above */
    const char *list, *text; /* where the phrases and the joined text go; either may be NULL */
    bool spares_other_text;  /* `text` replaces only a file that differs in what is joined */
} w2v_phrases_job;

typedef struct {
    uint64_t phrases, joined;
} w2v_phrases_result;

w2v_status w2v_phrases(const w2v_source *source, const w2v_settings *settings,
                       const w2v_phrases_job *job, const w2v_monitor *monitor,
                       w2v_phrases_result *out);

/* ---- Phrases in memory, as gensim finds them ---- */

/* Its entries are words and joined pairs, with counts; or else phrases, with scores. A pair may
 * have connectors, such as "of", between its words. One thread at a time may use it. */
typedef struct w2v_phraser w2v_phraser;

typedef struct {
    w2v_phrase_rule rule;
    uint64_t tokens; /* that have been counted */
    double (*scorer)(double first, double last, double both, void *context); /* may be NULL */
    void *context;
} w2v_phrase_scoring;

typedef struct {
    size_t first, last; /* places in the sentence */
    w2v_text joined;    /* valid until the phraser's next call */
    double score;
} w2v_found_phrase;

/* Either list of words may be empty. `scores` is NULL for a phraser that counts. */
w2v_status w2v_phraser_create(const char *delimiter, w2v_words connectors, w2v_words entries,
                              const double *scores, w2v_phraser **out);
void w2v_phraser_destroy(w2v_phraser *phraser);
w2v_words w2v_phraser_entries(const w2v_phraser *phraser);

/* Counts one sentence. */
w2v_status w2v_phraser_count(w2v_phraser *phraser, const w2v_text *words, size_t count);
w2v_status w2v_phraser_prune(w2v_phraser *phraser, uint64_t min_count);

/* Finds a sentence's phrases, greedily from the left. `phrases` has room for `count / 2`. */
w2v_status w2v_phraser_join(w2v_phraser *phraser, const w2v_phrase_scoring *how,
                            const w2v_text *words, size_t count, w2v_found_phrase *phrases,
                            size_t *found);

/* Scores each entry by its first and last part; minus infinity if it cannot be a phrase. */
void w2v_phraser_score_all(const w2v_phraser *phraser, const w2v_phrase_scoring *how,
                           double *scores);

/* ---- Counts ---- */

typedef enum { W2V_WEIGHT_COUNT, W2V_WEIGHT_PPMI } w2v_cell_weight;

/* PPMI is max(0, log(P(w, c) / (P(w) Q(c))) - log(shift)), where Q goes with count^smoothing. */
typedef struct {
    w2v_cell_weight weight;
    double smoothing, shift;
} w2v_weighting;

/* Writes the word-context matrix in the Matrix Market format, and its words beside it. The window,
 * subsampling and memory are those of `settings`. */
w2v_status w2v_cooccur_save(const w2v_corpus *corpus, const w2v_settings *settings,
                            w2v_weighting weighting, const char *path, uint64_t *entries);

/* ---- Truncated SVD ---- */

enum { W2V_MAX_RANK = 4096 };
#define W2V_SVD_ITERATIONS 4

typedef struct {
    size_t rank;
    int iterations;
    uint64_t seed;
    const bool *left_out; /* if set, these rows count as zeros, and no error is measured */
} w2v_svd_job;

/* The model's rows are about u * diag(sigma) * vt. The largest value in each row of vt is
 * positive. */
typedef struct {
    size_t rows, columns, rank;
    float *u, *sigma, *vt;
    double norm, error; /* Frobenius, of the matrix and of what is lost */
    size_t nonzeros;    /* of a sparse matrix; otherwise 0 */
} w2v_svd;

/* Clear `out` after a failure too. */
w2v_status w2v_svd_compute(const w2v_model *model, const w2v_svd_job *job, w2v_svd *out);
void w2v_svd_clear(w2v_svd *svd);

/* The model's words, with the rows of u times sigma^power. */
w2v_status w2v_svd_vectors(const w2v_svd *svd, const w2v_model *model, double power,
                           w2v_model **out);
w2v_status w2v_svd_save(const w2v_svd *svd, const char *path);

/* ---- Autoencoders ---- */

typedef struct w2v_autoencoder w2v_autoencoder;
typedef enum { W2V_ENCODER, W2V_DECODER } w2v_half;

/* `hidden` and `epochs` may be W2V_AUTO. */
typedef struct {
    int code, hidden, epochs;
    double rate;
    uint64_t seed;
} w2v_autoencode_job;

/* A tenth of the rows chooses the best epoch. Another tenth is held out from that too, and gives
 * the errors, which are the mean squared distance of a row from its reconstruction. */
typedef struct {
    size_t held_out;
    int epochs, best_epoch;
    double error, svd_error;
} w2v_autoencode_result;

w2v_status w2v_autoencoder_train(const w2v_model *model, const w2v_autoencode_job *job,
                                 const w2v_monitor *monitor, w2v_autoencoder **out,
                                 w2v_autoencode_result *result);
w2v_status w2v_autoencoder_load(const char *path, w2v_autoencoder **out);
w2v_status w2v_autoencoder_save(const w2v_autoencoder *net, const char *path);
void w2v_autoencoder_destroy(w2v_autoencoder *net);

/* Encodes or decodes every row. If `error` is given, it is that of the encoded rows'
 * reconstruction. */
w2v_status w2v_autoencoder_convert(w2v_autoencoder *net, w2v_half half, const w2v_model *model,
                                   w2v_model **out, double *error);

/* ---- Alignment ---- */

typedef enum { W2V_LEAST_SQUARES, W2V_ORTHOGONAL } w2v_map_kind;

typedef struct {
    const w2v_model *source, *target;
    const char *seeds, *test; /* files of `source target` lines; `test` may be NULL */
    w2v_map_kind kind;
    bool unit; /* the seeds' vectors are scaled to length 1 first */
} w2v_align_job;

enum { W2V_DEPTHS = 3 };

/* Counts are of source words, of which any translation will do. */
typedef struct {
    size_t total, among_seeds, covered; /* the seeds' words are left out, also from the total */
    size_t depths[W2V_DEPTHS];          /* 1, 5 and 10 */
    double cosine[W2V_DEPTHS], csls[W2V_DEPTHS];
    double unmapped[W2V_DEPTHS]; /* by cosine; NaN if the dimensions differ */
} w2v_precision;

typedef struct {
    float *map; /* [rows, columns], so that map * x is near x's translation */
    size_t rows, columns;
    w2v_model *mapped; /* the source's words in the target's space */
    size_t seeds, seeds_used;
    w2v_precision precision; /* on the test */
} w2v_alignment;

/* Clear `out` after a failure too. */
w2v_status w2v_align(const w2v_align_job *job, w2v_alignment *out);
void w2v_alignment_clear(w2v_alignment *alignment);
w2v_status w2v_alignment_save(const w2v_alignment *alignment, const char *path);

/* The target's `k` words that are nearest to one of the source. */
w2v_status w2v_translate(const w2v_alignment *alignment, const w2v_model *source, size_t row,
                         const w2v_model *target, size_t k, w2v_match *matches, size_t *found);

W2V_END
#endif
