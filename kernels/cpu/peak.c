/* Computes: nothing. Independent multiply-adds in registers, to time this
 * instruction set's peak. */
#include "kernels/cpu/packed.h"

double W2V_FOR_ISA(w2v_peak)();
double W2V_FOR_ISA(w2v_peak)() {
    constexpr int CHAINS = W2V_REGISTERS == 32 ? 16 : 12;
    constexpr int ROUNDS = 10000;
    static const float one[1] = {1};
    vector sum[CHAINS], factor = *opaque(one) / 2 - (vector){}, total = {};
    UNROLLED for (int k = 0; k < CHAINS; k++) sum[k] = factor * (float)k;
    /* A product of floats must depend on the sum, or the compiler would take it out of the loop. */
    for (int round = 0; round < ROUNDS; round++) {
        UNROLLED for (int k = 0; k < CHAINS; k++) {
            if (PACKS)
                sum[k] = add_products(sum[k], factor, factor, true);
            else
                sum[k] = sum[k] * factor + factor;
        }
    }
    UNROLLED for (int k = 0; k < CHAINS; k++) total += sum[k];
    return add_lanes(total) > 0 ? (double)CHAINS * ROUNDS * LANES * (PACKS ? 2 : 1) : 0;
}
