/* What the machine and the job scheduler allow this process. */
#ifndef W2V_BASE_SYSTEM_H
#define W2V_BASE_SYSTEM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { W2V_MAX_THREADS = 4096 };

/* Monotonic time. */
double w2v_seconds(void);

/* `requested`, or for W2V_AUTO what OMP_NUM_THREADS says, or else the least of the affinity, the
 * cgroup's quota and SLURM_CPUS_PER_TASK. */
int w2v_threads(int requested);

/* Changes what W2V_AUTO gives, for work that takes no settings. */
void w2v_threads_set_default(int threads);

/* The least of the machine's memory and the cgroup's limit. */
uint64_t w2v_memory_limit_bytes(void);

/* What --memory comes to. */
static inline uint64_t w2v_memory_budget_bytes(double requested) {
    return requested > 0 ? (uint64_t)requested : w2v_memory_limit_bytes();
}

uint64_t w2v_peak_memory_bytes(void);

/* How often the system has taken the calling thread off its core. */
long w2v_forced_switches(void);

#ifdef __cplusplus
}
#endif

#endif
