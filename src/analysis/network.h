/* An autoencoder: two networks of the same form, each with two hidden layers and a linear bypass.
 *
 *   y = f(f(x W1 + b1) W2 + b2) W3 + b3 + x S        f(z) = z / sqrt(1 + z^2)
 *
 * With W3 at zero it is a linear map, so training can start from the SVD. */
#ifndef W2V_ANALYSIS_NETWORK_H
#define W2V_ANALYSIS_NETWORK_H

#include "algebra/dense.h"

constexpr int W2V_LAYERS = 3;
constexpr int W2V_NETWORK_BATCH = 256;

/* Offsets into the parameters. Layer l takes sizes[l] values to sizes[l + 1]. */
typedef struct {
    size_t sizes[W2V_LAYERS + 1];
    size_t weights[W2V_LAYERS], biases[W2V_LAYERS], bypass;
    float *values[W2V_LAYERS]; /* [batch, sizes[l + 1]] what each layer last gave */
} w2v_network;

struct w2v_autoencoder {
    w2v_algebra *algebra; /* during a call that has one */
    w2v_network half[2];
    size_t count;
    float *parameters;
    float *errors[3]; /* for the way back: of an output, and of the two hidden layers */
    float *code_errors;
};

/* All parameters are zero. `out` needs destroying after a failure too. */
w2v_status w2v_autoencoder_create(size_t dim, size_t hidden, size_t code, w2v_autoencoder **net);

/* Passes up to W2V_NETWORK_BATCH rows through one half. The result is valid until its next use. */
const float *w2v_autoencoder_apply(const w2v_autoencoder *net, w2v_half half, const float *rows,
                                   size_t count);

/* The sum of the squared errors of the rows' reconstruction. If `gradient` is given, it is filled
 * with the derivatives of that sum by the parameters. */
double w2v_autoencoder_loss(const w2v_autoencoder *net, const float *rows, size_t count,
                            float *gradient);

/* Turns networks for rows of (x - mean) / scale into networks for x, with codes `scale` times as
 * large. */
void w2v_autoencoder_rescale(w2v_autoencoder *net, const float *mean, float scale);

#endif
