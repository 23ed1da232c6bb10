/* Takes the CUDA backend's place in a build without nvcc. No GPU is ever found, so nothing calls
 * through the empty table. */
#include "base/status.h"
#include "kernels/backend.h"

const w2v_backend w2v_backend_cuda = {0};

w2v_status w2v_gpu_count(int *count) {
    *count = 0;
    return W2V_FAIL(W2V_ERROR_DEVICE, "this program was built without CUDA");
}

w2v_status w2v_gpu_describe(int device, w2v_gpu *gpu) {
    *gpu = (w2v_gpu){0};
    return w2v_gpu_count(&device);
}

w2v_status w2v_gpu_start(int device) { return w2v_gpu_count(&device); }

w2v_status w2v_gpu_resident_tiles(int device, const w2v_job *job, int *tiles) {
    (void)device, (void)job;
    return w2v_gpu_count(tiles);
}

w2v_status w2v_gpu_row_rate(int device, const w2v_job *job, double seconds, double *rate) {
    (void)job, (void)seconds;
    *rate = 0;
    return w2v_gpu_count(&device);
}

w2v_status w2v_gpu_search(int device, const w2v_search_job *job, w2v_match *matches) {
    (void)job, (void)matches;
    return w2v_gpu_count(&device);
}

w2v_status w2v_gpu_multiply(int device, void **state, size_t rows, size_t columns, size_t depth,
                            w2v_factor a, w2v_factor b, float keep, float *c) {
    (void)state, (void)rows, (void)columns, (void)depth, (void)a, (void)b, (void)keep, (void)c;
    return w2v_gpu_count(&device);
}

void w2v_gpu_multiply_release(void *state) { (void)state; }
