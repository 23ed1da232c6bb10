/* Computes: Z = A B', G = W+ - (W+ + W-) * sigmoid(Z), A += step G B, B += step G' A, on tensor
 *           cores: f16 operands, f32 sums, and the step applied in f32.
 * Shapes:   A is a tile's 16 hidden vectors; B is its output slots, in panels of 16.
 * Threads:  one block for each tile in flight, which takes a stretch of tiles in turn. Its warps
 *           split the columns, CHUNKS * 16 each, and keep their part of A and of A's gradient in
 *           registers. Only a panel's 16 x 16 scores pass through shared memory.
 * Races:    rows are read past L1 while other blocks add to them; the step cap allows for that.
 *           Additions are atomic, so none is lost.
 * Shape of the launch: w2v_tile_kernel. Reference: tests/reference.c. */
#include "kernels/cuda/operands.cuh"
#include "kernels/cuda/panel.cuh"

enum { CELLS = W2V_TILE * PANEL, NARROW_WARPS = 8, MOST_WARPS = 16 };

/* Followed by each warp's partial scores and staging rows, and then by the listed slots and their
 * crowds. A matrix lies here as its lanes hold it: cell (half * WARP + lane) * 4 + component. */
struct block_memory {
    float4 gradient[CELLS / 4];
    float node_load[CELLS];
    w2v_centre window[W2V_TILE];
    float hidden_squares[MOST_WARPS], output_squares[MOST_WARPS];
};

static __device__ __forceinline__ float block_total(const float *of_warp) {
    float sum = 0;
    for (unsigned warp = 0; warp < blockDim.x / WARP; warp++) sum += of_warp[warp];
    return sum;
}

/* One warp's columns of a tile. */
template <w2v_gpu_kernel KERNEL, bool CBOW> struct tile_step {
    static constexpr int CHUNKS = panel_mover<KERNEL>::CHUNKS;
    const w2v_device_step &step;
    const tile_operands<CBOW> &operands;
    block_memory &memory;
    float4 *partial_scores;
    const panel_mover<KERNEL> &mover;
    float rate;
    int lane, warp;

    __device__ __forceinline__ lane_rows output_rows(int first) const {
        return {{operands.output_row(first + matrix_row(lane, 0)),
                 operands.output_row(first + matrix_row(lane, 1))}};
    }

    __device__ __forceinline__ lane_rows input_rows(int first) const {
        return {{operands.input_row(first + matrix_row(lane, 0)),
                 operands.input_row(first + matrix_row(lane, 1))}};
    }

    /* CBOW: the centres' weights on a panel of input slots. */
    __device__ __forceinline__ half_matrix input_weights(int first) const {
        float_matrix weights;
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const int centre = matrix_row(lane, half);
            weights.row[half] =
                make_float4(operands.input_weight(centre, first + matrix_column(lane, 0)),
                            operands.input_weight(centre, first + matrix_column(lane, 1)),
                            operands.input_weight(centre, first + matrix_column(lane, 2)),
                            operands.input_weight(centre, first + matrix_column(lane, 3)));
        }
        return to_half(weights);
    }

    __device__ __forceinline__ void load_hidden(half_matrix hidden[CHUNKS]) const {
        float_matrix sum[CHUNKS] = {};
        for (int first = 0; first < operands.inputs(); first += PANEL) {
            if (!CBOW) {
                mover.load_words(input_rows(first), sum);
                break;
            }
            float_matrix inputs[CHUNKS];
            mover.load_words(input_rows(first), inputs);
            const half_matrix weights = input_weights(first);
#pragma unroll
            for (int c = 0; c < CHUNKS; c++)
                add_product(sum[c], weights, transposed(to_half(inputs[c])));
        }
        to_operand(sum, hidden, memory.hidden_squares);
    }

    /* Rounds to f16, and leaves the warp's sum of squares in `of_warp` if that is given. */
    __device__ __forceinline__ void to_operand(const float_matrix in[CHUNKS],
                                               half_matrix out[CHUNKS], float *of_warp) const {
        float sum = 0;
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) {
            out[c] = to_half(in[c]);
            sum += squares(in[c]);
        }
        if (!of_warp) return;
        sum = warp_sum(sum);
        if (lane == 0) of_warp[warp] = sum;
    }

    /* By the whole block: adds up the warps' scores of a panel, and turns them into G. */
    __device__ __forceinline__ void differentiate(int first, float &loss, float &terms) const {
        for (int cell = (int)threadIdx.x; cell < CELLS; cell += (int)blockDim.x) {
            const int holder = cell / 4 % WARP, centre = matrix_row(holder, cell / 4 / WARP);
            const int output = matrix_column(holder, cell % 4);
            float score = 0, positive, total;
            for (unsigned w = 0; w < blockDim.x / WARP; w++)
                score += reinterpret_cast<const float *>(partial_scores)[w * CELLS + cell];
            operands.output_weights(centre, first + output, positive, total);
            reinterpret_cast<float *>(memory.gradient)[cell] =
                w2v_logistic(score, positive, total, &loss);
            if (step.job.tree) memory.node_load[centre * PANEL + output] = total;
            terms += total;
        }
    }

    __device__ __forceinline__ float output_step(int first, int output, float length2) const {
        float load = 0;
        for (int centre = 0; step.job.tree && centre < W2V_TILE; centre++)
            load += memory.node_load[centre * PANEL + output];
        return w2v_step_size(&step.job, rate, operands.output_crowd(first + output, load), length2);
    }

    __device__ __forceinline__ void update_inputs(const float_matrix gradient[CHUNKS]) const {
        const float length2 =
            block_total(memory.output_squares) / (float)min(operands.outputs(), (int)PANEL);
        const auto step_of = [&](float crowd) {
            return w2v_step_size(&step.job, w2v_input_rate(&step.job, &operands.tile, rate), crowd,
                                 length2);
        };
        half_matrix columns[CHUNKS];
#pragma unroll
        for (int c = 0; CBOW && c < CHUNKS; c++) columns[c] = transposed(to_half(gradient[c]));
        for (int first = 0; first < operands.inputs(); first += PANEL) {
            const lane_rows rows = input_rows(first);
            float crowds[2];
#pragma unroll
            for (int half = 0; half < 2; half++)
                crowds[half] = rows.of[half] == NO_ROW
                                   ? 1.0F
                                   : operands.crowds[first + matrix_row(lane, half)];
            const half_matrix weights = CBOW ? transposed(input_weights(first)) : half_matrix{};
            mover.add_to_words(rows, crowds, step_of, [&](int c) {
                float_matrix change = {};
                if (CBOW) add_product(change, weights, columns[c]);
                return CBOW ? change : gradient[c];
            });
        }
    }

    __device__ __forceinline__ void run(float &loss, float &terms) const {
        half_matrix hidden[CHUNKS];
        float_matrix gradient[CHUNKS] = {};
        mover.request(output_rows(0));
        load_hidden(hidden);
        for (int first = 0; first < operands.outputs(); first += PANEL) {
            const lane_rows rows = output_rows(first);
            float_matrix loaded[CHUNKS], scores = {};
            half_matrix outputs[CHUNKS];
            mover.receive(rows, loaded);
            to_operand(loaded, outputs, first == 0 ? memory.output_squares : nullptr);
            mover.request(output_rows(first + PANEL));
#pragma unroll
            for (int c = 0; c < CHUNKS; c++) add_product(scores, hidden[c], outputs[c]);
            partial_scores[warp * 2 * WARP + lane] = scores.row[0];
            partial_scores[warp * 2 * WARP + WARP + lane] = scores.row[1];
            __syncthreads();
            differentiate(first, loss, terms);
            __syncthreads();

            const half_matrix g = to_half({{memory.gradient[lane], memory.gradient[WARP + lane]}});
            const half_matrix g_columns = transposed(g);
            const float length2 =
                W2V_DIVIDE(block_total(memory.hidden_squares), (float)operands.tile.count);
            const float steps[2] = {output_step(first, matrix_row(lane, 0), length2),
                                    output_step(first, matrix_row(lane, 1), length2)};
            mover.add(rows, steps, [&](int c) {
                float_matrix change = {};
                add_product(gradient[c], g, transposed(outputs[c]));
                add_product(change, g_columns, transposed(hidden[c]));
                return change;
            });
        }
        update_inputs(gradient);
    }
};

/* Every kernel may use 128 registers a thread. */
template <w2v_gpu_kernel KERNEL, bool CBOW>
static __global__ void __launch_bounds__(MOST_WARPS *WARP, 1)
    tile_kernel(const __grid_constant__ w2v_device_step step) {
    block_memory &memory = *reinterpret_cast<block_memory *>(dynamic_shared_memory());
    float4 *partial_scores = reinterpret_cast<float4 *>(&memory + 1);
    float *staging = reinterpret_cast<float *>(partial_scores + 2 * (size_t)blockDim.x);
    listed_slot *listed =
        reinterpret_cast<listed_slot *>(staging + blockDim.x / WARP * staging_floats(KERNEL));
    const int lane = (int)threadIdx.x % WARP, warp = (int)threadIdx.x / WARP;
    const panel_mover<KERNEL> mover = {step, staging + warp * staging_floats(KERNEL), lane, warp};
    float *crowds = reinterpret_cast<float *>(listed + most_listed_slots(step.job));
    float loss = 0, terms = 0;
    const unit_range units = units_of(step, blockIdx.x);
    for (uint32_t unit = units.begin; unit < units.end; unit++) {
        const w2v_tile tile = w2v_tile_at(&step.job, &step.batch, unit);
        if (tile.count <= 0) continue;
        const tile_operands<CBOW> operands = {
            step.job,      tile,   w2v_nodes_at(&step.job, &step.batch, unit, &tile),
            memory.window, listed, crowds};
        operands.describe();
        const tile_step<KERNEL, CBOW> work = {
            step, operands, memory, partial_scores, mover, w2v_unit_rate(&step.batch, unit),
            lane, warp};
        work.run(loss, terms);
        mover.finish();
        __syncthreads(); /* the next tile overwrites shared memory */
    }
    add_loss(step, loss, terms);
}

template <w2v_gpu_kernel KERNEL> static w2v_kernel shape_of(const w2v_job *job) {
    enum { GRANTED_BYTES = 48 << 10 }; /* by every GPU, unasked; the default kernels need 44 KB */
    const unsigned columns = panel_mover<KERNEL>::CHUNKS * CHUNK;
    const unsigned warps = (job->stride + columns - 1) / columns;
    const size_t shared_bytes = sizeof(block_memory) +
                                sizeof(float) * (CELLS + staging_floats(KERNEL)) * warps +
                                (sizeof(listed_slot) + sizeof(float)) * most_listed_slots(*job);
    if (warps > MOST_WARPS || shared_bytes > GRANTED_BYTES) return {};
    return {job->cbow ? tile_kernel<KERNEL, true> : tile_kernel<KERNEL, false>, warps * WARP, 1,
            shared_bytes};
}

extern "C" w2v_kernel w2v_tile_kernel(const w2v_job *job) {
    switch (job->kernel) {
    case W2V_KERNEL_NARROW: return shape_of<W2V_KERNEL_NARROW>(job);
    case W2V_KERNEL_WIDE: return shape_of<W2V_KERNEL_WIDE>(job);
    case W2V_KERNEL_AHEAD: return shape_of<W2V_KERNEL_AHEAD>(job);
    case W2V_KERNEL_BULK: return shape_of<W2V_KERNEL_BULK>(job);
    default:
        return job->stride <= NARROW_WARPS * 2 * CHUNK ? shape_of<W2V_KERNEL_NARROW>(job)
                                                       : shape_of<W2V_KERNEL_WIDE>(job);
    }
}
