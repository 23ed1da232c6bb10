/* Turning a run into the operands of its step. This is where the objectives differ.
 *
 * A run's slots are its input rows, its noise rows and its targets, which are listed in shared
 * memory, and then each tile's tree nodes. Its outputs are trained in groups of a few panels. A
 * block is one panel against one tile, and only the blocks that have a weight are computed. */
#ifndef W2V_KERNELS_CUDA_OPERANDS_CUH
#define W2V_KERNELS_CUDA_OPERANDS_CUH

#include "kernels/cuda/panel.cuh"

/* A w2v_centre, ready for arithmetic. */
struct alignas(16) centre_window {
    float first, last, scale, pairs;
};

struct alignas(8) listed_slot {
    uint32_t row;
    float load; /* the slot's loss terms, summed over the centres */
};

struct alignas(16) slot_pair {
    listed_slot of[2];
};

static __host__ __device__ inline int panels_for(unsigned slots) {
    return (int)((slots + PANEL - 1) / PANEL);
}

static __host__ __device__ inline int sampled_outputs(const w2v_job &job, bool cbow,
                                                      const w2v_run &run) {
    return job.sampled ? job.shared + (cbow ? run.count : run.end - run.begin) : 0;
}

/* Whether the centres of a tile have any of the band's slots [first, first + PANEL) in their
 * window. */
static __host__ __device__ inline bool band_meets(const w2v_run &run, int first, int tile) {
    const int distance = run.begin + first - tile * W2V_TILE;
    return tile * W2V_TILE < run.count && distance < W2V_TILE + run.right &&
           distance > -PANEL - run.left;
}

/* The same for a panel of the noise rows and targets. */
static __host__ __device__ inline bool sampled_meet(const w2v_job &job, bool cbow,
                                                    const w2v_run &run, int first, int tile) {
    const int centre = tile * W2V_TILE, target = first - job.shared;
    if (centre >= run.count) return false;
    if (target < 0) return true;
    return cbow ? target - centre < W2V_TILE && centre - target < PANEL
                : band_meets(run, target, tile);
}

/* Consecutive outputs: of the noise rows and targets, or of one tile's nodes. */
struct output_group {
    int first, count;
    uint32_t blocks; /* a bit for each that has a weight, panel by panel */
    bool has_nodes;
    w2v_tile_nodes tree;

    /* Nodes meet one tile, so a panel has one bit. Otherwise it has one for each tile. */
    __device__ int panel_of(unsigned block) const {
        return (int)(has_nodes ? block : block / W2V_RUN_TILES);
    }
    __device__ int tile_of(unsigned block) const {
        return (int)(has_nodes ? (unsigned)tree.first_centre / W2V_TILE : block % W2V_RUN_TILES);
    }
    /* As bits, counted from tile_of(0). */
    __device__ uint32_t tiles_of_panel(int index) const {
        return has_nodes ? 1 : blocks >> index * W2V_RUN_TILES & 0xfU;
    }
    __device__ uint32_t blocks_of_tile(int tile) const {
        return has_nodes ? (tile == tile_of(0) ? blocks : 0) : blocks & 0x11111111U << tile;
    }

    /* Where the block's G is kept. */
    __device__ int place_of(unsigned block) const { return __popc(blocks & ((1U << block) - 1)); }
};

template <bool CBOW> struct run_operands {
    const w2v_job &job;
    w2v_run run; /* with its margins, whose slots get the blank row if no window reaches them */
    uint32_t blank;
    /* These are in shared memory. */
    centre_window *windows; /* [W2V_RUN] */
    uint32_t *rows;         /* of the listed slots */
    float *row_loads;       /* the loads of all listed slots with the same row */

    __device__ int band() const { return run.end - run.begin; }
    __device__ int inputs() const { return CBOW ? band() : run.count; }
    __device__ int first_output() const { return panels_for(inputs()) * PANEL; }
    __device__ int sampled() const { return sampled_outputs(job, CBOW, run); }
    __device__ int slots() const { return first_output() + panels_for(sampled()) * PANEL; }

    __device__ uint32_t output_row(const output_group &group, int index) const {
        if (!group.has_nodes) return rows[first_output() + group.first + index];
        return index < group.count ? group.tree.nodes[group.first + index].row : blank;
    }

    /* w2v_window_weight without a branch, and zero beyond the centre's reach. Of its two lines,
     * that of the other side lies above 1. */
    __device__ __forceinline__ float window_weight(const centre_window &centre,
                                                   float offset) const {
        const float weight = CBOW ? 1.0F
                                  : fminf(offset * job.left_fall + (1 + job.left_fall),
                                          (1 + job.right_fall) - offset * job.right_fall);
        return offset >= centre.first && offset <= centre.last && offset != 0 ? weight : 0.0F;
    }

    __device__ __forceinline__ float target_weight(const centre_window &centre,
                                                   float offset) const {
        return CBOW ? (offset == 0 ? centre.pairs : 0.0F) : window_weight(centre, offset);
    }

    /* CBOW: the shares of a panel of input slots in a tile's hidden vectors. The slots are the
     * matrix's rows, or else its columns. */
    template <bool SLOTS_AS_ROWS>
    __device__ __forceinline__ half_matrix input_weights(int first, int tile) const {
        const int row = matrix_row(0), column = matrix_column(0);
        const auto corner = (float)(run.begin + first - tile * W2V_TILE +
                                    (SLOTS_AS_ROWS ? row - column : column - row));
        float_matrix weights;
        each_cell([&](int half, int k) {
            const centre_window centre =
                windows[tile * W2V_TILE + (SLOTS_AS_ROWS ? matrix_column(k) : matrix_row(half))];
            const auto shift = (float)cell_shift(half, k);
            weights.at[half][k] =
                centre.scale * window_weight(centre, corner + (SLOTS_AS_ROWS ? shift : -shift));
        });
        return to_half(weights);
    }

    /* W+ and W+ + W- of a block. Its rows are the panel of outputs from `first` on, and its columns
     * the tile's centres. */
    __device__ __forceinline__ void output_weights(const output_group &group, int first, int tile,
                                                   float_matrix &positive,
                                                   float_matrix &total) const {
        positive = total = {};
        if (group.has_nodes) return node_weights(group, first, positive, total);
        centre_window centres[4];
#pragma unroll
        for (int k = 0; k < 4; k++) centres[k] = windows[tile * W2V_TILE + matrix_column(k)];
        const int first_centre = tile * W2V_TILE + matrix_column(0);
        const int target = group.first + first - job.shared;
        if (target > -PANEL) {
            const auto corner =
                (float)((CBOW ? 0 : run.begin) + target + matrix_row(0) - first_centre);
            each_cell([&](int half, int k) {
                positive.at[half][k] = total.at[half][k] =
                    target_weight(centres[k], corner + (float)cell_shift(half, k));
            });
        }
        /* Where a noise row shares a panel with targets, it lies before any window's reach. */
        if (target < 0) {
            const float share = w2v_noise_weight(&job);
            const float shares[2] = {target + matrix_row(0) < 0 ? share : 0,
                                     target + matrix_row(1) < 0 ? share : 0};
            each_cell(
                [&](int half, int k) { total.at[half][k] += centres[k].pairs * shares[half]; });
        }
    }

    /* By the whole block. `listed` is room for a while, until add_up_row_loads has run. */
    __device__ __forceinline__ void describe(listed_slot *listed) const {
        for (int i = (int)threadIdx.x; i < W2V_RUN; i += (int)blockDim.x) {
            const w2v_centre centre = w2v_centre_at(&job, &run, i);
            windows[i] = {(float)centre.first, (float)centre.last, centre.scale, centre.pairs};
        }
        __syncthreads();
        const float pairs =
            warp_sum(windows[lane_index()].pairs + windows[WARP + lane_index()].pairs);
        for (int slot = (int)threadIdx.x; slot < slots(); slot += (int)blockDim.x) {
            listed[slot] = describe_slot(slot, pairs);
            rows[slot] = listed[slot].row;
        }
        __syncthreads();
    }

    /* By the whole block. `row_loads` may be read after the caller's next barrier. Inputs and
     * outputs lie in different tables, so each side is compared only with itself. Both fill whole
     * panels, and a thread takes two slots, which halves the loads. */
    __device__ __forceinline__ void add_up_row_loads(const listed_slot *listed) const {
        const auto *pairs = reinterpret_cast<const slot_pair *>(listed);
        const int outputs = first_output() / 2, all = slots() / 2;
        for (int index = (int)threadIdx.x; index < all; index += (int)blockDim.x) {
            const slot_pair own = pairs[index];
            float sums[2] = {};
#pragma unroll 1
            for (int first = index < outputs ? 0 : outputs;
                 first < (index < outputs ? outputs : all); first += PANEL / 2)
#pragma unroll
                for (int k = 0; k < PANEL / 2; k++) {
                    const slot_pair others = pairs[first + k];
#pragma unroll
                    for (const listed_slot &other : others.of)
#pragma unroll
                        for (int i = 0; i < 2; i++)
                            if (other.row == own.of[i].row) sums[i] += other.load;
                }
            row_loads[(size_t)2 * index] = sums[0];
            row_loads[(size_t)2 * index + 1] = sums[1];
        }
    }

  private:
    /* By how much a cell's row, less its column, exceeds that of the lane's first cell. */
    __device__ static constexpr int cell_shift(int half, int k) {
        return 8 * half - k % 2 - 8 * (k / 2);
    }

    /* The weights of a tile's centres on the panel of its targets from `first` on, in code order.
     * Past the last target they are of no account. */
    __device__ __forceinline__ half_matrix sorted_target_weights(const w2v_tile_nodes &tree,
                                                                 int first) const {
        const int first_centre = tree.first_centre + matrix_row(0);
        float offsets[4];
#pragma unroll
        for (int k = 0; k < 4; k++)
            offsets[k] = (float)(tree.first_target +
                                 (int)tree.order[min(first + matrix_column(k), tree.targets - 1)] -
                                 first_centre);
        float_matrix weights;
        each_cell([&](int half, int k) {
            weights.at[half][k] =
                target_weight(windows[first_centre + 8 * half], offsets[k] - (float)(8 * half));
        });
        return to_half(weights);
    }

    /* A node's weight is the sum of its targets', which is a product with a matrix of ones and
     * zeros. */
    __device__ __forceinline__ void node_weights(const output_group &group, int first,
                                                 float_matrix &positive,
                                                 float_matrix &total) const {
        w2v_node nodes[2] = {};
#pragma unroll
        for (int half = 0; half < 2; half++)
            if (first + matrix_row(half) < group.count)
                nodes[half] = group.tree.nodes[group.first + first + matrix_row(half)];
#pragma unroll 1
        for (int target = 0; target < group.tree.targets; target += PANEL) {
            const auto has_some = [&](const w2v_node &node) {
                return (int)node.begin < target + PANEL && (int)node.end > target;
            };
            if (!__ballot_sync(~0U, has_some(nodes[0]) || has_some(nodes[1]))) continue;
            float_matrix below, with_label_1;
            each_cell([&](int half, int k) {
                const int place = target + matrix_column(k);
                below.at[half][k] =
                    place >= (int)nodes[half].begin && place < (int)nodes[half].end ? 1.0F : 0.0F;
                with_label_1.at[half][k] =
                    place < (int)nodes[half].middle ? below.at[half][k] : 0.0F;
            });
            const half_matrix weights = sorted_target_weights(group.tree, target);
            add_product(total, to_half(below), weights);
            add_product(positive, to_half(with_label_1), weights);
        }
    }

    /* `pairs` are those of the whole run. */
    __device__ __forceinline__ listed_slot describe_slot(int slot, float pairs) const {
        const int output = slot - first_output();
        const bool is_input = output < 0;
        if (!is_input && output < job.shared)
            return {job.output_base + run.noise[output], pairs * w2v_noise_weight(&job)};
        const int index = is_input ? slot : output - job.shared;
        if (index >= (is_input == CBOW ? band() : run.count)) return {blank, 0};
        const uint32_t base = is_input ? 0 : job.output_base;
        const float terms = is_input ? job.input_terms : 1.0F;
        if (is_input != CBOW)
            return {base + w2v_token_word(run.centres[index]), windows[index].pairs * terms};
        const int place = run.begin + index, last = min(place + run.left, run.count - 1);
        float load = 0;
#pragma unroll 4
        for (int i = max(place - run.right, 0); i <= last; i++) {
            const centre_window centre = windows[i];
            load += window_weight(centre, (float)(place - i)) * (CBOW ? centre.scale : 1.0F);
        }
        return {load > 0 ? base + w2v_token_word(run.centres[place]) : blank, load * terms};
    }
};

#endif
