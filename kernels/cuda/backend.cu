/* The CUDA backend. The tables stay on the device. Batches take turns in a few pinned buffers, so
 * that the host builds ahead while the earlier ones are copied and trained. One stream copies and
 * one computes: kernels never overlap, which keeps the number of tiles in flight at P. */
#include "kernels/backend.h"
#include "kernels/cuda/merge.cuh"
#include "kernels/cuda/softmax.cuh"

#include <initializer_list>
#include <stdio.h>
#include <stdlib.h>

struct batch_buffer {
    char *pinned, *d_batch;
    w2v_loss *pinned_loss, *d_loss;
    cudaEvent_t copied, finished;
    bool pending; /* its loss has not been collected */
};

struct cuda_backend {
    w2v_backend_setup setup;
    w2v_device_step step;
    cudaStream_t copy_stream, compute_stream;
    w2v_kernel kernel;
    unsigned resident_blocks; /* of `kernel` */
    device_arrays memory;     /* holds all that follows */
    float *d_tables;
    batch_buffer buffers[W2V_GPU_BUFFERS];
    int next;
    w2v_softmax_memory softmax;
    cublasHandle_t blas;
    w2v_replica replica;
    w2v_loss loss;
};

static size_t path_count(const w2v_job &job) { return job.tree ? job.path_starts[job.words] : 0; }

static void lay_out(cuda_backend *gpu, device_arrays &layout) {
    const w2v_job &job = *gpu->setup.job;
    const size_t values = (size_t)job.rows * job.stride, leaves = job.tree ? job.words : 0;
    w2v_device_step &step = gpu->step;
    step.job = job;
    step.job.limits = layout.take<w2v_row_limit>((size_t)job.rows + BLANK_ROWS);
    step.job.codes = layout.take<uint64_t>(leaves);
    step.job.path_starts = layout.take<uint64_t>(leaves + 1);
    step.job.paths = layout.take<uint32_t>(path_count(job));
    if (job.parts) {
        step.job.part_starts = layout.take<uint64_t>(job.words + 1);
        step.job.parts = layout.take<uint32_t>(job.part_starts[job.words]);
    }
    for (batch_buffer &buffer : gpu->buffers) {
        buffer.d_loss = layout.take<w2v_loss>(1);
        buffer.d_batch = layout.take<char>(gpu->setup.batch_bytes);
    }
    if (job.softmax) gpu->softmax = w2v_softmax_lay_out(&job, &layout);
    if (job.deterministic)
        step.pending = {layout.take<unsigned long long>(values), layout.take<unsigned>(job.rows),
                        layout.take<unsigned>(job.rows), layout.take<unsigned>(1)};
    step.source = gpu->d_tables = layout.take<float>(values + (size_t)BLANK_ROWS * job.stride);
    step.sink = gpu->setup.changes ? layout.take<float>(values) : gpu->d_tables;
    if (gpu->setup.shares)
        gpu->replica = {gpu->setup.device,
                        gpu->setup.replicas,
                        job.stride,
                        gpu->compute_stream,
                        gpu->d_tables,
                        layout.take<float>(values),
                        layout.take<float>(job.rows),
                        layout.take<float>(1),
                        nullptr};
}

/* For memory that is not pinned, on the compute stream; returns when the copy is done. */
static w2v_status copy_now(cuda_backend *gpu, const void *to, const void *from, size_t size_bytes,
                           cudaMemcpyKind kind) {
    if (size_bytes == 0) return w2v_ok();
    W2V_CUDA(cudaMemcpyAsync(const_cast<void *>(to), from, size_bytes, kind, gpu->compute_stream));
    W2V_CUDA(cudaStreamSynchronize(gpu->compute_stream));
    return w2v_ok();
}

static w2v_status allocate(cuda_backend *gpu) {
    device_arrays measured = {};
    lay_out(gpu, measured);
    const size_t needed = measured.size_bytes;
    size_t available, total;
    W2V_CUDA(cudaMemGetInfo(&available, &total));
    if (needed > available)
        return W2V_FAIL(W2V_ERROR_DEVICE,
                        "cuda:%d has %.2f GB free and the job needs %.2f GB; lower --dim, raise "
                        "--min-count, or use --device cpu",
                        gpu->setup.device, (double)available / 1e9, (double)needed / 1e9);
    gpu->memory.stream = gpu->compute_stream;
    lay_out(gpu, gpu->memory);
    W2V_CHECK(gpu->memory.status());
    for (batch_buffer &buffer : gpu->buffers) {
        W2V_CUDA(cudaMallocHost(&buffer.pinned, gpu->setup.batch_bytes));
        W2V_CUDA(cudaMallocHost(&buffer.pinned_loss, sizeof(w2v_loss)));
        W2V_CUDA(cudaEventCreateWithFlags(&buffer.copied, cudaEventDisableTiming));
        W2V_CUDA(cudaEventCreateWithFlags(&buffer.finished, cudaEventDisableTiming));
    }
    return w2v_ok();
}

/* Chooses the job's kernel for a device, makes that the current one, and counts the thread blocks
 * that it holds at once. */
static w2v_status prepare_kernel(int device, const w2v_job *job, w2v_kernel &kernel,
                                 unsigned &resident_blocks) {
    int most_shared_bytes, multiprocessors, blocks;
    W2V_CUDA(cudaSetDevice(device));
    W2V_CUDA(cudaDeviceGetAttribute(&most_shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                    device));
    W2V_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    kernel = job->examples ? w2v_example_kernel(job) : w2v_tile_kernel(job, most_shared_bytes);
    /* The limit belongs to the function, which other jobs share, so each allows it the most. */
    W2V_CUDA(cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  most_shared_bytes));
    W2V_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, kernel.function, (int)kernel.threads, kernel.shared_bytes));
    if (blocks == 0)
        return W2V_FAIL(W2V_ERROR_DEVICE, "cuda:%d has too little shared memory for this job",
                        device);
    resident_blocks = blocks * multiprocessors;
    return w2v_ok();
}

static w2v_status cuda_create(const w2v_backend_setup *setup, void **state) {
    cuda_backend *gpu = static_cast<cuda_backend *>(*state = calloc(1, sizeof(cuda_backend)));
    if (!gpu) return W2V_NO_MEMORY("out of memory");
    gpu->setup = *setup;
    W2V_CHECK(prepare_kernel(setup->device, setup->job, gpu->kernel, gpu->resident_blocks));
    gpu->step.shape = gpu->kernel.shape;
    W2V_CUDA(cudaStreamCreateWithFlags(&gpu->copy_stream, cudaStreamNonBlocking));
    W2V_CUDA(cudaStreamCreateWithFlags(&gpu->compute_stream, cudaStreamNonBlocking));
    if (setup->job->softmax)
        W2V_CHECK(w2v_cublas_create(gpu->compute_stream, CUBLAS_TF32_TENSOR_OP_MATH, &gpu->blas));
    W2V_CHECK(allocate(gpu));
    const w2v_job &job = *setup->job, &d_job = gpu->step.job;
    const cudaMemcpyKind up = cudaMemcpyHostToDevice;
    W2V_CHECK(copy_now(gpu, d_job.limits, job.limits, job.rows * sizeof *job.limits, up));
    if (job.parts) {
        W2V_CHECK(copy_now(gpu, d_job.part_starts, job.part_starts,
                           (job.words + 1) * sizeof(uint64_t), up));
        W2V_CHECK(copy_now(gpu, d_job.parts, job.parts,
                           job.part_starts[job.words] * sizeof(uint32_t), up));
    }
    if (!job.tree) return w2v_ok();
    W2V_CHECK(copy_now(gpu, d_job.codes, job.codes, job.words * sizeof(uint64_t), up));
    W2V_CHECK(
        copy_now(gpu, d_job.path_starts, job.path_starts, (job.words + 1) * sizeof(uint64_t), up));
    return copy_now(gpu, d_job.paths, job.paths, path_count(job) * sizeof(uint32_t), up);
}

/* Errors are of no use here: the first one has been reported. */
static void cuda_destroy(void *state) {
    cuda_backend *gpu = static_cast<cuda_backend *>(state);
    if (!gpu) return;
    cudaSetDevice(gpu->setup.device);
    w2v_nccl_disconnect(gpu->replica, true); /* if connecting failed half-way */
    for (cudaStream_t stream : {gpu->compute_stream, gpu->copy_stream})
        if (stream) cudaStreamSynchronize(stream);
    w2v_cublas_destroy(gpu->blas);
    for (cudaStream_t stream : {gpu->compute_stream, gpu->copy_stream})
        if (stream) cudaStreamDestroy(stream);
    for (const batch_buffer &buffer : gpu->buffers) {
        if (buffer.finished) cudaEventDestroy(buffer.finished);
        if (buffer.copied) cudaEventDestroy(buffer.copied);
        if (buffer.pinned_loss) cudaFreeHost(buffer.pinned_loss);
        if (buffer.pinned) cudaFreeHost(buffer.pinned);
    }
    gpu->memory.release();
    free(gpu);
}

/* One thread may drive several GPUs. */
static w2v_status enter(void *state, cuda_backend *&gpu) {
    gpu = static_cast<cuda_backend *>(state);
    return w2v_cuda_status(cudaSetDevice(gpu->setup.device), "cudaSetDevice");
}

static w2v_status cuda_randomize(void *state, uint32_t first_row, uint32_t count, uint64_t seed) {
    cuda_backend *gpu;
    W2V_CHECK(enter(state, gpu));
    return w2v_randomize_launch(&gpu->step.job, gpu->d_tables, first_row, count, seed,
                                gpu->compute_stream);
}

static w2v_status cuda_upload(void *state, uint32_t first_row, uint32_t count) {
    cuda_backend *gpu;
    W2V_CHECK(enter(state, gpu));
    const size_t stride = gpu->step.job.stride, offset = first_row * stride;
    return copy_now(gpu, gpu->d_tables + offset, gpu->setup.tables + offset,
                    count * stride * sizeof(float), cudaMemcpyHostToDevice);
}

static w2v_status cuda_download(void *state, uint32_t first_row, uint32_t count) {
    cuda_backend *gpu;
    W2V_CHECK(enter(state, gpu));
    const size_t stride = gpu->step.job.stride, offset = first_row * stride;
    const float *host = gpu->setup.changes ? gpu->setup.changes : gpu->setup.tables;
    return copy_now(gpu, host + offset, gpu->step.sink + offset, count * stride * sizeof(float),
                    cudaMemcpyDeviceToHost);
}

/* Polls for as long as the work may be waiting for other GPUs. */
template <typename Query> static w2v_status watch_link(const cuda_backend *gpu, Query query) {
    while (gpu->replica.link && query() == cudaErrorNotReady)
        W2V_CHECK(w2v_nccl_check(gpu->replica));
    return w2v_ok();
}

static w2v_status take_loss(cuda_backend *gpu, batch_buffer &buffer) {
    if (!buffer.pending) return w2v_ok();
    W2V_CHECK(watch_link(gpu, [&] { return cudaEventQuery(buffer.finished); }));
    W2V_CUDA(cudaEventSynchronize(buffer.finished));
    gpu->loss.sum += buffer.pinned_loss->sum;
    gpu->loss.terms += buffer.pinned_loss->terms;
    buffer.pending = false;
    return w2v_ok();
}

static w2v_status cuda_acquire(void *state, void **memory) {
    cuda_backend *gpu;
    W2V_CHECK(enter(state, gpu));
    *memory = gpu->buffers[gpu->next].pinned;
    return take_loss(gpu, gpu->buffers[gpu->next]);
}

template <typename T> static void rebase(const T *&array, const batch_buffer &buffer) {
    if (!array) return;
    array = reinterpret_cast<const T *>(buffer.d_batch +
                                        (reinterpret_cast<const char *>(array) - buffer.pinned));
}

static w2v_status launch_batch(cuda_backend *gpu) {
    w2v_device_step &step = gpu->step;
    const w2v_job &job = step.job;
    const w2v_kernel &kernel = gpu->kernel;
    unsigned blocks = w2v_units_in_flight(&job) / kernel.workers;
    if (job.deterministic && blocks > gpu->resident_blocks) blocks = gpu->resident_blocks;
    cudaStream_t stream = gpu->compute_stream;
    const uint32_t rounds =
        job.softmax || job.deterministic ? w2v_round_count(&job, &step.batch) : 1;
    for (step.round = 0; step.round != rounds; step.round++) {
        W2V_CHECK(job.softmax ? w2v_softmax_launch(&step, &gpu->softmax, gpu->blas, stream)
                              : launch(kernel.function, blocks, kernel.threads, kernel.shared_bytes,
                                       stream, step));
        if (job.deterministic) W2V_CHECK(w2v_settle_launch(&step, stream));
    }
    return w2v_ok();
}

static w2v_status cuda_train(void *state, const w2v_batch *batch) {
    cuda_backend *gpu;
    W2V_CHECK(enter(state, gpu));
    batch_buffer &buffer = gpu->buffers[gpu->next];
    w2v_device_step &step = gpu->step;
    step.job.cap = gpu->setup.job->cap;
    step.loss = buffer.d_loss;
    step.batch = *batch;
    rebase(step.batch.noise, buffer);
    rebase(step.batch.tokens, buffer);
    rebase(step.batch.heads, buffer);
    rebase(step.batch.tile_lists, buffer);
    rebase(step.batch.lists, buffer);
    rebase(step.batch.inputs, buffer);
    rebase(step.batch.targets, buffer);

    cudaStream_t compute = gpu->compute_stream;
    if (batch->size_bytes > 0)
        W2V_CUDA(cudaMemcpyAsync(buffer.d_batch, buffer.pinned, batch->size_bytes,
                                 cudaMemcpyHostToDevice, gpu->copy_stream));
    W2V_CUDA(cudaEventRecord(buffer.copied, gpu->copy_stream));
    W2V_CUDA(cudaMemsetAsync(buffer.d_loss, 0, sizeof(w2v_loss), compute));
    W2V_CUDA(cudaStreamWaitEvent(compute, buffer.copied, 0));
    W2V_CHECK(launch_batch(gpu));
    W2V_CUDA(cudaMemcpyAsync(buffer.pinned_loss, buffer.d_loss, sizeof(w2v_loss),
                             cudaMemcpyDeviceToHost, compute));
    W2V_CUDA(cudaEventRecord(buffer.finished, compute));
    buffer.pending = true;
    gpu->next = (gpu->next + 1) % W2V_GPU_BUFFERS;
    return w2v_ok();
}

static w2v_status cuda_collect(void *state, bool wait, w2v_loss *loss) {
    cuda_backend *gpu;
    W2V_CHECK(enter(state, gpu));
    for (int i = 0; wait && i < W2V_GPU_BUFFERS; i++)
        W2V_CHECK(take_loss(gpu, gpu->buffers[(gpu->next + i) % W2V_GPU_BUFFERS]));
    loss->sum += gpu->loss.sum;
    loss->terms += gpu->loss.terms;
    gpu->loss = {};
    if (!wait) return w2v_ok();
    W2V_CHECK(watch_link(gpu, [&] { return cudaStreamQuery(gpu->compute_stream); }));
    return w2v_cuda_status(cudaStreamSynchronize(gpu->compute_stream), "a merge");
}

struct replica_list {
    w2v_replica *of[W2V_MAX_GPUS];

    replica_list(void *const *states, int count) : of() {
        for (int i = 0; i < count; i++) of[i] = &static_cast<cuda_backend *>(states[i])->replica;
    }
};

static w2v_status cuda_connect(void *const *states, int count) {
    for (int i = 0; i < count; i++) {
        cuda_backend *gpu;
        W2V_CHECK(enter(states[i], gpu));
        const size_t column_bytes = gpu->step.job.rows * sizeof(float);
        W2V_CHECK(copy_now(gpu, gpu->replica.d_shares, gpu->setup.shares, column_bytes,
                           cudaMemcpyHostToDevice));
        W2V_CHECK(copy_now(gpu, gpu->replica.d_base, gpu->d_tables,
                           column_bytes * gpu->step.job.stride, cudaMemcpyDeviceToDevice));
    }
    return w2v_nccl_connect(static_cast<cuda_backend *>(*states)->setup.ranks,
                            replica_list(states, count).of, count);
}

static w2v_status cuda_merge(void *state, w2v_merge_phase phase, w2v_merge_span span) {
    cuda_backend *gpu;
    W2V_CHECK(enter(state, gpu));
    return w2v_merge_launch(gpu->replica, phase, span);
}

static w2v_status cuda_sum(void *const *states, int count, w2v_merge_span span) {
    return w2v_nccl_sum(replica_list(states, count).of, count, span);
}

static void cuda_disconnect(void *const *states, int count, bool broken) {
    for (int i = 0; i < count; i++)
        w2v_nccl_disconnect(static_cast<cuda_backend *>(states[i])->replica, broken);
}

const w2v_backend w2v_backend_cuda = {cuda_create,  cuda_randomize, cuda_upload,  cuda_download,
                                      cuda_acquire, cuda_train,     cuda_collect, cuda_destroy,
                                      cuda_connect, cuda_merge,     cuda_sum,     cuda_disconnect};

w2v_status w2v_gpu_count(int *count) {
    *count = 0;
    int driver = 0;
    W2V_CUDA(cudaDriverGetVersion(&driver));
    if (driver == 0) return W2V_FAIL(W2V_ERROR_DEVICE, "no NVIDIA driver is installed");
    const cudaError_t error = cudaGetDeviceCount(count);
    if (error == cudaSuccess) return w2v_ok();
    *count = 0;
    return W2V_FAIL(W2V_ERROR_DEVICE, "no usable GPU: %s", cudaGetErrorString(error));
}

w2v_status w2v_gpu_start(int device) {
    W2V_CUDA(cudaSetDevice(device));
    W2V_CUDA(cudaFree(nullptr)); /* before CUDA 12, only a call like this creates the context */
    return w2v_ok();
}

w2v_status w2v_gpu_resident_tiles(int device, const w2v_job *job, int *tiles) {
    w2v_kernel kernel;
    unsigned blocks;
    W2V_CHECK(prepare_kernel(device, job, kernel, blocks));
    *tiles = (int)(job->examples ? blocks * kernel.workers / W2V_TILE : blocks * W2V_RUN_TILES);
    return w2v_ok();
}

w2v_status w2v_gpu_describe(int device, w2v_gpu *gpu) {
    cudaDeviceProp properties;
    W2V_CUDA(cudaGetDeviceProperties(&properties, device));
    snprintf(gpu->name, sizeof gpu->name, "%.127s", properties.name);
    gpu->major = properties.major;
    gpu->minor = properties.minor;
    gpu->multiprocessors = properties.multiProcessorCount;
    gpu->memory_bytes = properties.totalGlobalMem;
    return w2v_ok();
}
