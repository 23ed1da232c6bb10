/* The batch format that the host builds and every backend reads, and the ways to walk it. */
#ifndef W2V_KERNELS_BATCH_H
#define W2V_KERNELS_BATCH_H

#include "kernels/job.h"

#define W2V_NO_INPUT UINT32_MAX

/* A tree node on the paths of a tile's targets. With the targets in the order of their codes,
 * those in [begin, middle) have label 1 here, and those in [middle, end) label 0. */
typedef struct {
    uint32_t row;
    uint32_t begin : 10, middle : 10, end : 10;
} w2v_node;

/* At lists + offset: the order of the tile's targets, and then its nodes. */
typedef struct {
    uint32_t offset, node_count;
} w2v_tile_list;

typedef struct {
    uint32_t length : 8;                    /* centres in use; the right margin follows them */
    uint32_t left_cut : 12, right_cut : 12; /* by which its window falls short of the job's */
} w2v_run_head;

/* A unit is a run or an example. Every array lies within [data, data + size_bytes). */
typedef struct {
    uint32_t units;
    float rate, rate_fall; /* unit u learns at rate - u * rate_fall */
    const void *data;
    size_t size_bytes;

    const uint32_t *noise; /* [units, shared] or [units, negative] words */

    /* Tiles: */
    const uint32_t *tokens;    /* [units, left + W2V_RUN + right] centres with their margins */
    const w2v_run_head *heads; /* [units] */
    const w2v_tile_list *tile_lists; /* [units, W2V_RUN_TILES], with a tree */
    const uint32_t *lists;

    /* Examples: */
    const uint32_t *inputs;  /* [units, w2v_example_width] words, then W2V_NO_INPUT */
    const uint32_t *targets; /* [units] */
} w2v_batch;

W2V_SHARED float w2v_unit_rate(const w2v_batch *batch, uint32_t unit) {
    return batch->rate - (float)unit * batch->rate_fall;
}

/* ---- Sharing out units ----
 * P counts tiles, so a run stands for four of them, and an example for one centre of one. Each
 * place in flight takes a stretch of consecutive units, one in each round, so that the examples in
 * flight come from different runs. In deterministic rounds the units wait P tiles on average if
 * there are 2P of them. */

W2V_SHARED uint32_t w2v_units_in_flight(const w2v_job *job) {
    uint32_t tiles = (uint32_t)job->in_flight * (job->deterministic || job->softmax ? 2 : 1);
    return job->examples ? tiles * W2V_TILE : (tiles + W2V_RUN_TILES - 1) / W2V_RUN_TILES;
}

W2V_SHARED uint32_t w2v_round_count(const w2v_job *job, const w2v_batch *batch) {
    return (batch->units + w2v_units_in_flight(job) - 1) / w2v_units_in_flight(job);
}

/* ---- Runs ---- */

W2V_SHARED int w2v_run_width(const w2v_job *job) { return job->left + W2V_RUN + job->right; }

/* A run, or one of its tiles. Centre i is centres[i]. The band, centres[begin .. end), is all that
 * their windows reach. */
typedef struct {
    const uint32_t *centres;
    const uint32_t *noise;
    int count;       /* at least 1 */
    int left, right; /* the window */
    int begin, end;
} w2v_run;

W2V_SHARED w2v_run w2v_with_band(w2v_run run) {
    run.begin = -w2v_reach_left(run.centres, run.left);
    run.end = run.count + w2v_reach_right(run.centres + run.count - 1, run.right);
    return run;
}

/* Its `begin` and `end` are left as far out as the window goes, whatever the lines. */
W2V_SHARED w2v_run w2v_run_with_margins(const w2v_job *job, const w2v_batch *batch, uint32_t unit) {
    w2v_run_head head = batch->heads[unit];
    int left = job->left - (int)head.left_cut, right = job->right - (int)head.right_cut;
    w2v_run run = {batch->tokens + (size_t)unit * w2v_run_width(job) + job->left,
                   batch->noise + (size_t)unit * job->shared,
                   (int)head.length,
                   left,
                   right,
                   -left,
                   (int)head.length + right};
    return run;
}

W2V_SHARED w2v_run w2v_run_at(const w2v_job *job, const w2v_batch *batch, uint32_t unit) {
    return w2v_with_band(w2v_run_with_margins(job, batch, unit));
}

W2V_SHARED int w2v_tile_count(const w2v_run *run) { return (run->count + W2V_TILE - 1) / W2V_TILE; }

W2V_SHARED w2v_run w2v_tile_of(const w2v_run *run, int index) {
    w2v_run tile = *run;
    int first = index * W2V_TILE;
    tile.centres += first;
    tile.count = run->count - first < W2V_TILE ? run->count - first : W2V_TILE;
    return w2v_with_band(tile);
}

/* A random window's mean gives its words the less gradient the more they are. Their rate makes up
 * for that, as in word2vec, or far words would count for almost nothing. */
W2V_SHARED float w2v_input_rate(const w2v_job *job, const w2v_run *run, float rate) {
    if (!job->shrinks || !w2v_mixes_inputs(job) || job->objective.sum) return rate;
    int twice_mean = job->left + (job->left > 0) + job->right + (job->right > 0);
    return rate * W2V_DIVIDE((float)(2 * (run->left + run->right)), (float)twice_mean);
}

/* Where a side's words start among the centres, and how many they are. */
W2V_SHARED int w2v_side_first(w2v_side side, const w2v_run *run) {
    return side == W2V_BAND ? run->begin : 0;
}

W2V_SHARED int w2v_side_count(w2v_side side, const w2v_run *run) {
    return side == W2V_BAND ? run->end - run->begin : run->count;
}

/* The most words that a side has for so many centres. */
W2V_SHARED int w2v_side_most(const w2v_job *job, w2v_side side, int centres) {
    return side == W2V_BAND ? job->left + centres + job->right : centres;
}

/* How many of them one centre meets, of so many that its window reaches. */
W2V_SHARED int w2v_side_reach(w2v_side side, int contexts) {
    return side == W2V_BAND ? contexts : contexts > 0;
}

W2V_SHARED float w2v_side_weight(const w2v_job *job, w2v_side side, int offset) {
    return side == W2V_BAND ? w2v_window_weight(job, offset) : (float)(offset == 0);
}

W2V_SHARED int w2v_first_target(const w2v_job *job, const w2v_run *run) {
    return w2v_side_first(job->objective.targets, run);
}

W2V_SHARED int w2v_target_count(const w2v_job *job, const w2v_run *run) {
    return w2v_side_count(job->objective.targets, run);
}

/* One centre of a run. */
typedef struct {
    int first, last; /* the offsets that its window reaches */
    float scale;     /* of its inputs */
    float pairs;     /* the weight of its targets together */
} w2v_centre;

W2V_SHARED w2v_centre w2v_centre_at(const w2v_job *job, const w2v_run *run, int index) {
    w2v_centre centre = {0, -1, (float)!w2v_mixes_inputs(job), 0};
    if (index >= run->count) return centre;
    centre.first = -w2v_reach_left(run->centres + index, run->left);
    centre.last = w2v_reach_right(run->centres + index, run->right);
    for (int offset = centre.first; offset <= centre.last; offset++)
        centre.pairs += w2v_window_weight(job, offset);
    if (w2v_mixes_inputs(job) && centre.pairs > 0) {
        centre.scale = job->objective.sum ? 1.0F : W2V_DIVIDE(1.0F, centre.pairs);
        centre.pairs = 1;
    }
    return centre;
}

/* The share that the word at an offset within reach has in the hidden vector. */
W2V_SHARED float w2v_input_weight(const w2v_job *job, const w2v_centre *centre, int offset) {
    return w2v_side_weight(job, job->objective.inputs, offset) * centre->scale;
}

/* The weight with which it is predicted. */
W2V_SHARED float w2v_target_weight(const w2v_job *job, const w2v_centre *centre, int offset) {
    return centre->pairs > 0 ? w2v_side_weight(job, job->objective.targets, offset) : 0;
}

/* The tree nodes above one tile's targets. */
typedef struct {
    int first_centre, first_target; /* as places in the run */
    int targets;
    const uint32_t *order; /* of the targets by their codes, counted from the first */
    const w2v_node *nodes;
    int count;
} w2v_tile_nodes;

W2V_SHARED w2v_tile_nodes w2v_nodes_at(const w2v_job *job, const w2v_batch *batch, uint32_t unit,
                                       const w2v_run *run, int index) {
    w2v_run tile = w2v_tile_of(run, index);
    w2v_tile_list place = batch->tile_lists[(size_t)unit * W2V_RUN_TILES + index];
    const uint32_t *order = batch->lists + place.offset;
    int first = index * W2V_TILE, targets = w2v_target_count(job, &tile);
    w2v_tile_nodes list = {first, first + w2v_first_target(job, &tile), targets,
                           order, (const w2v_node *)(order + targets),  (int)place.node_count};
    return list;
}

/* ---- Examples ---- */

W2V_SHARED int w2v_example_width(const w2v_job *job) {
    return w2v_side_reach(job->objective.inputs, job->left + job->right);
}

/* The mean or sum of some input rows against `terms` labelled output rows. */
typedef struct {
    const uint32_t *inputs, *noise, *path;
    int input_count;
    float input_weight;
    uint32_t target;
    uint64_t code;
    int sampled_terms, terms;
} w2v_example;

W2V_SHARED w2v_example w2v_example_at(const w2v_job *job, const w2v_batch *batch, uint32_t unit) {
    w2v_example example;
    int width = w2v_example_width(job), count = 1;
    example.inputs = batch->inputs + (size_t)unit * width;
    while (count < width && example.inputs[count] != W2V_NO_INPUT) count++;
    example.input_count = count;
    example.input_weight = job->objective.sum ? 1.0F : 1.0F / (float)count;
    example.noise = batch->noise + (size_t)unit * job->negative;
    example.target = batch->targets[unit];
    example.terms = example.sampled_terms = job->sampled ? 1 + job->negative : 0;
    example.path = nullptr;
    example.code = 0;
    if (job->tree) {
        const uint64_t *start = job->path_starts + example.target;
        example.path = job->paths + start[0];
        example.code = job->codes[example.target];
        example.terms += (int)(start[1] - start[0]);
    }
    return example;
}

W2V_SHARED uint32_t w2v_term_row(const w2v_job *job, const w2v_example *example, int term) {
    if (term >= example->sampled_terms) return example->path[term - example->sampled_terms];
    return job->output_base + (term == 0 ? example->target : example->noise[term - 1]);
}

W2V_SHARED float w2v_term_label(const w2v_example *example, int term) {
    if (term < example->sampled_terms) return term == 0 ? 1.0F : 0.0F;
    return example->code << (term - example->sampled_terms) >> 63 ? 0.0F : 1.0F;
}

W2V_SHARED float w2v_term_offset(const w2v_job *job, const w2v_example *example, int term) {
    return term < example->sampled_terms ? job->offset : 0.0F;
}

/* The terms that an example puts on an input row, if all its inputs are that row. */
W2V_SHARED float w2v_example_input_load(const w2v_example *example) {
    return (float)(example->terms * example->input_count) * example->input_weight;
}

/* ---- Bounds ---- */

/* Of a tile or an example. */
W2V_SHARED int w2v_most_targets(const w2v_job *job) {
    return job->examples ? 1 : w2v_side_most(job, job->objective.targets, W2V_TILE);
}

W2V_SHARED size_t w2v_most_nodes(const w2v_job *job) {
    size_t on_paths = (size_t)w2v_most_targets(job) * job->depth;
    return on_paths < job->words ? on_paths : job->words;
}

W2V_SHARED int w2v_most_inputs(const w2v_job *job) {
    return job->examples ? w2v_example_width(job)
                         : w2v_side_most(job, job->objective.inputs, W2V_RUN);
}

W2V_SHARED size_t w2v_most_rows_in_unit(const w2v_job *job) {
    size_t inputs = (size_t)w2v_most_inputs(job) * (job->parts ? job->most_parts : 1);
    if (job->examples) return inputs + 1 + job->negative + w2v_most_nodes(job);
    return inputs + job->shared + w2v_run_width(job) + W2V_RUN_TILES * w2v_most_nodes(job);
}

#endif
