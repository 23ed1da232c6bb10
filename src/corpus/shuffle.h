/* The shuffle buffer: scattered blocks of the corpus, subsampled, cut into runs, in random order.
 * Its size follows the corpus alone, so that every machine sees the same runs. */
#ifndef W2V_CORPUS_SHUFFLE_H
#define W2V_CORPUS_SHUFFLE_H

#include "base/random.h"
#include "corpus/sampler.h"
#include "kernels/job.h"

typedef struct {
    uint32_t offset; /* of its first centre in the buffer; its margins lie around it */
    uint32_t length;
} w2v_run_place;

typedef struct {
    const w2v_sampler *sampler;
    int threads;
    size_t block_tokens, block_room; /* read from the corpus; taken in the buffer */
    size_t blocks, fills;            /* in an epoch */
    uint32_t *block_order;
    int64_t ordered_epoch;

    uint32_t epoch;
    size_t fill;
    w2v_stream subsampling; /* of that epoch, by the tokens' places */
    w2v_region tokens;
    w2v_region lines; /* room for each thread, where an epoch has lines of its own */
    size_t line_room;
    w2v_run_place *runs;
    size_t run_count, most_runs;
} w2v_shuffle;

/* Zero `shuffle` first, and free it after a failure too. */
w2v_status w2v_shuffle_init(w2v_shuffle *shuffle, const w2v_sampler *sampler, int threads);
void w2v_shuffle_free(w2v_shuffle *shuffle);

void w2v_shuffle_fill(w2v_shuffle *shuffle, uint32_t epoch, size_t fill);

static inline const uint32_t *w2v_run_centres(const w2v_shuffle *shuffle, size_t run) {
    return (const uint32_t *)shuffle->tokens.data + shuffle->runs[run].offset;
}

/* The epoch, as random draws count it. */
static inline uint32_t w2v_draw_epoch(const w2v_shuffle *shuffle) {
    return shuffle->sampler->first_epoch + shuffle->epoch;
}

/* Names a run within its epoch, for its random draws. */
static inline uint64_t w2v_run_position(const w2v_shuffle *shuffle, size_t run) {
    return (uint64_t)shuffle->fill << 32 | run;
}

#endif
