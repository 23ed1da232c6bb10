#include "algebra/factor.h"

#include <dlfcn.h>
#include <lapacke.h>
#include <pthread.h>
#include <string.h>

static struct {
    typeof(LAPACKE_sgeqrf) *sgeqrf;
    typeof(LAPACKE_sorgqr) *sorgqr;
    typeof(LAPACKE_dgesdd) *dgesdd;
    typeof(LAPACKE_dgelsd) *dgelsd;
    w2v_status status;
} lapack;

/* Some builds of OpenBLAS hold LAPACKE, and others leave it to a library of its own. */
static void *find(const char *name) {
    void *routine = w2v_blas_find(name);
    void *library = routine ? nullptr : dlopen("liblapacke.so.3", RTLD_NOW | RTLD_LOCAL);
    return library ? dlsym(library, name) : routine;
}

#define FIND(name) (*(void **)&lapack.name = find("LAPACKE_" #name))
#define CALL(name, ...)                                                                            \
    (w2v_blas_enter(), checked(lapack.name(LAPACK_ROW_MAJOR, __VA_ARGS__), #name))

static void open_library() {
    if (!FIND(sgeqrf) || !FIND(sorgqr) || !FIND(dgesdd) || !FIND(dgelsd))
        lapack.status = W2V_BAD_DATA("cannot load LAPACKE: %s", dlerror());
}

static w2v_status load() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    W2V_CHECK(w2v_blas_load());
    pthread_once(&once, open_library);
    return lapack.status;
}

static w2v_status checked(lapack_int info, const char *routine) {
    w2v_blas_leave();
    if (info == 0) return w2v_ok();
    if (info <= LAPACK_WORK_MEMORY_ERROR)
        return W2V_NO_MEMORY("out of memory in LAPACK's %s", routine);
    return W2V_BAD_DATA("LAPACK's %s failed with %d; are the values too large for float32?",
                        routine, (int)info);
}

static w2v_status factor_block(float *a, size_t rows, size_t columns, float *r) {
    lapack_int m = (lapack_int)rows, n = (lapack_int)columns;
    w2v_status status = w2v_ok();
    float *tau = w2v_alloc(&status, columns, sizeof *tau);
    W2V_TRY(status);
    W2V_TRY(CALL(sgeqrf, m, n, a, n, tau));
    for (size_t i = 0; i < columns * columns; i++) r[i] = i % columns >= i / columns ? a[i] : 0;
    status = CALL(sorgqr, m, n, n, a, n, tau);
done:
    free(tau);
    return status;
}

/* Threads factor blocks of rows, and the stack of their R's is factored in the same way. */
w2v_status w2v_orthonormalize(w2v_algebra *algebra, float *a, size_t rows, size_t columns,
                              float *r) {
    W2V_CHECK(load());
    size_t blocks = rows / W2V_MAX(8 * columns, (size_t)1024), square = columns * columns;
    if (blocks < 2) return factor_block(a, rows, columns, r);

    w2v_status status = w2v_ok();
    float *stack = w2v_alloc(&status, blocks * square, sizeof *stack);
    float *copy = w2v_alloc(&status, (rows / blocks + 1) * columns, sizeof *copy);
    W2V_TRY(status);
#pragma omp parallel for num_threads(W2V_MIN(w2v_threads(W2V_AUTO), W2V_BLAS_THREADS))             \
    schedule(dynamic)
    for (size_t block = 0; block < blocks; block++) {
        size_t first = rows * block / blocks, count = rows * (block + 1) / blocks - first;
        w2v_status_share(&status,
                         factor_block(a + first * columns, count, columns, stack + block * square));
    }
    W2V_TRY(status);
    W2V_TRY(w2v_orthonormalize(algebra, stack, blocks * columns, columns, r));
    for (size_t block = 0; block < blocks; block++) {
        size_t first = rows * block / blocks, count = rows * (block + 1) / blocks - first;
        memcpy(copy, a + first * columns, count * columns * sizeof *a);
        w2v_multiply(algebra, count, columns, columns, w2v_plain(copy, columns),
                     w2v_plain(stack + block * square, columns), 0, a + first * columns);
    }
    status = algebra->status;
done:
    free(copy);
    free(stack);
    return status;
}

w2v_status w2v_decompose(double *a, size_t size, double *u, double *sigma, double *vt) {
    W2V_CHECK(load());
    lapack_int n = (lapack_int)size;
    return CALL(dgesdd, 'A', n, n, a, n, sigma, u, n, vt, n);
}

w2v_status w2v_least_squares(double *a, size_t rows, size_t columns, double *b, size_t sides,
                             double tolerance, size_t *rank) {
    W2V_CHECK(load());
    w2v_status status = w2v_ok();
    double *sigma = w2v_alloc(&status, columns, sizeof *sigma);
    lapack_int m = (lapack_int)rows, n = (lapack_int)columns, k = (lapack_int)sides, found = 0;
    if (sigma) status = CALL(dgelsd, m, n, k, a, n, b, k, sigma, tolerance, &found);
    *rank = (size_t)found;
    free(sigma);
    return status;
}
