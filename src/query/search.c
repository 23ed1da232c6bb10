#include "query/search.h"

#include "base/blas.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cuda/select.h"

#include <omp.h>
#include <stdio.h>

constexpr int QUERY_BLOCK = 256;
constexpr int ROW_BLOCK = 512;
constexpr int FEWEST_FOR_BLAS = 4;

void w2v_add_unit_vector(const w2v_model *model, size_t row, float sign, float *query) {
    w2v_model_add_row(model, row, sign * w2v_inverse_length(model, row), query);
}

double w2v_normalize(float *vector, int dim) {
    double length = 0;
    for (int d = 0; d < dim; d++) length += (double)vector[d] * vector[d];
    length = sqrt(length);
    for (int d = 0; length > 0 && d < dim; d++) vector[d] = (float)(vector[d] / length);
    return length;
}

static double exact_dot(const float *x, const float *y, int dim) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (int d = 0; d < dim; d++) sum += (double)x[d] * y[d];
    return sum;
}

double w2v_unit_dot(const w2v_model *model, size_t row, const float *vector) {
    double sum = 0;
    if (model->sparse.starts) {
        W2V_EACH_ENTRY(entry, &model->sparse, row)
            sum += (double)entry->value * vector[entry->column];
    } else {
        sum = exact_dot(w2v_model_vector(model, row), vector, model->dim);
    }
    return sum * w2v_inverse_length(model, row);
}

float w2v_vector_cosine(const float *a, const float *b, int dim) {
    double squares = exact_dot(a, a, dim) * exact_dot(b, b, dim);
    return squares == 0 ? 0 : (float)(exact_dot(a, b, dim) / sqrt(squares));
}

float w2v_cosine(const w2v_model *model, size_t a, size_t b) {
    double sum = model->sparse.starts ? w2v_sparse_dot(&model->sparse, a, b)
                                      : exact_dot(w2v_model_vector(model, a),
                                                  w2v_model_vector(model, b), model->dim);
    return (float)W2V_CLAMP(sum * w2v_inverse_length(model, a) * w2v_inverse_length(model, b), -1,
                            1);
}

static int by_falling_score(const void *a, const void *b) {
    return w2v_is_worse(*(const w2v_match *)a, *(const w2v_match *)b) -
           w2v_is_worse(*(const w2v_match *)b, *(const w2v_match *)a);
}

static const float *row_of(const w2v_index *index, size_t row) {
    return index->rows.values + row * index->rows.stride;
}

/* Nearly every stretch has nothing better than the worst so far, which a vector loop can tell. */
static void offer_block(size_t first, size_t rows, const float *dots, const float *scale,
                        w2v_match *best, size_t k) {
    constexpr int STRETCH = 64;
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

void w2v_scan(const w2v_index *index, const float *query, size_t first, size_t rows, float *dots,
              float *scales) {
    const w2v_cpu_kernels *kernels = w2v_cpu_best();
    kernels->scan(row_of(index, first), index->rows.stride, rows, index->dim, query, dots, scales);
    /* A length whose square a float holds badly, or not at all, is measured again. */
    const float shortest = 1e-15F, longest = 1e15F;
    int doubtful = 0;
#pragma omp simd reduction(| : doubtful)
    for (size_t i = 0; i < rows; i++) {
        scales[i] = 1 / sqrtf(scales[i]);
        doubtful |= !(scales[i] > shortest && scales[i] < longest);
    }
    for (size_t i = 0; doubtful && i < rows; i++)
        if (!(scales[i] > shortest && scales[i] < longest))
            scales[i] = w2v_inverse_norm(row_of(index, first + i), index->dim);
}

void w2v_best_sort(w2v_match *best, size_t k) { qsort(best, k, sizeof *best, by_falling_score); }

static void add_biases(const float *restrict biases, size_t rows, float *restrict dots) {
    for (size_t i = 0; i < rows; i++) dots[i] += biases[i];
}

/* A block of queries against the rows [begin, end). */
static void search_part(const w2v_index *index, w2v_vectors queries, size_t begin, size_t end,
                        size_t k, float *dots, w2v_match *best) {
    w2v_best_clear(best, queries.count * k);
    for (size_t first = begin; first < end; first += ROW_BLOCK) {
        size_t size = W2V_MIN(end - first, (size_t)ROW_BLOCK);
        bool at_once = queries.count >= FEWEST_FOR_BLAS;
        if (at_once)
            w2v_blas_multiply(queries.count, size, index->dim,
                              (w2v_factor){queries.values, queries.stride, false},
                              (w2v_factor){row_of(index, first), index->rows.stride, true}, 0, dots,
                              ROW_BLOCK);
        float measured[ROW_BLOCK];
        for (size_t q = 0; q < queries.count; q++) {
            if (!at_once || (q == 0 && !index->scales))
                w2v_scan(index, queries.values + q * queries.stride, first, size,
                         dots + q * ROW_BLOCK, measured);
            if (index->biases) add_biases(index->biases + first, size, dots + q * ROW_BLOCK);
            offer_block(first, size, dots + q * ROW_BLOCK,
                        index->scales ? index->scales + first : measured, best + q * k, k);
        }
    }
}

/* Threads take blocks of queries; where those are too few, they split the rows as well. */
static w2v_status search_on_cpu(const w2v_index *index, w2v_vectors queries, size_t k,
                                w2v_match *matches) {
    size_t rows = index->rows.count;
    if (queries.count >= FEWEST_FOR_BLAS) W2V_CHECK(w2v_blas_load());
    size_t block = W2V_MIN(queries.count, (size_t)QUERY_BLOCK),
           blocks = w2v_divide_up(queries.count, block);
    size_t threads = W2V_MIN(w2v_threads(index->compute.threads), W2V_BLAS_THREADS);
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
        w2v_vectors some = {queries.values + first * queries.stride, queries.stride,
                            W2V_MIN(block, queries.count - first)};
        w2v_match *best = bests + me * block * k;
        search_part(index, some, rows * part / parts, rows * (part + 1) / parts, k,
                    dots + me * block * ROW_BLOCK, best);
#pragma omp critical(w2v_search)
        for (size_t i = 0; i < some.count * k; i++)
            w2v_best_offer(matches + (first + i / k) * k, k, best[i]);
    }

done:
    free(bests);
    free(dots);
    return status;
}

/* A few queries at a time become the columns of a dense factor. */
static w2v_status search_sparse(const w2v_index *index, w2v_vectors queries, size_t k,
                                w2v_match *matches) {
    size_t rows = index->rows.count;
    constexpr int WIDTH = W2V_SPARSE_WIDTH;
    w2v_status status = w2v_ok();
    w2v_sparse searched = *index->sparse;
    searched.rows = rows;
    float *columns = w2v_alloc(&status, searched.columns * WIDTH, sizeof *columns);
    float *dots = w2v_alloc(&status, rows * WIDTH, sizeof *dots);
    const float *scales = index->scales;
    w2v_best_clear(matches, queries.count * k);
    for (size_t first = 0; first < queries.count && status.code == W2V_OK; first += WIDTH) {
        size_t count = W2V_MIN(queries.count - first, (size_t)WIDTH);
        for (size_t d = 0; d < searched.columns; d++)
            for (size_t q = 0; q < count; q++)
                columns[d * WIDTH + q] = queries.values[(first + q) * queries.stride + d];
        w2v_sparse_multiply(&searched, columns, WIDTH, dots);
        for (size_t row = 0; row < rows; row++)
            for (size_t q = 0; q < count && scales[row] != 0; q++)
                w2v_best_offer(matches + (first + q) * k, k,
                               (w2v_match){row, dots[row * WIDTH + q] * scales[row]});
    }
    free(dots);
    free(columns);
    return status;
}

static w2v_status search_on_gpu(int device, const w2v_index *index, w2v_vectors queries, size_t k,
                                w2v_match *matches) {
    constexpr int QUERIES_AT_ONCE = 1 << 16;
    w2v_status status = w2v_ok();
    float *measured =
        index->scales ? nullptr : w2v_alloc(&status, index->rows.count, sizeof *measured);
    for (size_t row = 0; measured && row < index->rows.count; row++)
        measured[row] = w2v_inverse_norm(row_of(index, row), index->dim);
    w2v_search_job job = {queries, index->rows, measured ? measured : index->scales, index->dim, k};
    for (size_t first = 0; first < queries.count && status.code == W2V_OK;
         first += QUERIES_AT_ONCE) {
        job.queries.values = queries.values + first * queries.stride;
        job.queries.count = W2V_MIN(queries.count - first, (size_t)QUERIES_AT_ONCE);
        status = w2v_gpu_search(device, &job, matches + first * k);
    }
    free(measured);
    return status;
}

/* A copy with one more column, which holds `last`, or else ones. The caller frees it. */
static float *widened(w2v_status *status, w2v_vectors vectors, size_t dim, const float *last) {
    float *wide = w2v_alloc(status, vectors.count * (dim + 1), sizeof *wide);
    for (size_t row = 0; wide && row < vectors.count; row++) {
        memcpy(wide + row * (dim + 1), vectors.values + row * vectors.stride, dim * sizeof *wide);
        wide[row * (dim + 1) + dim] = last ? last[row] : 1;
    }
    return wide;
}

static w2v_status search_on_gpu_with_biases(int device, w2v_index index, w2v_vectors queries,
                                            size_t k, w2v_match *matches) {
    w2v_status status = w2v_ok();
    float *rows = widened(&status, index.rows, index.dim, index.biases),
          *wide = widened(&status, queries, index.dim, nullptr);
    size_t width = ++index.dim;
    index.rows = (w2v_vectors){rows, width, index.rows.count};
    if (rows && wide)
        status =
            search_on_gpu(device, &index, (w2v_vectors){wide, width, queries.count}, k, matches);
    free(wide);
    free(rows);
    return status;
}

w2v_status w2v_search(w2v_index index, w2v_vectors queries, size_t k, w2v_match *matches) {
    if (queries.count == 0 || k == 0) return w2v_ok();
    int device;
    W2V_CHECK(w2v_gpu_choice(w2v_device_name(&index.compute), &device));
    if (device == W2V_AUTO &&
        w2v_gpu_would_pay((double)queries.count * (double)index.rows.count * index.dim))
        device = 0;
    W2V_CHECK(index.sparse   ? search_sparse(&index, queries, k, matches)
              : device < 0   ? search_on_cpu(&index, queries, k, matches)
              : index.biases ? search_on_gpu_with_biases(device, index, queries, k, matches)
                             : search_on_gpu(device, &index, queries, k, matches));
    for (size_t q = 0; q < queries.count; q++) w2v_best_sort(matches + q * k, k);
    return w2v_ok();
}

w2v_status w2v_compute_choose(const char *device, int threads, w2v_compute *out) {
    int index;
    W2V_CHECK(w2v_gpu_choice(device, &index));
    *out = (w2v_compute){.threads = threads};
    if (index != W2V_AUTO)
        snprintf(out->device, sizeof out->device, index < 0 ? "cpu" : "cuda:%d", index);
    return w2v_ok();
}

w2v_status w2v_model_set_device(w2v_model *model, const char *device, int threads) {
    return w2v_compute_choose(device, threads, &model->compute);
}
