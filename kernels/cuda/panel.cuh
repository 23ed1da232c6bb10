/* How a warp moves its columns of a panel's 16 rows. The tile kernels differ only in this:
 *
 *   narrow  32 columns for each warp, loaded straight into registers and added from there
 *   wide    the same with 64 columns, and so half the warps
 *   ahead   narrow, but the next panel is copied to shared memory while this one is worked on
 *   bulk    narrow, but changes pass through shared memory, and one instruction adds a row's */
#ifndef W2V_KERNELS_CUDA_PANEL_CUH
#define W2V_KERNELS_CUDA_PANEL_CUH

#include "kernels/cuda/fragment.cuh"

/* Staged rows lie an odd number of chunks apart, so that two of them use different banks. */
enum { PANEL = 16, CHUNK = 16, STAGING_STRIDE = 3 * CHUNK };

static __host__ __device__ constexpr size_t staging_floats(w2v_gpu_kernel kernel) {
    return kernel == W2V_KERNEL_AHEAD || kernel == W2V_KERNEL_BULK ? PANEL * STAGING_STRIDE : 0;
}

/* The two rows of a panel in which a lane holds values; NO_ROW past the panel's end. */
struct lane_rows {
    uint32_t of[2];
};

template <w2v_gpu_kernel KERNEL> struct panel_mover {
    static constexpr int CHUNKS = KERNEL == W2V_KERNEL_WIDE ? 4 : 2;
    const w2v_device_step &step;
    float *staging; /* the warp's own, in shared memory */
    int lane, warp;

    __device__ int first_column() const { return warp * CHUNKS * CHUNK; }
    __device__ int column(int chunk) const {
        return first_column() + chunk * CHUNK + 4 * (lane % 4);
    }
    __device__ bool has(const lane_rows &rows, int half, int chunk) const {
        return rows.of[half] != NO_ROW && first_column() + chunk * CHUNK < step.job.stride;
    }
    __device__ float *staged(int half, int chunk) const {
        return staging + matrix_row(lane, half) * STAGING_STRIDE + chunk * CHUNK + 4 * (lane % 4);
    }

    template <typename Visit> __device__ __forceinline__ void each_quad(Visit visit) const {
#pragma unroll
        for (int chunk = 0; chunk < CHUNKS; chunk++)
#pragma unroll
            for (int half = 0; half < 2; half++) visit(chunk, half);
    }

    /* Missing rows and columns read as zeros. */
    __device__ __forceinline__ void load(const lane_rows &rows, float_matrix out[CHUNKS]) const {
        each_quad([&](int c, int half) {
            out[c].row[half] = has(rows, half, c)
                                   ? load_fresh(source_row(step, rows.of[half]) + column(c))
                                   : make_float4(0, 0, 0, 0);
        });
    }

    /* Visits the rows that make up each of a lane's two words, with subwords. */
    template <typename Visit>
    __device__ __forceinline__ void each_subword(const lane_rows &words, Visit visit) const {
#pragma unroll
        for (int half = 0; half < 2; half++) {
            if (words.of[half] == NO_ROW) continue;
            const uint64_t begin = step.job.part_starts[words.of[half]],
                           end = step.job.part_starts[words.of[half] + 1];
            const float share = W2V_DIVIDE(1.0F, (float)(uint32_t)(end - begin));
#pragma unroll 1
            for (uint64_t at = begin; at < end; at++) visit(half, step.job.parts[at], share);
        }
    }

    /* `load` for input slots. */
    __device__ __forceinline__ void load_words(const lane_rows &words,
                                               float_matrix out[CHUNKS]) const {
        if (!step.job.parts) return load(words, out);
        each_quad([&](int c, int half) { out[c].row[half] = make_float4(0, 0, 0, 0); });
        each_subword(words, [&](int half, uint32_t row, float share) {
#pragma unroll
            for (int c = 0; c < CHUNKS; c++)
                if (has(words, half, c))
                    add_scaled(out[c].row[half], share,
                               load_fresh(source_row(step, row) + column(c)));
        });
    }

    /* `add` for input slots. Their steps follow from the crowds. */
    template <typename Step, typename Change>
    __device__ __forceinline__ void add_to_words(const lane_rows &words, const float crowds[2],
                                                 Step step_of, Change change_of) const {
        if (!step.job.parts) {
            const float steps[2] = {step_of(crowds[0]), step_of(crowds[1])};
            return add(words, steps, change_of);
        }
        float_matrix changes[CHUNKS];
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) changes[c] = change_of(c);
        each_subword(words, [&](int half, uint32_t row, float) {
            const float size = step_of(crowds[half] + step.job.busy[row]);
#pragma unroll
            for (int c = 0; c < CHUNKS; c++)
                if (has(words, half, c))
                    add_to_row(step, row, column(c), size, changes[c].row[half]);
        });
    }

    /* `load` in two halves. A lane stages only what it reads itself, so neither needs a barrier. */
    __device__ __forceinline__ void request(const lane_rows &rows) const {
        each_quad([&](int c, int half) {
            if (KERNEL == W2V_KERNEL_AHEAD && has(rows, half, c))
                load_fresh_later(staged(half, c), source_row(step, rows.of[half]) + column(c));
        });
    }

    __device__ __forceinline__ void receive(const lane_rows &rows, float_matrix out[CHUNKS]) const {
        if (KERNEL != W2V_KERNEL_AHEAD) return load(rows, out);
        await_loads();
        each_quad([&](int c, int half) {
            out[c].row[half] = has(rows, half, c) ? *reinterpret_cast<float4 *>(staged(half, c))
                                                  : make_float4(0, 0, 0, 0);
        });
    }

    /* Adds steps[half] * change_of(chunk).row[half] to the rows. By the whole warp. */
    template <typename Change>
    __device__ __forceinline__ void add(const lane_rows &rows, const float steps[2],
                                        Change change_of) const {
        const bool in_bulk = KERNEL == W2V_KERNEL_BULK && !step.pending.sums;
        if (in_bulk) {
            await_bulk(false);
            __syncwarp();
        }
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) {
            const float_matrix change = change_of(c);
#pragma unroll
            for (int half = 0; half < 2; half++) {
                if (in_bulk)
                    *reinterpret_cast<float4 *>(staged(half, c)) =
                        scaled(steps[half], change.row[half]);
                else if (has(rows, half, c))
                    add_to_row(step, rows.of[half], column(c), steps[half], change.row[half]);
            }
        }
        if (in_bulk) send_staged(rows);
    }

    __device__ __forceinline__ void send_staged(const lane_rows &rows) const {
        publish_for_bulk();
        __syncwarp();
        const int count = min(CHUNKS * CHUNK, step.job.stride - first_column());
#pragma unroll
        for (int half = 0; half < 2; half++)
            if (lane % 4 == 0 && rows.of[half] != NO_ROW)
                add_in_bulk(step.sink + (size_t)rows.of[half] * step.job.stride + first_column(),
                            staged(half, 0), count);
    }

    /* The next tile must see this one's changes, and shared memory must outlast their source. */
    __device__ __forceinline__ void finish() const {
        if (KERNEL == W2V_KERNEL_BULK) await_bulk(true);
    }
};

#endif
