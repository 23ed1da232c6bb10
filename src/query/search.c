#include "query/search.h"

#include "base/blas.h"
#include "base/system.h"

#include <omp.h>

enum { QUERY_BLOCK = 256, ROW_BLOCK = 512, FEWEST_FOR_BLAS = 4 };

static float dot(const float *a, const float *b, int dim) {
    float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (int d = 0; d < dim; d++) sum += a[d] * b[d];
    return sum;
}

void w2v_add_unit_vector(const w2v_model *model, size_t row, float sign, float *query) {
    const float *vector = w2v_model_vector(model, row);
    for (int d = 0; d < model->dim; d++) query[d] += sign * model->inverse_lengths[row] * vector[d];
}

bool w2v_normalize(float *vector, int dim) {
    float length = sqrtf(dot(vector, vector, dim));
    if (length < 1e-6F) return false; /* what rounding leaves of unit vectors that cancel */
    for (int d = 0; d < dim; d++) vector[d] /= length;
    return true;
}

float w2v_cosine(const w2v_model *model, size_t a, size_t b) {
    double sum = 0;
    for (int d = 0; d < model->dim; d++)
        sum += (double)w2v_model_vector(model, a)[d] * w2v_model_vector(model, b)[d];
    return (float)W2V_CLAMP(sum * model->inverse_lengths[a] * model->inverse_lengths[b], -1, 1);
}

static bool is_worse(w2v_match a, w2v_match b) {
    return a.score < b.score || (a.score == b.score && a.row > b.row);
}

static int by_falling_score(const void *a, const void *b) {
    return is_worse(*(const w2v_match *)a, *(const w2v_match *)b) -
           is_worse(*(const w2v_match *)b, *(const w2v_match *)a);
}

/* `best` is a heap with the worst of the k on top. */
void w2v_best_offer(w2v_match *best, size_t k, w2v_match match) {
    if (!is_worse(best[0], match)) return;
    size_t at = 0;
    for (size_t child = 1; child < k; at = child, child = 2 * child + 1) {
        if (child + 1 < k && is_worse(best[child + 1], best[child])) child++;
        if (!is_worse(best[child], match)) break;
        best[at] = best[child];
    }
    best[at] = match;
}

/* Nearly every stretch has nothing better than the worst so far, which a vector loop can tell. */
static void offer_block(const w2v_model *model, size_t first, size_t rows, const float *dots,
                        w2v_match *best, size_t k) {
    enum { STRETCH = 64 };
    const float *scale = model->inverse_lengths + first;
    for (size_t begin = 0; begin < rows; begin += STRETCH) {
        size_t end = W2V_MIN(begin + STRETCH, rows);
        float worst = best[0].score;
        int better = 0;
#pragma omp simd reduction(| : better)
        for (size_t i = begin; i < end; i++) better |= dots[i] * scale[i] > worst;
        for (size_t i = begin; better && i < end; i++)
            if (scale[i] != 0) w2v_best_offer(best, k, (w2v_match){first + i, dots[i] * scale[i]});
    }
}

static void multiply_block(const w2v_model *model, w2v_queries queries, size_t first, size_t rows,
                           float *dots) {
    if (queries.count >= FEWEST_FOR_BLAS) {
        w2v_blas_multiply(
            queries.count, rows, model->dim, (w2v_factor){queries.values, queries.stride, false},
            (w2v_factor){w2v_model_vector(model, first), model->stride, true}, 0, dots, ROW_BLOCK);
        return;
    }
    for (size_t i = 0; i < rows; i++)
        for (size_t q = 0; q < queries.count; q++)
            dots[q * ROW_BLOCK + i] = dot(queries.values + q * queries.stride,
                                          w2v_model_vector(model, first + i), model->dim);
}

void w2v_best_clear(w2v_match *best, size_t k) {
    for (size_t i = 0; i < k; i++) best[i] = (w2v_match){W2V_NO_MATCH, -INFINITY};
}

void w2v_best_sort(w2v_match *best, size_t k) { qsort(best, k, sizeof *best, by_falling_score); }

/* A block of queries against the rows [begin, end). */
static void search_part(const w2v_model *model, w2v_queries queries, size_t begin, size_t end,
                        size_t k, float *dots, w2v_match *best) {
    w2v_best_clear(best, queries.count * k);
    for (size_t first = begin; first < end; first += ROW_BLOCK) {
        size_t size = W2V_MIN(end - first, (size_t)ROW_BLOCK);
        multiply_block(model, queries, first, size, dots);
        for (size_t q = 0; q < queries.count; q++)
            offer_block(model, first, size, dots + q * ROW_BLOCK, best + q * k, k);
    }
}

/* Threads take blocks of queries; where those are too few, they split the rows as well. */
w2v_status w2v_search(const w2v_model *model, w2v_queries queries, size_t rows, size_t k,
                      w2v_match *matches) {
    if (queries.count == 0) return w2v_ok();
    if (queries.count >= FEWEST_FOR_BLAS) W2V_CHECK(w2v_blas_load());
    size_t block = W2V_MIN(queries.count, (size_t)QUERY_BLOCK),
           blocks = w2v_divide_up(queries.count, block);
    size_t threads = W2V_MIN(w2v_threads(W2V_AUTO), W2V_BLAS_THREADS);
    size_t parts = W2V_CLAMP(rows / ROW_BLOCK / 2, 1, blocks < 4 * threads ? threads : 1);
    threads = W2V_MIN(threads, blocks * parts);
    w2v_status status = w2v_ok();
    float *dots = w2v_alloc(&status, threads * block * ROW_BLOCK, sizeof *dots);
    w2v_match *bests = w2v_alloc(&status, threads * block * k, sizeof *bests);
    W2V_TRY(status);
    w2v_best_clear(matches, queries.count * k);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t task = 0; task < blocks * parts; task++) {
        size_t me = omp_get_thread_num(), first = task / parts * block, part = task % parts;
        w2v_queries some = {queries.values + first * queries.stride, queries.stride,
                            W2V_MIN(block, queries.count - first)};
        w2v_match *best = bests + me * block * k;
        search_part(model, some, rows * part / parts, rows * (part + 1) / parts, k,
                    dots + me * block * ROW_BLOCK, best);
#pragma omp critical(w2v_search)
        for (size_t i = 0; i < some.count * k; i++)
            w2v_best_offer(matches + (first + i / k) * k, k, best[i]);
    }
    for (size_t q = 0; q < queries.count; q++) w2v_best_sort(matches + q * k, k);
done:
    free(bests);
    free(dots);
    return status;
}
