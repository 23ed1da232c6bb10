/* Where a thread reads a row, and where it puts the row's change. */
#ifndef W2V_KERNELS_CPU_ROWS_H
#define W2V_KERNELS_CPU_ROWS_H

#include "kernels/cpu/vector.h"

/* In the thread's copies if it is among them, and else in the tables. Having no branch, it is
 * vectorised in `locate`. */
INLINE const float *source_row(const w2v_thread *thread, uint32_t row) {
    const w2v_job *job = thread->job;
    uint32_t words = thread->own_words, middle = thread->own_ngrams + words,
             output = row - job->output_base + thread->own_ngrams, node = job->rows - 1 - row;
    uint32_t is_input = -(uint32_t)(row < words), is_node = -(uint32_t)(node < thread->own_nodes);
    uint32_t is_output = -(uint32_t)((output < middle) & (row < job->node_base));
    uint32_t index =
        row ^ (is_output & (row ^ (words + output))) ^ (is_node & (row ^ (words + middle + node)));
    uintptr_t is_own = (uintptr_t)(int32_t)(is_input | is_output | is_node);
    uintptr_t tables = (uintptr_t)thread->source;
    uintptr_t base = tables ^ (is_own & (tables ^ (uintptr_t)thread->own));
    uint32_t row_bytes = job->stride * sizeof(float);
    return (float *)(base + (uint64_t)index * row_bytes); // NOLINT(performance-no-int-to-ptr)
}

/* source_row of many rows. It runs on to a whole vector of them. */
static inline void locate(const w2v_thread *thread, const uint32_t *restrict rows, int count,
                          const float **restrict places) {
    for (int first = 0; first < count; first += LANES, rows += LANES, places += LANES) {
#pragma omp simd
        for (int i = 0; i < LANES; i++) places[i] = source_row(thread, rows[i]);
    }
}

/* Where the change goes of a row that was read at `source`. A journal's row starts as garbage, a
 * table's is added to. */
INLINE float *sink_of(const w2v_thread *thread, uint32_t row, const float *source) {
    w2v_journal *journal = thread->journal;
    if (!journal) return (float *)source + (thread->sink - thread->source);
    journal->rows[journal->count] = row;
    constexpr int AHEAD = 16; /* rows, which the thread that last replayed them may still hold */
    size_t stride = thread->job->stride;
    float *change = journal->changes + journal->count++ * stride;
    for (size_t d = 0; d < stride; d += LINE_FLOATS)
        __builtin_prefetch(change + AHEAD * stride + d, 1);
    return change;
}

INLINE float *sink_row(const w2v_thread *thread, uint32_t row) {
    return sink_of(thread, row, source_row(thread, row));
}

/* For code that always adds. */
INLINE float *zeroed(const w2v_thread *thread, float *sink) {
    return thread->journal ? memset(sink, 0, thread->job->stride * sizeof(float)) : sink;
}

/* A row that is trained in place is fetched for writing. Its change would otherwise wait for other
 * cores to give up their copies. */
INLINE void prefetch_row(const w2v_thread *thread, uint32_t row, const float *source) {
    const w2v_job *job = thread->job;
    if (thread->journal)
        for (int d = 0; d < job->stride; d += LINE_FLOATS) __builtin_prefetch(source + d);
    else
        for (int d = 0; d < job->stride; d += LINE_FLOATS) __builtin_prefetch(source + d, 1);
    __builtin_prefetch(job->limits + row);
}

#endif
