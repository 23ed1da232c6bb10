/* Turning a run into the operands of its step. This is where the objectives differ. */
#ifndef W2V_KERNELS_CPU_OPERANDS_H
#define W2V_KERNELS_CPU_OPERANDS_H

#include "kernels/cpu/rows.h"

constexpr int SLACK = 2 * W2V_TILE; /* for loops that run on to a whole vector or group */
constexpr int MAX_SLOTS = W2V_MAX_SHARED + W2V_MAX_BAND + SLACK;
constexpr int NODE_GROUP =
    72; /* tree nodes that are trained together, and stay in the cache meanwhile */
constexpr int LONE_GROUP = 16;
constexpr int MAX_LONE_NODES = W2V_TILE * W2V_MAX_DEPTH + SLACK;
/* With an odd number of cache lines, one tile's part of many slots spreads over the cache. */
constexpr int CENTRES_PITCH = W2V_RUN + LINE_FLOATS;

/* One value for each centre of a run. */
typedef struct {
    float of[CENTRES_PITCH];
} ALIGNED per_centre;

#define EACH_CENTRE(i) UNROLLED for (int i = 0; i < W2V_RUN; i += LANES)
#define EACH_OF_TILE(i) UNROLLED for (int i = 0; i < W2V_TILE; i += LANES)

/* A set of centres, taken in pairs: bit k stands for centres 2k and 2k + 1. This is the set of
 * those in [first, stop), which must not be empty. */
INLINE uint32_t centre_set(int first, int stop) {
    return (2U << ((stop - 1) >> 1 & 31)) - (1U << (first >> 1 & 31));
}

/* Table rows, one in each slot. A row may fill several slots.
 * The arrays are sized for the limits; pages that a job does not reach are never touched. */
typedef struct {
    const float *data[MAX_SLOTS];
    uint32_t row[MAX_SLOTS];
    uint32_t mask[MAX_SLOTS] ALIGNED; /* the centres whose weight may not be zero */
    float load[MAX_SLOTS];            /* the slot's loss terms, summed over the centres */
    float step[MAX_SLOTS];
    int count;
    /* The first `noise` slots serve all centres. Slot `noise + k` of the words that follow serves
     * the centres from first[k] to before stop[k], which lie from k - ahead to k + behind. Its
     * weight for centre i is weights[i - k * slide]. */
    int noise, ahead, behind, slide;
    int first[W2V_MAX_BAND + SLACK], stop[W2V_MAX_BAND + SLACK];
    const float *weights;
} operand;

/* Tree nodes that serve one centre alone, as most do in CBOW. A block of products would be nearly
 * empty for them, so they have loops of their own. Those of one centre are consecutive. */
typedef struct {
    const float *data[MAX_LONE_NODES];
    uint32_t row[MAX_LONE_NODES], centre[MAX_LONE_NODES];
    float weight[MAX_LONE_NODES]; /* W+, and later G */
    float total[MAX_LONE_NODES], score[MAX_LONE_NODES], step[MAX_LONE_NODES];
    int count;
} lone_nodes;

typedef struct {
    operand inputs;  /* the centres, or in CBOW the band */
    operand outputs; /* the noise rows, and then the targets: the band, or in CBOW the centres */
    per_centre pairs, noise_weights;     /* of each centre: its true pairs; its W- on a noise row */
    per_centre mixing[W2V_MAX_BAND + 2]; /* CBOW: each input's share in the hidden vectors */

    operand nodes; /* a group of one tile's */
    w2v_node node_targets[NODE_GROUP + 2];
    lone_nodes lone;
    /* sums[k] is the total weight of a tile's first k targets, in the order of their codes. */
    float sums[W2V_MAX_BAND + 1][W2V_TILE] ALIGNED;

    /* window[W2V_RUN + right - offset] is the weight at an offset, so that the centres around
     * one place of the band are consecutive. */
    float window[W2V_MAX_BAND + 2 * W2V_RUN];
    bool has_window;
} operands;

/* Finds the rows, and lets loops run on to a whole tile. `spare` is any finite row. */
INLINE void finish_operand(const w2v_thread *thread, operand *o, const float *spare) {
    locate(thread, o->row, o->count, o->data);
    for (int slot = o->count; slot % W2V_TILE != 0; slot++) o->data[slot] = spare;
    memset(o->mask + o->count, 0, SLACK * sizeof *o->mask);
}

/* The weights of word `k` for the vector of centres that starts at `centre`. */
INLINE vector word_weights(const operand *o, int k, int centre) {
    bits centres = lane_numbers() + centre;
    return (vector)(BITS_AT(o->weights + (centre - k * o->slide)) & (centres >= o->first[k]) &
                    (centres < o->stop[k]));
}

/* The sum of the window's first `count` weights on one side. */
INLINE float side_weight(float fall, int count) {
    float n = (float)W2V_MAX(count, 0);
    return n - 0.5F * fall * n * (n - 1);
}

/* Appends the band to an operand, and leaves each centre's total weight in `pairs`. */
static void list_band(const w2v_job *job, const w2v_run *run, uint32_t first_row, operand *to,
                      operands *o) {
    const uint32_t *tokens = run->centres + run->begin;
    const int size = run->end - run->begin, begin = run->begin, count = run->count;
    const int left = run->left, right = run->right;
    const float left_fall = job->left_fall, right_fall = job->right_fall;
    /* These first hold the ends of each word's line, as far as the band goes. */
    int *restrict first = to->first, *restrict stop = to->stop;
    for (int k = 0, back = size - 1, start = begin, end = run->end; k < size; k++, back--) {
        first[k] = start = tokens[k] & W2V_LINE_START ? begin + k : start;
        stop[back] = end;
        end = tokens[back] & W2V_LINE_START ? begin + back : end;
    }
#pragma omp simd
    for (int i = 0; i < W2V_RUN; i++) {
        float weight = side_weight(left_fall, W2V_MIN(i - first[i - begin], left)) +
                       side_weight(right_fall, W2V_MIN(stop[i - begin] - 1 - i, right));
        o->pairs.of[i] = i < count ? weight : 0;
    }
    uint32_t *restrict rows = to->row + to->count, *restrict masks = to->mask + to->count;
    float *restrict loads = to->load + to->count;
#pragma omp simd
    for (int k = 0; k < size; k++) {
        int at = begin + k;
        int from = first[k] = W2V_MAX(W2V_MAX(at - right, 0), first[k]);
        int until = stop[k] = W2V_MIN(W2V_MIN(at + left + 1, count), stop[k]);
        rows[k] = first_row + w2v_token_word(tokens[k]);
        masks[k] = centre_set(from, until);
        loads[k] = side_weight(right_fall, at - from) - side_weight(right_fall, at - until) +
                   side_weight(left_fall, until - 1 - at) - side_weight(left_fall, from - 1 - at);
    }
    stop[size] = 0; /* for the spare slot of a last pair */
    to->count += size;
    to->ahead = right - begin;
    to->behind = left + begin;
    to->weights = o->window + W2V_RUN + job->right - begin;
    to->slide = 1;
}

/* Appends the centres, with so many loss terms for each of their pairs. */
static void list_centres(const w2v_run *run, uint32_t first_row, float terms, operand *to,
                         const operands *o) {
    uint32_t *restrict rows = to->row + to->count, *restrict masks = to->mask + to->count;
    float *restrict loads = to->load + to->count;
    const uint32_t *tokens = run->centres;
#pragma omp simd
    for (int i = 0; i < W2V_RUN; i++) {
        rows[i] = first_row + w2v_token_word(tokens[i]);
        masks[i] = 1U << (i >> 1);
        loads[i] = o->pairs.of[i] * terms;
        to->first[i] = i;
        to->stop[i] = i + 1;
    }
    to->count += run->count;
    to->weights = o->pairs.of;
}

/* CBOW makes one prediction for each centre that has a context, from the band's mean or sum. */
static void mix_band(const w2v_job *job, operands *o) {
    per_centre scale;
    for (int i = 0; i < W2V_RUN; i++) {
        float weight = o->pairs.of[i];
        scale.of[i] = job->objective.sum || weight == 0 ? 1.0F : 1.0F / weight;
        o->pairs.of[i] = weight > 0 ? 1.0F : 0.0F;
    }
    for (int k = 0; k <= o->inputs.count; k++) {
        vector sum = {};
        EACH_CENTRE(i)
            sum += AT(o->mixing[k].of + i) = word_weights(&o->inputs, k, i) * AT(scale.of + i);
        o->inputs.load[k] = add_lanes(sum) * job->input_terms;
    }
}

static void list_noise(const w2v_job *job, const w2v_run *run, operands *o) {
    vector sum = {};
    EACH_CENTRE(i) sum += AT(o->noise_weights.of + i) = AT(o->pairs.of + i) * w2v_noise_weight(job);
    const float load = add_lanes(sum);
    const uint32_t first_row = job->output_base, mask = centre_set(0, run->count);
    const uint32_t *words = run->noise;
    operand *to = &o->outputs;
#pragma omp simd
    for (int k = 0; k < to->noise; k++) {
        to->row[k] = first_row + words[k];
        to->mask[k] = mask;
        to->load[k] = load;
    }
}

/* Lists the inputs and the outputs. */
static void list_words(const w2v_job *job, const w2v_run *run, operands *o) {
    for (int offset = -job->left; !o->has_window && offset <= job->right; offset++)
        o->window[W2V_RUN + job->right - offset] = w2v_window_weight(job, offset);
    o->has_window = true;
    o->inputs.count = 0;
    o->outputs.count = o->outputs.noise = job->shared;
    if (w2v_mixes_inputs(job)) {
        list_band(job, run, 0, &o->inputs, o);
        mix_band(job, o);
        list_centres(run, job->output_base, 1, &o->outputs, o);
    } else {
        list_band(job, run, job->output_base, &o->outputs, o);
        list_centres(run, 0, job->input_terms, &o->inputs, o);
    }
    if (job->sampled) list_noise(job, run, o);
}

/* The slots that the centres before `centre` need, and those that no later one does. Both end
 * between two pairs, or with the operand. */
INLINE int slots_begun(const operand *o, int centre) {
    return W2V_MIN(o->noise + (centre + o->ahead + 1) / 2 * 2, o->count);
}

INLINE int slots_finished(const operand *o, const w2v_run *run, int centre) {
    return centre >= run->count ? o->count : o->noise + W2V_MAX(centre - o->behind, 0) / 2 * 2;
}

/* ---- A tile's tree nodes ---- */

/* A node's targets are consecutive in code order, so its weights are differences of sums. */
static void sum_targets(const w2v_job *job, const w2v_run *run, const w2v_tile_nodes *list,
                        operands *o) {
    int first = list->first_target - w2v_first_target(job, run);
    for (int k = 0; k < list->targets; k++) {
        int target = first + (int)list->order[k];
        EACH_OF_TILE(i)
        AT(o->sums[k + 1] + i) =
            AT(o->sums[k] + i) + word_weights(&o->outputs, target, list->first_centre + i);
    }
}

INLINE void add_lone_node(const w2v_node *node, uint32_t centre, operands *o) {
    lone_nodes *lone = &o->lone;
    int k = lone->count++;
    lone->row[k] = node->row;
    lone->centre[k] = centre;
    lone->total[k] = o->pairs.of[centre];
    lone->weight[k] = o->pairs.of[centre] * (float)(node->middle - node->begin);
}

/* Lists the nodes from number `next` on, until they fill a group. Lone nodes are added to those
 * that are listed already. Returns the number of the first node that is left. */
static int list_nodes(const w2v_job *job, const w2v_run *run, const w2v_tile_nodes *list, int next,
                      operands *o) {
    const uint32_t *masks =
        o->outputs.mask + o->outputs.noise + list->first_target - w2v_first_target(job, run);
    const uint32_t tile = centre_set(list->first_centre, list->first_centre + W2V_TILE);
    int slot = 0;
    for (; next < list->count && slot < NODE_GROUP; next++) {
        const w2v_node *node = &list->nodes[next];
        int begin = node->begin, end = node->end;
        if (w2v_mixes_inputs(job) && end == begin + 1) {
            add_lone_node(node, list->first_centre + list->order[begin], o);
            continue;
        }
        uint32_t mask = masks[list->order[begin]];
        for (int k = begin + 1; k < end; k++) mask |= masks[list->order[k]];
        vector load = {};
        EACH_OF_TILE(i) load += AT(o->sums[end] + i) - AT(o->sums[begin] + i);
        o->node_targets[slot] = *node;
        o->nodes.row[slot] = node->row;
        o->nodes.mask[slot] = mask & tile;
        o->nodes.load[slot++] = add_lanes(load);
    }
    o->node_targets[slot] = (w2v_node){};
    o->nodes.count = slot;
    return next;
}

/* ---- The weights of a score ---- */

typedef struct {
    vector positive, total; /* W+, and W+ + W- */
} score_weights;

/* Of a slot of the outputs or of the nodes, for the vector of centres that starts at `centre`. */
INLINE score_weights weights_of(const operands *o, bool of_nodes, int slot, int centre) {
    if (of_nodes) {
        w2v_node node = o->node_targets[slot];
        int i = centre % W2V_TILE;
        vector before = AT(o->sums[node.begin] + i);
        return (score_weights){AT(o->sums[node.middle] + i) - before,
                               AT(o->sums[node.end] + i) - before};
    }
    if (slot < o->outputs.noise) return (score_weights){{}, AT(o->noise_weights.of + centre)};
    vector weights = word_weights(&o->outputs, slot - o->outputs.noise, centre);
    return (score_weights){weights, weights};
}

#endif
