/* Computes: the end of a deterministic round: each touched row gains its fixed-point sum, which is
 *           the same in whatever order the additions came.
 * Threads:  one warp for each touched row, striding over the grid.
 * Races:    none.
 * Launcher: w2v_settle_launch. */
#include "kernels/cuda/quad.cuh"

static __global__ void settle_kernel(const __grid_constant__ w2v_device_step step) {
    const w2v_pending &pending = step.pending;
    const unsigned warps = gridDim.x * blockDim.x / WARP, lane = threadIdx.x % WARP;
    for (unsigned k = (blockIdx.x * blockDim.x + threadIdx.x) / WARP; k < *pending.count;
         k += warps) {
        const size_t row = pending.rows[k];
        for (int column = (int)lane; column < step.job.stride; column += WARP) {
            unsigned long long &sum = pending.sums[row * step.job.stride + pending_place(column)];
            step.sink[row * step.job.stride + column] +=
                (float)(long long)sum * (1 / PENDING_SCALE);
            sum = 0;
        }
        if (lane == 0) pending.touched[row] = 0;
    }
}

extern "C" w2v_status w2v_settle_launch(const w2v_device_step *step, cudaStream_t stream) {
    constexpr int THREADS = 256, MOST_BLOCKS = 1024;
    const unsigned blocks = step->job.rows / 256 + 1;
    W2V_CHECK(launch(settle_kernel, blocks < MOST_BLOCKS ? blocks : (unsigned)MOST_BLOCKS, THREADS,
                     0, stream, *step));
    W2V_CUDA(cudaMemsetAsync(step->pending.count, 0, sizeof(unsigned), stream));
    return w2v_ok();
}
