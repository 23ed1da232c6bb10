/* The vector type of one instruction set. The Makefile defines:
 *   W2V_ISA        the suffix of exported names
 *   W2V_LANES      floats in a register
 *   W2V_REGISTERS  how many such registers there are
 * All else is the compiler's portable vector arithmetic, so one source serves every set. */
#ifndef W2V_KERNELS_CPU_VECTOR_H
#define W2V_KERNELS_CPU_VECTOR_H

#include "kernels/cpu/kernels.h"

#define W2V_PASTE_(a, b) a##_##b
#define W2V_PASTE(a, b) W2V_PASTE_(a, b)
#define W2V_FOR_ISA(name) W2V_PASTE(name, W2V_ISA)

#define INLINE [[gnu::always_inline]] static inline
/* For a loop that needs every register, and would lose some to its caller. */
#define APART [[gnu::noinline]] static
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#define ALIGNED __attribute__((aligned(64)))

constexpr int LANES = W2V_LANES;
constexpr int LINE_FLOATS = 16;

typedef float vector __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t bits __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

/* The vector at a float's address. */
#define AT(address) (*(vector *)(address))
#define BITS_AT(address) (*(const bits *)(address))

/* Loads once, for several uses. On x86 the compiler would fold the load into each of them. */
INLINE vector load_once(const float *address) {
    vector value = AT(address);
#if defined(__AVX512F__) || (defined(__AVX2__) && W2V_LANES == 8)
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* Hides where a pointer came from, so that it stays one register with constant offsets. */
INLINE const float *opaque(const float *pointer) {
    __asm__("" : "+r"(pointer));
    return pointer;
}

/* Shuffles within each group of four lanes: 0 to 3 pick from a, and 4 to 7 from b. */
#define PICK(i, base) ((i) < 4 ? (base) + (i) : LANES + (base) + (i) - 4)
#define PICK4(w, x, y, z, base) PICK(w, base), PICK(x, base), PICK(y, base), PICK(z, base)
#if W2V_LANES == 4
#define PICKS(...) PICK4(__VA_ARGS__, 0)
#elif W2V_LANES == 8
#define PICKS(...) PICK4(__VA_ARGS__, 0), PICK4(__VA_ARGS__, 4)
#else
#define PICKS(...)                                                                                 \
    PICK4(__VA_ARGS__, 0), PICK4(__VA_ARGS__, 4), PICK4(__VA_ARGS__, 8), PICK4(__VA_ARGS__, 12)
#endif
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, PICKS(__VA_ARGS__))

/* f(lane, x) for each lane, with commas between. */
#define FOUR_LANES(f, x, i) f(i, x), f((i) + 1, x), f((i) + 2, x), f((i) + 3, x)
#if W2V_LANES == 4
#define ALL_LANES(f, x) FOUR_LANES(f, x, 0)
#elif W2V_LANES == 8
#define ALL_LANES(f, x) FOUR_LANES(f, x, 0), FOUR_LANES(f, x, 4)
#else
#define ALL_LANES(f, x)                                                                            \
    FOUR_LANES(f, x, 0), FOUR_LANES(f, x, 4), FOUR_LANES(f, x, 8), FOUR_LANES(f, x, 12)
#endif

#define LANE_NUMBER(lane, unused) (lane)
INLINE bits lane_numbers() { return (bits){ALL_LANES(LANE_NUMBER, 0)}; }

/* Swaps the two off-diagonal quarters of every square whose side is twice `half`. */
#define UPPER_ROW(lane, half) ((lane) & (half) ? LANES + (lane) - (half) : (lane))
#define LOWER_ROW(lane, half) ((lane) & (half) ? LANES + (lane) : (lane) + (half))
#define SWAP_QUARTERS(rows, half)                                                                  \
    UNROLLED for (int r = 0; r < LANES; r++) {                                                     \
        if (r & (half)) continue;                                                                  \
        vector upper = (rows)[r], lower = (rows)[r + (half)];                                      \
        (rows)[r] = __builtin_shufflevector(upper, lower, ALL_LANES(UPPER_ROW, half));             \
        (rows)[r + (half)] = __builtin_shufflevector(upper, lower, ALL_LANES(LOWER_ROW, half));    \
    }

INLINE void transpose(vector rows[LANES]){SWAP_QUARTERS(rows, 1) SWAP_QUARTERS(rows, 2)
#if W2V_LANES > 4
                                              SWAP_QUARTERS(rows, 4)
#endif
#if W2V_LANES > 8
                                                  SWAP_QUARTERS(rows, 8)
#endif
}

INLINE quad add_quads(vector v) {
#if W2V_LANES == 16
    v += __builtin_shufflevector(v, v, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7);
#endif
    quad sum = {v[0], v[1], v[2], v[3]};
#if W2V_LANES > 4
    sum += (quad){v[4], v[5], v[6], v[7]};
#endif
    return sum;
}

INLINE float add_lanes(vector v) {
    quad sum = add_quads(v);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* add_lanes of four vectors at once. */
INLINE quad add_lanes4(const vector v[4]) {
    vector ab = SHUFFLE(v[0], v[1], 0, 1, 4, 5) + SHUFFLE(v[0], v[1], 2, 3, 6, 7);
    vector cd = SHUFFLE(v[2], v[3], 0, 1, 4, 5) + SHUFFLE(v[2], v[3], 2, 3, 6, 7);
    return add_quads(SHUFFLE(ab, cd, 0, 2, 4, 6) + SHUFFLE(ab, cd, 1, 3, 5, 7));
}

/* to += scale * from, over a padded row. */
INLINE void add_scaled(float *to, float scale, const float *from, int stride) {
    for (int d = 0; d < stride; d += LINE_FLOATS)
        UNROLLED for (int v = 0; v < LINE_FLOATS; v += LANES) AT(to + d + v) +=
            scale * AT(from + d + v);
}

#endif
