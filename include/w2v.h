/* w2v: train and query word vectors.
 *
 * Nothing here prints or exits. A function that can fail returns a w2v_status and leaves its
 * handles NULL. Whoever receives a handle destroys it; destructors accept NULL. Functions that
 * take a const handle may run on it from several threads at once. */
#ifndef W2V_H
#define W2V_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define W2V_VERSION "0.3.0"

/* ---- Results ---- */

/* The values are the command's exit codes. */
typedef enum {
    W2V_OK = 0,
    W2V_ERROR_DATA = 1,     /* bad input, a failed read or write, or no memory */
    W2V_ERROR_USAGE = 2,    /* a bad setting or argument */
    W2V_ERROR_DEVICE = 3,   /* the device is missing, failed, or lacks the memory */
    W2V_ERROR_DIVERGED = 4, /* training diverged */
    W2V_STOPPED = 75        /* the monitor asked to stop */
} w2v_code;

typedef struct {
    w2v_code code;
    char message[508]; /* names the cause; empty on success */
} w2v_status;

/* ---- Settings ---- */

struct w2v_model;

enum { W2V_AUTO = -1, W2V_WINDOW_LINE = -1 };
enum { W2V_DEFAULT_DIM = 100, W2V_MAX_DIM = 1024, W2V_MAX_WINDOW = 500, W2V_MAX_NEGATIVE = 1000 };

typedef enum { W2V_SKIPGRAM, W2V_CBOW } w2v_architecture;
typedef enum { W2V_LOSS_NS, W2V_LOSS_HS, W2V_LOSS_NS_HS, W2V_LOSS_SOFTMAX } w2v_loss_kind;
typedef enum { W2V_WEIGHTS_AUTO = W2V_AUTO, W2V_WEIGHTS_LINEAR, W2V_WEIGHTS_FLAT } w2v_weights;
typedef enum { W2V_COMBINE_MEAN, W2V_COMBINE_SUM } w2v_combine;
typedef enum { W2V_TILES, W2V_EXAMPLES } w2v_batching;
typedef enum { W2V_TOKENIZE_SPACE, W2V_TOKENIZE_WORDS } w2v_tokenize;

/* Context words on each side of a centre; both W2V_WINDOW_LINE for the whole line. */
typedef struct {
    int left, right;
} w2v_window;

/* Each field is the option of `w2v train` with that name; W2V_AUTO stands for "auto" or "none".
 * Strings are borrowed, and may be NULL. */
typedef struct {
    w2v_tokenize tokenize;
    const char *separator;
    const char *encoding;
    int64_t min_count;
    int64_t max_vocab;
    const char *vocab;
    bool sentence_marker;

    w2v_architecture model;
    w2v_loss_kind loss;
    int dim;
    w2v_window window;
    w2v_weights window_weights;
    w2v_combine combine;
    int negative;
    double sample;
    double noise_power;
    int epochs;
    double lr;
    double alpha;
    int64_t seed;
    w2v_batching batching;

    const char *device;
    const char *isa;
    int threads;
    bool deterministic;
    int in_flight;

    double memory; /* bytes */
    const char *checkpoint;
    double checkpoint_every, time_limit; /* seconds */
    const char *init;
    const char *freeze;
    int merges;
    const char *subwords;
    int buckets;
    double lr_end;
    bool keep_vocab;
    const struct w2v_model *init_model; /* in place of `init`; it must outlive the corpus */
    double offset; /* as W2V_AUTO is -1, w2v_settings_set is the way to an offset of -1 */
    /* The model is to hold no output weights, which spares a GPU their download. A run with a
     * checkpoint keeps them all the same. */
    bool vectors_only;
    /* With a starting model, a field that is at its default takes the model's value, unless
     * w2v_settings_set has marked it here. */
    uint64_t given;
} w2v_settings;

w2v_settings w2v_settings_default(void);

/* For a language that cannot hold the struct: the defaults, or NULL if there is no memory. */
w2v_settings *w2v_settings_create(const struct w2v_model *init_model);
void w2v_settings_destroy(w2v_settings *settings);

/* Sets a field from text, as `--name value` would. `value` must outlive the settings. */
w2v_status w2v_settings_set(w2v_settings *settings, const char *name, const char *value);

/* ---- Progress ---- */

typedef enum { W2V_EVENT_NOTE, W2V_EVENT_READING, W2V_EVENT_TRAINING, W2V_EVENT_EPOCH } w2v_event;

typedef struct {
    w2v_event event;
    const char *note;      /* W2V_EVENT_NOTE: a sentence for the user */
    double fraction;       /* of the phase, from 0 to 1; negative when unknown */
    double first_fraction; /* where this run took the phase up */
    uint64_t words;        /* read or trained so far in the phase */
    double seconds;        /* spent on them */
    int epoch, epochs;     /* counted from 1 */
    double loss;           /* the epoch's mean so far */
} w2v_progress;

/* `notify` runs often, on one thread at a time; returning false stops the work.
 * Wherever a monitor is taken, NULL will do. */
typedef struct {
    bool (*notify)(const w2v_progress *progress, void *context);
    void *context;
} w2v_monitor;

/* ---- Corpora ---- */

/* A vocabulary, and the text as a stream of its IDs. */
typedef struct w2v_corpus w2v_corpus;

/* Reads files, folders and "-" (standard input), each plain or compressed, in one pass.
 * With `checkpoint` or `init` the corpus belongs to that run: pass the same settings to w2v_train.
 * It holds the checkpoint's lock until it is destroyed. CUDA starts meanwhile if `device` names a
 * GPU, or is "auto" and the corpus is large. */
w2v_status w2v_corpus_read(const char *const *paths, size_t count, const w2v_settings *settings,
                           const w2v_monitor *monitor, w2v_corpus **out);

/* Text that a program has split itself. A word may hold any bytes but NUL. */
typedef struct {
    const char *const *words;
    size_t word_count;
    const uint32_t *ids; /* places in `words`, with W2V_END_OF_LINE after each sentence */
    size_t id_count;
} w2v_tokens;

#define W2V_END_OF_LINE UINT32_MAX

/* As w2v_corpus_read. The tokens are copied. */
w2v_status w2v_corpus_from_tokens(const w2v_tokens *tokens, const w2v_settings *settings,
                                  const w2v_monitor *monitor, w2v_corpus **out);
void w2v_corpus_destroy(w2v_corpus *corpus);

typedef struct {
    uint64_t lines, tokens; /* lines count only if they have a word of the vocabulary */
    uint64_t known_tokens;
} w2v_size;

w2v_size w2v_corpus_size(const w2v_corpus *corpus);

/* Writes `word count` lines, most frequent first. */
w2v_status w2v_corpus_save_vocab(const w2v_corpus *corpus, const char *path);

/* ---- Models ---- */

/* Words and their vectors; after training or from .safetensors, the output weights too. */
typedef struct w2v_model w2v_model;

/* The content tells the format. */
w2v_status w2v_model_load(const char *path, w2v_model **out);

/* Only the first `limit` words, and no tree if that leaves any out. */
w2v_status w2v_model_load_first(const char *path, size_t limit, w2v_model **out);

/* The extension chooses the format. `path` is replaced whole or not at all. */
w2v_status w2v_model_save(const w2v_model *model, const char *path);
/* `format` is "safetensors", "binary", "text" or "fixed", whatever the name. */
w2v_status w2v_model_save_format(const w2v_model *model, const char *path, const char *format);
void w2v_model_destroy(w2v_model *model);

size_t w2v_model_size(const w2v_model *model);
int w2v_model_dim(const w2v_model *model);

/* Both take a row below w2v_model_size, and return memory that the model owns. */
const char *w2v_model_word(const w2v_model *model, size_t row);
const float *w2v_model_vector(const w2v_model *model, size_t row);

/* All at once. The memory is the model's. */
typedef struct {
    const char *words; /* each with a NUL after it */
    size_t words_bytes;
    const uint64_t *counts; /* zeros if the file had none */
    const float *vectors;
    size_t stride; /* floats from one row to the next */
    bool has_subwords;
} w2v_arrays;

w2v_arrays w2v_model_arrays(const w2v_model *model);

/* Text of the program's own that a .safetensors file keeps; "" if there is none. */
const char *w2v_model_note(const w2v_model *model);
w2v_status w2v_model_set_note(w2v_model *model, const char *utf8);

/* Fills `vector` with a word's, which in a model with subwords may be any word. So may the words of
 * the queries below. */
w2v_status w2v_model_embed(const w2v_model *model, const char *word, float *vector);

/* Folds `word` as the corpus was folded. The message for an unknown word offers close ones. */
w2v_status w2v_model_find(const w2v_model *model, const char *word, size_t *row);

/* ---- Training ---- */

typedef struct {
    w2v_settings settings; /* with every automatic choice filled in */
    char device[160];
    size_t vocabulary;
    uint64_t tokens;      /* read per epoch, rare words included */
    uint64_t *centres;    /* [epochs] tokens trained, after rare words and subsampling */
    double *loss;         /* [epochs] mean per logistic term or prediction */
    double setup_seconds; /* choosing, checking and filling the device */
    double train_seconds;
    double epochs_trained;         /* in that time; fewer than all after a resume */
    int workers;                   /* GPUs, or ranks on CPUs; each trains a replica */
    uint64_t merges, merged_bytes; /* of the replicas; the bytes are what one worker puts in */
    double merge_seconds;          /* NaN on GPUs, which merge while the host goes on */
    void *strings;                 /* holds those of `settings` that a model records */
} w2v_report;

/* `report` may be NULL; otherwise release it with w2v_report_clear, after a failure too.
 * With a checkpoint, W2V_STOPPED means that it was saved, and that the same calls will go on. */
w2v_status w2v_train(const w2v_corpus *corpus, const w2v_settings *settings,
                     const w2v_monitor *monitor, w2v_model **out, w2v_report *report);
void w2v_report_clear(w2v_report *report);

/* The model as training would start it. */
w2v_status w2v_model_start(const w2v_corpus *corpus, const w2v_settings *settings, w2v_model **out);

typedef struct {
    char device[160];
    size_t vocabulary;
    uint64_t tokens;
    uint64_t host_bytes, disk_bytes;
    uint64_t device_bytes; /* on a GPU, besides CUDA's and cuBLAS's own */
    double seconds;        /* of training; NaN if the job does not fit this machine */
} w2v_estimate;

/* Works out what w2v_train would need. The time is scaled up from a trial of a second or two. */
w2v_status w2v_estimate_job(const w2v_corpus *corpus, const w2v_settings *settings,
                            w2v_estimate *out);

/* ---- Queries ---- */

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
void w2v_evaluation_clear(w2v_evaluation *evaluation);

typedef struct {
    size_t total;   /* lines of two items or more */
    size_t covered; /* those whose last item and another are known */
    size_t hits;
    double reciprocal_ranks; /* summed over the hits */
} w2v_hits;

/* Asks of each line whether its last item is among the `k` nearest to the mean of up to 100 before
 * it. Lines are split as the model's corpus was, or at `separator` if that is given. */
w2v_status w2v_evaluate_next_item(const w2v_model *model, const char *path, const char *separator,
                                  size_t k, w2v_hits *out);

/* ---- Maps ---- */

enum { W2V_MAX_MAP = 10000 };

typedef struct {
    float x, y;
} w2v_point;

/* Lays rows out by t-SNE on cosine distance, and gives the final Kullback-Leibler divergence. */
w2v_status w2v_tsne(const w2v_model *model, const size_t *rows, size_t count, double perplexity,
                    uint64_t seed, w2v_point *points, double *divergence);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
