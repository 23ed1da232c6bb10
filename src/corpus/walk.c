/* A step from `node`, having come from `last`, goes to a neighbour in proportion to its weight
 * times a factor: 1/p for `last`, 1 for a neighbour of `last`, and 1/q for any other.
 *
 * That is drawn by rejection from three parts, which together cover it:
 *   - every neighbour, at a height of 1/q;
 *   - what the way back has above that;
 *   - what the common neighbours have above that, proposed from the shorter of the two lists.
 * If there have been as many trials as neighbours, the step is worked out in full instead. */
#include "corpus/walk.h"

#include "base/random.h"
#include "kernels/token.h"

enum { SIDE_BY_SIDE = 16 }; /* walks, whose waits for memory then overlap */

typedef struct {
    w2v_stream stream;
    uint64_t draws, bits; /* `bits` are the next trial's */
    uint32_t node, last;
    w2v_neighbours here, before; /* of those two; `before` is empty at the start */
} walker;

static void draw(walker *w) { w->bits = w2v_stream_draw(w->stream, w->draws++); }
static size_t even_entry(size_t count, uint64_t bits) {
    return (size_t)((unsigned __int128)bits * count >> 64);
}
static double total_weight(w2v_neighbours list) { return w2v_weight_before(list, list.count); }

/* An entry in proportion to its weight, by the high bits. */
static uint32_t propose(w2v_neighbours list, uint64_t bits) {
    if (!list.sums) return list.targets[even_entry(list.count, bits)];
    double point = (double)(bits >> 11) * 0x1p-53 * total_weight(list);
    size_t first = 0;
    for (size_t count = list.count; count > 1; count -= count / 2)
        first += count / 2 & -(size_t)(list.sums[first + count / 2 - 1] <= point);
    return list.targets[first];
}

static double factor_of(const w2v_walks *walks, const walker *w, uint32_t next) {
    return next == w->last ? walks->back : w2v_is_neighbour(w->before, next) ? 1 : walks->outward;
}

/* Each entry takes the place of those before it, by its share of their sum. */
static uint32_t step_in_full(const w2v_walks *walks, walker *w) {
    uint32_t chosen = w->here.targets[0];
    double sum = 0;
    for (size_t i = 0; i < w->here.count; i++, draw(w)) {
        double mass = (w2v_weight_before(w->here, i + 1) - w2v_weight_before(w->here, i)) *
                      factor_of(walks, w, w->here.targets[i]);
        sum += mass;
        if ((double)(w->bits >> 11) * 0x1p-53 * sum < mass) chosen = w->here.targets[i];
    }
    return chosen;
}

/* `height` runs from 0 to 1 over the part. A repeated neighbour counts only at its first entry. */
static bool try_common(const w2v_graph *graph, const walker *w, bool from_before, double height,
                       uint32_t *next) {
    if (!from_before) {
        *next = propose(w->here, w->bits);
        return *next != w->last && w2v_is_neighbour(w->before, *next);
    }
    size_t entry = even_entry(w->before.count, w->bits);
    *next = w->before.targets[entry];
    if (*next == w->last || (entry > 0 && w->before.targets[entry - 1] == *next)) return false;
    return height * graph->heaviest[w->node] < w2v_weight_to(w->here, *next);
}

static uint32_t biased_step(const w2v_walks *walks, walker *w) {
    const w2v_graph *graph = &walks->graph;
    double weight = total_weight(w->here), all = walks->outward * weight, back = 0, common = 0;
    bool from_before = false;
    if (walks->back > walks->outward)
        back = (walks->back - walks->outward) *
               (graph->is_simple ? 1 : w2v_weight_to(w->here, w->last));
    if (walks->outward < 1) {
        double bound = (double)w->before.count * graph->heaviest[w->node];
        from_before = bound < weight;
        common = (1 - walks->outward) * (from_before ? bound : weight);
    }
    for (size_t trial = 0; trial < w->here.count; trial++, draw(w)) {
        double point = (uint32_t)w->bits * 0x1p-32 * (all + back + common);
        uint32_t next;
        if (point < all) {
            next = propose(w->here, w->bits);
            /* A low point lies under any factor, which spares the search. */
            if ((point < weight && next != w->last) || point < weight * factor_of(walks, w, next))
                return next;
        } else if (point < all + back) {
            return w->last;
        } else if (try_common(graph, w, from_before, (point - all - back) / common, &next)) {
            return next;
        }
    }
    return step_in_full(walks, w);
}

/* The rest of a walk that meets a dead end is W2V_NO_WORD. */
static void walk_side_by_side(const w2v_walks *walks, uint32_t epoch, uint64_t first, size_t count,
                              uint32_t *nodes) {
    const w2v_graph *graph = &walks->graph;
    bool is_biased = walks->back != 1 || walks->outward != 1;
    walker walkers[SIDE_BY_SIDE];
    for (size_t i = 0; i < count; i++) {
        uint64_t number = (first + i) * walks->ranks + walks->rank;
        walkers[i] = (walker){w2v_random_stream(walks->seed, W2V_DRAW_WALK, epoch, number),
                              .node = (uint32_t)(number % graph->nodes)};
        nodes[i * walks->length] = walkers[i].node;
    }
    for (size_t step = 1; step < walks->length; step++) {
        for (walker *w = walkers; w < walkers + count; w++) {
            w->before = w->here;
            w->here = w2v_neighbours_of(graph, w->node);
            draw(w);
            __builtin_prefetch(w->here.targets + even_entry(w->here.count, w->bits));
            if (w->here.sums) __builtin_prefetch(w->here.sums + w->here.count - 1);
        }
        for (size_t i = 0; i < count; i++) {
            walker *w = &walkers[i];
            uint32_t next = nodes[i * walks->length + step] = w->here.count == 0 ? W2V_NO_WORD
                                                              : is_biased && step > 1
                                                                  ? biased_step(walks, w)
                                                                  : propose(w->here, w->bits);
            if (next == W2V_NO_WORD) continue;
            w->last = w->node;
            w->node = next;
            __builtin_prefetch(graph->starts + next);
            if (walks->rows) __builtin_prefetch(walks->rows + next);
        }
    }
}

size_t w2v_walk(const w2v_walks *walks, uint32_t epoch, uint64_t first, uint64_t end,
                uint32_t *tokens) {
    uint32_t *out = tokens;
    for (size_t count; first < end; first += count) {
        const uint32_t *nodes = out;
        walk_side_by_side(walks, epoch, first, count = W2V_MIN(end - first, (uint64_t)SIDE_BY_SIDE),
                          out);
        for (size_t i = 0; i < count; i++, nodes += walks->length) {
            uint32_t mark = W2V_LINE_START;
            for (size_t step = 0; step < walks->length && nodes[step] != W2V_NO_WORD; step++) {
                uint32_t row = walks->rows ? walks->rows[nodes[step]] : nodes[step];
                if (row == W2V_NO_WORD) continue;
                *out++ = row | mark;
                mark = 0;
            }
        }
    }
    return (size_t)(out - tokens);
}

w2v_status w2v_walks_create(const w2v_source *source, const w2v_settings *settings,
                            const w2v_monitor *monitor, w2v_walks **out) {
    w2v_status status = w2v_ok();
    w2v_walks *walks = *out = w2v_alloc(&status, 1, sizeof *walks);
    if (!walks) return status;
    *walks = (w2v_walks){.seed = (uint64_t)settings->seed,
                         (size_t)settings->walk_length,
                         1 / settings->p,
                         1 / settings->q,
                         .rank = (uint64_t)w2v_rank(settings->ranks),
                         (uint64_t)w2v_rank_count(settings->ranks)};
    W2V_CHECK(w2v_graph_read(source, settings, monitor, &walks->graph));
    walks->count =
        ((uint64_t)settings->walks * walks->graph.nodes + walks->ranks - 1 - walks->rank) /
        walks->ranks;
    return status;
}

void w2v_walks_destroy(w2v_walks *walks) {
    if (!walks) return;
    free(walks->rows);
    w2v_graph_free(&walks->graph);
    free(walks);
}
