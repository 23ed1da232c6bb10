/* Queries, scores and maps. */
#ifndef W2V_QUERY_H
#define W2V_QUERY_H

#include "model.h"

W2V_BEGIN

typedef struct {
    size_t row;
    float score;
} w2v_match;

typedef enum { W2V_ADD, W2V_MULTIPLY } w2v_method;

/* The unit vectors of `plus`, less those of `minus`, and `vector` as it is if that is given.
 * W2V_MULTIPLY scores by the product of the shifted cosines instead (3CosMul). */
typedef struct {
    const char *const *plus;
    size_t plus_count;
    const char *const *minus;
    size_t minus_count;
    const float *vector;
    w2v_method method;
    size_t restrict_rows; /* answer only with so many first rows; 0 for all */
} w2v_query;

/* Fills `matches` with up to `k` rows by falling cosine, leaving out the query's own words and
 * zero vectors. "A is to B as C is to ?" is plus {B, C}, minus {A}. */
w2v_status w2v_nearest(const w2v_model *model, const w2v_query *query, size_t k, w2v_match *matches,
                       size_t *found);

/* Fills `k` matches for each of `count` rows, much faster than one query at a time. Places left
 * over have the row SIZE_MAX. */
w2v_status w2v_nearest_rows(const w2v_model *model, const size_t *rows, size_t count, size_t k,
                            w2v_match *matches);

/* From now on, this model's searches and analyses run there. `device` is as --device names it, and
 * `threads` may be W2V_AUTO. */
w2v_status w2v_model_set_device(w2v_model *model, const char *device, int threads);

/* From now on, searches of this model answer only with these rows. */
w2v_status w2v_model_set_candidates(w2v_model *model, const size_t *rows, size_t count);

/* The one of `rows` that is furthest from their mean. */
w2v_status w2v_odd_one_out(const w2v_model *model, const size_t *rows, size_t count, size_t *odd);

/* The same for words, of which unknown ones are left out. `odd` is a place in `words`. */
w2v_status w2v_odd_word_out(const w2v_model *model, const char *const *words, size_t count,
                            size_t *odd);

w2v_status w2v_similarity(const w2v_model *model, const char *a, const char *b, float *cosine);

/* Fills `matches` with the `k` likeliest contexts of the words (their mean distribution), or for a
 * CBOW model the likeliest centres. The model needs its output weights. The scores are
 * probabilities, unless it has only negative sampling: they are then sigmoids, which do not add
 * up to 1, and `probabilities` says so. */
w2v_status w2v_predict(const w2v_model *model, const char *const *words, size_t count, size_t k,
                       w2v_match *matches, size_t *found, bool *probabilities);

/* word2vec.c's k-means: gives each row a number below `clusters` in `labels`. */
w2v_status w2v_cluster(const w2v_model *model, size_t clusters, int rounds, uint32_t *labels);

/* ---- Lines of items ---- */

/* Line i has the model's rows[starts[i] .. starts[i + 1]), with W2V_NO_WORD for an unknown item. */
typedef struct {
    size_t count;
    uint64_t *starts;
    uint32_t *rows;
    uint64_t *numbers; /* of the lines in their file, from 1; only reading gives them */
} w2v_lines;

/* Lines are split as the model's corpus was, at commas if that was an event log, or at `separator`
 * if that is given. Clear `out` after a failure too. */
w2v_status w2v_lines_read(const w2v_model *model, const char *path, const char *separator,
                          w2v_lines *out);
void w2v_lines_clear(w2v_lines *lines);

/* Fills `k` matches for each line: the likeliest other items, by the model's output weights and
 * counts. A score is a chance, scaled so that an item's ten best add up to 1. Places left over have
 * the row SIZE_MAX. */
w2v_status w2v_recommend(const w2v_model *model, const w2v_lines *lines, size_t k,
                         w2v_match *matches);

/* The mean vector of each line or record of a source, in order. Unknown words are left out, unless
 * the model has subwords, and a line with no other has zeros. */
typedef struct {
    const float *values; /* past the memory budget, they are a mapped scratch file */
    size_t rows;
    int dim;
    size_t empty_rows;
    size_t mapped_bytes;
} w2v_means;

/* Text is split as the model's corpus was, unless the settings say how. Clear `out` after a failure
 * too. */
w2v_status w2v_embed(const w2v_model *model, const w2v_source *source, const w2v_settings *settings,
                     const w2v_monitor *monitor, w2v_means *out);
w2v_status w2v_means_save(const w2v_means *means, const char *npy_path);
void w2v_means_clear(w2v_means *means);

/* ---- Rows without words ---- */

/* A program's own rows, which it may change between calls. A zero vector has the cosine 0, and
 * matches nothing. */
typedef struct {
    const float *values;
    size_t rows, stride;
    int dim;
    const char *device; /* as --device names it; NULL for "auto" */
    int threads;        /* 0 for "auto" */
} w2v_matrix;

/* Fills `k` matches for each of `count` vectors, which lie end to end. Places left over have the
 * row SIZE_MAX. */
w2v_status w2v_matrix_nearest(const w2v_matrix *matrix, const float *vectors, size_t count,
                              size_t k, w2v_match *matches);

/* Of every row with `vector`. */
w2v_status w2v_matrix_cosines(const w2v_matrix *matrix, const float *vector, float *cosines);

/* Of `count` pairs of rows. */
void w2v_matrix_similarities(const w2v_matrix *matrix, const size_t *a, const size_t *b,
                             size_t count, float *cosines);
float w2v_vector_cosine(const float *a, const float *b, int dim);

/* ---- Evaluation ---- */

typedef struct {
    char name[96];
    size_t total;   /* questions or pairs in the file */
    size_t covered; /* those whose words are all known */
    size_t correct; /* analogies only */
} w2v_section;

/* An analogy whose words are all known. */
typedef struct {
    size_t rows[4];
    size_t section; /* past the last, if it is in none */
    bool correct;
} w2v_answer;

typedef struct {
    bool analogies; /* otherwise word pairs */
    w2v_section all;
    w2v_section *sections;
    size_t section_count;
    double spearman, pearson;     /* word pairs only */
    double spearman_p, pearson_p; /* the chance of so strong a correlation where there is none */
    w2v_answer *answers;          /* [all.covered], for analogies */
} w2v_evaluation;

/* Scores a file of analogies or rated word pairs, ignoring letter case. Analogies use only the
 * first `restrict_rows` rows, and pairs at least the first 300,000. A correlation that is not
 * defined is NaN. Release `out` with w2v_evaluation_clear, after a failure too. */
w2v_status w2v_evaluate(const w2v_model *model, const char *path, size_t restrict_rows,
                        w2v_evaluation *out);

typedef struct {
    size_t restrict_rows; /* for pairs too; 0 for all */
    bool keeps_case;
    bool scores_unknown_pairs; /* as a cosine of 0, in place of leaving them out */
} w2v_evaluation_rules;

w2v_status w2v_evaluate_by(const w2v_model *model, const char *path, w2v_evaluation_rules rules,
                           w2v_evaluation *out);
void w2v_evaluation_clear(w2v_evaluation *evaluation);

typedef struct {
    size_t total;   /* lines of two items or more */
    size_t covered; /* those whose last item and another are known */
    size_t hits;
    double reciprocal_ranks; /* summed over the hits */
} w2v_hits;

/* Asks of each line whether its last item is among the `k` nearest to the mean of up to 100 before
 * it. Lines are split as by w2v_lines_read. */
w2v_status w2v_evaluate_next_item(const w2v_model *model, const char *path, const char *separator,
                                  size_t k, w2v_hits *out);

/* The same, or with the items that w2v_recommend gives, or with the most frequent others. */
typedef enum { W2V_BY_COSINE, W2V_BY_RECOMMENDING, W2V_BY_POPULARITY } w2v_guess;
w2v_status w2v_evaluate_lines(const w2v_model *model, const w2v_lines *lines, w2v_guess guess,
                              size_t k, w2v_hits *out);

/* ---- Maps ---- */

enum { W2V_MAX_MAP = 10000 };

typedef struct {
    float x, y;
} w2v_point;

/* For a map of so many words. */
double w2v_usual_perplexity(size_t count);

/* Lays rows out by t-SNE on cosine distance, and gives the final Kullback-Leibler divergence. */
w2v_status w2v_tsne(const w2v_model *model, const size_t *rows, size_t count, double perplexity,
                    uint64_t seed, w2v_point *points, double *divergence);

typedef struct {
    const w2v_model *model;
    size_t count;
    const size_t *rows;
    const w2v_point *points;
    float *cosines; /* of each row with the first; saving fills them in */
} w2v_map;

/* Draws the points as SVG, or as a page with zoom and search unless `path` ends in .svg. */
w2v_status w2v_map_save(const w2v_map *map, const char *path);

W2V_END
#endif
