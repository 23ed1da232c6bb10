/* Computes: the starting values of input rows, from cuRAND's Philox. Row r is subsequence r, so
 *           the host's generator gives the same bits.
 * Threads:  one for every four columns, striding over the grid. Padding stays zero.
 * Races:    none.
 * Launcher: w2v_randomize_launch. Reference: the CPU backend. */
#include "kernels/cuda/launch.cuh"

#include <curand_kernel.h>

static __global__ void randomize_kernel(const __grid_constant__ w2v_job job, float *tables,
                                        uint32_t first_row, uint32_t count, uint64_t seed) {
    const size_t quads = (job.dim + 3) / 4, threads = (size_t)gridDim.x * blockDim.x;
    for (size_t at = (size_t)blockIdx.x * blockDim.x + threadIdx.x; at < count * quads;
         at += threads) {
        const size_t row = first_row + at / quads;
        const int column = 4 * (int)(at % quads);
        curandStatePhilox4_32_10_t generator;
        curand_init(seed, row, column, &generator);
        const uint4 drawn = curand4(&generator);
        const uint32_t bits[4] = {drawn.x, drawn.y, drawn.z, drawn.w};
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (column + i < job.dim)
                tables[row * job.stride + column + i] = w2v_initial_value(&job, bits[i]);
    }
}

extern "C" w2v_status w2v_randomize_launch(const w2v_job *job, float *d_tables, uint32_t first_row,
                                           uint32_t count, uint64_t seed, cudaStream_t stream) {
    constexpr int THREADS = 256, MOST_BLOCKS = 4096;
    const size_t blocks = (size_t)count * job->stride / 4 / THREADS + 1;
    return launch(randomize_kernel, blocks < MOST_BLOCKS ? (unsigned)blocks : (unsigned)MOST_BLOCKS,
                  THREADS, 0, stream, *job, d_tables, first_row, count, seed);
}
