/* Computes: a phase of kernels/merge.h over a span of rows.
 * Threads:  one warp measures. Otherwise there is one warp for each row, striding over the grid.
 * Races:    none; it runs on the stream that trains.
 * Launcher: w2v_merge_launch. Reference: the CPU backend. */
#include "kernels/cuda/merge.cuh"

static __global__ void measure_kernel(const __grid_constant__ w2v_replica replica,
                                      w2v_merge_span span) {
    float squares = 0;
    for (int k = 0; k < W2V_PROBES; k++) {
        const float *a = replica.d_base + w2v_merge_probe(span, k) * replica.stride;
        const float *b =
            replica.d_base + w2v_merge_probe(span, w2v_probe_partner(k)) * replica.stride;
        float product = 0;
        for (int d = (int)threadIdx.x; d < replica.stride; d += WARP) product += a[d] * b[d];
        product = warp_sum(product);
        squares += product * product;
    }
    if (threadIdx.x == 0) *replica.d_overlap = sqrtf(squares / W2V_PROBES);
}

static __global__ void merge_kernel(const __grid_constant__ w2v_replica replica,
                                    w2v_merge_phase phase, w2v_merge_span span) {
    const size_t warps = gridDim.x * blockDim.x / WARP, end = (size_t)span.first_row + span.count;
    const int lane = (int)(threadIdx.x % WARP), stride = replica.stride;
    const float exposure = span.exposure * (1 + *replica.d_overlap);
    for (size_t row = span.first_row + (blockIdx.x * blockDim.x + threadIdx.x) / WARP; row < end;
         row += warps) {
        float *values = replica.d_tables + row * stride, *base = replica.d_base + row * stride;
        if (phase == W2V_MERGE_PART)
            w2v_merge_part(values, base, stride, lane, WARP);
        else
            w2v_merge_join(values, base,
                           w2v_merge_weight(exposure * replica.d_shares[row], replica.replicas),
                           stride, lane, WARP);
    }
}

w2v_status w2v_merge_launch(const w2v_replica &replica, w2v_merge_phase phase,
                            w2v_merge_span span) {
    constexpr int THREADS = 256, MOST_BLOCKS = 4096;
    if (phase == W2V_MERGE_MEASURE)
        return launch(measure_kernel, 1, WARP, 0, replica.stream, replica, span);
    const unsigned blocks = span.count / (THREADS / WARP) + 1;
    return launch(merge_kernel, blocks < MOST_BLOCKS ? blocks : (unsigned)MOST_BLOCKS, THREADS, 0,
                  replica.stream, replica, phase, span);
}
