/* Choosing a table's columns by their names. */
#ifndef W2V_SOURCE_COLUMNS_H
#define W2V_SOURCE_COLUMNS_H

#include "source/cells.h"

typedef enum {
    W2V_WANTS_WORDS,  /* a text; that of a plain file comes in pieces that end between words */
    W2V_WANTS_LINES,  /* a text; each line of a plain file is a row */
    W2V_WANTS_EVENTS, /* a group, an item, and perhaps an order */
    W2V_WANTS_EDGES   /* a source, a target, and perhaps a weight */
} w2v_wanted;

constexpr int W2V_MOST_COLUMNS = 3;
constexpr int W2V_MAX_NAME_BYTES = 255;

typedef struct {
    size_t count;
    size_t places[W2V_MOST_COLUMNS];
    char names[W2V_MOST_COLUMNS][W2V_MAX_NAME_BYTES + 1]; /* as the table spells them */
} w2v_columns;

/* `names` has a row for each column. Letter case is ignored where that leaves no doubt. A failure
 * lists the names, and says nothing of the file. */
w2v_status w2v_columns_choose(w2v_wanted wanted, const w2v_settings *settings,
                              const w2v_cells *names, w2v_columns *out);

/* Whether the names are those that edge lists usually give their two ends. */
bool w2v_names_ends(const w2v_cells *names);

#endif
