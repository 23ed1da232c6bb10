/* Computes: full softmax, as kernels/softmax.h lays it out, with the products by OpenBLAS.
 * Threads:  the vocabulary is cut into slabs by its size alone, and a thread takes a slab at a
 *           time, in blocks that stay in its cache.
 * Races:    none, and sums have a fixed order: the result is the same for any thread count.
 * Reference: tests/reference.c. */
#include "kernels/softmax.h"

#include "base/blas.h"
#include "base/memory.h"
#include "kernels/cpu/rows.h"

#include <omp.h>

constexpr int BLOCK = 512;
constexpr int MOST_SLABS = W2V_BLAS_THREADS;
constexpr int KEPT_SCORE_BYTES = 128 << 20; /* beyond it, scores are computed again and not kept */

typedef struct {
    const w2v_thread *thread;
    const w2v_job *job;
    size_t centres, blocks, slabs;
    bool keeps_scores;
    uint32_t round;
    float rate;
    w2v_round_totals totals;

    w2v_fixed *load;        /* [rows] the observed terms on each row; zero between rounds */
    float *steps;           /* [words] of the output rows */
    float *hidden;          /* [centres, hidden stride] */
    float *gradient;        /* [1 + slabs, centres, stride]: the targets' part, then each slab's */
    float *pairs, *log_sum; /* [centres] */
    w2v_exp_sum *sums;      /* [slabs, centres] */
    float *scores;          /* [blocks or threads, centres, BLOCK] */
    float *changes;         /* [threads, BLOCK, hidden stride] */
} softmax;

static void *take(char *base, size_t *used, size_t count, size_t size) {
    void *part = base ? base + *used : nullptr;
    *used += w2v_round_up(count * size, 64);
    return part;
}

/* From a null base, it only measures. */
static size_t lay_out(softmax *s, char *base, size_t threads) {
    const w2v_job *job = s->job;
    size_t used = 0, width = w2v_hidden_stride(job);
    s->centres = w2v_round_centres(job);
    s->blocks = w2v_divide_up(job->words, BLOCK);
    s->slabs = W2V_MIN(s->blocks, (size_t)MOST_SLABS);
    s->keeps_scores =
        !job->score_block && s->blocks * BLOCK * s->centres * sizeof(float) <= KEPT_SCORE_BYTES;
    s->load = take(base, &used, job->rows, sizeof(w2v_fixed));
    s->steps = take(base, &used, job->words, sizeof(float));
    s->hidden = take(base, &used, s->centres * width, sizeof(float));
    s->gradient = take(base, &used, (1 + s->slabs) * s->centres * job->stride, sizeof(float));
    s->pairs = take(base, &used, s->centres, sizeof(float));
    s->log_sum = take(base, &used, s->centres, sizeof(float));
    s->sums = take(base, &used, s->slabs * s->centres, sizeof(w2v_exp_sum));
    s->scores = take(base, &used, (s->keeps_scores ? s->blocks : threads) * s->centres * BLOCK,
                     sizeof(float));
    s->changes = take(base, &used, threads * BLOCK * width, sizeof(float));
    return used;
}

static void gather(softmax *s, w2v_loss *loss) {
    const w2v_job *job = s->job;
    s->totals = (w2v_round_totals){};
    for (size_t c = 0; c < s->centres; c++) {
        const uint32_t *token;
        w2v_centre centre = w2v_round_centre(job, s->thread->batch, s->round, c, &token);
        w2v_gathered found = w2v_softmax_gather(job, s->thread->source, &centre, token, 0, 1,
                                                s->hidden + c * w2v_hidden_stride(job),
                                                s->gradient + c * job->stride);
        for (int offset = centre.first; offset <= centre.last; offset++) {
            uint32_t word = w2v_token_word(token[offset]);
            s->load[word] += w2v_to_fixed(w2v_input_weight(job, &centre, offset) * centre.pairs);
            s->load[job->output_base + word] +=
                w2v_to_fixed(w2v_target_weight(job, &centre, offset));
        }
        s->pairs[c] = centre.pairs;
        s->totals.pairs += w2v_to_fixed(centre.pairs);
        s->totals.hidden_squares += w2v_to_fixed(found.hidden_squares);
        s->totals.target_squares += w2v_to_fixed(found.target_squares);
        loss->sum -= found.target_scores;
        loss->terms += centre.pairs;
    }
}

typedef struct {
    uint32_t first_row;
    size_t size;
    w2v_factor rows;
    float *scores;
} block;

static block block_at(const softmax *s, size_t index, bool compute) {
    const w2v_job *job = s->job;
    uint32_t row = job->output_base + (uint32_t)index * BLOCK;
    block b = {row,
               W2V_MIN(job->words - index * BLOCK, (size_t)BLOCK),
               {source_row(s->thread, row), job->stride, false},
               s->scores +
                   (s->keeps_scores ? index : (size_t)omp_get_thread_num()) * s->centres * BLOCK};
    if (compute)
        w2v_blas_multiply(s->centres, b.size, job->dim,
                          (w2v_factor){s->hidden, w2v_hidden_stride(job), false},
                          (w2v_factor){b.rows.values, job->stride, true}, 0, b.scores, BLOCK);
    return b;
}

/* Lane by lane, since Clang does not vectorise a reduction to the maximum. */
static float largest(const float *values, size_t count) {
    float most[LANES];
    for (int i = 0; i < LANES; i++) most[i] = values[0];
    for (; count >= LANES; count -= LANES, values += LANES) {
#pragma omp simd
        for (int i = 0; i < LANES; i++) most[i] = W2V_MAX(values[i], most[i]);
    }
    for (size_t i = 0; i < count; i++) most[i] = W2V_MAX(values[i], most[i]);
    for (int i = 1; i < LANES; i++) most[0] = W2V_MAX(most[i], most[0]);
    return most[0];
}

static void measure_slab(const softmax *s, size_t slab) {
    for (size_t index = slab; index < s->blocks; index += s->slabs) {
        block b = block_at(s, index, true);
        for (size_t c = 0; c < s->centres; c++) {
            const float *z = b.scores + c * BLOCK;
            float max = largest(z, b.size), sum = 0;
#pragma omp simd reduction(+ : sum)
            for (size_t v = 0; v < b.size; v++) sum += w2v_exp_negative(max - z[v]);
            w2v_exp_sum *total = &s->sums[slab * s->centres + c], part = {max, sum};
            *total = index == slab ? part : w2v_exp_sum_join(*total, part);
        }
    }
}

static void join_slabs(softmax *s, w2v_loss *loss) {
    for (size_t c = 0; c < s->centres; c++) {
        w2v_exp_sum total = s->sums[c];
        for (size_t slab = 1; slab < s->slabs; slab++)
            total = w2v_exp_sum_join(total, s->sums[slab * s->centres + c]);
        s->log_sum[c] = total.max + logf(total.sum);
        loss->sum += (double)s->pairs[c] * s->log_sum[c];
    }
}

static void expect_slab(const softmax *s, size_t slab) {
    const w2v_job *job = s->job;
    size_t width = w2v_hidden_stride(job);
    float *changes = s->changes + (size_t)omp_get_thread_num() * BLOCK * width;
    for (size_t index = slab; index < s->blocks; index += s->slabs) {
        block b = block_at(s, index, !s->keeps_scores);
        for (size_t c = 0; c < s->centres; c++) {
            float *z = b.scores + c * BLOCK, pairs = s->pairs[c], log_sum = s->log_sum[c];
#pragma omp simd
            for (size_t v = 0; v < b.size; v++)
                z[v] = -pairs * w2v_exp_negative(fabsf(log_sum - z[v]));
        }
        w2v_blas_multiply(s->centres, job->dim, b.size, (w2v_factor){b.scores, BLOCK, false},
                          b.rows, index != slab,
                          s->gradient + (1 + slab) * s->centres * job->stride, job->stride);
        w2v_blas_multiply(b.size, job->stride + 1, s->centres, (w2v_factor){b.scores, BLOCK, true},
                          (w2v_factor){s->hidden, width, false}, 0, changes, width);
        for (uint32_t v = 0, row = b.first_row; v < b.size; v++, row++) {
            float crowd = w2v_from_fixed(s->load[row]) - changes[v * width + job->stride];
            float step = s->steps[row - job->output_base] =
                w2v_softmax_step(job, &s->totals, s->rate, row, crowd);
            add_scaled(sink_row(s->thread, row), step, changes + v * width, job->stride);
            s->load[row] = 0;
        }
    }
}

static void scatter(const softmax *s) {
    const w2v_job *job = s->job;
    for (size_t c = 0; c < s->centres; c++) {
        const uint32_t *token;
        w2v_centre centre = w2v_round_centre(job, s->thread->batch, s->round, c, &token);
        for (int offset = centre.first; offset <= centre.last; offset++) {
            uint32_t word = w2v_token_word(token[offset]);
            float in = w2v_input_weight(job, &centre, offset),
                  out = w2v_target_weight(job, &centre, offset);
            if (in > 0)
                add_scaled(sink_row(s->thread, word),
                           in * w2v_softmax_step(job, &s->totals, s->rate, word,
                                                 w2v_from_fixed(s->load[word])),
                           s->gradient + c * job->stride, job->stride);
            if (out > 0)
                add_scaled(sink_row(s->thread, job->output_base + word), out * s->steps[word],
                           s->hidden + c * w2v_hidden_stride(job), job->stride);
        }
    }
    memset(s->load, 0, job->words * sizeof *s->load);
}

static void train_round(softmax *s, w2v_loss *loss, int threads) {
    size_t stride = s->job->stride;
    s->rate = w2v_round_rate(s->job, s->thread->batch, s->round);
    gather(s, loss);
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(dynamic)
        for (size_t slab = 0; slab < s->slabs; slab++) measure_slab(s, slab);
#pragma omp single
        join_slabs(s, loss);
#pragma omp for schedule(dynamic)
        for (size_t slab = 0; slab < s->slabs; slab++) expect_slab(s, slab);
#pragma omp for
        for (size_t c = 0; c < s->centres; c++)
            for (size_t slab = 1; slab <= s->slabs; slab++)
                add_scaled(s->gradient + c * stride, 1,
                           s->gradient + (slab * s->centres + c) * stride, (int)stride);
    }
    scatter(s);
}

w2v_cpu_softmax W2V_FOR_ISA(w2v_softmax);

w2v_status W2V_FOR_ISA(w2v_softmax)(w2v_thread *thread, w2v_region *memory, int threads) {
    softmax s = {thread, thread->job};
    threads =
        (int)W2V_MIN(w2v_divide_up(s.job->words, BLOCK), (size_t)W2V_MIN(threads, MOST_SLABS));
    W2V_CHECK(w2v_blas_load());
    W2V_CHECK(w2v_region_reserve(memory, lay_out(&s, nullptr, threads)));
    lay_out(&s, memory->data, threads);
    for (; s.round < w2v_round_count(s.job, thread->batch); s.round++)
        train_round(&s, &thread->loss, threads);
    return w2v_ok();
}
