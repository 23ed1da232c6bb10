/* Rows that will soon be needed. They are fetched a few at a time between blocks of arithmetic,
 * which then hide the wait for memory. */
#ifndef W2V_KERNELS_CPU_FETCH_H
#define W2V_KERNELS_CPU_FETCH_H

#include "kernels/cpu/rows.h"

enum { MOST_UPCOMING = 2048 }; /* any more would push each other out of the cache */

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

/* All of a run's rows but its tree nodes and its n-grams, which are too many to stay in the cache.
 */
static void expect_run(const w2v_worker *worker, const w2v_run *run, upcoming_rows *u) {
    const w2v_job *job = worker->job;
    const uint32_t *band = run->centres + run->begin, *inputs = job->cbow ? band : run->centres;
    int input_count = job->cbow ? run->end - run->begin : run->count;
    expect_words(u, 0, inputs, input_count);
    expect_words(u, job->output_base, run->noise, job->shared);
    if (job->sampled)
        expect_words(u, job->output_base, job->cbow ? run->centres : band,
                     w2v_target_count(job, run));
}

static void expect_nodes(const w2v_worker *worker, const w2v_tile_nodes *list, upcoming_rows *u) {
    for (int k = 0; k < list->count; k++)
        expect_row(u, list->nodes[k].row,
                   list->nodes[k].row < worker->job->rows - worker->own_nodes);
}

INLINE void fetch_ahead(const w2v_worker *worker, upcoming_rows *u, int rows) {
    for (int end = W2V_MIN(u->fetched + rows, u->count); u->fetched < end; u->fetched++)
        prefetch_row(worker->job, u->row[u->fetched], u->data[u->fetched]);
}

#endif
