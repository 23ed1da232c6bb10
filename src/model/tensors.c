#include "model/tensors.h"

#include "text/vocab.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdio.h>

constexpr int MAX_HEADER_BYTES = 100000000;
constexpr int ALIGNMENT = 64;

static size_t row_bytes(const w2v_tensor *t) { return t->columns * t->value_bytes; }

/* The sum of each row's XXH3, seeded by its number. Threads can thus share
 * the work, and a reader can check one table without the others. */
static void checksum(const w2v_tensor *t, char out[24]) {
    uint64_t sum = 0;
#pragma omp parallel for num_threads(w2v_threads(W2V_AUTO)) reduction(+ : sum) if (t->rows > 4096)
    for (size_t row = 0; row < t->rows; row++)
        sum += XXH3_64bits_withSeed(t->data + row * t->pitch, row_bytes(t), row);
    snprintf(out, 24, "%016" PRIx64, sum);
}

/* Returns 0, or -1 if memory ran out. */
static int add_checksum(json_t *metadata, const w2v_tensor *t) {
    char key[32], sum[24];
    snprintf(key, sizeof key, "checksum.%s", t->name);
    checksum(t, sum);
    return json_object_set_new(metadata, key, json_string(sum));
}

static w2v_tensor text_tensor(const char *name, const char *text) {
    return w2v_list_tensor(name, "U8", 1, text, strlen(text));
}

int w2v_tensors_add_json(json_t *metadata, const char *name, const json_t *value) {
    char *text = json_dumps(value ? value : json_null(), JSON_COMPACT | JSON_ENCODE_ANY);
    if (!text) return -1;
    w2v_tensor t = text_tensor(name, text);
    int failed =
        json_object_set_new(metadata, name, json_string(text)) | add_checksum(metadata, &t);
    free(text);
    return failed;
}

static char *make_header(json_t *metadata, const w2v_tensor *tensors, size_t count) {
    int failed = 0;
    for (const w2v_tensor *t = tensors; t < tensors + count; t++)
        failed |= add_checksum(metadata, t);
    json_t *header = json_pack("{s:o}", "__metadata__", metadata);
    json_int_t offset = 0;
    for (const w2v_tensor *t = tensors; t < tensors + count; t++) {
        json_int_t rows = (json_int_t)t->rows, columns = (json_int_t)t->columns;
        json_int_t end = offset + rows * (json_int_t)row_bytes(t);
        json_t *shape = t->is_list ? json_pack("[I]", columns) : json_pack("[I, I]", rows, columns);
        failed |= json_object_set_new(header, t->name,
                                      json_pack("{s:s, s:o, s:[I, I]}", "dtype", t->type, "shape",
                                                shape, "data_offsets", offset, end));
        offset = end;
    }
    char *text = failed ? nullptr : json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

w2v_status w2v_tensors_write(json_t *metadata, const w2v_tensor *tensors, size_t count,
                             w2v_output *output) {
    char *header = make_header(metadata, tensors, count);
    if (!header) return W2V_NO_MEMORY("out of memory for a file's header");
    uint64_t size = w2v_round_up(sizeof size + strlen(header), ALIGNMENT) - sizeof size;
    w2v_output_write(output, &size, sizeof size);
    w2v_output_print(output, "%-*s", (int)size, header);
    free(header);
    for (const w2v_tensor *t = tensors; t < tensors + count; t++)
        for (size_t row = 0; row < t->rows; row++)
            w2v_output_write(output, t->data + row * t->pitch, row_bytes(t));
    return w2v_ok();
}

bool w2v_tensors_match(w2v_span head) {
    uint64_t size;
    if (head.size <= sizeof size) return false;
    memcpy(&size, head.data, sizeof size);
    return size <= UINT32_MAX && head.data[sizeof size] == '{';
}

w2v_status w2v_tensors_damaged(const w2v_tensor_file *file, const char *what) {
    return W2V_BAD_DATA("%s is damaged: '%s' does not fit the rest of the file", file->name, what);
}

const char *w2v_tensors_metadata(const w2v_tensor_file *file, const char *key) {
    const char *text =
        json_string_value(json_object_get(json_object_get(file->header, "__metadata__"), key));
    return text ? text : "";
}

static w2v_status verify(const w2v_tensor_file *file, const w2v_tensor *t) {
    char key[32], sum[24];
    snprintf(key, sizeof key, "checksum.%s", t->name);
    checksum(t, sum);
    if (strcmp(sum, w2v_tensors_metadata(file, key)) == 0) return w2v_ok();
    return W2V_BAD_DATA("%s is damaged: '%s' does not match its checksum", file->name, t->name);
}

w2v_status w2v_tensors_json(const w2v_tensor_file *file, const char *name, json_t **out) {
    w2v_tensor t = text_tensor(name, w2v_tensors_metadata(file, name));
    W2V_CHECK(verify(file, &t));
    if (out) *out = json_loads(t.data, 0, nullptr);
    return w2v_ok();
}

w2v_status w2v_tensors_find(const w2v_tensor_file *file, w2v_tensor *t) {
    const char *type;
    json_int_t rows = 1, columns, begin, end;
    json_t *shape;
    if (json_unpack(json_object_get(file->header, t->name), "{s:s, s:o, s:[II!]}", "dtype", &type,
                    "shape", &shape, "data_offsets", &begin, &end) != 0 ||
        (t->is_list ? json_unpack(shape, "[I!]", &columns)
                    : json_unpack(shape, "[II!]", &rows, &columns)) != 0 ||
        strcmp(type, t->type) != 0 || rows < 1 || columns < 1 || begin < 0 || end < begin)
        return w2v_tensors_damaged(file, t->name);
    if ((uint64_t)end > file->data.size)
        return W2V_BAD_DATA("%s is cut short, within '%s'", file->name, t->name);
    t->data = file->data.data + begin;
    t->rows = (size_t)rows;
    t->columns = (size_t)columns;
    size_t size_bytes;
    if (ckd_mul(&t->pitch, t->columns, t->value_bytes) || ckd_mul(&size_bytes, t->rows, t->pitch) ||
        size_bytes != (size_t)(end - begin))
        return w2v_tensors_damaged(file, t->name);
    if ((uintptr_t)t->data % t->value_bytes != 0)
        return W2V_BAD_DATA("%s cannot be mapped, as '%s' is not aligned; save it again with the "
                            "safetensors package, which pads its header",
                            file->name, t->name);
    return verify(file, t);
}

static uint64_t end_of_tensors(json_t *header) {
    const char *name;
    const json_t *tensor;
    uint64_t end = 0;
    json_object_foreach(header, name, tensor) {
        uint64_t own =
            json_integer_value(json_array_get(json_object_get(tensor, "data_offsets"), 1));
        end = W2V_MAX(end, own);
    }
    return end;
}

w2v_status w2v_tensors_open(w2v_input *input, bool maps, w2v_region *memory,
                            w2v_tensor_file *file) {
    *file = (w2v_tensor_file){w2v_input_name(input)};
    uint64_t size;
    w2v_span head;
    W2V_CHECK(w2v_input_peek(input, sizeof size, &head));
    memcpy(&size, head.data, sizeof size);
    if (size > MAX_HEADER_BYTES)
        return W2V_BAD_DATA("%s has a header of more than %d MB", file->name,
                            MAX_HEADER_BYTES / 1000000);
    W2V_CHECK(w2v_input_rest(input, maps, memory));
    if (size > memory->used - sizeof size)
        return W2V_BAD_DATA("%s is cut short, within its header", file->name);
    json_error_t error;
    file->header = json_loadb(memory->data + sizeof size, size, 0, &error);
    if (!file->header) return W2V_BAD_DATA("%s has a damaged header: %s", file->name, error.text);
    file->data = (w2v_span){memory->data + sizeof size + size, memory->used - sizeof size - size};
    if (file->data.size <= end_of_tensors(file->header)) return w2v_ok();
    return W2V_BAD_DATA("%s is damaged: it goes on past its last tensor", file->name);
}
