/* node2vec's walks. Each is a function of the seed, the epoch and its number, so none is stored. */
#ifndef W2V_CORPUS_WALK_H
#define W2V_CORPUS_WALK_H

#include "corpus/graph.h"

typedef struct {
    w2v_graph graph;
    uint64_t seed;
    size_t length;
    double back, outward; /* 1 / p and 1 / q */
    uint64_t count;       /* in an epoch, for this rank */
    uint64_t rank, ranks;
    uint32_t
        *rows; /* each node's in a vocabulary, or W2V_NO_WORD; with NULL, walks give the nodes */
} w2v_walks;

/* Destroy `out` after a failure too. */
w2v_status w2v_walks_create(const w2v_source *source, const w2v_settings *settings,
                            const w2v_monitor *monitor, w2v_walks **out);
void w2v_walks_destroy(w2v_walks *walks);

/* Writes this rank's walks [first, end) as lines of tokens, and returns the number of those. A walk
 * stops at a dead end. There must be room for `length` tokens for each. */
size_t w2v_walk(const w2v_walks *walks, uint32_t epoch, uint64_t first, uint64_t end,
                uint32_t *tokens);

/* So many walks are enough work for a thread to take at once. */
static inline size_t w2v_walks_at_once(const w2v_walks *walks) {
    return w2v_divide_up(1 << 15, walks->length);
}

#endif
