/* Turning a tile into the operands of its step. This is where the objectives differ. */
#ifndef W2V_KERNELS_CPU_OPERANDS_H
#define W2V_KERNELS_CPU_OPERANDS_H

#include "kernels/cpu/rows.h"

enum {
    SLACK = 2 * W2V_TILE, /* for loops that run on to a whole vector or group */
    TWIG_GROUP = 16,
    MAX_TWIGS = W2V_TILE * W2V_MAX_DEPTH + SLACK,
    MAX_SLOTS = W2V_MAX_SHARED + W2V_MAX_BAND * (1 + W2V_MAX_DEPTH) + SLACK
};

/* One value for each centre of a tile. */
typedef struct {
    float of[W2V_TILE];
} ALIGNED per_centre;

#define EACH_CENTRE(i) UNROLLED for (int i = 0; i < W2V_TILE; i += LANES)

/* Table rows, each with a weight for every centre. A row may fill several slots.
 * The arrays are sized for the limits; pages that a job does not reach are never touched. */
typedef struct {
    per_centre weight[MAX_SLOTS];
    const float *data[MAX_SLOTS]; /* of the inputs and the outputs only */
    uint32_t row[MAX_SLOTS];
    uint32_t mask[MAX_SLOTS]; /* the centres whose weight is not zero */
    float load[MAX_SLOTS];    /* the slot's loss terms, summed over the centres */
    float step[MAX_SLOTS];
    int count;
} operand;

/* Tree nodes that serve one centre alone, as most do in CBOW. A block of products would be nearly
 * empty for them, so they have loops of their own. Those of one centre are consecutive. */
typedef struct {
    const float *data[MAX_TWIGS];
    uint32_t row[MAX_TWIGS], centre[MAX_TWIGS];
    float weight[MAX_TWIGS]; /* W+, and later G */
    float total[MAX_TWIGS], score[MAX_TWIGS], step[MAX_TWIGS];
    int count;
} twig_list;

typedef struct {
    operand centres, band;
    twig_list twigs;
    const float *probes[W2V_TILE]; /* the output rows whose length sets the input rows' cap */
    int probe_count;
    operand outputs;             /* noise, targets, nodes; `weight` is W+, and later G */
    per_centre total[MAX_SLOTS]; /* W+ + W- of the outputs */
    int repeatable;              /* the outputs before the nodes, which may share rows */
    per_centre pairs;            /* each centre's true pairs */
    per_centre sums[W2V_MAX_BAND + 1];

    /* window[W2V_TILE + right - offset] is the weight at an offset, so that the centres around
     * one band position are consecutive; window_sums[k] is the sum of those before k. */
    float window[W2V_MAX_BAND + SLACK], window_sums[W2V_MAX_BAND + SLACK];
    bool has_window;
} operands;

static void tabulate_window(const w2v_job *job, operands *o) {
    for (int offset = -job->left; offset <= job->right; offset++)
        o->window[W2V_TILE + job->right - offset] = w2v_window_weight(job, offset);
    for (int k = 1; k < W2V_MAX_BAND + SLACK; k++)
        o->window_sums[k] = o->window_sums[k - 1] + o->window[k - 1];
    o->has_window = true;
}

INLINE int add_slot(operand *to, uint32_t row, uint32_t mask, float load) {
    int slot = to->count++;
    to->row[slot] = row;
    to->mask[slot] = mask;
    to->load[slot] = load;
    return slot;
}

/* All ones in the lanes of the centres from `first` on. */
INLINE bits from_centre(int first, int lane) {
    static const int32_t edge[2 * W2V_TILE] = {0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,
                                               0,  0,  0,  0,  0,  -1, -1, -1, -1, -1, -1,
                                               -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    return BITS_AT(edge + W2V_TILE - first + lane);
}

/* The band's window weights, one line at a time. Leaves each centre's sum in `pairs`. */
static void list_band(const w2v_worker *worker, const w2v_tile *tile, operands *o) {
    const w2v_job *job = worker->job;
    uint32_t base = job->cbow ? 0 : job->output_base;
    per_centre pairs = {{0}};
    o->band.count = 0;
    for (int begin = tile->begin, end; begin < tile->end; begin = end) {
        end = begin + 1 + w2v_reach_right(tile->centres + begin, tile->end - begin - 1);
        int line_first = begin > 0 ? begin : 0, line_end = end < tile->count ? end : tile->count;
        for (int at = begin; at < end; at++) {
            int first = at - tile->right > line_first ? at - tile->right : line_first;
            int stop = at + tile->left < line_end ? at + tile->left + 1 : line_end;
            int shift = W2V_TILE + job->right - at;
            if (first > stop || stop > W2V_TILE) __builtin_unreachable();
            int slot = add_slot(&o->band, base + w2v_token_word(tile->centres[at]),
                                (1U << stop) - (1U << first),
                                o->window_sums[shift + stop] - o->window_sums[shift + first]);
            EACH_CENTRE(i) {
                bits inside = from_centre(first, i) & ~from_centre(stop, i);
                vector weight = (vector)(BITS_AT(o->window + shift + i) & inside);
                AT(o->band.weight[slot].of + i) = weight;
                AT(pairs.of + i) += weight;
            }
        }
    }
    o->pairs = pairs;
}

/* CBOW makes one prediction for each centre that has a context, from the band's mean or sum. */
static void combine_band(const w2v_job *job, operands *o) {
    per_centre scale;
    for (int i = 0; i < W2V_TILE; i++) {
        float weight = o->pairs.of[i];
        scale.of[i] = job->sum || weight == 0 ? 1.0F : 1.0F / weight;
        o->pairs.of[i] = weight > 0 ? 1.0F : 0.0F;
        o->centres.weight[i].of[i] = o->pairs.of[i];
    }
    for (int slot = 0; slot < o->band.count; slot++) {
        vector sum = {0};
        EACH_CENTRE(i) sum += AT(o->band.weight[slot].of + i) *= AT(scale.of + i);
        o->band.load[slot] = add_lanes(sum) * job->input_terms;
    }
}

static void list_sampled(const w2v_worker *worker, const w2v_tile *tile, const operand *targets,
                         operands *o) {
    const w2v_job *job = worker->job;
    for (int first = 0; first < job->shared; first += job->noise_span) {
        int begin = first % W2V_TILE, end = begin + job->noise_span;
        uint32_t mask = w2v_noise_centres(job, first) & ((1U << tile->count) - 1);
        per_centre share;
        vector sum = {0};
        EACH_CENTRE(i) {
            bits met = BITS_AT(o->pairs.of + i) & from_centre(begin, i) & ~from_centre(end, i);
            sum += AT(share.of + i) = (vector)met * w2v_noise_weight(job);
        }
        float load = add_lanes(sum);
        for (int k = first; k < first + job->noise_span; k++) {
            int slot = add_slot(&o->outputs, job->output_base + tile->noise[k], mask, load);
            EACH_CENTRE(i) {
                AT(o->outputs.weight[slot].of + i) = (vector){0};
                AT(o->total[slot].of + i) = AT(share.of + i);
            }
        }
    }
    for (int k = 0; k < targets->count; k++) {
        int slot = add_slot(&o->outputs, targets->row[k], targets->mask[k], targets->load[k]);
        EACH_CENTRE(i)
            AT(o->total[slot].of + i) = AT(o->outputs.weight[slot].of + i) =
                AT(targets->weight[k].of + i);
    }
}

INLINE void add_twig(const w2v_node *node, uint32_t centre, operands *o) {
    twig_list *twigs = &o->twigs;
    int k = twigs->count++;
    twigs->row[k] = node->row;
    twigs->centre[k] = centre;
    twigs->total[k] = o->pairs.of[centre];
    twigs->weight[k] = o->pairs.of[centre] * (float)(node->middle - node->begin);
}

/* A node's targets are consecutive in code order, so its weights are differences of sums. */
static void list_nodes(const w2v_worker *worker, const w2v_tile_nodes *list, const operand *targets,
                       operands *o) {
    for (int k = 0; k < targets->count; k++)
        EACH_CENTRE(i)
            AT(o->sums[k + 1].of + i) =
                AT(o->sums[k].of + i) + AT(targets->weight[list->order[k]].of + i);
    for (const w2v_node *node = list->nodes; node < list->nodes + list->count; node++) {
        int begin = node->begin, middle = node->middle, end = node->end;
        if (worker->job->cbow && end == begin + 1) {
            add_twig(node, list->order[begin], o);
            continue;
        }
        uint32_t mask = targets->mask[list->order[begin]];
        float load = targets->load[list->order[begin]];
        for (int k = begin + 1; k < end; k++) {
            mask |= targets->mask[list->order[k]];
            load += targets->load[list->order[k]];
        }
        int slot = add_slot(&o->outputs, node->row, mask, load);
        EACH_CENTRE(i) {
            vector before = AT(o->sums[begin].of + i);
            AT(o->outputs.weight[slot].of + i) = AT(o->sums[middle].of + i) - before;
            AT(o->total[slot].of + i) = AT(o->sums[end].of + i) - before;
        }
    }
}

/* Returns the operand that holds the input rows. */
static operand *list_operands(const w2v_worker *worker, uint32_t unit, const w2v_tile *tile,
                              operands *o) {
    const w2v_job *job = worker->job;
    if (!o->has_window) tabulate_window(job, o);
    list_band(worker, tile, o);
    if (job->cbow) combine_band(job, o);
    o->centres.count = 0;
    for (int i = 0; i < tile->count; i++)
        add_slot(&o->centres, (job->cbow ? job->output_base : 0) + w2v_token_word(tile->centres[i]),
                 1U << i, o->pairs.of[i] * (job->cbow ? 1.0F : job->input_terms));

    const operand *targets = job->cbow ? &o->centres : &o->band;
    o->outputs.count = o->twigs.count = 0;
    if (job->sampled) list_sampled(worker, tile, targets, o);
    o->repeatable = o->outputs.count;
    w2v_tile_nodes list = w2v_nodes_at(job, worker->batch, unit, tile);
    if (job->tree) list_nodes(worker, &list, targets, o);

    operand *inputs = job->cbow ? &o->band : &o->centres;
    locate(worker, inputs->row, inputs->count, inputs->data);
    locate(worker, o->outputs.row, o->outputs.count, o->outputs.data);
    locate(worker, o->twigs.row, o->twigs.count, o->twigs.data);
    o->probe_count = job->sampled || list.count > W2V_TILE ? W2V_TILE : list.count;
    for (int k = 0; k < o->probe_count; k++)
        o->probes[k] = job->sampled ? o->outputs.data[k] : source_row(worker, list.nodes[k].row);
    return inputs;
}

#endif
