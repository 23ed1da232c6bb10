/* What --device names. */
#ifndef W2V_BASE_GPU_H
#define W2V_BASE_GPU_H

#include "kernels/backend.h"

enum { W2V_ON_CPU = -2 };

/* Gives W2V_AUTO, W2V_ON_CPU, or the index of a GPU that is there and usable. */
w2v_status w2v_gpu_choice(const char *name, int *index);

/* Whether cuda:0 is there, and would save more on so many multiply-adds than it takes to start. */
bool w2v_gpu_would_pay(double multiply_adds);

/* Describes a GPU, if it is there and usable. */
w2v_status w2v_gpu_find(int index, w2v_gpu *gpu);

#endif
