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

/* Walks go side by side, one trial at a time, so that their waits for memory overlap. */
constexpr int SIDE_BY_SIDE = 32;

typedef struct {
    w2v_stream stream;
    uint64_t draws;
    uint32_t *out, *end; /* what is left to write of the walk */
    uint32_t node, last;
    w2v_neighbours here, before; /* of those two; `before` is empty at the start */

    /* The step: where each of the three parts ends. */
    size_t trials;
    double weight, all, back, common;
    bool from_before;

    /* The trial. */
    uint64_t bits;
    double point;
    const uint32_t *proposal;
    bool is_common;
} walker;

static double uniform(uint64_t bits) { return (double)(int64_t)(bits >> 11) * 0x1p-53; }
static size_t even_entry(size_t count, uint64_t bits) {
    return (size_t)((unsigned __int128)bits * count >> 64);
}

/* ---- Bisecting many lists at once, without a branch ---- */

typedef struct {
    walker *walker;
    size_t first, count;
} search;

/* Moves each walker's proposal to an entry that is drawn in proportion to its weight. */
static void draw_by_weight(search *searches, size_t count) {
    for (size_t longest = count; longest > 0;) {
        longest = 0;
        for (search *s = searches; s < searches + count; s++) {
            size_t half = s->count / 2;
            const walker *w = s->walker;
            s->first += half & -(size_t)(w->here.sums[s->first + half - (half > 0)] <=
                                         uniform(w->bits) * w->weight);
            longest |= (s->count -= half) / 2;
        }
    }
    for (search *s = searches; s < searches + count; s++)
        s->walker->proposal = s->walker->here.targets + s->first;
}

/* `first` is a place among all targets here. */
static void find_proposals(const uint32_t *targets, search *searches, size_t count) {
    uint32_t wanted[SIDE_BY_SIDE];
    for (size_t i = 0; i < count; i++) wanted[i] = *searches[i].walker->proposal;
    for (size_t longest = count; longest > 0;) {
        longest = 0;
        for (size_t i = 0; i < count; i++) {
            size_t half = searches[i].count / 2;
            searches[i].first += half & -(size_t)(targets[searches[i].first + half] <= wanted[i]);
            longest |= (searches[i].count -= half) / 2;
        }
    }
    for (size_t i = 0; i < count; i++)
        searches[i].walker->is_common = targets[searches[i].first] == wanted[i];
}

/* ---- One walker's trial ---- */

static bool is_biased(const w2v_walks *walks, const walker *w) {
    return (walks->back != 1 || walks->outward != 1) && w->before.count > 0;
}

static void start_step(const w2v_walks *walks, walker *w) {
    const w2v_graph *graph = &walks->graph;
    w->before = w->here;
    w->here = w2v_neighbours_of(graph, w->node);
    w->weight = w->all = w->back = w->common = w2v_weight_before(w->here, w->here.count);
    if (!is_biased(walks, w) || w->here.count == 0) return;
    w->all = w->back = walks->outward * w->weight;
    if (walks->back > walks->outward)
        w->back += (walks->back - walks->outward) *
                   (graph->is_simple ? 1 : w2v_weight_to(w->here, w->last));
    w->common = w->back;
    if (walks->outward >= 1) return;
    double bound = (double)w->before.count * (graph->is_simple ? 1 : graph->heaviest[w->node]);
    w->from_before = bound < w->weight;
    w->common += (1 - walks->outward) * W2V_MIN(bound, w->weight);
}

static bool proposes_from_before(const walker *w) { return (w->point >= w->back) & w->from_before; }

/* Returns whether the proposal must still be drawn by weight. */
static bool start_trial(walker *w) {
    w->bits = w2v_stream_draw(w->stream, w->draws++);
    w->point = (uint32_t)w->bits * 0x1p-32 * w->common;
    const w2v_neighbours *list = proposes_from_before(w) ? &w->before : &w->here;
    w->proposal = list->targets + even_entry(list->count, w->bits);
    __builtin_prefetch(w->proposal);
    return list->sums && list == &w->here;
}

/* A low point lies under any factor, and the way back needs no search either. */
static bool needs_search(const walker *w) {
    return (w->point >= w->back) | ((w->point >= w->weight) & (w->point < w->all));
}

static double factor_of(const w2v_walks *walks, bool is_back, bool is_common) {
    const double factors[] = {walks->outward, 1, walks->back, walks->back};
    return factors[2 * is_back + is_common];
}

/* A neighbour that `before` repeats counts only at its first entry. */
static bool is_accepted(const w2v_walks *walks, const walker *w) {
    uint32_t next = *w->proposal;
    if (w->point < w->all)
        return w->point <
               w->weight * factor_of(walks, next == w->last, w->is_common | !needs_search(w));
    if (w->point < w->back) return true;
    if (next == w->last || !w->is_common) return false;
    if (!w->from_before || walks->graph.is_simple) return true;
    double height = (w->point - w->back) / (w->common - w->back) * walks->graph.heaviest[w->node];
    return (w->proposal == w->before.targets || w->proposal[-1] != next) &&
           height < w2v_weight_to(w->here, next);
}

/* Each entry takes the place of those before it, by its share of their sum. */
static uint32_t step_in_full(const w2v_walks *walks, walker *w) {
    uint32_t chosen = w->here.targets[0];
    double sum = 0;
    for (size_t i = 0; i < w->here.count; i++) {
        uint32_t next = w->here.targets[i];
        double weight = w2v_weight_before(w->here, i + 1) - w2v_weight_before(w->here, i);
        double mass = weight * factor_of(walks, next == w->last, w2v_is_neighbour(w->before, next));
        sum += mass;
        if (uniform(w2v_stream_draw(w->stream, w->draws++)) * sum < mass) chosen = next;
    }
    return chosen;
}

static void move_to(const w2v_walks *walks, walker *w, uint32_t next) {
    w->last = w->node;
    *w->out++ = w->node = next;
    w->trials = 0;
    __builtin_prefetch(walks->graph.starts + next);
    if (walks->rows) __builtin_prefetch(walks->rows + next);
}

static void end_trial(const w2v_walks *walks, walker *w) {
    if (!is_biased(walks, w) || is_accepted(walks, w))
        move_to(walks, w, w->point >= w->all && w->point < w->back ? w->last : *w->proposal);
    else if (++w->trials >= w->here.count)
        move_to(walks, w, step_in_full(walks, w));
}

/* ---- Walks ---- */

/* Returns how many walkers go on, and keeps those at the front. A dead end is marked by
 * W2V_NO_WORD. */
static size_t take_trials(const w2v_walks *walks, walker **walkers, size_t count) {
    search searches[SIDE_BY_SIDE];
    size_t active = 0, pending = 0;
    for (size_t i = 0; i < count; i++) {
        walker *w = walkers[i];
        if (w->out == w->end) continue;
        if (w->trials == 0) start_step(walks, w);
        if (w->here.count == 0) {
            *w->out = W2V_NO_WORD;
            continue;
        }
        walkers[active++] = w;
        searches[pending] = (search){w, 0, w->here.count};
        pending += start_trial(w);
    }
    draw_by_weight(searches, pending);
    pending = 0;
    for (size_t i = 0; i < active && (walks->back != 1 || walks->outward != 1); i++) {
        walker *w = walkers[i];
        const w2v_neighbours *other = proposes_from_before(w) ? &w->here : &w->before;
        searches[pending] = (search){
            w, other->count ? (size_t)(other->targets - walks->graph.targets) : 0, other->count};
        pending += needs_search(w);
    }
    find_proposals(walks->graph.targets, searches, pending);
    for (size_t i = 0; i < active; i++) end_trial(walks, walkers[i]);
    return active;
}

static void walk_side_by_side(const w2v_walks *walks, uint32_t epoch, uint64_t first, size_t count,
                              uint32_t *nodes) {
    walker all[SIDE_BY_SIDE], *walkers[SIDE_BY_SIDE];
    for (size_t i = 0; i < count; i++, nodes += walks->length) {
        uint64_t number = (first + i) * walks->ranks + walks->rank;
        walkers[i] = &all[i];
        all[i] = (walker){w2v_random_stream(walks->seed, W2V_DRAW_WALK, epoch, number), 0, nodes,
                          nodes + walks->length};
        move_to(walks, &all[i], (uint32_t)(number % walks->graph.nodes));
    }
    while (count > 0) count = take_trials(walks, walkers, count);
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
