/* The CUDA runtime's devices, memory, streams and events. Tests steer it through the environment:
 *   W2V_SHIM_DEVICES  how many GPUs there are [1]
 *   W2V_SHIM_MEMORY   free bytes on each [64e9]
 *   W2V_SHIM_ARCH     their compute capability, which sets their shared memory too: 75, 89 or [90]
 *   W2V_SHIM_FAULT    if set, kernels do nothing, like a GPU that computes wrongly */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <deque>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

int shim::current_device, shim::capability;

struct shim_stream {
    int device = shim::current_device;
    std::deque<std::function<void()>> waiting;
    size_t done = 0;

    void run_until(size_t count) {
        for (; done < count; done++) {
            waiting.front()();
            waiting.pop_front();
        }
    }

    size_t submitted() const { return done + waiting.size(); }
};

struct shim_event {
    cudaStream_t stream;
    size_t count;
};

namespace {

struct allocation {
    size_t size_bytes;
    char *pages;
    size_t page_bytes; /* the guard page aside */
    int device;
};

/* By address. */
std::map<const char *, allocation> device_memory, pinned_memory;

double setting(const char *name, double otherwise) {
    const char *value = std::getenv(name);
    return value ? std::strtod(value, nullptr) : otherwise;
}

int arch() { return int(setting("W2V_SHIM_ARCH", 90)); }
int most_shared_bytes() { return (arch() == 75 ? 64 : arch() == 89 ? 99 : 227) << 10; }

/* What each kernel has asked for on each device, beyond the 48 KB that come unasked. */
std::map<std::pair<const void *, int>, size_t> shared_memory_allowed;

bool holds(const std::map<const char *, allocation> &memory, const void *address,
           size_t size_bytes) {
    const char *begin = static_cast<const char *>(address);
    auto found = memory.upper_bound(begin);
    if (found == memory.begin()) return false;
    --found;
    return begin + size_bytes <= found->first + found->second.size_bytes;
}

void protect_device_memory(int device, int access) {
    for (const auto &entry : device_memory)
        if (entry.second.device == device)
            mprotect(entry.second.pages, entry.second.page_bytes, access);
}

/* Pages cost nothing until they are touched, so tables may be larger than the machine's memory. */
cudaError_t allocate(std::map<const char *, allocation> &memory, void **out, size_t size_bytes,
                     int access) {
    const size_t page = getpagesize(), aligned = (size_bytes + 15) / 16 * 16;
    const size_t page_bytes = (aligned + page - 1) / page * page;
    void *mapping = mmap(nullptr, page_bytes + page, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return cudaErrorMemoryAllocation;
    char *pages = static_cast<char *>(mapping), *start = pages + page_bytes - aligned;
    mprotect(pages, page_bytes, PROT_READ | PROT_WRITE);
    std::memset(start, 0xff, min<size_t>(size_bytes, 1 << 20)); /* fresh memory is not zero */
    mprotect(pages, page_bytes, access);
    memory[start] = {size_bytes, pages, page_bytes, shim::current_device};
    *out = start;
    return cudaSuccess;
}

cudaError_t release(std::map<const char *, allocation> &memory, void *address) {
    const auto found = memory.find(static_cast<char *>(address));
    if (found == memory.end()) shim::fail("freeing memory of another kind");
    munmap(found->second.pages, found->second.page_bytes + getpagesize());
    memory.erase(found);
    return cudaSuccess;
}

void zero_lazily(char *memory, size_t size_bytes) {
    const size_t page = getpagesize();
    const size_t head = min(size_bytes, -reinterpret_cast<uintptr_t>(memory) % page);
    const size_t whole = (size_bytes - head) / page * page;
    std::memset(memory, 0, head);
    madvise(memory + head, whole, MADV_DONTNEED);
    std::memset(memory + head + whole, 0, size_bytes - head - whole);
}

} // namespace

cudaError_t shim::submit(cudaStream_t stream, const std::function<void()> &work) {
    stream->waiting.emplace_back([work, device = stream->device] {
        protect_device_memory(device, PROT_READ | PROT_WRITE);
        work();
        protect_device_memory(device, PROT_NONE);
    });
    return cudaSuccess;
}

void shim::check_device_address(const void *address, size_t size_bytes) {
    if (!holds(device_memory, address, size_bytes)) fail("a kernel left the device's memory");
    if (reinterpret_cast<uintptr_t>(address) % size_bytes != 0) fail("a misaligned access");
}

cudaError_t shim::allow_shared_memory(const void *function, int size_bytes) {
    if (size_bytes > most_shared_bytes()) return cudaErrorInvalidValue;
    shared_memory_allowed[{function, current_device}] = size_bytes;
    return cudaSuccess;
}

cudaError_t shim::launch(const cudaLaunchConfig_t &config, const void *function,
                         const std::function<void()> &kernel) {
    if (config.stream->device != current_device || config.gridDim.x == 0 ||
        config.blockDim.x == 0 || config.blockDim.x > 1024 || config.blockDim.x % 32 != 0 ||
        config.dynamicSmemBytes >
            max<size_t>(48 << 10, shared_memory_allowed[{function, current_device}]))
        return cudaErrorInvalidValue;
    if (std::getenv("W2V_SHIM_FAULT")) return cudaSuccess;
    return submit(config.stream, [=] {
        capability = arch();
        run_grid(config.gridDim, config.blockDim, config.dynamicSmemBytes, kernel);
    });
}

const char *cudaGetErrorString(cudaError_t error) {
    static const char *const texts[] = {"no error", "invalid argument", "out of memory",
                                        "no CUDA-capable device is detected"};
    return texts[error];
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = 13000;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = int(setting("W2V_SHIM_DEVICES", 1));
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
    shim::current_device = device;
    return device < setting("W2V_SHIM_DEVICES", 1) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    *properties = {"shim", arch() / 10, arch() % 10, 2, size_t(64e9)};
    return device < setting("W2V_SHIM_DEVICES", 1) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
    cudaDeviceProp properties;
    const cudaError_t error = cudaGetDeviceProperties(&properties, device);
    *value = attribute == cudaDevAttrMultiProcessorCount ? properties.multiProcessorCount
                                                         : most_shared_bytes();
    return error;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    *available = *total = size_t(setting("W2V_SHIM_MEMORY", 64e9));
    for (const auto &entry : device_memory) *available -= entry.second.size_bytes;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t size_bytes) {
    size_t available, total;
    cudaMemGetInfo(&available, &total);
    return size_bytes > available ? cudaErrorMemoryAllocation
                                  : allocate(device_memory, memory, size_bytes, PROT_NONE);
}

cudaError_t cudaMallocHost(void **memory, size_t size_bytes) {
    return allocate(pinned_memory, memory, size_bytes, PROT_READ | PROT_WRITE);
}

cudaError_t cudaFree(void *memory) { return memory ? release(device_memory, memory) : cudaSuccess; }
cudaError_t cudaFreeHost(void *memory) { return release(pinned_memory, memory); }

cudaError_t cudaMemsetAsync(void *memory, int value, size_t size_bytes, cudaStream_t stream) {
    if (value != 0 || !holds(device_memory, memory, size_bytes)) return cudaErrorInvalidValue;
    return shim::submit(stream, [=] { zero_lazily(static_cast<char *>(memory), size_bytes); });
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size_bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    const bool up = kind == cudaMemcpyHostToDevice;
    if (!holds(device_memory, up ? to : from, size_bytes) ||
        holds(device_memory, up ? from : to, 1) != (kind == cudaMemcpyDeviceToDevice))
        return cudaErrorInvalidValue;
    return shim::submit(stream, [=] { std::memcpy(to, from, size_bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    *stream = new shim_stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    stream->run_until(stream->submitted());
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    stream->waiting.emplace_back(
        [recorded = *event]() mutable { cudaEventSynchronize(&recorded); });
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    cudaStreamSynchronize(stream);
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = new shim_event{};
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    *event = {stream, stream->submitted()};
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    if (event->stream) event->stream->run_until(event->count);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}
