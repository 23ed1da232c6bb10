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

/* A unit is a tile or an example. Every array lies within [data, data + size_bytes). */
typedef struct {
    uint32_t units;
    float rate, rate_fall; /* unit u learns at rate - u * rate_fall */
    const void *data;
    size_t size_bytes;

    const uint32_t *noise; /* [runs, shared] or [units, negative] words */

    /* Tiles: */
    const uint32_t *tokens;          /* [runs, left + W2V_RUN + right] centres with their margins */
    const w2v_run_head *heads;       /* [runs] */
    const w2v_tile_list *tile_lists; /* [units], with a tree */
    const uint32_t *lists;

    /* Examples: */
    const uint32_t *inputs;  /* [units, w2v_example_width] words, then W2V_NO_INPUT */
    const uint32_t *targets; /* [units] */
} w2v_batch;

W2V_SHARED float w2v_unit_rate(const w2v_batch *batch, uint32_t unit) {
    return batch->rate - (float)unit * batch->rate_fall;
}

/* ---- Sharing out units ----
 * Each worker takes a stretch of consecutive units, so that the units in flight at one time come
 * from different runs. An example stands for one centre of a tile. In rounds, the units
 * wait P tiles on average if there are 2P of them. */

W2V_SHARED uint32_t w2v_worker_count(const w2v_job *job) {
    return (uint32_t)job->in_flight * (job->examples ? W2V_TILE : 1) *
           (job->deterministic || job->softmax ? 2 : 1);
}

W2V_SHARED uint32_t w2v_units_per_worker(const w2v_job *job, const w2v_batch *batch) {
    uint32_t together = job->examples ? 1 : W2V_RUN_TILES, all = together * w2v_worker_count(job);
    return (batch->units + all - 1) / all * together;
}

/* ---- Tiles ---- */

W2V_SHARED int w2v_run_width(const w2v_job *job) { return job->left + W2V_RUN + job->right; }

/* Centre i is centres[i]. The band, centres[begin .. end), is all that their windows reach. */
typedef struct {
    const uint32_t *centres;
    const uint32_t *noise;
    int count;       /* not positive in an empty tile */
    int left, right; /* the window */
    int begin, end;
} w2v_tile;

W2V_SHARED w2v_tile w2v_tile_at(const w2v_job *job, const w2v_batch *batch, uint32_t unit) {
    size_t run = unit / W2V_RUN_TILES;
    w2v_run_head head = batch->heads[run];
    int first = (int)(unit % W2V_RUN_TILES) * W2V_TILE, rest = (int)head.length - first;
    w2v_tile tile = {batch->tokens + run * w2v_run_width(job) + job->left + first,
                     batch->noise + run * job->shared,
                     rest < W2V_TILE ? rest : W2V_TILE,
                     job->left - (int)head.left_cut,
                     job->right - (int)head.right_cut,
                     0,
                     0};
    if (tile.count > 0) {
        tile.begin = -w2v_reach_left(tile.centres, tile.left);
        tile.end = tile.count + w2v_reach_right(tile.centres + tile.count - 1, tile.right);
    }
    return tile;
}

/* A random window's mean gives its words the less gradient the more they are. Their rate makes up
 * for that, as in word2vec, or far words would count for almost nothing. */
W2V_SHARED float w2v_input_rate(const w2v_job *job, const w2v_tile *tile, float rate) {
    if (!job->shrinks || !job->cbow || job->sum) return rate;
    int twice_mean = job->left + (job->left > 0) + job->right + (job->right > 0);
    return rate * W2V_DIVIDE((float)(2 * (tile->left + tile->right)), (float)twice_mean);
}

/* The words that a tile predicts: the band for skip-gram, the centres for CBOW. */
W2V_SHARED int w2v_first_target(const w2v_job *job, const w2v_tile *tile) {
    return job->cbow ? 0 : tile->begin;
}

W2V_SHARED int w2v_target_count(const w2v_job *job, const w2v_tile *tile) {
    return job->cbow ? tile->count : tile->end - tile->begin;
}

/* One centre of a tile. */
typedef struct {
    int first, last; /* the offsets that its window reaches */
    float scale;     /* of its context, in CBOW */
    float pairs;     /* the weight of its targets together */
} w2v_centre;

W2V_SHARED w2v_centre w2v_centre_at(const w2v_job *job, const w2v_tile *tile, int index) {
    w2v_centre centre = {0, -1, 0, 0};
    if (index >= tile->count) return centre;
    centre.first = -w2v_reach_left(tile->centres + index, tile->left);
    centre.last = w2v_reach_right(tile->centres + index, tile->right);
    for (int offset = centre.first; offset <= centre.last; offset++)
        centre.pairs += w2v_window_weight(job, offset);
    if (job->cbow && centre.pairs > 0) {
        centre.scale = job->sum ? 1.0F : W2V_DIVIDE(1.0F, centre.pairs);
        centre.pairs = 1;
    }
    return centre;
}

/* The share that the word at an offset within reach has in the hidden vector. */
W2V_SHARED float w2v_input_weight(const w2v_job *job, const w2v_centre *centre, int offset) {
    return job->cbow ? w2v_window_weight(job, offset) * centre->scale : (float)(offset == 0);
}

/* The weight with which it is predicted. */
W2V_SHARED float w2v_target_weight(const w2v_job *job, const w2v_centre *centre, int offset) {
    return job->cbow ? (float)(offset == 0) * centre->pairs : w2v_window_weight(job, offset);
}

typedef struct {
    const uint32_t *order;
    const w2v_node *nodes;
    int count;
} w2v_tile_nodes;

W2V_SHARED w2v_tile_nodes w2v_nodes_at(const w2v_job *job, const w2v_batch *batch, uint32_t unit,
                                       const w2v_tile *tile) {
    w2v_tile_nodes list = {NULL, NULL, 0};
    if (!job->tree) return list;
    list.order = batch->lists + batch->tile_lists[unit].offset;
    list.nodes = (const w2v_node *)(list.order + w2v_target_count(job, tile));
    list.count = (int)batch->tile_lists[unit].node_count;
    return list;
}

/* ---- Examples ---- */

W2V_SHARED int w2v_example_width(const w2v_job *job) {
    return job->cbow ? job->left + job->right : 1;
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
    example.input_weight = job->sum ? 1.0F : 1.0F / (float)count;
    example.noise = batch->noise + (size_t)unit * job->negative;
    example.target = batch->targets[unit];
    example.terms = example.sampled_terms = job->sampled ? 1 + job->negative : 0;
    example.path = NULL;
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

/* The terms that an example puts on an input row, if all its inputs are that row. */
W2V_SHARED float w2v_example_input_load(const w2v_example *example) {
    return (float)(example->terms * example->input_count) * example->input_weight;
}

/* ---- Bounds ---- */

W2V_SHARED int w2v_most_band(const w2v_job *job) { return job->left + W2V_TILE + job->right; }

W2V_SHARED int w2v_most_targets(const w2v_job *job) {
    return job->examples ? 1 : job->cbow ? W2V_TILE : w2v_most_band(job);
}

W2V_SHARED size_t w2v_most_nodes(const w2v_job *job) {
    size_t on_paths = (size_t)w2v_most_targets(job) * job->depth;
    return on_paths < job->words ? on_paths : job->words;
}

W2V_SHARED size_t w2v_most_rows_in_unit(const w2v_job *job) {
    int rows = job->examples ? w2v_example_width(job) + 1 + job->negative
                             : W2V_TILE + w2v_most_band(job) + job->shared;
    size_t inputs = job->examples ? w2v_example_width(job)
                    : job->cbow   ? w2v_most_band(job)
                                  : W2V_TILE;
    return rows + w2v_most_nodes(job) + inputs * job->most_parts;
}

#endif
