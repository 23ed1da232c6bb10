#include "reference.h"

#include <stdlib.h>

typedef struct {
    double sum, weight;
} mean;

/* One run or example, or a round of full softmax. */
typedef struct {
    const w2v_job *job;
    const double *tables;
    double *gradient;   /* [rows, stride] */
    double *load;       /* [rows] the terms on each row */
    double input_haste; /* input rows learn at rate * (1 + this) */
    /* What the cap takes for the overlap of the hidden vectors, and of the output rows. For an
     * example and for full softmax that is their mean squared length. */
    mean hidden_overlap, output_overlap;
    int centres;
    double hiddens[W2V_TILE][W2V_MAX_DIM];
    w2v_loss loss;
} unit;

typedef struct {
    int count;
    uint32_t rows[W2V_MAX_BAND];
    double weights[W2V_MAX_BAND];
    double value[W2V_MAX_DIM], gradient[W2V_MAX_DIM];
} hidden;

static const double *row_of(const unit *u, uint32_t row) {
    return u->tables + (size_t)row * u->job->stride;
}

static double dot(const unit *u, const double *a, const double *b) {
    double sum = 0;
    for (int d = 0; d < u->job->dim; d++) sum += a[d] * b[d];
    return sum;
}

static void add_scaled(const unit *u, double *to, double scale, const double *from) {
    for (int d = 0; d < u->job->dim; d++) to[d] += scale * from[d];
}

static void measure(mean *m, double weight, double value) {
    m->sum += weight * value;
    m->weight += weight;
}

static void measure_output(unit *u, uint32_t row, double weight) {
    measure(&u->output_overlap, weight, dot(u, row_of(u, row), row_of(u, row)));
}

static void add_input(hidden *h, uint32_t row, double weight) {
    h->rows[h->count] = row;
    h->weights[h->count++] = weight;
}

static void forward(unit *u, hidden *h) {
    double total = 0;
    for (int k = 0; k < h->count; k++) total += h->weights[k];
    for (int k = 0; k < h->count; k++) {
        if (!u->job->objective.sum) h->weights[k] /= total;
        add_scaled(u, h->value, h->weights[k], row_of(u, h->rows[k]));
    }
    if (u->job->examples) measure(&u->hidden_overlap, 1, dot(u, h->value, h->value));
    if (!u->job->softmax && u->centres < W2V_TILE)
        memcpy(u->hiddens[u->centres++], h->value, sizeof h->value);
}

static void backward(unit *u, const hidden *h, double terms) {
    for (int k = 0; k < h->count; k++) {
        add_scaled(u, u->gradient + (size_t)h->rows[k] * u->job->stride, h->weights[k],
                   h->gradient);
        u->load[h->rows[k]] += h->weights[k] * terms;
    }
}

static void logistic_term(unit *u, hidden *h, uint32_t row, int label, double weight) {
    double offset = row < u->job->node_base ? u->job->offset : 0;
    double score = dot(u, h->value, row_of(u, row)) + offset, sigmoid = 1 / (1 + exp(-score));
    u->loss.sum -= weight * log(label ? sigmoid : 1 - sigmoid);
    u->loss.terms += weight;
    add_scaled(u, h->gradient, weight * (label - sigmoid), row_of(u, row));
    add_scaled(u, u->gradient + (size_t)row * u->job->stride, weight * (label - sigmoid), h->value);
    u->load[row] += weight;
}

/* The gradient is the observed output row less the expected one. */
static void softmax_term(unit *u, hidden *h, uint32_t word, double weight) {
    const w2v_job *job = u->job;
    double sum = 0;
    for (uint32_t row = job->output_base; row < job->rows; row++)
        sum += exp(dot(u, h->value, row_of(u, row)));
    for (uint32_t row = job->output_base; row < job->rows; row++) {
        double chance = exp(dot(u, h->value, row_of(u, row))) / sum,
               observed = row == job->output_base + word;
        add_scaled(u, h->gradient, weight * (observed - chance), row_of(u, row));
        add_scaled(u, u->gradient + (size_t)row * job->stride, weight * (observed - chance),
                   h->value);
        u->load[row] += weight * (observed + chance);
        u->loss.sum -= weight * observed * log(chance);
    }
    u->loss.terms += weight;
    measure(&u->hidden_overlap, weight, dot(u, h->value, h->value));
    measure_output(u, job->output_base + word, weight);
}

static void predict(unit *u, hidden *h, uint32_t word, double weight) {
    const w2v_job *job = u->job;
    if (job->softmax) softmax_term(u, h, word, weight);
    if (job->sampled) logistic_term(u, h, job->output_base + word, 1, weight);
    for (uint64_t k = 0; job->tree && k < job->path_starts[word + 1] - job->path_starts[word]; k++)
        logistic_term(u, h, job->paths[job->path_starts[word] + k],
                      !(job->codes[word] >> (63 - k) & 1), weight);
}

static double window_weight(const w2v_job *job, w2v_run_head head, const uint32_t *centre,
                            int offset) {
    if (offset < head.left_cut - job->left || offset > job->right - head.right_cut) return 0;
    for (int at = offset < 0 ? offset + 1 : 1; at <= (offset < 0 ? 0 : offset); at++)
        if (centre[at] & W2V_LINE_START) return 0;
    int side = offset < 0 ? job->left : job->right;
    return offset == 0 ? 0 : job->flat || job->shrinks ? 1 : (side + 1.0 - abs(offset)) / side;
}

static void run_centre(unit *u, w2v_run_head head, const uint32_t *centre, const uint32_t *noise) {
    const w2v_job *job = u->job;
    hidden h = {};
    double pairs = 0;
    if (!w2v_mixes_inputs(job)) add_input(&h, *centre & ~W2V_LINE_START, 1);
    for (int offset = -job->left; w2v_mixes_inputs(job) && offset <= job->right; offset++)
        if (window_weight(job, head, centre, offset) > 0)
            add_input(&h, centre[offset] & ~W2V_LINE_START,
                      window_weight(job, head, centre, offset));
    forward(u, &h);
    if (w2v_mixes_inputs(job) && h.count) predict(u, &h, *centre & ~W2V_LINE_START, pairs = 1);
    for (int offset = -job->left; !w2v_mixes_inputs(job) && offset <= job->right; offset++) {
        double weight = window_weight(job, head, centre, offset);
        if (weight > 0) predict(u, &h, centre[offset] & ~W2V_LINE_START, weight);
        pairs += weight;
    }

    for (int k = 0; k < job->shared; k++)
        logistic_term(u, &h, job->output_base + noise[k], 0, pairs * job->negative / job->shared);
    backward(u, &h, pairs * job->input_terms);
}

static mean overlap(const unit *u, const double *const *rows, int count) {
    double squares = 0;
    for (int k = 0; k < 16 && count > 0; k++)
        squares += pow(dot(u, rows[k % count], rows[(k + 7) % count]), 2);
    return (mean){sqrt(squares / 16), 1};
}

/* The first tile's hidden vectors and the first 16 output slots stand for all in the cap. */
static void run_tile(unit *u, const w2v_batch *batch, uint32_t run, int tile) {
    const w2v_job *job = u->job;
    const uint32_t *centres =
        batch->tokens + (size_t)run * (job->left + 64 + job->right) + job->left;
    const uint32_t *noise = batch->noise + (size_t)run * job->shared;
    for (int i = 16 * tile; i < 16 * tile + 16 && i < (int)batch->heads[run].length; i++)
        run_centre(u, batch->heads[run], centres + i, noise);
    if (job->softmax || tile > 0) return;
    w2v_run_head head = batch->heads[run];
    double mean_width =
        (job->left ? job->left + 1 : 0) / 2.0 + (job->right ? job->right + 1 : 0) / 2.0;
    if (job->shrinks && w2v_mixes_inputs(job) && !job->objective.sum)
        u->input_haste = (job->left - head.left_cut + job->right - head.right_cut) / mean_width - 1;
    w2v_run whole = w2v_run_at(job, batch, run);
    w2v_tile_nodes list = job->tree ? w2v_nodes_at(job, batch, run, &whole, 0) : (w2v_tile_nodes){};
    const double *rows[16];
    int count = 0;
    for (; count < 16 && count < (job->sampled ? job->shared : list.count); count++)
        rows[count] =
            row_of(u, job->sampled ? job->output_base + noise[count] : list.nodes[count].row);
    u->output_overlap = overlap(u, rows, count);
    for (int i = 0; i < u->centres; i++) rows[i] = u->hiddens[i];
    u->hidden_overlap = overlap(u, rows, u->centres);
}

static void run_example(unit *u, const w2v_batch *batch, uint32_t index) {
    const w2v_job *job = u->job;
    size_t width = w2v_mixes_inputs(job) ? job->left + job->right : 1;
    const uint32_t *inputs = batch->inputs + index * width;
    hidden h = {};
    for (size_t k = 0; k < width && inputs[k] != W2V_NO_INPUT; k++) add_input(&h, inputs[k], 1);
    forward(u, &h);
    double before = u->loss.terms;
    predict(u, &h, batch->targets[index], 1);
    for (int k = 0; k < job->negative; k++)
        logistic_term(u, &h, job->output_base + batch->noise[(size_t)index * job->negative + k], 0,
                      1);
    backward(u, &h, u->loss.terms - before);

    /* An example's cap takes all inputs for one row, and each output slot alone. */
    for (int k = 0; k < h.count; k++)
        u->load[h.rows[k]] = h.count * h.weights[k] * (u->loss.terms - before);
    for (uint32_t row = job->output_base; row < job->rows; row++) {
        for (int k = 0; k < (int)u->load[row]; k++) measure_output(u, row, 1);
        u->load[row] = fmin(u->load[row], 1);
    }
}

/* Moves the rows from `first_row` on. */
static void apply(const unit *u, size_t first_row, double rate, reference_result result,
                  double *changes) {
    const w2v_job *job = u->job;
    for (size_t row = first_row; row < job->rows; row++) {
        if (u->load[row] == 0) continue;
        mean other = row < job->output_base ? u->output_overlap : u->hidden_overlap;
        bool composed = job->parts && row < job->words;
        uint64_t first = composed ? job->part_starts[row] : 0,
                 parts = composed ? job->part_starts[row + 1] - first : 1;
        for (uint64_t k = 0; changes && k < parts; k++) {
            size_t part = composed ? job->parts[first + k] : row;
            double crowd = job->limits[part].busy + u->load[row];
            double step = fmin(job->limits[part].pace *
                                   (row < job->output_base ? rate * (1 + u->input_haste) : rate),
                               job->cap / (crowd * (1 + other.sum / other.weight)));
            add_scaled(u, changes + part * job->stride,
                       result == REFERENCE_UPDATE ? step : 1.0 / (double)parts,
                       u->gradient + row * job->stride);
        }
        memset(u->gradient + row * job->stride, 0, job->stride * sizeof(double));
        u->load[row] = 0;
    }
}

/* A copy of the tables in which each word's row is the mean of its parts. */
static double *compose(const w2v_job *job, const double *tables) {
    size_t stride = job->stride;
    double *composed = malloc(job->rows * stride * sizeof(double));
    if (!composed) abort();
    memcpy(composed, tables, job->rows * stride * sizeof(double));
    for (size_t i = 0; job->parts && i < job->words * stride; i++) {
        const uint64_t *start = job->part_starts + i / stride;
        composed[i] = 0;
        for (uint64_t at = start[0]; at < start[1]; at++)
            composed[i] +=
                tables[job->parts[at] * stride + i % stride] / (double)(start[1] - start[0]);
    }
    return composed;
}

w2v_loss reference_batch(const w2v_job *job, const w2v_batch *batch, const double *tables,
                         reference_result result, double *changes) {
    double *gradient = calloc((size_t)job->rows * job->stride, sizeof(double));
    double *load = calloc(job->rows, sizeof(double));
    if (!gradient || !load) abort();
    double *composed = compose(job, tables);
    w2v_loss loss = {};
    uint32_t steps = job->softmax ? w2v_round_count(job, batch) : batch->units;
    for (uint32_t step = 0; step < steps; step++) {
        unit u = {job, composed, gradient, load, .loss = loss};
        uint64_t done = (uint64_t)step * batch->units / steps;
        double rate = batch->rate - (double)done * batch->rate_fall;
        for (uint32_t index = step; index < batch->units; index += steps) {
            if (job->examples) run_example(&u, batch, index);
            for (int tile = 0; !job->examples && tile < 4; tile++) {
                run_tile(&u, batch, index, tile);
                apply(&u, job->node_base, rate, result, changes); /* each tile has its own nodes */
            }
        }
        apply(&u, 0, rate, result, changes);
        loss = u.loss;
    }
    free(composed);
    free(load);
    free(gradient);
    return loss;
}
