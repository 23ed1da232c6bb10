/* A word's input vector as the mean of its parts, and its change on the way back to them. */
#ifndef W2V_KERNELS_CPU_PARTS_H
#define W2V_KERNELS_CPU_PARTS_H

#include "kernels/cpu/rows.h"

INLINE void prefetch_parts(const w2v_thread *thread, const uint32_t *word) {
    w2v_parts parts = w2v_parts_of(thread->job, word);
    for (int k = 0; k < parts.count; k++)
        prefetch_row(thread, parts.rows[k], source_row(thread, parts.rows[k]));
}

/* Adds `weight` times the word's vector. */
INLINE void add_word(const w2v_thread *thread, const uint32_t *word, float weight, float *to) {
    w2v_parts parts = w2v_parts_of(thread->job, word);
    int stride = thread->job->stride, k = 0;
    float share = weight / (float)parts.count;
    for (; k + 4 <= parts.count; k += 4) {
        const float *rows[4];
        UNROLLED for (int r = 0; r < 4; r++) rows[r] = source_row(thread, parts.rows[k + r]);
        for (int d = 0; d < stride; d += LANES)
            AT(to + d) +=
                share * ((AT(rows[0] + d) + AT(rows[1] + d)) + (AT(rows[2] + d) + AT(rows[3] + d)));
    }
    for (; k < parts.count; k++) add_scaled(to, share, source_row(thread, parts.rows[k]), stride);
}

/* Adds `scale` times `change` to a row, by a step that is capped for its `own` terms too. */
INLINE void update_row(const w2v_thread *thread, uint32_t row, float rate, float own, float overlap,
                       float scale, const float *change) {
    float step = w2v_step_size(thread->job, rate, thread->job->limits[row], own, overlap);
    add_scaled(zeroed(thread, sink_row(thread, row)), step * scale, change, thread->job->stride);
}

#endif
