/* How many loss terms fall on each row, and what follows for the tiles in flight. */
#ifndef W2V_TRAIN_TERMS_H
#define W2V_TRAIN_TERMS_H

#include "train/plan.h"

/* Adds each word's share of the true pairs to its input row, its output row and its path. */
void w2v_plan_share_out_terms(w2v_plan *plan);

/* How many words, n-grams or nodes have at least that share of the kept tokens. They are the first
 * words, roughly so with --init, and the last of the others. */
uint32_t w2v_plan_busy_words(const w2v_plan *plan, double share);
uint32_t w2v_plan_busy_ngrams(const w2v_plan *plan, double share);
uint32_t w2v_plan_busy_nodes(const w2v_plan *plan, double share);

/* The largest P at which the job still learns as a serial run would. */
int w2v_plan_most_in_flight(const w2v_plan *plan, int replicas);
void w2v_plan_set_in_flight(w2v_plan *plan, int in_flight);

#endif
