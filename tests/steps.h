/* Comparing the CPU's steps with the reference. This needs no library, so that it also runs
 * cross-compiled under an emulator. */
#ifndef W2V_TESTS_STEPS_H
#define W2V_TESTS_STEPS_H

#include "kernels/cpu/kernels.h"
#include "reference.h"

/* Floats, with 4e-6 in the sigmoid; and bf16 operands, which are cut short by up to 8e-3. */
constexpr double CPU_TOLERANCE = 1e-4;
constexpr double BF16_TOLERANCE = 1.5e-2;

/* Values that give scores of about 1; padding stays zero. */
void fill_tables(const w2v_job *job, float *tables);

/* The worse of the relative errors of the changes and of the loss. */
double error_against_reference(const w2v_job *job, const w2v_batch *batch, const float *tables,
                               const float *changes, w2v_loss loss);

/* Runs the batch through one instruction set's step, and returns that error. */
double cpu_step_error(const w2v_cpu_shape *shape, const w2v_job *job, const w2v_batch *batch);

#endif
