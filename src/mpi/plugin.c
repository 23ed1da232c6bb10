/* libw2v-mpi.so: the one file that is compiled with mpicc. */
#include "base/mpi_table.h"

#include <mpi.h>
#include <stddef.h>

static MPI_Comm node;

static bool start(w2v_place_in_job *place) {
    int granted;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &place->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place->count);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, place->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place->local_rank);
    MPI_Comm_size(node, &place->local_count);
    return granted >= MPI_THREAD_FUNNELED;
}

static void sum(void *values, int count, w2v_number_type type) {
    MPI_Datatype types[] = {MPI_FLOAT, MPI_DOUBLE, MPI_UINT64_T};
    MPI_Allreduce(MPI_IN_PLACE, values, count, types[type], MPI_SUM, MPI_COMM_WORLD);
}

static void sum_on_node(int *values, int count) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, node);
}

static int lowest(int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return value;
}

static void broadcast(void *data, int size, int root) {
    MPI_Bcast(data, size, MPI_BYTE, root, MPI_COMM_WORLD);
}

static void exchange_sizes(const int *sent, int *received) {
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);
}

static void exchange(const char *sent, const int *sent_sizes, const int *sent_offsets,
                     char *received, const int *received_sizes, const int *received_offsets) {
    MPI_Alltoallv(sent, sent_sizes, sent_offsets, MPI_BYTE, received, received_sizes,
                  received_offsets, MPI_BYTE, MPI_COMM_WORLD);
}

static void finish() { MPI_Finalize(); }

static void abort_job(int code) { MPI_Abort(MPI_COMM_WORLD, code); }

const w2v_mpi_table w2v_mpi = {start,          sum,      sum_on_node, lowest,   broadcast,
                               exchange_sizes, exchange, finish,      abort_job};
