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
static __device__ __forceinline__ float4 load_fresh(const float *address) {
    return __ldcg(reinterpret_cast<const float4 *>(address));
}

/* Four atomic adds whose results nobody waits for; one instruction from sm_90 on. */
static __device__ __forceinline__ void add_to_global(float *address, float4 value) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
    asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(__cvta_generic_to_global(address)), "f"(value.x), "f"(value.y), "f"(value.z),
                   "f"(value.w)
                 : "memory");
#else
    atomicAdd(address, value.x);
    atomicAdd(address + 1, value.y);
    atomicAdd(address + 2, value.z);
    atomicAdd(address + 3, value.w);
#endif
}

/* As load_fresh, into 16 bytes of shared memory, which this thread may read after `await_loads`. */
static __device__ __forceinline__ void load_fresh_later(float *shared, const float *address) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"((uint32_t)__cvta_generic_to_shared(shared)),
                   "l"(__cvta_generic_to_global(address))
                 : "memory");
#else
    *reinterpret_cast<float4 *>(shared) = load_fresh(address);
#endif
}

static __device__ __forceinline__ void await_loads() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" : : : "memory");
#endif
}

/* Makes this thread's writes to shared memory visible to the engine behind `add_in_bulk`. */
static __device__ __forceinline__ void publish_for_bulk() {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
    asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
#endif
}

/* Atomic adds of `count` floats, a multiple of four. `shared` must stay as it is until this thread
 * has called `await_bulk`. */
static __device__ __forceinline__ void add_in_bulk(float *address, const float *shared, int count) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], %2;\n\t"
                 "cp.async.bulk.commit_group;"
                 :
                 : "l"(__cvta_generic_to_global(address)),
                   "r"((uint32_t)__cvta_generic_to_shared(shared)), "r"(4 * count)
                 : "memory");
#else
    for (int i = 0; i < count; i++) atomicAdd(address + i, shared[i]);
#endif
}

/* Waits until this thread's bulk adds have read their source, or with `done` have also landed. */
static __device__ __forceinline__ void await_bulk([[maybe_unused]] bool done) {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
    if (done)
        asm volatile("cp.async.bulk.wait_group 0;" : : : "memory");
    else
        asm volatile("cp.async.bulk.wait_group.read 0;" : : : "memory");
#endif
}

/* Rounds to nearest, and saturates at the largest finite f16. */
static __device__ __forceinline__ uint32_t pack_halves(float low, float high) {
#if __CUDA_ARCH__ >= 800 && CUDART_VERSION >= 12010
    uint32_t pair;
    asm("cvt.rn.satfinite.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
#else
    const __half2 pair = __floats2half2_rn(fminf(fmaxf(low, -65504.0F), 65504.0F),
                                           fminf(fmaxf(high, -65504.0F), 65504.0F));
    return *reinterpret_cast<const uint32_t *>(&pair);
#endif
}

/* A warp holds an 8 x 8 matrix, each lane the columns 2 * member and the next of row `group`. */
static __device__ __forceinline__ uint32_t transpose_8x8(uint32_t pair) {
    uint32_t result;
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(result) : "r"(pair));
    return result;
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
