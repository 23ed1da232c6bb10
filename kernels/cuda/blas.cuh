/* Dense products on the device, by cuBLAS. The library is loaded on first use: it costs a tenth of
 * a second and 200 MB, and a CPU node need not have it. */
#ifndef W2V_KERNELS_CUDA_BLAS_CUH
#define W2V_KERNELS_CUDA_BLAS_CUH

#include "base/blas.h"

#include <cublas_v2.h>

/* Products run on `stream`. */
w2v_status w2v_cublas_create(cudaStream_t stream, cublasMath_t math, cublasHandle_t *handle);
void w2v_cublas_destroy(cublasHandle_t handle);

/* As w2v_blas_multiply. */
w2v_status w2v_cublas_multiply(cublasHandle_t handle, size_t rows, size_t columns, size_t depth,
                               w2v_factor a, w2v_factor b, float keep, float *d_c, size_t c_stride);

#endif
