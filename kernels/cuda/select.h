/* What --device names. */
#ifndef W2V_KERNELS_CUDA_SELECT_H
#define W2V_KERNELS_CUDA_SELECT_H

#include "kernels/backend.h"

constexpr int W2V_ON_CPU = -2;

/* As w2v_gpu_choice, with every GPU of a list. A rank of several gets one, by its place on its
 * node. */
w2v_status w2v_gpu_choices(const char *name, const w2v_ranks *ranks, int indices[W2V_MAX_GPUS],
                           int *count);

/* The GPU that this rank takes of those in view. */
int w2v_gpu_of_rank(const w2v_ranks *ranks);

/* Gives W2V_AUTO, W2V_ON_CPU, or the index of a GPU that is there and usable. */
w2v_status w2v_gpu_choice(const char *name, int *index);

/* Whether cuda:0 is there, and would save more on so many multiply-adds than it takes to start. */
bool w2v_gpu_would_pay(double multiply_adds);

/* Whether NVIDIA's driver is loaded, which can be told without starting CUDA. */
bool w2v_gpu_has_driver();

/* Describes a GPU, if it is there and usable. */
w2v_status w2v_gpu_find(int index, w2v_gpu *gpu);

#endif
