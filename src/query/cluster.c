/* K-means as word2vec.c does it: row r starts in cluster r mod k, and each round moves it to the
 * cluster whose mean is nearest by cosine. */
#include "query/search.h"

/* Sums serve as well as means, since only their direction counts. */
static w2v_status find_centroids(const w2v_model *model, const uint32_t *labels,
                                 w2v_model *centroids) {
    size_t dim = model->dim, bad_row;
    float *sums = memset(centroids->memory.data, 0, centroids->vocab.size * dim * sizeof(float));
    for (size_t row = 0; row < model->vocab.size; row++) {
        const float *vector = w2v_model_vector(model, row);
        for (size_t d = 0; d < dim; d++) sums[labels[row] * dim + d] += vector[d];
    }
    return w2v_model_measure(centroids, 1, &bad_row);
}

w2v_status w2v_cluster(const w2v_model *model, size_t clusters, int rounds, uint32_t *labels) {
    size_t rows = model->vocab.size;
    if (clusters < 1) return W2V_BAD_USAGE("there must be at least one cluster");
    clusters = W2V_MIN(clusters, rows);
    w2v_model centroids = {.vocab.size = clusters,
                           .dim = model->dim,
                           .stride = model->dim,
                           .settings.device = model->settings.device};
    w2v_status status =
        w2v_region_reserve(&centroids.memory, clusters * model->dim * sizeof(float));
    w2v_match *nearest = w2v_alloc(&status, rows, sizeof *nearest);
    W2V_TRY(status);
    centroids.tables[W2V_INPUT] = (w2v_table){(float *)centroids.memory.data, clusters};
    for (size_t row = 0; row < rows; row++) labels[row] = (uint32_t)(row % clusters);
    bool moved = true;
    for (int round = 0; round < rounds && moved; round++) {
        W2V_TRY(find_centroids(model, labels, &centroids));
        W2V_TRY(w2v_search(&centroids,
                           (w2v_vectors){w2v_model_vector(model, 0), model->stride, rows}, clusters,
                           1, nearest));
        moved = false;
        for (size_t row = 0; row < rows; row++) {
            if (nearest[row].row == W2V_NO_MATCH || nearest[row].row == labels[row]) continue;
            labels[row] = (uint32_t)nearest[row].row;
            moved = true;
        }
    }
done:
    free(nearest);
    free(centroids.inverse_lengths);
    w2v_region_free(&centroids.memory);
    return status;
}
