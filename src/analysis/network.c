#include "analysis/network.h"

#include "model/bundle.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define KIND "w2v-networks"

constexpr int LAST = W2V_LAYERS - 1;
constexpr int TENSORS = 2 * (2 * W2V_LAYERS + 1);

static size_t claim(w2v_autoencoder *net, size_t count) { return (net->count += count) - count; }

w2v_status w2v_autoencoder_create(size_t dim, size_t hidden, size_t code, w2v_autoencoder **net) {
    w2v_status status = w2v_ok();
    w2v_autoencoder *out = *net = w2v_alloc(&status, 1, sizeof *out);
    if (!out) return status;
    *out =
        (w2v_autoencoder){nullptr, {{{dim, hidden, hidden, code}}, {{code, hidden, hidden, dim}}}};
    for (w2v_network *n = out->half; n < out->half + 2; n++) {
        for (int l = 0; l < W2V_LAYERS; l++) {
            n->weights[l] = claim(out, n->sizes[l] * n->sizes[l + 1]);
            n->biases[l] = claim(out, n->sizes[l + 1]);
            n->values[l] = w2v_alloc(&status, W2V_NETWORK_BATCH * n->sizes[l + 1], sizeof(float));
        }
        n->bypass = claim(out, dim * code);
    }
    out->parameters = w2v_alloc(&status, out->count, sizeof(float));
    for (int i = 0; i < 3; i++)
        out->errors[i] = w2v_alloc(&status, W2V_NETWORK_BATCH * (i ? hidden : dim), sizeof(float));
    out->code_errors = w2v_alloc(&status, W2V_NETWORK_BATCH * code, sizeof(float));
    return status;
}

void w2v_autoencoder_destroy(w2v_autoencoder *net) {
    if (!net) return;
    free(net->code_errors);
    for (int i = 0; i < 3; i++) free(net->errors[i]);
    free(net->parameters);
    for (int i = 0; i < 2 * W2V_LAYERS; i++) free(net->half[i / W2V_LAYERS].values[i % W2V_LAYERS]);
    free(net);
}

const float *w2v_autoencoder_apply(const w2v_autoencoder *net, w2v_half half, const float *rows,
                                   size_t count) {
    const w2v_network *n = &net->half[half];
    for (int l = 0; l < W2V_LAYERS; l++) {
        size_t in = n->sizes[l], out = n->sizes[l + 1];
        float *z = n->values[l];
        for (size_t row = 0; row < count; row++)
            memcpy(z + row * out, net->parameters + n->biases[l], out * sizeof *z);
        w2v_multiply(net->algebra, count, out, in, w2v_plain(l ? n->values[l - 1] : rows, in),
                     w2v_plain(net->parameters + n->weights[l], out), 1, z);
        for (size_t i = 0, end = l < LAST ? count * out : 0; i < end; i++)
            z[i] /= sqrtf(1 + z[i] * z[i]);
    }
    w2v_multiply(net->algebra, count, n->sizes[W2V_LAYERS], n->sizes[0],
                 w2v_plain(rows, n->sizes[0]),
                 w2v_plain(net->parameters + n->bypass, n->sizes[W2V_LAYERS]), 1, n->values[LAST]);
    return n->values[LAST];
}

/* From the derivatives by a half's output to those by its parameters, and by its
 * input if wanted. */
static void go_back(const w2v_autoencoder *net, w2v_half half, const float *rows, size_t count,
                    const float *output_errors, float *gradient, float *input_errors) {
    const w2v_network *n = &net->half[half];
    const float *errors = output_errors;
    for (int l = LAST; l >= 0; l--) {
        size_t in = n->sizes[l], out = n->sizes[l + 1];
        const float *inputs = l ? n->values[l - 1] : rows;
        w2v_multiply(net->algebra, in, out, count, w2v_transposed(inputs, in),
                     w2v_plain(errors, out), 0, gradient + n->weights[l]);
        float *biases = memset(gradient + n->biases[l], 0, out * sizeof *gradient);
        for (size_t row = 0; row < count; row++)
            for (size_t d = 0; d < out; d++) biases[d] += errors[row * out + d];

        float *earlier = l ? net->errors[l] : input_errors;
        if (!earlier) break;
        w2v_multiply(net->algebra, count, in, out, w2v_plain(errors, out),
                     w2v_transposed(net->parameters + n->weights[l], out), 0, earlier);
        for (size_t i = 0, end = l ? count * in : 0; i < end; i++) {
            float flatness = fabsf(1 - inputs[i] * inputs[i]);
            earlier[i] *= flatness * sqrtf(flatness);
        }
        errors = earlier;
    }
    size_t in = n->sizes[0], out = n->sizes[W2V_LAYERS];
    w2v_multiply(net->algebra, in, out, count, w2v_transposed(rows, in),
                 w2v_plain(output_errors, out), 0, gradient + n->bypass);
    if (input_errors)
        w2v_multiply(net->algebra, count, in, out, w2v_plain(output_errors, out),
                     w2v_transposed(net->parameters + n->bypass, out), 1, input_errors);
}

double w2v_autoencoder_loss(const w2v_autoencoder *net, const float *rows, size_t count,
                            float *gradient) {
    const float *codes = w2v_autoencoder_apply(net, W2V_ENCODER, rows, count);
    const float *rebuilt = w2v_autoencoder_apply(net, W2V_DECODER, codes, count);
    float *errors = net->errors[0];
    double loss = 0;
#pragma omp simd reduction(+ : loss)
    for (size_t i = 0; i < count * net->half[W2V_ENCODER].sizes[0]; i++) {
        float error = rebuilt[i] - rows[i];
        errors[i] = 2 * error;
        loss += (double)error * error;
    }
    if (!gradient) return loss;
    go_back(net, W2V_DECODER, codes, count, errors, gradient, net->code_errors);
    go_back(net, W2V_ENCODER, rows, count, net->code_errors, gradient, nullptr);
    return loss;
}

static void scale_values(float *values, size_t count, float scale) {
    for (size_t i = 0; i < count; i++) values[i] *= scale;
}

static void subtract_product(float *bias, const float *mean, const float *weights, size_t in,
                             size_t out) {
    for (size_t i = 0; i < in; i++)
        for (size_t d = 0; d < out; d++) bias[d] -= mean[i] * weights[i * out + d];
}

void w2v_autoencoder_rescale(w2v_autoencoder *net, const float *mean, float scale) {
    float *p = net->parameters;
    for (const w2v_network *n = net->half; n < net->half + 2; n++) {
        scale_values(p + n->weights[0], n->sizes[0] * n->sizes[1], 1 / scale);
        scale_values(p + n->weights[LAST], n->sizes[LAST] * n->sizes[W2V_LAYERS], scale);
        scale_values(p + n->biases[LAST], n->sizes[W2V_LAYERS], scale);
    }
    const w2v_network *encoder = &net->half[W2V_ENCODER];
    size_t dim = encoder->sizes[0];
    subtract_product(p + encoder->biases[0], mean, p + encoder->weights[0], dim, encoder->sizes[1]);
    subtract_product(p + encoder->biases[LAST], mean, p + encoder->bypass, dim,
                     encoder->sizes[W2V_LAYERS]);
    for (size_t d = 0; d < dim; d++) p[net->half[W2V_DECODER].biases[LAST] + d] += mean[d];
}

/* ---- Files ---- */

typedef struct {
    w2v_tensor of[TENSORS];
    char names[TENSORS][24];
} tensor_list;

/* Of networks that are all zeros, it gives only the names. */
static void list_tensors(const w2v_autoencoder *net, tensor_list *list) {
    static const char *const parts[] = {"w1", "b1", "w2", "b2", "w3", "b3", "bypass"};
    for (size_t i = 0; i < TENSORS; i++) {
        size_t half = i / W2V_COUNT(parts), part = i % W2V_COUNT(parts), l = part / 2;
        const w2v_network *n = &net->half[half];
        bool bypass = l == W2V_LAYERS;
        size_t offset = bypass ? n->bypass : part % 2 ? n->biases[l] : n->weights[l];
        size_t columns = n->sizes[bypass ? l : l + 1];
        const float *values = net->parameters ? net->parameters + offset : nullptr;
        snprintf(list->names[i], sizeof list->names[i], "%s.%s", half ? "decoder" : "encoder",
                 parts[part]);
        list->of[i] = part % 2
                          ? w2v_list_tensor(list->names[i], "F32", sizeof(float), values, columns)
                          : w2v_matrix_tensor(list->names[i], values, n->sizes[bypass ? 0 : l],
                                              columns, columns);
    }
}

w2v_status w2v_autoencoder_save(const w2v_autoencoder *net, const char *path) {
    tensor_list list;
    list_tensors(net, &list);
    return w2v_bundle_save(path, KIND, list.of, TENSORS);
}

w2v_status w2v_autoencoder_load(const char *path, w2v_autoencoder **out) {
    *out = nullptr;
    constexpr int W1 = 0;
    constexpr int W2 = 2;
    constexpr int BYPASS = 6;
    tensor_list stored, own;
    w2v_region memory = {};
    w2v_status status;
    list_tensors(&(w2v_autoencoder){}, &stored);
    W2V_TRY(w2v_bundle_load(path, KIND, stored.of, TENSORS, &memory));
    W2V_TRY(w2v_autoencoder_create(stored.of[W1].rows, stored.of[W2].rows,
                                   stored.of[BYPASS].columns, out));
    list_tensors(*out, &own);
    for (size_t i = 0; i < TENSORS; i++) {
        const w2v_tensor *t = &stored.of[i];
        if (t->rows != own.of[i].rows || t->columns != own.of[i].columns)
            W2V_TRY(
                W2V_BAD_DATA("%s is damaged: '%s' does not fit the other layers", path, t->name));
        memcpy((char *)own.of[i].data, t->data, t->rows * t->columns * sizeof(float));
    }
done:
    w2v_region_free(&memory);
    if (status.code == W2V_OK) return status;
    w2v_autoencoder_destroy(*out);
    *out = nullptr;
    return status;
}
