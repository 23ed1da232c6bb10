#include "steps.h"

#include <stdlib.h>

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) abort();
    return memory;
}

void fill_tables(const w2v_job *job, float *tables) {
    unsigned short state[3] = {1, 2, 3};
    for (size_t row = 0; row < job->rows; row++)
        for (int d = 0; d < job->dim; d++)
            tables[row * job->stride + d] =
                (float)((2 * erand48(state) - 1) * 1.7 / pow(job->dim, 0.25));
}

double error_against_reference(const w2v_job *job, const w2v_batch *batch, const float *tables,
                               const float *changes, w2v_loss loss) {
    size_t values = (size_t)job->rows * job->stride;
    double *exact = zeroed(2 * values, sizeof(double)), *expected = exact + values;
    for (size_t i = 0; i < values; i++) exact[i] = tables[i];
    w2v_loss wanted = reference_batch(job, batch, exact, REFERENCE_UPDATE, expected);
    double difference = 0, size = 0;
    for (size_t i = 0; i < values; i++) {
        difference += (changes[i] - expected[i]) * (changes[i] - expected[i]);
        size += expected[i] * expected[i];
    }
    free(exact);
    double error = sqrt(difference / size);
    double loss_error = fabs(loss.sum / wanted.sum - 1) + fabs(loss.terms / wanted.terms - 1);
    return isnan(error + loss_error) ? INFINITY : fmax(error, loss_error);
}

double cpu_step_error(const w2v_cpu_shape *shape, const w2v_job *job, const w2v_batch *batch) {
    size_t values = (size_t)job->rows * job->stride;
    float *tables = zeroed(2 * values, sizeof(float));
    char *scratch = zeroed(shape->scratch_bytes + 64, 1);
    fill_tables(job, tables);
    w2v_thread thread = {job, batch, tables, tables + values,
                         .scratch = scratch + (64 - (uintptr_t)scratch % 64)};
    for (uint32_t unit = 0; unit < batch->units; unit++) shape->step(&thread, unit, unit + 1);
    double error = error_against_reference(job, batch, tables, tables + values, thread.loss);
    free(scratch);
    free(tables);
    return error;
}
