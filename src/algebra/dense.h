/* Dense products of matrices on the host: by OpenBLAS on all threads, or by cuBLAS. */
#ifndef W2V_ALGEBRA_DENSE_H
#define W2V_ALGEBRA_DENSE_H

#include "base/blas.h"
#include "base/memory.h"

typedef struct {
    int device; /* as w2v_gpu_choice gives it */
    void *gpu;
    w2v_region partial_sums;
    w2v_status status; /* the first failure; products after it do nothing */
} w2v_algebra;

/* `device` is as --device names it. Free `algebra` after a failure too. */
w2v_status w2v_algebra_init(w2v_algebra *algebra, const char *device);
void w2v_algebra_free(w2v_algebra *algebra);

static inline w2v_factor w2v_plain(const float *values, size_t stride) {
    return (w2v_factor){values, stride, false};
}

static inline w2v_factor w2v_transposed(const float *values, size_t stride) {
    return (w2v_factor){values, stride, true};
}

/* c [rows, columns] = a [rows, depth] * b [depth, columns] + keep * c. On the CPU the result does
 * not depend on the number of threads. */
void w2v_multiply(w2v_algebra *algebra, size_t rows, size_t columns, size_t depth, w2v_factor a,
                  w2v_factor b, float keep, float *c);

#endif
