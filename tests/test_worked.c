/* Small steps whose answers are known by hand, through both backends. */
#include "kernels/cpu/backend.h"
#include "support.h"

constexpr int WORDS = 4;
constexpr int STRIDE = 16;
constexpr int OUT = WORDS;

typedef struct {
    w2v_job job;
    float tables[2 * WORDS][STRIDE], changes[2 * WORDS][STRIDE];
    w2v_loss loss;
} worked;

/* With a rate of 1 and no cap to speak of, the changes are minus the gradient. */
static w2v_job plain_job(int negative) {
    static w2v_row_limit idle[2 * WORDS];
    for (int row = 0; row < 2 * WORDS; row++) idle[row].pace = 1;
    return (w2v_job){.dim = 3,
                     .objective = {W2V_CENTRES, W2V_BAND},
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
                     .limits = idle};
}

/* Returns the batch's memory, which now holds `words`. */
static void *start(const w2v_backend *backend, worked *w, const uint32_t *words, size_t size_bytes,
                   void **state) {
    void *memory;
    assert_ok(backend->create(&(w2v_backend_setup){&w->job, *w->tables, *w->changes, size_bytes, 1},
                              state));
    assert_ok(backend->upload(*state, 0, w->job.rows));
    assert_ok(backend->acquire(*state, &memory));
    return memcpy(memory, words, size_bytes);
}

static void finish(const w2v_backend *backend, worked *w, void *state, w2v_batch batch) {
    assert_ok(backend->train(state, &batch));
    assert_ok(backend->collect(state, true, &w->loss));
    assert_ok(backend->download(state, 0, w->job.rows));
    backend->destroy(state);
}

/* `words` holds the inputs, then the targets, then the noise. */
static void run_examples(const w2v_backend *backend, worked *w, uint32_t units,
                         const uint32_t *words, size_t size_bytes) {
    void *state;
    const uint32_t *inputs = start(backend, w, words, size_bytes, &state),
                   *targets = inputs + units;
    finish(backend, w, state,
           (w2v_batch){units, 1, 0, inputs, size_bytes, targets + units, .inputs = inputs,
                       .targets = targets});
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

/* Word 2 lies between words 0 and 1, and is the only centre. Words 0 and 1 are out
 * of the running. */
static void check_cbow_softmax(const w2v_backend *backend) {
    worked w = {plain_job(0),
                {[0] = {1, 0},
                 [1] = {0, 1},
                 [OUT] = {-50, -50},
                 [OUT + 1] = {-50, -50},
                 [OUT + 2] = {2, 0}}};
    w.job.objective = (w2v_objective){W2V_BAND, W2V_CENTRES};
    w.job.softmax = true;
    w.job.sampled = w.job.examples = false;
    const uint32_t words[1 + 1 + W2V_RUN + 1] = {1, W2V_LINE_START | 0, 2, 1};
    void *state, *memory = start(backend, &w, words, sizeof words, &state);
    finish(backend, &w, state,
           (w2v_batch){1, 1, 0, memory, sizeof words, memory, .tokens = (uint32_t *)memory + 1,
                       .heads = memory});
    assert_near(exp(-w.loss.sum), 0.731059, 2e-4); /* a GPU's TF32 rounds at 5e-4 */
    assert_near(w.loss.sum, 0.313262, 2e-4);
    for (int context = 0; context < 2; context++)
        assert_near(w.changes[context][0], (2 - 2 * 0.731059) / 2, 5e-4);
    assert_near(w.changes[OUT + 2][1], 0.268941 / 2, 2e-4);
    assert_near(w.changes[OUT + 3][1], -0.268941 / 2, 2e-4);
}

static void check_all(const w2v_backend *backend) {
    check_score(backend);
    check_cbow_softmax(backend);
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
