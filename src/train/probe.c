#include "train/probe.h"

#include "kernels/cpu/backend.h"
#include "train/planner.h"
#include "train/terms.h"

w2v_status w2v_probe_batch(const w2v_backend *backend, w2v_backend_setup setup,
                           const w2v_plan *plan, w2v_loss *loss) {
    w2v_feed feed = {};
    w2v_batch batch;
    void *state = nullptr, *memory;
    w2v_status status;
    W2V_TRY(w2v_feed_init(&feed, plan, 1));
    setup.job = &plan->job;
    setup.batch_bytes = feed.batch_bytes;
    W2V_TRY(backend->create(&setup, &state));
    W2V_TRY(backend->upload(state, 0, plan->job.rows));
    W2V_TRY(backend->acquire(state, &memory));
    w2v_feed_next(&feed, memory, &batch);
    W2V_TRY(backend->train(state, &batch));
    W2V_TRY(backend->collect(state, true, loss));
    status = backend->download(state, 0, plan->job.rows);
done:
    backend->destroy(state);
    w2v_feed_free(&feed);
    return status;
}

static w2v_status randomize_all(const w2v_backend *backend, w2v_backend_setup setup,
                                const w2v_job *job) {
    void *state = nullptr;
    w2v_status status;
    setup.job = job;
    setup.changes = nullptr;
    setup.batch_bytes = 1;
    W2V_TRY(backend->create(&setup, &state));
    W2V_TRY(backend->randomize(state, 0, job->rows, 0x123456789));
    status = backend->download(state, 0, job->rows);
done:
    backend->destroy(state);
    return status;
}

/* |a - b| / |b| */
static double relative_error(const float *a, const float *b, size_t count) {
    double difference = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        difference += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
        size += (double)b[i] * b[i];
    }
    return sqrt(difference / size);
}

/* `memory` has room for four sets of tables. */
static w2v_status compare(int device, const w2v_plan *plan, float *memory) {
    const double tolerance = 5e-3; /* ten roundings to f16 */
    const w2v_job *job = &plan->job;
    size_t values = (size_t)job->rows * job->stride;
    w2v_backend_setup cpu = {
        .tables = memory, .changes = memory + values, .threads = 1, .isa = "plain"};
    w2v_backend_setup gpu = {.tables = memory + 2 * values,
                             .changes = memory + 3 * values,
                             .threads = 1,
                             .device = device};
    W2V_CHECK(randomize_all(&w2v_backend_cpu, cpu, job));
    W2V_CHECK(randomize_all(&w2v_backend_cuda, gpu, job));
    if (relative_error(gpu.tables, cpu.tables, values) != 0)
        return W2V_FAIL(W2V_ERROR_DEVICE,
                        "cuda:%d failed its self-check: its random numbers "
                        "differ from the CPU's",
                        device);
    /* Scores of about 1, where the sigmoid bends. */
    for (size_t i = 0; i < values; i++) cpu.tables[i] *= 1.5F * powf((float)job->dim, 0.75F);
    gpu.tables = cpu.tables;

    w2v_loss cpu_loss = {}, gpu_loss = {};
    W2V_CHECK(w2v_probe_batch(&w2v_backend_cpu, cpu, plan, &cpu_loss));
    W2V_CHECK(w2v_probe_batch(&w2v_backend_cuda, gpu, plan, &gpu_loss));
    double error = relative_error(gpu.changes, cpu.changes, values);
    double loss_error =
        fabs(gpu_loss.sum / cpu_loss.sum - 1) + fabs(gpu_loss.terms / cpu_loss.terms - 1);
    if (error < tolerance && loss_error < tolerance) return w2v_ok();
    return W2V_FAIL(W2V_ERROR_DEVICE,
                    "cuda:%d failed its self-check: its update differs from the "
                    "CPU's by %.2g and its loss by %.2g; use --device cpu",
                    device, error, loss_error);
}

w2v_status w2v_self_check(int device, const w2v_settings *settings) {
    constexpr int WORDS = 40;
    constexpr int TOKENS = 150;
    constexpr int LONGEST_LINE = 30;
    constexpr int IN_FLIGHT = 8;
    w2v_settings small = *settings;
    small.ranks = nullptr;
    small.pace_count = 0;
    small.sample = 0;
    if (small.subwords) small.subwords = "2,3"; /* its words are short */
    small.lr = 0.05;
    small.alpha = W2V_AUTO;
    w2v_corpus *corpus;
    w2v_plan plan = {};
    float *memory = nullptr;
    w2v_status status;
    W2V_TRY(w2v_corpus_generate(WORDS, TOKENS, LONGEST_LINE, 1, &corpus));
    W2V_TRY(w2v_plan_init(&plan, corpus, &small, nullptr));
    w2v_plan_set_in_flight(&plan, IN_FLIGHT);
    memory = w2v_alloc(&status, 4 * (size_t)plan.job.rows * plan.job.stride, sizeof *memory);
    if (memory) status = compare(device, &plan, memory);
done:
    free(memory);
    w2v_plan_free(&plan);
    w2v_corpus_destroy(corpus);
    return status;
}

w2v_status w2v_gpu_check(int device) {
    w2v_settings settings = w2v_settings_default();
    W2V_CHECK(w2v_self_check(device, &settings));
    settings.batching = W2V_EXAMPLES;
    return w2v_self_check(device, &settings);
}
