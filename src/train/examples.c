/* The `examples` shape: the papers' objective, with a random window and fresh noise each time. */
#include "train/shapes.h"

static size_t run_bytes(const w2v_job *job) {
    size_t examples = (size_t)W2V_RUN * (job->cbow ? 1 : job->left + job->right);
    return (1 + examples * (w2v_example_width(job) + 1 + job->negative)) * sizeof(uint32_t);
}

/* Returns the number of the run's examples, and writes them if `inputs` is given. */
static size_t write_run(const w2v_shuffle *shuffle, size_t run, uint32_t *inputs,
                        uint32_t *targets) {
    const w2v_job *job = &shuffle->plan->job;
    const uint32_t *centre = w2v_run_centres(shuffle, run);
    size_t count = 0, width = w2v_example_width(job);
    w2v_random_bits bits = {0};
    for (uint32_t i = 0; i < shuffle->runs[run].length; i++, centre++) {
        if (i % 4 == 0)
            bits = w2v_random(shuffle->plan->settings.seed, W2V_DRAW_WINDOW, shuffle->epoch,
                              w2v_run_position(shuffle, run), i);
        int left = w2v_reach_left(centre, w2v_shrink(job, job->left, bits.v[i % 4]));
        int right = w2v_reach_right(centre, w2v_shrink(job, job->right, bits.v[i % 4]));
        size_t contexts = left + right, examples = job->cbow ? contexts > 0 : contexts;
        if (inputs && contexts) {
            uint32_t *context = job->cbow ? inputs + count * width : targets + count;
            uint32_t *middle = job->cbow ? targets + count : inputs + count;
            for (int offset = -left; offset <= right; offset++)
                if (offset) *context++ = w2v_token_word(centre[offset]);
            for (size_t k = contexts; job->cbow && k < width; k++) *context++ = W2V_NO_INPUT;
            for (size_t k = 0; k < examples; k++) middle[k] = w2v_token_word(*centre);
        }
        count += examples;
    }
    return count;
}

static void build(const w2v_shuffle *shuffle, size_t first_run, size_t runs, uint32_t *memory,
                  w2v_batch *batch) {
    const w2v_plan *plan = shuffle->plan;
    const w2v_job *job = &plan->job;
    uint32_t *ends = memory; /* of each run's examples */
#pragma omp parallel for num_threads(shuffle->threads) if (runs > 16)
    for (size_t r = 0; r < runs; r++)
        ends[r] = (uint32_t)write_run(shuffle, first_run + r, NULL, NULL);
    for (size_t r = 1; r < runs; r++) ends[r] += ends[r - 1];

    size_t units = ends[runs - 1], width = w2v_example_width(job), negative = job->negative;
    uint32_t *inputs = ends + runs, *targets = inputs + units * width, *noise = targets + units;
#pragma omp parallel for num_threads(shuffle->threads) if (runs > 16)
    for (size_t r = 0; r < runs; r++) {
        size_t at = r ? ends[r - 1] : 0;
        size_t count = write_run(shuffle, first_run + r, inputs + at * width, targets + at);
        w2v_noise_draw(&plan->noise, plan->settings.seed, shuffle->epoch,
                       w2v_run_position(shuffle, first_run + r), noise + at * negative,
                       count * negative);
    }
    *batch = (w2v_batch){.units = (uint32_t)units,
                         .data = memory,
                         .size_bytes = (size_t)(noise + units * negative - memory) * sizeof *memory,
                         .noise = noise,
                         .inputs = inputs,
                         .targets = targets};
}

const w2v_shape w2v_example_shape = {run_bytes, build};
