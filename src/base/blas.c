#include "base/blas.h"

#include "base/memory.h"

#include <cblas.h>
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* The work space that OpenBLAS maps for each caller. If that fails, it tries again for ever. */
constexpr size_t WORK_SPACE_BYTES = 136 << 20;

static void *library;
static typeof(cblas_sgemm) *sgemm;
static typeof(cblas_dgemm) *dgemm;
static typeof(openblas_get_parallel) *get_parallel;
static typeof(openblas_get_num_threads) *get_threads;
static typeof(openblas_set_num_threads) *set_threads;
static w2v_status loaded;

static sem_t free_places;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the two below */
static int callers, hosts_threads;

void *w2v_blas_find(const char *name) { return dlsym(library, name); }

/* Built with OpenMP, the library keeps to one thread within a parallel region by itself. */
void w2v_blas_enter() {
    while (sem_wait(&free_places) != 0) continue;
    pthread_mutex_lock(&lock);
    if (callers++ == 0) hosts_threads = get_parallel() == OPENBLAS_THREAD ? get_threads() : 1;
    if (callers == 1 && hosts_threads > 1) set_threads(1);
    pthread_mutex_unlock(&lock);
}

void w2v_blas_leave() {
    pthread_mutex_lock(&lock);
    if (--callers == 0 && hosts_threads > 1) set_threads(hosts_threads);
    pthread_mutex_unlock(&lock);
    sem_post(&free_places);
}

/* Under `ulimit -v`, the work spaces take an eighth of the limit. The first is mapped at once. */
static w2v_status make_places() {
    constexpr int SIDE = 128; /* of a product that is too large to go without a work space */
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    sem_init(&free_places, 0,
             W2V_CLAMP(limit.rlim_cur / 8 / WORK_SPACE_BYTES, 1, W2V_BLAS_THREADS));
    if (limit.rlim_cur == RLIM_INFINITY) return w2v_ok();
    static float square[2][SIDE * SIDE];
    void *room = mmap(nullptr, WORK_SPACE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return w2v_no_memory(WORK_SPACE_BYTES);
    munmap(room, WORK_SPACE_BYTES);
    w2v_factor factor = {square[0], SIDE, false};
    w2v_blas_multiply(SIDE, SIDE, SIDE, factor, factor, 0, square[1], SIDE);
    return w2v_ok();
}

#define FIND(pointer, name) (*(void **)&(pointer) = w2v_blas_find(#name))

static void load() {
    library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
    bool found = library && FIND(sgemm, cblas_sgemm) && FIND(dgemm, cblas_dgemm) &&
                 FIND(get_parallel, openblas_get_parallel) &&
                 FIND(get_threads, openblas_get_num_threads) &&
                 FIND(set_threads, openblas_set_num_threads);
    loaded = found ? make_places() : W2V_BAD_DATA("cannot load OpenBLAS: %s", dlerror());
}

w2v_status w2v_blas_load() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded;
}

void w2v_blas_multiply(size_t rows, size_t columns, size_t depth, w2v_factor a, w2v_factor b,
                       float keep, float *c, size_t c_stride) {
    w2v_blas_enter();
    sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
          b.transposed ? CblasTrans : CblasNoTrans, (int)rows, (int)columns, (int)depth, 1,
          a.values, (int)a.stride, b.values, (int)b.stride, keep, c, (int)c_stride);
    w2v_blas_leave();
}

void w2v_blas_cross(size_t rows, size_t columns, size_t depth, const double *a, const double *b,
                    double *c) {
    w2v_blas_enter();
    dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)rows, (int)columns, (int)depth, 1, a,
          (int)rows, b, (int)columns, 0, c, (int)columns);
    w2v_blas_leave();
}
