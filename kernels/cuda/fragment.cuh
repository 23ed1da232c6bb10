/* 16 x 16 matrices, held in the registers of one warp or in shared memory.
 *
 * A lane is 4 * group + member. It holds four values in each of the rows `group` and `group + 8`:
 * those of the columns 2 * member + {0, 1, 8, 9}. */
#ifndef W2V_KERNELS_CUDA_FRAGMENT_CUH
#define W2V_KERNELS_CUDA_FRAGMENT_CUH

#include "kernels/cuda/launch.cuh"

struct float_matrix {
    float at[2][4];
};

/* In the order of mma_16x8x16's `a`. */
struct half_matrix {
    uint32_t pair[4];
};

/* A half_matrix in shared memory. */
struct alignas(16) stored_matrix {
    uint32_t pair[4][WARP];
};

/* The row and column of this lane's value at[half][k]. */
static __device__ __forceinline__ int matrix_row(int half) {
    return (int)(threadIdx.x % WARP / 4) + 8 * half;
}

static __device__ __forceinline__ int matrix_column(int k) {
    return 2 * (int)(threadIdx.x % 4) + k % 2 + 8 * (k / 2);
}

/* Calls `visit(half, k)` for each of a lane's values. */
template <typename Visit> static __device__ __forceinline__ void each_cell(Visit visit) {
#pragma unroll
    for (int half = 0; half < 2; half++)
#pragma unroll
        for (int k = 0; k < 4; k++) visit(half, k);
}

static __device__ __forceinline__ half_matrix to_half(const float_matrix &m) {
    return {{pack_halves(m.at[0][0], m.at[0][1]), pack_halves(m.at[1][0], m.at[1][1]),
             pack_halves(m.at[0][2], m.at[0][3]), pack_halves(m.at[1][2], m.at[1][3])}};
}

static __device__ __forceinline__ void store(stored_matrix &to, const float_matrix &m) {
    const half_matrix halves = to_half(m);
#pragma unroll
    for (int k = 0; k < 4; k++) to.pair[k][lane_index()] = halves.pair[k];
}

enum orientation { AS_STORED, TRANSPOSED };

/* The matrix instruction wants the quarters of `a` column by column in consecutive registers, and
 * those of `b` row by row. A load reads what other lanes have stored, so a barrier must lie
 * between. */
template <orientation HOW, bool ROW_BY_ROW>
static __device__ __forceinline__ void load_quarters(const stored_matrix &from,
                                                     uint32_t (&pairs)[4]) {
    const unsigned lane = threadIdx.x % WARP,
                   swapped = lane % 8 + lane / 16 * 8 + lane / 8 % 2 * 16;
    const unsigned row = (HOW == TRANSPOSED) != ROW_BY_ROW ? swapped : lane;
    load_four_8x8<HOW == TRANSPOSED>(&from.pair[0][0] + (size_t)(4 * row), pairs);
}

/* For add_product's `a`. */
template <orientation HOW>
static __device__ __forceinline__ half_matrix load_left(const stored_matrix &from) {
    half_matrix m;
    load_quarters<HOW, false>(from, m.pair);
    return m;
}

/* For its `b`. */
template <orientation HOW>
static __device__ __forceinline__ half_matrix load_right(const stored_matrix &from) {
    uint32_t pairs[4];
    load_quarters<HOW, true>(from, pairs);
    return {{pairs[0], pairs[2], pairs[1], pairs[3]}};
}

/* sum += a * b' */
static __device__ __forceinline__ void add_product(float_matrix &sum, const half_matrix &a,
                                                   const half_matrix &b) {
    mma_16x8x16(a.pair, b.pair[0], b.pair[2], sum.at[0][0], sum.at[0][1], sum.at[1][0],
                sum.at[1][1]);
    mma_16x8x16(a.pair, b.pair[1], b.pair[3], sum.at[0][2], sum.at[0][3], sum.at[1][2],
                sum.at[1][3]);
}

/* By the whole warp. Each lane asks for a cell of its own choice. */
static __device__ __forceinline__ float cell_of(const float_matrix &m, unsigned row,
                                                unsigned column) {
    float value = 0;
    each_cell([&](int half, int k) {
        const float held = __shfl_sync(~0U, m.at[half][k], (int)(row % 8 * 4 + column % 8 / 2));
        if (half == (int)(row / 8) && k == (int)(column / 8 * 2 + column % 2)) value = held;
    });
    return value;
}

#endif
