/* Truncated SVD by randomised subspace iteration (Halko, Martinsson and Tropp, 2011). */
#include "algebra/factor.h"
#include "analysis/residual.h"
#include "base/random.h"
#include "base/system.h"
#include "model/bundle.h"

typedef struct {
    w2v_algebra *algebra;
    const w2v_model *model;
    const w2v_svd_job *job;
    size_t rows, columns, width;
    w2v_sparse transposed;
    w2v_region memory;
    float *left, *right, *triangle; /* [rows, width], [columns, width], [width, width] */
    double *small;                  /* three of [width, width], and [width] */
} sketch;

/* `left` becomes an orthonormal basis of the matrix times `right`, and `triangle` its factor. */
static w2v_status advance_left(const sketch *s) {
    const w2v_model *model = s->model;
    if (model->sparse.starts)
        w2v_sparse_multiply(&model->sparse, s->right, s->width, s->left);
    else
        w2v_multiply(s->algebra, s->rows, s->width, s->columns,
                     w2v_plain(w2v_model_vector(model, 0), model->stride),
                     w2v_plain(s->right, s->width), 0, s->left);
    for (size_t row = 0; s->job->left_out && row < s->rows; row++)
        if (s->job->left_out[row]) memset(s->left + row * s->width, 0, s->width * sizeof(float));
    return w2v_orthonormalize(s->algebra, s->left, s->rows, s->width, s->triangle);
}

static w2v_status advance_right(sketch *s) {
    const w2v_model *model = s->model;
    if (model->sparse.starts && !s->transposed.starts)
        W2V_CHECK(w2v_sparse_transpose(&model->sparse, &s->transposed));
    if (model->sparse.starts)
        w2v_sparse_multiply(&s->transposed, s->left, s->width, s->right);
    else
        w2v_multiply(s->algebra, s->columns, s->width, s->rows,
                     w2v_transposed(w2v_model_vector(model, 0), model->stride),
                     w2v_plain(s->left, s->width), 0, s->right);
    return w2v_orthonormalize(s->algebra, s->right, s->columns, s->width, s->triangle);
}

/* A sketch as wide as the matrix needs no search for its subspace. */
static w2v_status find_subspace(sketch *s) {
    bool whole = s->width == s->columns;
#pragma omp parallel for num_threads(w2v_threads(W2V_AUTO)) if (s->columns > 1024)
    for (size_t i = 0; i < s->columns * s->width; i++)
        s->right[i] = whole ? (float)(i % (s->width + 1) == 0)
                            : w2v_random_signed(s->job->seed, W2V_DRAW_SKETCH, i);
    for (int round = 0; !whole && round <= s->job->iterations; round++) {
        W2V_CHECK(advance_left(s));
        W2V_CHECK(advance_right(s));
    }
    return advance_left(s);
}

static void fix_signs(const sketch *s, w2v_svd *out) {
    size_t rank = s->job->rank;
    float signs[W2V_MAX_RANK];
    for (size_t k = 0; k < rank; k++) {
        float *row = out->vt + k * s->columns, largest = 0;
        for (size_t d = 0; d < s->columns; d++)
            largest = fabsf(row[d]) > fabsf(largest) ? row[d] : largest;
        signs[k] = largest < 0 ? -1 : 1;
        for (size_t d = 0; d < s->columns; d++) row[d] = row[d] * signs[k] + 0; /* and no -0 */
    }
    for (size_t row = 0; row < s->rows; row++) {
        /* A row of zeros must not be given a direction by rounding. */
        float size = (float)(s->model->inverse_lengths[row] != 0);
        for (size_t k = 0; k < rank; k++)
            out->u[row * rank + k] = out->u[row * rank + k] * signs[k] * size + 0;
    }
}

/* The matrix is about left * triangle * right', so the triangle's SVD gives its own. */
static w2v_status finish(const sketch *s, w2v_svd *out) {
    size_t width = s->width, square = width * width, rank = s->job->rank;
    double *triangle = s->small, *u = triangle + square, *vt = u + square, *sigma = vt + square;
    for (size_t i = 0; i < square; i++) triangle[i] = s->triangle[i];
    W2V_CHECK(w2v_decompose(triangle, width, u, sigma, vt));
    for (size_t k = 0; k < rank; k++) out->sigma[k] = (float)sigma[k];
    if (!isfinite(out->sigma[0])) return W2V_BAD_DATA("the values are too large for float32");
    for (size_t i = 0; i < square; i++) s->triangle[i] = (float)u[i];
    w2v_multiply(s->algebra, s->rows, rank, width, w2v_plain(s->left, width),
                 w2v_plain(s->triangle, width), 0, out->u);
    for (size_t i = 0; i < square; i++) s->triangle[i] = (float)vt[i];
    w2v_multiply(s->algebra, rank, s->columns, width, w2v_plain(s->triangle, width),
                 w2v_transposed(s->right, width), 0, out->vt);
    fix_signs(s, out);

    return s->algebra->status;
}

static w2v_status decompose(w2v_algebra *algebra, const w2v_model *model, const w2v_svd_job *job,
                            w2v_svd *out) {
    constexpr int OVERSAMPLING = 10;
    sketch s = {algebra, model, job, model->vocab.size, model->dim};
    size_t most = W2V_MIN(s.rows, s.columns);
    if (job->rank > most)
        return W2V_BAD_USAGE("a matrix of %zu by %zu has a rank from 1 to %zu, not %zu", s.rows,
                             s.columns, most, job->rank);
    s.width = w2v_round_up(job->rank + OVERSAMPLING, W2V_SPARSE_WIDTH);
    if (3 * s.width >= most) s.width = most; /* exact, for about the same work */

    size_t values = (s.rows + s.columns + s.width) * s.width;
    if (2 * values * sizeof(float) > w2v_memory_limit_bytes())
        return w2v_no_memory(2 * values * sizeof(float));
    w2v_status status = w2v_region_reserve(&s.memory, values * sizeof(float));
    s.small = w2v_alloc(&status, (3 * s.width + 1) * s.width, sizeof(double));
    out->u = w2v_alloc(&status, s.rows * job->rank, sizeof(float));
    out->sigma = w2v_alloc(&status, job->rank, sizeof(float));
    out->vt = w2v_alloc(&status, job->rank * s.columns, sizeof(float));
    W2V_TRY(status);
    s.left = (float *)s.memory.data;
    s.right = s.left + s.rows * s.width;
    s.triangle = s.right + s.columns * s.width;
    W2V_TRY(find_subspace(&s));
    status = finish(&s, out);
done:
    free(s.small);
    w2v_region_free(&s.memory);
    w2v_sparse_free(&s.transposed);
    return status;
}

w2v_status w2v_svd_compute(const w2v_model *model, const w2v_svd_job *job, w2v_svd *out) {
    *out =
        (w2v_svd){model->vocab.size, model->dim, job->rank,
                  .nonzeros = model->sparse.starts ? model->sparse.starts[model->vocab.size] : 0};
    if (job->rank < 1 || job->rank > W2V_MAX_RANK)
        return W2V_BAD_USAGE("the rank must be from 1 to %d", W2V_MAX_RANK);
    w2v_algebra algebra;
    w2v_status status;
    W2V_TRY(w2v_algebra_init(&algebra, w2v_device_name(&model->compute)));
    W2V_TRY(decompose(&algebra, model, job, out));
    if (!job->left_out) status = w2v_svd_measure(&algebra, model, job->rank, out);
done:
    w2v_algebra_free(&algebra);
    return status;
}

void w2v_svd_clear(w2v_svd *svd) {
    free(svd->vt);
    free(svd->sigma);
    free(svd->u);
    *svd = (w2v_svd){};
}

w2v_status w2v_svd_vectors(const w2v_svd *svd, const w2v_model *model, double power,
                           w2v_model **out) {
    json_t *how = json_pack("{s:s, s:f}", "method", "svd", "sigma_power", power);
    w2v_status status = w2v_model_derive(model, svd->rank, how, out);
    float scales[W2V_MAX_RANK];
    for (size_t k = 0; k < svd->rank; k++) scales[k] = (float)pow(svd->sigma[k], power);
    for (size_t row = 0; status.code == W2V_OK && row < svd->rows; row++)
        for (size_t k = 0; k < svd->rank; k++)
            w2v_model_values(*out)[row * svd->rank + k] = svd->u[row * svd->rank + k] * scales[k];
    return w2v_model_complete(status, out);
}

w2v_status w2v_svd_save(const w2v_svd *svd, const char *path) {
    const w2v_tensor factors[] = {
        w2v_matrix_tensor("u", svd->u, svd->rows, svd->rank, svd->rank),
        w2v_list_tensor("sigma", "F32", sizeof(float), svd->sigma, svd->rank),
        w2v_matrix_tensor("vt", svd->vt, svd->rank, svd->columns, svd->columns)};
    return w2v_bundle_save(path, "w2v-factors", factors, W2V_COUNT(factors));
}
