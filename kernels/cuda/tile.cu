/* One run's step on tensor cores, with f16 operands and f32 sums. tests/reference.c defines it:
 *
 *   Z = A B'    G = W+ - (W+ + W-) * sigmoid(Z)    A += step G B    B += step G' A
 *
 * A is the run's 64 hidden vectors, in four tiles, and B is a group of its outputs, in panels of
 * 16. Both lie in shared memory. Rows that are too wide for it pass through in slabs of columns,
 * once for the scores and once more for the changes.
 *
 * Each run in flight has one thread block. To move rows, its warps split the columns, 32 or 64 to
 * each. To score, they split the blocks of Z, and leave G in shared memory.
 *
 * Rows are read past L1 while other thread blocks add to them, which the step cap allows for.
 * Additions are atomic, so none is lost. w2v_tile_kernel gives the shape of the launch. */
#include "kernels/cuda/operands.cuh"

/* Rows of up to four spans have a warp for each, and wider ones a warp for two. */
constexpr int LEAST_WARPS = 4;
constexpr int MOST_WARPS = 5;
constexpr int MOST_SAMPLED_PANELS =
    WARP / W2V_RUN_TILES; /* so that a group has a bit for each block */
constexpr int MOST_NODE_PANELS = 10;
/* Enough for the default objective. The widest slab then fits twice on an H100. */
constexpr int WIDE_PANELS = 6;

/* The overlaps that the step cap needs are scored as two more blocks. */
constexpr int HIDDEN_OVERLAP = 0, OUTPUT_OVERLAP = 1, OVERLAPS = 2;

/* A block's scores from one slab to the next. In the end its G takes their place. */
struct alignas(16) partial_scores {
    float4 half[2][WARP];
};

struct run_header {
    centre_window windows[W2V_RUN];
    float overlaps[4];
};

/* The offsets of a thread block's arrays in shared memory. The header comes first, and then the
 * panels of A and B. */
struct shared_layout {
    unsigned gradients, node_loads, rows, row_loads, size_bytes;

    __host__ __device__ shared_layout(const w2v_job &job, w2v_run_shape shape) {
        const unsigned slots = shape.slots, listed_bytes = slots * sizeof(listed_slot);
        const bool in_slabs = shape.spans * SPAN_COLUMNS < job.stride;
        const unsigned gradient_bytes = in_slabs
                                            ? (shape.blocks + OVERLAPS) * sizeof(partial_scores)
                                            : shape.blocks * sizeof(stored_matrix);
        gradients = sizeof(run_header) + (W2V_RUN_TILES + shape.panels) * shape.spans *
                                             SPAN_CHUNKS * sizeof(stored_matrix);
        /* The listed slots borrow the room of G. */
        node_loads = gradients + (gradient_bytes > listed_bytes ? gradient_bytes : listed_bytes);
        rows = node_loads + (job.tree ? shape.panels * PANEL : 0) * sizeof(float);
        row_loads = rows + slots * sizeof(uint32_t);
        size_bytes = row_loads + slots * sizeof(float);
    }
};

template <typename T> static __device__ __forceinline__ T *shared_at(unsigned offset) {
    return reinterpret_cast<T *>(dynamic_shared_memory() + offset);
}

/* Calls `visit` with the number of each bit that is set. There must be one. */
template <typename Visit>
static __device__ __forceinline__ void each_bit(uint32_t bits, Visit visit) {
#pragma unroll 1
    do {
        const unsigned bit = 31 - __clz((int)bits);
        bits ^= 1U << bit; // NOLINT(clang-analyzer-core.BitwiseShift): a bit is set.
        visit(bit);
    } while (bits);
}

/* One thread's view of a run's step. */
template <bool CBOW, bool TREE, bool SUBWORDS, bool WIDE> struct run_step {
    const w2v_device_step &step;
    const shared_layout &layout;
    run_operands<CBOW> operands;
    float rate;
    float &loss, &terms;

    /* ---- The shape, which for narrow rows is known to the compiler ---- */

    static constexpr int SPANS = WIDE ? 2 : 1, CHUNKS = SPANS * SPAN_CHUNKS,
                         WARP_COLUMNS = SPANS * SPAN_COLUMNS;
    using panel = panel_columns<SPANS>;
    using warp_mover = panel_mover<SPANS>;

    __device__ int warp() const { return (int)(threadIdx.x / WARP); }
    __device__ int warps() const { return WIDE ? (int)(blockDim.x / WARP) : LEAST_WARPS; }
    __device__ int slab_spans() const { return WIDE ? step.shape.spans : LEAST_WARPS; }
    __device__ int slab_columns() const { return slab_spans() * SPAN_COLUMNS; }
    __device__ bool in_slabs() const { return WIDE && slab_columns() < step.job.stride; }

    /* The warps that have columns in the slab which starts at that one. */
    __device__ int warps_in(int slab) const {
        return (int)(((unsigned)min(slab_columns(), step.job.stride - slab) + WARP_COLUMNS - 1) /
                     WARP_COLUMNS);
    }

    /* The tiles are panels 0 to 3 of shared memory, and the group's outputs follow. */
    __device__ unsigned pitch() const { return slab_spans() * SPAN_CHUNKS; }
    __device__ stored_matrix *stored(int index) const {
        return shared_at<stored_matrix>(sizeof(run_header)) + (size_t)(index * pitch());
    }
    __device__ stored_matrix *own_tile(int tile) const {
        return stored(tile) + (size_t)(warp() * CHUNKS);
    }
    __device__ stored_matrix *own_outputs(int index) const {
        return own_tile(W2V_RUN_TILES + index);
    }

    __device__ unsigned gradient_pitch() const {
        return in_slabs() ? sizeof(partial_scores) / sizeof(stored_matrix) : 1;
    }
    __device__ stored_matrix &gradient(int place) const {
        return shared_at<stored_matrix>(layout.gradients)[(size_t)(place * gradient_pitch())];
    }
    __device__ float *overlaps() const { return shared_at<run_header>(0)->overlaps; }
    __device__ int own_slot(int index) const { return index * PANEL + (int)(threadIdx.x % PANEL); }

    /* ---- Loading: each warp fills its own columns of shared memory ---- */

    static constexpr int AT_ONCE =
        WIDE && (CBOW || SUBWORDS) ? 2 : 3; /* panels that the registers have room for */

    /* The loads of so many panels are in flight together. */
    template <int PANELS, typename Row>
    __device__ __forceinline__ void load_panels(const warp_mover &mover, int count,
                                                stored_matrix *to, Row row_of) const {
#pragma unroll 1
        for (int first = 0; first < count; first += PANELS) {
            panel loaded[PANELS];
#pragma unroll
            for (int p = 0; p < PANELS; p++)
                loaded[p] = mover.load(first + p < count ? row_of(first + p) : operands.blank);
#pragma unroll
            for (int p = 0; p < PANELS; p++)
                if (first + p < count) loaded[p].store_at(to + (size_t)((first + p) * pitch()));
        }
    }

    __device__ __forceinline__ void load_inputs(const warp_mover &mover, int first, int count,
                                                stored_matrix *to) const {
        const auto row_of = [&](int index) { return operands.rows[own_slot(first + index)]; };
        if (!SUBWORDS)
            load_panels<CBOW ? AT_ONCE : WIDE ? 2 : W2V_RUN_TILES>(mover, count, to, row_of);
#pragma unroll 1
        for (int index = 0; SUBWORDS && index < count; index++)
            mover.load_composed(row_of(index)).store_at(to + (size_t)(index * pitch()));
    }

    /* CBOW combines the hidden vectors from its band, which passes through the outputs' room. */
    __device__ __forceinline__ void load_hidden(const warp_mover &mover) const {
        const int panels = panels_for(operands.inputs()), tiles = w2v_tile_count(&operands.run);
        if (!CBOW) load_inputs(mover, 0, tiles, own_tile(0));
        int staged = -step.shape.panels; /* the first panel in that room */
#pragma unroll 1
        for (int tile = 0; CBOW && tile < tiles; tile++) {
            panel hidden = {};
#pragma unroll 1
            for (int index = tile; index < panels && band_meets(operands.run, index * PANEL, tile);
                 index++) {
                if (index < staged || index >= staged + step.shape.panels) {
                    staged = index;
                    __syncwarp();
                    load_inputs(mover, index, min(step.shape.panels, panels - index),
                                own_outputs(0));
                    __syncwarp();
                }
                hidden.add_stored(own_outputs(index - staged),
                                  operands.template input_weights<false>(index * PANEL, tile));
            }
            hidden.store_at(own_tile(tile));
        }
    }

    __device__ __forceinline__ void load_slab(const output_group &group, int slab,
                                              bool with_hidden) const {
        if (warp() >= warps_in(slab)) return;
        const warp_mover mover(step, slab + warp() * WARP_COLUMNS);
        __syncwarp();
        if (with_hidden) load_hidden(mover);
        __syncwarp();
        load_panels<AT_ONCE>(mover, panels_for(group.count), own_outputs(0), [&](int index) {
            return operands.output_row(group, own_slot(index));
        });
        __syncwarp();
    }

    /* ---- Scoring: each block is one warp's ---- */

    /* The dot products of two stored panels. Returns false until the last slab has been added. */
    __device__ __forceinline__ bool multiply(int rows, int columns, int slab, int place,
                                             float_matrix &sum) const {
        float4(&kept)[2][WARP] =
            shared_at<partial_scores>(layout.gradients)[in_slabs() ? place : 0].half;
        sum = {};
        if (in_slabs() && slab > 0) {
#pragma unroll
            for (int half = 0; half < 2; half++) {
                const float4 values = kept[half][lane_index()];
                sum.at[half][0] = values.x, sum.at[half][1] = values.y, sum.at[half][2] = values.z,
                sum.at[half][3] = values.w;
            }
        }
        const stored_matrix *a = stored(rows), *b = stored(columns);
#pragma unroll
        for (int part = 0; part < (WIDE ? MOST_WARPS : LEAST_WARPS) && part < warps_in(slab);
             part++)
#pragma unroll
            for (int c = part * CHUNKS; c < (part + 1) * CHUNKS; c++)
                add_product(sum, load_left<TRANSPOSED>(a[c]), load_right<TRANSPOSED>(b[c]));
        if (!in_slabs()) return true;
        __syncwarp();
        if (slab + slab_columns() >= step.job.stride) return true;
#pragma unroll
        for (int half = 0; half < 2; half++)
            kept[half][lane_index()] =
                make_float4(sum.at[half][0], sum.at[half][1], sum.at[half][2], sum.at[half][3]);
        return false;
    }

    __device__ __forceinline__ void score_block(const output_group &group, unsigned block,
                                                int slab) const {
        const int index = group.panel_of(block), tile = group.tile_of(block),
                  place = group.place_of(block);
        float_matrix scores, positive, total;
        if (!multiply(W2V_RUN_TILES + index, tile, slab, place, scores)) return;
        operands.output_weights(group, index * PANEL, tile, positive, total);
        const float offset = group.has_nodes ? 0.0F : step.job.offset;
        float loads[2] = {};
        each_cell([&](int half, int k) {
            scores.at[half][k] = w2v_logistic(scores.at[half][k] + offset, positive.at[half][k],
                                              total.at[half][k], &loss);
            loads[half] += total.at[half][k];
        });
        terms += loads[0] + loads[1];
        store(gradient(place), scores);
#pragma unroll
        for (int half = 0; group.has_nodes && half < 2; half++) {
            loads[half] += __shfl_xor_sync(~0U, loads[half], 1);
            loads[half] += __shfl_xor_sync(~0U, loads[half], 2);
            if (lane_index() % 4 == 0)
                shared_at<float>(layout.node_loads)[index * PANEL + matrix_row(half)] = loads[half];
        }
    }

    /* Of the first tile, or of the first panel of outputs. The warp takes every probe twice. */
    __device__ __forceinline__ void measure_overlap(const output_group &group, int which,
                                                    int slab) const {
        const int index = which == HIDDEN_OVERLAP ? 0 : W2V_RUN_TILES,
                  probe = (int)(threadIdx.x % W2V_PROBES);
        const unsigned count = min(which == HIDDEN_OVERLAP ? operands.run.count
                                   : group.has_nodes       ? group.count
                                                           : step.job.shared,
                                   PANEL);
        float_matrix products;
        if (!multiply(index, index, slab, step.shape.blocks + which, products)) return;
        const float product = cell_of(products, probe % count, w2v_probe_partner(probe) % count);
        const float squares = warp_sum(product * product);
        if (lane_index() == 0) overlaps()[which] = sqrtf(squares / WARP);
    }

    __device__ __forceinline__ void score(const output_group &group, int slab,
                                          bool is_first) const {
        /* The warps take the blocks in turn. Lane b looks after block b. */
        const bool is_own = (unsigned)group.place_of(lane_index()) % warps() == (unsigned)warp();
        const uint32_t blocks = group.blocks & __ballot_sync(~0U, is_own);
        if (blocks) each_bit(blocks, [&](unsigned block) { score_block(group, block, slab); });
        if (is_first && warp() >= warps() - OVERLAPS)
            measure_overlap(group, warps() - 1 - warp(), slab);
    }

    /* ---- Updating: each warp takes its own columns again ---- */

    __device__ __forceinline__ void update_outputs(const output_group &group,
                                                   const warp_mover &mover) const {
        const float *row_loads = group.has_nodes
                                     ? shared_at<float>(layout.node_loads)
                                     : operands.row_loads + operands.first_output() + group.first;
        const float overlap = overlaps()[HIDDEN_OVERLAP];
        const stored_matrix *tiles = own_tile(group.tile_of(0)), *next = &gradient(0);
#pragma unroll 1
        for (int index = 0; index < panels_for(group.count); index++) {
            const uint32_t row = operands.output_row(group, own_slot(index));
            const w2v_row_limit limit = step.job.limits[row];
            const uint32_t met = group.tiles_of_panel(index);
            panel change = {};
#pragma unroll
            for (int tile = 0; tile < W2V_RUN_TILES; tile++) {
                if (!(met >> tile & 1)) continue;
                change.add_stored(tiles + (size_t)(tile * pitch()), load_right<AS_STORED>(*next));
                next += gradient_pitch();
            }
            mover.add(row,
                      w2v_step_size(&step.job, rate, limit, row_loads[own_slot(index)], overlap),
                      change);
        }
    }

    __device__ __forceinline__ panel hidden_gradient(const output_group &group, int tile) const {
        const uint32_t met = group.blocks_of_tile(tile);
        const stored_matrix *outputs = own_outputs(0);
        const auto add = [&](panel &sum, int index, int place) {
            sum.add_stored(outputs + (size_t)(index * pitch()),
                           load_right<TRANSPOSED>(gradient(place)));
        };
        panel sum = {};
        if (TREE) {
            if (met)
                each_bit(met, [&](unsigned block) {
                    add(sum, group.panel_of(block), group.place_of(block));
                });
        } else {
            const uint32_t by_panel = met >> tile, before = (1U << tile) - 1;
#pragma unroll
            for (int index = 0; index < (WIDE ? WIDE_PANELS : MOST_SAMPLED_PANELS); index++) {
                const unsigned first = index * W2V_RUN_TILES;
                if (by_panel >> first & 1)
                    add(sum, index, __popc(group.blocks & (before << first | ((1U << first) - 1))));
            }
        }
        return sum;
    }

    /* Only the input slots in [begin, end) have a change. */
    __device__ __forceinline__ void add_to_inputs(const warp_mover &mover, int index, int begin,
                                                  int end, const panel &change) const {
        const int slot = own_slot(index);
        const uint32_t word = slot >= begin && slot < end ? operands.rows[slot] : operands.blank;
        const float own = operands.row_loads[slot], overlap = overlaps()[OUTPUT_OVERLAP];
        const float input_rate = CBOW ? w2v_input_rate(&step.job, &operands.run, rate) : rate;
        const auto step_of_part = [&](uint32_t row) {
            return w2v_step_size(&step.job, input_rate, step.job.limits[row], own, overlap);
        };
        if (SUBWORDS)
            mover.add_to_parts(word, step_of_part, change);
        else
            mover.add(word, step_of_part(word), change);
    }

    __device__ __forceinline__ void update_centres(const output_group &group,
                                                   const warp_mover &mover) const {
#pragma unroll 1
        for (int tile = 0; tile < W2V_RUN_TILES; tile++)
            if (group.blocks_of_tile(tile))
                add_to_inputs(mover, tile, 0, W2V_RUN, hidden_gradient(group, tile));
    }

    /* CBOW: the gradient goes back through the weights that made the hidden vectors. */
    __device__ __forceinline__ void update_band(const output_group &group,
                                                const warp_mover &mover) const {
        half_matrix gradients[W2V_RUN_TILES][CHUNKS];
        int begin = W2V_MAX_BAND, end = 0;
#pragma unroll
        for (int tile = 0; tile < W2V_RUN_TILES; tile++) {
            const panel sum = hidden_gradient(group, tile);
#pragma unroll
            for (int c = 0; c < CHUNKS; c++) gradients[tile][c] = to_half(sum.chunk[c]);
            if (!group.blocks_of_tile(tile)) continue;
            begin = min(begin, tile * W2V_TILE);
            end = min((tile + 1) * W2V_TILE + operands.run.left + operands.run.right,
                      operands.inputs());
        }
#pragma unroll 1
        for (int index = begin / PANEL; index < panels_for(end); index++) {
            panel change = {};
#pragma unroll
            for (int tile = 0; tile < W2V_RUN_TILES; tile++) {
                if (!group.blocks_of_tile(tile) || !band_meets(operands.run, index * PANEL, tile))
                    continue;
                const half_matrix weights =
                    operands.template input_weights<true>(index * PANEL, tile);
#pragma unroll
                for (int c = 0; c < CHUNKS; c++)
                    add_product(change.chunk[c], gradients[tile][c], weights);
            }
            add_to_inputs(mover, index, begin, end, change);
        }
    }

    __device__ __forceinline__ void update(const output_group &group, int slab) const {
        if (warp() >= warps_in(slab)) return;
        const warp_mover mover(step, slab + warp() * WARP_COLUMNS);
        update_outputs(group, mover);
        if (CBOW)
            update_band(group, mover);
        else
            update_centres(group, mover);
    }

    /* ---- By the whole thread block ---- */

    /* The slabs are loaded from first to last for the scores, and then back again for the changes,
     * so that the last is loaded only once. */
    __device__ __forceinline__ void train_group(const output_group &group, bool is_first) const {
        const int slabs = in_slabs() ? (step.job.stride + slab_columns() - 1) / slab_columns() : 1;
#pragma unroll 1
        for (int turn = 0; turn < 2 * slabs - 1; turn++) {
            const int slab = min(turn, 2 * slabs - 2 - turn) * slab_columns();
            load_slab(group, slab, is_first || in_slabs());
            if (is_first && turn == 0)
                operands.add_up_row_loads(shared_at<listed_slot>(layout.gradients));
            if (turn < slabs) {
                __syncthreads();
                score(group, slab, is_first);
                __syncthreads();
            }
            if (turn >= slabs - 1) update(group, slab);
        }
    }

    /* Moves on to the next group, and returns false after the last. `tile` is -1 among the noise
     * rows and targets. */
    __device__ __forceinline__ bool next_group(uint32_t unit, int &tile,
                                               output_group &group) const {
        group.first += group.count;
        int outputs = group.has_nodes ? group.tree.count : operands.sampled();
        if (group.first == outputs) {
            if (!TREE || ++tile == w2v_tile_count(&operands.run)) return false;
            group = {0, 0, 0, true,
                     w2v_nodes_at(&step.job, &step.batch, unit, &operands.run, tile)};
            outputs = group.tree.count;
        }
        group.count = min(outputs - group.first, step.shape.panels * PANEL);
        const int first = group.panel_of(lane_index()) * PANEL;
        group.blocks =
            __ballot_sync(~0U, first < group.count &&
                                   (group.has_nodes ||
                                    sampled_meet(step.job, CBOW, operands.run, group.first + first,
                                                 group.tile_of(lane_index()))));
        return true;
    }

    __device__ __forceinline__ void train(uint32_t unit) const {
        operands.describe(shared_at<listed_slot>(layout.gradients));
        output_group group = {};
        int tile = -1;
#pragma unroll 1
        for (bool is_first = true; next_group(unit, tile, group); is_first = false)
            train_group(group, is_first);
        __syncthreads(); /* the next run overwrites shared memory */
    }
};

/* Starts the run's few lines on their way, so that describing it will not wait for them. */
static __device__ __forceinline__ void prefetch_run(const w2v_device_step &step, uint32_t unit) {
    const int width = w2v_run_width(&step.job), word = (int)threadIdx.x;
    if (word < width) prefetch(step.batch.tokens + (size_t)unit * width + word);
    if (word < step.job.shared) prefetch(step.batch.noise + (size_t)unit * step.job.shared + word);
    if (word == 0) prefetch(step.batch.heads + unit);
}

/* The thread blocks that should fit on a multiprocessor, which bounds their registers. Before
 * sm_90, shared memory has room for only one with wide rows. */
constexpr int wanted_blocks(bool cbow, bool tree, bool subwords, bool wide) {
    if (!wide) return cbow && tree && subwords ? 2 : tree || subwords ? 3 : 4;
#if __CUDA_ARCH__ >= 900
    return cbow && (tree || subwords) ? 1 : 2;
#else
    return 1;
#endif
}

template <bool CBOW, bool TREE, bool SUBWORDS, bool WIDE>
static __global__ void __launch_bounds__((WIDE ? MOST_WARPS : LEAST_WARPS) * WARP,
                                         wanted_blocks(CBOW, TREE, SUBWORDS, WIDE))
    tile_kernel(const __grid_constant__ w2v_device_step step) {
    const shared_layout layout(step.job, step.shape);
    float loss = 0, terms = 0;
    each_unit(step, blockIdx.x, gridDim.x, [&](uint32_t unit, uint32_t next) {
        if (next < step.batch.units) prefetch_run(step, next);
        const w2v_run run = w2v_run_with_margins(&step.job, &step.batch, unit);
        const run_step<CBOW, TREE, SUBWORDS, WIDE> work = {
            step,
            layout,
            {step.job, run, blank_row(step), shared_at<run_header>(0)->windows,
             shared_at<uint32_t>(layout.rows), shared_at<float>(layout.row_loads)},
            w2v_unit_rate(&step.batch, unit),
            loss,
            terms};
        work.train(unit);
    });
    add_loss(step, loss, terms);
}

/* ---- The shape of the launch ---- */

static w2v_run widest_run(const w2v_job &job) {
    return {nullptr, nullptr, W2V_RUN, job.left, job.right, -job.left, W2V_RUN + job.right};
}

/* The most blocks with a weight in any group of so many panels. */
static int most_blocks(const w2v_job &job, int panels) {
    const w2v_run run = widest_run(job);
    int most = job.tree ? panels : 0;
    for (int index = 0, count = 0;
         index * PANEL < sampled_outputs(job, w2v_mixes_inputs(&job), run); index++) {
        if (index % panels == 0) count = 0;
        for (int tile = 0; tile < W2V_RUN_TILES; tile++)
            count += sampled_meet(job, w2v_mixes_inputs(&job), run, index * PANEL, tile);
        most = count > most ? count : most;
    }
    return most;
}

static bool is_wide(const w2v_job &job) { return job.stride > LEAST_WARPS * SPAN_COLUMNS; }

/* Each resident block also takes a kilobyte for the system, of which the limit allows for one. */
static bool two_fit(const w2v_job &job, w2v_run_shape shape, size_t most_shared_bytes) {
    shape.blocks = most_blocks(job, shape.panels);
    return (size_t)2 * shared_layout(job, shape).size_bytes + 1024 <= most_shared_bytes;
}

/* Whole rows if they fit, since slabs are read twice. Failing that the slabs get narrower, and at
 * last the groups smaller. */
static w2v_run_shape choose_shape(const w2v_job &job, size_t most_shared_bytes) {
    const int outputs = sampled_outputs(job, w2v_mixes_inputs(&job), widest_run(job)),
              panels = panels_for(outputs);
    const int spans = (job.stride + 2 * SPAN_COLUMNS - 1) / (2 * SPAN_COLUMNS) * 2;
    w2v_run_shape shape = {LEAST_WARPS, panels < MOST_SAMPLED_PANELS ? panels : MOST_SAMPLED_PANELS,
                           0, (panels_for(w2v_most_inputs(&job)) + panels) * PANEL};
    if (!job.sampled) shape.panels = MOST_NODE_PANELS;
    if (is_wide(job)) {
        shape.spans = spans <= 2 * MOST_WARPS ? spans : 2 * LEAST_WARPS;
        if (shape.panels > WIDE_PANELS) shape.panels = WIDE_PANELS;
    }
    /* A lone block idles its multiprocessor at each barrier, which costs more than a group. */
    w2v_run_shape smaller = shape;
    if (--smaller.panels > 0 && !two_fit(job, shape, most_shared_bytes) &&
        two_fit(job, smaller, most_shared_bytes))
        shape = smaller;
    for (;;) {
        shape.blocks = most_blocks(job, shape.panels);
        if (shared_layout(job, shape).size_bytes <= most_shared_bytes || shape.panels == 1)
            return shape;
        if (is_wide(job) && shape.spans > 2)
            shape.spans -= 2;
        else
            shape.panels--;
    }
}

/* The kernel whose template arguments are the flags. */
template <bool... CHOSEN> static auto kernel_for(const bool *flags) {
    if constexpr (sizeof...(CHOSEN) == 4)
        return tile_kernel<CHOSEN...>;
    else
        return *flags ? kernel_for<CHOSEN..., true>(flags + 1)
                      : kernel_for<CHOSEN..., false>(flags + 1);
}

extern "C" w2v_kernel w2v_tile_kernel(const w2v_job *job, size_t most_shared_bytes) {
    const w2v_run_shape shape = choose_shape(*job, most_shared_bytes);
    const bool flags[] = {w2v_mixes_inputs(job), job->tree, job->parts != nullptr, is_wide(*job)};
    /* Some warps may be left without columns, but they have their share of the scoring. */
    const unsigned warps = shape.spans == 2 * MOST_WARPS ? MOST_WARPS : LEAST_WARPS;
    return {kernel_for(flags), warps * WARP, 1, shared_layout(*job, shape).size_bytes, shape};
}
