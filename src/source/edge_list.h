/* Telling how an edge list is laid out. It may lack a header, and be split by spaces. */
#ifndef W2V_SOURCE_EDGE_LIST_H
#define W2V_SOURCE_EDGE_LIST_H

#include "source/head.h"

/* Completes the head's layout. `first_edge` is a row of the head, or their count. */
w2v_status w2v_edge_list_find(w2v_head *head, const w2v_settings *settings, size_t *first_edge);

/* Whether a corpus looks like an edge list, as the head is split now. */
bool w2v_looks_like_edges(w2v_head *head);

#endif
