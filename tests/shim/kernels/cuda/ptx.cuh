/* The instructions of kernels/cuda/ptx.cuh, written from the PTX ISA's description of them. */
#ifndef W2V_TESTS_SHIM_PTX_CUH
#define W2V_TESTS_SHIM_PTX_CUH

#include <cmath>
#include <cstring>
#include <cuda_runtime.h>
#include <vector>

inline char *dynamic_shared_memory() { return shim::shared_memory(); }

inline float4 load_fresh(const float *address) {
    shim::check_device_address(address, sizeof(float4));
    return *reinterpret_cast<const float4 *>(address);
}

inline void add_to_global(float *address, float4 value) {
    shim::check_device_address(address, sizeof(float4));
    float4 &sum = *reinterpret_cast<float4 *>(address);
    sum = {sum.x + value.x, sum.y + value.y, sum.z + value.z, sum.w + value.w};
}

/* Asynchronous copies happen as late as they may: when their thread waits for them. */
namespace shim {
inline std::vector<std::function<void()>> &copies_under_way() {
    static std::vector<std::function<void()>> of_thread[1024];
    return of_thread[threadIdx.x];
}

inline void finish_copies() {
    for (const auto &copy : copies_under_way()) copy();
    copies_under_way().clear();
}
} // namespace shim

inline void load_fresh_later(float *shared, const float *address) {
    shared[0] = NAN;
    shim::copies_under_way().emplace_back(
        [=] { *reinterpret_cast<float4 *>(shared) = load_fresh(address); });
}

inline void add_in_bulk(float *address, const float *shared, int count) {
    shim::copies_under_way().emplace_back([=] {
        for (int i = 0; i < count; i += 4)
            add_to_global(address + i, *reinterpret_cast<const float4 *>(shared + i));
    });
}

inline void await_loads() { shim::finish_copies(); }
inline void await_bulk(bool) { shim::finish_copies(); }
inline void publish_for_bulk() {}

namespace shim {
/* An f16 is an f32 with 13 bits fewer, and with an exponent that is 112 smaller. */
inline uint32_t half_bits(float value) {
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
    return half & 0x8000 ? -size : size;
}
} // namespace shim

inline uint32_t pack_halves(float low, float high) {
    return shim::half_bits(low) | shim::half_bits(high) << 16;
}

/* Element (row, column) is half `column % 2` of lane 4 * row + column / 2. */
inline uint32_t transpose_8x8(uint32_t pair) {
    const unsigned lane = threadIdx.x % 32, row = lane / 4, column = lane % 4 * 2;
    const shim::registers *lanes = shim::exchange({{pair}});
    const auto at = [&](unsigned r, unsigned c) {
        return lanes[4 * r + c / 2].of[0] >> 16 * (c % 2) & 0xffff;
    };
    return at(column, row) | at(column + 1, row) << 16;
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
