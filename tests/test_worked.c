/* Small steps whose answers are known by hand, through both backends. */
#include "kernels/cpu/backend.h"
#include "support.h"

enum { WORDS = 4, STRIDE = 16, OUT = WORDS };

/* Batch words are given as they lie in memory. */
typedef struct {
    w2v_job job;
    float tables[2 * WORDS][STRIDE], changes[2 * WORDS][STRIDE];
    w2v_loss loss;
} worked;

/* With a rate of 1 and no cap to speak of, the changes are minus the gradient. */
static w2v_job plain_job(int negative) {
    static const float idle[2 * WORDS];
    return (w2v_job){.dim = 3,
                     .stride = STRIDE,
                     .words = WORDS,
                     .output_base = OUT,
                     .node_base = 2 * WORDS,
                     .rows = 2 * WORDS,
                     .sampled = true,
                     .examples = true,
                     .flat = true,
                     .left = 1,
                     .right = 1,
                     .negative = negative,
                     .cap = 1e9F,
                     .input_terms = 1,
                     .in_flight = 1,
                     .busy = idle};
}

/* `words` holds the inputs, then the targets, then the noise. */
static void run_examples(const w2v_backend *backend, worked *w, uint32_t units,
                         const uint32_t *words, size_t size_bytes) {
    void *state, *memory;
    assert_ok(backend->create(&(w2v_backend_setup){&w->job, *w->tables, *w->changes, size_bytes, 1},
                              &state));
    assert_ok(backend->upload(state, 0, w->job.rows));
    assert_ok(backend->acquire(state, &memory));
    const uint32_t *inputs = memcpy(memory, words, size_bytes),
                   *targets = inputs + (size_t)units * w2v_example_width(&w->job);
    assert_ok(backend->train(state, &(w2v_batch){units, 1, 0, memory, size_bytes, targets + units,
                                                 .inputs = inputs, .targets = targets}));
    assert_ok(backend->collect(state, true, &w->loss));
    assert_ok(backend->download(state, 0, w->job.rows));
    backend->destroy(state);
}

#define RUN(backend, w, units, ...)                                                                \
    run_examples(backend, w, units, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

static void check_score(const w2v_backend *backend) {
    worked w = {plain_job(0), {[0] = {0.2F, -0.5F, 0.8F}, [OUT + 1] = {0.1F, 0.4F, -0.3F}}};
    RUN(backend, &w, 1, 0, 1);
    assert_near(exp(-w.loss.sum), 0.397, 5e-4); /* the sigmoid of -0.42 */
}

static void check_negative_sampling(const w2v_backend *backend) {
    worked w = {plain_job(1), {[0] = {1, 0}, [OUT + 1] = {2, 0}, [OUT + 2] = {-1, 0}}};
    RUN(backend, &w, 1, 0, 1, 2);
    assert_near(w.loss.sum, 0.440190, 3e-5);
    assert_near(w.changes[OUT + 1][0], 0.119203, 1e-5);
    assert_near(w.changes[OUT + 2][0], -0.268941, 1e-5);
    assert_near(w.changes[0][0], 2 * 0.119203 + 0.268941, 1e-5);
}

static void check_repeated_rows(const w2v_backend *backend) {
    worked w = {plain_job(0), {[0] = {1, 0}, [1] = {0, 1}, [OUT + 2] = {2, 0}}};
    RUN(backend, &w, 2, 0, 1, 2, 2);
    assert_near(w.changes[OUT + 2][0], 0.119203, 1e-5);
    assert_near(w.changes[OUT + 2][1], 0.5, 1e-5);
}

static void check_noise_that_is_the_context(const w2v_backend *backend) {
    worked w = {plain_job(1), {[0] = {1, 0}, [OUT + 1] = {2, 0}}};
    RUN(backend, &w, 1, 0, 1, 1);
    assert_near(w.changes[OUT + 1][0], 0.119203 - 0.880797, 1e-5); /* label 1 and label 0 */
}

static void check_all(const w2v_backend *backend) {
    check_score(backend);
    check_negative_sampling(backend);
    check_repeated_rows(backend);
    check_noise_that_is_the_context(backend);
}

TEST(cpu_gives_the_known_answers) { check_all(&w2v_backend_cpu); }

TEST(cuda_gives_the_known_answers) {
    need_gpu();
    check_all(&w2v_backend_cuda);
}

RUN_TESTS(T(cpu_gives_the_known_answers), T(cuda_gives_the_known_answers))
