/* What the CUDA backend and its kernels share. */
#ifndef W2V_KERNELS_CUDA_LAUNCH_CUH
#define W2V_KERNELS_CUDA_LAUNCH_CUH

#include "base/status.h"
#include "kernels/batch.h"
#include "kernels/cuda/ptx.cuh"

enum { WARP = 32 };
#define NO_ROW UINT32_MAX

/* The changes of a deterministic round, in fixed point: integer sums do not depend
 * on their order. */
#define PENDING_SCALE 0x1p36F
struct w2v_pending {
    unsigned long long *sums; /* [rows, stride]; NULL when changes go straight to the sink */
    unsigned *touched;        /* [rows] */
    unsigned *rows, *count;   /* those touched */
};

/* A kernel's argument. Every pointer in it is the device's. */
struct w2v_device_step {
    w2v_job job;
    w2v_batch batch;
    const float *source;
    float *sink;
    w2v_loss *loss;
    w2v_pending pending;
    uint32_t round; /* when training in rounds, each worker does only this unit of its stretch */
};

/* The kernel that suits a job, and the shape of its blocks. It is all zeros if the job asks for one
 * that it does not fit. */
struct w2v_kernel {
    void (*function)(w2v_device_step);
    unsigned threads, workers;
    size_t shared_bytes;
};

extern "C" w2v_kernel w2v_tile_kernel(const w2v_job *job);
extern "C" w2v_kernel w2v_example_kernel(const w2v_job *job);

/* A launch is checked at once. A fault while running surfaces at the next wait. */
extern "C" w2v_status w2v_randomize_launch(const w2v_job *job, float *d_tables, uint32_t first_row,
                                           uint32_t count, uint64_t seed, cudaStream_t stream);

/* Hands out parts of one allocation; from a null base, it only measures. */
struct device_layout {
    char *base;
    size_t size_bytes;

    template <typename T> T *take(size_t count) {
        T *part = base ? reinterpret_cast<T *>(base + size_bytes) : nullptr;
        size_bytes += (count * sizeof(T) + 255) / 256 * 256;
        return part;
    }
};

extern "C" w2v_status w2v_settle_launch(const w2v_device_step *step, cudaStream_t stream);

static inline w2v_status w2v_cuda_status(cudaError_t error, const char *call) {
    if (error == cudaSuccess) return w2v_ok();
    return W2V_FAIL(W2V_ERROR_DEVICE, "CUDA failed: %s, in %s", cudaGetErrorString(error), call);
}

#define W2V_CUDA(call) W2V_CHECK(w2v_cuda_status(call, #call))

template <typename... Parameters, typename... Arguments>
static w2v_status launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                         size_t shared_bytes, cudaStream_t stream, Arguments... arguments) {
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(blocks);
    config.blockDim = dim3(threads);
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    return w2v_cuda_status(cudaLaunchKernelEx(&config, kernel, arguments...), "a kernel's launch");
}

static __device__ __forceinline__ float warp_sum(float value) {
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

static __device__ __forceinline__ float dot(float4 a, float4 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

static __device__ __forceinline__ float4 scaled(float scale, float4 a) {
    return make_float4(scale * a.x, scale * a.y, scale * a.z, scale * a.w);
}

static __device__ __forceinline__ void add_scaled(float4 &sum, float scale, float4 a) {
    sum = make_float4(sum.x + scale * a.x, sum.y + scale * a.y, sum.z + scale * a.z,
                      sum.w + scale * a.w);
}

static __device__ __forceinline__ const float *source_row(const w2v_device_step &step,
                                                          uint32_t row) {
    return step.source + (size_t)row * step.job.stride;
}

static __device__ __forceinline__ void add_fixed(unsigned long long *sum, float value) {
    atomicAdd(sum, (unsigned long long)__float2ll_rn(value * PENDING_SCALE));
}

/* Adds scale * change to four values of a row. Whoever changes a row covers its column 0. */
static __device__ __forceinline__ void add_to_row(const w2v_device_step &step, uint32_t row,
                                                  int column, float scale, float4 change) {
    const size_t at = (size_t)row * step.job.stride + column;
    change = scaled(scale, change);
    const w2v_pending &pending = step.pending;
    if (!pending.sums) {
        add_to_global(step.sink + at, change);
        return;
    }
    add_fixed(pending.sums + at, change.x);
    add_fixed(pending.sums + at + 1, change.y);
    add_fixed(pending.sums + at + 2, change.z);
    add_fixed(pending.sums + at + 3, change.w);
    if (column == 0 && atomicAdd(pending.touched + row, 1U) == 0)
        pending.rows[atomicAdd(pending.count, 1U)] = row;
}

/* By a whole warp. */
static __device__ __forceinline__ void add_loss(const w2v_device_step &step, float sum,
                                                float terms) {
    sum = warp_sum(sum);
    terms = warp_sum(terms);
    if (threadIdx.x % WARP != 0) return;
    atomicAdd(&step.loss->sum, (double)sum);
    atomicAdd(&step.loss->terms, (double)terms);
}

/* The units [begin, end) of one worker. */
struct unit_range {
    uint32_t begin, end;
};

static __device__ __forceinline__ unit_range units_of(const w2v_device_step &step,
                                                      uint32_t worker) {
    const uint32_t share = w2v_units_per_worker(&step.job, &step.batch);
    const uint32_t begin = worker * share + step.round;
    return {begin, min(begin + (step.pending.sums ? 1 : share), step.batch.units)};
}

#endif
