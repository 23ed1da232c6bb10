/* A product of matrices on the host, by cuBLAS in full f32. */
#include "kernels/backend.h"
#include "kernels/cuda/blas.cuh"
#include "kernels/cuda/launch.cuh"

#include <stdlib.h>

struct multiplier {
    cudaStream_t stream;
    cublasHandle_t blas;
    device_arrays memory;
    float *d_matrices[3]; /* a, b and c */
    size_t capacities[3];
};

/* From a factor's first value to its last. */
static size_t span(w2v_factor f, size_t rows, size_t columns) {
    return f.transposed ? (columns - 1) * f.stride + rows : (rows - 1) * f.stride + columns;
}

static w2v_status prepare(multiplier &m, int device, const size_t sizes[3]) {
    W2V_CUDA(cudaSetDevice(device));
    if (!m.stream) W2V_CUDA(cudaStreamCreateWithFlags(&m.stream, cudaStreamNonBlocking));
    if (!m.blas) W2V_CHECK(w2v_cublas_create(m.stream, CUBLAS_DEFAULT_MATH, &m.blas));
    if (sizes[0] > m.capacities[0] || sizes[1] > m.capacities[1] || sizes[2] > m.capacities[2]) {
        m.memory.release();
        m.memory.stream = m.stream;
        for (int i = 0; i < 3; i++) {
            if (sizes[i] > m.capacities[i]) m.capacities[i] = sizes[i];
            m.d_matrices[i] = m.memory.take<float>(m.capacities[i]);
        }
    }
    return m.memory.status();
}

w2v_status w2v_gpu_multiply(int device, void **state, size_t rows, size_t columns, size_t depth,
                            w2v_factor a, w2v_factor b, float keep, float *c) {
    if (!*state) *state = calloc(1, sizeof(multiplier));
    if (!*state) return W2V_NO_MEMORY("out of memory");
    multiplier &m = *static_cast<multiplier *>(*state);
    const float *host[] = {a.values, b.values, c};
    const size_t sizes[] = {span(a, rows, depth), span(b, depth, columns), rows * columns};
    W2V_CHECK(prepare(m, device, sizes));

    float *const *d_matrices = m.d_matrices;
    for (int i = 0; i < 3; i++)
        if (i < 2 || keep != 0)
            W2V_CUDA(cudaMemcpyAsync(d_matrices[i], host[i], sizes[i] * sizeof(float),
                                     cudaMemcpyHostToDevice, m.stream));
    a.values = d_matrices[0];
    b.values = d_matrices[1];
    W2V_CHECK(
        w2v_cublas_multiply(m.blas, rows, columns, depth, a, b, keep, d_matrices[2], columns));
    W2V_CUDA(cudaMemcpyAsync(c, d_matrices[2], sizes[2] * sizeof(float), cudaMemcpyDeviceToHost,
                             m.stream));
    W2V_CUDA(cudaStreamSynchronize(m.stream));
    return w2v_ok();
}

void w2v_gpu_multiply_release(void *state) {
    multiplier *m = static_cast<multiplier *>(state);
    if (!m) return;
    if (m->stream) cudaStreamSynchronize(m->stream);
    m->memory.release();
    w2v_cublas_destroy(m->blas);
    if (m->stream) cudaStreamDestroy(m->stream);
    free(m);
}
