/* The vector type of one instruction set. The Makefile defines:
 *   W2V_ISA        the suffix of exported names
 *   W2V_LANES      floats in a register
 *   W2V_REGISTERS  how many such registers there are
 * All else is the compiler's portable vector arithmetic, so one source serves every set. */
#ifndef W2V_KERNELS_CPU_VECTOR_H
#define W2V_KERNELS_CPU_VECTOR_H

#include "kernels/cpu/kernels.h"

#define W2V_PASTE_(a, b) a##_##b
#define W2V_PASTE(a, b) W2V_PASTE_(a, b)
#define W2V_FOR_ISA(name) W2V_PASTE(name, W2V_ISA)

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define ALIGNED __attribute__((aligned(64)))

enum { LANES = W2V_LANES, LINE_FLOATS = 16 };

typedef float vector __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t bits __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));

/* The vector at a float's address. */
#define AT(address) (*(vector *)(address))
#define BITS_AT(address) (*(const bits *)(address))

/* Loads once, for several uses. On x86 the compiler would fold the load into each of them. */
INLINE vector load_once(const float *address) {
    vector value = AT(address);
#if defined(__AVX512F__) || (defined(__AVX2__) && W2V_LANES == 8)
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* Hides where a pointer came from, so that it stays one register with constant offsets. */
INLINE const float *opaque(const float *pointer) {
    __asm__("" : "+r"(pointer));
    return pointer;
}

/* Shuffles within each group of four lanes: 0 to 3 pick from a, and 4 to 7 from b. */
#define PICK(i, base) ((i) < 4 ? (base) + (i) : LANES + (base) + (i) - 4)
#define PICK4(w, x, y, z, base) PICK(w, base), PICK(x, base), PICK(y, base), PICK(z, base)
#if W2V_LANES == 4
#define PICKS(...) PICK4(__VA_ARGS__, 0)
#elif W2V_LANES == 8
#define PICKS(...) PICK4(__VA_ARGS__, 0), PICK4(__VA_ARGS__, 4)
#else
#define PICKS(...)                                                                                 \
    PICK4(__VA_ARGS__, 0), PICK4(__VA_ARGS__, 4), PICK4(__VA_ARGS__, 8), PICK4(__VA_ARGS__, 12)
#endif
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, PICKS(__VA_ARGS__))
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (bits){PICKS(__VA_ARGS__)})
#endif

INLINE quad add_quads(vector v) {
    quad sum = {v[0], v[1], v[2], v[3]};
    UNROLLED for (int i = 4; i < LANES; i += 4) sum += (quad){v[i], v[i + 1], v[i + 2], v[i + 3]};
    return sum;
}

INLINE float add_lanes(vector v) {
    quad sum = add_quads(v);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* add_lanes of four vectors at once. */
INLINE quad add_lanes4(const vector v[4]) {
    vector ab = SHUFFLE(v[0], v[1], 0, 1, 4, 5) + SHUFFLE(v[0], v[1], 2, 3, 6, 7);
    vector cd = SHUFFLE(v[2], v[3], 0, 1, 4, 5) + SHUFFLE(v[2], v[3], 2, 3, 6, 7);
    return add_quads(SHUFFLE(ab, cd, 0, 2, 4, 6) + SHUFFLE(ab, cd, 1, 3, 5, 7));
}

/* to += scale * from, over a padded row. */
INLINE void add_scaled(float *to, float scale, const float *from, int stride) {
    for (int d = 0; d < stride; d += LINE_FLOATS)
        UNROLLED for (int v = 0; v < LINE_FLOATS; v += LANES) AT(to + d + v) +=
            scale * AT(from + d + v);
}

/* The row in the thread's copies if it is among them, and else in `tables`. It does not branch. */
INLINE float *place_of(const w2v_worker *worker, const float *tables, uint32_t row) {
    const w2v_job *job = worker->job;
    uint32_t words = worker->own_words, middle = worker->own_ngrams + words,
             output = row - job->output_base + worker->own_ngrams, node = job->rows - 1 - row;
    uint32_t is_input = -(uint32_t)(row < words), is_node = -(uint32_t)(node < worker->own_nodes);
    uint32_t is_output = -(uint32_t)((output < middle) & (row < job->node_base));
    uint32_t index =
        row ^ (is_output & (row ^ (words + output))) ^ (is_node & (row ^ (words + middle + node)));
    const float *bases[2] = {tables, worker->own};
    return (float *)bases[(is_input | is_output | is_node) & 1] + (size_t)index * job->stride;
}

INLINE const float *source_row(const w2v_worker *worker, uint32_t row) {
    return place_of(worker, worker->source, row);
}

/* Where a row's change goes. A journal's row starts as garbage, a table's is added to. */
INLINE float *sink_row(const w2v_worker *worker, uint32_t row) {
    w2v_journal *journal = worker->journal;
    if (!journal) return place_of(worker, worker->sink, row);
    journal->rows[journal->count] = row;
    return journal->changes + journal->count++ * worker->job->stride;
}

/* As sink_row, for code that always adds. */
INLINE float *zeroed_sink_row(const w2v_worker *worker, uint32_t row) {
    float *sink = sink_row(worker, row);
    return worker->journal ? memset(sink, 0, worker->job->stride * sizeof(float)) : sink;
}

INLINE void prefetch_row(const w2v_worker *worker, uint32_t row) {
    const float *data = source_row(worker, row);
    for (int d = 0; d < worker->job->stride; d += LINE_FLOATS) __builtin_prefetch(data + d, 0, 2);
    __builtin_prefetch(worker->job->busy + row, 0, 2);
}

#endif
