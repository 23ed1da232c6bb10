/* The instructions of kernels/cuda/ptx.cuh, written from the PTX ISA's description of them. */
#ifndef W2V_TESTS_SHIM_PTX_CUH
#define W2V_TESTS_SHIM_PTX_CUH

#include <cmath>
#include <cstring>
#include <cuda_runtime.h>

inline char *dynamic_shared_memory() { return shim::shared_memory(); }

inline float load_fresh(const float *address) {
    shim::check_device_address(address, sizeof(float));
    return *address;
}

inline float4 load_fresh4(const float *address) {
    shim::check_device_address(address, sizeof(float4));
    return *reinterpret_cast<const float4 *>(address);
}

inline void prefetch(const void *address) { shim::check_device_address(address, sizeof(uint32_t)); }

inline bool has_vector_adds() { return shim::capability >= 90; }

inline void add_to_global(float *address, float value) { atomicAdd(address, value); }

inline void add_to_global4(float *address, float4 value) {
    if (!has_vector_adds()) shim::fail("this GPU cannot add four floats at once");
    shim::check_device_address(address, sizeof(float4));
    float4 &sum = *reinterpret_cast<float4 *>(address);
    sum = {sum.x + value.x, sum.y + value.y, sum.z + value.z, sum.w + value.w};
}

namespace shim {
/* An f16 is an f32 with 13 bits fewer, and with an exponent that is 112 smaller. */
inline uint32_t half_bits(float value) {
    if (std::isnan(value)) return 0x7fff;
    const float size = std::fmin(std::fabs(value), 65504.0F);
    uint32_t bits;
    std::memcpy(&bits, &size, sizeof bits);
    bits = size < 0x1p-14F ? uint32_t(std::lrint(size * 0x1p24F))
                           : ((bits + 0xfff + (bits >> 13 & 1)) >> 13) - (112 << 10);
    return bits | (std::signbit(value) ? 0x8000 : 0);
}

inline float half_value(uint32_t pair, int index) {
    const uint32_t half = pair >> 16 * index, bits = ((half & 0x7fff) + (112 << 10)) << 13;
    float size = float(half & 0x3ff) * 0x1p-24F;
    if (half & 0x7c00) std::memcpy(&size, &bits, sizeof size);
    if ((half & 0x7c00) == 0x7c00) size = half & 0x3ff ? NAN : INFINITY;
    return half & 0x8000 ? -size : size;
}
} // namespace shim

inline uint32_t pack_halves(float low, float high) {
    return shim::half_bits(low) | shim::half_bits(high) << 16;
}

template <bool TRANSPOSED> void load_four_8x8(const uint32_t *row, uint32_t (&pairs)[4]) {
    const unsigned group = threadIdx.x % 32 / 4, member = threadIdx.x % 4;
    if (reinterpret_cast<uintptr_t>(row) % 16 != 0) shim::fail("a misaligned row of a matrix");
    const shim::registers *lanes = shim::exchange({{row[0], row[1], row[2], row[3]}});
    for (unsigned k = 0; k < 4; k++) {
        const auto at = [&](unsigned r, unsigned c) {
            return lanes[8 * k + r].of[c / 2] >> 16 * (c % 2) & 0xffff;
        };
        pairs[k] = TRANSPOSED ? at(2 * member, group) | at(2 * member + 1, group) << 16
                              : lanes[8 * k + group].of[member];
    }
}

inline void mma_16x8x16(const uint32_t a[4], uint32_t b0, uint32_t b1, float &c0, float &c1,
                        float &c2, float &c3) {
    const int group = int(threadIdx.x % 32 / 4), member = int(threadIdx.x % 4);
    const shim::registers *lanes = shim::exchange({{a[0], a[1], a[2], a[3], b0, b1}});
    const auto a_at = [&](int row, int k) {
        return shim::half_value(lanes[4 * (row % 8) + k % 8 / 2].of[row / 8 + 2 * (k / 8)], k % 2);
    };
    const auto b_at = [&](int k, int column) {
        return shim::half_value(lanes[4 * column + k % 8 / 2].of[4 + k / 8], k % 2);
    };
    for (int k = 0; k < 16; k++) {
        const float top = a_at(group, k), bottom = a_at(group + 8, k);
        const float left = b_at(k, 2 * member), right = b_at(k, 2 * member + 1);
        c0 += top * left;
        c1 += top * right;
        c2 += bottom * left;
        c3 += bottom * right;
    }
}

#endif
