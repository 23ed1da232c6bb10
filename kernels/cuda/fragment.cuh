/* 16 x 16 matrices held in the registers of one warp.
 *
 * A lane holds four values in each of two rows, `group` and `group + 8`. In a table's rows they
 * are the consecutive columns from 4 * member, so that one 16-byte load or reduction moves them.
 * The matrix instruction takes them for the columns 2 * member + {0, 1, 8, 9}. That shuffle of the
 * columns does no harm: a dot product ignores their order, and results come back in
 * the same one. */
#ifndef W2V_KERNELS_CUDA_FRAGMENT_CUH
#define W2V_KERNELS_CUDA_FRAGMENT_CUH

#include "kernels/cuda/launch.cuh"

struct float_matrix {
    float4 row[2];
};

/* In the order of mma_16x8x16's `a`. */
struct half_matrix {
    uint32_t pair[4];
};

/* The row and column, as the matrix instruction counts them, of a lane's value row[half].xyzw. */
static __device__ __forceinline__ int matrix_row(int lane, int half) { return lane / 4 + 8 * half; }

static __device__ __forceinline__ int matrix_column(int lane, int component) {
    return 2 * (lane % 4) + component % 2 + 8 * (component / 2);
}

static __device__ __forceinline__ half_matrix to_half(const float_matrix &m) {
    return {{pack_halves(m.row[0].x, m.row[0].y), pack_halves(m.row[1].x, m.row[1].y),
             pack_halves(m.row[0].z, m.row[0].w), pack_halves(m.row[1].z, m.row[1].w)}};
}

static __device__ __forceinline__ half_matrix transposed(const half_matrix &m) {
    return {{transpose_8x8(m.pair[0]), transpose_8x8(m.pair[2]), transpose_8x8(m.pair[1]),
             transpose_8x8(m.pair[3])}};
}

/* sum += a * b' */
static __device__ __forceinline__ void add_product(float_matrix &sum, const half_matrix &a,
                                                   const half_matrix &b) {
    mma_16x8x16(a.pair, b.pair[0], b.pair[2], sum.row[0].x, sum.row[0].y, sum.row[1].x,
                sum.row[1].y);
    mma_16x8x16(a.pair, b.pair[1], b.pair[3], sum.row[0].z, sum.row[0].w, sum.row[1].z,
                sum.row[1].w);
}

/* This lane's part of the sum of all squares. */
static __device__ __forceinline__ float squares(const float_matrix &m) {
    return dot(m.row[0], m.row[0]) + dot(m.row[1], m.row[1]);
}

#endif
