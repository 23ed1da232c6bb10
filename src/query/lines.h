/* Searching for lines of items. */
#ifndef W2V_QUERY_LINES_H
#define W2V_QUERY_LINES_H

#include "query/search.h"

/* How lines become queries, and what answers them. */
typedef struct {
    w2v_index index;
    /* Adds to a query that starts as zeros. The rows may hold W2V_NO_WORD. */
    void (*make_query)(const w2v_model *model, const uint32_t *rows, size_t count, float *query);
    /* For each line, a row that may answer though it is in the line; or NULL. */
    const uint32_t *repeats;
} w2v_line_search;

/* Fills `k` matches for each line, leaving out its own rows. A line with no known row gets none. */
w2v_status w2v_search_lines(const w2v_model *model, w2v_line_search how, const w2v_lines *lines,
                            size_t k, w2v_match *matches);

#endif
