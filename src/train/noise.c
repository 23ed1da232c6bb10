#include "train/noise.h"

#include "base/random.h"

/* Vose's construction: each column below the mean is topped up from one above it. */
static void pair_columns(w2v_noise *noise, double *height, uint32_t *stacks) {
    uint32_t low = 0, high = noise->size; /* two stacks that grow towards each other */
    for (uint32_t word = 0; word < noise->size; word++) {
        noise->columns[word] = (w2v_alias){0, word};
        stacks[height[word] < 1 ? low++ : --high] = word;
    }
    while (low > 0 && high < noise->size) {
        uint32_t word = stacks[--low], donor = stacks[high];
        noise->columns[word] = (w2v_alias){(uint32_t)(height[word] * 0x1p32), donor};
        height[donor] = W2V_MAX(0.0, height[donor] - (1 - height[word]));
        if (height[donor] < 1) stacks[low++] = stacks[high++];
    }
}

w2v_status w2v_noise_init(w2v_noise *noise, const double *probabilities, uint32_t size) {
    w2v_status status = w2v_ok();
    *noise = (w2v_noise){w2v_alloc(&status, size, sizeof(w2v_alias)), size};
    double *height = w2v_alloc(&status, size, sizeof *height);
    uint32_t *stacks = w2v_alloc(&status, size, sizeof *stacks);
    if (status.code == W2V_OK) {
        for (uint32_t word = 0; word < size; word++) height[word] = probabilities[word] * size;
        pair_columns(noise, height, stacks);
    }
    free(stacks);
    free(height);
    return status;
}

void w2v_noise_free(w2v_noise *noise) { free(noise->columns); }

void w2v_noise_draw(const w2v_noise *noise, uint64_t seed, uint32_t epoch, uint64_t position,
                    uint32_t *words, size_t count) {
    const w2v_stream stream = w2v_random_stream(seed, W2V_DRAW_NOISE, epoch, position);
    const w2v_noise table = *noise; /* a copy, which the stores below cannot change */
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = w2v_stream_draw(stream, i);
        uint32_t word = w2v_random_below((uint32_t)bits, table.size),
                 height = (uint32_t)(bits >> 32);
        w2v_alias column = table.columns[word];
        uint32_t own = -(uint32_t)(height < column.threshold); /* a branch would be a coin toss */
        words[i] = (word & own) | (column.alias & ~own);
    }
}
