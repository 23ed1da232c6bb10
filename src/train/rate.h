/* The learning rate. docs/training.md lists the defaults. */
#ifndef W2V_TRAIN_RATE_H
#define W2V_TRAIN_RATE_H

#include "train/plan.h"

/* Fills in `settings.lr` and the job's cap, once subsampling and the window are known. */
void w2v_plan_choose_rate(w2v_plan *plan);

/* Shares the job among so many replicas, which raises a default rate. */
void w2v_plan_set_workers(w2v_plan *plan, int workers);

/* It falls linearly. */
double w2v_rate_at(const w2v_settings *settings, double epochs_done);

#endif
