/* How a warp moves its columns of a panel, which is 16 table rows. It has one or two spans of 32.
 *
 * It holds them transposed, as matrices whose columns are the panel's rows. The eight lanes of one
 * `member` then cover 128 consecutive bytes of a table row. The table's columns come out shuffled,
 * which does no harm: a dot product ignores their order, and results go back in the same one. */
#ifndef W2V_KERNELS_CUDA_PANEL_CUH
#define W2V_KERNELS_CUDA_PANEL_CUH

#include "kernels/cuda/fragment.cuh"
#include "kernels/cuda/quad.cuh"

constexpr int PANEL = 16, SPAN_CHUNKS = 2, SPAN_COLUMNS = SPAN_CHUNKS * 16;

template <int SPANS> struct panel_columns {
    static constexpr int CHUNKS = SPANS * SPAN_CHUNKS;
    float_matrix chunk[CHUNKS];

    /* This lane's columns of the panel's row matrix_column(k), times `scale`. */
    __device__ __forceinline__ void get_row(int k, float scale, float4 (&quads)[SPANS]) const {
#pragma unroll
        for (int s = 0; s < SPANS; s++) {
            const float_matrix &low = chunk[2 * s], &high = chunk[2 * s + 1];
            quads[s] = scaled(
                scale, make_float4(low.at[0][k], low.at[1][k], high.at[0][k], high.at[1][k]));
        }
    }

    __device__ __forceinline__ void set_row(int k, const float4 (&quads)[SPANS]) {
#pragma unroll
        for (int s = 0; s < SPANS; s++) {
            float_matrix &low = chunk[2 * s], &high = chunk[2 * s + 1];
            low.at[0][k] = quads[s].x;
            low.at[1][k] = quads[s].y;
            high.at[0][k] = quads[s].z;
            high.at[1][k] = quads[s].w;
        }
    }

    /* Adds stored * b', where `stored` is the warp's columns of another panel. */
    __device__ __forceinline__ void add_stored(const stored_matrix *stored, const half_matrix &b) {
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) add_product(chunk[c], load_left<AS_STORED>(stored[c]), b);
    }

    __device__ __forceinline__ void store_at(stored_matrix *stored) const {
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) store(stored[c], chunk[c]);
    }
};

/* Every call is by the whole warp. Lane l speaks for the panel's row l % 16: it passes that row's
 * number in the tables, or a blank row's, and whatever else belongs to the row. */
template <int SPANS> struct panel_mover {
    using panel = panel_columns<SPANS>;
    const w2v_device_step &step;
    lane_columns<WARP / 4, SPANS> columns;

    __device__ panel_mover(const w2v_device_step &of, int first_column)
        : step(of), columns(of, first_column, (int)(threadIdx.x % WARP / 4)) {}

    template <typename T> static __device__ __forceinline__ T of_row(T own, int k) {
        return __shfl_sync(~0U, own, matrix_column(k));
    }

    __device__ __forceinline__ panel load(uint32_t row) const {
        panel loaded;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            float4 quads[SPANS];
            columns.load(step.source, of_row(row, k), quads);
            loaded.set_row(k, quads);
        }
        return loaded;
    }

    __device__ __forceinline__ void add(uint32_t row, float size, const panel &change) const {
        float4 quads[SPANS];
        if (step.pending.sums) {
#pragma unroll
            for (int k = 0; k < 4; k++)
                change.get_row(k, of_row(size, k), quads), columns.add_later(of_row(row, k), quads);
        } else {
#pragma unroll
            for (int k = 0; k < 4; k++)
                change.get_row(k, of_row(size, k), quads), columns.add_now(of_row(row, k), quads);
        }
    }

    /* ---- Subwords. The panel of the words' first parts is moved, then that of their second... */

    struct word_parts {
        const uint32_t *rows;
        uint32_t blank;
        int count, most; /* of this lane's word, and of any in the panel */

        __device__ uint32_t row(int part) const { return part < count ? rows[part] : blank; }
    };

    __device__ __forceinline__ word_parts parts_of(uint32_t word) const {
        const w2v_parts parts =
            word >= step.job.rows ? w2v_parts{nullptr, 0} : w2v_subword_parts(&step.job, word);
        int most = parts.count;
#pragma unroll
        for (int distance = PANEL / 2; distance > 0; distance /= 2)
            most = max(most, __shfl_xor_sync(~0U, most, distance));
        return {parts.rows, blank_row(step), parts.count, most};
    }

    /* The means of the words' parts. */
    __device__ __forceinline__ panel load_composed(uint32_t word) const {
        constexpr int AT_ONCE = SPANS == 1 ? 4 : 2; /* panels whose loads are in flight together */
        const word_parts parts = parts_of(word);
        panel sum = {};
#pragma unroll 1
        for (int first = 0; first < parts.most; first += AT_ONCE) {
            panel loaded[AT_ONCE];
#pragma unroll
            for (int p = 0; p < AT_ONCE; p++) loaded[p] = load(parts.row(first + p));
#pragma unroll
            for (int p = 0; p < AT_ONCE; p++)
#pragma unroll
                for (int c = 0; c < panel::CHUNKS; c++)
                    each_cell([&](int half, int k) {
                        sum.chunk[c].at[half][k] += loaded[p].chunk[c].at[half][k];
                    });
        }
        const float share = W2V_DIVIDE(1.0F, (float)max(parts.count, 1));
#pragma unroll
        for (int k = 0; k < 4; k++) {
            float4 quads[SPANS];
            sum.get_row(k, of_row(share, k), quads);
            sum.set_row(k, quads);
        }
        return sum;
    }

    /* Adds the change to every part, by `step_of` that part's row. The warp's second half works out
     * every second part's step. */
    template <typename Step>
    __device__ __forceinline__ void add_to_parts(uint32_t word, Step step_of,
                                                 const panel &change) const {
        const word_parts parts = parts_of(word);
#pragma unroll 1
        for (int first = 0; first < parts.most; first += 2) {
            const uint32_t row = parts.row(first + lane_index() / PANEL);
            const float size = step_of(row);
            add(row, size, change);
            add(__shfl_xor_sync(~0U, row, PANEL), __shfl_xor_sync(~0U, size, PANEL), change);
        }
    }
};

#endif
