/* Takes the CUDA backend's place in a build without nvcc. No GPU is ever found, so nothing calls
 * through the empty table. */
#include "base/status.h"
#include "kernels/backend.h"

const w2v_backend w2v_backend_cuda = {};

w2v_status w2v_gpu_count(int *count) {
    *count = 0;
    return W2V_FAIL(W2V_ERROR_DEVICE, "this program was built without CUDA");
}

w2v_status w2v_gpu_describe(int device, w2v_gpu *gpu) {
    *gpu = (w2v_gpu){};
    return w2v_gpu_count(&device);
}

w2v_status w2v_gpu_start(int device) { return w2v_gpu_count(&device); }

w2v_status w2v_gpu_resident_tiles(int, const w2v_job *, int *tiles) { return w2v_gpu_count(tiles); }

w2v_status w2v_gpu_row_rate(int device, const w2v_job *, double, double *rate) {
    *rate = 0;
    return w2v_gpu_count(&device);
}

w2v_status w2v_gpu_search(int device, const w2v_search_job *, w2v_match *) {
    return w2v_gpu_count(&device);
}

w2v_status w2v_gpu_multiply(int device, void **, size_t, size_t, size_t, w2v_factor, w2v_factor,
                            float, float *) {
    return w2v_gpu_count(&device);
}

void w2v_gpu_multiply_release(void *) {}
