/* Computes: the ways in which a thread's own changes reach the tables: a deterministic round's
 *           journal, and its copies of busy rows.
 * Races:    none in a replay, where each thread takes its own rows, in the journal's order.
 *           Hogwild in a trade. */
#include "kernels/cpu/vector.h"

void W2V_FOR_ISA(w2v_replay)(const w2v_journal *journal, float *sink, int stride, int part,
                             int parts);

void W2V_FOR_ISA(w2v_replay)(const w2v_journal *journal, float *sink, int stride, int part,
                             int parts) {
    constexpr int GROUP = 256;
    constexpr int AHEAD = 6;
    for (size_t first = 0; first < journal->count; first += GROUP) {
        size_t own[GROUP], count = 0;
        for (size_t k = first; k < first + GROUP && k < journal->count; k++) {
            own[count] = k;
            count += journal->rows[k] % (uint32_t)parts == (uint32_t)part;
        }
        for (size_t k = 0; k < count; k++) {
            size_t later = own[k + AHEAD < count ? k + AHEAD : k];
            for (int d = 0; d < stride; d += LINE_FLOATS) {
                __builtin_prefetch(journal->changes + later * stride + d);
                __builtin_prefetch(sink + (size_t)journal->rows[later] * stride + d, 1);
            }
            add_scaled(sink + (size_t)journal->rows[own[k]] * stride, 1,
                       journal->changes + own[k] * stride, stride);
        }
    }
}

void W2V_FOR_ISA(w2v_trade)(float *row, float *copy, float *base, int stride);
void W2V_FOR_ISA(w2v_trade)(float *row, float *copy, float *base, int stride) {
    for (int d = 0; d < stride; d += LANES)
        AT(copy + d) = AT(base + d) = AT(row + d) += AT(copy + d) - AT(base + d);
}
