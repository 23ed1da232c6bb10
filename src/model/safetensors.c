/* The whole model as a safetensors file: an 8-byte size, a JSON header, then the tensors. */
#include "base/settings.h"
#include "base/system.h"
#include "model/formats.h"

#include <inttypes.h>
#include <stdio.h>

enum { FORMAT_VERSION = 1, MAX_HEADER_BYTES = 100000000, ALIGNMENT = 64 };

static const char *const table_names[W2V_TABLES] = {"input", "output", "nodes"};

/* `rows` stretches of `columns` values, `pitch` bytes apart. A list is one such stretch. */
typedef struct {
    const char *name, *type;
    const char *data;
    size_t value_bytes, rows, columns, pitch;
    bool is_list;
} tensor;

static size_t row_bytes(const tensor *t) { return t->columns * t->value_bytes; }

static tensor list_tensor(const char *name, const char *type, size_t value_bytes, const void *data,
                          size_t count) {
    return (tensor){name, type, data, value_bytes, 1, count, 0, true};
}

/* Widest values first, so that each tensor is aligned with no gap before it. */
static size_t list_tensors(const w2v_model *model, tensor out[W2V_TABLES + 2]) {
    const w2v_vocab *vocab = &model->vocab;
    size_t count = 0;
    out[count++] = list_tensor("counts", "I64", 8, vocab->counts, vocab->size);
    for (int table = 0; table < W2V_TABLES; table++)
        if (model->tables[table].values)
            out[count++] = (tensor){table_names[table],
                                    "F32",
                                    (const char *)model->tables[table].values,
                                    4,
                                    model->tables[table].rows,
                                    model->dim,
                                    model->stride * sizeof(float),
                                    false};
    out[count++] = list_tensor("words", "U8", 1, vocab->bytes, vocab->ends[vocab->size - 1]);
    return count;
}

/* The sum of each row's XXH3, seeded by its number. Threads can thus share
 * the work, and a reader can check one table without the others. */
static void checksum(const tensor *t, char out[24]) {
    uint64_t sum = 0;
#pragma omp parallel for num_threads(w2v_threads(W2V_AUTO)) reduction(+ : sum) if (t->rows > 4096)
    for (size_t row = 0; row < t->rows; row++)
        sum += XXH3_64bits_withSeed(t->data + row * t->pitch, row_bytes(t), row);
    snprintf(out, 24, "%016" PRIx64, sum);
}

/* Returns 0, or -1 if memory ran out. */
static int add_checksum(json_t *metadata, const tensor *t) {
    char key[32], sum[24];
    snprintf(key, sizeof key, "checksum.%s", t->name);
    checksum(t, sum);
    return json_object_set_new(metadata, key, json_string(sum));
}

static tensor text_tensor(const char *name, const char *text) {
    return list_tensor(name, "U8", 1, text, strlen(text));
}

static int add_text(json_t *metadata, const char *name, const json_t *value) {
    char *text = json_dumps(value ? value : json_null(), JSON_COMPACT | JSON_ENCODE_ANY);
    if (!text) return -1;
    tensor t = text_tensor(name, text);
    int failed =
        json_object_set_new(metadata, name, json_string(text)) | add_checksum(metadata, &t);
    free(text);
    return failed;
}

static char *make_header(const w2v_model *model, const tensor *tensors, size_t count) {
    json_t *metadata =
        json_pack("{s:s, s:o}", "format", "w2v", "version", json_sprintf("%d", FORMAT_VERSION));
    int failed = add_text(metadata, "settings", model->recorded) |
                 add_text(metadata, "progress", model->progress);
    for (const tensor *t = tensors; t < tensors + count; t++) failed |= add_checksum(metadata, t);
    json_t *header = json_pack("{s:o}", "__metadata__", metadata);
    json_int_t offset = 0;
    for (const tensor *t = tensors; t < tensors + count; t++) {
        json_int_t rows = (json_int_t)t->rows, columns = (json_int_t)t->columns;
        json_int_t end = offset + rows * (json_int_t)row_bytes(t);
        json_t *shape = t->is_list ? json_pack("[I]", columns) : json_pack("[I, I]", rows, columns);
        failed |= json_object_set_new(header, t->name,
                                      json_pack("{s:s, s:o, s:[I, I]}", "dtype", t->type, "shape",
                                                shape, "data_offsets", offset, end));
        offset = end;
    }
    char *text = failed ? NULL : json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

static w2v_status write_model(const w2v_model *model, w2v_output *output) {
    tensor tensors[W2V_TABLES + 2];
    size_t count = list_tensors(model, tensors);
    char *header = make_header(model, tensors, count);
    if (!header) return W2V_BAD_DATA("out of memory for a model's header");
    uint64_t size = w2v_round_up(sizeof size + strlen(header), ALIGNMENT) - sizeof size;
    w2v_output_write(output, &size, sizeof size);
    w2v_output_print(output, "%-*s", (int)size, header);
    free(header);
    for (const tensor *t = tensors; t < tensors + count; t++)
        for (size_t row = 0; row < t->rows; row++)
            w2v_output_write(output, t->data + row * t->pitch, row_bytes(t));
    return w2v_ok();
}

static bool matches(w2v_span head) {
    uint64_t size;
    if (head.size <= sizeof size) return false;
    memcpy(&size, head.data, sizeof size);
    return size <= MAX_HEADER_BYTES && head.data[sizeof size] == '{';
}

typedef struct {
    const char *name;
    size_t limit;
    json_t *header;
    w2v_span data; /* what follows the header */
} reader;

static w2v_status damaged(const reader *file, const char *what) {
    return W2V_BAD_DATA("%s is damaged: '%s' does not fit the rest of the model", file->name, what);
}

static const char *metadata_text(const reader *file, const char *key) {
    const char *text =
        json_string_value(json_object_get(json_object_get(file->header, "__metadata__"), key));
    return text ? text : "";
}

static w2v_status verify(const reader *file, const tensor *t) {
    char key[32], sum[24];
    snprintf(key, sizeof key, "checksum.%s", t->name);
    checksum(t, sum);
    if (strcmp(sum, metadata_text(file, key)) == 0) return w2v_ok();
    return W2V_BAD_DATA("%s is damaged: '%s' does not match its checksum", file->name, t->name);
}

/* Leaves `out` NULL for JSON's null. */
static w2v_status read_text(const reader *file, const char *name, json_t **out) {
    tensor t = text_tensor(name, metadata_text(file, name));
    W2V_CHECK(verify(file, &t));
    *out = json_loads(t.data, 0, NULL);
    return w2v_ok();
}

/* Completes `t` from the header, trusting none of it. */
static w2v_status find_tensor(const reader *file, tensor *t) {
    const char *type;
    json_int_t rows = 1, columns, begin, end;
    json_t *shape;
    if (json_unpack(json_object_get(file->header, t->name), "{s:s, s:o, s:[II!]}", "dtype", &type,
                    "shape", &shape, "data_offsets", &begin, &end) != 0 ||
        (t->is_list ? json_unpack(shape, "[I!]", &columns)
                    : json_unpack(shape, "[II!]", &rows, &columns)) != 0 ||
        strcmp(type, t->type) != 0 || rows < 1 || columns < 1 || begin < 0 || end < begin)
        return damaged(file, t->name);
    if ((uint64_t)end > file->data.size)
        return W2V_BAD_DATA("%s is cut short, within '%s'", file->name, t->name);
    t->data = file->data.data + begin;
    t->rows = (size_t)rows;
    t->columns = (size_t)columns;
    size_t size_bytes;
    if (__builtin_mul_overflow(t->columns, t->value_bytes, &t->pitch) ||
        __builtin_mul_overflow(t->rows, t->pitch, &size_bytes) ||
        size_bytes != (size_t)(end - begin) || (uintptr_t)t->data % t->value_bytes != 0)
        return damaged(file, t->name);
    return verify(file, t);
}

static w2v_status find_tables(const reader *file, size_t words, w2v_model *model) {
    for (int table = 0; table < W2V_TABLES; table++) {
        tensor t = {.name = table_names[table], .type = "F32", .value_bytes = 4};
        if (table != W2V_INPUT && !json_object_get(file->header, t.name)) continue;
        W2V_CHECK(find_tensor(file, &t));
        if (table == W2V_INPUT) model->stride = t.columns;
        if (t.rows != words - (table == W2V_NODES) || t.columns != model->stride ||
            t.columns > INT32_MAX)
            return damaged(file, t.name);
        if (table != W2V_NODES || words <= file->limit)
            model->tables[table] = (w2v_table){(const float *)t.data, W2V_MIN(t.rows, file->limit)};
    }
    model->dim = (int)model->stride;
    return w2v_ok();
}

static w2v_status read_words(const reader *file, const tensor *counts, const tensor *words,
                             w2v_vocab *vocab) {
    const char *word = words->data, *end = words->data + words->columns;
    size_t wanted = W2V_MIN(counts->columns, file->limit);
    for (size_t id = 0; id < wanted; id++) {
        const char *terminator = memchr(word, '\0', (size_t)(end - word));
        if (!terminator) return damaged(file, words->name);
        W2V_CHECK(w2v_vocab_add_text(vocab, word, (size_t)(terminator - word),
                                     ((const uint64_t *)counts->data)[id]));
        word = terminator + 1;
    }
    return vocab->size == wanted && (word == end || wanted < counts->columns)
               ? w2v_ok()
               : damaged(file, words->name);
}

static w2v_status read_contents(const reader *file, w2v_model *model) {
    const char *version = metadata_text(file, "version");
    if (strcmp(metadata_text(file, "format"), "w2v") != 0)
        return W2V_BAD_DATA("%s is a safetensors file, but not a w2v model", file->name);
    if (strtol(version, NULL, 10) > FORMAT_VERSION)
        return W2V_BAD_DATA("%s has format version %s, and this w2v reads up to %d; upgrade it",
                            file->name, version, FORMAT_VERSION);
    tensor counts = list_tensor("counts", "I64", 8, NULL, 0),
           words = list_tensor("words", "U8", 1, NULL, 0);
    W2V_CHECK(find_tensor(file, &counts));
    W2V_CHECK(find_tables(file, counts.columns, model));
    W2V_CHECK(find_tensor(file, &words));
    W2V_CHECK(read_text(file, "settings", &model->recorded));
    W2V_CHECK(read_text(file, "progress", &model->progress));
    if (w2v_settings_from_json(&model->settings, model->recorded).code != W2V_OK)
        return damaged(file, "settings");
    return read_words(file, &counts, &words, &model->vocab);
}

static w2v_status read_model(const w2v_source *source, w2v_model *model) {
    w2v_input *input = source->input;
    W2V_CHECK(w2v_input_map(input, &model->memory));
    reader file = {w2v_input_name(input), source->limit};
    uint64_t size;
    memcpy(&size, model->memory.data, sizeof size);
    if (size > model->memory.used - sizeof size)
        return W2V_BAD_DATA("%s is cut short, within its header", file.name);
    json_error_t error;
    file.header = json_loadb(model->memory.data + sizeof size, size, 0, &error);
    if (!file.header) return W2V_BAD_DATA("%s has a damaged header: %s", file.name, error.text);
    file.data = (w2v_span){model->memory.data + sizeof size + size,
                           model->memory.used - sizeof size - size};
    w2v_status status = read_contents(&file, model);
    json_decref(file.header);
    return status;
}

const w2v_format w2v_format_safetensors = {"safetensors", {".safetensors"}, matches,
                                           read_model,    write_model,      NULL};
