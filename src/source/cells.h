/* Some rows of a table, whatever its format: the few columns that are wanted, as text. */
#ifndef W2V_SOURCE_CELLS_H
#define W2V_SOURCE_CELLS_H

#include "text/tokenize.h"

constexpr int W2V_MAX_RECORD_BYTES = 256 << 20;

/* A text has a line end after it, and a null is an empty text. A list is items that each end in a
 * NUL, of which the last is a line end. So the cells of one column follow each other as lines do.
 */
typedef struct {
    size_t start, size;
    bool is_list;
} w2v_cell;

/* All zeros is empty. */
typedef struct {
    size_t columns, rows;
    w2v_cell *cells;
    uint64_t *lines; /* where each row is in its file, from 1 */
    size_t cell_capacity, line_capacity;
    w2v_region bytes; /* with W2V_TEXT_PADDING after them */
} w2v_cells;

static inline void w2v_cells_clear(w2v_cells *cells, size_t columns) {
    cells->columns = columns;
    cells->rows = cells->bytes.used = 0;
}

/* Each of its cells must then be set, once. */
static inline w2v_status w2v_cells_add_row(w2v_cells *cells, uint64_t line) {
    size_t rows = cells->rows + 1;
    if (rows > cells->line_capacity || rows * cells->columns > cells->cell_capacity) {
        W2V_CHECK(w2v_grow((void *)&cells->cells, &cells->cell_capacity, rows * cells->columns,
                           sizeof(w2v_cell)));
        W2V_CHECK(w2v_grow((void *)&cells->lines, &cells->line_capacity, rows, sizeof line));
    }
    cells->lines[cells->rows++] = line;
    return w2v_ok();
}

static inline w2v_cell *w2v_cell_at(const w2v_cells *cells, size_t row, size_t column) {
    return &cells->cells[row * cells->columns + column];
}

static inline w2v_text w2v_cell_text(const w2v_cells *cells, size_t row, size_t column) {
    const w2v_cell *cell = w2v_cell_at(cells, row, column);
    return (w2v_text){cells->bytes.data + cell->start, cell->size};
}

static inline w2v_status w2v_cells_append(w2v_cells *cells, w2v_text text, char after) {
    w2v_region *bytes = &cells->bytes;
    size_t needed = bytes->used + text.size + 1 + W2V_TEXT_PADDING;
    if (needed > bytes->capacity) W2V_CHECK(w2v_region_reserve(bytes, needed));
    if (text.size > 0) memcpy(bytes->data + bytes->used, text.text, text.size);
    bytes->used += text.size;
    bytes->data[bytes->used++] = after;
    return w2v_ok();
}

/* Sets a cell of the last row. */
static inline w2v_status w2v_cells_set(w2v_cells *cells, size_t column, w2v_text text) {
    *w2v_cell_at(cells, cells->rows - 1, column) = (w2v_cell){cells->bytes.used, text.size};
    return w2v_cells_append(cells, text, '\n');
}

/* Sets it to the items that have been appended since `start`. */
static inline w2v_status w2v_cells_set_list(w2v_cells *cells, size_t column, size_t start) {
    *w2v_cell_at(cells, cells->rows - 1, column) =
        (w2v_cell){start, cells->bytes.used + 1 - start, true};
    return w2v_cells_append(cells, (w2v_text){"\n", 1}, '\0');
}

/* Counts the words of the rows [begin, end) of a single column, as w2v_tokenize_count does. */
w2v_status w2v_cells_count(w2v_cells *cells, size_t begin, size_t end, w2v_tokenizer *tokenizer,
                           w2v_vocab *vocab, w2v_region *ids);

void w2v_cells_free(w2v_cells *cells);

#endif
