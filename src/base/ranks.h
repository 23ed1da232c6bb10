/* The processes of one MPI job. Until it has joined one, a process is rank 0 of 1, and nothing here
 * does anything.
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

/* How many ranks mpirun or srun has started, this process among them. */
int w2v_ranks_launched(void);

/* `plugin` is the path of W2V_MPI_LIBRARY. */
w2v_status w2v_ranks_join(const char *plugin);
const w2v_place_in_job *w2v_ranks(void);

static inline bool w2v_is_first_rank(void) { return w2v_ranks()->rank == 0; }

/* The failure of the lowest rank that has one. After a failure, it gives `status` back unshared. */
w2v_status w2v_ranks_agree(w2v_status status);

w2v_status w2v_ranks_sum(void *values, size_t count, w2v_number_type type);

/* Gives every rank the first one's data, of up to 2 GB. */
w2v_status w2v_ranks_broadcast(void *data, size_t size);

/* Whether this rank has the same value as the first. */
w2v_status w2v_ranks_compare(uint64_t value, bool *same);

/* Sends data[offsets[r] .. offsets[r] + sizes[r]) to each rank r, and gives what they all sent to
 * this one, end to end, in `received`, which the caller frees. */
w2v_status w2v_ranks_exchange(const char *data, const size_t *offsets, const size_t *sizes,
                              char **received, size_t *received_size);

/* From now on the others may be waiting for this rank inside a GPU, where they cannot be told. */
void w2v_ranks_expect_gpus(void);

/* Ends this rank's part in the job, and returns the job's status. `report` is called
 * on one rank. */
w2v_status w2v_ranks_leave(w2v_status status, void (*report)(const w2v_status *status));

#ifdef __cplusplus
}
#endif

#endif
