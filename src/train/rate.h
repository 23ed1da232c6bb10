/* The learning rate and the step cap. docs/training.md lists the default rates, and docs/design.md
 * gives the reasons for the cap. */
#ifndef W2V_TRAIN_RATE_H
#define W2V_TRAIN_RATE_H

#include "train/plan.h"

/* Fills in `settings.lr` and the job's cap, once subsampling and the window are known. With a
 * default rate, every rank must call it. */
w2v_status w2v_plan_choose_rate(w2v_plan *plan);

/* Shares the job among so many replicas, which may raise a default rate. */
void w2v_plan_set_replicas(w2v_plan *plan, int replicas);

/* It falls linearly. */
double w2v_rate_at(const w2v_settings *settings, double epochs_done);

/* The rate that trains as word2vec.c's does, where a centre's window weights add up to `pairs`. */
double w2v_rate_of_alpha(const w2v_plan *plan, double alpha, double pairs);

#endif
