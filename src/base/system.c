#include "base/system.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

double w2v_seconds() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The number in field 0 or 1 of a cgroup file. "max", -1 and a missing file mean no limit. */
static double read_limit(const char *folder, const char *name, int field) {
    char path[PATH_MAX + 64], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return INFINITY;
    const char *text = fgets(line, sizeof line, file);
    fclose(file);
    if (text && field == 1) text = strchr(text, ' ');
    double value = text ? strtod(text, nullptr) : 0;
    return value > 0 ? value : INFINITY;
}

/* The least `limit` over this process's cgroups and their ancestors, in both hierarchies. */
static double least_cgroup_limit(double (*limit)(const char *folder)) {
    double least = INFINITY;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return least;
    char line[PATH_MAX], folder[PATH_MAX + 32];
    while (fgets(line, sizeof line, file)) { /* number:controllers:path */
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path) continue;
        snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", controllers, path);
        while (strlen(folder) >= strlen("/sys/fs/cgroup")) {
            least = fmin(least, limit(folder));
            *strrchr(folder, '/') = '\0';
        }
    }
    fclose(file);
    return least;
}

/* No limit gives NaN, which fmin passes over. */
static double cpu_quota(const char *folder) {
    return fmin(read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1),
                read_limit(folder, "cpu.cfs_quota_us", 0) /
                    read_limit(folder, "cpu.cfs_period_us", 0));
}

/* The number that a variable starts with, or `otherwise` unless that is at least 1. */
static double count_in_environment(const char *name, double otherwise) {
    const char *value = getenv(name);
    return value && strtod(value, nullptr) >= 1 ? strtod(value, nullptr) : otherwise;
}

int w2v_threads_shared(double cpus, int sharers) {
    double allowed = fmax(fmin(round(cpus), ceil(least_cgroup_limit(cpu_quota) / sharers)), 1);
    allowed = fmin(allowed, count_in_environment("SLURM_CPUS_PER_TASK", allowed));
    return (int)fmin(count_in_environment("OMP_NUM_THREADS", allowed), W2V_MAX_THREADS);
}

static atomic_int default_threads;

void w2v_threads_set_default(int threads) { default_threads = threads; }

int w2v_threads(int requested) {
    if (requested > 0) return requested;
    if (default_threads <= 0) default_threads = w2v_threads_shared(omp_get_num_procs(), 1);
    return default_threads;
}

/* OpenMP's idle threads do not exist in a child, which would wait for them for ever. Once they are
 * dismissed, both processes start new ones as they need them. */
static void dismiss_threads() { omp_pause_resource_all(omp_pause_soft); }

[[gnu::constructor]] static void prepare_for_forks() {
    pthread_atfork(dismiss_threads, nullptr, nullptr);
}

static double memory_limit(const char *folder) {
    return fmin(read_limit(folder, "memory.max", 0),
                read_limit(folder, "memory.limit_in_bytes", 0));
}

uint64_t w2v_memory_limit_bytes() {
    return (uint64_t)fmin((double)sysconf(_SC_PHYS_PAGES) * getpagesize(),
                          least_cgroup_limit(memory_limit));
}

uint64_t w2v_peak_memory_bytes() {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_maxrss * 1024;
}

long w2v_forced_switches() {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}
