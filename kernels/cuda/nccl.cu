#include "base/ranks.h"
#include "kernels/cuda/merge.cuh"

#if __has_include(<nccl.h>)
#include "kernels/cuda/library.cuh"

#include <nccl.h>
#include <stdlib.h>

struct nccl_library {
    decltype(ncclGetUniqueId) *get_unique_id;
    decltype(ncclCommInitRank) *init_rank;
    decltype(ncclCommDestroy) *destroy;
    decltype(ncclCommAbort) *abort;
    decltype(ncclGroupStart) *group_start;
    decltype(ncclGroupEnd) *group_end;
    decltype(ncclAllReduce) *all_reduce;
    decltype(ncclCommGetAsyncError) *async_error;
    decltype(ncclGetErrorString) *error_string;
    w2v_status status;
};

static nccl_library load() {
    nccl_library l = {};
    char name[] = "libnccl.so.2";
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library || !find(library, "ncclGetUniqueId", l.get_unique_id) ||
        !find(library, "ncclCommInitRank", l.init_rank) ||
        !find(library, "ncclCommDestroy", l.destroy) || !find(library, "ncclCommAbort", l.abort) ||
        !find(library, "ncclGroupStart", l.group_start) ||
        !find(library, "ncclGroupEnd", l.group_end) ||
        !find(library, "ncclAllReduce", l.all_reduce) ||
        !find(library, "ncclCommGetAsyncError", l.async_error) ||
        !find(library, "ncclGetErrorString", l.error_string))
        l.status =
            W2V_FAIL(W2V_ERROR_DEVICE,
                     "several GPUs need NCCL: %s; add its folder to LD_LIBRARY_PATH", dlerror());
    return l;
}

static const nccl_library &nccl() {
    static const nccl_library library = load();
    return library;
}

static w2v_status checked(ncclResult_t result, const char *call) {
    if (result == ncclSuccess) return w2v_ok();
    return W2V_FAIL(
        W2V_ERROR_DEVICE,
        "NCCL failed: %s, in %s; each rank needs a GPU of its own, and NCCL_DEBUG=WARN says more",
        nccl().error_string(result), call);
}

/* One thread's calls for several devices must be a group, or the first would wait
 * for the others. */
template <typename Call>
static w2v_status in_a_group(w2v_replica *const *replicas, int count, const char *name, Call call) {
    W2V_CHECK(nccl().status);
    W2V_CHECK(checked(nccl().group_start(), "ncclGroupStart"));
    w2v_status status = w2v_ok();
    for (int i = 0; i < count && status.code == W2V_OK; i++) {
        status = w2v_cuda_status(cudaSetDevice(replicas[i]->device), "cudaSetDevice");
        if (status.code == W2V_OK) status = checked(call(*replicas[i], i), name);
    }
    const ncclResult_t ended = nccl().group_end();
    return status.code == W2V_OK ? checked(ended, name) : status;
}

w2v_status w2v_nccl_connect(w2v_ranks *ranks, w2v_replica *const *replicas, int count) {
    const char *blocking = getenv("NCCL_COMM_BLOCKING");
    if (blocking && strcmp(blocking, "0") == 0)
        return W2V_FAIL(W2V_ERROR_DEVICE,
                        "w2v needs NCCL's calls to block; unset NCCL_COMM_BLOCKING");
    ncclUniqueId id = {};
    W2V_CHECK(nccl().status);
    if (w2v_rank(ranks) == 0) W2V_CHECK(checked(nccl().get_unique_id(&id), "ncclGetUniqueId"));
    W2V_CHECK(w2v_ranks_broadcast(ranks, &id, sizeof id));
    w2v_ranks_expect_gpus(ranks);
    return in_a_group(replicas, count, "ncclCommInitRank", [&](w2v_replica &replica, int i) {
        return nccl().init_rank(&replica.link, replica.replicas, id, w2v_rank(ranks) * count + i);
    });
}

w2v_status w2v_nccl_sum(w2v_replica *const *replicas, int count, w2v_merge_span span) {
    return in_a_group(replicas, count, "ncclAllReduce", [&](const w2v_replica &replica, int) {
        float *d_rows = replica.d_tables + (size_t)span.first_row * replica.stride;
        return nccl().all_reduce(d_rows, d_rows, (size_t)span.count * replica.stride, ncclFloat,
                                 ncclSum, replica.link, replica.stream);
    });
}

w2v_status w2v_nccl_check(const w2v_replica &replica) {
    ncclResult_t error;
    W2V_CHECK(nccl().status);
    W2V_CHECK(checked(nccl().async_error(replica.link, &error), "ncclCommGetAsyncError"));
    return checked(error, "a merge");
}

void w2v_nccl_disconnect(w2v_replica &replica, bool broken) {
    if (replica.link && nccl().abort && nccl().destroy)
        (broken ? nccl().abort : nccl().destroy)(replica.link);
    replica.link = nullptr;
}

#else

w2v_status w2v_nccl_connect(w2v_ranks *, w2v_replica *const *, int) {
    return W2V_FAIL(W2V_ERROR_DEVICE,
                    "several GPUs need NCCL, and this program was built without nccl.h");
}

w2v_status w2v_nccl_sum(w2v_replica *const *replicas, int count, w2v_merge_span) {
    return w2v_nccl_connect(nullptr, replicas, count);
}

w2v_status w2v_nccl_check(const w2v_replica &) { return w2v_ok(); }

void w2v_nccl_disconnect(w2v_replica &, bool) {}

#endif
