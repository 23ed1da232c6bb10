/* One run's step on the CPU. tests/reference.c defines it:
 *
 *   Z = A B'    G = W+ - (W+ + W-) * sigmoid(Z)    A += step G B    B += step G' A
 *
 * A is the run's 64 hidden vectors, copied or combined from input rows. B is its noise rows and
 * targets, and each group of its tiles' tree nodes. Each product skips the blocks where the weights
 * are zero, and kernels/cpu/packed.h says in what precision it is.
 *
 * The step goes a tile at a time, which keeps its rows in the first cache. A row is taken up by the
 * first tile that needs it, and is added to after the last. Threads add without locks. */
#include "kernels/cpu/lone_nodes.h"
#include "kernels/cpu/parts.h"

constexpr int MAX_SET_WORDS = MAX_SLOTS / SET_BITS + 1;
constexpr int SUMS_AT_ONCE = 16;

/* The packed cells of two rows: both along their columns, and then the two across. */
constexpr int PAIR_CELLS = PACKS ? 2 * W2V_MAX_DIM : 1;

/* Rows as the products read them. Unless they are packed, both lists are the rows themselves. */
typedef struct {
    const float *along[MAX_SLOTS];  /* each row, for the scores */
    const float *across[MAX_SLOTS]; /* each row or each pair, for the weighted sums */
} factor;

/* Output rows or tree nodes, and their part of G. */
typedef struct {
    factor rows;
    per_centre by_centre[MAX_SLOTS]; /* if it is packed, a cell holds two centres */
} scored_rows;

typedef struct {
    operands operands;
    upcoming_rows upcoming;
    scored_rows outputs, nodes;
    /* One tile's part of G once more, in cells that hold two slots. */
    float by_slot_pairs[PACKS ? MAX_SLOTS / 2 : 1][W2V_TILE] ALIGNED;
    float output_cells[MAX_SLOTS / 2 * PAIR_CELLS] ALIGNED;
    float node_cells[NODE_GROUP / 2 * PAIR_CELLS] ALIGNED;

    const float *hidden_across[W2V_RUN], *gradient_rows[W2V_RUN];
    float hidden[W2V_RUN * W2V_MAX_DIM] ALIGNED, gradient[W2V_RUN * W2V_MAX_DIM] ALIGNED;
    float hidden_cells[W2V_RUN / 2 * PAIR_CELLS] ALIGNED,
        tile_cells[W2V_TILE / 2 * PAIR_CELLS] ALIGNED;
    float columns[W2V_TILE * W2V_MAX_DIM] ALIGNED; /* the tile's hidden vectors, transposed */
    float zeros[W2V_MAX_DIM] ALIGNED;
    float unused[W2V_MAX_DIM] ALIGNED; /* where the spare row of a last pair goes */
    /* With subwords, each input slot's vector, and later its change. */
    float words[(W2V_MAX_BAND + 2) * W2V_MAX_DIM] ALIGNED;
} scratch;

/* What the parts of one run's step share. */
typedef struct {
    w2v_thread *thread;
    const w2v_job *job;
    scratch *s;
    w2v_run run;
    float rate, input_rate, hidden_overlap, output_overlap;
    int first, stop; /* the centres of the tile */
} run_step;

/* Where a weighted sum goes: to the sinks of an operand's slots, by their steps, or else to
 * consecutive rows of `local`. */
typedef struct {
    const operand *slots;
    float *local;
    bool adds; /* to what `local` holds */
} destination;

/* ---- The products ---- */

/* Sets a bit for each pair of slots that serves any of `centres`. Returns the number of words. */
INLINE int find_slot_pairs(const operand *o, uint32_t centres, uint32_t *pairs) {
    typedef uint64_t __attribute__((may_alias)) two_masks;
    constexpr int PAIRS = SLACK / 2; /* whose masks are surely set */
    const uint64_t wanted = (uint64_t)centres << 32 | centres;
    int parts = (o->count + SLACK - 1) / SLACK;
    if (parts <= 0) return 0;
    for (int part = 0; part < parts; part++) {
        const two_masks *masks = (const two_masks *)o->mask + (size_t)PAIRS * part;
        uint64_t found = 0;
#pragma omp simd reduction(| : found)
        for (uint64_t i = 0; i < PAIRS; i++) found |= (uint64_t)((masks[i] & wanted) != 0) << i;
        pairs[part / 2] = part % 2 ? pairs[part / 2] | (uint32_t)found << PAIRS : (uint32_t)found;
    }
    return (parts + 1) / 2;
}

/* Points a sum at the destination's rows `first` and `first + 1`. */
INLINE void set_destination(const run_step *r, destination to, int first, weighted_sum *sum) {
    UNROLLED for (int k = 0; k < 2; k++) {
        int slot = first + k;
        if (to.local) {
            sum->out[k] = to.local + (size_t)slot * r->job->stride;
            sum->scale[k] = 1;
        } else if (slot < to.slots->count) {
            sum->out[k] = sink_of(r->thread, to.slots->row[slot], to.slots->data[slot]);
            sum->scale[k] = to.slots->step[slot];
        } else {
            sum->out[k] = r->s->unused;
            sum->scale[k] = 0;
        }
    }
}

INLINE bool overwrites(const run_step *r, destination to) {
    return to.local ? !to.adds : r->thread->journal != nullptr;
}

/* Wide rows go in slices of about equal width. All sums take one slice before the next, so that
 * their terms stay in the first cache. */
INLINE void add_sums(const run_step *r, const weighted_sum *sums, int count, sum_terms terms) {
    int left = r->job->stride / LINE_FLOATS, slices = (left + SUM_LINES - 1) / SUM_LINES;
    for (int column = 0; slices > 0; slices--) {
        int lines = slices == 1 ? left : (left + slices - 1) / slices;
        /* Each width has a loop of its own, which keeps its sums in registers. */
        UNROLLED for (int width = 1; width <= SUM_LINES; width++) {
            for (int i = 0; width == lines && i < count; i++) {
                fetch_ahead(r->thread, &r->s->upcoming, column == 0);
                sum_block(&sums[i], terms, column, width);
            }
        }
        column += lines * LINE_FLOATS;
        left -= lines;
    }
}

/* For each centre of the tile, the sum of the slots' rows by their weights. `weights` starts at the
 * tile's first centre. */
INLINE void gather(const run_step *r, const operand *from, const float *weights, sum_terms terms,
                   destination to) {
    weighted_sum sums[W2V_TILE / 2];
    uint32_t sets[W2V_TILE / 2][MAX_SET_WORDS];
    int count = (r->stop - r->first + 1) / 2;
    for (int i = 0; i < count; i++) {
        int centre = r->first + 2 * i;
        terms.set_words = find_slot_pairs(from, centre_set(centre, centre + 2), sets[i]);
        sums[i].pairs = sets[i];
        sums[i].weights = weights + (size_t)2 * i;
        set_destination(r, to, centre, &sums[i]);
    }
    terms.overwrite = overwrites(r, to);
    add_sums(r, sums, count, terms);
}

/* For each of the destination's slots in [begin, end), the sum of the centres' rows by its
 * weights. */
INLINE void scatter(const run_step *r, const float *const *rows, const per_centre *weights,
                    bool packed, int begin, int end, destination to) {
    while (begin < end) {
        weighted_sum sums[SUMS_AT_ONCE];
        uint32_t centres[SUMS_AT_ONCE];
        int count = 0;
        for (; count < SUMS_AT_ONCE && begin < end; count++, begin += 2) {
            centres[count] = to.slots->mask[begin] | to.slots->mask[begin + 1];
            sums[count].pairs = &centres[count];
            sums[count].weights = weights[begin].of;
            set_destination(r, to, begin, &sums[count]);
        }
        add_sums(r, sums, count, (sum_terms){rows, 1, CENTRES_PITCH, 1, packed, overwrites(r, to)});
    }
}

APART void score_pairs(const run_step *r, const factor *rows, const int *pairs, int count,
                       int centre, vector *scores) {
    const float *columns = r->s->columns + (size_t)(centre - r->first) * r->job->stride;
    if (count > 4)
        score_block(rows->along, pairs, SCORE_PAIRS, columns, cells_along(r->job), scores);
    else
        score_block(rows->along, pairs, 4, columns, cells_along(r->job), scores);
}

/* ---- The outputs' side ---- */

typedef struct {
    float loss[LANES], terms[LANES];
} ALIGNED loss_lanes;

INLINE vector gradient_of(const float *scores, const float *tails, score_weights weights,
                          loss_lanes *sum) {
    float positive[LANES] ALIGNED, total[LANES] ALIGNED, g[LANES] ALIGNED;
    AT(positive) = weights.positive;
    AT(sum->terms) += AT(total) = weights.total;
#pragma omp simd
    for (int i = 0; i < LANES; i++)
        g[i] = w2v_logistic_of_tail(scores[i], tails[i], positive[i], total[i], &sum->loss[i]);
    return AT(g);
}

/* Fills G for a vector of centres, in the pairs of slots that serve any of them. No sum reads the
 * rest of it. */
INLINE void differentiate(const run_step *r, bool of_nodes, int centre) {
    scratch *s = r->s;
    scored_rows *side = of_nodes ? &s->nodes : &s->outputs;
    const float offset = of_nodes ? 0 : r->job->offset;
    uint32_t set[MAX_SET_WORDS];
    int words = find_slot_pairs(of_nodes ? &s->operands.nodes : &s->operands.outputs,
                                centre_set(centre, centre + LANES), set);
    int pairs[MAX_SLOTS / 2 + SCORE_PAIRS], count = 0;
    for (int word = 0; word < words; word++)
        for (uint32_t left = set[word]; left; left &= left - 1)
            pairs[count++] = SET_BITS * word + __builtin_ctz(left);
    if (count == 0) return;
    for (int k = 0; k < SCORE_PAIRS; k++) pairs[count + k] = pairs[0];

    loss_lanes sum = {};
    for (int first = 0, block; first < count; first += block) {
        float scores[2 * SCORE_PAIRS][LANES] ALIGNED, tails[2 * SCORE_PAIRS][LANES] ALIGNED;
        int left = count - first;
        block = left <= SCORE_PAIRS ? left : left <= 8 ? 4 : SCORE_PAIRS;
        fetch_ahead(r->thread, &s->upcoming, LANES / 4);
        score_pairs(r, &side->rows, pairs + first, block, centre, (vector *)scores);
        fetch_ahead(r->thread, &s->upcoming, LANES / 8);
        for (int k = 0; k < 2 * block; k++) {
#pragma omp simd
            for (int i = 0; i < LANES; i++)
                tails[k][i] = w2v_exp_negative(fabsf(scores[k][i] += offset));
        }
        for (int k = 0; k < block; k++) {
            int pair = pairs[first + k];
            vector g[2];
            UNROLLED for (int i = 0; i < 2; i++) {
                int slot = 2 * pair + i;
                g[i] = gradient_of(scores[2 * k + i], tails[2 * k + i],
                                   weights_of(&s->operands, of_nodes, slot, centre), &sum);
                if (PACKS)
                    pack_neighbours(side->by_centre[slot].of + centre / 2, g[i]);
                else
                    AT(side->by_centre[slot].of + centre) = g[i];
            }
            if (PACKS) AT(s->by_slot_pairs[pair] + centre - r->first) = pack(g[0], g[1]);
        }
    }
    r->thread->loss.sum += add_lanes(AT(sum.loss));
    r->thread->loss.terms += add_lanes(AT(sum.terms));
}

APART void differentiate_tile(const run_step *r, bool of_nodes) {
    for (int centre = r->first; centre < r->stop; centre += LANES) {
        if (of_nodes)
            differentiate(r, true, centre);
        else
            differentiate(r, false, centre);
    }
}

APART void gather_gradient(const run_step *r, const operand *slots, const scored_rows *side,
                           destination gradient) {
    gather(r, slots, PACKS ? *r->s->by_slot_pairs : side->by_centre->of + r->first,
           (sum_terms){side->rows.across, PACKS ? W2V_TILE : CENTRES_PITCH, 1, .packed = PACKS},
           gradient);
}

/* Adds up the loads of all slots with the same row. */
static void add_up_loads(operand *o) {
    constexpr int VECTORS = SLACK / LANES < 4 ? SLACK / LANES : 4;
    for (int slot = 0; slot < o->count; slot += VECTORS * LANES) {
        vector own[VECTORS] = {};
        for (int other = 0; other < o->count; other++) {
            bits load = (bits)spread(o->load + other);
            UNROLLED for (size_t v = 0; v < VECTORS; v++) own[v] +=
                (vector)((BITS_AT(o->row + slot + v * LANES) == (int32_t)o->row[other]) & load);
        }
        memcpy(o->step + slot, own, sizeof own);
    }
    memcpy(o->load, o->step, o->count * sizeof(float));
}

static void choose_steps(const w2v_job *job, operand *o, int begin, int end, float rate,
                         float overlap) {
    for (int first = begin; first < end; first += W2V_TILE) {
        w2v_row_limit limits[W2V_TILE] = {};
        for (int i = 0; i < W2V_MIN(end - first, W2V_TILE); i++)
            limits[i] = job->limits[o->row[first + i]];
#pragma omp simd
        for (int i = 0; i < W2V_TILE; i++)
            o->step[first + i] = w2v_step_size(job, rate, limits[i], o->load[first + i], overlap);
    }
}

APART void update_outputs(const run_step *r, operand *slots, const scored_rows *side, int begin,
                          int end) {
    choose_steps(r->job, slots, begin, end, r->rate, r->hidden_overlap);
    scatter(r, r->s->hidden_across, side->by_centre, PACKS, begin, end, (destination){slots});
}

/* Makes the slots in [begin, end) ready for the products. After the noise rows, the packed words
 * take turns in as much of `cells` as `places` of them fill, which stays in the cache. */
static void take_up(const run_step *r, const operand *slots, int begin, int end, int places,
                    float *cells_start, factor *rows) {
    if (!PACKS) {
        for (int k = begin; k < end + (end - begin) % 2; k++)
            rows->along[k] = rows->across[k] = slots->data[k];
        return;
    }
    size_t stride = r->job->stride, room = room_along(r->job->stride);
    int place = begin < slots->noise ? begin : slots->noise + (begin - slots->noise) % places;
    for (int k = begin; k < end; k += 2) {
        float *along = cells_start + place / 2 * (2 * room + stride), *across = along + 2 * room;
        pack_pair(slots->data[k], slots->data[k + 1], r->job->stride, along, across);
        rows->along[k] = along;
        rows->along[k + 1] = along + room;
        rows->across[k / 2] = across;
        place = place + 2 == slots->noise + places ? slots->noise : place + 2;
    }
}

/* Trains the tile against the noise rows and its targets. */
static void train_sampled(const run_step *r, destination gradient) {
    scratch *s = r->s;
    operand *outputs = &s->operands.outputs;
    int end = r->first + W2V_TILE, in_use = W2V_TILE + outputs->ahead + outputs->behind;
    take_up(r, outputs, r->first ? slots_begun(outputs, r->first) : 0, slots_begun(outputs, end),
            (in_use / 2 + 1) * 2, s->output_cells, &s->outputs.rows);
    differentiate_tile(r, false);
    gather_gradient(r, outputs, &s->outputs, gradient);
    update_outputs(r, outputs, &s->outputs, slots_finished(outputs, &r->run, r->first),
                   slots_finished(outputs, &r->run, end));
    if (end >= r->run.count) update_outputs(r, outputs, &s->outputs, 0, outputs->noise);
}

/* Adds to the gradient of the tile's centres. */
static void train_nodes(const run_step *r, const w2v_tile_nodes *list) {
    scratch *s = r->s;
    operands *o = &s->operands;
    sum_targets(r->job, &r->run, list, o);
    o->lone.count = 0;
    for (int next = 0; next < list->count;) {
        next = list_nodes(r->job, &r->run, list, next, o);
        finish_operand(r->thread, &o->nodes, s->zeros);
        take_up(r, &o->nodes, 0, o->nodes.count, NODE_GROUP, s->node_cells, &s->nodes.rows);
        differentiate_tile(r, true);
        gather_gradient(r, &o->nodes, &s->nodes, (destination){.local = s->gradient, .adds = true});
        update_outputs(r, &o->nodes, &s->nodes, 0, o->nodes.count);
    }
    if (o->lone.count > 0)
        train_lone_nodes(r->thread, &o->lone,
                         &(lone_centres){s->hidden, s->gradient, r->rate, r->hidden_overlap},
                         &s->upcoming);
}

/* Of the first noise rows, or else of the first nodes. */
static float output_overlap(const run_step *r, uint32_t unit) {
    if (r->job->sampled)
        return overlap_of(r->s->operands.outputs.data, r->job->shared, r->job->stride);
    w2v_tile_nodes list = w2v_nodes_at(r->job, r->thread->batch, unit, &r->run, 0);
    const float *rows[W2V_PROBES] = {};
    int count = W2V_MIN(list.count, W2V_PROBES);
    for (int k = 0; k < count; k++) rows[k] = source_row(r->thread, list.nodes[k].row);
    return overlap_of(rows, count, r->job->stride);
}

/* ---- The inputs' side ---- */

static void compose_words(const run_step *r, operand *inputs) {
    size_t stride = r->job->stride;
    int end = slots_begun(inputs, r->first + W2V_TILE);
    for (int slot = r->first ? slots_begun(inputs, r->first) : 0; slot < end; slot++) {
        float *word = memset(r->s->words + slot * stride, 0, stride * sizeof(float));
        if (slot + 1 < inputs->count) prefetch_parts(r->thread, inputs->row + slot + 1);
        add_word(r->thread, inputs->row + slot, 1, word);
        inputs->data[slot] = word;
    }
}

APART void mix_hidden(const run_step *r, const operands *o) {
    gather(r, &o->inputs, o->mixing->of + r->first, (sum_terms){o->inputs.data, CENTRES_PITCH, 1},
           (destination){.local = r->s->hidden});
}

/* Makes the tile's hidden vectors, in the forms that the products need. */
static void make_hidden(run_step *r) {
    const w2v_job *job = r->job;
    scratch *s = r->s;
    operand *inputs = &s->operands.inputs;
    size_t stride = job->stride;
    if (job->parts) compose_words(r, inputs);
    if (w2v_mixes_inputs(job)) mix_hidden(r, &s->operands);
    const float *rows[W2V_TILE];
    for (int i = 0, centre = r->first; i < W2V_TILE; i++, centre++) {
        float *own = s->hidden + centre * stride;
        /* Unless it is packed, an input row would change before its last use. */
        if (!w2v_mixes_inputs(job) && !PACKS)
            memcpy(own, inputs->data[centre], stride * sizeof(float));
        rows[i] = w2v_mixes_inputs(job) || !PACKS ? own : inputs->data[centre];
        if (!PACKS) s->hidden_across[centre] = own;
    }
    if (r->first == 0) r->hidden_overlap = overlap_of(rows, r->stop, job->stride);
    for (int i = 0; PACKS && i < W2V_TILE; i += 2) {
        size_t pair = (r->first + i) / 2, room = room_along(job->stride);
        float *along = s->tile_cells + i * room, *across = s->hidden_cells + pair * stride;
        pack_pair(rows[i], rows[i + 1], job->stride, along, across);
        rows[i] = along;
        rows[i + 1] = along + room;
        s->hidden_across[pair] = across;
    }
    EACH_OF_TILE(i) make_columns(rows + i, cells_along(job), s->columns + i * stride);
}

APART void update_word(const w2v_thread *thread, const uint32_t *word, float rate, float own,
                       float overlap, const float *change) {
    w2v_parts parts = w2v_parts_of(thread->job, word);
    for (int k = 0; k < parts.count; k++)
        update_row(thread, parts.rows[k], rate, own, overlap, 1, change);
}

APART void unmix_gradient(const run_step *r, operands *o, int begin, int end) {
    scratch *s = r->s;
    for (size_t i = r->first; i < (size_t)r->first + W2V_TILE; i++)
        s->gradient_rows[i] = s->gradient + i * r->job->stride;
    if (!r->job->parts)
        choose_steps(r->job, &o->inputs, begin, end, r->input_rate, r->output_overlap);
    scatter(r, s->gradient_rows, o->mixing, false, begin, end,
            (destination){&o->inputs, r->job->parts ? s->words : nullptr});
}

/* Takes the hidden vectors' gradient back to the input rows that no later tile needs. */
static void update_inputs(const run_step *r) {
    const w2v_job *job = r->job;
    operand *inputs = &r->s->operands.inputs;
    int begin = slots_finished(inputs, &r->run, r->first);
    int end = slots_finished(inputs, &r->run, r->first + W2V_TILE);
    if (w2v_mixes_inputs(job)) unmix_gradient(r, &r->s->operands, begin, end);
    if (w2v_mixes_inputs(job) && !job->parts) return;
    const float *changes = w2v_mixes_inputs(job) ? r->s->words : r->s->gradient;
    for (int slot = begin; slot < end; slot++)
        update_word(r->thread, inputs->row + slot, r->input_rate, inputs->load[slot],
                    r->output_overlap, changes + (size_t)slot * job->stride);
}

/* ---- The whole step ---- */

/* Lists what is to be fetched while the tile is trained: the rows of the next one, and a quarter of
 * the next run's noise. */
static void look_ahead(const run_step *r, uint32_t unit, uint32_t next) {
    const w2v_job *job = r->job;
    const w2v_batch *batch = r->thread->batch;
    upcoming_rows *upcoming = &r->s->upcoming;
    fetch_ahead(r->thread, upcoming, job->tree ? 0 : W2V_TILE);
    upcoming->count = upcoming->fetched = 0;
    bool is_last = r->stop == r->run.count, has_next = next < batch->units;
    if (is_last && !has_next) return;
    w2v_run run = is_last ? w2v_run_at(job, batch, next) : r->run;
    int centre = is_last ? 0 : r->stop;
    expect_tile(job, &run, centre, upcoming);
    int first = job->shared * r->first / W2V_RUN;
    int end = is_last ? job->shared : job->shared * r->stop / W2V_RUN;
    if (has_next)
        expect_words(upcoming, job->output_base, batch->noise + (size_t)next * job->shared + first,
                     end - first);
    if (job->tree) {
        w2v_tile_nodes list =
            w2v_nodes_at(job, batch, is_last ? next : unit, &run, centre / W2V_TILE);
        expect_nodes(r->thread, &list, upcoming);
    }
    locate(r->thread, upcoming->row, upcoming->count, upcoming->data);
}

static void train_tile(run_step *r, uint32_t unit) {
    const w2v_job *job = r->job;
    scratch *s = r->s;
    operand *inputs = &s->operands.inputs;
    make_hidden(r);
    /* In plain skip-gram one product gives a centre's whole gradient, which goes straight to its
     * row. */
    if (!w2v_mixes_inputs(job) && !job->tree && !job->parts) {
        choose_steps(job, inputs, r->first, r->stop, r->input_rate, r->output_overlap);
        train_sampled(r, (destination){inputs});
        return;
    }
    if (job->sampled)
        train_sampled(r, (destination){.local = s->gradient});
    else
        memset(s->gradient + (size_t)r->first * job->stride, 0,
               (size_t)W2V_TILE * job->stride * sizeof(float));
    if (job->tree) {
        w2v_tile_nodes list =
            w2v_nodes_at(job, r->thread->batch, unit, &r->run, r->first / W2V_TILE);
        train_nodes(r, &list);
    }
    update_inputs(r);
}

static void train_run(w2v_thread *thread, uint32_t unit, uint32_t next) {
    const w2v_job *job = thread->job;
    scratch *s = thread->scratch;
    operands *o = &s->operands;
    run_step r = {thread, job, s, w2v_run_at(job, thread->batch, unit),
                  .rate = w2v_unit_rate(thread->batch, unit)};
    r.input_rate = w2v_input_rate(job, &r.run, r.rate);
    list_words(job, &r.run, o);
    finish_operand(thread, &o->inputs, s->zeros);
    add_up_loads(&o->inputs);
    if (job->sampled) {
        finish_operand(thread, &o->outputs, s->zeros);
        add_up_loads(&o->outputs);
    }
    r.output_overlap = output_overlap(&r, unit);
    for (; r.first < r.run.count; r.first += W2V_TILE) {
        r.stop = W2V_MIN(r.first + W2V_TILE, r.run.count);
        look_ahead(&r, unit, next);
        train_tile(&r, unit);
    }
}

extern const w2v_cpu_shape W2V_FOR_ISA(w2v_tiles);
const w2v_cpu_shape W2V_FOR_ISA(w2v_tiles) = {train_run, sizeof(scratch)};
