/* Counter-based random numbers (Philox): a draw is a function of the seed and of what it is for,
 * so there is no state to share between threads or to save. */
#ifndef W2V_BASE_RANDOM_H
#define W2V_BASE_RANDOM_H

#include <Random123/philox.h>
#include <stdint.h>

typedef philox4x32_ctr_t w2v_random_bits; /* four 32-bit words, `v` */

typedef enum {
    W2V_DRAW_SUBSAMPLE = 1,
    W2V_DRAW_BLOCK_ORDER,
    W2V_DRAW_RUN_ORDER,
    W2V_DRAW_WINDOW,
    W2V_DRAW_NOISE,
    W2V_DRAW_CORPUS,
    W2V_DRAW_MAP,
    W2V_DRAW_SKETCH,
    W2V_DRAW_NETWORK,
    W2V_DRAW_ROW_ORDER,
    W2V_DRAW_LINE_ORDER,
    W2V_DRAW_WALK
} w2v_purpose;

/* `epoch` counts modulo 2^24. Seven rounds are the fewest with which Philox passes BigCrush. */
static inline w2v_random_bits w2v_random(uint64_t seed, w2v_purpose purpose, uint32_t epoch,
                                         uint64_t position, uint32_t index) {
    w2v_random_bits counter = {
        {(uint32_t)position, (uint32_t)(position >> 32), index, epoch << 8 | purpose}};
    return philox4x32_R(7, counter, (philox4x32_key_t){{(uint32_t)seed, (uint32_t)(seed >> 32)}});
}

/* For many draws of one kind. One Philox call names a stream, and each draw from it is SplitMix64
 * of its index, which costs two multiplications. */
typedef struct {
    uint64_t key;
} w2v_stream;

static inline w2v_stream w2v_random_stream(uint64_t seed, w2v_purpose purpose, uint32_t epoch,
                                           uint64_t position) {
    w2v_random_bits bits = w2v_random(seed, purpose, epoch, position, 0);
    return (w2v_stream){(uint64_t)bits.v[1] << 32 | bits.v[0]};
}

static inline uint64_t w2v_stream_draw(w2v_stream stream, uint64_t index) {
    uint64_t bits = stream.key + index * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

/* What curand4 returns after curand_init(seed, subsequence, 4 * index). */
static inline w2v_random_bits w2v_random_as_curand(uint64_t seed, uint64_t subsequence,
                                                   uint64_t index) {
    w2v_random_bits counter = {{(uint32_t)index, (uint32_t)(index >> 32), (uint32_t)subsequence,
                                (uint32_t)(subsequence >> 32)}};
    return philox4x32_R(10, counter, (philox4x32_key_t){{(uint32_t)seed, (uint32_t)(seed >> 32)}});
}

/* Uniform from -1 to 1. */
static inline float w2v_random_signed(uint64_t seed, w2v_purpose purpose, uint64_t position) {
    return (float)(int32_t)w2v_random(seed, purpose, 0, position / 4, 0).v[position % 4] * 0x1p-31F;
}

/* A number below `limit` from 32 random bits. */
static inline uint32_t w2v_random_below(uint32_t bits, uint32_t limit) {
    return (uint32_t)((uint64_t)bits * limit >> 32);
}

#endif
