/* The settings of reading and training. */
#ifndef W2V_SETTINGS_H
#define W2V_SETTINGS_H

#include "base.h"

W2V_BEGIN

enum { W2V_WINDOW_LINE = -1 };
enum { W2V_DEFAULT_DIM = 100, W2V_MAX_DIM = 1024, W2V_MAX_WINDOW = 500, W2V_MAX_NEGATIVE = 1000 };

typedef enum { W2V_SKIPGRAM, W2V_CBOW } w2v_architecture;
typedef enum { W2V_LOSS_NS, W2V_LOSS_HS, W2V_LOSS_NS_HS, W2V_LOSS_SOFTMAX } w2v_loss_kind;
typedef enum { W2V_WEIGHTS_AUTO = W2V_AUTO, W2V_WEIGHTS_LINEAR, W2V_WEIGHTS_FLAT } w2v_weights;
typedef enum { W2V_COMBINE_MEAN, W2V_COMBINE_SUM } w2v_combine;
typedef enum { W2V_TILES, W2V_EXAMPLES } w2v_batching;
typedef enum { W2V_TOKENIZE_SPACE, W2V_TOKENIZE_WORDS, W2V_TOKENIZE_LETTERS } w2v_tokenize;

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
    const w2v_model *init_model; /* in place of `init`; it must outlive the run */
    double offset; /* as W2V_AUTO is -1, w2v_settings_set is the way to an offset of -1 */
    /* The model is to hold no output weights, which spares a GPU their download. A run with a
     * checkpoint keeps them all the same. */
    bool vectors_only;
    /* With a starting model, a field that is at its default takes the model's value, unless
     * w2v_settings_set has marked it here. */
    uint64_t given;
    bool unordered;
    bool unicode_spaces, plain_quotes;
    const char *field, *group, *item, *order;
    bool graph, directed;
    int walks, walk_length;
    double p, q;
    w2v_ranks *ranks; /* of an MPI job, which all make the same calls; NULL for one process */
    /* Each scales the rate of a word's own row, and those after the words that of an n-gram's. */
    const float *paces;
    size_t pace_count;
} w2v_settings;

w2v_settings w2v_settings_default(void);

/* For a language that cannot hold the struct: the defaults, or NULL if there is no memory. */
w2v_settings *w2v_settings_create(const w2v_model *init_model);
void w2v_settings_destroy(w2v_settings *settings);

/* Sets a field from text, as `--name value` would. `value` must outlive the settings. */
w2v_status w2v_settings_set(w2v_settings *settings, const char *name, const char *value);

/* Calls `visit` for each `key = value` line of a config file. Its failure gains the line's number.
 */
typedef w2v_status w2v_config_visitor(const char *key, const char *value, void *context);
w2v_status w2v_config_visit(const char *path, w2v_config_visitor *visit, void *context);

W2V_END
#endif
