/* Computes: each query's best rows, from blocks of scores that cuBLAS gives in full f32.
 * Shapes:   a block of scores is [rows, queries], so that neighbouring threads read neighbours.
 * Threads:  one for each query, which keeps its heap in global memory and seldom touches it.
 * Races:    none.
 * Launcher: w2v_gpu_search. Reference: the CPU's search. */
#include "kernels/backend.h"
#include "kernels/cuda/blas.cuh"
#include "kernels/cuda/launch.cuh"

constexpr int THREADS = 128, ROW_BLOCK = 2048;

static __global__ void select_kernel(const float *scores, const float *scales, size_t first_row,
                                     size_t rows, size_t queries, size_t k, w2v_match *bests) {
    const size_t query = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (query >= queries) return;
    w2v_match *best = bests + query * k;
    if (first_row == 0) w2v_best_clear(best, k);
    float worst = best[0].score;
    for (size_t i = 0; i < rows; i++) {
        const float score = scores[i * queries + query] * scales[i];
        if (!(score > worst) || scales[i] == 0) continue;
        w2v_best_offer(best, k, {first_row + i, score});
        worst = best[0].score;
    }
}

/* Rows pass through the device a block at a time, so a table of any size will do. */
struct search_state {
    cudaStream_t stream;
    cublasHandle_t blas;
    device_arrays memory;
    float *d_queries, *d_rows, *d_scales, *d_scores;
    w2v_match *d_bests;
};

static size_t span_bytes(size_t count, size_t stride, int dim) {
    return ((count - 1) * stride + dim) * sizeof(float);
}

static w2v_status allocate(search_state &s, const w2v_search_job &job) {
    device_arrays &layout = s.memory;
    layout.stream = s.stream;
    s.d_queries = layout.take<float>(job.queries.count * job.queries.stride);
    s.d_rows = layout.take<float>(ROW_BLOCK * job.rows.stride);
    s.d_scales = layout.take<float>(ROW_BLOCK);
    s.d_scores = layout.take<float>(ROW_BLOCK * job.queries.count);
    s.d_bests = layout.take<w2v_match>(job.queries.count * job.k);
    return layout.status();
}

static w2v_status run(search_state &s, int device, const w2v_search_job &job, w2v_match *matches) {
    const cudaMemcpyKind up = cudaMemcpyHostToDevice;
    const size_t count = job.queries.count;
    W2V_CUDA(cudaSetDevice(device));
    W2V_CUDA(cudaStreamCreateWithFlags(&s.stream, cudaStreamNonBlocking));
    W2V_CHECK(w2v_cublas_create(s.stream, CUBLAS_DEFAULT_MATH, &s.blas));
    W2V_CHECK(allocate(s, job));
    W2V_CUDA(cudaMemcpyAsync(s.d_queries, job.queries.values,
                             span_bytes(count, job.queries.stride, job.dim), up, s.stream));
    for (size_t first = 0; first < job.rows.count; first += ROW_BLOCK) {
        const size_t rows =
            job.rows.count - first < ROW_BLOCK ? job.rows.count - first : (size_t)ROW_BLOCK;
        W2V_CUDA(cudaMemcpyAsync(s.d_rows, job.rows.values + first * job.rows.stride,
                                 span_bytes(rows, job.rows.stride, job.dim), up, s.stream));
        W2V_CUDA(
            cudaMemcpyAsync(s.d_scales, job.scales + first, rows * sizeof(float), up, s.stream));
        W2V_CHECK(
            w2v_cublas_multiply(s.blas, rows, count, job.dim, {s.d_rows, job.rows.stride, false},
                                {s.d_queries, job.queries.stride, true}, 0, s.d_scores, count));
        W2V_CHECK(launch(select_kernel, (unsigned)((count + THREADS - 1) / THREADS), THREADS, 0,
                         s.stream, s.d_scores, s.d_scales, first, rows, count, job.k, s.d_bests));
    }
    W2V_CUDA(cudaMemcpyAsync(matches, s.d_bests, count * job.k * sizeof(w2v_match),
                             cudaMemcpyDeviceToHost, s.stream));
    W2V_CUDA(cudaStreamSynchronize(s.stream));
    return w2v_ok();
}

w2v_status w2v_gpu_search(int device, const w2v_search_job *job, w2v_match *matches) {
    search_state s = {};
    const w2v_status status = run(s, device, *job, matches);
    if (s.stream) cudaStreamSynchronize(s.stream);
    s.memory.release();
    w2v_cublas_destroy(s.blas);
    if (s.stream) cudaStreamDestroy(s.stream);
    return status;
}
