#include "model/model.h"

#include "base/settings.h"
#include "base/strings.h"
#include "base/system.h"

const char *const w2v_table_names[W2V_TABLES] = {"input", "output", "nodes", "own", "ngrams"};

w2v_status w2v_model_allocate(const w2v_vocab *vocab, const w2v_job *job, w2v_model **out) {
    w2v_status status = w2v_ok();
    w2v_model *model = *out = w2v_alloc(&status, 1, sizeof *model);
    if (!model) return status;
    model->dim = job->dim;
    model->stride = job->stride;
    /* A spare row lets a program show the nodes as gensim does, with a row for each word. */
    W2V_CHECK(w2v_region_reserve(&model->memory,
                                 (job->rows + (size_t)job->tree) * model->stride * sizeof(float)));
    const w2v_table_kind kinds[] = {job->parts ? W2V_OWN : W2V_INPUT, W2V_NGRAMS, W2V_OUTPUT,
                                    W2V_NODES};
    const size_t starts[] = {0, job->words, job->output_base, job->node_base, job->rows};
    for (size_t i = 0; i < W2V_COUNT(kinds); i++)
        if (starts[i + 1] > starts[i])
            model->tables[kinds[i]] = (w2v_table){
                w2v_model_values(model) + starts[i] * model->stride, starts[i + 1] - starts[i]};
    return w2v_vocab_merge(&model->vocab, vocab);
}

static w2v_status make_table(w2v_model *model, size_t rows) {
    double size_bytes = (double)rows * model->dim * sizeof(float);
    if (size_bytes > (double)w2v_memory_limit_bytes()) return w2v_no_memory((size_t)size_bytes);
    model->stride = model->dim;
    W2V_CHECK(w2v_region_reserve(&model->memory, (size_t)size_bytes));
    model->tables[W2V_INPUT] = (w2v_table){w2v_model_values(model), rows};
    return w2v_ok();
}

w2v_status w2v_model_derive(const w2v_model *source, size_t dim, json_t *how, w2v_model **out) {
    w2v_status status = w2v_ok();
    w2v_model *model = *out = w2v_alloc(&status, 1, sizeof *model);
    if (!model) {
        json_decref(how);
        return status;
    }
    model->recorded = how;
    const char *const kept[] = {"tokenize", "separator"};
    for (size_t i = 0; i < W2V_COUNT(kept); i++)
        json_object_set(how, kept[i], json_object_get(source->recorded, kept[i]));
    model->settings = w2v_settings_default();
    model->compute = source->compute;
    W2V_CHECK(w2v_settings_from_json(&model->settings, how));
    model->dim = (int)dim;
    W2V_CHECK(make_table(model, source->vocab.size));
    return w2v_vocab_merge(&model->vocab, &source->vocab);
}

w2v_status w2v_model_complete(w2v_status status, w2v_model **model) {
    size_t bad_row = SIZE_MAX;
    if (status.code == W2V_OK) status = w2v_model_measure(*model, w2v_threads(W2V_AUTO), &bad_row);
    if (bad_row != SIZE_MAX)
        status = W2V_BAD_DATA("row %zu of the result is too large for float32", bad_row + 1);
    if (status.code == W2V_OK) return status;
    w2v_model_destroy(*model);
    *model = nullptr;
    return status;
}

w2v_status w2v_model_check_finite(w2v_model *model, const char *name) {
    size_t bad_row;
    W2V_CHECK(w2v_model_measure(model, w2v_threads(W2V_AUTO), &bad_row));
    if (bad_row == SIZE_MAX) return w2v_ok();
    char shown[100];
    return W2V_BAD_DATA("%s: row %zu ('%s') has a value that is not finite", name, bad_row + 1,
                        w2v_escape(w2v_model_word(model, bad_row), shown, sizeof shown));
}

w2v_status w2v_model_keep_outputs(w2v_model *model, bool adds_vectors) {
    w2v_table outputs = model->tables[W2V_OUTPUT];
    if (!outputs.values)
        return W2V_BAD_DATA("these vectors have no output table; only a .safetensors model that "
                            "was not trained by --loss hs has one");
    for (size_t i = 0; adds_vectors && i < outputs.rows * model->stride; i++)
        outputs.values[i] += model->tables[W2V_INPUT].values[i];
    memset(model->tables, 0, sizeof model->tables);
    model->tables[W2V_INPUT] = outputs;
    size_t bad_row;
    return w2v_model_measure(model, w2v_threads(W2V_AUTO), &bad_row);
}

void w2v_model_add_row(const w2v_model *model, size_t row, float scale, float *to) {
    if (model->sparse.starts) {
        W2V_EACH_ENTRY(entry, &model->sparse, row) to[entry->column] += scale * entry->value;
        return;
    }
    const float *vector = w2v_model_vector(model, row);
    for (int d = 0; d < model->dim; d++) to[d] += scale * vector[d];
}

w2v_status w2v_model_densify(w2v_model *model) {
    if (!model->sparse.starts) return w2v_ok();
    if (model->dim > W2V_MAX_FILE_DIM)
        return W2V_BAD_DATA("the matrix has %d columns, and this takes up to %d; reduce it with "
                            "`w2v svd` first",
                            model->dim, W2V_MAX_FILE_DIM);
    W2V_CHECK(make_table(model, model->vocab.size));
    for (size_t row = 0; row < model->vocab.size; row++)
        w2v_model_add_row(model, row, 1, w2v_model_values(model) + row * model->stride);
    w2v_sparse_free(&model->sparse);
    return w2v_ok();
}

void w2v_model_copy_row(w2v_model *model, const w2v_model *from, w2v_table_kind table, size_t row,
                        size_t from_row) {
    if (model->tables[table].values && from->tables[table].values)
        memmove((float *)w2v_model_row(model, table, row), w2v_model_row(from, table, from_row),
                model->dim * sizeof(float));
}

w2v_status w2v_model_record(w2v_model *model, const w2v_settings *settings,
                            uint64_t epochs_trained) {
    json_t *recorded = w2v_settings_to_json(settings, true);
    json_object_set(recorded, "note", json_object_get(model->recorded, "note"));
    json_decref(model->recorded);
    model->recorded = recorded;
    if (json_object_set_new(model->recorded, "epochs_trained",
                            json_integer((json_int_t)epochs_trained)) != 0)
        return w2v_no_memory(sizeof *settings);
    model->settings = w2v_settings_default();
    W2V_CHECK(w2v_settings_from_json(&model->settings, model->recorded));
    return w2v_ngrams_of(&model->settings, &model->ngrams);
}

int64_t w2v_model_epochs_trained(const w2v_model *model) {
    const json_t *epochs = json_object_get(model->recorded, "epochs_trained");
    return json_is_integer(epochs) ? json_integer_value(epochs) : W2V_AUTO;
}

w2v_status w2v_model_set_tree_counts(w2v_model *model, const uint64_t *counts) {
    w2v_status status = w2v_ok();
    model->tree_counts = w2v_alloc(&status, model->vocab.size, sizeof *counts);
    if (model->tree_counts) memcpy(model->tree_counts, counts, model->vocab.size * sizeof *counts);
    return status;
}

void w2v_unseen_free(w2v_unseen *unseen) {
    free(unseen->vectors);
    w2v_vocab_free(&unseen->words);
}

void w2v_model_destroy(w2v_model *model) {
    if (!model) return;
    free(model->tree_counts);
    free(model->inverse_lengths);
    free(model->candidates);
    free(model->bucket_slots);
    free(model->buckets);
    w2v_region_free(&model->composed);
    if (model->unseen) w2v_unseen_free(model->unseen);
    free(model->unseen);
    json_decref(model->recorded);
    w2v_region_free(&model->memory);
    w2v_sparse_free(&model->sparse);
    w2v_vocab_free(&model->vocab);
    free(model);
}

/* In double precision, where no finite row overflows. */
static double squared_length(const float *row, int dim) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (int d = 0; d < dim; d++) sum += (double)row[d] * row[d];
    return sum;
}

static float inverse_root(double length2) {
    return length2 > 1e-70 && isfinite(length2) ? (float)(1 / sqrt(length2)) : 0;
}

float w2v_inverse_norm(const float *vector, int dim) {
    return inverse_root(squared_length(vector, dim));
}

w2v_status w2v_model_measure(w2v_model *model, int threads, size_t *bad_row) {
    w2v_status status = w2v_ok();
    free(model->inverse_lengths);
    model->inverse_lengths = w2v_alloc(&status, model->vocab.size, sizeof(float));
    W2V_CHECK(status);
    size_t bad = SIZE_MAX;
    for (w2v_table_kind table = 0; table < W2V_TABLES; table++) {
        bool sparse = table == W2V_INPUT && model->sparse.starts;
        size_t rows = sparse ? model->vocab.size : model->tables[table].rows;
#pragma omp parallel for num_threads(threads) reduction(min : bad) if (rows > 4096)
        for (size_t row = 0; row < rows; row++) {
            double length2 = sparse ? w2v_sparse_dot(&model->sparse, row, row)
                                    : squared_length(w2v_model_row(model, table, row), model->dim);
            if (!isfinite(length2)) bad = W2V_MIN(bad, W2V_MIN(row, model->vocab.size - 1));
            if (table == W2V_INPUT) model->inverse_lengths[row] = inverse_root(length2);
        }
    }
    for (size_t row = 0; model->candidates && row < model->vocab.size; row++)
        if (model->candidates[row] != 0) model->candidates[row] = model->inverse_lengths[row];
    *bad_row = bad;
    return status;
}

size_t w2v_model_size(const w2v_model *model) { return model->vocab.size; }
int w2v_model_dim(const w2v_model *model) { return model->dim; }
w2v_table w2v_model_table(w2v_model *model, w2v_table_kind kind) { return model->tables[kind]; }
const w2v_settings *w2v_model_settings(const w2v_model *model) { return &model->settings; }

bool w2v_model_has_direction(const w2v_model *model, size_t row) {
    return w2v_inverse_length(model, row) != 0;
}

const char *w2v_model_word(const w2v_model *model, size_t row) {
    size_t size = model->vocab.size;
    return row < size ? w2v_vocab_word(&model->vocab, row)
                      : w2v_vocab_word(&model->unseen->words, row - size);
}

const float *w2v_model_vector(const w2v_model *model, size_t row) {
    size_t size = model->vocab.size;
    return row < size ? w2v_model_row(model, W2V_INPUT, row)
                      : model->unseen->vectors + (row - size) * (model->dim + 1);
}

w2v_arrays w2v_model_arrays(const w2v_model *model) {
    const w2v_vocab *vocab = &model->vocab;
    return (w2v_arrays){vocab->bytes,  vocab->ends[vocab->size - 1],
                        vocab->counts, w2v_model_vector(model, 0),
                        model->stride, w2v_has_subwords(model)};
}

const char *w2v_model_note(const w2v_model *model) {
    const char *note = json_string_value(json_object_get(model->recorded, "note"));
    return note ? note : "";
}

w2v_status w2v_model_set_note(w2v_model *model, const char *utf8) {
    if (!model->recorded) model->recorded = json_object();
    return json_object_set_new(model->recorded, "note", json_string(utf8)) == 0
               ? w2v_ok()
               : W2V_BAD_USAGE("a note must be UTF-8");
}

uint64_t w2v_model_checksum(const w2v_model *model) {
    uint64_t hash = XXH3_64bits(model->vocab.bytes, model->vocab.ends[model->vocab.size - 1]);
    const w2v_sparse *sparse = &model->sparse;
    for (size_t row = 0; row < model->vocab.size; row++)
        hash = sparse->starts
                   ? XXH3_64bits_withSeed(w2v_sparse_row(sparse, row),
                                          (sparse->starts[row + 1] - sparse->starts[row]) *
                                              sizeof(w2v_sparse_entry),
                                          hash)
                   : XXH3_64bits_withSeed(w2v_model_vector(model, row), model->dim * sizeof(float),
                                          hash);
    return hash;
}
