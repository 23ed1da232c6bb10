/* A record of JSON Lines, by simdjson. */
#ifndef W2V_SOURCE_JSON_H
#define W2V_SOURCE_JSON_H

#include "source/columns.h"

/* Sets the cells of the last row; or with no columns, adds a row for each field's name. A record
 * that is no object is itself the field "text". `state` starts as NULL. */
w2v_status w2v_json_parse(void **state, const w2v_columns *columns, w2v_text record,
                          w2v_cells *cells);
void w2v_json_destroy(void *state);

#endif
