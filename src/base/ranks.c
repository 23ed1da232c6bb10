#include "base/ranks.h"

#include "base/launcher.h"
#include "base/memory.h"
#include "base/system.h"

#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

struct w2v_ranks {
    const w2v_mpi_table *mpi;
    w2v_place_in_job place;
    int threads; /* its share of the node's CPUs */
    bool failed, on_gpus;
};

/* A CPU that several ranks may run on counts for a part in each. */
static int share_of_cpus(const w2v_ranks *ranks) {
    cpu_set_t own;
    int users[CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof own, &own) != 0) memset(&own, 0xff, sizeof own);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) users[cpu] = CPU_ISSET(cpu, &own) != 0;
    ranks->mpi->sum_on_node(users, CPU_SETSIZE);
    double cpus = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) cpus += CPU_ISSET(cpu, &own) ? 1.0 / users[cpu] : 0;
    return w2v_threads_shared(floor(cpus + 1e-6), ranks->place.local_count);
}

w2v_status w2v_ranks_join(const char *plugin, w2v_ranks **out) {
    *out = nullptr;
    w2v_launch launch = w2v_find_launch();
    if (launch.count == 1) return w2v_ok();
    char started[40] = "started by an MPI launcher";
    if (launch.count > 1) snprintf(started, sizeof started, "started as %d ranks", launch.count);
    void *library = dlopen(plugin, RTLD_NOW | RTLD_GLOBAL); /* MPI's own plugins need its symbols */
    const w2v_mpi_table *mpi = library ? dlsym(library, "w2v_mpi") : nullptr;
    if (!mpi)
        return W2V_BAD_USAGE(
            "%s, which would each overwrite the output, but built without MPI or unable to load "
            "it (%s); build with mpicc on the PATH, or pass --independent for separate jobs",
            started, dlerror());
    w2v_status status = w2v_ok();
    w2v_ranks *ranks = *out = w2v_alloc(&status, 1, sizeof *ranks);
    if (!ranks) return status;
    ranks->mpi = mpi;
    if (!mpi->start(&ranks->place))
        return W2V_BAD_USAGE(
            "this MPI library was built without threads, and w2v needs MPI_THREAD_FUNNELED");
    ranks->threads = share_of_cpus(ranks);
    if (launch.count > 1 ? ranks->place.count == launch.count : ranks->place.count > launch.rank)
        return w2v_ok();
    return W2V_BAD_USAGE(
        "%s, but MPI sees %d; use the launcher of the MPI that w2v was built with, "
        "or srun --mpi=pmix, or pass --independent for separate jobs",
        started, ranks->place.count);
}

int w2v_rank(const w2v_ranks *ranks) { return ranks ? ranks->place.rank : 0; }
int w2v_rank_count(const w2v_ranks *ranks) { return ranks ? ranks->place.count : 1; }
int w2v_local_rank(const w2v_ranks *ranks) { return ranks ? ranks->place.local_rank : 0; }

int w2v_threads_for(const w2v_settings *settings) {
    return settings->ranks && settings->threads <= 0 ? settings->ranks->threads
                                                     : w2v_threads(settings->threads);
}

uint64_t w2v_memory_limit_for(const w2v_settings *settings) {
    return w2v_memory_limit_bytes() / (settings->ranks ? settings->ranks->place.local_count : 1);
}

uint64_t w2v_memory_budget_for(const w2v_settings *settings) {
    return settings->memory > 0 ? (uint64_t)settings->memory : w2v_memory_limit_for(settings);
}

w2v_status w2v_ranks_agree(w2v_ranks *ranks, w2v_status status) {
    if (!ranks || ranks->failed) return status;
    int first = ranks->mpi->lowest(status.code == W2V_OK ? INT_MAX : ranks->place.rank);
    if (first == INT_MAX) return status;
    ranks->failed = true;
    ranks->mpi->broadcast(&status, sizeof status, first);
    return first == 0 ? status : W2V_FAIL(status.code, "rank %d: %.480s", first, status.message);
}

w2v_status w2v_ranks_sum(w2v_ranks *ranks, void *values, size_t count, w2v_number_type type) {
    constexpr int AT_ONCE = 1 << 24;
    size_t size = type == W2V_FLOATS ? sizeof(float) : sizeof(double);
    W2V_CHECK(w2v_ranks_agree(ranks, w2v_ok()));
    for (size_t first = 0; ranks && first < count; first += AT_ONCE)
        ranks->mpi->sum((char *)values + first * size, (int)W2V_MIN(count - first, (size_t)AT_ONCE),
                        type);
    return w2v_ok();
}

w2v_status w2v_ranks_broadcast(w2v_ranks *ranks, void *data, size_t size) {
    W2V_CHECK(w2v_ranks_agree(ranks, w2v_ok()));
    if (ranks) ranks->mpi->broadcast(data, (int)size, 0);
    return w2v_ok();
}

w2v_status w2v_ranks_compare(w2v_ranks *ranks, uint64_t value, bool *same) {
    uint64_t first = value;
    w2v_status status = w2v_ranks_broadcast(ranks, &first, sizeof first);
    *same = first == value;
    return status;
}

w2v_status w2v_ranks_compare_text(w2v_ranks *ranks, const char *text, bool *same) {
    return w2v_ranks_compare(ranks, XXH3_64bits(text, strlen(text)), same);
}

static w2v_status too_large() {
    return W2V_BAD_DATA("the ranks have over 2 GB of words to exchange at once; raise --min-count");
}

w2v_status w2v_ranks_exchange(w2v_ranks *ranks, const char *data, const size_t *offsets,
                              const size_t *sizes, char **received, size_t *received_size) {
    size_t count = ranks->place.count;
    w2v_status status = w2v_ok();
    int *sent_sizes = w2v_alloc(&status, 4 * count, sizeof(int));
    *received = nullptr;
    *received_size = 0;
    if (!sent_sizes) return status;
    int *sent_offsets = sent_sizes + count, *own_sizes = sent_offsets + count,
        *own_offsets = own_sizes + count;
    for (size_t r = 0; r < count; r++) {
        if (offsets[r] + sizes[r] > INT_MAX) W2V_TRY(too_large());
        sent_sizes[r] = (int)sizes[r];
        sent_offsets[r] = (int)offsets[r];
    }
    W2V_TRY(w2v_ranks_agree(ranks, status));
    ranks->mpi->exchange_sizes(sent_sizes, own_sizes);
    for (size_t r = 0; r < count; r++) {
        own_offsets[r] = (int)*received_size;
        if ((*received_size += own_sizes[r]) > INT_MAX) W2V_TRY(too_large());
    }
    *received = w2v_alloc(&status, *received_size, 1);
    W2V_TRY(w2v_ranks_agree(ranks, status));
    ranks->mpi->exchange(data, sent_sizes, sent_offsets, *received, own_sizes, own_offsets);
done:
    free(sent_sizes);
    return status;
}

void w2v_ranks_expect_gpus(w2v_ranks *ranks) {
    if (ranks) ranks->on_gpus = true;
}

w2v_status w2v_ranks_leave(w2v_ranks *ranks, w2v_status status,
                           void (*report)(const w2v_status *status)) {
    if (ranks && ranks->on_gpus && !ranks->failed && status.code == W2V_ERROR_DEVICE) {
        status = W2V_FAIL(status.code, "rank %d: %.480s", ranks->place.rank, status.message);
        report(&status);
        ranks->mpi->abort((int)status.code);
    }
    status = w2v_ranks_agree(ranks, status);
    if (status.code != W2V_OK && w2v_rank(ranks) == 0) report(&status);
    if (ranks) ranks->mpi->finish();
    free(ranks);
    return status;
}
