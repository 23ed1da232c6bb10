/* An event log. Each group becomes a line, in order of its first event. The events are gathered in
 * as many passes over their store as the memory budget needs. */
#include "corpus/reader.h"

#include "base/ranks.h"
#include "source/pairs.h"

#include <inttypes.h>
#include <pthread.h>

constexpr int PIECE_EVENTS = 1 << 15;

typedef struct {
    w2v_pairs events;
    uint64_t
        *starts; /* of each group's events, were they all gathered; and of none after the last */
    size_t groups, most_gathered;

    pthread_mutex_t lock;                      /* guards the rest */
    size_t next, first_gathered, end_gathered; /* groups */
    w2v_region gathered;
} grouping;

static w2v_status start(w2v_reader_state *state) {
    w2v_status status = w2v_ok();
    grouping *g = state->own = w2v_alloc(&status, 1, sizeof *g);
    if (!g) return status;
    pthread_mutex_init(&g->lock, nullptr);
    g->most_gathered = w2v_memory_budget_for(state->settings) / 4 / sizeof(w2v_pair);
    W2V_CHECK(w2v_pairs_read(state->pieces, W2V_WANTS_EVENTS, state->settings, state->monitor,
                             &g->events));
    w2v_vocab *groups = &g->events.names[0];
    g->starts = w2v_alloc(&status, (g->groups = groups->size) + 1, sizeof *g->starts);
    for (size_t group = 0; g->starts && group < g->groups; group++)
        g->starts[group + 1] = g->starts[group] + groups->counts[group];
    w2v_vocab_free(groups);
    w2v_note(state->monitor, "found %" PRIu64 " events in %zu groups", g->events.count, g->groups);
    if (g->events.skipped)
        w2v_warn(state->monitor, "left out %" PRIu64 " rows that have no group or no item",
                 g->events.skipped);
    return status;
}

static void finish(w2v_reader_state *state) {
    grouping *g = state->own;
    if (!g) return;
    w2v_region_free(&g->gathered);
    free(g->starts);
    w2v_pairs_free(&g->events);
    free(g);
}

/* Takes at least one group. */
static size_t end_of_groups(const grouping *g, size_t first, size_t most_groups,
                            uint64_t most_events) {
    size_t end = first + 1;
    while (end < most_groups && g->starts[end + 1] - g->starts[first] <= most_events) end++;
    return end;
}

static w2v_status gather(grouping *g) {
    size_t first = g->first_gathered = g->next,
           end = g->end_gathered = end_of_groups(g, first, g->groups, g->most_gathered);
    w2v_status status =
        w2v_region_reserve(&g->gathered, (g->starts[end] - g->starts[first]) * sizeof(w2v_pair));
    uint64_t *places = w2v_alloc(&status, end - first, sizeof *places);
    W2V_TRY(status);
    for (size_t group = first; group < end; group++)
        places[group - first] = g->starts[group] - g->starts[first];
    for (size_t at = 0, count; at < g->events.count; at += count) {
        w2v_pair events[W2V_PAIRS_AT_ONCE];
        W2V_TRY(w2v_pairs_load(&g->events, at, events, &count));
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            events[kept] = events[i];
            kept += events[i].first - first < end - first;
        }
        for (size_t i = 0; i < kept; i++)
            ((w2v_pair *)g->gathered.data)[places[events[i].first - first]++] = events[i];
    }
done:
    free(places);
    return status;
}

/* Copies the events of the groups [number, end) to the piece's block. The caller holds the lock. */
static w2v_status claim(grouping *g, w2v_piece *piece, size_t *end) {
    piece->number = *end = g->next;
    piece->block.bytes.used = 0;
    if (g->next == g->groups) return w2v_ok();
    if (g->next >= g->end_gathered) W2V_CHECK(gather(g));
    *end = g->next = end_of_groups(g, g->next, g->end_gathered, PIECE_EVENTS);
    const w2v_pair *events = (const w2v_pair *)g->gathered.data +
                             (g->starts[piece->number] - g->starts[g->first_gathered]);
    return w2v_region_append(&piece->block.bytes, events,
                             (g->starts[*end] - g->starts[piece->number]) * sizeof *events);
}

static int by_order_then_place(const void *left, const void *right) {
    const w2v_pair *a = left, *b = right;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->first > b->first) - (a->first < b->first);
}

static w2v_status add_line(const w2v_vocab *items, w2v_pair *events, size_t count,
                           w2v_cells *cells) {
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        events[i].first = (uint32_t)i;
        is_sorted &= i == 0 || events[i - 1].value <= events[i].value;
    }
    if (!is_sorted) qsort(events, count, sizeof *events, by_order_then_place);
    size_t first_byte = cells->bytes.used;
    W2V_CHECK(w2v_cells_add_row(cells, 0));
    for (const w2v_pair *event = events; event < events + count; event++)
        W2V_CHECK(w2v_cells_append(cells,
                                   (w2v_text){w2v_vocab_word(items, event->second),
                                              w2v_vocab_word_size(items, event->second)},
                                   '\0'));
    return w2v_cells_set_list(cells, 0, first_byte);
}

static w2v_status read_groups(w2v_reader_state *state, w2v_reading_thread *thread,
                              w2v_segment *segment, bool *more) {
    grouping *g = state->own;
    w2v_piece *piece = &thread->piece;
    const w2v_ranks *job = state->settings->ranks;
    size_t end;
    pthread_mutex_lock(&g->lock);
    w2v_status status = claim(g, piece, &end);
    pthread_mutex_unlock(&g->lock);
    *more = end > piece->number;
    if (status.code != W2V_OK || !*more) return status;
    piece->has_rows = true;
    w2v_cells_clear(&piece->parser.cells, 1);
    for (size_t group = piece->number; group < end; group++) {
        w2v_pair *events =
            (w2v_pair *)piece->block.bytes.data + (g->starts[group] - g->starts[piece->number]);
        if (w2v_owner_of_row(group, w2v_rank_count(job)) == (uint64_t)w2v_rank(job))
            W2V_CHECK(add_line(&g->events.names[1], events, g->starts[group + 1] - g->starts[group],
                               &piece->parser.cells));
    }
    return w2v_segment_add(segment, &thread->tokenizer, piece);
}

static w2v_status save(const w2v_reader_state *state, w2v_region *marks) {
    return w2v_region_append(marks, &(uint64_t){((const grouping *)state->own)->next},
                             sizeof(uint64_t));
}

static void resume(w2v_reader_state *state, const uint64_t *marks) {
    ((grouping *)state->own)->next = *marks;
}

const w2v_reader w2v_event_reader = {W2V_WANTS_EVENTS, read_groups, save, resume, start, finish};
