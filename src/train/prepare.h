/* Making a trainer that has its corpus ready to train: the plan, the device and the tables. */
#ifndef W2V_TRAIN_PREPARE_H
#define W2V_TRAIN_PREPARE_H

#include "train/run.h"

w2v_status w2v_trainer_prepare(w2v_trainer *t);

/* Gives every replica the host's tables. */
w2v_status w2v_trainer_upload(w2v_trainer *t);

#endif
