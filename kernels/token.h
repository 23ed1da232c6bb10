/* A token is a word's ID, with the top bit set on the first token of a line. */
#ifndef W2V_KERNELS_TOKEN_H
#define W2V_KERNELS_TOKEN_H

#include <stddef.h>
#include <stdint.h>

/* Marks the functions that host and device both compile. */
#ifdef __CUDACC__
#define W2V_SHARED static inline __host__ __device__
#else
#define W2V_SHARED static inline
#endif

constexpr uint32_t W2V_LINE_START = 0x80000000U;

W2V_SHARED uint32_t w2v_token_word(uint32_t token) { return token & ~W2V_LINE_START; }

/* How many tokens before, or after, `token` are in its line, up to `limit`. */
W2V_SHARED int w2v_reach_left(const uint32_t *token, int limit) {
    int reach = 0;
    while (reach < limit && !(token[-reach] & W2V_LINE_START)) reach++;
    return reach;
}

W2V_SHARED int w2v_reach_right(const uint32_t *token, int limit) {
    int reach = 0;
    while (reach < limit && !(token[reach + 1] & W2V_LINE_START)) reach++;
    return reach;
}

#endif
