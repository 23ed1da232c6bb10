/* One run's step on the CPU. tests/reference.c defines it:
 *
 *   Z = A B'    G = W+ - (W+ + W-) * sigmoid(Z)    A += step G B    B += step G' A
 *
 * A is the run's 64 hidden vectors, copied or combined from input rows. B is its noise rows and
 * targets, and then each group of its tiles' tree nodes. Each product skips the blocks where the
 * weights are zero, and kernels/cpu/packed.h says in what precision it is.
 *
 * Threads add to the sink without locks. Within a group every gradient comes from old values. */
#include "kernels/cpu/parts.h"
#include "kernels/cpu/twigs.h"

enum { MAX_CELLS = MAX_SLOTS * W2V_MAX_DIM / 2, MAX_SET_WORDS = MAX_SLOTS / SET_BITS + 1 };

/* Rows as the products read them. Unless they are packed, both lists are the rows themselves. */
typedef struct {
    const float *const *along;  /* each row, for the scores */
    const float *const *across; /* each row or each pair, for the weighted sums */
} factor;

typedef struct {
    const float *along[MAX_SLOTS], *across[MAX_SLOTS / 2];
    float cells[PACKS ? 2 * MAX_CELLS : 1] ALIGNED;
} packed_rows;

typedef struct {
    operands operands;
    per_centre scores[MAX_SLOTS];
    /* G once more, in cells that hold two slots or two centres. */
    per_centre by_slot_pairs[PACKS ? MAX_SLOTS / 2 : 1], by_centre_pairs[PACKS ? MAX_SLOTS : 1];
    packed_rows packed_hidden, packed_outputs;
    float hidden[W2V_RUN * W2V_MAX_DIM] ALIGNED, gradient[W2V_RUN * W2V_MAX_DIM] ALIGNED;
    float zeros[W2V_MAX_DIM] ALIGNED;
    float unused[W2V_MAX_DIM] ALIGNED;             /* where the spare rows of a last block go */
    uint32_t vectors[MAX_SLOTS * W2V_RUN / LANES]; /* of scores that have a weight */
    upcoming_rows upcoming;
    /* With subwords, each input slot's vector, and later its change. */
    float words[(W2V_MAX_BAND + SUM_ROWS) * W2V_MAX_DIM] ALIGNED;
} scratch;

/* What the parts of one run's step share. */
typedef struct {
    w2v_worker *worker;
    const w2v_job *job;
    scratch *s;
    w2v_run run;
    factor hidden;
    float rate, hidden_overlap;
} run_step;

/* Where a weighted sum goes: to the sinks of an operand's slots, by their steps, or else to
 * consecutive rows of `local`. */
typedef struct {
    const operand *slots;
    float *local;
    bool adds; /* to what `local` holds */
} destination;

/* `rows` must run on to a whole pair. */
static factor make_factor(const float *const *rows, int count, int stride, packed_rows *packed) {
    if (!PACKS) return (factor){rows, rows};
    size_t length = cells_along(stride);
    float *along = packed->cells, *across = along + (count + 1) * length;
    for (int k = 0; k < count; k += 2, along += 2 * length, across += stride) {
        pack_pair(rows[k], rows[k + 1], stride, along, across);
        packed->along[k] = along;
        packed->along[k + 1] = along + length;
        packed->across[k / 2] = across;
    }
    /* A block of scores may run on to four centres. */
    for (int k = (count + 1) / 2 * 2; k < count + 4; k++) packed->along[k] = packed->cells;
    return (factor){packed->along, packed->across};
}

/* Sets a bit for each pair of slots that serves any of `centres`. Returns the number of words. */
INLINE int find_slot_pairs(const operand *o, uint32_t centres, uint32_t *pairs) {
    typedef uint64_t __attribute__((may_alias)) two_masks;
    enum { PAIRS = SLACK / 2 }; /* whose masks are surely set */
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

static void score(const run_step *r, const factor *rows, int begin, int end) {
    scratch *s = r->s;
    int length = cells_along(r->job->stride);
    for (int first = begin; first < end; first += 4) {
        uint32_t set[MAX_SET_WORDS];
        int words = find_slot_pairs(&s->operands.outputs, centre_set(first, first + 4), set);
        int count = 0, slots[SCORE_ROWS];
        for (int word = 0; word < words; word++) {
            for (uint32_t left = set[word]; left; left &= left - 1) {
                slots[count] = 2 * (SET_BITS * word + __builtin_ctz(left));
                slots[count + 1] = slots[count] + 1;
                if ((count += 2) < SCORE_ROWS) continue;
                fetch_ahead(r->worker, &s->upcoming, 1);
                score_block(rows->along, slots, SCORE_ROWS, r->hidden.along + first, length,
                            s->scores->of + first, CENTRES_PITCH);
                count = 0;
            }
        }
        if (count > 0)
            score_block(rows->along, slots, 2, r->hidden.along + first, length,
                        s->scores->of + first, CENTRES_PITCH);
    }
}

/* Turns the outputs' W+ into G, in the vectors that have a weight. Scores that were skipped there
 * are left over from earlier runs, and meet weights of zero. */
static void differentiate(const run_step *r, int begin, int end, float offset) {
    scratch *s = r->s;
    operands *o = &s->operands;
    float loss[LANES] ALIGNED = {0}, terms[LANES] ALIGNED = {0};
    int count = 0;
    for (int first = begin; first < end; first += LANES) {
        uint32_t centres = centre_set(first, first + LANES);
        for (int slot = 0, slots = o->outputs.count; slot < slots; slot++) {
            s->vectors[count] = slot * CENTRES_PITCH + first;
            count += (o->outputs.mask[slot] & centres) != 0;
        }
    }
    for (int k = 0; k < count; k++) {
        float *restrict weight = (float *)o->outputs.weight + s->vectors[k];
        const float *restrict total = (float *)o->total + s->vectors[k];
        const float *restrict score = (float *)s->scores + s->vectors[k];
#pragma omp simd
        for (int i = 0; i < LANES; i++) {
            weight[i] = w2v_logistic(score[i] + offset, weight[i], total[i], &loss[i]);
            terms[i] += total[i];
        }
    }
    r->worker->loss.sum += add_lanes(AT(loss));
    r->worker->loss.terms += add_lanes(AT(terms));
}

static void pack_weights(const operand *o, int begin, int end, scratch *s) {
    for (int slot = 0; slot < o->count + SUM_ROWS - 1; slot += 2) {
        for (int i = begin; i < end; i += LANES) {
            vector first = AT(o->weight[slot].of + i), second = AT(o->weight[slot + 1].of + i);
            AT(s->by_slot_pairs[slot / 2].of + i) = pack(first, second);
            pack_neighbours(s->by_centre_pairs[slot].of + i / 2, first);
            pack_neighbours(s->by_centre_pairs[slot + 1].of + i / 2, second);
        }
    }
}

/* Adds up the loads of all slots with the same row. */
static void add_up_loads(operand *o) {
    enum { VECTORS = SLACK / LANES < 4 ? SLACK / LANES : 4 };
    for (int slot = 0; slot < o->count; slot += VECTORS * LANES) {
        vector own[VECTORS] = {0};
        for (int other = 0; other < o->count; other++) {
            bits load = (bits)spread(o->load + other);
            UNROLLED for (size_t v = 0; v < VECTORS; v++) own[v] +=
                (vector)((BITS_AT(o->row + slot + v * LANES) == (int32_t)o->row[other]) & load);
        }
        memcpy(o->step + slot, own, sizeof own);
    }
    memcpy(o->load, o->step, o->count * sizeof(float));
}

static void choose_steps(const w2v_job *job, operand *o, float rate, float overlap) {
    enum { GROUP = SLACK };
    for (int first = 0; first < o->count; first += GROUP) {
        w2v_row_limit limits[GROUP] = {0};
        for (int i = 0; i < W2V_MIN(o->count - first, GROUP); i++)
            limits[i] = job->limits[o->row[first + i]];
#pragma omp simd
        for (int i = 0; i < GROUP; i++)
            o->step[first + i] = w2v_step_size(job, rate, limits[i], o->load[first + i], overlap);
    }
}

/* Points a block of sums at the destination's rows from `first` on. */
INLINE void aim(const run_step *r, const destination *to, int first, weighted_sum *sum) {
    const operand *o = to->slots;
    sum->overwrite = to->local ? !to->adds : r->worker->journal != NULL;
    UNROLLED for (int k = 0; k < SUM_ROWS; k++) {
        int slot = first + k;
        if (to->local) {
            sum->out[k] = to->local + (size_t)slot * r->job->stride;
            sum->scale[k] = 1;
        } else if (slot < o->count) {
            sum->out[k] = sink_of(r->worker, o->row[slot], o->data[slot]);
            sum->scale[k] = o->step[slot];
        } else {
            sum->out[k] = r->s->unused;
            sum->scale[k] = 0;
        }
    }
}

/* For each centre in [begin, end), the sum of the slots' rows by their weights. */
APART void gather(const run_step *r, const operand *from, const float *const *rows,
                  const per_centre *weights, bool packed, int begin, int end, destination to) {
    for (int first = begin; first < end; first += SUM_ROWS) {
        uint32_t set[MAX_SET_WORDS];
        weighted_sum sum = {.rows = rows, .weights = weights->of + first, .pairs = set};
        sum.pair_words = find_slot_pairs(from, centre_set(first, first + SUM_ROWS), set);
        aim(r, &to, first, &sum);
        fetch_ahead(r->worker, &r->s->upcoming, SUM_ROWS / 2);
        sum_block(&sum, CENTRES_PITCH, 1, packed, r->job->stride);
    }
}

/* For each slot of the destination, the sum of the centres' rows by its weights. */
APART void scatter(const run_step *r, const float *const *rows, const per_centre *weights,
                   bool packed, destination to) {
    for (int slot = 0; slot < to.slots->count; slot += SUM_ROWS) {
        uint32_t centres = 0;
        weighted_sum sum = {
            .rows = rows, .weights = weights[slot].of, .pairs = &centres, .pair_words = 1};
        UNROLLED for (int k = 0; k < SUM_ROWS; k++) centres |= to.slots->mask[slot + k];
        aim(r, &to, slot, &sum);
        fetch_ahead(r->worker, &r->s->upcoming, SUM_ROWS / 2);
        sum_block(&sum, 1, CENTRES_PITCH, packed, r->job->stride);
    }
}

/* Trains the outputs that are listed, against the centres in [begin, end). */
static void train_outputs(const run_step *r, int begin, int end, float offset,
                          destination gradient) {
    scratch *s = r->s;
    operand *outputs = &s->operands.outputs;
    factor rows = make_factor(outputs->data, outputs->count, r->job->stride, &s->packed_outputs);
    choose_steps(r->job, outputs, r->rate, r->hidden_overlap);
    /* A tile at a time, its rows are still in the first cache when they are next needed. */
    for (int first = begin; first < end; first += W2V_TILE) {
        int stop = W2V_MIN(first + W2V_TILE, end);
        score(r, &rows, first, stop);
        differentiate(r, first, stop, offset);
        if (PACKS) pack_weights(outputs, first, stop, s);
        gather(r, outputs, rows.across, PACKS ? s->by_slot_pairs : outputs->weight, PACKS, first,
               stop, gradient);
    }
    scatter(r, r->hidden.across, PACKS ? s->by_centre_pairs : outputs->weight, PACKS,
            (destination){outputs});
}

/* Lists what is to be fetched while tile `tile` is trained: the next tile's nodes, and during the
 * last one the rows of the next run. */
static void look_ahead(const run_step *r, uint32_t unit, int tile, uint32_t next) {
    const w2v_batch *batch = r->worker->batch;
    upcoming_rows *upcoming = &r->s->upcoming;
    upcoming->count = upcoming->fetched = 0;
    w2v_run run = r->run;
    if (++tile * W2V_TILE >= run.count) {
        if (next >= batch->units) return;
        run = w2v_run_at(r->job, batch, unit = next);
        tile = 0;
        expect_run(r->worker, &run, upcoming);
    }
    if (r->job->tree) {
        w2v_tile_nodes list = w2v_nodes_at(r->job, batch, unit, &run, tile);
        expect_nodes(r->worker, &list, upcoming);
    }
    locate(r->worker, upcoming->row, upcoming->count, upcoming->data);
}

/* Adds to the gradient of the tile's centres. */
static void train_nodes(const run_step *r, const w2v_tile_nodes *list) {
    scratch *s = r->s;
    operands *o = &s->operands;
    int end = W2V_MIN(list->first_centre + W2V_TILE, r->run.count);
    sum_targets(r->job, &r->run, list, o);
    o->twigs.count = 0;
    for (int next = 0; next < list->count;) {
        next = list_nodes(r->job, &r->run, list, next, o);
        finish_operand(r->worker, &o->outputs, s->zeros);
        train_outputs(r, list->first_centre, end, 0,
                      (destination){.local = s->gradient, .adds = true});
    }
    if (o->twigs.count > 0)
        train_twigs(r->worker, &o->twigs,
                    &(twig_centres){s->hidden, s->gradient, r->rate, r->hidden_overlap},
                    &s->upcoming);
}

static void point_at_rows(const float *rows[W2V_RUN], const float *first, size_t stride) {
    for (size_t i = 0; i < W2V_RUN; i++) rows[i] = first + i * stride;
}

/* Fills the step's `hidden` and `hidden_overlap`. `rows` is room for their list. */
static void make_hidden(run_step *r, operand *inputs, const float *rows[W2V_RUN]) {
    const w2v_job *job = r->job;
    scratch *s = r->s;
    size_t stride = job->stride;
    int count = r->run.count;
    for (int slot = 0; job->parts && slot < inputs->count; slot++) {
        float *word = memset(s->words + slot * stride, 0, stride * sizeof(float));
        if (slot + 1 < inputs->count) prefetch_parts(r->worker, inputs->row + slot + 1);
        add_word(r->worker, inputs->row + slot, 1, word);
        inputs->data[slot] = word;
    }
    point_at_rows(rows, s->hidden, stride);
    if (job->cbow) {
        gather(r, inputs, inputs->data, inputs->weight, false, 0, count,
               (destination){.local = s->hidden});
    } else if (!PACKS) { /* the rows change before their last use */
        for (int i = 0; i < count; i++)
            memcpy(s->hidden + i * stride, inputs->data[i], stride * sizeof(float));
    }
    const float *const *hidden = PACKS && !job->cbow ? inputs->data : rows;
    r->hidden = make_factor(hidden, count, job->stride, &s->packed_hidden);
    r->hidden_overlap = overlap_of(hidden, W2V_MIN(count, W2V_TILE), job->stride);
}

/* Of the first noise rows, or else of the first nodes. */
static float output_overlap(const run_step *r, uint32_t unit) {
    if (r->job->sampled)
        return overlap_of(r->s->operands.outputs.data, W2V_MIN(r->job->shared, W2V_PROBES),
                          r->job->stride);
    w2v_tile_nodes list = w2v_nodes_at(r->job, r->worker->batch, unit, &r->run, 0);
    const float *rows[W2V_PROBES] = {0};
    int count = W2V_MIN(list.count, W2V_PROBES);
    for (int k = 0; k < count; k++) rows[k] = source_row(r->worker, list.nodes[k].row);
    return overlap_of(rows, count, r->job->stride);
}

APART void update_word(const w2v_worker *worker, const uint32_t *word, float rate, float own,
                       float overlap, const float *change) {
    w2v_parts parts = w2v_parts_of(worker->job, word);
    for (int k = 0; k < parts.count; k++)
        update_row(worker, parts.rows[k], rate, own, overlap, 1, change);
}

/* Takes the hidden vectors' gradient back to the input rows. */
static void update_inputs(const run_step *r, const operand *inputs, float rate, float overlap) {
    const w2v_job *job = r->job;
    scratch *s = r->s;
    if (job->cbow) {
        const float *gradient[W2V_RUN];
        point_at_rows(gradient, s->gradient, job->stride);
        scatter(r, gradient, inputs->weight, false,
                (destination){inputs, job->parts ? s->words : NULL});
        if (!job->parts) return;
    }
    const float *change = job->cbow ? s->words : s->gradient;
    for (int slot = 0; slot < inputs->count; slot++, change += job->stride) {
        if (job->parts && slot + 1 < inputs->count)
            prefetch_parts(r->worker, inputs->row + slot + 1);
        update_word(r->worker, inputs->row + slot, rate, inputs->load[slot], overlap, change);
    }
}

static void train_run(w2v_worker *worker, uint32_t unit, uint32_t next) {
    const w2v_job *job = worker->job;
    scratch *s = worker->scratch;
    operands *o = &s->operands;
    run_step r = {worker, job, s, w2v_run_at(job, worker->batch, unit),
                  .rate = w2v_unit_rate(worker->batch, unit)};
    operand *inputs = inputs_of(job, o);
    const float *hidden_rows[W2V_RUN];
    look_ahead(&r, unit, job->tree ? 0 : W2V_RUN_TILES, next);
    list_words(job, &r.run, o);
    finish_operand(worker, inputs, s->zeros);
    add_up_loads(inputs);
    make_hidden(&r, inputs, hidden_rows);
    if (job->sampled) {
        list_sampled(job, &r.run, o);
        finish_operand(worker, &o->outputs, s->zeros);
        add_up_loads(&o->outputs);
    }
    float input_rate = w2v_input_rate(job, &r.run, r.rate), overlap = output_overlap(&r, unit);
    if (!job->parts) choose_steps(job, inputs, input_rate, overlap);

    /* In plain skip-gram one product gives a centre's whole gradient, which goes straight to its
     * row. */
    bool direct = !job->cbow && !job->tree && !job->parts;
    if (job->sampled)
        train_outputs(&r, 0, r.run.count, job->offset,
                      (destination){inputs, direct ? NULL : s->gradient});
    else
        memset(s->gradient, 0, (size_t)W2V_RUN * job->stride * sizeof(float));
    for (int tile = 0; job->tree && tile * W2V_TILE < r.run.count; tile++) {
        w2v_tile_nodes list = w2v_nodes_at(job, worker->batch, unit, &r.run, tile);
        if (tile > 0) look_ahead(&r, unit, tile, next);
        train_nodes(&r, &list);
    }
    if (!direct) update_inputs(&r, inputs, input_rate, overlap);
}

extern const w2v_cpu_shape W2V_FOR_ISA(w2v_tiles);
const w2v_cpu_shape W2V_FOR_ISA(w2v_tiles) = {train_run, sizeof(scratch)};
