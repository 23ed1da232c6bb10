/* Text files that hold records: finding where those end, and parsing them into cells. */
#ifndef W2V_SOURCE_RECORDS_H
#define W2V_SOURCE_RECORDS_H

#include "source/columns.h"

typedef enum {
    W2V_PLAIN_TEXT, /* which has no records */
    W2V_LINES,
    W2V_JSON_LINES,
    W2V_DELIMITED, /* CSV and its like */
    W2V_SPACED
} w2v_syntax;

typedef struct {
    w2v_syntax syntax;
    char delimiter;
    bool plain_quotes, has_comments;
    size_t width; /* the fields of a record */
    w2v_columns
        columns; /* with none, each field becomes a row of its own; in JSON each name does */
} w2v_layout;

/* One for each thread. All zeros is ready. */
typedef struct {
    w2v_cells cells;
    void *json, *csv;
} w2v_parser;

void w2v_parser_free(w2v_parser *parser);

/* The size of the first record with its line end, or 0 unless that is there. In this and all that
 * follow, the text has W2V_TEXT_PADDING zeros after it. */
size_t w2v_record_end(const w2v_layout *layout, w2v_text text);

/* The size of all whole records. */
size_t w2v_records_end(const w2v_layout *layout, w2v_text text);

size_t w2v_count_lines(w2v_text text);

/* Whether the record is blank, or a comment. */
bool w2v_is_skipped(const w2v_layout *layout, w2v_text record);

/* Adds a row. A failure says nothing of the place. */
w2v_status w2v_parse_record(w2v_parser *parser, const w2v_layout *layout, w2v_text record,
                            uint64_t line);

w2v_status w2v_record_too_long(const char *name, uint64_t line);

/* Puts "NAME, UNIT N: " before a failure's message. */
w2v_status w2v_at_line(const char *name, const char *unit, uint64_t line, w2v_status status);

#endif
