/* Computes: one round of full softmax, as kernels/softmax.h lays it out, with the products by
 *           cuBLAS.
 * Threads:  one warp for each centre, or for each output row; lanes take the columns in turn.
 * Races:    none on reading, since each kernel waits for the last. Scattered sums are atomic.
 * Launcher: w2v_softmax_launch. Reference: tests/reference.c. */
#include "kernels/cuda/softmax.cuh"

#include "kernels/cuda/quad.cuh"

constexpr int BLOCK_WARPS = 4, SCORE_BYTES = 512 << 20;

/* What every kernel here is given. `first` and `size` are the words of the present block. */
struct round_state {
    w2v_device_step step;
    w2v_softmax_memory memory;
    uint32_t first, size;
};

static __device__ __forceinline__ size_t warp_index() {
    return (size_t)blockIdx.x * BLOCK_WARPS + threadIdx.x / WARP;
}

static __device__ __forceinline__ void add_vector(const w2v_device_step &step, uint32_t row,
                                                  float scale, const float *vector) {
    for (int first = 0; first < step.job.stride; first += WARP_SPAN) {
        const lane_columns<WARP, 1> columns(step, first, lane_index());
        float4 quad[1];
        columns.load(vector, 0, quad);
        columns.add(row, {scaled(scale, *quad)});
    }
}

static __global__ void gather_kernel(const __grid_constant__ round_state s) {
    const w2v_job *job = &s.step.job;
    const size_t c = warp_index();
    const uint32_t *token;
    const w2v_centre centre = w2v_round_centre(job, &s.step.batch, s.step.round, c, &token);
    const w2v_gathered found = w2v_softmax_gather(
        job, s.step.source, &centre, token, lane_index(), WARP,
        s.memory.hidden + c * w2v_hidden_stride(job), s.memory.gradient + c * job->stride);
    for (int offset = centre.first + lane_index(); offset <= centre.last; offset += WARP) {
        const uint32_t word = w2v_token_word(token[offset]);
        atomicAdd(s.memory.load + word,
                  w2v_to_fixed(w2v_input_weight(job, &centre, offset) * centre.pairs));
        atomicAdd(s.memory.load + job->output_base + word,
                  w2v_to_fixed(w2v_target_weight(job, &centre, offset)));
    }
    const float hidden_squares = warp_sum(found.hidden_squares),
                target_squares = warp_sum(found.target_squares);
    add_loss(s.step, -found.target_scores, centre.pairs / WARP);
    if (lane_index() != 0) return;
    s.memory.pairs[c] = centre.pairs;
    atomicAdd(&s.memory.totals->pairs, w2v_to_fixed(centre.pairs));
    atomicAdd(&s.memory.totals->hidden_squares, w2v_to_fixed(hidden_squares));
    atomicAdd(&s.memory.totals->target_squares, w2v_to_fixed(target_squares));
}

static __global__ void measure_kernel(const __grid_constant__ round_state s) {
    const size_t c = warp_index();
    const float *z = s.memory.scores + c * s.memory.block;
    float max = z[0], sum = 0;
    for (uint32_t v = lane_index(); v < s.size; v += WARP) max = fmaxf(max, z[v]);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        max = fmaxf(max, __shfl_xor_sync(~0U, max, distance));
    for (uint32_t v = lane_index(); v < s.size; v += WARP) sum += w2v_exp_negative(max - z[v]);
    const w2v_exp_sum part = {max, warp_sum(sum)};
    if (lane_index() == 0)
        s.memory.sums[c] = s.first == 0 ? part : w2v_exp_sum_join(s.memory.sums[c], part);
}

static __global__ void expect_kernel(const __grid_constant__ round_state s) {
    const size_t c = warp_index();
    const float pairs = s.memory.pairs[c],
                log_sum = s.memory.sums[c].max + logf(s.memory.sums[c].sum);
    float *z = s.memory.scores + c * s.memory.block;
    for (uint32_t v = lane_index(); v < s.size; v += WARP)
        z[v] = -pairs * w2v_exp_negative(fabsf(log_sum - z[v]));
    if (s.first == 0) add_loss(s.step, pairs * log_sum / WARP, 0);
}

static __global__ void apply_kernel(const __grid_constant__ round_state s) {
    const w2v_job *job = &s.step.job;
    if (warp_index() >= s.size) return;
    const uint32_t word = s.first + (uint32_t)warp_index(), row = job->output_base + word;
    const float *change = s.memory.changes + warp_index() * w2v_hidden_stride(job);
    const float step =
        w2v_softmax_step(job, s.memory.totals, w2v_round_rate(job, &s.step.batch, s.step.round),
                         row, w2v_from_fixed(s.memory.load[row]) - change[job->stride]);
    if (lane_index() == 0) s.memory.steps[word] = step;
    add_vector(s.step, row, step, change);
}

static __global__ void scatter_kernel(const __grid_constant__ round_state s) {
    const w2v_job *job = &s.step.job;
    const size_t c = warp_index();
    const float rate = w2v_round_rate(job, &s.step.batch, s.step.round);
    const uint32_t *token;
    const w2v_centre centre = w2v_round_centre(job, &s.step.batch, s.step.round, c, &token);
    for (int offset = centre.first; offset <= centre.last; offset++) {
        const uint32_t word = w2v_token_word(token[offset]);
        const float in = w2v_input_weight(job, &centre, offset),
                    out = w2v_target_weight(job, &centre, offset);
        if (in > 0)
            add_vector(s.step, word,
                       in * w2v_softmax_step(job, s.memory.totals, rate, word,
                                             w2v_from_fixed(s.memory.load[word])),
                       s.memory.gradient + c * job->stride);
        if (out > 0)
            add_vector(s.step, job->output_base + word, out * s.memory.steps[word],
                       s.memory.hidden + c * w2v_hidden_stride(job));
    }
}

w2v_softmax_memory w2v_softmax_lay_out(const w2v_job *job, device_arrays *layout) {
    const size_t centres = w2v_round_centres(job), width = w2v_hidden_stride(job);
    const size_t most =
        job->score_block ? job->score_block : SCORE_BYTES / sizeof(float) / (centres + width);
    const size_t block = ((most < job->words ? most : job->words) + 3) / 4 * 4;
    return {block,
            layout->take<w2v_fixed>(job->rows),
            layout->take<w2v_round_totals>(1),
            layout->take<float>(job->words),
            layout->take<float>(centres * width),
            layout->take<float>(centres * job->stride),
            layout->take<float>(centres),
            layout->take<w2v_exp_sum>(centres),
            layout->take<float>(centres * block),
            layout->take<float>(block * width)};
}

w2v_status w2v_softmax_launch(const w2v_device_step *step, const w2v_softmax_memory *memory,
                              cublasHandle_t blas, cudaStream_t stream) {
    const w2v_job *job = &step->job;
    const size_t centres = w2v_round_centres(job), width = w2v_hidden_stride(job),
                 stride = job->stride, block = memory->block;
    round_state s = {*step, *memory, 0, 0};
    const auto run = [&](void (*kernel)(round_state), size_t warps) {
        return launch(kernel, (unsigned)((warps + BLOCK_WARPS - 1) / BLOCK_WARPS),
                      BLOCK_WARPS * WARP, 0, stream, s);
    };
    const auto select_block = [&](size_t first, bool compute) {
        s.first = (uint32_t)first;
        s.size = (uint32_t)(job->words - first < block ? job->words - first : block);
        if (!compute) return w2v_ok();
        return w2v_cublas_multiply(
            blas, centres, s.size, stride, {memory->hidden, width, false},
            {step->source + (job->output_base + first) * stride, stride, true}, 0, memory->scores,
            block);
    };
    W2V_CUDA(cudaMemsetAsync(memory->load, 0, job->rows * sizeof(w2v_fixed), stream));
    W2V_CUDA(cudaMemsetAsync(memory->totals, 0, sizeof(w2v_round_totals), stream));
    W2V_CHECK(run(gather_kernel, centres));
    for (size_t first = 0; first < job->words; first += block) {
        W2V_CHECK(select_block(first, true));
        W2V_CHECK(run(measure_kernel, centres));
    }
    for (size_t first = 0; first < job->words; first += block) {
        /* A single block's scores are still there. */
        W2V_CHECK(select_block(first, block < job->words));
        W2V_CHECK(run(expect_kernel, centres));
        W2V_CHECK(
            w2v_cublas_multiply(blas, centres, stride, s.size, {memory->scores, block, false},
                                {step->source + (job->output_base + first) * stride, stride, false},
                                1, memory->gradient, stride));
        W2V_CHECK(w2v_cublas_multiply(blas, s.size, width, centres, {memory->scores, block, true},
                                      {memory->hidden, width, false}, 0, memory->changes, width));
        W2V_CHECK(run(apply_kernel, s.size));
    }
    return run(scatter_kernel, centres);
}
