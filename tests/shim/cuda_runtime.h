/* Enough of CUDA for the shipped .cu files to run as plain C++, where there is no GPU.
 *
 * It is strict where a real device would fail only now and then:
 *   - a block's threads are fibres, resumed in random order, so a missing barrier shows;
 *   - shared memory starts as NaN;
 *   - device memory is out of the host's reach, and ends on a guard page;
 *   - a stream does its work as late as it may, so a buffer that is reused too soon shows.
 * It is as strict with several devices: a kernel runs only on a stream of the current one, and
 * reaches only that device's memory. It says nothing about speed. */
#ifndef W2V_TESTS_SHIM_CUDA_RUNTIME_H
#define W2V_TESTS_SHIM_CUDA_RUNTIME_H

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)

/* ---- Device code ---- */

struct alignas(16) float4 {
    float x, y, z, w;
};

struct uint4 {
    unsigned x, y, z, w;
};

struct dim3 {
    unsigned x = 1;
    dim3() = default;
    explicit dim3(unsigned size) : x(size) {}
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
template <typename T> T min(T a, T b) { return a < b ? a : b; }
template <typename T> T max(T a, T b) { return a > b ? a : b; }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }

namespace shim {
extern int current_device;
extern int capability; /* of the running kernel's device, as 90 for 9.0 */

[[noreturn]] void fail(const char *fault);
void check_device_address(const void *address, size_t size_bytes);
char *shared_memory();
void run_grid(dim3 grid, dim3 block, size_t shared_bytes, const std::function<void()> &kernel);

/* Every lane of the warp gives some registers, and gets to see those of all lanes. */
struct registers {
    uint32_t of[6];
};
const registers *exchange(const registers &own);
} // namespace shim

/* Saturates, as the instruction does. */
inline long long __float2ll_rn(float value) {
    return std::llrint(std::fmin(std::fmax(value, -0x1p63F), 0x1.fffffep62F));
}

void __syncthreads();
inline void __syncwarp() { shim::exchange({}); }
unsigned __ballot_sync(unsigned mask, bool vote);

template <typename T> T __shfl_sync(unsigned mask, T value, int lane) {
    static_assert(sizeof value == sizeof(uint32_t));
    if (mask != ~0U) shim::fail("only whole warps may shuffle");
    shim::registers own = {};
    std::memcpy(own.of, &value, sizeof value);
    std::memcpy(&value, shim::exchange(own)[lane % 32].of, sizeof value);
    return value;
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, int distance) {
    return __shfl_sync(mask, value, int(threadIdx.x % 32) ^ distance);
}

template <typename T> T atomicAdd(T *address, T value) {
    shim::check_device_address(address, sizeof value);
    const T old = *address;
    *address += value;
    return old;
}

/* ---- The runtime ---- */

enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorNoDevice,
    cudaErrorNotReady
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum cudaDeviceAttr { cudaDevAttrMaxSharedMemoryPerBlockOptin, cudaDevAttrMultiProcessorCount };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
constexpr int cudaStreamNonBlocking = 1, cudaEventDisableTiming = 2;

using cudaStream_t = struct shim_stream *;
using cudaEvent_t = struct shim_event *;

struct cudaDeviceProp {
    char name[256];
    int major, minor, multiProcessorCount;
    size_t totalGlobalMem;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
};

const char *cudaGetErrorString(cudaError_t error);

cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaSetDevice(int device);

cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaMalloc(void **memory, size_t size_bytes);
cudaError_t cudaMallocHost(void **memory, size_t size_bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaMemsetAsync(void *memory, int value, size_t size_bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size_bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);

template <typename T> cudaError_t cudaMalloc(T **memory, size_t size_bytes) {
    return cudaMalloc(reinterpret_cast<void **>(memory), size_bytes);
}

template <typename T> cudaError_t cudaMallocHost(T **memory, size_t size_bytes) {
    return cudaMallocHost(reinterpret_cast<void **>(memory), size_bytes);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventDestroy(cudaEvent_t event);
inline cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }
inline cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int threads,
                                                          size_t) {
    *blocks = 512 / threads; /* 128 registers each */
    return cudaSuccess;
}

namespace shim {
cudaError_t submit(cudaStream_t stream, const std::function<void()> &work);
cudaError_t launch(const cudaLaunchConfig_t &config, const void *function,
                   const std::function<void()> &kernel);
cudaError_t allow_shared_memory(const void *function, int size_bytes);
} // namespace shim

template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel function, cudaFuncAttribute, int value) {
    return shim::allow_shared_memory(reinterpret_cast<const void *>(function), value);
}

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
    return shim::launch(*config, reinterpret_cast<const void *>(kernel),
                        [=] { kernel(arguments...); });
}

#endif
