/* Being one of the ranks that mpirun or srun has started. */
#ifndef W2V_CLI_LAUNCH_H
#define W2V_CLI_LAUNCH_H

#include "cli/cli.h"

/* Joins the other ranks, if there are any, and checks that they were given the same job. All but
 * the first become quiet. */
w2v_status w2v_join_launch(w2v_arguments *arguments);

#endif
