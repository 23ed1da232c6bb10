/* When the replicas of a job merge which rows. docs/design.md has the reasons. */
#ifndef W2V_TRAIN_MERGE_H
#define W2V_TRAIN_MERGE_H

#include "train/replicas.h"

/* Each tier is merged half as often as the one before. */
constexpr int W2V_TIERS = 5;

typedef struct {
    const w2v_plan *plan;
    uint64_t steps;           /* in an epoch; the ranks meet after each */
    uint64_t steps_per_merge; /* of the first tier */
    /* Tier t is the rows [ends[t], ends[t + 1]), counted from the busy end of their table. */
    uint32_t word_ends[W2V_TIERS + 1], ngram_ends[W2V_TIERS + 1], node_ends[W2V_TIERS + 1];
    double exposures[W2V_TIERS]; /* a replica's rate times its pairs, since each was merged */
    uint64_t count, bytes;
    double seconds;
} w2v_merger;

void w2v_merger_init(w2v_merger *merger, const w2v_plan *plan);

/* Merges what is due after that step of the run, which was trained at `rate`. */
w2v_status w2v_merger_step(w2v_merger *merger, const w2v_replicas *replicas, uint64_t step,
                           double rate);

/* Leaves every replica the same. */
w2v_status w2v_merger_flush(w2v_merger *merger, const w2v_replicas *replicas);

#endif
