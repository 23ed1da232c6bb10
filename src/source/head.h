/* The first rows of a text file, split in a way that is on trial. */
#ifndef W2V_SOURCE_HEAD_H
#define W2V_SOURCE_HEAD_H

#include "base/input.h"
#include "source/records.h"

constexpr int W2V_HEAD_ROWS = 24;
constexpr int W2V_MOST_TITLE_ROWS = 8;

typedef struct {
    w2v_text text;
    size_t width; /* up to its last field that is not empty; 0 if it does not parse */
} w2v_head_row;

/* All zeros is ready. */
typedef struct {
    const char *name;
    w2v_region bytes;
    bool is_whole_file;
    w2v_layout layout;
    w2v_head_row rows[W2V_HEAD_ROWS]; /* that are not blank */
    size_t count;
    w2v_parser parser;
} w2v_head;

/* Copies at least so many bytes, and consumes none. */
w2v_status w2v_head_read(w2v_head *head, w2v_input *input, size_t size);
void w2v_head_free(w2v_head *head);

/* Finds the rows anew. */
void w2v_head_split(w2v_head *head, w2v_syntax syntax, char delimiter);

/* Leaves the fields of a row in the parser's cells, one in each of those rows. */
w2v_status w2v_head_parse(w2v_head *head, size_t row);

/* Puts the file and the row's line before a failure's message. */
w2v_status w2v_head_place(const w2v_head *head, size_t row, w2v_status status);

/* Whether one of the fields that were parsed last is a number. */
bool w2v_head_is_number(const w2v_head *head, size_t field);

#endif
