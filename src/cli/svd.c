/* The svd command. */
#include "cli/print.h"
#include "cli/vectors.h"

typedef struct {
    w2v_arguments common;
    int rank, iterations;
    double sigma_power;
    const char *factors;
} own_arguments;

/* clang-format off */
static const w2v_option svd_options[] = {
    W2V_VECTORS_OUTPUT_OPTION,
    {W2V_OWN_ARGUMENT("rank", INT, rank), "R", nullptr, "how many singular values to keep", 1, W2V_MAX_RANK},
    {W2V_OWN_ARGUMENT("sigma-power", REAL, sigma_power), "X", "1",
     "write the rows of U times the singular values^X; 0.5 suits PPMI", 0, 1},
    {W2V_OWN_ARGUMENT("factors", TEXT, factors), "FILE", .help = "also write u, sigma and vt, as safetensors"},
    {W2V_OWN_ARGUMENT("iterations", INT, iterations), "N", W2V_TEXT_OF(W2V_SVD_ITERATIONS), "more are more exact", 0, 1000},
    {W2V_ARGUMENT("seed", INT64, settings.seed), "N", "1", "for the first guess", 0, 0x1p63},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

static json_t *facts_of(const w2v_arguments *arguments, const w2v_svd *svd) {
    json_t *sigma = json_array();
    for (int k = 0; k < OWN(arguments)->rank; k++)
        json_array_append_new(sigma, json_real(svd->sigma[k]));
    json_int_t rows = (json_int_t)svd->rows, columns = (json_int_t)svd->columns;
    json_t *entries = svd->nonzeros ? json_integer((json_int_t)svd->nonzeros) : nullptr;
    return json_pack("{s:i, s:f, s:o, s:f, s:o, s:I, s:I, s:o*}", "rank", OWN(arguments)->rank,
                     "sigma_power", OWN(arguments)->sigma_power, "singular_values", sigma,
                     "frobenius_error", svd->error, "relative_error",
                     w2v_json_number(svd->error / svd->norm), "values_stored",
                     (rows + columns + 1) * OWN(arguments)->rank, "values_original", rows * columns,
                     "nonzeros_original", entries);
}

static w2v_status decompose(const w2v_arguments *arguments, w2v_model *model) {
    const own_arguments *own = OWN(arguments);
    w2v_svd svd;
    w2v_model *vectors = nullptr;
    w2v_status status;
    W2V_TRY(w2v_svd_compute(
        model, &(w2v_svd_job){own->rank, own->iterations, arguments->settings.seed}, &svd));
    W2V_TRY(w2v_svd_vectors(&svd, model, own->sigma_power, &vectors));
    W2V_TRY(w2v_save_vectors(arguments, vectors));
    if (own->factors) W2V_TRY(w2v_svd_save(&svd, own->factors));
    status = w2v_print_facts(arguments, facts_of(arguments, &svd));
done:
    w2v_model_destroy(vectors);
    w2v_svd_clear(&svd);
    return status;
}

static w2v_status run_svd(const w2v_arguments *arguments) {
    if (OWN(arguments)->rank == 0)
        return W2V_BAD_USAGE("say how many dimensions to keep, with --rank R");
    W2V_CHECK(w2v_guard_vectors(arguments, OWN(arguments)->factors, W2V_FILE_FACTORS));
    return w2v_with_vectors(arguments, decompose);
}

const w2v_command w2v_svd_command = {
    .name = "svd",
    .usage = "MATRIX --rank R -o FILE",
    .summary = "Reduce a .mtx matrix or vectors by truncated SVD",
    .own_size = sizeof(own_arguments),
    .least_words = 1,
    .most_words = 1,
    .tables = {svd_options, w2v_vectors_options, w2v_resource_options, w2v_common_options},
    .run = run_svd,
};
