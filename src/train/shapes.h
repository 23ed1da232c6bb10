/* Writing runs of the shuffle buffer as a batch, in either shape. */
#ifndef W2V_TRAIN_SHAPES_H
#define W2V_TRAIN_SHAPES_H

#include "base/random.h"
#include "corpus/shuffle.h"
#include "train/plan.h"

/* word2vec's random window: one draw shrinks both sides, each to a uniform size from 1 up. */
static inline int w2v_shrink(const w2v_job *job, int side, uint32_t bits) {
    return job->flat || side == 0 ? side : 1 + (int)w2v_random_below(bits, side);
}

typedef struct {
    /* The most that one run adds to a batch. */
    size_t (*run_bytes)(const w2v_job *job);
    /* Fills `memory`, and all of `batch` but the rates. */
    void (*build)(const w2v_plan *plan, const w2v_shuffle *shuffle, size_t first_run, size_t runs,
                  uint32_t *memory, w2v_batch *batch);
} w2v_shape;

extern const w2v_shape w2v_tile_shape, w2v_example_shape;

#endif
