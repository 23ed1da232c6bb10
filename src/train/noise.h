/* Drawing noise words in constant time, by Walker's alias method. */
#ifndef W2V_TRAIN_NOISE_H
#define W2V_TRAIN_NOISE_H

#include "base/memory.h"

typedef struct {
    uint32_t threshold; /* below it the column's own word is drawn */
    uint32_t alias;
} w2v_alias;

typedef struct {
    w2v_alias *columns;
    uint32_t size;
} w2v_noise;

/* `probabilities` add up to 1. */
w2v_status w2v_noise_init(w2v_noise *noise, const double *probabilities, uint32_t size);
void w2v_noise_free(w2v_noise *noise);

/* The words are a function of the arguments alone. */
void w2v_noise_draw(const w2v_noise *noise, uint64_t seed, uint32_t epoch, uint64_t position,
                    uint32_t *words, size_t count);

#endif
