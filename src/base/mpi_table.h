/* What w2v asks of MPI. libw2v-mpi.so fills this table, so that only a job of several ranks loads
 * an MPI library. A failed call ends the job, as is MPI's default. */
#ifndef W2V_BASE_MPI_TABLE_H
#define W2V_BASE_MPI_TABLE_H

typedef enum { W2V_FLOATS, W2V_DOUBLES, W2V_COUNTS /* uint64_t */ } w2v_number_type;

typedef struct {
    int rank, count;
    int local_rank, local_count; /* on this node */
} w2v_place_in_job;

typedef struct {
    bool (*start)(w2v_place_in_job *place); /* false if this MPI allows no other threads */
    void (*sum)(void *values, int count, w2v_number_type type);
    void (*sum_on_node)(int *values, int count);
    int (*lowest)(int value);
    void (*broadcast)(void *data, int size, int root);
    /* Each array has an entry for each rank. */
    void (*exchange_sizes)(const int *sent, int *received);
    void (*exchange)(const char *sent, const int *sent_sizes, const int *sent_offsets,
                     char *received, const int *received_sizes, const int *received_offsets);
    void (*finish)();
    void (*abort)(int code);
} w2v_mpi_table;

#endif
