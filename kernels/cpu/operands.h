/* Turning a run into the operands of its step. This is where the objectives differ. */
#ifndef W2V_KERNELS_CPU_OPERANDS_H
#define W2V_KERNELS_CPU_OPERANDS_H

#include "kernels/cpu/rows.h"

enum {
    SLACK = 2 * W2V_TILE, /* for loops that run on to a whole vector or group */
    MAX_SLOTS = W2V_MAX_SHARED + W2V_MAX_BAND + SLACK,
    NODE_GROUP = 128, /* tree nodes that are trained together, and stay in the cache meanwhile */
    TWIG_GROUP = 16,
    MAX_TWIGS = W2V_TILE * W2V_MAX_DEPTH + SLACK,
    /* With an odd number of cache lines, one tile's part of many slots spreads over the cache. */
    CENTRES_PITCH = W2V_RUN + LINE_FLOATS
};

/* One value for each centre of a run. */
typedef struct {
    float of[CENTRES_PITCH];
} ALIGNED per_centre;

#define EACH_CENTRE(i) UNROLLED for (int i = 0; i < W2V_RUN; i += LANES)
#define EACH_OF_TILE(i) UNROLLED for (int i = 0; i < W2V_TILE; i += LANES)

/* A set of centres, taken in pairs: bit k stands for centres 2k and 2k + 1. This is the set of
 * those in [begin, end). */
INLINE uint32_t centre_set(int begin, int end) {
    return (uint32_t)((1ULL << (end + 1) / 2) - (1ULL << begin / 2));
}

/* Table rows, each with a weight for every centre. A row may fill several slots.
 * The arrays are sized for the limits; pages that a job does not reach are never touched. */
typedef struct {
    per_centre weight[MAX_SLOTS];
    const float *data[MAX_SLOTS]; /* of the inputs and the outputs only */
    uint32_t row[MAX_SLOTS];
    uint32_t mask[MAX_SLOTS] ALIGNED; /* the centres whose weight may not be zero */
    float load[MAX_SLOTS];            /* the slot's loss terms, summed over the centres */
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
    /* The noise rows and the targets, or a group of one tile's nodes, which have weights only for
     * that tile. `weight` is W+, and later G. */
    operand outputs;
    per_centre total[MAX_SLOTS]; /* W+ + W- of the outputs */
    per_centre pairs;            /* each centre's true pairs */
    /* sums[k] is the sum of the weights of a tile's first k targets, in the order of their codes.
     */
    float sums[W2V_MAX_BAND + 1][W2V_TILE] ALIGNED;

    /* window[W2V_RUN + right - offset] is the weight at an offset, so that the centres around
     * one band position are consecutive; window_sums[k] is the sum of those before k. */
    float window[W2V_MAX_BAND + 2 * W2V_RUN], window_sums[W2V_MAX_BAND + 2 * W2V_RUN];
    bool has_window;
} operands;

static void tabulate_window(const w2v_job *job, operands *o) {
    for (int offset = -job->left; offset <= job->right; offset++)
        o->window[W2V_RUN + job->right - offset] = w2v_window_weight(job, offset);
    for (size_t k = 1; k < W2V_COUNT(o->window); k++)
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

/* Finds the rows, and lets loops run on to a whole block or vector. `spare` is any finite row. */
INLINE void finish_operand(const w2v_worker *worker, operand *o, const float *spare) {
    locate(worker, o->row, o->count, o->data);
    for (int slot = o->count; slot < o->count + 4; slot++) {
        o->data[slot] = spare;
        EACH_CENTRE(i) AT(o->weight[slot].of + i) = (vector){0};
    }
    memset(o->mask + o->count, 0, SLACK * sizeof *o->mask);
}

/* All ones in the lanes whose centre is in [begin, end), of the vector that starts at `first`. */
INLINE bits lanes_between(int begin, int end, int first) {
    static const int32_t lanes[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    bits centres = BITS_AT(lanes) + first;
    return (centres >= begin) & (centres < end);
}

/* The band's window weights, one line at a time. Leaves each centre's sum in `pairs`. */
static void list_band(const w2v_job *job, const w2v_run *run, operands *o) {
    uint32_t base = job->cbow ? 0 : job->output_base;
    vector pairs[W2V_RUN / LANES] = {0};
    o->band.count = 0;
    for (int begin = run->begin, end; begin < run->end; begin = end) {
        end = begin + 1 + w2v_reach_right(run->centres + begin, run->end - begin - 1);
        int line_first = W2V_MAX(begin, 0), line_end = W2V_MIN(end, run->count);
        for (int at = begin; at < end; at++) {
            int first = W2V_MAX(at - run->right, line_first);
            int stop = W2V_MIN(at + run->left + 1, line_end);
            int shift = W2V_RUN + job->right - at;
            if (first < 0 || stop < 0) __builtin_unreachable();
            int slot =
                add_slot(&o->band, base + w2v_token_word(run->centres[at]), centre_set(first, stop),
                         o->window_sums[shift + stop] - o->window_sums[shift + first]);
            EACH_CENTRE(i) {
                vector weight =
                    (vector)(BITS_AT(o->window + shift + i) & lanes_between(first, stop, i));
                AT(o->band.weight[slot].of + i) = weight;
                pairs[i / LANES] += weight;
            }
        }
    }
    memcpy(o->pairs.of, pairs, sizeof pairs);
}

/* CBOW makes one prediction for each centre that has a context, from the band's mean or sum. */
static void combine_band(const w2v_job *job, operands *o) {
    per_centre scale;
    for (int i = 0; i < W2V_RUN; i++) {
        float weight = o->pairs.of[i];
        scale.of[i] = job->sum || weight == 0 ? 1.0F : 1.0F / weight;
        o->pairs.of[i] = weight > 0 ? 1.0F : 0.0F;
    }
    for (int i = 0; i < W2V_RUN; i++) o->centres.weight[i].of[i] = o->pairs.of[i];
    for (int slot = 0; slot < o->band.count; slot++) {
        vector sum = {0};
        EACH_CENTRE(i) sum += AT(o->band.weight[slot].of + i) *= AT(scale.of + i);
        o->band.load[slot] = add_lanes(sum) * job->input_terms;
    }
}

/* Lists the centres and the band. One of them holds the input rows, and the other the targets. */
static void list_words(const w2v_job *job, const w2v_run *run, operands *o) {
    if (!o->has_window) tabulate_window(job, o);
    list_band(job, run, o);
    if (job->cbow) combine_band(job, o);
    uint32_t base = job->cbow ? job->output_base : 0;
    float terms = job->cbow ? 1.0F : job->input_terms;
    o->centres.count = run->count;
#pragma omp simd
    for (int i = 0; i < W2V_RUN; i++) {
        o->centres.row[i] = base + w2v_token_word(run->centres[i]);
        o->centres.mask[i] = 1U << i / 2;
        o->centres.load[i] = o->pairs.of[i] * terms;
    }
}

INLINE operand *inputs_of(const w2v_job *job, operands *o) {
    return job->cbow ? &o->band : &o->centres;
}

INLINE const operand *targets_of(const w2v_job *job, const operands *o) {
    return job->cbow ? &o->centres : &o->band;
}

static void list_sampled(const w2v_job *job, const w2v_run *run, operands *o) {
    const operand *targets = targets_of(job, o);
    vector share[W2V_RUN / LANES], sum = {0};
    EACH_CENTRE(i) sum += share[i / LANES] = AT(o->pairs.of + i) * w2v_noise_weight(job);
    float load = add_lanes(sum);
    o->outputs.count = 0;
    for (int k = 0; k < job->shared; k++) {
        int slot = add_slot(&o->outputs, job->output_base + run->noise[k],
                            centre_set(0, run->count), load);
        EACH_CENTRE(i) {
            AT(o->outputs.weight[slot].of + i) = (vector){0};
            AT(o->total[slot].of + i) = share[i / LANES];
        }
    }
    for (int k = 0; k < targets->count; k++) {
        int slot = add_slot(&o->outputs, targets->row[k], targets->mask[k], targets->load[k]);
        EACH_CENTRE(i)
            AT(o->total[slot].of + i) = AT(o->outputs.weight[slot].of + i) =
                AT(targets->weight[k].of + i);
    }
}

/* ---- A tile's tree nodes ---- */

/* A node's targets are consecutive in code order, so its weights are differences of sums. */
static void sum_targets(const w2v_job *job, const w2v_run *run, const w2v_tile_nodes *list,
                        operands *o) {
    const per_centre *weights =
        targets_of(job, o)->weight + list->first_target - w2v_first_target(job, run);
    for (int k = 0; k < list->targets; k++) EACH_OF_TILE(i)
    AT(o->sums[k + 1] + i) =
        AT(o->sums[k] + i) + AT(weights[list->order[k]].of + list->first_centre + i);
}

INLINE void add_twig(const w2v_node *node, uint32_t centre, operands *o) {
    twig_list *twigs = &o->twigs;
    int k = twigs->count++;
    twigs->row[k] = node->row;
    twigs->centre[k] = centre;
    twigs->total[k] = o->pairs.of[centre];
    twigs->weight[k] = o->pairs.of[centre] * (float)(node->middle - node->begin);
}

/* Lists the nodes from number `next` on, until the outputs hold a group. Twigs are added to those
 * that are listed already. Returns the number of the first node that is left. */
static int list_nodes(const w2v_job *job, const w2v_run *run, const w2v_tile_nodes *list, int next,
                      operands *o) {
    const uint32_t *masks =
        targets_of(job, o)->mask + list->first_target - w2v_first_target(job, run);
    int first = list->first_centre;
    o->outputs.count = 0;
    for (; next < list->count && o->outputs.count < NODE_GROUP; next++) {
        const w2v_node *node = &list->nodes[next];
        int begin = node->begin, middle = node->middle, end = node->end;
        if (job->cbow && end == begin + 1) {
            add_twig(node, first + list->order[begin], o);
            continue;
        }
        uint32_t mask = masks[list->order[begin]];
        for (int k = begin + 1; k < end; k++) mask |= masks[list->order[k]];
        int slot = o->outputs.count;
        vector load = {0};
        EACH_OF_TILE(i) {
            vector before = AT(o->sums[begin] + i);
            AT(o->outputs.weight[slot].of + first + i) = AT(o->sums[middle] + i) - before;
            load += AT(o->total[slot].of + first + i) = AT(o->sums[end] + i) - before;
        }
        add_slot(&o->outputs, node->row, mask & centre_set(first, first + W2V_TILE),
                 add_lanes(load));
    }
    return next;
}

#endif
