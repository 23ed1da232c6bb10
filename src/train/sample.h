/* Subsampling: the chance that an occurrence of each word stays in an epoch. */
#ifndef W2V_TRAIN_SAMPLE_H
#define W2V_TRAIN_SAMPLE_H

#include "train/plan.h"

#define W2V_USUAL_SAMPLE 1e-3

/* Fills in `settings.sample`, `keep` and `kept`. */
void w2v_plan_choose_sample(w2v_plan *plan);

#endif
