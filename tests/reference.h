/* What a batch should do, in double precision and one logistic term at a time. It shares the batch
 * format with the kernels, and none of their arithmetic. */
#ifndef W2V_TESTS_REFERENCE_H
#define W2V_TESTS_REFERENCE_H

#include "kernels/batch.h"

typedef enum {
    REFERENCE_GRADIENT, /* minus the derivative of the batch's loss */
    REFERENCE_UPDATE    /* the same, times each row's capped step */
} reference_result;

/* Adds to `changes`, which may be NULL. Both arrays are [rows, stride]. */
w2v_loss reference_batch(const w2v_job *job, const w2v_batch *batch, const double *tables,
                         reference_result result, double *changes);

#endif
