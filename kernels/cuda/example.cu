/* Computes: for each example, dot products, sigmoid gradients, and their atomic sums into every
 *           row, all in f32.
 * Shapes:   a hidden vector from the example's input rows, against its labelled output rows.
 * Threads:  one warp for each example in flight, which takes a stretch of examples in turn.
 *           Each lane holds four columns of every 128.
 * Races:    rows are read past L1 while other warps add to them; the step cap allows for that.
 * Shape of the launch: w2v_example_kernel. Reference: tests/reference.c. */
#include "kernels/cuda/quad.cuh"

constexpr int BLOCK_WARPS = 4;

/* A row in the registers of a warp. */
template <int SPANS> struct warp_row {
    float4 part[SPANS];

    __device__ static lane_columns<WARP, SPANS> columns(const w2v_device_step &step) {
        return {step, 0, lane_index()};
    }

    __device__ __forceinline__ static warp_row load(const w2v_device_step &step, uint32_t row) {
        warp_row loaded;
        columns(step).load(step.source, row, loaded.part);
        return loaded;
    }

    __device__ __forceinline__ void add_to(const w2v_device_step &step, uint32_t row,
                                           float scale) const {
        warp_row change = {};
        change.add(scale, *this);
        columns(step).add(row, change.part);
    }

    __device__ __forceinline__ void add(float scale, const warp_row &other) {
#pragma unroll
        for (int s = 0; s < SPANS; s++) add_scaled(part[s], scale, other.part[s]);
    }

    __device__ __forceinline__ float lane_dot(const warp_row &other) const {
        float sum = 0;
#pragma unroll
        for (int s = 0; s < SPANS; s++) sum += dot(part[s], other.part[s]);
        return sum;
    }
};

template <int SPANS>
static __device__ __forceinline__ void train_example(const w2v_device_step &step, uint32_t unit,
                                                     float &loss, float &terms) {
    const w2v_job *job = &step.job;
    const w2v_example example = w2v_example_at(job, &step.batch, unit);
    const float rate = w2v_unit_rate(&step.batch, unit);
    warp_row<SPANS> hidden = {}, gradient = {};
    for (int k = 0; k < example.input_count; k++) {
        const w2v_parts parts = w2v_parts_of(job, example.inputs + k);
        for (int p = 0; p < parts.count; p++)
            hidden.add(example.input_weight / (float)parts.count,
                       warp_row<SPANS>::load(step, parts.rows[p]));
    }
    const float hidden_length2 = warp_sum(hidden.lane_dot(hidden));

    float output_squares = 0;
    for (int term = 0; term < example.terms; term++) {
        const uint32_t row = w2v_term_row(job, &example, term);
        const warp_row<SPANS> output = warp_row<SPANS>::load(step, row);
        const float size = w2v_step_size(job, rate, job->limits[row], 1, hidden_length2);
        const float score =
            warp_sum(hidden.lane_dot(output)) + w2v_term_offset(job, &example, term);
        const float g = w2v_logistic(score, w2v_term_label(&example, term), 1, &loss);
        output_squares += output.lane_dot(output);
        gradient.add(g, output);
        hidden.add_to(step, row, size * g);
    }
    terms += (float)example.terms;

    const float output_length2 = warp_sum(output_squares) / (float)example.terms;
    for (int k = 0; k < example.input_count; k++) {
        const w2v_parts parts = w2v_parts_of(job, example.inputs + k);
        for (int p = 0; p < parts.count; p++) {
            const float size = w2v_step_size(job, rate, job->limits[parts.rows[p]],
                                             w2v_example_input_load(&example), output_length2);
            gradient.add_to(step, parts.rows[p], size * example.input_weight);
        }
    }
}

template <int SPANS>
static __global__ void __launch_bounds__(BLOCK_WARPS *WARP, 1)
    example_kernel(const __grid_constant__ w2v_device_step step) {
    float loss = 0, terms = 0;
    each_unit(step, blockIdx.x * BLOCK_WARPS + threadIdx.x / WARP, gridDim.x * BLOCK_WARPS,
              [&](uint32_t unit, uint32_t) { train_example<SPANS>(step, unit, loss, terms); });
    add_loss(step, loss / WARP, terms / WARP); /* every lane has counted the same */
}

extern "C" w2v_kernel w2v_example_kernel(const w2v_job *job) {
    return {job->stride <= WARP_SPAN       ? example_kernel<1>
            : job->stride <= 3 * WARP_SPAN ? example_kernel<3>
                                           : example_kernel<W2V_MAX_DIM / WARP_SPAN>,
            BLOCK_WARPS * WARP,
            BLOCK_WARPS,
            0,
            {}};
}
