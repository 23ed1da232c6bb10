/* Computes: a phase of kernels/merge.h over a span of rows.
 * Threads:  one warp for each row, striding over the grid; lanes take the columns in turn.
 * Races:    none; it runs on the stream that trains.
 * Launcher: w2v_merge_launch. Reference: the CPU backend. */
#include "kernels/cuda/merge.cuh"

static __global__ void merge_kernel(const __grid_constant__ w2v_replica replica,
                                    w2v_merge_phase phase, w2v_merge_span span) {
    const size_t warps = gridDim.x * blockDim.x / WARP, end = (size_t)span.first_row + span.count;
    for (size_t row = span.first_row + (blockIdx.x * blockDim.x + threadIdx.x) / WARP; row < end;
         row += warps) {
        const float weight = w2v_merge_weight(span.pull * replica.d_shares[row], replica.workers);
        for (size_t at = row * replica.stride + threadIdx.x % WARP; at < (row + 1) * replica.stride;
             at += WARP)
            w2v_merge_value(phase, weight, replica.d_tables + at, replica.d_base + at);
    }
}

w2v_status w2v_merge_launch(const w2v_replica &replica, w2v_merge_phase phase,
                            w2v_merge_span span) {
    enum { THREADS = 256, MOST_BLOCKS = 4096 };
    const unsigned blocks = span.count / (THREADS / WARP) + 1;
    return launch(merge_kernel, blocks < MOST_BLOCKS ? blocks : (unsigned)MOST_BLOCKS, THREADS, 0,
                  replica.stream, replica, phase, span);
}
