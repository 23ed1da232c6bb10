/* Each row's share of the learning rate. A row that has been trained on much text should not be
 * dragged off by a little more, so it moves by the new text's share of all that it has seen. */
#ifndef W2V_TRAIN_PACE_H
#define W2V_TRAIN_PACE_H

#include "train/plan.h"

w2v_status w2v_plan_set_paces(w2v_plan *plan);

#endif
