/* NCCL's sum, through the host and MPI. It refuses what would hang or fail on real GPUs: a call
 * outside a group, a missing or repeated worker, and two workers on one device. It
 * says so when a link is aborted. With W2V_SHIM_LINK_FAULT, every sum fails. */
#include "base/mpi_table.h"
#include "kernels/cuda/library.cuh"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <nccl.h>
#include <vector>

struct ncclComm {
    int device, worker, workers;
};

namespace {
struct call {
    ncclComm_t link;
    void *values; /* none in a call that connects */
    size_t count;
    cudaStream_t stream;
};

bool in_group;
const char *const ID = "made by ncclGetUniqueId";

std::vector<call> &calls() {
    static std::vector<call> all;
    return all;
}

/* The MPI plugin is there only if this process is one of several ranks. */
void sum_over_ranks(void *values, size_t count, w2v_number_type type) {
    const auto *mpi = static_cast<const w2v_mpi_table *>(dlsym(RTLD_DEFAULT, "w2v_mpi"));
    if (mpi) mpi->sum(values, (int)count, type);
}

bool is_complete() {
    constexpr int MOST = 64;
    double seen[2 * MOST] = {};
    for (const call &c : calls()) seen[c.link->worker]++, seen[MOST + c.link->device]++;
    sum_over_ranks(seen, std::size(seen), W2V_DOUBLES);
    return std::count(seen, seen + calls()[0].link->workers, 1) == calls()[0].link->workers &&
           *std::max_element(seen, std::end(seen)) == 1;
}

bool copy(const call &c, float *host, cudaMemcpyKind kind) {
    const bool up = kind == cudaMemcpyHostToDevice;
    return cudaMemcpyAsync(up ? c.values : host, up ? host : c.values, c.count * sizeof(float),
                           kind, c.stream) == cudaSuccess &&
           cudaStreamSynchronize(c.stream) == cudaSuccess;
}

bool add_up() {
    std::vector<float> sum(calls()[0].count), part(sum.size());
    for (const call &c : calls()) {
        if (c.count != sum.size() || !copy(c, part.data(), cudaMemcpyDeviceToHost)) return false;
        for (size_t i = 0; i < sum.size(); i++) sum[i] += part[i];
    }
    sum_over_ranks(sum.data(), sum.size(), W2V_FLOATS);
    return std::all_of(calls().begin(), calls().end(),
                       [&](const call &c) { return copy(c, sum.data(), cudaMemcpyHostToDevice); });
}
} // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    std::memcpy(id->internal, ID, std::strlen(ID) + 1);
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *link, int workers, ncclUniqueId id, int worker) {
    if (!in_group || std::strcmp(id.internal, ID) != 0) return ncclInvalidUsage;
    calls().push_back({ *link = new ncclComm{shim::current_device, worker, workers}});
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t link) {
    delete link;
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t link) {
    std::fprintf(stderr, "link %d aborted\n", link->worker);
    return ncclCommDestroy(link);
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t, ncclRedOp_t,
                           ncclComm_t link, cudaStream_t stream) {
    if (!in_group || from != to || std::getenv("W2V_SHIM_LINK_FAULT")) return ncclInvalidUsage;
    calls().push_back({link, to, count, stream});
    return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t, ncclResult_t *error) { return *error = ncclSuccess; }

ncclResult_t ncclGroupStart() {
    in_group = true;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
    const bool sound = calls().empty() || (is_complete() && (!calls()[0].values || add_up()));
    calls().clear();
    in_group = false;
    return sound ? ncclSuccess : ncclInvalidUsage;
}

const char *ncclGetErrorString(ncclResult_t) { return "invalid usage"; }

void *shim::nccl_symbol(const char *name) {
    OFFER(ncclGetUniqueId);
    OFFER(ncclCommInitRank);
    OFFER(ncclCommDestroy);
    OFFER(ncclCommAbort);
    OFFER(ncclCommGetAsyncError);
    OFFER(ncclGroupStart);
    OFFER(ncclGroupEnd);
    OFFER(ncclAllReduce);
    OFFER(ncclGetErrorString);
    return nullptr;
}
