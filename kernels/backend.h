/* What the trainer asks of a device. The CPU and CUDA each fill one table. */
#ifndef W2V_KERNELS_BACKEND_H
#define W2V_KERNELS_BACKEND_H

#include "base/blas.h"
#include "kernels/batch.h"
#include "kernels/best.h"
#include "kernels/merge.h"

#ifdef __cplusplus
extern "C" {
#endif

constexpr int W2V_MAX_GPUS = 64; /* in one process */

/* Batches that a GPU holds. While the host refills its shuffle buffer, the queued ones keep the GPU
 * busy. */
constexpr int W2V_GPU_BUFFERS = 4;

/* Everything here is borrowed for the life of the backend. */
typedef struct {
    const w2v_job *job;
    float *tables; /* [rows, stride] on the host; the CPU trains them in place */
    /* NULL in training. For checks, zeroed rows like `tables`: the steps then add their changes
     * here, which makes the result independent of their order. */
    float *changes;
    size_t batch_bytes; /* the largest batch */
    int threads;
    int device;      /* CUDA */
    const char *isa; /* CPU; NULL for the best */
    /* Given only if replicas are to be merged: [rows] each row's share of the loss terms. */
    const float *shares;
    int replicas; /* of all ranks */
    w2v_ranks *ranks;
} w2v_backend_setup;

typedef struct {
    /* The device's tables start as zeros. `state` needs destroying after a failure too. */
    w2v_status (*create)(const w2v_backend_setup *setup, void **state);

    /* Gives rows their starting values: the same bits on every backend. */
    w2v_status (*randomize)(void *state, uint32_t first_row, uint32_t count, uint64_t seed);

    /* From `tables`; to `changes` if there are any, and else to `tables`. */
    w2v_status (*upload)(void *state, uint32_t first_row, uint32_t count);
    w2v_status (*download)(void *state, uint32_t first_row, uint32_t count);

    /* Memory for the next batch, which `train` takes back. Training may go on after it returns.
     * A batch whose size is 0 is the one that was last trained from that memory, and
     * is not copied. */
    w2v_status (*acquire)(void *state, void **memory);
    w2v_status (*train)(void *state, const w2v_batch *batch);

    /* Adds the loss of the batches finished since the last call; with `wait`, of all batches. */
    w2v_status (*collect)(void *state, bool wait, w2v_loss *loss);
    void (*destroy)(void *state);

    /* `states` are all replicas of this process, whose tables must be filled alike. */
    w2v_status (*connect)(void *const *states, int count);
    w2v_status (*merge)(void *state, w2v_merge_phase phase, w2v_merge_span span);
    w2v_status (*sum)(void *const *states, int count, w2v_merge_span span);

    /* The replicas must be at rest, unless one is `broken`: the others' work is then dropped. */
    void (*disconnect)(void *const *states, int count, bool broken);
} w2v_backend;

/* A build without nvcc links stand-ins that say so. */
extern const w2v_backend w2v_backend_cuda;

/* Creates the context that every thread of this process will use on that GPU. */
w2v_status w2v_gpu_start(int device);

/* Leaves each query's matches as a heap. */
w2v_status w2v_gpu_search(int device, const w2v_search_job *job, w2v_match *matches);

/* As w2v_blas_multiply, for matrices on the host whose result has no padding. `state` starts as
 * NULL, keeps cuBLAS and device memory between calls, and needs releasing after a failure too. */
w2v_status w2v_gpu_multiply(int device, void **state, size_t rows, size_t columns, size_t depth,
                            w2v_factor a, w2v_factor b, float keep, float *c);
void w2v_gpu_multiply_release(void *state);

/* Rows a second that the GPU reads and adds to when it does nothing else, picked by Zipf's law from
 * tables of the job's shape. */
w2v_status w2v_gpu_row_rate(int device, const w2v_job *job, double seconds, double *rate);

/* How many of the job's tiles a GPU holds in flight at once. */
w2v_status w2v_gpu_resident_tiles(int device, const w2v_job *job, int *tiles);

#ifdef __cplusplus
}
#endif
#endif
