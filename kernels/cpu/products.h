/* The register blocks of the tile step's three products. Results are added straight to their
 * destination. */
#ifndef W2V_KERNELS_CPU_PRODUCTS_H
#define W2V_KERNELS_CPU_PRODUCTS_H

#include "kernels/cpu/packed.h"

enum {
    /* A block of scores is SCORE_ROWS rows against four centres. */
    SCORE_ROWS = W2V_REGISTERS / 8,
    /* A block of sums is SUM_ROWS rows by up to SUM_LINES cache lines. */
    SUM_ROWS = W2V_LANES == 16 ? 4 : 2,
    SET_BITS = 32, /* in each word of a set */
    LINE_VECTORS = LINE_FLOATS / LANES,
    SUM_LINES = W2V_LANES == 16 ? 4 : W2V_REGISTERS * 3 / 4 / SUM_ROWS / LINE_VECTORS
};

/* scores[slot * pitch + c] = rows[slot] . centres[c], for `count` slots and four centres. The rows
 * have `length` cells. */
INLINE void score_block(const float *const *rows, const int *slots, int count,
                        const float *const centres[4], int length, float *scores, size_t pitch) {
    vector sum[SCORE_ROWS][4] = {0};
    int d = 0;
    do {
        vector row[SCORE_ROWS];
        UNROLLED for (int r = 0; r < count; r++) row[r] = load_once(rows[slots[r]] + d);
        UNROLLED for (int c = 0; c < 4; c++) {
            vector centre = load_once(centres[c] + d);
            UNROLLED for (int r = 0; r < count; r++) sum[r][c] =
                add_products(sum[r][c], centre, row[r], PACKS);
        }
    } while ((d += LANES) < length);
    UNROLLED for (int r = 0; r < count; r++) {
        quad four = add_lanes4(sum[r]);
        memcpy(scores + slots[r] * pitch, &four, sizeof four);
    }
}

/* out[r] += scale[r] * sum(weights[k * term_step + r * row_step] * rows[k]). The terms k come in
 * pairs: 2p and 2p + 1 for each p of a set, or only p itself where a cell holds both. */
typedef struct {
    float *out[SUM_ROWS];
    float scale[SUM_ROWS];
    bool overwrite;
    const float *const *rows;
    const float *weights;
    const uint32_t *pairs;
    int pair_words;
} weighted_sum;

INLINE void sum_columns(const weighted_sum *s, size_t term_step, size_t row_step, bool packed,
                        int column, int lines) {
    static const float zeros[SUM_LINES * LINE_FLOATS] ALIGNED;
    const size_t terms_in_pair = packed ? 1 : 2;
    vector sum[SUM_ROWS][SUM_LINES * LINE_VECTORS] = {0};
    for (int word = 0; word < s->pair_words; word++) {
        for (uint32_t left = s->pairs[word]; left; left &= left - 1) {
            size_t first = terms_in_pair * (SET_BITS * word + __builtin_ctz(left));
            UNROLLED for (size_t j = 0; j < terms_in_pair; j++) {
                const float *row = opaque(s->rows[first + j] + column);
                vector weight[SUM_ROWS];
                UNROLLED for (int r = 0; r < SUM_ROWS; r++) weight[r] =
                    spread(s->weights + (first + j) * term_step + r * row_step);
                UNROLLED for (int v = 0; v < lines * LINE_VECTORS; v++) {
                    vector value = load_once(row + (size_t)v * LANES);
                    UNROLLED for (int r = 0; r < SUM_ROWS; r++) sum[r][v] =
                        add_products(sum[r][v], weight[r], value, packed);
                }
            }
        }
    }
    UNROLLED for (int r = 0; r < SUM_ROWS; r++) {
        float *out = s->out[r] + column, scale = s->scale[r];
        const float *old = opaque(s->overwrite ? zeros : out);
        UNROLLED for (int v = 0; v < lines * LINE_VECTORS; v++) AT(out + (size_t)v * LANES) =
            AT(old + (size_t)v * LANES) + scale * sum[r][v];
    }
}

/* Whole blocks first. A last block of one line would have too few sums in flight to hide the
 * latency of the multiply-add, so the two last blocks share their lines. */
INLINE void sum_block(const weighted_sum *s, size_t term_step, size_t row_step, bool packed,
                      int stride) {
    for (int column = 0, left = stride / LINE_FLOATS; left > 0;) {
        int lines = left <= SUM_LINES ? left : left == SUM_LINES + 1 ? (left + 1) / 2 : SUM_LINES;
        /* Each call has a constant width, which keeps its sums in registers. */
        _Static_assert(SUM_LINES <= 4, "each width needs its call");
        if (lines == SUM_LINES)
            sum_columns(s, term_step, row_step, packed, column, SUM_LINES);
        else if (lines == 1)
            sum_columns(s, term_step, row_step, packed, column, 1);
        else if (lines == 2 && SUM_LINES > 2)
            sum_columns(s, term_step, row_step, packed, column, 2);
        else if (SUM_LINES > 3)
            sum_columns(s, term_step, row_step, packed, column, 3);
        column += lines * LINE_FLOATS;
        left -= lines;
    }
}

/* a[r] . b[r] */
INLINE quad four_dots(const float *const a[4], const float *const b[4], int stride) {
    vector sum[4] = {0};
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
INLINE float overlap_of(const float *const *rows, int count, int stride) {
    if (count <= 0) return 0;
    quad squares = {0};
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

#endif
