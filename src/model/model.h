/* A model in memory. */
#ifndef W2V_MODEL_MODEL_H
#define W2V_MODEL_MODEL_H

#include "algebra/sparse.h"
#include "base/settings.h"
#include "kernels/job.h"
#include "text/vocab.h"

#include <jansson.h>

constexpr int W2V_MAX_FILE_DIM = 1 << 16;

extern const char *const w2v_table_names[W2V_TABLES];

/* Unseen words that a model with subwords has been asked about. Their rows follow the vocabulary's,
 * and searches never return them. All zeros is none. */
typedef struct {
    w2v_vocab words;
    float *vectors; /* each followed by its inverse length */
    size_t capacity;
} w2v_unseen;

/* Where searches and products run. All zeros leaves both to "auto". */
typedef struct {
    char device[32];
    int threads;
} w2v_compute;

static inline const char *w2v_device_name(const w2v_compute *compute) {
    return *compute->device ? compute->device : "auto";
}

struct w2v_model {
    w2v_vocab vocab; /* counts are zero if the file had none */
    int dim;
    size_t stride; /* floats from one row to the next */
    w2v_table tables[W2V_TABLES];
    w2v_sparse sparse; /* the rows of a Matrix Market file, which then has no tables */
    w2v_region memory; /* holds the tables; it may be a mapped file */

    /* The counts from which the tree follows, if they are not the vocabulary's. Further training
     * adds to those, and may keep the tree. */
    uint64_t *tree_counts;

    w2v_ngrams ngrams;
    w2v_region composed;    /* W2V_INPUT, if it is not in `memory` */
    uint32_t *buckets;      /* of each W2V_NGRAMS row; NULL if row and bucket are the same */
    uint32_t *bucket_slots; /* a hash table of those rows, each plus 1 */
    size_t bucket_mask;
    w2v_unseen *unseen; /* if set, look-ups give such words rows there; for one thread only */

    json_t *recorded;      /* the settings that shaped the vectors; NULL if unknown */
    w2v_settings settings; /* the same, over the defaults */
    const char *format;    /* of the file that it came from */
    const char *doubt;     /* about that file */
    w2v_compute compute;
    float *candidates; /* if set, `inverse_lengths` of the rows that a search may return, else 0 */
    float *inverse_lengths; /* of the input rows; 0 for a zero vector */
};

static inline const float *w2v_model_row(const w2v_model *model, w2v_table_kind table, size_t row) {
    return model->tables[table].values + row * model->stride;
}

static inline bool w2v_has_subwords(const w2v_model *model) {
    return model->tables[W2V_NGRAMS].values;
}

/* Whether its words came whole from the cells of an event log or an edge list. */
static inline bool w2v_has_table_items(const w2v_model *model) {
    return model->settings.graph || w2v_is_named(model->settings.group);
}

/* The model's settings, as they split a line of its words. */
static inline w2v_settings w2v_model_splitting(const w2v_model *model) {
    w2v_settings settings = model->settings;
    if (w2v_is_named(settings.group) && !settings.separator &&
        settings.tokenize == W2V_TOKENIZE_SPACE)
        settings.separator = ",";
    return settings;
}

/* Of any row that a look-up gives. */
static inline float w2v_inverse_length(const w2v_model *model, size_t row) {
    return row < model->vocab.size ? model->inverse_lengths[row]
                                   : w2v_model_vector(model, row)[model->dim];
}

/* A shallow copy that admits unseen words, to `unseen` unless the model has a place for them. */
static inline w2v_model w2v_model_admitting(const w2v_model *model, w2v_unseen *unseen) {
    w2v_model host = *model;
    if (!host.unseen) host.unseen = unseen;
    return host;
}

void w2v_unseen_free(w2v_unseen *unseen);

/* Zeroed tables, laid out as the job's. `out` needs destroying after a failure too. */
w2v_status w2v_model_allocate(const w2v_vocab *vocab, const w2v_job *job, w2v_model **out);

/* The words of `source` with zeroed vectors, which are folded as its are. Takes `how`, an object
 * that says how they are made. `out` needs destroying after a failure too. */
w2v_status w2v_model_derive(const w2v_model *source, size_t dim, json_t *how, w2v_model **out);

/* Refuses a derived model whose values are not finite. Destroys it after that or any failure. */
w2v_status w2v_model_complete(w2v_status status, w2v_model **model);

static inline float *w2v_model_values(const w2v_model *model) {
    return (float *)model->memory.data;
}

/* Adds `scale` times an input row, sparse or not, to `dim` values. */
void w2v_model_add_row(const w2v_model *model, size_t row, float scale, float *to);

/* Turns sparse rows into a table, as w2v_model_vector needs. */
w2v_status w2v_model_densify(w2v_model *model);

/* Does nothing unless both models have the table. */
void w2v_model_copy_row(w2v_model *model, const w2v_model *from, w2v_table_kind table, size_t row,
                        size_t from_row);

/* `epochs_trained` counts those of the models that this one started from too. */
w2v_status w2v_model_record(w2v_model *model, const w2v_settings *settings,
                            uint64_t epochs_trained);

/* W2V_AUTO if the model's file does not say. */
int64_t w2v_model_epochs_trained(const w2v_model *model);

static inline const uint64_t *w2v_model_tree_counts(const w2v_model *model) {
    return model->tree_counts ? model->tree_counts : model->vocab.counts;
}

/* Keeps a copy of one count for each word. */
w2v_status w2v_model_set_tree_counts(w2v_model *model, const uint64_t *counts);

/* 0 for a vector too short to have a direction. */
float w2v_inverse_norm(const float *vector, int dim);

/* Fills `inverse_lengths`. `bad_row` is the first with a value that is not finite in any table,
 * or SIZE_MAX. */
w2v_status w2v_model_measure(w2v_model *model, int threads, size_t *bad_row);

/* The same, but such a row is refused. `name` is the model's, for the message. */
w2v_status w2v_model_check_finite(w2v_model *model, const char *name);

#endif
