/* The svd command. */
#include "analysis/svd.h"
#include "cli/guard.h"
#include "cli/print.h"
#include "cli/vectors.h"
#include "model/bundle.h"

#define KIND "w2v-factors"

/* clang-format off */
static const w2v_option svd_options[] = {
    W2V_VECTORS_OUTPUT_OPTION,
    {W2V_ARGUMENT("rank", INT, rank), "R", NULL, "how many singular values to keep", 1, W2V_MAX_RANK},
    {W2V_ARGUMENT("sigma-power", REAL, sigma_power), "X", "1",
     "write the rows of U times the singular values^X; 0.5 suits PPMI", 0, 1},
    {W2V_ARGUMENT("factors", TEXT, side_file), "FILE", .help = "also write u, sigma and vt, as safetensors"},
    {W2V_ARGUMENT("iterations", INT, iterations), "N", W2V_TEXT_OF(W2V_SVD_ITERATIONS), "more are more exact", 0, 1000},
    {W2V_ARGUMENT("seed", INT64, settings.seed), "N", "1", "for the first guess", 0, 0x1p63},
    W2V_FORCE_OPTION,
    {0},
};
/* clang-format on */

static bool is_factors_file(const char *path) {
    return w2v_file_starts_with_mark(path, "\"" KIND "\"");
}

static w2v_status save(const w2v_arguments *arguments, const w2v_model *model, const w2v_svd *svd) {
    size_t rank = arguments->rank, rows = model->vocab.size;
    json_t *how = json_pack("{s:s, s:f}", "method", "svd", "sigma_power", arguments->sigma_power);
    w2v_model *vectors;
    w2v_status status;
    W2V_TRY(w2v_model_derive(model, rank, how, &vectors));
    float scales[W2V_MAX_RANK];
    for (size_t k = 0; k < rank; k++) scales[k] = (float)pow(svd->sigma[k], arguments->sigma_power);
    for (size_t row = 0; row < rows; row++)
        for (size_t k = 0; k < rank; k++)
            w2v_model_values(vectors)[row * rank + k] = svd->u[row * rank + k] * scales[k];
    W2V_TRY(w2v_save_vectors(arguments, vectors));
    const w2v_tensor factors[] = {w2v_matrix_tensor("u", svd->u, rows, rank, rank),
                                  w2v_list_tensor("sigma", "F32", sizeof(float), svd->sigma, rank),
                                  w2v_matrix_tensor("vt", svd->vt, rank, model->dim, model->dim)};
    if (arguments->side_file)
        status = w2v_bundle_save(arguments->side_file, KIND, factors, W2V_COUNT(factors));
done:
    w2v_model_destroy(vectors);
    return status;
}

static json_t *facts_of(const w2v_arguments *arguments, const w2v_model *model,
                        const w2v_svd *svd) {
    json_t *sigma = json_array();
    for (int k = 0; k < arguments->rank; k++)
        json_array_append_new(sigma, json_real(svd->sigma[k]));
    json_int_t rows = (json_int_t)model->vocab.size, columns = model->dim;
    json_t *entries =
        model->sparse.starts ? json_integer((json_int_t)model->sparse.starts[rows]) : NULL;
    return json_pack("{s:i, s:f, s:o, s:f, s:o, s:I, s:I, s:o*}", "rank", arguments->rank,
                     "sigma_power", arguments->sigma_power, "singular_values", sigma,
                     "frobenius_error", svd->error, "relative_error",
                     w2v_json_number(svd->error / svd->norm), "values_stored",
                     (rows + columns + 1) * arguments->rank, "values_original", rows * columns,
                     "nonzeros_original", entries);
}

static w2v_status decompose(const w2v_arguments *arguments, w2v_model *model) {
    w2v_algebra algebra;
    w2v_svd svd = {0};
    w2v_svd_job job = {arguments->rank, arguments->iterations, arguments->settings.seed};
    w2v_status status;
    W2V_TRY(w2v_algebra_init(&algebra, arguments->settings.device));
    W2V_TRY(w2v_svd_compute(&algebra, model, &job, &svd));
    W2V_TRY(w2v_svd_measure(&algebra, model, job.rank, &svd));
    W2V_TRY(save(arguments, model, &svd));
    status = w2v_print_facts(arguments, facts_of(arguments, model, &svd));
done:
    w2v_svd_free(&svd);
    w2v_algebra_free(&algebra);
    return status;
}

static w2v_status run_svd(const w2v_arguments *arguments) {
    if (arguments->rank == 0)
        return W2V_BAD_USAGE("say how many dimensions to keep, with --rank R");
    W2V_CHECK(w2v_guard_vectors(arguments, false, "file of factors", is_factors_file));
    return w2v_with_vectors(arguments, decompose);
}

const w2v_command w2v_svd_command = {
    .name = "svd",
    .usage = "MATRIX --rank R -o FILE",
    .summary = "Reduce a .mtx matrix or vectors by truncated SVD",
    .least_words = 1,
    .most_words = 1,
    .tables = {svd_options, w2v_vectors_options, w2v_resource_options, w2v_common_options},
    .run = run_svd,
};
