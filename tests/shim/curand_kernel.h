/* cuRAND's Philox by way of Random123's. On a real GPU the self-check shows that they agree. */
#ifndef W2V_TESTS_SHIM_CURAND_KERNEL_H
#define W2V_TESTS_SHIM_CURAND_KERNEL_H

#include <Random123/philox.h>
#include <cuda_runtime.h>

struct curandStatePhilox4_32_10_t {
    philox4x32_ctr_t counter;
    philox4x32_key_t key;
};

/* A subsequence is 2^64 counters long, and each counter gives four numbers. */
inline void curand_init(uint64_t seed, uint64_t subsequence, uint64_t offset,
                        curandStatePhilox4_32_10_t *state) {
    if (offset % 4 != 0) shim::fail("an offset within a counter is not modelled");
    state->counter = {{uint32_t(offset >> 2), uint32_t(offset >> 34), uint32_t(subsequence),
                       uint32_t(subsequence >> 32)}};
    state->key = {{uint32_t(seed), uint32_t(seed >> 32)}};
}

inline uint4 curand4(curandStatePhilox4_32_10_t *state) {
    const philox4x32_ctr_t bits = philox4x32_R(10, state->counter, state->key);
    state->counter.incr();
    return {bits.v[0], bits.v[1], bits.v[2], bits.v[3]};
}

#endif
