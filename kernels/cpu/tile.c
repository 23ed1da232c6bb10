/* Computes: Z = A B', G = W+ - (W+ + W-) * sigmoid(Z), A += step G B, B += step G' A.
 * Shapes:   A is the tile's 16 hidden vectors, copied or combined from input rows; B is its
 *           output slots. Each product skips the blocks where the weights are zero.
 * Races:    Hogwild on the sink. Within a tile every gradient comes from the old values.
 * Reference: tests/reference.c. */
#include "kernels/cpu/operands.h"
#include "kernels/cpu/parts.h"
#include "kernels/cpu/products.h"

typedef struct {
    operands operands;
    per_centre scores[MAX_SLOTS];
    float hidden[W2V_TILE * W2V_MAX_DIM] ALIGNED, gradient[W2V_TILE * W2V_MAX_DIM] ALIGNED;
    float unused[W2V_MAX_DIM] ALIGNED;            /* where the spare rows of a last block go */
    uint32_t terms[MAX_SLOTS * W2V_TILE / LANES]; /* lists for one loop */
    uint32_t upcoming[MAX_SLOTS]; /* the next tile's rows, fetched a few at a time */
    const float *upcoming_data[MAX_SLOTS];
    int upcoming_count, fetched;
    /* With subwords, each input slot's vector, and later its change. */
    float words[(W2V_MAX_BAND + SUM_ROWS) * W2V_MAX_DIM] ALIGNED;
} scratch;

static void list_upcoming(const w2v_worker *worker, uint32_t unit, uint32_t next, scratch *s) {
    const w2v_job *job = worker->job;
    s->upcoming_count = s->fetched = 0;
    if (next >= worker->batch->units) return;
    w2v_tile tile = w2v_tile_at(job, worker->batch, next);
    if (tile.count <= 0) return;
    bool same_run = next / W2V_RUN_TILES == unit / W2V_RUN_TILES;
    uint32_t *row = s->upcoming;
    if (job->sampled || !job->cbow)
        for (int i = 0; i < tile.count; i++)
            *row++ = (job->cbow ? job->output_base : 0) + w2v_token_word(tile.centres[i]);
    for (int k = 0; !same_run && k < job->shared; k++) *row++ = job->output_base + tile.noise[k];
    if (job->sampled || job->cbow)
        for (int at = same_run ? tile.right : tile.begin; at < tile.end; at++)
            *row++ = (job->cbow ? 0 : job->output_base) + w2v_token_word(tile.centres[at]);
    w2v_tile_nodes list = w2v_nodes_at(job, worker->batch, next, &tile);
    for (int k = 0; k < list.count; k++) {
        *row = list.nodes[k].row;
        row += *row < job->rows - worker->own_nodes; /* the thread's own are at hand */
    }
    for (int at = job->cbow ? tile.begin : 0;
         job->parts && at < (job->cbow ? tile.end : tile.count); at++) {
        uint32_t word = w2v_token_word(tile.centres[at]);
        w2v_parts parts = w2v_parts_of(job, &word);
        for (int k = 1; k < parts.count && row < s->upcoming + MAX_SLOTS - SLACK; k++) {
            *row = parts.rows[k];
            row += *row < job->output_base - worker->own_ngrams;
        }
    }
    s->upcoming_count = (int)(row - s->upcoming);
    locate(worker, s->upcoming, s->upcoming_count, s->upcoming_data);
}

/* Called between blocks of arithmetic, which then hide the wait for memory. */
INLINE void fetch_ahead(const w2v_worker *worker, scratch *s, int rows) {
    for (int end = W2V_MIN(s->fetched + rows, s->upcoming_count); s->fetched < end; s->fetched++)
        prefetch_row(worker->job, s->upcoming[s->fetched], s->upcoming_data[s->fetched]);
}

/* Lets loops run on to a whole block or vector. */
static void pad(operand *o, const scratch *s) {
    for (int slot = o->count; slot < o->count + 4; slot++) o->data[slot] = s->hidden;
    memset(o->mask + o->count, 0, SLACK * sizeof *o->mask);
}

static void score(const w2v_worker *worker, const operand *outputs, scratch *s) {
    int stride = worker->job->stride;
    for (int slot = 0; slot < outputs->count; slot += SCORE_ROWS) {
        uint32_t mask = 0;
        UNROLLED for (int r = 0; r < SCORE_ROWS; r++) mask |= outputs->mask[slot + r];
        while (mask) {
            int first = __builtin_ctz(mask | 1U << (W2V_TILE - 4));
            fetch_ahead(worker, s, 1);
            score_block(outputs->data + slot, s->hidden + (size_t)first * stride, stride,
                        s->scores[slot].of + first);
            mask &= ~(15U << first);
        }
    }
}

/* Turns the outputs' W+ into G, in the vectors that have a weight. Scores that were skipped there
 * are left over from earlier tiles, and meet weights of zero. */
static void differentiate(w2v_worker *worker, scratch *s) {
    operands *o = &s->operands;
    float loss[LANES] ALIGNED = {0}, terms = 0;
    int count = 0;
    for (int slot = 0, slots = o->outputs.count; slot < slots; slot++) {
        terms += o->outputs.load[slot];
        EACH_CENTRE(i) {
            s->terms[count] = slot * W2V_TILE + i;
            count += (o->outputs.mask[slot] >> i & ((1U << LANES) - 1)) != 0;
        }
    }
    for (int k = 0; k < count; k++) {
        float *restrict weight = (float *)o->outputs.weight + s->terms[k];
        const float *restrict total = (float *)o->total + s->terms[k];
        const float *restrict score = (float *)s->scores + s->terms[k];
#pragma omp simd
        for (int i = 0; i < LANES; i++)
            weight[i] = w2v_logistic(score[i], weight[i], total[i], &loss[i]);
    }
    worker->loss.sum += add_lanes(AT(loss));
    worker->loss.terms += terms;
}

/* Leaves in `step` the load of all slots with the same row; only the first `repeatable` can share
 * one. */
static void add_up_loads(operand *o, int repeatable) {
    for (int slot = 0; slot < repeatable; slot += 2 * LANES) {
        bits rows[2] = {BITS_AT(o->row + slot), BITS_AT(o->row + slot + LANES)};
        vector own[2] = {0};
        for (int other = 0; other < repeatable; other++) {
            bits load = (bits)(o->load[other] - (vector){0});
            UNROLLED for (int v = 0; v < 2; v++) own[v] +=
                (vector)((rows[v] == (int32_t)o->row[other]) & load);
        }
        AT(o->step + slot) = own[0];
        AT(o->step + slot + LANES) = own[1];
    }
    for (int slot = repeatable; slot < o->count; slot++) o->step[slot] = o->load[slot];
}

static void choose_steps(const w2v_job *job, operand *o, float rate, float length2) {
    for (int slot = 0; slot < o->count; slot++) o->step[slot] += job->busy[o->row[slot]];
#pragma omp simd
    for (int slot = 0; slot < o->count; slot++)
        o->step[slot] = w2v_step_size(job, rate, o->step[slot], length2);
}

/* Aims a block of sums at consecutive rows of `local` if that is given, and else at the slots'
 * sinks. */
INLINE void aim(const w2v_worker *worker, const operand *o, float *local, int slot, scratch *s,
                weighted_sum *sum) {
    if (local) {
        sum->overwrite = true;
        UNROLLED for (int r = 0; r < SUM_ROWS; r++) {
            sum->out[r] = local + (size_t)(slot + r) * worker->job->stride;
            sum->scale[r] = 1;
        }
        return;
    }
    sum->overwrite = worker->journal != NULL;
    UNROLLED for (int r = 0; r < SUM_ROWS; r++) {
        bool real = slot + r < o->count;
        sum->out[r] = real ? sink_of(worker, o->row[slot + r], o->data[slot + r]) : s->unused;
        sum->scale[r] = real ? o->step[slot + r] : 0;
    }
}

/* Sets the bits of the slots that serve any of `centres`. Returns the number of words. */
INLINE int find_slots(const operand *o, uint32_t centres, uint32_t *slots) {
    int words = (o->count + 31) / 32;
    for (int word = 0; word < words; word++) {
        const uint32_t *mask = o->mask + (size_t)32 * word;
        uint32_t found = 0;
#pragma omp simd reduction(| : found)
        for (int i = 0; i < 32; i++) found |= (uint32_t)((mask[i] & centres) != 0) << i;
        slots[word] = found;
    }
    return words;
}

/* For each centre, the sum of the slots' rows by their weights: into `local`, or its
 * row in `to`. */
static void gather(const w2v_worker *worker, const operand *from, int centres, const operand *to,
                   float *local, scratch *s) {
    int stride = worker->job->stride;
    for (int first = 0; first < centres; first += SUM_ROWS) {
        weighted_sum sum = {
            .rows = from->data, .weights = from->weight[0].of + first, .terms = s->terms};
        sum.term_words = find_slots(from, ((1U << SUM_ROWS) - 1) << first, s->terms);
        aim(worker, to, local, first, s, &sum);
        fetch_ahead(worker, s, SUM_ROWS);
        sum_block(&sum, W2V_TILE, 1, stride);
    }
}

/* For each slot, the sum of the centres' vectors by its weights: into its row, or into `local`. */
static void scatter(const w2v_worker *worker, const float *const centres[W2V_TILE],
                    const operand *to, float *local, scratch *s) {
    for (int slot = 0; slot < to->count; slot += SUM_ROWS) {
        uint32_t mask = 0;
        weighted_sum sum = {
            .rows = centres, .weights = to->weight[slot].of, .terms = &mask, .term_words = 1};
        UNROLLED for (int r = 0; r < SUM_ROWS; r++) mask |= to->mask[slot + r];
        aim(worker, to, local, slot, s, &sum);
        fetch_ahead(worker, s, SUM_ROWS);
        sum_block(&sum, 1, W2V_TILE, worker->job->stride);
    }
}

/* Leaves G in the weights of a group of twigs, and their steps. */
INLINE void differentiate_twigs(w2v_worker *worker, int first, int end, float rate, float length2,
                                scratch *s) {
    const w2v_job *job = worker->job;
    twig_list *twigs = &s->operands.twigs;
    for (int k = first; k < end; k += 4) {
        const float *centres[4];
        UNROLLED for (int r = 0; r < 4; r++) {
            centres[r] = s->hidden + (size_t)twigs->centre[k + r] * job->stride;
            twigs->step[k + r] = job->busy[twigs->row[k + r]];
        }
        fetch_ahead(worker, s, 1);
        *(quad *)(twigs->score + k) = four_dots(twigs->data + k, centres, job->stride);
    }
    float loss[TWIG_GROUP] ALIGNED = {0}, sum = 0, terms = 0;
#pragma omp simd reduction(+ : sum, terms)
    for (int i = 0; i < TWIG_GROUP; i++) {
        int k = first + i;
        twigs->weight[k] =
            w2v_logistic(twigs->score[k], twigs->weight[k], twigs->total[k], &loss[i]);
        twigs->step[k] = w2v_step_size(job, rate, twigs->step[k] + twigs->total[k], length2);
        sum += loss[i];
        terms += twigs->total[k];
    }
    worker->loss.sum += sum;
    worker->loss.terms += terms;
}

/* In groups, so that a row is still in the first cache when it is read again. One pass over a
 * centre's twigs adds both to its gradient and to their rows. */
static void train_twigs(w2v_worker *worker, float rate, float length2, scratch *s) {
    twig_list *twigs = &s->operands.twigs;
    int stride = worker->job->stride;
    for (int k = twigs->count; k < twigs->count + TWIG_GROUP; k++) {
        twigs->data[k] = s->hidden;
        twigs->weight[k] = twigs->total[k] = 0;
    }
    for (int first = 0, end = 0, count; first < twigs->count; first += count) {
        if (first == end) {
            end = W2V_MIN(first + TWIG_GROUP, twigs->count);
            differentiate_twigs(worker, first, end, rate, length2, s);
        }
        size_t centre = twigs->centre[first];
        float *out[TWIG_GROUP], scales[TWIG_GROUP];
        for (count = 0; first + count < end && twigs->centre[first + count] == centre; count++) {
            out[count] = zeroed(
                worker, sink_of(worker, twigs->row[first + count], twigs->data[first + count]));
            scales[count] = twigs->step[first + count] * twigs->weight[first + count];
        }
        fetch_ahead(worker, s, 1);
        exchange(twigs->data + first, twigs->weight + first, s->gradient + centre * stride, out,
                 scales, s->hidden + centre * stride, count, stride);
    }
}

static void compose_inputs(const w2v_worker *worker, operand *inputs, scratch *s) {
    size_t stride = worker->job->stride;
    memset(s->words, 0, inputs->count * stride * sizeof(float));
    for (int slot = 0; slot < inputs->count; slot++) {
        add_word(worker, inputs->row + slot, 1, s->words + slot * stride);
        inputs->data[slot] = s->words + slot * stride;
    }
}

static void update_parts(const w2v_worker *worker, const operand *inputs, const float *changes,
                         float rate, float length2, scratch *s) {
    for (int slot = 0; slot < inputs->count; slot++) {
        w2v_parts parts = w2v_parts_of(worker->job, inputs->row + slot);
        for (int k = 0; k < parts.count; k++) {
            fetch_ahead(worker, s, 1);
            update_row(worker, parts.rows[k], rate, inputs->step[slot], length2, 1,
                       changes + (size_t)slot * worker->job->stride);
        }
    }
}

static void train_tile(w2v_worker *worker, uint32_t unit, uint32_t next) {
    const w2v_job *job = worker->job;
    scratch *s = worker->scratch;
    w2v_tile tile = w2v_tile_at(job, worker->batch, unit);
    if (tile.count <= 0) return;
    operand *inputs = list_operands(worker, unit, &tile, &s->operands);
    operand *outputs = &s->operands.outputs;
    pad(inputs, s);
    pad(outputs, s);
    list_upcoming(worker, unit, next, s);
    if (job->parts) compose_inputs(worker, inputs, s);

    const float *hidden[W2V_TILE], *gradient[W2V_TILE];
    for (size_t i = 0; i < W2V_TILE; i++) {
        hidden[i] = s->hidden + i * job->stride;
        gradient[i] = s->gradient + i * job->stride;
    }
    if (job->cbow)
        gather(worker, inputs, tile.count, NULL, s->hidden, s);
    else
        for (int i = 0; i < tile.count; i++)
            memcpy((float *)hidden[i], inputs->data[i], job->stride * sizeof(float));

    score(worker, outputs, s);
    differentiate(worker, s);

    float rate = w2v_unit_rate(worker->batch, unit);
    float hidden_length2 = mean_squared_length(hidden, tile.count, job->stride);
    float output_length2 =
        mean_squared_length(s->operands.probes, s->operands.probe_count, job->stride);
    float input_rate = w2v_input_rate(job, &tile, rate);
    add_up_loads(inputs, inputs->count);
    add_up_loads(outputs, s->operands.repeatable);
    if (!job->parts) choose_steps(job, inputs, input_rate, output_length2);
    choose_steps(job, outputs, rate, hidden_length2);

    gather(worker, outputs, tile.count, inputs, job->cbow || job->parts ? s->gradient : NULL, s);
    if (s->operands.twigs.count > 0) train_twigs(worker, rate, hidden_length2, s);
    scatter(worker, hidden, outputs, NULL, s);
    if (job->cbow) scatter(worker, gradient, inputs, job->parts ? s->words : NULL, s);
    if (job->parts)
        update_parts(worker, inputs, job->cbow ? s->words : s->gradient, input_rate, output_length2,
                     s);
}

extern const w2v_cpu_shape W2V_FOR_ISA(w2v_tiles);
const w2v_cpu_shape W2V_FOR_ISA(w2v_tiles) = {train_tile, sizeof(scratch)};
