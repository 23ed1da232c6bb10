/* What a launcher such as mpirun or srun has told this process through its environment. */
#ifndef W2V_BASE_LAUNCHER_H
#define W2V_BASE_LAUNCHER_H

typedef struct {
    int count; /* of the ranks: 1 for a lone process, and 0 if only MPI can tell */
    int rank;  /* known only where the count is not */
} w2v_launch;

w2v_launch w2v_find_launch();

#endif
