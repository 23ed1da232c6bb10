/* Running single batches to check a backend, not to train. */
#ifndef W2V_TRAIN_PROBE_H
#define W2V_TRAIN_PROBE_H

#include "kernels/backend.h"
#include "train/feed.h"

/* Builds the plan's first batch, and runs it from `setup.tables` into `setup.changes`. */
w2v_status w2v_probe_batch(const w2v_backend *backend, w2v_backend_setup setup,
                           const w2v_plan *plan, w2v_loss *loss);

/* Runs a small batch of the objective that `settings` describe on a GPU and on the CPU, and fails
 * with W2V_ERROR_DEVICE if the starting values, the changes or the loss differ. */
w2v_status w2v_self_check(int device, const w2v_settings *settings);

#endif
