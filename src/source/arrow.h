/* An Arrow stream, handed to threads in slices of rows. */
#ifndef W2V_SOURCE_ARROW_H
#define W2V_SOURCE_ARROW_H

#include "source/arrow_abi.h"
#include "source/columns.h"

typedef struct w2v_arrow_batch w2v_arrow_batch;

/* Zero it, and fill in the first two. The stream stays its owner's. */
typedef struct {
    const char *name;
    struct ArrowArrayStream *stream;
    struct ArrowSchema schema;
    w2v_columns columns;
    w2v_arrow_batch *batch;
    int64_t next;  /* in the batch */
    uint64_t rows; /* that have been claimed */
} w2v_arrow;

typedef struct {
    w2v_arrow_batch *batch; /* NULL at the end of the stream */
    int64_t begin, end;
    uint64_t first_row; /* in the stream, from 0 */
} w2v_arrow_slice;

/* Chooses the columns. A stream that is no table is one column of text. Close it after a failure
 * too. */
w2v_status w2v_arrow_open(w2v_arrow *arrow, w2v_wanted wanted, const w2v_settings *settings);
void w2v_arrow_close(w2v_arrow *arrow);

/* Whether the words, items or nodes are numbers. */
bool w2v_arrow_has_numbers(const w2v_arrow *arrow, w2v_wanted wanted);

/* One thread at a time claims rows of about so many bytes. */
w2v_status w2v_arrow_claim(w2v_arrow *arrow, size_t bytes, w2v_arrow_slice *out);
void w2v_arrow_release(w2v_arrow_batch *batch);

/* Adds a row of the slice's batch to the cells. Threads may call it at once. */
w2v_status w2v_arrow_add_row(const w2v_arrow *arrow, const w2v_arrow_slice *slice, int64_t row,
                             w2v_cells *cells);

#endif
