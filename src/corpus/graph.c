#include "corpus/graph.h"

#include "base/ranks.h"
#include "source/pairs.h"

#include <inttypes.h>

/* While the lists are sorted, an entry with a weight lies where its sum will. */
typedef struct __attribute__((may_alias)) {
    uint32_t target;
    float weight;
} weighted_entry;

typedef struct {
    w2v_graph *graph;
    bool is_directed, is_placing, has_weights;
    double first_weight;
} builder;

/* The first pass counts each node's entries, and the second places them from its end backwards. */
static void add_entry(const builder *b, uint32_t from, uint32_t to, double weight) {
    w2v_graph *graph = b->graph;
    if (!b->is_placing)
        graph->starts[from]++;
    else if (b->has_weights)
        ((weighted_entry *)graph->sums)[--graph->starts[from]] =
            (weighted_entry){to, (float)weight};
    else
        graph->targets[--graph->starts[from]] = to;
}

/* Fetches where a later edge's lists start, and for a nearer one where its entries go. */
W2V_PREFETCHES void look_ahead(const builder *b, const w2v_pair *edge, const w2v_pair *end) {
    constexpr int TO_ENTRY = 8;
    constexpr int TO_START = 16;
    const w2v_graph *graph = b->graph;
    for (int side = 0; side < 2 && end - edge > TO_START; side++) {
        __builtin_prefetch(graph->starts + (side ? edge[TO_START].second : edge[TO_START].first),
                           1);
        if (!b->is_placing) continue;
        uint64_t entry = graph->starts[side ? edge[TO_ENTRY].second : edge[TO_ENTRY].first];
        __builtin_prefetch(b->has_weights ? (void *)(graph->sums + entry) : graph->targets + entry,
                           1);
    }
}

/* An edge that weighs nothing only names its nodes. */
static w2v_status visit_edges(builder *b, const w2v_pairs *pairs) {
    for (size_t at = 0, count; at < pairs->count; at += count) {
        w2v_pair edges[W2V_PAIRS_AT_ONCE];
        W2V_CHECK(w2v_pairs_load(pairs, at, edges, &count));
        for (const w2v_pair *edge = edges; edge < edges + count; edge++) {
            look_ahead(b, edge, edges + count);
            if (edge->value == 0) continue;
            if (b->first_weight == 0) b->first_weight = edge->value;
            b->has_weights |= edge->value != b->first_weight;
            add_entry(b, edge->first, edge->second, edge->value);
            if (!b->is_directed && edge->first != edge->second)
                add_entry(b, edge->second, edge->first, edge->value);
        }
    }
    return w2v_ok();
}

static int by_target(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static int by_target_then_weight(const void *left, const void *right) {
    const weighted_entry *a = left, *b = right;
    return a->target != b->target ? by_target(a, b)
                                  : (a->weight > b->weight) - (a->weight < b->weight);
}

/* Returns the weight of the heaviest neighbour. */
static double sort_list(w2v_graph *graph, uint32_t node) {
    uint64_t start = graph->starts[node];
    w2v_neighbours list = w2v_neighbours_of(graph, node);
    if (graph->sums) {
        weighted_entry *entries = (weighted_entry *)graph->sums + start;
        qsort(entries, list.count, sizeof *entries, by_target_then_weight);
        for (size_t i = 0; i < list.count; i++) {
            graph->targets[start + i] = entries[i].target;
            graph->sums[start + i] = w2v_weight_before(list, i) + entries[i].weight;
        }
    } else {
        qsort(graph->targets + start, list.count, sizeof *graph->targets, by_target);
    }
    double heaviest = 0;
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        while (end < list.count && list.targets[end] == list.targets[first]) end++;
        heaviest = W2V_MAX(heaviest, w2v_weight_before(list, end) - w2v_weight_before(list, first));
    }
    return heaviest;
}

static w2v_status build(const w2v_pairs *pairs, const w2v_settings *settings, w2v_graph *graph) {
    builder b = {graph, settings->directed};
    w2v_status status =
        w2v_region_reserve(&graph->memory[0], (graph->nodes + 1) * sizeof *graph->starts);
    graph->starts = (uint64_t *)graph->memory[0].data;
    graph->heaviest = w2v_alloc(&status, graph->nodes, sizeof *graph->heaviest);
    W2V_CHECK(status);
    W2V_CHECK(visit_edges(&b, pairs));
    for (uint32_t node = 0; node < graph->nodes; node++)
        graph->starts[node + 1] += graph->starts[node];
    uint64_t entries = graph->starts[graph->nodes];
    if (entries == 0) return W2V_FAIL_AS(W2V_FAILURE_NO_WORDS, "the graph has no edges");
    W2V_CHECK(w2v_region_reserve(&graph->memory[1], (entries + 1) * sizeof *graph->targets));
    if (b.has_weights)
        W2V_CHECK(w2v_region_reserve(&graph->memory[2], entries * sizeof *graph->sums));
    graph->targets = (uint32_t *)graph->memory[1].data;
    graph->sums = (double *)graph->memory[2].data;
    b.is_placing = true;
    W2V_CHECK(visit_edges(&b, pairs));
    bool is_simple = !b.is_directed && !b.has_weights;
#pragma omp parallel for num_threads(w2v_threads_for(settings)) schedule(dynamic, 256)             \
    reduction(&& : is_simple)
    for (uint32_t node = 0; node < graph->nodes; node++) {
        graph->heaviest[node] = (float)sort_list(graph, node);
        is_simple = is_simple && graph->heaviest[node] <= 1;
    }
    graph->is_simple = is_simple;
    return status;
}

/* What was taken for a header is a guess, so the user hears of it. */
static void note_columns(const w2v_source_file *file, const w2v_monitor *monitor) {
    const w2v_columns *columns = &file->start.layout.columns;
    if (file->start.lines_skipped > 0)
        w2v_note(monitor,
                 "the edges start after line %" PRIu64 ", and go from '%.60s' to '%.60s'%s%.60s%s",
                 file->start.lines_skipped, columns->names[0], columns->names[1],
                 columns->count > 2 ? ", weighted by '" : "",
                 columns->count > 2 ? columns->names[2] : "", columns->count > 2 ? "'" : "");
}

w2v_status w2v_graph_read(const w2v_source *source, const w2v_settings *settings,
                          const w2v_monitor *monitor, w2v_graph *out) {
    w2v_pairs pairs = {};
    w2v_pieces *pieces = nullptr;
    w2v_status status;
    if (source->tokens) {
        W2V_TRY(w2v_pairs_from_tokens(source->tokens, source->weights, &pairs));
    } else {
        W2V_TRY(w2v_pieces_create(source, settings, W2V_WANTS_EDGES, &pieces));
        W2V_TRY(w2v_pairs_read(pieces, W2V_WANTS_EDGES, settings, monitor, &pairs));
        note_columns(w2v_pieces_first(pieces), monitor);
        out->has_numbers = w2v_pieces_have_numbers(pieces);
    }
    out->names = pairs.names[0];
    pairs.names[0] = (w2v_vocab){};
    out->nodes = (uint32_t)out->names.size;
    out->edges = pairs.count;
    W2V_TRY(build(&pairs, settings, out));
    w2v_note(monitor, "found %" PRIu32 " nodes and %" PRIu64 " %s edges%s", out->nodes, out->edges,
             settings->directed ? "directed" : "undirected", out->sums ? ", with weights" : "");
done:
    w2v_pieces_destroy(pieces);
    w2v_pairs_free(&pairs);
    return status;
}

void w2v_graph_free(w2v_graph *graph) {
    for (size_t i = 0; i < W2V_COUNT(graph->memory); i++) w2v_region_free(&graph->memory[i]);
    free(graph->heaviest);
    w2v_vocab_free(&graph->names);
}

uint64_t w2v_graph_hash(const w2v_graph *graph, uint64_t seed) {
    uint64_t entries = graph->starts[graph->nodes];
    seed = XXH3_64bits_withSeed(graph->starts, graph->nodes * sizeof *graph->starts, seed);
    seed = XXH3_64bits_withSeed(graph->targets, entries * sizeof *graph->targets, seed);
    return graph->sums ? XXH3_64bits_withSeed(graph->sums, entries * sizeof *graph->sums, seed)
                       : seed;
}
