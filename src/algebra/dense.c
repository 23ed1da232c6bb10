#include "algebra/dense.h"

#include "kernels/cuda/select.h"

w2v_status w2v_algebra_init(w2v_algebra *algebra, const char *device) {
    *algebra = (w2v_algebra){};
    W2V_CHECK(w2v_gpu_choice(device, &algebra->device));
    return w2v_blas_load();
}

void w2v_algebra_free(w2v_algebra *algebra) {
    w2v_gpu_multiply_release(algebra->gpu);
    w2v_region_free(&algebra->partial_sums);
}

static w2v_factor from_row(w2v_factor f, size_t row) {
    f.values += f.transposed ? row : row * f.stride;
    return f;
}

static w2v_factor from_column(w2v_factor f, size_t column) {
    f.values += f.transposed ? column * f.stride : column;
    return f;
}

static int blas_threads(size_t parts) {
    return (int)W2V_MIN(parts, (size_t)W2V_MIN(w2v_threads(W2V_AUTO), W2V_BLAS_THREADS));
}

/* A small result of long sums is split along them, and the parts are added in order. */
static w2v_status multiply_in_stretches(w2v_region *memory, size_t rows, size_t columns,
                                        size_t depth, w2v_factor a, w2v_factor b, float keep,
                                        float *c) {
    constexpr int PARTS = 32;
    size_t size = rows * columns;
    W2V_CHECK(w2v_region_reserve(memory, PARTS * size * sizeof *c));
    float *sums = (float *)memory->data;
#pragma omp parallel for num_threads(blas_threads(PARTS))
    for (size_t part = 0; part < PARTS; part++) {
        size_t first = depth * part / PARTS;
        w2v_blas_multiply(rows, columns, depth * (part + 1) / PARTS - first, from_column(a, first),
                          from_row(b, first), 0, sums + part * size, columns);
    }
    for (size_t i = 0; i < size; i++) c[i] = keep == 0 ? 0 : keep * c[i];
    for (size_t part = 0; part < PARTS; part++)
        for (size_t i = 0; i < size; i++) c[i] += sums[part * size + i];
    return w2v_ok();
}

static void multiply_in_blocks(size_t rows, size_t columns, size_t depth, w2v_factor a,
                               w2v_factor b, float keep, float *c) {
    const size_t worth_threads = 1 << 20; /* multiply-adds */
    size_t block = rows * columns * depth < worth_threads ? rows : rows > 4096 ? 512 : 64;
#pragma omp parallel for num_threads(blas_threads(w2v_divide_up(rows, block))) if (block < rows)
    for (size_t first = 0; first < rows; first += block)
        w2v_blas_multiply(W2V_MIN(block, rows - first), columns, depth, from_row(a, first), b, keep,
                          c + first * columns, columns);
}

void w2v_multiply(w2v_algebra *algebra, size_t rows, size_t columns, size_t depth, w2v_factor a,
                  w2v_factor b, float keep, float *c) {
    if (algebra->status.code != W2V_OK) return;
    int device = algebra->device;
    if (device == W2V_AUTO && w2v_gpu_would_pay((double)rows * (double)columns * (double)depth))
        device = 0;
    if (device >= 0)
        algebra->status =
            w2v_gpu_multiply(device, &algebra->gpu, rows, columns, depth, a, b, keep, c);
    else if (depth > 16 * W2V_MAX(rows, columns) && depth > 4096)
        algebra->status =
            multiply_in_stretches(&algebra->partial_sums, rows, columns, depth, a, b, keep, c);
    else
        multiply_in_blocks(rows, columns, depth, a, b, keep, c);
}
