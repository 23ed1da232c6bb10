/* The processes of one MPI job. NULL stands for one process, for which nothing here does anything.
 *
 * Every rank makes the same calls in the same order, on one thread. Each call starts by asking
 * whether a rank has failed. So a rank that fails only has to return up to w2v_ranks_agree: that
 * meets whichever call the others make next, and they all fail with its status. */
#ifndef W2V_BASE_RANKS_H
#define W2V_BASE_RANKS_H

#include "base/mpi_table.h"
#include "base/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* This process's number among those on its node. */
int w2v_local_rank(const w2v_ranks *ranks);

/* The threads and the memory that the settings come to. Ranks share those of their node. */
int w2v_threads_for(const w2v_settings *settings);
uint64_t w2v_memory_limit_for(const w2v_settings *settings);
uint64_t w2v_memory_budget_for(const w2v_settings *settings);

/* The failure of the lowest rank that has one. After a failure, it gives `status` back unshared. */
w2v_status w2v_ranks_agree(w2v_ranks *ranks, w2v_status status);

w2v_status w2v_ranks_sum(w2v_ranks *ranks, void *values, size_t count, w2v_number_type type);

/* Gives every rank the first one's data, of up to 2 GB. */
w2v_status w2v_ranks_broadcast(w2v_ranks *ranks, void *data, size_t size);

/* Whether this rank has the same value as the first. */
w2v_status w2v_ranks_compare(w2v_ranks *ranks, uint64_t value, bool *same);

/* Sends data[offsets[r] .. offsets[r] + sizes[r]) to each rank r, and gives what they all sent to
 * this one, end to end, in `received`, which the caller frees. */
w2v_status w2v_ranks_exchange(w2v_ranks *ranks, const char *data, const size_t *offsets,
                              const size_t *sizes, char **received, size_t *received_size);

/* From now on the others may be waiting for this rank inside a GPU, where they cannot be told. */
void w2v_ranks_expect_gpus(w2v_ranks *ranks);

#ifdef __cplusplus
}
#endif

#endif
