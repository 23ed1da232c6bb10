/* K-means as word2vec.c does it: row r starts in cluster r mod k, and each round moves it to the
 * cluster whose mean is nearest by cosine. */
#include "query/search.h"

/* Sums serve as well as means, since only their direction counts. */
static void find_centroids(const w2v_model *model, const uint32_t *labels, size_t clusters,
                           float *sums, float *scales) {
    size_t dim = model->dim;
    memset(sums, 0, clusters * dim * sizeof *sums);
    for (size_t row = 0; row < model->vocab.size; row++)
        w2v_model_add_row(model, row, 1, sums + labels[row] * dim);
    for (size_t k = 0; k < clusters; k++) scales[k] = w2v_inverse_norm(sums + k * dim, model->dim);
}

w2v_status w2v_cluster(const w2v_model *model, size_t clusters, int rounds, uint32_t *labels) {
    size_t rows = model->vocab.size;
    if (clusters < 1) return W2V_BAD_USAGE("there must be at least one cluster");
    clusters = W2V_MIN(clusters, rows);
    if (model->sparse.starts)
        return W2V_BAD_USAGE("a matrix that was kept sparse cannot be clustered");
    w2v_status status = w2v_ok();
    float *sums = w2v_alloc(&status, clusters * model->dim, sizeof *sums);
    float *scales = w2v_alloc(&status, clusters, sizeof *scales);
    w2v_match *nearest = w2v_alloc(&status, rows, sizeof *nearest);
    W2V_TRY(status);
    w2v_index centroids = {
        {sums, model->dim, clusters}, nullptr, model->dim, scales, model->compute};
    for (size_t row = 0; row < rows; row++) labels[row] = (uint32_t)(row % clusters);
    bool moved = true;
    for (int round = 0; round < rounds && moved; round++) {
        find_centroids(model, labels, clusters, sums, scales);
        W2V_TRY(w2v_search(centroids, w2v_index_of(model, 0).rows, 1, nearest));
        moved = false;
        for (size_t row = 0; row < rows; row++) {
            if (nearest[row].row == W2V_NO_MATCH || nearest[row].row == labels[row]) continue;
            labels[row] = (uint32_t)nearest[row].row;
            moved = true;
        }
    }
done:
    free(nearest);
    free(scales);
    free(sums);
    return status;
}
