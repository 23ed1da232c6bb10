/* Truncated SVD by randomised subspace iteration (Halko, Martinsson and Tropp, 2011). */
#ifndef W2V_ANALYSIS_SVD_H
#define W2V_ANALYSIS_SVD_H

#include "algebra/dense.h"
#include "model/model.h"

enum { W2V_MAX_RANK = 4096 };
#define W2V_SVD_ITERATIONS 4

typedef struct {
    size_t rank;
    int iterations;
    uint64_t seed;
    const bool *left_out; /* if set, these rows count as zeros */
} w2v_svd_job;

/* The model's rows are about u * diag(sigma) * vt. The largest value in each row of
 * vt is positive. */
typedef struct {
    float *u, *sigma, *vt;
    double norm, error; /* Frobenius, of the matrix and of what is lost */
} w2v_svd;

/* Zero `out` first, and free it after a failure too. */
w2v_status w2v_svd_compute(w2v_algebra *algebra, const w2v_model *model, const w2v_svd_job *job,
                           w2v_svd *out);

/* Fills `norm` and `error`. */
w2v_status w2v_svd_measure(w2v_algebra *algebra, const w2v_model *model, size_t rank, w2v_svd *svd);
void w2v_svd_free(w2v_svd *svd);

#endif
