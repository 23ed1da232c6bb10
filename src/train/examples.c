/* The `examples` shape: the papers' objective, with a random window and fresh noise each time. */
#include "train/shapes.h"

static size_t run_bytes(const w2v_job *job) {
    size_t examples =
        (size_t)W2V_RUN * w2v_side_reach(job->objective.targets, job->left + job->right);
    return (1 + examples * (w2v_example_width(job) + 1 + job->negative)) * sizeof(uint32_t);
}

/* How far each centre's window reaches to either side. */
typedef struct {
    int left[W2V_RUN], right[W2V_RUN];
} reaches;

/* Returns the number of the run's examples. No branch here depends on a random draw. */
static size_t draw_windows(const w2v_job *job, const w2v_shuffle *shuffle, size_t run,
                           reaches *reach) {
    const uint32_t *centres = w2v_run_centres(shuffle, run);
    int length = (int)shuffle->runs[run].length;
    w2v_stream stream = w2v_random_stream(shuffle->sampler->seed, W2V_DRAW_WINDOW,
                                          w2v_draw_epoch(shuffle), w2v_run_position(shuffle, run));
    for (int i = 0, room = w2v_reach_left(centres, job->left) - 1; i < length; i++) {
        room = centres[i] & W2V_LINE_START ? 0 : room + 1;
        reach->left[i] =
            W2V_MIN(room, w2v_shrink(job, job->left, (uint32_t)w2v_stream_draw(stream, i)));
    }
    size_t count = 0;
    for (int i = length - 1, room = w2v_reach_right(centres + i, job->right); i >= 0; i--) {
        reach->right[i] =
            W2V_MIN(room, w2v_shrink(job, job->right, (uint32_t)w2v_stream_draw(stream, i)));
        room = centres[i] & W2V_LINE_START ? 0 : room + 1;
        int contexts = reach->left[i] + reach->right[i];
        count += w2v_side_reach(job->objective.targets, contexts);
    }
    return count;
}

constexpr int STRIP = 8; /* words that are written at once, of which some may be overwritten next */

/* Whole strips, unless they would pass `end`. Returns where the next word goes. */
static inline uint32_t *write_words(uint32_t *restrict out, const uint32_t *end,
                                    const uint32_t *restrict tokens, int step, int count) {
    if (count <= STRIP && end - out >= STRIP)
        for (ptrdiff_t k = 0; k < STRIP; k++) out[k] = w2v_token_word(tokens[k * step]);
    else
        for (ptrdiff_t k = 0; k < count; k++) out[k] = w2v_token_word(tokens[k * step]);
    return out + count;
}

/* Returns the number of the run's examples. */
static size_t write_run(const w2v_job *job, const w2v_shuffle *shuffle, size_t run,
                        uint32_t *inputs, uint32_t *targets) {
    const uint32_t *centre = w2v_run_centres(shuffle, run);
    reaches reach;
    size_t count = draw_windows(job, shuffle, run, &reach), width = w2v_example_width(job);
    uint32_t *contexts = w2v_mixes_inputs(job) ? inputs : targets,
             *middles = w2v_mixes_inputs(job) ? targets : inputs;
    const uint32_t *contexts_end = contexts + count * width, *middles_end = middles + count;
    for (uint32_t i = 0; i < shuffle->runs[run].length; i++, centre++) {
        int left = reach.left[i], right = reach.right[i];
        if (left + right == 0) continue;
        contexts = write_words(contexts, contexts_end, centre - left, 1, left);
        contexts = write_words(contexts, contexts_end, centre + 1, 1, right);
        if (w2v_mixes_inputs(job)) {
            for (size_t k = left + right; k < width; k++) *contexts++ = W2V_NO_INPUT;
            *middles++ = w2v_token_word(*centre);
        } else {
            middles = write_words(middles, middles_end, centre, 0, left);
            middles = write_words(middles, middles_end, centre, 0, right);
        }
    }
    return count;
}

static void build(const w2v_plan *plan, const w2v_shuffle *shuffle, size_t first_run, size_t runs,
                  uint32_t *memory, w2v_batch *batch) {
    const w2v_job *job = &plan->job;
    uint32_t *ends = memory; /* of each run's examples */
#pragma omp parallel for num_threads(shuffle->threads) if (runs > 16)
    for (size_t r = 0; r < runs; r++)
        ends[r] = (uint32_t)draw_windows(job, shuffle, first_run + r, &(reaches){});
    for (size_t r = 1; r < runs; r++) ends[r] += ends[r - 1];

    size_t units = ends[runs - 1], width = w2v_example_width(job), negative = job->negative;
    uint32_t *inputs = ends + runs, *targets = inputs + units * width, *noise = targets + units;
#pragma omp parallel for num_threads(shuffle->threads) if (runs > 16)
    for (size_t r = 0; r < runs; r++) {
        size_t at = r ? ends[r - 1] : 0;
        size_t count = write_run(job, shuffle, first_run + r, inputs + at * width, targets + at);
        w2v_noise_draw(&plan->noise, shuffle->sampler->seed, w2v_draw_epoch(shuffle),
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
