/* Products of packed operands. With W2V_BF16, a 32-bit cell holds the upper halves of two floats,
 * and one instruction adds both of their products to a float. Without it a cell is a float, and
 * nothing needs packing. */
#ifndef W2V_KERNELS_CPU_PACKED_H
#define W2V_KERNELS_CPU_PACKED_H

#include "kernels/cpu/vector.h"

#if defined(W2V_BF16) && defined(__AVX512BF16__)
#include <immintrin.h>
#elif defined(W2V_BF16) && defined(__ARM_FEATURE_BF16_VECTOR_ARITHMETIC)
#include <arm_neon.h>
#endif

#ifdef W2V_BF16
#define PACKS true
#else
#define PACKS false
#endif

typedef uint32_t cells __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint16_t halves __attribute__((vector_size(2 * LANES), aligned(2), may_alias));

constexpr uint32_t UPPER_HALF = 0xffff0000U;

/* Cell i holds low[i] and high[i]. Cutting them short, in place of rounding, costs no score. */
INLINE vector pack(vector low, vector high) {
    return (vector)((cells)low >> 16 | ((cells)high & UPPER_HALF));
}

/* Stores half a vector of cells, each of which holds two neighbours. */
INLINE void pack_neighbours(float *to, vector values) {
    *(halves *)to = __builtin_convertvector((cells)values >> 16, halves);
}

/* The same cell in every lane. Its bits must not pass through any arithmetic. */
INLINE vector spread(const float *cell) {
    uint32_t value;
    memcpy(&value, cell, sizeof value);
    return (vector)(value | (cells){});
}

/* sum + a * b in each lane: of two floats, or if they are `packed` of both halves of two cells. */
INLINE vector add_products(vector sum, vector a, vector b, bool packed) {
    if (!packed) return sum + a * b;
#if defined(W2V_BF16) && defined(__AVX512BF16__)
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
#elif defined(W2V_BF16) && defined(__ARM_FEATURE_BF16_VECTOR_ARITHMETIC)
    return vbfdotq_f32(sum, vreinterpretq_bf16_f32(a), vreinterpretq_bf16_f32(b));
#else
    /* This lets the tests run the packed step on any CPU. */
    return sum + (vector)((cells)a << 16) * (vector)((cells)b << 16) +
           (vector)((cells)a & UPPER_HALF) * (vector)((cells)b & UPPER_HALF);
#endif
}

/* The cells that hold a row's values, when it is packed along its columns. */
INLINE int cells_along(const w2v_job *job) { return PACKS ? job->stride / 2 : job->dim; }

/* The room that they take. */
INLINE int room_along(int stride) { return (stride / LANES + 1) / 2 * LANES; }

/* Packs two rows in both ways that the products need: each `along` its own columns, for dot
 * products, and the two `across`, column by column, for weighted sums. */
INLINE void pack_pair(const float *first, const float *second, int stride, float *restrict along,
                      float *restrict across) {
    float *second_along = along + room_along(stride);
    int d = 0;
    for (; d + 2 * LANES <= stride; d += 2 * LANES) {
        vector a = load_once(first + d), next_a = load_once(first + d + LANES);
        vector b = load_once(second + d), next_b = load_once(second + d + LANES);
        AT(along + d / 2) = pack(a, next_a);
        AT(second_along + d / 2) = pack(b, next_b);
        AT(across + d) = pack(a, b);
        AT(across + d + LANES) = pack(next_a, next_b);
    }
    if (d == stride) return;
    pack_neighbours(along + d / 2, AT(first + d));
    pack_neighbours(second_along + d / 2, AT(second + d));
    AT(across + d) = pack(AT(first + d), AT(second + d));
}

#endif
