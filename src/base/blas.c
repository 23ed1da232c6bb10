#include "base/blas.h"

#include <cblas.h>
#include <dlfcn.h>
#include <pthread.h>

static __typeof__(cblas_sgemm) *sgemm;
static __typeof__(cblas_dgemm) *dgemm;
static w2v_status loaded;

static void load(void) {
    void *library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    void (*set_threads)(int) = NULL;
    if (library) {
        *(void **)&sgemm = dlsym(library, "cblas_sgemm");
        *(void **)&dgemm = dlsym(library, "cblas_dgemm");
        *(void **)&set_threads = dlsym(library, "openblas_set_num_threads");
    }
    if (sgemm && dgemm && set_threads)
        set_threads(1); /* callers split the work, and use each block while it is in cache */
    else
        loaded = W2V_BAD_DATA("cannot load OpenBLAS: %s", dlerror());
}

w2v_status w2v_blas_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded;
}

void w2v_blas_multiply(size_t rows, size_t columns, size_t depth, w2v_factor a, w2v_factor b,
                       float keep, float *c, size_t c_stride) {
    sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
          b.transposed ? CblasTrans : CblasNoTrans, (int)rows, (int)columns, (int)depth, 1,
          a.values, (int)a.stride, b.values, (int)b.stride, keep, c, (int)c_stride);
}

void w2v_blas_cross(size_t rows, size_t columns, size_t depth, const double *a, const double *b,
                    double *c) {
    dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)rows, (int)columns, (int)depth, 1, a,
          (int)rows, b, (int)columns, 0, c, (int)columns);
}
