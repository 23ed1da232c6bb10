/* The register blocks of the tile step's three products. Results are added straight to their
 * destination. */
#ifndef W2V_KERNELS_CPU_PRODUCTS_H
#define W2V_KERNELS_CPU_PRODUCTS_H

#include "kernels/cpu/packed.h"

/* A block of scores is up to so many pairs of rows against one vector of centres. Two units
 * with a latency of six cycles need twelve sums in flight. */
constexpr int SCORE_PAIRS = 6;
constexpr int SET_BITS = 32; /* in each word of a set */
constexpr int LINE_VECTORS = LINE_FLOATS / LANES;
/* A block of sums is two rows by up to so many cache lines. */
constexpr int SUM_LINES = W2V_LANES == 16 ? 8 : W2V_REGISTERS * 3 / 4 / 2 / LINE_VECTORS;

/* Gives LANES rows as columns: one vector for each of their first `length` cells. */
INLINE void make_columns(const float *const *rows, int length, float *columns) {
    for (int d = 0; d < length; d += LANES) {
        vector square[LANES];
        UNROLLED for (int r = 0; r < LANES; r++) square[r] = AT(rows[r] + d);
        transpose(square);
        UNROLLED for (int r = 0; r < LANES; r++) AT(columns + (size_t)(d + r) * LANES) = square[r];
    }
}

/* The dot products of `count` pairs of rows with a vector of centres, which are given as columns.
 * Each lane has a centre of its own, so nothing is summed across lanes. */
INLINE void score_block(const float *const *rows, const int *pairs, int count, const float *columns,
                        size_t length, vector *scores) {
    const float *row[2 * SCORE_PAIRS];
    vector sum[2 * SCORE_PAIRS] = {};
    UNROLLED for (int r = 0; r < 2 * count; r++) row[r] = rows[2 * pairs[r / 2] + r % 2] + length;
    ptrdiff_t d = -(ptrdiff_t)length; /* counting up to zero spares a register */
    do {
        vector centres = load_once(columns);
        UNROLLED for (int r = 0; r < 2 * count; r++) sum[r] =
            add_products(sum[r], centres, spread(row[r] + d), PACKS);
        columns += LANES;
    } while (++d != 0);
    UNROLLED for (int r = 0; r < 2 * count; r++) scores[r] = sum[r];
}

/* For two rows r: out[r] += scale[r] * sum(weights[k * term_step + r * row_step] * rows[k]). The
 * terms k come in pairs: 2p and 2p + 1 for each p of a set, or only p where a cell holds both. */
typedef struct {
    float *out[2];
    float scale[2];
    const float *weights;
    const uint32_t *pairs;
} weighted_sum;

/* What some such sums have in common. */
typedef struct {
    const float *const *rows;
    size_t term_step, row_step;
    int set_words;
    bool packed, overwrite;
} sum_terms;

INLINE void sum_block(const weighted_sum *s, sum_terms terms, int column, int lines) {
    static const float zeros[SUM_LINES * LINE_FLOATS] ALIGNED;
    const size_t terms_in_pair = terms.packed ? 1 : 2;
    vector sum[2][SUM_LINES * LINE_VECTORS] = {};
    for (int word = 0; word < terms.set_words; word++) {
        for (uint32_t left = s->pairs[word]; left; left &= left - 1) {
            size_t first = terms_in_pair * (SET_BITS * word + __builtin_ctz(left));
            UNROLLED for (size_t k = 0; k < terms_in_pair; k++) {
                const float *row = opaque(terms.rows[first + k] + column);
                const float *weights = s->weights + (first + k) * terms.term_step;
                vector weight[2] = {spread(weights), spread(weights + terms.row_step)};
                UNROLLED for (int v = 0; v < lines * LINE_VECTORS; v++) {
                    vector value = load_once(row + (size_t)v * LANES);
                    UNROLLED for (int r = 0; r < 2; r++) sum[r][v] =
                        add_products(sum[r][v], value, weight[r], terms.packed);
                }
            }
        }
    }
    UNROLLED for (int r = 0; r < 2; r++) {
        float *out = s->out[r] + column, scale = s->scale[r];
        const float *old = opaque(terms.overwrite ? zeros : out);
        UNROLLED for (int v = 0; v < lines * LINE_VECTORS; v++) AT(out + (size_t)v * LANES) =
            AT(old + (size_t)v * LANES) + scale * sum[r][v];
    }
}

/* a[r] . b[r] */
INLINE quad four_dots(const float *const a[4], const float *const b[4], int stride) {
    vector sum[4] = {};
    for (int d = 0; d < stride; d += LINE_FLOATS)
        UNROLLED for (int v = 0; v < LINE_FLOATS; v += LANES) UNROLLED for (int r = 0; r < 4; r++)
            sum[r] += AT(a[r] + d + v) * AT(b[r] + d + v);
    return add_lanes4(sum);
}

INLINE void exchange_columns(const float *const *rows, const float *weights, float *gradient,
                             float *const *out, const float *scales, const float *hidden, int count,
                             size_t column, int vectors) {
    vector sum[2 * LINE_VECTORS], own[2 * LINE_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) {
        sum[v] = AT(gradient + column + (size_t)v * LANES);
        own[v] = AT(hidden + column + (size_t)v * LANES);
    }
    for (int r = 0; r < count; r++) {
        const float *row = opaque(rows[r] + column);
        float *to = (float *)opaque(out[r] + column), weight = weights[r], scale = scales[r];
        UNROLLED for (int v = 0; v < vectors; v++) sum[v] += weight * AT(row + (size_t)v * LANES);
        UNROLLED for (int v = 0; v < vectors; v++) AT(to + (size_t)v * LANES) += scale * own[v];
    }
    UNROLLED for (int v = 0; v < vectors; v++) AT(gradient + column + (size_t)v * LANES) = sum[v];
}

/* gradient += the sum of weights[r] * rows[r], and out[r] += scales[r] * hidden. */
INLINE void exchange(const float *const *rows, const float *weights, float *gradient,
                     float *const *out, const float *scales, const float *hidden, int count,
                     int stride) {
    int d = 0;
    for (; d + 2 * LINE_FLOATS <= stride; d += 2 * LINE_FLOATS)
        exchange_columns(rows, weights, gradient, out, scales, hidden, count, d, 2 * LINE_VECTORS);
    if (d < stride)
        exchange_columns(rows, weights, gradient, out, scales, hidden, count, d, LINE_VECTORS);
}

/* As kernels/job.h defines it. */
INLINE float probe_overlap(const float *const *rows, int count, int stride) {
    quad squares = {};
    for (int first = 0; first < W2V_PROBES; first += 4) {
        const float *a[4], *b[4];
        UNROLLED for (int k = 0; k < 4; k++) {
            a[k] = rows[(first + k) % count];
            b[k] = rows[w2v_probe_partner(first + k) % count];
        }
        quad dots = four_dots(a, b, stride);
        squares += dots * dots;
    }
    return sqrtf((squares[0] + squares[1] + squares[2] + squares[3]) / W2V_PROBES);
}

/* Of the first rows. With the usual number of them, the compiler spares the divisions. */
static inline float overlap_of(const float *const *rows, int count, int stride) {
    if (count >= W2V_PROBES) return probe_overlap(rows, W2V_PROBES, stride);
    return count > 0 ? probe_overlap(rows, count, stride) : 0;
}

#endif
