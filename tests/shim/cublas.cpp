/* cuBLAS's column-major product, by its definition. */
#include "kernels/cuda/library.cuh"

#include <cstring>
#include <cublas_v2.h>

/* TF32 keeps 10 bits of the fraction. Cutting is the worse of what the hardware may do. */
static float as_tf32(float value) {
    uint32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    bits &= ~0x1fffU;
    std::memcpy(&value, &bits, sizeof bits);
    return value;
}

struct shim_cublas {
    cudaStream_t stream;
    cublasMath_t math;
};

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    *handle = new shim_cublas{};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    handle->math = mode;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t a_operation,
                              cublasOperation_t b_operation, int m, int n, int k,
                              const float *alpha, const float *a, int lda, const float *b, int ldb,
                              const float *beta, float *c, int ldc) {
    const bool a_plain = a_operation == CUBLAS_OP_N, b_plain = b_operation == CUBLAS_OP_N;
    if (lda < (a_plain ? m : k) || ldb < (b_plain ? k : n) || ldc < m)
        return CUBLAS_STATUS_INVALID_VALUE;
    for (const float *matrix : {a, b, static_cast<const float *>(c)})
        shim::check_device_address(matrix, sizeof(float));
    shim::submit(handle->stream, [=, scale = *alpha, keep = *beta] {
        const auto operand = [&](float value) {
            return handle->math == CUBLAS_DEFAULT_MATH ? value : as_tf32(value);
        };
        for (long j = 0; j < n; j++) {
            for (long i = 0; i < m; i++) {
                float sum = 0;
                for (long l = 0; l < k; l++)
                    sum += operand(a[a_plain ? i + l * lda : l + i * lda]) *
                           operand(b[b_plain ? l + j * ldb : j + l * ldb]);
                c[i + j * ldc] = scale * sum + (keep == 0 ? 0 : keep * c[i + j * ldc]);
            }
        }
    });
    return CUBLAS_STATUS_SUCCESS;
}

void *shim::cublas_symbol(const char *name) {
    OFFER(cublasCreate_v2);
    OFFER(cublasDestroy_v2);
    OFFER(cublasSetStream_v2);
    OFFER(cublasSetMathMode);
    OFFER(cublasSgemm_v2);
    return nullptr;
}
