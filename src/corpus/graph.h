/* A graph, as each node's sorted list of neighbours. A repeated edge is listed as often, so that
 * its weights add up. */
#ifndef W2V_CORPUS_GRAPH_H
#define W2V_CORPUS_GRAPH_H

#include "text/vocab.h"

typedef struct {
    w2v_vocab names; /* in order of appearance */
    uint32_t nodes;
    uint64_t edges;
    bool is_simple; /* undirected, with no weights and no repeated edges */
    bool has_numbers;
    uint64_t *starts; /* node n has the entries [starts[n], starts[n + 1]) */
    uint32_t *targets;
    double *sums;    /* of a node's weights up to each entry; NULL if all weigh the same, as 1 */
    float *heaviest; /* of each node's neighbours */
    w2v_region memory[3];
} w2v_graph;

/* Zero `out` first, and free it after a failure too. */
w2v_status w2v_graph_read(const w2v_source *source, const w2v_settings *settings,
                          const w2v_monitor *monitor, w2v_graph *out);
void w2v_graph_free(w2v_graph *graph);
uint64_t w2v_graph_hash(const w2v_graph *graph, uint64_t seed);

/* One node's entries. */
typedef struct {
    const uint32_t *targets;
    const double *sums;
    size_t count;
} w2v_neighbours;

static inline w2v_neighbours w2v_neighbours_of(const w2v_graph *graph, uint32_t node) {
    uint64_t start = graph->starts[node];
    return (w2v_neighbours){graph->targets + start, graph->sums ? graph->sums + start : nullptr,
                            graph->starts[node + 1] - start};
}

/* The weight of the entries before one. */
static inline double w2v_weight_before(w2v_neighbours list, size_t entry) {
    return !list.sums ? (double)entry : entry > 0 ? list.sums[entry - 1] : 0;
}

/* The first entry that is at least `node`, by bisection without a branch. The list has one or more.
 */
static inline size_t w2v_first_entry(w2v_neighbours list, uint32_t node) {
    size_t first = 0;
    for (size_t count = list.count; count > 1; count -= count / 2)
        first += count / 2 & -(size_t)(list.targets[first + count / 2 - 1] < node);
    return first + (list.targets[first] < node);
}

static inline bool w2v_is_neighbour(w2v_neighbours list, uint32_t node) {
    size_t entry = w2v_first_entry(list, node);
    return (entry < list.count) &
           (list.targets[entry] == node); /* there is a spare entry at the very end */
}

static inline double w2v_weight_to(w2v_neighbours list, uint32_t node) {
    size_t first = w2v_first_entry(list, node);
    if (first == list.count || list.targets[first] != node) return 0;
    return w2v_weight_before(list, w2v_first_entry(list, node + 1)) -
           w2v_weight_before(list, first);
}

#endif
