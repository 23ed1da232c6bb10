/* Rows that will soon be needed. They are fetched a few at a time between blocks of arithmetic,
 * which then hide the wait for memory. */
#ifndef W2V_KERNELS_CPU_FETCH_H
#define W2V_KERNELS_CPU_FETCH_H

#include "kernels/cpu/rows.h"

constexpr int MOST_UPCOMING = 2048; /* any more would push each other out of the cache */

typedef struct {
    uint32_t row[MOST_UPCOMING + LANES];
    const float *data[MOST_UPCOMING + LANES];
    int count, fetched;
} upcoming_rows;

INLINE void expect_row(upcoming_rows *u, uint32_t row, bool wanted) {
    u->row[u->count] = row;
    u->count += wanted && u->count < MOST_UPCOMING;
}

INLINE void expect_words(upcoming_rows *u, uint32_t base, const uint32_t *restrict tokens,
                         int count) {
    uint32_t *restrict rows = u->row + u->count;
    count = W2V_MIN(count, MOST_UPCOMING - u->count);
    for (int k = 0; k < count; k++) rows[k] = base + w2v_token_word(tokens[k]);
    u->count += count;
}

/* The words of one side that a tile is the first to need. */
INLINE void expect_side(w2v_side side, uint32_t base, const w2v_run *run, int centre,
                        upcoming_rows *u) {
    int first = w2v_side_first(side, run), end = first + w2v_side_count(side, run);
    int ahead = side == W2V_BAND ? run->right : 0;
    if (centre > 0) first = centre + ahead;
    end = W2V_MIN(centre + W2V_TILE + ahead, end);
    expect_words(u, base, run->centres + first, W2V_MAX(end - first, 0));
}

/* N-grams are left out, as they are too many to stay in the cache. */
static void expect_tile(const w2v_job *job, const w2v_run *run, int centre, upcoming_rows *u) {
    expect_side(job->objective.inputs, 0, run, centre, u);
    if (job->sampled) expect_side(job->objective.targets, job->output_base, run, centre, u);
}

static void expect_nodes(const w2v_thread *thread, const w2v_tile_nodes *list, upcoming_rows *u) {
    for (int k = 0; k < list->count; k++)
        expect_row(u, list->nodes[k].row,
                   list->nodes[k].row < thread->job->rows - thread->own_nodes);
}

INLINE void fetch_ahead(const w2v_thread *thread, upcoming_rows *u, int rows) {
    for (int end = W2V_MIN(u->fetched + rows, u->count); u->fetched < end; u->fetched++)
        prefetch_row(thread, u->row[u->fetched], u->data[u->fetched]);
}

#endif
