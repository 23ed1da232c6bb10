/* The whole model as a safetensors file. */
#include "base/settings.h"
#include "model/formats.h"
#include "model/subwords.h"
#include "model/tensors.h"

constexpr int FORMAT_VERSION = 2;
constexpr int MOST_TENSORS = W2V_TABLES + 4;

/* Widest values first, so that each tensor is aligned with no gap before it. */
static size_t list_tensors(const w2v_model *model, w2v_tensor out[MOST_TENSORS]) {
    const w2v_vocab *vocab = &model->vocab;
    size_t count = 0;
    out[count++] = w2v_list_tensor("counts", "I64", 8, vocab->counts, vocab->size);
    if (model->tree_counts && model->tables[W2V_NODES].values)
        out[count++] = w2v_list_tensor("tree_counts", "I64", 8, model->tree_counts, vocab->size);
    for (int table = 0; table < W2V_TABLES; table++)
        if (model->tables[table].values)
            out[count++] = w2v_matrix_tensor(w2v_table_names[table], model->tables[table].values,
                                             model->tables[table].rows, model->dim, model->stride);
    if (w2v_has_subwords(model) && model->buckets)
        out[count++] =
            w2v_list_tensor("buckets", "I32", 4, model->buckets, model->tables[W2V_NGRAMS].rows);
    out[count++] = w2v_list_tensor("words", "U8", 1, vocab->bytes, vocab->ends[vocab->size - 1]);
    return count;
}

w2v_status w2v_safetensors_write(const w2v_model *model, const json_t *progress,
                                 w2v_output *output) {
    w2v_tensor tensors[MOST_TENSORS];
    size_t count = list_tensors(model, tensors);
    json_t *metadata =
        json_pack("{s:s, s:o}", "format", "w2v", "version", json_sprintf("%d", FORMAT_VERSION));
    if (w2v_tensors_add_json(metadata, "settings", model->recorded) == 0 &&
        w2v_tensors_add_json(metadata, "progress", progress) == 0)
        return w2v_tensors_write(metadata, tensors, count, output);
    json_decref(metadata);
    return W2V_NO_MEMORY("out of memory for a model's header");
}

static w2v_status write_model(const w2v_model *model, w2v_output *output) {
    return w2v_safetensors_write(model, nullptr, output);
}

static w2v_status find_tables(const w2v_tensor_file *file, size_t words, size_t limit,
                              w2v_model *model) {
    for (int table = 0; table < W2V_TABLES; table++) {
        w2v_tensor t = w2v_matrix_tensor(w2v_table_names[table], nullptr, 0, 0, 0);
        if (table != W2V_INPUT && !json_object_get(file->header, t.name)) continue;
        W2V_CHECK(w2v_tensors_find(file, &t));
        if (table == W2V_INPUT) model->stride = t.columns;
        if ((table != W2V_NGRAMS && t.rows != words - (table == W2V_NODES)) ||
            t.columns != model->stride || t.columns > INT32_MAX)
            return w2v_tensors_damaged(file, t.name);
        if (table != W2V_NODES || words <= limit)
            model->tables[table] =
                (w2v_table){(float *)t.data, table == W2V_NGRAMS ? t.rows : W2V_MIN(t.rows, limit)};
    }
    model->dim = (int)model->stride;
    return w2v_ok();
}

static w2v_status read_words(const w2v_tensor_file *file, const w2v_tensor *counts,
                             const w2v_tensor *words, size_t limit, w2v_vocab *vocab) {
    const char *word = words->data, *end = words->data + words->columns;
    size_t wanted = W2V_MIN(counts->columns, limit);
    for (size_t id = 0; id < wanted; id++) {
        const char *terminator = memchr(word, '\0', (size_t)(end - word));
        if (!terminator) return w2v_tensors_damaged(file, words->name);
        W2V_CHECK(w2v_vocab_add_text(vocab, word, (size_t)(terminator - word),
                                     ((const uint64_t *)counts->data)[id]));
        word = terminator + 1;
    }
    return vocab->size == wanted && (word == end || wanted < counts->columns)
               ? w2v_ok()
               : w2v_tensors_damaged(file, words->name);
}

static w2v_status read_subwords(const w2v_tensor_file *file, w2v_model *model) {
    w2v_tensor buckets = w2v_list_tensor("buckets", "I32", 4, nullptr, 0);
    size_t rows = model->tables[W2V_NGRAMS].rows;
    if (!model->tables[W2V_OWN].values ||
        w2v_ngrams_of(&model->settings, &model->ngrams).code != W2V_OK || !model->ngrams.longest)
        return w2v_tensors_damaged(file, "ngrams");
    if (!json_object_get(file->header, buckets.name))
        return rows == model->ngrams.buckets ? w2v_ok() : w2v_tensors_damaged(file, "ngrams");
    W2V_CHECK(w2v_tensors_find(file, &buckets));
    if (buckets.columns != rows) return w2v_tensors_damaged(file, buckets.name);
    return w2v_model_index_buckets(model, (const uint32_t *)buckets.data);
}

static w2v_status read_tree_counts(const w2v_tensor_file *file, w2v_model *model) {
    w2v_tensor counts = w2v_list_tensor("tree_counts", "I64", 8, nullptr, 0);
    if (!model->tables[W2V_NODES].values || !json_object_get(file->header, counts.name))
        return w2v_ok();
    W2V_CHECK(w2v_tensors_find(file, &counts));
    if (counts.columns != model->vocab.size) return w2v_tensors_damaged(file, counts.name);
    return w2v_model_set_tree_counts(model, (const uint64_t *)counts.data);
}

static bool has_text(const json_t *object, const char *key, const char *text) {
    const char *value = json_string_value(json_object_get(object, key));
    return value && (!text || strcmp(value, text) == 0);
}

/* Version 1 split text in other ways: its "words" were letters, and its quotes plain. That matters
 * to a run that will read the same text again, or if quotes have become part of words. */
static void migrate_splitting(json_t *recorded, const w2v_tensor *words, bool is_checkpoint) {
    const char quote_first[] = {'\0', '"'};
    if (has_text(recorded, "tokenize", "words"))
        json_object_set_new(recorded, "tokenize", json_string("letters"));
    if (has_text(recorded, "separator", nullptr) &&
        (is_checkpoint || memmem(words->data, words->columns, quote_first, sizeof quote_first)))
        json_object_set_new(recorded, "plain_quotes", json_true());
}

/* Version 1 had no offset in its scores, and started every run's random draws at epoch 0. */
static void migrate_training(w2v_model *model) {
    if (model->tables[W2V_OUTPUT].values || model->tables[W2V_NODES].values)
        json_object_update_new(model->recorded,
                               json_pack("{s:f, s:O*}", "offset", 0.0, "epochs_trained",
                                         json_object_get(model->recorded, "epochs")));
}

static w2v_status read_contents(const w2v_tensor_file *file, const w2v_vector_file *source,
                                w2v_model *model) {
    size_t limit = source->limit;
    const char *version = w2v_tensors_metadata(file, "version");
    if (strcmp(w2v_tensors_metadata(file, "format"), "w2v") != 0)
        return W2V_BAD_DATA("%s is a safetensors file, but not a w2v model", file->name);
    if (strtol(version, nullptr, 10) > FORMAT_VERSION)
        return W2V_BAD_DATA("%s has format version %s, and this w2v reads up to %d; upgrade it",
                            file->name, version, FORMAT_VERSION);
    w2v_tensor counts = w2v_list_tensor("counts", "I64", 8, nullptr, 0),
               words = w2v_list_tensor("words", "U8", 1, nullptr, 0);
    W2V_CHECK(w2v_tensors_find(file, &counts));
    W2V_CHECK(find_tables(file, counts.columns, limit, model));
    W2V_CHECK(w2v_tensors_find(file, &words));
    W2V_CHECK(w2v_tensors_json(file, "settings", &model->recorded));
    W2V_CHECK(w2v_tensors_json(file, "progress", source->progress));
    if (strcmp(version, "1") == 0) {
        migrate_training(model);
        migrate_splitting(model->recorded, &words, *w2v_tensors_metadata(file, "progress") == '{');
    }
    if (w2v_settings_from_json(&model->settings, model->recorded).code != W2V_OK)
        return w2v_tensors_damaged(file, "settings");
    if (w2v_has_subwords(model)) W2V_CHECK(read_subwords(file, model));
    W2V_CHECK(read_words(file, &counts, &words, limit, &model->vocab));
    return read_tree_counts(file, model);
}

static w2v_status read_model(const w2v_vector_file *source, w2v_model *model) {
    w2v_tensor_file file;
    w2v_status status = w2v_tensors_open(source->input, source->maps, &model->memory, &file);
    if (status.code == W2V_OK) status = read_contents(&file, source, model);
    json_decref(file.header);
    return status;
}

const w2v_format w2v_format_safetensors = {"safetensors", {".safetensors"}, w2v_tensors_match,
                                           read_model,    write_model,      nullptr};
