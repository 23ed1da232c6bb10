/* Computes: a phase of kernels/merge.h over a span of rows.
 * Threads:  to aim, one for each column. Otherwise one warp for each row, striding over the grid.
 * Races:    none; it runs on the stream that trains.
 * Launcher: w2v_merge_launch. Reference: the CPU backend. */
#include "kernels/cuda/merge.cuh"

static __global__ void aim_kernel(const __grid_constant__ w2v_replica replica,
                                  w2v_merge_span span) {
    w2v_merge_aim(replica.d_base, span, replica.stride,
                  (int)(blockIdx.x * blockDim.x + threadIdx.x), (int)(gridDim.x * blockDim.x),
                  replica.d_axis);
}

static __device__ float warp_dot(const float *a, const float *b, int stride) {
    float sum = 0;
    for (int d = (int)(threadIdx.x % WARP); d < stride; d += WARP) sum += a[d] * b[d];
    return warp_sum(sum);
}

static __global__ void merge_kernel(const __grid_constant__ w2v_replica replica,
                                    w2v_merge_phase phase, w2v_merge_span span) {
    const size_t warps = gridDim.x * blockDim.x / WARP, end = (size_t)span.first_row + span.count;
    const int lane = (int)(threadIdx.x % WARP), stride = replica.stride;
    const float length2 = warp_dot(replica.d_axis, replica.d_axis, stride) + W2V_TINY_AXIS;
    for (size_t row = span.first_row + (blockIdx.x * blockDim.x + threadIdx.x) / WARP; row < end;
         row += warps) {
        float *values = replica.d_tables + row * stride, *base = replica.d_base + row * stride;
        if (phase == W2V_MERGE_PART)
            w2v_merge_part(values, base, stride, lane, WARP);
        else
            w2v_merge_join(values, base, replica.d_axis,
                           warp_dot(values, replica.d_axis, stride) / length2, span,
                           replica.d_shares[row], replica.workers, stride, lane, WARP);
    }
}

w2v_status w2v_merge_launch(const w2v_replica &replica, w2v_merge_phase phase,
                            w2v_merge_span span) {
    enum { THREADS = 256, MOST_BLOCKS = 4096 };
    if (phase == W2V_MERGE_AIM)
        return launch(aim_kernel, (replica.stride + WARP - 1) / WARP, WARP, 0, replica.stream,
                      replica, span);
    const unsigned blocks = span.count / (THREADS / WARP) + 1;
    return launch(merge_kernel, blocks < MOST_BLOCKS ? blocks : (unsigned)MOST_BLOCKS, THREADS, 0,
                  replica.stream, replica, phase, span);
}
