/* Cosines among rows that a program holds. Nothing is kept between calls, so it may change them. */
#include "query/search.h"

constexpr int BLOCK = 512;
constexpr int WORTH_THREADS = 4096;

static w2v_index index_of(const w2v_matrix *matrix) {
    return (w2v_index){{matrix->values, matrix->stride, matrix->rows},
                       .dim = matrix->dim,
                       .compute.threads = matrix->threads};
}

/* The caller frees the copies. */
static float *unit_vectors(w2v_status *status, const float *vectors, size_t count, int dim) {
    float *units = w2v_alloc(status, count * dim, sizeof *units);
    if (units) memcpy(units, vectors, count * dim * sizeof *units);
    for (size_t q = 0; units && q < count; q++) w2v_normalize(units + q * dim, dim);
    return units;
}

w2v_status w2v_matrix_nearest(const w2v_matrix *matrix, const float *vectors, size_t count,
                              size_t k, w2v_match *matches) {
    size_t dim = matrix->dim;
    w2v_index index = index_of(matrix);
    W2V_CHECK(w2v_compute_choose(matrix->device, matrix->threads, &index.compute));
    w2v_status status = w2v_ok();
    float *queries = unit_vectors(&status, vectors, count, matrix->dim);
    if (!queries) return status;
    status = w2v_search(index, (w2v_vectors){queries, dim, count}, k, matches);
    for (size_t q = 0; q < count; q++)
        if (w2v_inverse_norm(queries + q * dim, matrix->dim) == 0)
            w2v_best_clear(matches + q * k, k);
    free(queries);
    return status;
}

w2v_status w2v_matrix_cosines(const w2v_matrix *matrix, const float *vector, float *cosines) {
    const w2v_index index = index_of(matrix);
    w2v_status status = w2v_ok();
    float *query = unit_vectors(&status, vector, 1, matrix->dim);
    if (!query) return status;
#pragma omp parallel for num_threads(w2v_threads(matrix->threads)) if (matrix->rows > WORTH_THREADS)
    for (size_t first = 0; first < matrix->rows; first += BLOCK) {
        float scales[BLOCK];
        size_t rows = W2V_MIN(matrix->rows - first, (size_t)BLOCK);
        w2v_scan(&index, query, first, rows, cosines + first, scales);
        for (size_t i = 0; i < rows; i++) cosines[first + i] *= scales[i];
    }
    free(query);
    return status;
}

void w2v_matrix_similarities(const w2v_matrix *matrix, const size_t *a, const size_t *b,
                             size_t count, float *cosines) {
#pragma omp parallel for num_threads(w2v_threads(matrix->threads)) if (count > WORTH_THREADS)
    for (size_t i = 0; i < count; i++)
        cosines[i] = w2v_vector_cosine(matrix->values + a[i] * matrix->stride,
                                       matrix->values + b[i] * matrix->stride, matrix->dim);
}
