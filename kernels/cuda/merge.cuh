/* A GPU's part in a merge. NCCL is loaded on first use, so a job on one GPU need not have it. */
#ifndef W2V_KERNELS_CUDA_MERGE_CUH
#define W2V_KERNELS_CUDA_MERGE_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/merge.h"

struct w2v_replica {
    int device, replicas, stride;
    cudaStream_t stream;
    float *d_tables, *d_base, *d_shares, *d_overlap;
    struct ncclComm *link;
};

/* On the replica's device, which must be the current one. */
w2v_status w2v_merge_launch(const w2v_replica &replica, w2v_merge_phase phase, w2v_merge_span span);

/* These take all replicas of this process. With several ranks, each has one. */
w2v_status w2v_nccl_connect(w2v_ranks *ranks, w2v_replica *const *replicas, int count);
w2v_status w2v_nccl_sum(w2v_replica *const *replicas, int count, w2v_merge_span span);

/* A broken link does not end the work that waits on it, so whoever waits must ask. */
w2v_status w2v_nccl_check(const w2v_replica &replica);

/* A finished kernel may still have data on its way to other nodes, which is dropped only if the
 * link is `broken`. */
void w2v_nccl_disconnect(w2v_replica &replica, bool broken);

#endif
