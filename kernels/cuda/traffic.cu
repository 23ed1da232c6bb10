/* Computes: nothing. It reads rows and adds to them as a step does, to time that traffic alone.
 * Threads:  each warp takes groups of rows at random; each lane holds four columns of every 128.
 * Races:    the tables are zeros, and stay so.
 * Launcher: w2v_gpu_row_rate. */
#include "base/system.h"
#include "kernels/backend.h"
#include "kernels/cuda/quad.cuh"

constexpr int BLOCK_WARPS = 4, BLOCKS_FOR_EACH_MULTIPROCESSOR = 8, GROUP = 4;

static __global__ void traffic_kernel(const __grid_constant__ w2v_device_step step,
                                      unsigned groups) {
    const uint32_t rows = step.job.rows;
    const uint32_t warp = blockIdx.x * BLOCK_WARPS + threadIdx.x / WARP;
    const float octaves = log2f((float)rows);
    for (uint32_t draw = warp * groups * GROUP; draw != (warp + 1) * groups * GROUP;
         draw += GROUP) {
        uint32_t row[GROUP];
#pragma unroll
        for (uint32_t k = 0; k < GROUP; k++) {
            /* Subsampling leaves the first few hundred words about equally frequent. */
            const float uniform = (float)((draw + k) * 0x9E3779B9U) * 0x1p-32F;
            const uint32_t rank = (uint32_t)exp2f(7 + uniform * fmaxf(octaves - 7, 1));
            row[k] = rank % rows;
        }
        for (int first = 0; first < step.job.stride; first += WARP_SPAN) {
            const lane_columns<WARP, 1> columns(step, first, lane_index());
            float4 values[GROUP][1];
#pragma unroll
            for (int k = 0; k < GROUP; k++) columns.load(step.source, row[k], values[k]);
#pragma unroll
            for (int k = 0; k < GROUP; k++) columns.add_now(row[k], values[k]);
        }
    }
}

/* Launches grow until one takes `seconds`, against which its start costs little. */
static w2v_status measure(int device, const w2v_job &job, double seconds, cudaStream_t &stream,
                          float *&d_tables, double *rate) {
    w2v_gpu gpu;
    const size_t size_bytes = ((size_t)job.rows + BLANK_ROWS) * job.stride * sizeof(float);
    W2V_CHECK(w2v_gpu_describe(device, &gpu));
    W2V_CUDA(cudaSetDevice(device));
    W2V_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    W2V_CUDA(cudaMalloc(&d_tables, size_bytes));
    W2V_CUDA(cudaMemsetAsync(d_tables, 0, size_bytes, stream));
    const unsigned blocks = gpu.multiprocessors * BLOCKS_FOR_EACH_MULTIPROCESSOR;
    w2v_device_step step = {};
    step.job = job;
    step.source = step.sink = d_tables;
    double taken = 0;
    for (unsigned groups = 1; groups <= 1 << 16 && (groups < 4 || taken < seconds); groups *= 2) {
        const double start = w2v_seconds();
        W2V_CHECK(launch(traffic_kernel, blocks, BLOCK_WARPS * WARP, 0, stream, step, groups));
        W2V_CUDA(cudaStreamSynchronize(stream));
        taken = w2v_seconds() - start;
        *rate = (double)blocks * BLOCK_WARPS * groups * GROUP / taken;
    }
    return w2v_ok();
}

w2v_status w2v_gpu_row_rate(int device, const w2v_job *job, double seconds, double *rate) {
    cudaStream_t stream = nullptr;
    float *d_tables = nullptr;
    const w2v_status status = measure(device, *job, seconds, stream, d_tables, rate);
    if (stream) cudaStreamDestroy(stream);
    if (d_tables) cudaFree(d_tables);
    return status;
}
