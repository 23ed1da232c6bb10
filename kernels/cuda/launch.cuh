/* What the CUDA backend and its kernels share. */
#ifndef W2V_KERNELS_CUDA_LAUNCH_CUH
#define W2V_KERNELS_CUDA_LAUNCH_CUH

#include "base/status.h"
#include "kernels/batch.h"
#include "kernels/cuda/ptx.cuh"

constexpr int WARP = 32;

/* On a GPU, rows of zeros follow the job's, with limits of zero. They stand in for rows that are
 * not there. Thread blocks use different ones, or they would all queue for the same line of the
 * cache. */
constexpr int BLANK_ROWS = 64;

/* The changes of a deterministic round, in fixed point: integer sums do not depend
 * on their order. */
constexpr float PENDING_SCALE = 0x1p36F;
struct w2v_pending {
    unsigned long long *sums; /* [rows, stride]; NULL when changes go straight to the sink */
    unsigned *touched;        /* [rows] */
    unsigned *rows, *count;   /* those touched */
};

/* How the tile kernel lays a run out in shared memory. */
struct w2v_run_shape {
    int spans;  /* of 32 columns in a slab */
    int panels; /* of outputs in a group */
    int blocks; /* with a weight in a group, at the most */
    int slots;  /* that are listed, at the most */
};

/* A kernel's argument. Every pointer in it is the device's. */
struct w2v_device_step {
    w2v_job job;
    w2v_batch batch;
    const float *source;
    float *sink;
    w2v_loss *loss;
    w2v_pending pending;
    w2v_run_shape shape;
    uint32_t round; /* when training in rounds, each worker does only this unit of its stretch */
};

/* The kernel that suits a job, and the shape of its thread blocks. */
struct w2v_kernel {
    void (*function)(w2v_device_step);
    unsigned threads, workers;
    size_t shared_bytes;
    w2v_run_shape shape;
};

extern "C" w2v_kernel w2v_tile_kernel(const w2v_job *job, size_t most_shared_bytes);
extern "C" w2v_kernel w2v_example_kernel(const w2v_job *job);

/* A launch is checked at once. A fault while running surfaces at the next wait. */
extern "C" w2v_status w2v_randomize_launch(const w2v_job *job, float *d_tables, uint32_t first_row,
                                           uint32_t count, uint64_t seed, cudaStream_t stream);

extern "C" w2v_status w2v_settle_launch(const w2v_device_step *step, cudaStream_t stream);

static inline w2v_status w2v_cuda_status(cudaError_t error, const char *call) {
    if (error == cudaSuccess) return w2v_ok();
    return W2V_FAIL(W2V_ERROR_DEVICE, "CUDA failed: %s, in %s", cudaGetErrorString(error), call);
}

#define W2V_CUDA(call) W2V_CHECK(w2v_cuda_status(call, #call))

/* Zeroed arrays on the current device. Each is an allocation of its own, so that a memory checker
 * sees a kernel overrun it. Until it is given a stream, this only adds up their sizes. All zeros is
 * none. */
struct device_arrays {
    cudaStream_t stream;
    size_t size_bytes;
    cudaError_t error; /* the first */
    void *held[48];
    int count;

    template <typename T> T *take(size_t items) {
        const size_t bytes = items * sizeof(T);
        size_bytes += bytes;
        if (!stream || bytes == 0 || error != cudaSuccess) return nullptr;
        void *array = nullptr;
        error = count < (int)(sizeof held / sizeof *held) ? cudaMalloc(&array, bytes)
                                                          : cudaErrorMemoryAllocation;
        if (error != cudaSuccess) return nullptr;
        held[count++] = array;
        error = cudaMemsetAsync(array, 0, bytes, stream);
        return static_cast<T *>(array);
    }

    w2v_status status() const { return w2v_cuda_status(error, "an allocation"); }

    /* No work may be using them. */
    void release() {
        while (count > 0) cudaFree(held[--count]);
        size_bytes = 0;
    }
};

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

static __device__ __forceinline__ uint32_t blank_row(const w2v_device_step &step) {
    return step.job.rows + blockIdx.x % BLANK_ROWS;
}

static __device__ __forceinline__ int lane_index() { return (int)(threadIdx.x % WARP); }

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

/* By a whole warp. */
static __device__ __forceinline__ void add_loss(const w2v_device_step &step, float sum,
                                                float terms) {
    sum = warp_sum(sum);
    terms = warp_sum(terms);
    if (threadIdx.x % WARP != 0) return;
    atomicAdd(&step.loss->sum, (double)sum);
    atomicAdd(&step.loss->terms, (double)terms);
}

/* Calls `visit(unit, next)` for the units of the workers `first`, `first + gap` and so on. `next`
 * is the unit that is likely to follow, and may lie past the batch's end. */
template <typename Visit>
static __device__ __forceinline__ void each_unit(const w2v_device_step &step, uint32_t first,
                                                 uint32_t gap, Visit visit) {
    /* A deterministic round has one unit for each worker, and may have more workers than a GPU
     * holds. Otherwise all are resident, and each takes its whole stretch. */
    const bool in_rounds = step.pending.sums;
    const uint32_t share = w2v_round_count(&step.job, &step.batch);
    const uint32_t end = in_rounds ? step.batch.units : min((first + 1) * share, step.batch.units);
    const uint32_t stride = in_rounds ? gap * share : 1;
#pragma unroll 1
    for (uint32_t unit = first * share + step.round; unit < end; unit += stride)
        visit(unit, unit + stride);
}

#endif
