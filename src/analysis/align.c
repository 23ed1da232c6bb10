/* A linear map from one language's vectors to another's. */
#include "algebra/factor.h"
#include "analysis/precision.h"
#include "model/bundle.h"

/* Directions weaker than this, against the strongest, are the rounding of float32. */
constexpr double TOLERANCE = 1e-6;

static w2v_status degenerate(size_t seeds, size_t rank, size_t dim) {
    return W2V_BAD_DATA(
        "the %zu seed pairs span only %zu of the %zu dimensions, so many maps would fit "
        "them; add pairs of other words",
        seeds, rank, dim);
}

static w2v_status fit_least_squares(double *x, double *y, size_t seeds, size_t in, size_t out,
                                    float *map) {
    size_t rank;
    W2V_CHECK(w2v_least_squares(x, seeds, in, y, out, TOLERANCE, &rank));
    for (size_t i = 0; i < in * out; i++) map[i % out * in + i / out] = (float)y[i];
    return rank < in ? degenerate(seeds, rank, in) : w2v_ok();
}

/* Procrustes: with Y'X = U S V', the nearest orthogonal map is U V'. */
static w2v_status fit_orthogonal(const double *x, const double *y, size_t seeds, size_t dim,
                                 float *map) {
    size_t square = dim * dim, rank = 0;
    w2v_status status = w2v_ok();
    double *product = w2v_alloc(&status, 3 * square + dim, sizeof *product);
    if (!product) return status;
    double *u = product + square, *vt = u + square, *sigma = vt + square;
    w2v_blas_cross(dim, dim, seeds, y, x, product);
    W2V_TRY(w2v_decompose(product, dim, u, sigma, vt));
    while (rank < dim && sigma[rank] > TOLERANCE / 100 * sigma[0]) rank++;
    if (rank < dim) W2V_TRY(degenerate(seeds, rank, dim));
    for (size_t i = 0; i < square; i++) product[i] = u[i % dim * dim + i / dim];
    w2v_blas_cross(dim, dim, dim, product, vt, u);
    for (size_t i = 0; i < square; i++) map[i] = (float)u[i];
done:
    free(product);
    return status;
}

static double *append_row(const w2v_model *model, size_t row, bool unit, double *out) {
    const float *vector = w2v_model_vector(model, row);
    for (int d = 0; d < model->dim; d++)
        *out++ = (double)vector[d] * (unit ? model->inverse_lengths[row] : 1);
    return out;
}

/* `used` counts the seeds whose words are both known. */
static w2v_status fit(const w2v_align_job *job, const w2v_dictionary *seeds, float **map,
                      size_t *used) {
    size_t in = job->source->dim, out = job->target->dim;
    if (job->kind == W2V_ORTHOGONAL && in != out)
        return W2V_BAD_USAGE(
            "an orthogonal map needs equal dimensions, and these are %zu and %zu; use "
            "--method lstsq",
            in, out);
    if (W2V_MAX(in, out) > W2V_MAX_DECOMPOSED)
        return W2V_BAD_DATA("a map takes up to %d dimensions; reduce them with `w2v svd` first",
                            W2V_MAX_DECOMPOSED);
    *used = 0;
    for (size_t i = 0; i < seeds->count; i++) *used += w2v_is_known(&seeds->pairs[i]);
    if (*used < in)
        return W2V_BAD_DATA(
            "a map from %zu dimensions needs at least as many seed pairs, and both words are known "
            "in only %zu of the %zu; the source word comes first on a line",
            in, *used, seeds->count);
    w2v_status status = w2v_blas_load();
    *map = w2v_alloc(&status, in * out, sizeof **map);
    double *x = w2v_alloc(&status, *used * in, sizeof *x), *x_end = x;
    double *y = w2v_alloc(&status, *used * out, sizeof *y), *y_end = y;
    W2V_TRY(status);
    for (const w2v_translation *pair = seeds->pairs; pair < seeds->pairs + seeds->count; pair++) {
        if (!w2v_is_known(pair)) continue;
        x_end = append_row(job->source, pair->source, job->unit, x_end);
        y_end = append_row(job->target, pair->target, job->unit, y_end);
    }
    status = job->kind == W2V_ORTHOGONAL ? fit_orthogonal(x, y, *used, in, *map)
                                         : fit_least_squares(x, y, *used, in, out, *map);
done:
    free(y);
    free(x);
    return status;
}

static w2v_status apply(const w2v_align_job *job, const float *map, w2v_model **out) {
    const w2v_model *source = job->source;
    w2v_algebra algebra;
    w2v_status status;
    W2V_TRY(w2v_algebra_init(&algebra, w2v_device_name(&source->compute)));
    json_t *how =
        json_pack("{s:s, s:b}", "method", job->kind == W2V_ORTHOGONAL ? "orthogonal" : "lstsq",
                  "unit", job->unit);
    W2V_TRY(w2v_model_derive(source, job->target->dim, how, out));
    w2v_multiply(&algebra, source->vocab.size, job->target->dim, source->dim,
                 w2v_plain(w2v_model_vector(source, 0), source->stride),
                 w2v_transposed(map, source->dim), 0, w2v_model_values(*out));
    status = algebra.status;
done:
    w2v_algebra_free(&algebra);
    return w2v_model_complete(status, out);
}

w2v_status w2v_align(const w2v_align_job *job, w2v_alignment *out) {
    *out = (w2v_alignment){.rows = job->target->dim, .columns = job->source->dim};
    if (job->source->sparse.starts || job->target->sparse.starts)
        return W2V_BAD_USAGE("a matrix that was kept sparse cannot be aligned");
    w2v_dictionary seeds = {}, test = {};
    w2v_status status;
    W2V_TRY(w2v_dictionary_read(job->seeds, job->source, job->target, &seeds));
    if (job->test) W2V_TRY(w2v_dictionary_read(job->test, job->source, job->target, &test));
    out->seeds = seeds.count;
    W2V_TRY(fit(job, &seeds, &out->map, &out->seeds_used));
    W2V_TRY(apply(job, out->map, &out->mapped));
    if (job->test) status = w2v_translation_score(job, out->mapped, &seeds, &test, &out->precision);
done:
    w2v_dictionary_free(&test);
    w2v_dictionary_free(&seeds);
    return status;
}

void w2v_alignment_clear(w2v_alignment *alignment) {
    w2v_model_destroy(alignment->mapped);
    free(alignment->map);
    *alignment = (w2v_alignment){};
}

w2v_status w2v_alignment_save(const w2v_alignment *a, const char *path) {
    w2v_tensor tensor = w2v_matrix_tensor("map", a->map, a->rows, a->columns, a->columns);
    return w2v_bundle_save(path, "w2v-map", &tensor, 1);
}

w2v_status w2v_translate(const w2v_alignment *a, const w2v_model *source, size_t row,
                         const w2v_model *target, size_t k, w2v_match *matches, size_t *found) {
    w2v_status status = w2v_ok();
    float *mapped = w2v_alloc(&status, a->rows, sizeof *mapped);
    if (!mapped) return status;
    for (size_t d = 0; d < a->rows; d++)
        mapped[d] = w2v_dot(a->map + d * a->columns, w2v_model_vector(source, row), source->dim);
    status = w2v_nearest(target, &(w2v_query){.vector = mapped}, k, matches, found);
    free(mapped);
    return status;
}
