/* NumPy's .npy: a magic, a version, a header that is a Python dictionary, then the matrix. */
#include "model/npy.h"

#include "model/rows.h"

#include <stdio.h>

#define MAGIC "\x93NUMPY"
constexpr int MAGIC_BYTES = 6;
constexpr int MAX_HEADER_BYTES = 4096;

static bool matches(w2v_span head) {
    return head.size >= 12 && memcmp(head.data, MAGIC, MAGIC_BYTES) == 0;
}

static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), ": ('") : "";
}

static w2v_status read_header(w2v_input *input, w2v_header *shape, size_t *value_bytes) {
    w2v_span head;
    W2V_CHECK(w2v_input_peek(input, MAX_HEADER_BYTES, &head));
    uint32_t size = 0;
    size_t start = head.data[MAGIC_BYTES] == 1 ? 10 : 12;
    memcpy(&size, head.data + 8, start - 8);
    if (start + size > W2V_MIN(head.size, (size_t)MAX_HEADER_BYTES))
        return W2V_BAD_DATA("%s is cut short, or its header is longer than %d bytes",
                            w2v_input_name(input), MAX_HEADER_BYTES);
    char header[MAX_HEADER_BYTES] = "", *end;
    memcpy(header, head.data + start, size);
    shape->words = strtoull(value_of(header, "'shape'"), &end, 10);
    shape->dim = *end == ',' ? strtoull(end + 1, &end, 10) : 0;
    const char *type = value_of(header, "'descr'");
    *value_bytes = strncmp(type, "<f4'", 4) == 0 ? 4 : strncmp(type, "<f8'", 4) == 0 ? 8 : 0;
    if (*end != ')' || shape->words == 0 || *value_bytes == 0 ||
        *value_of(header, "'fortran_order'") != 'F')
        return W2V_BAD_DATA("%s must hold a matrix of float32 or float64 in C order; save it with "
                            "numpy.ascontiguousarray(x, 'float32')",
                            w2v_input_name(input));
    w2v_input_skip(input, start + size);
    return w2v_ok();
}

static w2v_status read_rows(const w2v_vector_file *source, w2v_model *model) {
    w2v_header shape;
    size_t value_bytes, rows = 0;
    W2V_CHECK(read_header(source->input, &shape, &value_bytes));
    W2V_CHECK(w2v_rows_start(source, model, shape.words, shape.dim));
    for (size_t row_bytes = shape.dim * value_bytes; rows < source->limit; rows++) {
        w2v_span row, word;
        float *values;
        W2V_CHECK(w2v_input_peek(source->input, row_bytes, &row));
        if (row.size == 0 && rows == shape.words) return w2v_companion_end(source->companion);
        if (row.size < row_bytes || rows == shape.words)
            return w2v_rows_miscounted(source, rows, shape.words);
        W2V_CHECK(w2v_rows_reserve(model, 1, &values));
        if (value_bytes == sizeof(float)) memcpy(values, row.data, row_bytes);
        for (size_t d = 0; value_bytes == sizeof(double) && d < shape.dim; d++) {
            double value;
            memcpy(&value, row.data + d * sizeof value, sizeof value);
            values[d] = (float)value;
        }
        w2v_input_skip(source->input, row_bytes);
        W2V_CHECK(w2v_companion_next(source->companion, &word));
        W2V_CHECK(w2v_rows_keep(model, word.data, word.size, values));
    }
    return w2v_ok();
}

void w2v_npy_write_header(w2v_output *output, const char *start, size_t rows, int columns) {
    constexpr int HEADER_BYTES = 128 - 10;
    char header[HEADER_BYTES];
    snprintf(header, sizeof header, "%s, 'shape': (%zu, %d), }", start, rows, columns);
    w2v_output_print(output, MAGIC "%c%c%c%c%-*s\n", 1, 0, HEADER_BYTES, 0, HEADER_BYTES - 1,
                     header);
}

static w2v_status write_rows(const w2v_model *model, w2v_output *output) {
    w2v_npy_write_header(output, W2V_NPY_USUAL, model->vocab.size, model->dim);
    for (size_t row = 0; row < model->vocab.size; row++)
        w2v_output_write(output, w2v_model_vector(model, row), model->dim * sizeof(float));
    return w2v_ok();
}

const w2v_format w2v_format_npy = {"NumPy matrix", {".npy"},        matches,     read_rows,
                                   write_rows,     w2v_fits_a_line, ".words.txt"};
