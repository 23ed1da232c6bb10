#ifndef W2V_CLI_CLUSTER_H
#define W2V_CLI_CLUSTER_H

#include "cli/cli.h"

/* Clusters the words, and writes `word cluster` lines as word2vec.c's -classes does. */
w2v_status w2v_classes_save(const w2v_model *model, int64_t clusters, const char *path);

#endif
