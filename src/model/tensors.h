/* The safetensors container: an 8-byte size, a JSON header, then the tensors. Each tensor and JSON
 * text that w2v writes has a checksum in the metadata. */
#ifndef W2V_MODEL_TENSORS_H
#define W2V_MODEL_TENSORS_H

#include "base/input.h"
#include "base/output.h"

#include <jansson.h>

/* `rows` stretches of `columns` values, `pitch` bytes apart. A list is one such stretch. */
typedef struct {
    const char *name, *type;
    const char *data;
    size_t value_bytes, rows, columns, pitch;
    bool is_list;
} w2v_tensor;

static inline w2v_tensor w2v_list_tensor(const char *name, const char *type, size_t value_bytes,
                                         const void *data, size_t count) {
    return (w2v_tensor){name, type, data, value_bytes, 1, count, 0, true};
}

static inline w2v_tensor w2v_matrix_tensor(const char *name, const float *values, size_t rows,
                                           size_t columns, size_t stride) {
    return (w2v_tensor){name, "F32",   (const char *)values,    4,
                        rows, columns, stride * sizeof *values, false};
}

/* Returns 0, or -1 if memory ran out. */
int w2v_tensors_add_json(json_t *metadata, const char *name, const json_t *value);

/* Takes `metadata`. Tensors with wider values must come first. */
w2v_status w2v_tensors_write(json_t *metadata, const w2v_tensor *tensors, size_t count,
                             w2v_output *output);

typedef struct {
    const char *name;
    json_t *header; /* the caller releases it, after a failure too */
    w2v_span data;  /* what follows the header */
} w2v_tensor_file;

bool w2v_tensors_match(w2v_span head);

/* For an input whose start matches. Its content goes to `memory`. */
w2v_status w2v_tensors_open(w2v_input *input, bool maps, w2v_region *memory, w2v_tensor_file *file);

/* "" if there is no such key. */
const char *w2v_tensors_metadata(const w2v_tensor_file *file, const char *key);

/* Leaves `out` NULL for JSON's null. Without `out` it only checks the text. */
w2v_status w2v_tensors_json(const w2v_tensor_file *file, const char *name, json_t **out);

/* Completes a tensor of which the name and the kind are given, trusting none of the header. */
w2v_status w2v_tensors_find(const w2v_tensor_file *file, w2v_tensor *t);

w2v_status w2v_tensors_damaged(const w2v_tensor_file *file, const char *what);

#endif
