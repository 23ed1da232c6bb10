#include "base/ranks.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

static struct {
    const w2v_mpi_table *mpi;
    w2v_place_in_job place;
    bool failed, on_gpus;
} job = {.place = {.count = 1, .local_count = 1}};

/* `srun --pty` starts one shell, and not the ranks. Steps that are started from that shell inherit
 * its variable, but not its terminal. */
static bool is_in_slurm_shell(void) {
    int terminal = getenv("SLURM_PTY_PORT") ? open("/dev/tty", O_RDONLY | O_CLOEXEC) : -1;
    if (terminal >= 0) close(terminal);
    return terminal >= 0;
}

/* A batch script has SLURM_NTASKS, but no step. */
int w2v_ranks_launched(void) {
    const char *value = getenv("OMPI_COMM_WORLD_SIZE");
    if (!value) value = getenv("PMI_SIZE");
    if (!value && !is_in_slurm_shell()) value = getenv("SLURM_STEP_NUM_TASKS");
    return value ? (int)W2V_CLAMP(strtol(value, NULL, 10), 1, INT_MAX) : 1;
}

w2v_status w2v_ranks_join(const char *plugin) {
    int launched = w2v_ranks_launched();
    void *library = dlopen(plugin, RTLD_NOW | RTLD_GLOBAL); /* MPI's own plugins need its symbols */
    const w2v_mpi_table *mpi = library ? dlsym(library, "w2v_mpi") : NULL;
    if (!mpi)
        return W2V_BAD_USAGE(
            "started as %d ranks, which would each overwrite the output, but built without "
            "MPI or unable to load it (%s); build with mpicc on the PATH, or pass "
            "--independent for separate jobs",
            launched, dlerror());
    job.mpi = mpi;
    if (!mpi->start(&job.place))
        return W2V_BAD_USAGE(
            "this MPI library was built without threads, and w2v needs MPI_THREAD_FUNNELED");
    if (job.place.count == launched) return w2v_ok();
    return W2V_BAD_USAGE(
        "started as %d ranks, but MPI sees %d; use the launcher of the MPI that w2v was built "
        "with, or srun --mpi=pmix, or pass --independent for separate jobs",
        launched, job.place.count);
}

const w2v_place_in_job *w2v_ranks(void) { return &job.place; }

w2v_status w2v_ranks_agree(w2v_status status) {
    if (!job.mpi || job.failed) return status;
    int first = job.mpi->lowest(status.code == W2V_OK ? INT_MAX : job.place.rank);
    if (first == INT_MAX) return status;
    job.failed = true;
    job.mpi->broadcast(&status, sizeof status, first);
    return first == 0 ? status : W2V_FAIL(status.code, "rank %d: %.490s", first, status.message);
}

w2v_status w2v_ranks_sum(void *values, size_t count, w2v_number_type type) {
    enum { AT_ONCE = 1 << 24 };
    size_t size = type == W2V_FLOATS ? sizeof(float) : sizeof(double);
    W2V_CHECK(w2v_ranks_agree(w2v_ok()));
    for (size_t first = 0; job.mpi && first < count; first += AT_ONCE)
        job.mpi->sum((char *)values + first * size, (int)W2V_MIN(count - first, (size_t)AT_ONCE),
                     type);
    return w2v_ok();
}

w2v_status w2v_ranks_broadcast(void *data, size_t size) {
    W2V_CHECK(w2v_ranks_agree(w2v_ok()));
    if (job.mpi) job.mpi->broadcast(data, (int)size, 0);
    return w2v_ok();
}

w2v_status w2v_ranks_compare(uint64_t value, bool *same) {
    uint64_t first = value;
    w2v_status status = w2v_ranks_broadcast(&first, sizeof first);
    *same = first == value;
    return status;
}

static w2v_status too_large(void) {
    return W2V_BAD_DATA("the ranks have over 2 GB of words to exchange at once; raise --min-count");
}

w2v_status w2v_ranks_exchange(const char *data, const size_t *offsets, const size_t *sizes,
                              char **received, size_t *received_size) {
    size_t ranks = job.place.count;
    w2v_status status = w2v_ok();
    int *sent_sizes = w2v_alloc(&status, 4 * ranks, sizeof(int));
    *received = NULL;
    *received_size = 0;
    if (!sent_sizes) return status;
    int *sent_offsets = sent_sizes + ranks, *own_sizes = sent_offsets + ranks,
        *own_offsets = own_sizes + ranks;
    for (size_t r = 0; r < ranks; r++) {
        if (offsets[r] + sizes[r] > INT_MAX) W2V_TRY(too_large());
        sent_sizes[r] = (int)sizes[r];
        sent_offsets[r] = (int)offsets[r];
    }
    W2V_TRY(w2v_ranks_agree(status));
    job.mpi->exchange_sizes(sent_sizes, own_sizes);
    for (size_t r = 0; r < ranks; r++) {
        own_offsets[r] = (int)*received_size;
        if ((*received_size += own_sizes[r]) > INT_MAX) W2V_TRY(too_large());
    }
    *received = w2v_alloc(&status, *received_size, 1);
    W2V_TRY(w2v_ranks_agree(status));
    job.mpi->exchange(data, sent_sizes, sent_offsets, *received, own_sizes, own_offsets);
done:
    free(sent_sizes);
    return status;
}

void w2v_ranks_expect_gpus(void) { job.on_gpus = true; }

w2v_status w2v_ranks_leave(w2v_status status, void (*report)(const w2v_status *status)) {
    if (job.mpi && job.on_gpus && !job.failed && status.code == W2V_ERROR_DEVICE) {
        status = W2V_FAIL(status.code, "rank %d: %.490s", job.place.rank, status.message);
        report(&status);
        job.mpi->abort((int)status.code);
    }
    status = w2v_ranks_agree(status);
    if (status.code != W2V_OK && w2v_is_first_rank()) report(&status);
    if (job.mpi) job.mpi->finish();
    return status;
}
