/* One file or Arrow stream, from which threads take pieces. */
#ifndef W2V_SOURCE_FILE_H
#define W2V_SOURCE_FILE_H

#include "base/counter.h"
#include "source/layout.h"
#include "source/parquet.h"
#include "source/stripes.h"

/* Plain text that ends between words, or whole rows. A thread reuses it; all zeros is ready. */
typedef struct {
    size_t file;
    uint64_t number;         /* rises within the file, from 0 */
    const char *name, *unit; /* for messages: the file's, and what its rows are counted in */
    bool is_last, has_rows;
    bool was_read;     /* by an earlier run, so that it comes empty */
    w2v_block block;   /* has the plain text, with W2V_TEXT_PADDING after it */
    w2v_parser parser; /* has the rows */
    w2v_arrow_slice slice;
} w2v_piece;

void w2v_piece_free(w2v_piece *piece);

/* What is asked of every file. */
typedef struct {
    w2v_wanted wanted;
    const w2v_settings *settings;
    w2v_tokenizer tokenizer; /* only says where words end */
    int decoding_threads;
} w2v_request;

/* Zero it, and fill in the first group. */
typedef struct {
    const w2v_request *request;
    const char *path;
    struct ArrowArrayStream *stream; /* in place of a file */
    w2v_stripes stripes;             /* unless it is all this rank's */
    uint64_t first_wanted;           /* of the pieces' numbers */
    bool seeks_doubt;

    uint64_t next_number;
    w2v_input *input;
    w2v_file_start start;
    w2v_parquet *parquet;
    w2v_arrow arrow;
    bool is_plain, has_numbers;

    /* Each piece in turn takes the word or record that the one before has begun, and leaves its
     * own. */
    w2v_counter turn;
    w2v_region begun;
    size_t searched; /* bytes of `begun` that have been found to hold no record's end */
    uint64_t lines;  /* before it */
} w2v_source_file;

/* One thread at a time claims a piece, up to the last or a failure. Any number then fill theirs. */
w2v_status w2v_file_claim(w2v_source_file *file, w2v_piece *piece);
w2v_status w2v_file_fill(w2v_source_file *file, w2v_piece *piece);

/* Once no piece is being filled. */
void w2v_file_close(w2v_source_file *file);

#endif
