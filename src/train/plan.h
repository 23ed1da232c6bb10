/* Everything that follows from a corpus and the settings, worked out before training. */
#ifndef W2V_TRAIN_PLAN_H
#define W2V_TRAIN_PLAN_H

#include "corpus/sampler.h"
#include "kernels/batch.h"
#include "train/noise.h"
#include "train/objective.h"
#include "train/parts.h"
#include "train/start.h"

typedef struct {
    const w2v_corpus *corpus;
    w2v_settings settings; /* with the automatic choices filled in */
    const w2v_start *start;
    const w2v_architecture_rules *rules;
    w2v_job job;

    w2v_sampler sampler;
    w2v_noise noise;
    w2v_tree tree;
    uint64_t *tree_counts; /* from which it follows */
    w2v_part_lists parts;

    double pairs;       /* the mean sum of a centre's window weights */
    double predictions; /* the weight of a centre's targets: `pairs`, or 1 if that is the centre */
    double tile_cost;   /* a tile's work; 1 for the default objective at 128 dimensions */
    int replicas;       /* of the tables, which share the job */
    bool has_default_rate;
    bool slows_old_words;
    float *row_shares; /* [rows] loss terms on each row, for one true pair */
    w2v_row_limit *limits;
    float *ngram_shares; /* of the kept tokens */
} w2v_plan;

#endif
