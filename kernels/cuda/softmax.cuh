/* Full softmax on the device. */
#ifndef W2V_KERNELS_CUDA_SOFTMAX_CUH
#define W2V_KERNELS_CUDA_SOFTMAX_CUH

#include "kernels/cuda/blas.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/softmax.h"

/* Device memory for a round. */
struct w2v_softmax_memory {
    size_t block;    /* words whose scores are held at once */
    w2v_fixed *load; /* [rows] the observed terms on each row */
    w2v_round_totals *totals;
    float *steps;      /* [words] of the output rows */
    float *hidden;     /* [centres, hidden stride] */
    float *gradient;   /* [centres, stride] */
    float *pairs;      /* [centres] */
    w2v_exp_sum *sums; /* [centres] */
    float *scores;     /* [centres, block] */
    float *changes;    /* [block, hidden stride] */
};

w2v_softmax_memory w2v_softmax_lay_out(const w2v_job *job, device_arrays *layout);
w2v_status w2v_softmax_launch(const w2v_device_step *step, const w2v_softmax_memory *memory,
                              cublasHandle_t blas, cudaStream_t stream);

#endif
