#include "kernels/cuda/blas.cuh"

#include "kernels/cuda/library.cuh"

#include <stdio.h>

struct cublas_library {
    decltype(cublasCreate_v2) *create;
    decltype(cublasDestroy_v2) *destroy;
    decltype(cublasSetStream_v2) *set_stream;
    decltype(cublasSetMathMode) *set_math_mode;
    decltype(cublasSgemm_v2) *sgemm;
    w2v_status status;
};

static cublas_library load() {
    char name[32];
    snprintf(name, sizeof name, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    cublas_library l = {};
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library || !find(library, "cublasCreate_v2", l.create) ||
        !find(library, "cublasDestroy_v2", l.destroy) ||
        !find(library, "cublasSetStream_v2", l.set_stream) ||
        !find(library, "cublasSetMathMode", l.set_math_mode) ||
        !find(library, "cublasSgemm_v2", l.sgemm))
        l.status = W2V_FAIL(W2V_ERROR_DEVICE,
                            "cannot load cuBLAS: %s; add CUDA's library folder to LD_LIBRARY_PATH",
                            dlerror());
    return l;
}

static const cublas_library &cublas() {
    static const cublas_library library = load();
    return library;
}

static w2v_status checked(cublasStatus_t result, const char *call) {
    if (result == CUBLAS_STATUS_SUCCESS) return w2v_ok();
    return W2V_FAIL(W2V_ERROR_DEVICE, "cuBLAS failed with status %d, in %s", (int)result, call);
}

w2v_status w2v_cublas_create(cudaStream_t stream, cublasMath_t math, cublasHandle_t *handle) {
    W2V_CHECK(cublas().status);
    W2V_CHECK(checked(cublas().create(handle), "cublasCreate"));
    W2V_CHECK(checked(cublas().set_stream(*handle, stream), "cublasSetStream"));
    return checked(cublas().set_math_mode(*handle, math), "cublasSetMathMode");
}

void w2v_cublas_destroy(cublasHandle_t handle) {
    if (handle && cublas().destroy) cublas().destroy(handle);
}

/* cuBLAS is column-major, where these arrays are the transposes: C' = B' A'. */
w2v_status w2v_cublas_multiply(cublasHandle_t handle, size_t rows, size_t columns, size_t depth,
                               w2v_factor a, w2v_factor b, float keep, float *d_c,
                               size_t c_stride) {
    const float one = 1;
    if (!cublas().sgemm) return cublas().status;
    return checked(cublas().sgemm(handle, b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                  a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)columns, (int)rows,
                                  (int)depth, &one, b.values, (int)b.stride, a.values,
                                  (int)a.stride, &keep, d_c, (int)c_stride),
                   "cublasSgemm");
}
