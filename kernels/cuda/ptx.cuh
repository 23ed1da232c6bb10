/* All inline PTX. tests/shim has a header of this name that does the same in plain C++.
 *
 * In the layouts below, a lane is 4 * group + member, and a register holds two f16 values, the
 * first in its low half. They follow the PTX ISA's "Matrix Fragments for mma.m16n8k16". */
#ifndef W2V_KERNELS_CUDA_PTX_CUH
#define W2V_KERNELS_CUDA_PTX_CUH

#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <stdint.h>

static __device__ __forceinline__ char *dynamic_shared_memory() {
    extern __shared__ __align__(16) char dynamic_bytes[];
    return dynamic_bytes;
}

/* Past L1, where a busy row could stay stale for the whole launch. */
static __device__ __forceinline__ float load_fresh(const float *address) { return __ldcg(address); }

static __device__ __forceinline__ float4 load_fresh4(const float *address) {
    return __ldcg(reinterpret_cast<const float4 *>(address));
}

static __device__ __forceinline__ void prefetch(const void *address) {
    asm volatile("prefetch.global.L1 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
#define W2V_VECTOR_ADDS 1
#else
#define W2V_VECTOR_ADDS 0
#endif

static __device__ constexpr bool has_vector_adds() { return W2V_VECTOR_ADDS; }

/* An atomic add whose result nobody waits for. */
static __device__ __forceinline__ void add_to_global(float *address, float value) {
    asm volatile("red.global.add.f32 [%0], %1;"
                 :
                 : "l"(__cvta_generic_to_global(address)), "f"(value));
}

/* Four of them, only where has_vector_adds(). */
static __device__ __forceinline__ void add_to_global4([[maybe_unused]] float *address,
                                                      [[maybe_unused]] float4 value) {
#if W2V_VECTOR_ADDS
    asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(__cvta_generic_to_global(address)), "f"(value.x), "f"(value.y), "f"(value.z),
                   "f"(value.w));
#endif
}

/* Rounds to nearest, and saturates at the largest finite f16. */
static __device__ __forceinline__ uint32_t pack_halves(float low, float high) {
#if __CUDA_ARCH__ >= 800 && CUDART_VERSION >= 12010
    uint32_t pair;
    asm("cvt.rn.satfinite.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
#else
    /* Unlike fminf, a comparison lets a NaN through to the loss. */
    auto saturate = [](float x) { return fabsf(x) > 65504.0F ? copysignf(65504.0F, x) : x; };
    const __half2 pair = __floats2half2_rn(saturate(low), saturate(high));
    return *reinterpret_cast<const uint32_t *>(&pair);
#endif
}

/* By a whole warp: loads four 8 x 8 matrices of f16 from shared memory. Lane 8 * k + r gives the
 * address of row r of matrix k. Every lane gets in pairs[k] the columns 2 * member and the next of
 * row `group`, of that matrix or of its transpose. */
template <bool TRANSPOSED>
static __device__ __forceinline__ void load_four_8x8(const uint32_t *row, uint32_t (&pairs)[4]) {
    const auto address = (uint32_t)__cvta_generic_to_shared(row);
    if (TRANSPOSED) // NOLINT(bugprone-branch-clone): the instructions differ.
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                     : "r"(address)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                     : "r"(address)
                     : "memory");
}

/* C (16 x 8) += A (16 x 16) * B (16 x 8), by a whole warp. With k = 2 * member:
 *   a[0], a[1]  columns k, k + 1 of rows group, group + 8;  a[2], a[3]  columns k + 8, k + 9
 *   b0, b1      rows k, k + 1 and k + 8, k + 9 of column `group`
 *   c0 .. c3    columns k, k + 1 of row group, then of row group + 8 */
static __device__ __forceinline__ void mma_16x8x16(const uint32_t a[4], uint32_t b0, uint32_t b1,
                                                   float &c0, float &c1, float &c2, float &c3) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
    for (int half = 0; half < 2; half++)
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3)
                     : "r"(a[half ? 2 : 0]), "r"(a[half ? 3 : 1]), "r"(half ? b1 : b0));
#endif
}

#endif
