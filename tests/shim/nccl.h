/* The few NCCL calls in use. */
#ifndef W2V_TESTS_SHIM_NCCL_H
#define W2V_TESTS_SHIM_NCCL_H

#include <cuda_runtime.h>

using ncclComm_t = struct ncclComm *;
struct ncclUniqueId {
    char internal[128];
};
enum ncclResult_t { ncclSuccess, ncclInvalidUsage = 5 };
enum ncclDataType_t { ncclFloat = 7 };
enum ncclRedOp_t { ncclSum };

ncclResult_t ncclGetUniqueId(ncclUniqueId *id);
ncclResult_t ncclCommInitRank(ncclComm_t *link, int workers, ncclUniqueId id, int worker);
ncclResult_t ncclCommDestroy(ncclComm_t link);
ncclResult_t ncclCommAbort(ncclComm_t link);
ncclResult_t ncclCommGetAsyncError(ncclComm_t link, ncclResult_t *error);
ncclResult_t ncclGroupStart();
ncclResult_t ncclGroupEnd();
ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t link, cudaStream_t stream);
const char *ncclGetErrorString(ncclResult_t result);

#endif
