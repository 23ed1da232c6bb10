/* Computes: one example: dot products, sigmoid gradients, and their sums into every row.
 * Shapes:   a hidden vector from the example's input rows, against its labelled output rows.
 * Races:    Hogwild on the sink. Within an example every gradient comes from the old values.
 * Reference: tests/reference.c. */
#include "kernels/cpu/parts.h"

constexpr int MAX_TERMS = 1 + W2V_MAX_NEGATIVE + W2V_MAX_DEPTH + LANES;

typedef struct {
    float hidden[W2V_MAX_DIM] ALIGNED, gradient[W2V_MAX_DIM] ALIGNED;
    float score[MAX_TERMS] ALIGNED, label[MAX_TERMS] ALIGNED;
    uint32_t row[MAX_TERMS];
} scratch;

/* Returns a . b, and adds b's squares to `squares`. */
INLINE float dot(const float *a, const float *b, int stride, vector *squares) {
    vector product[LINE_FLOATS / LANES] = {}, square[LINE_FLOATS / LANES] = {}, sum = {};
    for (int d = 0; d < stride; d += LINE_FLOATS) {
        UNROLLED for (int v = 0; v < LINE_FLOATS / LANES; v++) {
            vector value = AT(b + d + (size_t)v * LANES);
            product[v] += AT(a + d + (size_t)v * LANES) * value;
            square[v] += value * value;
        }
    }
    UNROLLED for (int v = 0; v < LINE_FLOATS / LANES; v++) {
        sum += product[v];
        *squares += square[v];
    }
    return add_lanes(sum);
}

/* Turns the scores into gradients. */
static void differentiate(w2v_thread *thread, scratch *s, int terms) {
    float loss[LANES] = {};
    for (int first = 0; first < terms; first += LANES) {
        float *restrict score = s->score + first;
        const float *restrict label = s->label + first;
#pragma omp simd
        for (int i = 0; i < LANES; i++) {
            float weight = first + i < terms ? 1.0F : 0.0F;
            score[i] = w2v_logistic(score[i], label[i] * weight, weight, &loss[i]);
        }
    }
    thread->loss.sum += add_lanes(AT(loss));
    thread->loss.terms += terms;
}

INLINE void fetch_row(const w2v_thread *thread, uint32_t row) {
    prefetch_row(thread, row, source_row(thread, row));
}

static void train_example(w2v_thread *thread, uint32_t unit, uint32_t next) {
    const w2v_job *job = thread->job;
    scratch *s = thread->scratch;
    int stride = job->stride;
    w2v_example example = w2v_example_at(job, thread->batch, unit);
    w2v_example upcoming =
        w2v_example_at(job, thread->batch, next < thread->batch->units ? next : unit);
    fetch_row(thread, upcoming.inputs[upcoming.input_count - 1]);

    memset(s->hidden, 0, stride * sizeof(float));
    memset(s->gradient, 0, stride * sizeof(float));
    for (int k = 0; k < example.input_count; k++)
        add_word(thread, example.inputs + k, example.input_weight, s->hidden);
    vector hidden_squares = {}, output_squares = {};
    dot(s->hidden, s->hidden, stride, &hidden_squares);
    for (int term = 0; term < example.terms; term++) {
        if (term < upcoming.terms) fetch_row(thread, w2v_term_row(job, &upcoming, term));
        s->row[term] = w2v_term_row(job, &example, term);
        s->label[term] = w2v_term_label(&example, term);
        s->score[term] = dot(s->hidden, source_row(thread, s->row[term]), stride, &output_squares) +
                         w2v_term_offset(job, &example, term);
    }
    differentiate(thread, s, example.terms);

    float rate = w2v_unit_rate(thread->batch, unit);
    float hidden_length2 = add_lanes(hidden_squares);
    float output_length2 = add_lanes(output_squares) / (float)example.terms;
    for (int term = 0; term < example.terms; term++)
        add_scaled(s->gradient, s->score[term], source_row(thread, s->row[term]), stride);
    for (int term = 0; term < example.terms; term++)
        update_row(thread, s->row[term], rate, 1, hidden_length2, s->score[term], s->hidden);
    for (int k = 0; k < example.input_count; k++) {
        w2v_parts parts = w2v_parts_of(job, example.inputs + k);
        for (int p = 0; p < parts.count; p++)
            update_row(thread, parts.rows[p], rate, w2v_example_input_load(&example),
                       output_length2, example.input_weight, s->gradient);
    }
}

extern const w2v_cpu_shape W2V_FOR_ISA(w2v_examples);
const w2v_cpu_shape W2V_FOR_ISA(w2v_examples) = {train_example, sizeof(scratch)};
