#include "algebra/sparse.h"

#include <string.h>

constexpr int BLOCK_ROWS = 256;

void w2v_sparse_free(w2v_sparse *matrix) {
    w2v_region_free(&matrix->entries);
    free(matrix->starts);
    *matrix = (w2v_sparse){};
}

static w2v_status allocate(w2v_sparse *matrix, size_t count) {
    w2v_status status = w2v_ok();
    matrix->starts = w2v_alloc(&status, matrix->rows + 2, sizeof(size_t));
    W2V_CHECK(status);
    return w2v_region_reserve(&matrix->entries, (count + 1) * sizeof(w2v_sparse_entry));
}

/* From each row's size in starts[row + 2] to its start in starts[row + 1]. Placing the entries then
 * moves that on to its end. */
static void add_up_sizes(w2v_sparse *matrix) {
    for (size_t row = 0; row < matrix->rows; row++)
        matrix->starts[row + 2] += matrix->starts[row + 1];
}

static void place(w2v_sparse *matrix, size_t row, w2v_sparse_entry entry) {
    ((w2v_sparse_entry *)matrix->entries.data)[matrix->starts[row + 1]++] = entry;
}

w2v_status w2v_sparse_transpose(const w2v_sparse *matrix, w2v_sparse *out) {
    *out = (w2v_sparse){matrix->columns, matrix->rows};
    W2V_CHECK(allocate(out, matrix->starts[matrix->rows]));
    for (size_t row = 0; row < matrix->rows; row++)
        W2V_EACH_ENTRY(entry, matrix, row) out->starts[entry->column + 2]++;
    add_up_sizes(out);
    for (size_t row = 0; row < matrix->rows; row++)
        W2V_EACH_ENTRY(entry, matrix, row)
            place(out, entry->column, (w2v_sparse_entry){(uint32_t)row, entry->value});
    return w2v_ok();
}

static void add_repeats(w2v_sparse *matrix) {
    w2v_sparse_entry *entries = w2v_sparse_row(matrix, 0);
    for (size_t row = 0, from = 0, kept = 0; row < matrix->rows; row++) {
        for (size_t first = kept; from < matrix->starts[row + 1]; from++) {
            if (kept > first && entries[kept - 1].column == entries[from].column)
                entries[kept - 1].value += entries[from].value;
            else
                entries[kept++] = entries[from];
        }
        matrix->starts[row + 1] = kept;
    }
}

/* Entries out of order are dealt to their columns, and then transposed back. */
w2v_status w2v_sparse_assemble(w2v_sparse *matrix, const uint32_t *row_of, size_t count) {
    W2V_CHECK(allocate(matrix, count));
    const w2v_sparse_entry *entries = w2v_sparse_row(matrix, 0);
    bool ordered = true;
    for (size_t i = 1; i < count && ordered; i++)
        ordered = row_of[i] > row_of[i - 1] ||
                  (row_of[i] == row_of[i - 1] && entries[i].column > entries[i - 1].column);
    if (ordered) {
        for (size_t i = 0; i < count; i++) matrix->starts[row_of[i] + 1]++;
        for (size_t row = 0; row < matrix->rows; row++)
            matrix->starts[row + 1] += matrix->starts[row];
        return w2v_ok();
    }
    w2v_sparse by_column = {matrix->columns, matrix->rows};
    w2v_status status;
    W2V_TRY(allocate(&by_column, count));
    for (size_t i = 0; i < count; i++) by_column.starts[entries[i].column + 2]++;
    add_up_sizes(&by_column);
    for (size_t i = 0; i < count; i++)
        place(&by_column, entries[i].column, (w2v_sparse_entry){row_of[i], entries[i].value});
    w2v_sparse_free(matrix);
    W2V_TRY(w2v_sparse_transpose(&by_column, matrix));
    add_repeats(matrix);
done:
    w2v_sparse_free(&by_column);
    return status;
}

double w2v_sparse_dot(const w2v_sparse *matrix, size_t row_a, size_t row_b) {
    const w2v_sparse_entry *b = w2v_sparse_row(matrix, row_b),
                           *b_end = w2v_sparse_row(matrix, row_b + 1);
    double sum = 0;
    W2V_EACH_ENTRY(a, matrix, row_a) {
        while (b < b_end && b->column < a->column) b++;
        if (b < b_end && b->column == a->column) sum += (double)a->value * b->value;
    }
    return sum;
}

/* Adds to `sum`. Four entries at a time, so that the sums are loaded and stored a
 * quarter as often. */
[[gnu::always_inline]] static inline void multiply_row(const w2v_sparse_entry *entry,
                                                       const w2v_sparse_entry *end,
                                                       const float *dense, size_t width,
                                                       float *restrict sum) {
    for (; end - entry >= 4; entry += 4) {
        const float *rows[4];
        for (int k = 0; k < 4; k++) rows[k] = dense + entry[k].column * width;
#pragma omp simd simdlen(16)
        for (size_t d = 0; d < width; d++)
            sum[d] += (entry[0].value * rows[0][d] + entry[1].value * rows[1][d]) +
                      (entry[2].value * rows[2][d] + entry[3].value * rows[3][d]);
    }
    for (; entry < end; entry++)
        for (size_t d = 0; d < width; d++)
            sum[d] += entry->value * dense[entry->column * width + d];
}

/* A block of rows goes through the columns in bands, whose part of `dense` stays in the cache. */
W2V_VECTORISED static void multiply_block(const w2v_sparse *matrix, size_t first, size_t count,
                                          const float *dense, size_t width, float *out) {
    constexpr int BAND_BYTES = 256 << 10;
    constexpr int MOST_BANDS = 256;
    const w2v_sparse_entry *next[BLOCK_ROWS];
    size_t band = W2V_MAX(BAND_BYTES / sizeof(float) / width, matrix->columns / MOST_BANDS) + 1;
    for (size_t i = 0; i < count; i++) next[i] = w2v_sparse_row(matrix, first + i);
    memset(out, 0, count * width * sizeof *out);
    for (size_t limit = band; limit < matrix->columns + band; limit += band) {
        for (size_t i = 0; i < count; i++) {
            const w2v_sparse_entry *end = next[i], *row_end = w2v_sparse_row(matrix, first + i + 1);
            while (end < row_end && end->column < limit) end++;
            multiply_row(next[i], end, dense, width, out + i * width);
            next[i] = end;
        }
    }
}

void w2v_sparse_multiply(const w2v_sparse *matrix, const float *dense, size_t width, float *out) {
#pragma omp parallel for num_threads(w2v_threads(W2V_AUTO))                                        \
    schedule(dynamic) if (matrix->rows > BLOCK_ROWS)
    for (size_t first = 0; first < matrix->rows; first += BLOCK_ROWS)
        multiply_block(matrix, first, W2V_MIN(matrix->rows - first, (size_t)BLOCK_ROWS), dense,
                       width, out + first * width);
}
