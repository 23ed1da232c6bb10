/* Training an autoencoder on a model's rows, and passing rows through one. */
#include "analysis/network.h"
#include "base/random.h"
#include "base/system.h"
#include "model/model.h"

typedef struct {
    const w2v_model *model;
    const w2v_autoencode_job *job;
    w2v_autoencoder *net;
    size_t dim, held, training;
    size_t *order;      /* the held-out rows, as many to choose by, and the training rows */
    float *mean, scale; /* the networks learn on rows with a mean of 0 and a mean square of 1 */
    float *batch;
    float *gradient, *momentum, *variance, *best; /* one for each parameter */
    size_t step, steps, batch_size;
} trainer;

static void shuffle(size_t *rows, size_t count, uint64_t seed, uint32_t round) {
    for (size_t i = 1; i < count; i++) {
        size_t other = w2v_random_below(w2v_random(seed, W2V_DRAW_ROW_ORDER, round, i, 0).v[0],
                                        (uint32_t)i + 1);
        size_t row = rows[i];
        rows[i] = rows[other];
        rows[other] = row;
    }
}

static const float *load_batch(const trainer *t, const size_t *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float *values = t->batch + i * t->dim;
        for (size_t d = 0; d < t->dim; d++) values[d] = -t->mean[d] / t->scale;
        w2v_model_add_row(t->model, rows[i], 1 / t->scale, values);
    }
    return t->batch;
}

static double mean_error(const trainer *t, const size_t *rows, size_t count) {
    double sum = 0;
    for (size_t first = 0; first < count; first += W2V_NETWORK_BATCH) {
        size_t size = W2V_MIN(count - first, (size_t)W2V_NETWORK_BATCH);
        sum += w2v_autoencoder_loss(t->net, load_batch(t, rows + first, size), size, nullptr);
    }
    return sum * t->scale * t->scale / (double)count;
}

/* The bypasses project on the SVD of the training rows, and the last layers add nothing yet. */
static w2v_status start_from_svd(const trainer *t) {
    w2v_autoencoder *net = t->net;
    size_t code = t->job->code;
    w2v_svd svd = {};
    w2v_status status = w2v_ok();
    bool *left_out = w2v_alloc(&status, t->model->vocab.size, sizeof *left_out);
    W2V_TRY(status);
    for (size_t i = 0; i < 2 * t->held; i++) left_out[t->order[i]] = true;
    W2V_TRY(w2v_svd_compute(
        t->model, &(w2v_svd_job){code, W2V_SVD_ITERATIONS, t->job->seed, left_out}, &svd));
    for (size_t i = 0; i < code * t->dim; i++)
        net->parameters[net->half[W2V_ENCODER].bypass + i % t->dim * code + i / t->dim] =
            net->parameters[net->half[W2V_DECODER].bypass + i] = svd.vt[i];
    for (const w2v_network *n = net->half; n < net->half + 2; n++)
        for (int l = 0; l < W2V_LAYERS - 1; l++)
            for (size_t i = n->weights[l]; i < n->biases[l] + n->sizes[l + 1]; i++)
                net->parameters[i] = w2v_random_signed(t->job->seed, W2V_DRAW_NETWORK, i) *
                                     sqrtf(3 / (float)n->sizes[l]);
done:
    w2v_svd_clear(&svd);
    free(left_out);
    return status;
}

static void standardize(trainer *t) {
    const size_t *rows = t->order + 2 * t->held;
    for (size_t i = 0; i < t->training; i++)
        w2v_model_add_row(t->model, rows[i], 1 / (float)t->training, t->mean);
    double squares = 0;
    for (size_t i = 0; i < t->training; i++) {
        const float *values = load_batch(t, rows + i, 1);
        for (size_t d = 0; d < t->dim; d++) squares += (double)values[d] * values[d];
    }
    if (squares > 0) t->scale = (float)sqrt(squares / (double)(t->training * t->dim));
}

/* Adam, at a rate that rises over the first twentieth of the steps, and then falls linearly. */
static void take_step(trainer *t, size_t rows) {
    const float keep1 = 0.9F, keep2 = 0.99F;
    double done = (double)++t->step / (double)(t->steps + 1);
    float rate = (float)(t->job->rate * fmin(20 * done, 1 - done) *
                         sqrt(1 - pow(keep2, (double)t->step)) / (1 - pow(keep1, (double)t->step)));
    float *parameters = t->net->parameters;
#pragma omp simd
    for (size_t i = 0; i < t->net->count; i++) {
        /* The constant keeps the averages from going subnormal. */
        float g = t->gradient[i] / (float)rows + 1e-15F;
        t->momentum[i] = keep1 * t->momentum[i] + (1 - keep1) * g;
        t->variance[i] = keep2 * t->variance[i] + (1 - keep2) * g * g;
        parameters[i] -= rate * t->momentum[i] / (sqrtf(t->variance[i]) + 1e-8F);
    }
}

static void train_epoch(trainer *t, int epoch) {
    size_t *rows = t->order + 2 * t->held;
    shuffle(rows, t->training, t->job->seed, epoch);
    for (size_t first = 0; first < t->training; first += t->batch_size) {
        size_t size = W2V_MIN(t->training - first, t->batch_size);
        w2v_autoencoder_loss(t->net, load_batch(t, rows + first, size), size, t->gradient);
        take_step(t, size);
    }
}

static w2v_status train(trainer *t, const w2v_monitor *monitor, w2v_autoencode_result *result) {
    constexpr int LEAST_STEPS = 4000;
    constexpr int LEAST_EPOCHS = 10;
    constexpr int SMALL_BATCH = 64;
    t->batch_size = W2V_CLAMP(t->training / 100, (size_t)SMALL_BATCH, (size_t)W2V_NETWORK_BATCH);
    size_t batches = w2v_divide_up(t->training, t->batch_size),
           size = t->net->count * sizeof(float);
    int epochs = result->epochs =
        t->job->epochs > 0 ? t->job->epochs : (int)W2V_MAX(LEAST_EPOCHS, LEAST_STEPS / batches);
    t->steps = batches * epochs;
    double lowest = INFINITY, start = w2v_seconds();
    for (int epoch = 0; epoch <= epochs; epoch++) {
        if (epoch > 0) train_epoch(t, epoch);
        double error = mean_error(t, t->order + t->held, t->held);
        W2V_CHECK(t->net->algebra->status);
        if (!isfinite(error))
            return W2V_FAIL(W2V_ERROR_DIVERGED,
                            "training diverged at a rate of %g; try a lower --lr", t->job->rate);
        if (error < lowest) {
            lowest = error;
            result->best_epoch = epoch;
            memcpy(t->best, t->net->parameters, size);
        }
        W2V_CHECK(w2v_notify(monitor, &(w2v_progress){.event = W2V_EVENT_TRAINING,
                                                      .fraction = (double)epoch / epochs,
                                                      .words = t->training * epoch,
                                                      .seconds = w2v_seconds() - start,
                                                      .epoch = epoch,
                                                      .epochs = epochs,
                                                      .loss = error}));
    }
    memcpy(t->net->parameters, t->best, size);
    return w2v_ok();
}

w2v_status w2v_autoencoder_train(const w2v_model *model, const w2v_autoencode_job *job,
                                 const w2v_monitor *monitor, w2v_autoencoder **out,
                                 w2v_autoencode_result *result) {
    *out = nullptr;
    size_t rows = model->vocab.size, dim = model->dim, held = W2V_MAX(rows / 10, 1);
    if (job->code < 1 || rows < 2 * held + job->code || (size_t)job->code > dim)
        return W2V_BAD_USAGE(
            "a code of %d values needs as many columns, and as many rows besides those "
            "held out; the matrix is %zu by %zu",
            job->code, rows, dim);
    size_t hidden = job->hidden > 0 ? (size_t)job->hidden : W2V_CLAMP(dim, 64, 256);
    w2v_algebra algebra = {};
    trainer t = {model, job, nullptr, dim, held, rows - 2 * held, .scale = 1};
    w2v_status status;
    W2V_TRY(w2v_algebra_init(&algebra, w2v_device_name(&model->compute)));
    W2V_TRY(w2v_autoencoder_create(dim, hidden, job->code, &t.net));
    w2v_autoencoder *net = t.net;
    net->algebra = &algebra;
    t.order = w2v_alloc(&status, rows, sizeof *t.order);
    t.mean = w2v_alloc(&status, (1 + W2V_NETWORK_BATCH) * dim + 4 * net->count, sizeof(float));
    W2V_TRY(status);
    t.batch = t.mean + dim;
    t.gradient = t.batch + W2V_NETWORK_BATCH * dim;
    t.momentum = t.gradient + net->count;
    t.variance = t.momentum + net->count;
    t.best = t.variance + net->count;
    for (size_t row = 0; row < rows; row++) t.order[row] = row;
    shuffle(t.order, rows, job->seed, 0);

    W2V_TRY(start_from_svd(&t));
    *result = (w2v_autoencode_result){held, .svd_error = mean_error(&t, t.order, held)};
    standardize(&t);
    W2V_TRY(train(&t, monitor, result));
    result->error = mean_error(&t, t.order, held);
    w2v_autoencoder_rescale(net, t.mean, t.scale);
    W2V_TRY(algebra.status);
    net->algebra = nullptr;
    *out = net;
    t.net = nullptr;
done:
    w2v_autoencoder_destroy(t.net);
    w2v_algebra_free(&algebra);
    free(t.mean);
    free(t.order);
    return status;
}

w2v_status w2v_autoencoder_convert(w2v_autoencoder *net, w2v_half half, const w2v_model *model,
                                   w2v_model **out, double *error) {
    size_t in = net->half[half].sizes[0], dim = net->half[half].sizes[W2V_LAYERS],
           rows = model->vocab.size;
    const char *verb = half == W2V_ENCODER ? "encode" : "decode";
    *out = nullptr;
    if ((size_t)model->dim != in)
        return W2V_BAD_DATA("the networks %s rows of %zu values, and these have %d", verb, in,
                            model->dim);
    w2v_algebra algebra = {};
    w2v_status status = w2v_ok();
    float *batch = w2v_alloc(&status, W2V_NETWORK_BATCH * in, sizeof *batch);
    W2V_TRY(status);
    W2V_TRY(w2v_algebra_init(net->algebra = &algebra, w2v_device_name(&model->compute)));
    W2V_TRY(w2v_model_derive(model, dim, json_pack("{s:s}", "method", verb), out));
    if (error) *error = 0;
    for (size_t first = 0; first < rows; first += W2V_NETWORK_BATCH) {
        size_t count = W2V_MIN(rows - first, (size_t)W2V_NETWORK_BATCH);
        memset(batch, 0, count * in * sizeof *batch);
        for (size_t i = 0; i < count; i++) w2v_model_add_row(model, first + i, 1, batch + i * in);
        memcpy(w2v_model_values(*out) + first * dim, w2v_autoencoder_apply(net, half, batch, count),
               count * dim * sizeof *batch);
        if (error) *error += w2v_autoencoder_loss(net, batch, count, nullptr) / (double)rows;
    }
    status = algebra.status;
done:
    net->algebra = nullptr;
    w2v_algebra_free(&algebra);
    free(batch);
    return w2v_model_complete(status, out);
}
