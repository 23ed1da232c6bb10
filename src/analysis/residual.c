/* The distance between a matrix and a product of its factors. Subtracting the squares of the
 * singular values from the matrix's serves only where much is lost, or few digits would be left. */
#include "analysis/residual.h"

constexpr int BLOCK = 1024;

static w2v_status dense_squares(w2v_algebra *algebra, const w2v_model *model, const w2v_svd *svd,
                                size_t rank, double *squares) {
    size_t columns = model->dim;
    w2v_status status = w2v_ok();
    float *scaled = w2v_alloc(&status, BLOCK * (rank + columns), sizeof *scaled);
    if (!scaled) return status;
    float *rebuilt = scaled + BLOCK * rank;
    for (size_t first = 0; first < model->vocab.size; first += BLOCK) {
        size_t count = W2V_MIN(model->vocab.size - first, (size_t)BLOCK);
        for (size_t i = 0; i < count * rank; i++)
            scaled[i] = svd->u[first * rank + i] * svd->sigma[i % rank];
        w2v_multiply(algebra, count, columns, rank, w2v_plain(scaled, rank),
                     w2v_plain(svd->vt, columns), 0, rebuilt);
        for (size_t i = 0; i < count; i++)
            w2v_model_add_row(model, first + i, -1, rebuilt + i * columns);
        for (size_t i = 0; i < count * columns; i++) *squares += (double)rebuilt[i] * rebuilt[i];
    }
    free(scaled);
    return algebra->status;
}

/* gram [rank, rank] = a' a, for a [rows, rank]. `work` holds a block and one more square. */
static void find_gram(const float *a, size_t rows, size_t rank, double *work, double *gram) {
    for (size_t first = 0; first < rows; first += BLOCK) {
        size_t count = W2V_MIN(rows - first, (size_t)BLOCK);
        double *part = work + BLOCK * rank;
        for (size_t i = 0; i < count * rank; i++) work[i] = a[first * rank + i];
        w2v_blas_cross(rank, rank, count, work, work, part);
        for (size_t i = 0; i < rank * rank; i++) gram[i] += part[i];
    }
}

/* The sum of a * (a - 2 b) over the matrix's entries a and the product's b. */
static double sum_over_entries(const w2v_sparse *matrix, const w2v_svd *svd, const float *v,
                               size_t rank) {
    double sum = 0;
#pragma omp parallel for num_threads(w2v_threads(W2V_AUTO)) schedule(dynamic, 64) reduction(+ : sum)
    for (size_t row = 0; row < matrix->rows; row++) {
        double scaled[W2V_MAX_RANK];
        for (size_t k = 0; k < rank; k++)
            scaled[k] = (double)svd->u[row * rank + k] * svd->sigma[k];
        W2V_EACH_ENTRY(entry, matrix, row) {
            const float *column = v + entry->column * rank;
            double product = 0;
#pragma omp simd reduction(+ : product) simdlen(8)
            for (size_t k = 0; k < rank; k++) product += scaled[k] * column[k];
            sum += entry->value * (entry->value - 2 * product);
        }
    }
    return sum;
}

/* |A - B|^2 = |A|^2 - 2 A . B + |B|^2, all in double precision. */
static w2v_status sparse_squares(const w2v_sparse *matrix, const w2v_svd *svd, size_t rank,
                                 double *squares) {
    size_t square = rank * rank;
    w2v_status status = w2v_ok();
    float *v = w2v_alloc(&status, matrix->columns * rank, sizeof *v);
    double *grams = w2v_alloc(&status, 3 * square + BLOCK * rank, sizeof *grams);
    W2V_TRY(status);
    for (size_t column = 0; column < matrix->columns; column++)
        for (size_t k = 0; k < rank; k++)
            v[column * rank + k] = svd->vt[k * matrix->columns + column];
    find_gram(svd->u, matrix->rows, rank, grams + 2 * square, grams);
    find_gram(v, matrix->columns, rank, grams + 2 * square, grams + square);
    *squares = sum_over_entries(matrix, svd, v, rank);
    for (size_t i = 0; i < square; i++)
        *squares += grams[i] * grams[square + i] * svd->sigma[i / rank] * svd->sigma[i % rank];
done:
    free(grams);
    free(v);
    return status;
}

w2v_status w2v_svd_measure(w2v_algebra *algebra, const w2v_model *model, size_t rank,
                           w2v_svd *svd) {
    double all = 0, kept = 0, lost = 0;
    for (size_t row = 0; row < model->vocab.size; row++)
        if (model->inverse_lengths[row] != 0) all += pow(model->inverse_lengths[row], -2);
    for (size_t k = 0; k < rank; k++) kept += pow(svd->sigma[k], 2);
    if (kept < all / 2)
        lost = all - kept;
    else
        W2V_CHECK(model->sparse.starts ? sparse_squares(&model->sparse, svd, rank, &lost)
                                       : dense_squares(algebra, model, svd, rank, &lost));
    svd->norm = sqrt(all);
    svd->error = sqrt(fmax(lost, 0));
    return w2v_ok();
}
