/* Working a plan out. */
#ifndef W2V_TRAIN_PLANNER_H
#define W2V_TRAIN_PLANNER_H

#include "train/plan.h"

/* `start` may be NULL. Zero `plan` first, and free it after a failure too. It is ready once P is
 * set. */
w2v_status w2v_plan_init(w2v_plan *plan, const w2v_corpus *corpus, const w2v_settings *settings,
                         const w2v_start *start);

/* Works out only the tables that the words need, and not how to train them. */
w2v_status w2v_plan_tables(w2v_plan *plan, const w2v_vocab *vocab, const w2v_settings *settings,
                           const w2v_start *start);
void w2v_plan_free(w2v_plan *plan);

/* Refuses tables that this job has no memory for. */
w2v_status w2v_plan_check_memory(const w2v_plan *plan);

/* Zeroed tables for these words. `out` needs destroying after a failure too. */
w2v_status w2v_plan_create_model(const w2v_plan *plan, const w2v_vocab *vocab, w2v_model **out);

/* Whether the model's tables lie as that would make them. */
bool w2v_plan_fits(const w2v_plan *plan, const w2v_model *model);

/* The weight that a context word at this offset has on average; 0 outside the window. */
float w2v_plan_weight(const w2v_plan *plan, int offset);

#endif
