/* Computes: each row's dot product with one vector, and its squared length. A search with one query
 *           waits for memory, so the lengths cost it nothing. */
#include "kernels/cpu/vector.h"

constexpr int GROUP = 4;
constexpr int AHEAD_FLOATS = 1024;

/* The last `dim % LANES` values come from a load that ends with the row, and `tail` is the query's
 * end with zeros for the values that were taken before. */
INLINE void scan_group(const float *rows, size_t stride, int dim, const float *query, vector tail,
                       bits is_tail, float *dots, float *squares) {
    vector dot[GROUP], square[GROUP];
    UNROLLED for (size_t r = 0; r < GROUP; r++) {
        vector values = (vector)(BITS_AT(rows + r * stride + dim - LANES) & is_tail);
        dot[r] = values * tail;
        square[r] = values * values;
    }
    for (int d = 0; d + LANES <= dim; d += LANES) {
        UNROLLED for (size_t r = 0; r < GROUP; r++) {
            __builtin_prefetch(rows + AHEAD_FLOATS + (size_t)d * GROUP + r * LANES);
            vector values = AT(rows + r * stride + d);
            dot[r] += values * AT(query + d);
            square[r] += values * values;
        }
    }
    *(quad *)dots = add_lanes4(dot);
    *(quad *)squares = add_lanes4(square);
}

w2v_cpu_scan W2V_FOR_ISA(w2v_scan);
void W2V_FOR_ISA(w2v_scan)(const float *rows, size_t stride, size_t count, int dim,
                           const float *query, float *dots, float *squares) {
    if (dim < LANES) {
        for (size_t row = 0; row < count; row++, rows += stride) {
            dots[row] = squares[row] = 0;
            for (int d = 0; d < dim; d++) {
                dots[row] += rows[d] * query[d];
                squares[row] += rows[d] * rows[d];
            }
        }
        return;
    }
    bits is_tail = lane_numbers() >= LANES - dim % LANES;
    vector tail = (vector)(BITS_AT(query + dim - LANES) & is_tail);
    size_t row = 0;
    for (; row + GROUP <= count; row += GROUP)
        scan_group(rows + row * stride, stride, dim, query, tail, is_tail, dots + row,
                   squares + row);
    /* A row that is left over fills a group, so that equal rows get equal scores in any place. */
    for (; row < count; row++) {
        float results[2][GROUP];
        scan_group(rows + row * stride, 0, dim, query, tail, is_tail, results[0], results[1]);
        dots[row] = results[0][0];
        squares[row] = results[1][0];
    }
}
