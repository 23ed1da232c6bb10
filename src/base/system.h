/* What the machine and the job scheduler allow this process. */
#ifndef W2V_BASE_SYSTEM_H
#define W2V_BASE_SYSTEM_H

#include "w2v.h"

#ifdef __cplusplus
extern "C" {
#endif

constexpr int W2V_MAX_THREADS = 4096;

/* Monotonic time. */
double w2v_seconds();

/* What w2v_threads gives one of `sharers` processes on this node, which has `cpus` to itself. */
int w2v_threads_shared(double cpus, int sharers);

/* The least of the machine's memory and the cgroup's limit. */
uint64_t w2v_memory_limit_bytes();

uint64_t w2v_peak_memory_bytes();

/* How often the system has taken the calling thread off its core. */
long w2v_forced_switches();

#ifdef __cplusplus
}
#endif

#endif
