/* Dense products on the host, by OpenBLAS. The library is loaded on first use, so that commands
 * which do not need it neither wait for it nor start its threads. */
#ifndef W2V_BASE_BLAS_H
#define W2V_BASE_BLAS_H

#include "base/status.h"

/* Row-major. With `transposed`, the product uses its transpose. */
typedef struct {
    const float *values;
    size_t stride;
    bool transposed;
} w2v_factor;

static inline float w2v_dot(const float *a, const float *b, int count) {
    float sum = 0;
#ifdef _OPENMP
#pragma omp simd reduction(+ : sum) simdlen(16)
#endif
    for (int d = 0; d < count; d++) sum += a[d] * b[d];
    return sum;
}

/* Must have succeeded before the first product. */
w2v_status w2v_blas_load();

/* Any other routine of the library, or NULL. It must be called between these two, which keep it on
 * the calling thread, and then give a host program that shares the library its threads back. */
void *w2v_blas_find(const char *name);
void w2v_blas_enter();
void w2v_blas_leave();

/* c [rows, columns] = a [rows, depth] * b [depth, columns] + keep * c, on the calling thread.
 * Up to W2V_BLAS_THREADS threads may call it at once. */
void w2v_blas_multiply(size_t rows, size_t columns, size_t depth, w2v_factor a, w2v_factor b,
                       float keep, float *c, size_t c_stride);

/* c [rows, columns] = a' * b in double precision, for a [depth, rows] and b [depth, columns]. */
void w2v_blas_cross(size_t rows, size_t columns, size_t depth, const double *a, const double *b,
                    double *c);

/* Distributions build OpenBLAS with work space for at least this many. */
constexpr int W2V_BLAS_THREADS = 64;

#endif
