/* Sparse matrices, by rows. */
#ifndef W2V_ALGEBRA_SPARSE_H
#define W2V_ALGEBRA_SPARSE_H

#include "base/memory.h"

typedef struct {
    uint32_t column;
    float value;
} w2v_sparse_entry;

/* Row r is the entries [starts[r], starts[r + 1]), by rising column. All zeros is no matrix. */
typedef struct {
    size_t rows, columns;
    size_t *starts;
    w2v_region entries;
} w2v_sparse;

static inline w2v_sparse_entry *w2v_sparse_row(const w2v_sparse *matrix, size_t row) {
    return (w2v_sparse_entry *)matrix->entries.data + matrix->starts[row];
}

#define W2V_EACH_ENTRY(entry, matrix, row)                                                         \
    for (const w2v_sparse_entry *entry = w2v_sparse_row(matrix, row),                              \
                                *end_ = w2v_sparse_row(matrix, (row) + 1);                         \
         entry < end_; entry++)

void w2v_sparse_free(w2v_sparse *matrix);

/* Makes a matrix of `count` entries in any order, whose rows are `row_of`. Those in
 * one place add. */
w2v_status w2v_sparse_assemble(w2v_sparse *matrix, const uint32_t *row_of, size_t count);

/* `out` needs freeing after a failure too. */
w2v_status w2v_sparse_transpose(const w2v_sparse *matrix, w2v_sparse *out);

double w2v_sparse_dot(const w2v_sparse *matrix, size_t row_a, size_t row_b);

constexpr int W2V_SPARSE_WIDTH = 16;

/* out [rows, width] = matrix * dense [columns, width], on all threads. It is fastest if `width` is
 * a multiple of W2V_SPARSE_WIDTH. */
void w2v_sparse_multiply(const w2v_sparse *matrix, const float *dense, size_t width, float *out);

#endif
