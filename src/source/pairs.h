/* A table of events or edges, with its names turned into numbers in order of appearance. */
#ifndef W2V_SOURCE_PAIRS_H
#define W2V_SOURCE_PAIRS_H

#include "base/store.h"
#include "source/pieces.h"
#include "source/times.h"

/* An event's group, item and order; or an edge's source, target and weight. */
typedef struct {
    uint32_t first, second;
    double value;
} w2v_pair;

typedef struct {
    w2v_vocab names[2]; /* with their counts; edges have only the first, for both ends */
    w2v_store stored;
    uint64_t count;
    uint64_t skipped; /* events without a group or an item */
    w2v_timeline timeline;
} w2v_pairs;

/* Zero `out` first, and free it after a failure too. */
w2v_status w2v_pairs_read(w2v_pieces *pieces, w2v_wanted wanted, const w2v_settings *settings,
                          const w2v_monitor *monitor, w2v_pairs *out);

/* Edges that a program holds. Every word becomes a node. */
w2v_status w2v_pairs_from_tokens(const w2v_tokens *tokens, const double *weights, w2v_pairs *out);
void w2v_pairs_free(w2v_pairs *pairs);

constexpr int W2V_PAIRS_AT_ONCE = 1 << 12;

/* Copies up to that many from `first` on, and says how many. */
w2v_status w2v_pairs_load(const w2v_pairs *pairs, uint64_t first, w2v_pair *out, size_t *count);

#endif
