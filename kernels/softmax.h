/* Full softmax: what the backends share. Its dense part is three matrix products, so it runs in
 * rounds of 2P tiles that read the same tables:
 *
 *   gather    H, the hidden vectors; dH starts as the weighted sum of each centre's targets
 *   measure   Z = H U' in blocks of the vocabulary, for each centre's log-sum-exp
 *   expect    Z becomes -pairs * softmax(Z); dH += Z U and dU = Z' H, block by block
 *   scatter   the targets gain their weighted H, and the input rows dH
 *
 * A round is synchronous, so the step cap uses the terms that really fall on each row. A column of
 * ones after H makes the product dU count the expected ones. */
#ifndef W2V_KERNELS_SOFTMAX_H
#define W2V_KERNELS_SOFTMAX_H

#include "kernels/batch.h"

/* Sums across threads are kept in fixed point, where their order does not matter. */
typedef unsigned long long w2v_fixed;

W2V_SHARED w2v_fixed w2v_to_fixed(float value) {
    return (w2v_fixed)((value < 1e9F ? value : 1e9F) * 0x1p22F);
}
W2V_SHARED float w2v_from_fixed(w2v_fixed value) { return (float)value * 0x1p-22F; }

/* The sum of exp(z) is sum * exp(max). */
typedef struct {
    float max, sum;
} w2v_exp_sum;

W2V_SHARED w2v_exp_sum w2v_exp_sum_join(w2v_exp_sum a, w2v_exp_sum b) {
    float max = a.max > b.max ? a.max : b.max;
    w2v_exp_sum joined = {max, a.sum * w2v_exp_negative(max - a.max) +
                                   b.sum * w2v_exp_negative(max - b.max)};
    return joined;
}

/* One lane's part of what gathering a centre finds. */
typedef struct {
    float hidden_squares, target_squares, target_scores;
} w2v_gathered;

/* Over a round, each centre weighted by its pairs. */
typedef struct {
    w2v_fixed pairs, hidden_squares, target_squares;
} w2v_round_totals;

W2V_SHARED size_t w2v_round_centres(const w2v_job *job) {
    return (size_t)w2v_units_in_flight(job) * W2V_RUN;
}
W2V_SHARED int w2v_hidden_stride(const w2v_job *job) { return job->stride + 4; }

W2V_SHARED float w2v_round_rate(const w2v_job *job, const w2v_batch *batch, uint32_t round) {
    return w2v_unit_rate(batch,
                         (uint32_t)((uint64_t)round * batch->units / w2v_round_count(job, batch)));
}

/* Centre `index` of a round, and its token. It has no pairs if there is no such centre. */
W2V_SHARED w2v_centre w2v_round_centre(const w2v_job *job, const w2v_batch *batch, uint32_t round,
                                       size_t index, const uint32_t **token) {
    uint32_t unit = (uint32_t)(index / W2V_RUN) * w2v_round_count(job, batch) + round;
    w2v_run run = {batch->tokens, nullptr, 0, 0, 0, 0, 0};
    if (unit < batch->units) run = w2v_run_with_margins(job, batch, unit);
    *token = run.centres + index % W2V_RUN;
    return w2v_centre_at(job, &run, (int)(index % W2V_RUN));
}

/* Fills the columns lane, lane + lanes, ... of a centre's rows of H and dH. */
W2V_SHARED w2v_gathered w2v_softmax_gather(const w2v_job *job, const float *tables,
                                           const w2v_centre *centre, const uint32_t *token,
                                           int lane, int lanes, float *hidden, float *gradient) {
    w2v_gathered found = {0, 0, 0};
    for (int d = lane; d < job->stride; d += lanes) hidden[d] = gradient[d] = 0;
    for (int offset = centre->first; offset <= centre->last; offset++) {
        size_t word = w2v_token_word(token[offset]);
        const float *input = tables + word * job->stride,
                    *target = tables + (job->output_base + word) * job->stride;
        float in = w2v_input_weight(job, centre, offset),
              out = w2v_target_weight(job, centre, offset);
        for (int d = lane; in > 0 && d < job->stride; d += lanes) hidden[d] += in * input[d];
        for (int d = lane; out > 0 && d < job->stride; d += lanes) {
            gradient[d] += out * target[d];
            found.target_squares += out * target[d] * target[d];
        }
    }
    for (int d = lane; d < job->stride; d += lanes) {
        found.hidden_squares += centre->pairs * hidden[d] * hidden[d];
        found.target_scores += hidden[d] * gradient[d];
    }
    if (lane == 0) hidden[job->stride] = 1;
    return found;
}

/* The step of a row that bears `crowd` terms in this round. The mean squared length of the rows
 * that it meets is the most that their overlap can be. */
W2V_SHARED float w2v_softmax_step(const w2v_job *job, const w2v_round_totals *totals, float rate,
                                  uint32_t row, float crowd) {
    w2v_fixed squares = row < job->output_base ? totals->target_squares : totals->hidden_squares;
    return w2v_step_size(job, rate, job->limits[row], crowd + 1e-9F,
                         (float)squares / ((float)totals->pairs + 1));
}

#endif
