/* Every step of every backend against the reference, on the builder's own batches. */
#include "kernels/cpu/backend.h"
#include "steps.h"
#include "support.h"
#include "train/probe.h"

#include <sys/mman.h>

/* f16 operands round at 5e-4. tests/steps.h has the CPU's tolerances. */
constexpr double CUDA_TOLERANCE = 2e-3;
constexpr double TF32_TOLERANCE = 5e-3;
constexpr double TRADE_TOLERANCE = 1e-2;

/* With 25 words every run repeats rows and has noise words among its contexts. Lines of up to 40
 * tokens break within tiles, and 151 tokens leave a run of one tile and an odd part of another. 300
 * words give a tile more nodes than a kernel takes at once. */
static void start_case(batches *b, const char *options, const char *batching) {
    w2v_corpus *corpus;
    bool wide = strstr(options, "window=64") || strstr(options, "window=500");
    assert_ok(w2v_corpus_generate(strstr(options, "max-vocab") ? 300 : 25, 151, wide ? 300 : 40, 7,
                                  &corpus));
    batches_start(b, corpus, settings_from("%s batching=%s", options, batching));
    for (uint32_t row = 0; row < b->plan.job.rows; row += 3)
        b->plan.limits[row].pace = (float)(row % 4) / 8;
}

static const char *const cases[] = {
    "dim=1",
    "dim=8",
    "dim=50",
    "dim=100",
    "dim=128",
    "dim=300",
    "dim=1024 window=2",
    "dim=20 window=1 negative=1",
    "dim=20 window-weights=flat negative=15",
    "dim=20 window=64",
    "dim=8 window=500 negative=2",
    "dim=130 window=500 model=cbow loss=ns+hs",
    "dim=20 window=0,3",
    "dim=20 window=7,2",
    "dim=20 window=line",
    "dim=20 lr=0.001",
    "dim=20 offset=0",
    "dim=20 lr=0.9 in-flight=7",
    "dim=20 deterministic=yes",
    "dim=1 model=cbow",
    "dim=50 model=cbow",
    "dim=300 model=cbow",
    "dim=1024 model=cbow loss=ns+hs",
    "dim=20 model=cbow combine=sum",
    "dim=20 model=cbow window=64",
    "dim=20 model=cbow window=3,0",
    "dim=1 loss=hs",
    "dim=50 loss=hs",
    "dim=300 loss=hs window=2",
    "dim=20 loss=hs window=64",
    "dim=20 loss=ns+hs",
    "dim=20 loss=hs window=64 window-weights=flat max-vocab=300",
    "dim=100 model=cbow loss=hs",
    "dim=20 model=cbow loss=hs deterministic=yes",
    "dim=20 model=cbow negative=40",
    "dim=300 deterministic=yes",
    "dim=20 subwords=1,3",
    "dim=40 subwords=2,4 buckets=7 model=cbow loss=ns+hs",
    "dim=300 subwords=3,6 deterministic=yes window=2",
    "dim=200 window=10",
    "dim=400 model=cbow loss=hs",
    "dim=400 subwords=2,3 model=cbow window=2",
    "dim=20 loss=softmax deterministic=yes",
    "dim=1 loss=softmax",
    "dim=50 loss=softmax lr=0.9",
    "dim=300 model=cbow loss=softmax",
    "dim=20 model=cbow combine=sum loss=softmax window=line",
};

static void for_each_case(void (*check)(const batches *b, const char *options, const void *context),
                          const void *context) {
    for (size_t i = 0; i < 2 * W2V_COUNT(cases); i++) {
        batches b;
        start_case(&b, cases[i / 2], i % 2 ? "examples" : "tiles");
        check(&b, cases[i / 2], context);
        batches_free(&b);
    }
}

static void require_close(const batches *b, const char *options, double error, double tolerance) {
    require(error < tolerance, "%s, %s: error %.3g", options,
            b->plan.job.examples ? "examples" : "tiles", error);
}

static void check_variant(const batches *b, const char *options, const void *context) {
    const w2v_cpu_kernels *kernels = context;
    const w2v_job *job = &b->plan.job;
    if (job->softmax) return; /* it runs only as a whole backend */
    require_close(
        b, options,
        cpu_step_error(job->examples ? kernels->examples : kernels->tiles, job, &b->batch),
        strstr(kernels->name, "bf16") && !job->examples ? BF16_TOLERANCE : CPU_TOLERANCE);
}

static void check_isa(const char *name) {
    const w2v_cpu_kernels *kernels;
    if (w2v_cpu_select(name, &kernels).code != W2V_OK) skip();
    for_each_case(check_variant, kernels);
}

TEST(plain_matches_reference) { check_isa("plain"); }
TEST(avx2_matches_reference) { check_isa("avx2"); }
TEST(avx512_matches_reference) { check_isa("avx512"); }
TEST(avx512bf16_matches_reference) { check_isa("avx512bf16"); }

/* AVX-512's block shapes and shuffles, compiled for any CPU, with float and with packed products.
 */
TEST(sixteen_lanes_match_reference) {
    extern const w2v_cpu_shape w2v_tiles_wide, w2v_tiles_widebf16, w2v_examples_wide;
    for_each_case(check_variant, &(w2v_cpu_kernels){"wide", .tiles = &w2v_tiles_wide,
                                                    .examples = &w2v_examples_wide});
    for_each_case(check_variant, &(w2v_cpu_kernels){"widebf16", .tiles = &w2v_tiles_widebf16,
                                                    .examples = &w2v_examples_wide});
}

static void send_case(const batches *b, const char *, const void *context) {
    const w2v_job *job = &b->plan.job;
    if (job->softmax || job->parts) return;
    size_t leaves = job->tree ? job->words : 0;
    const void *parts[] = {job,        &b->batch,        b->batch.data, job->limits,
                           job->codes, job->path_starts, job->paths};
    size_t sizes[] = {sizeof *job,
                      sizeof b->batch,
                      b->batch.size_bytes,
                      job->rows * sizeof *job->limits,
                      leaves * sizeof(uint64_t),
                      (leaves + job->tree) * sizeof(uint64_t),
                      job->tree ? job->path_starts[leaves] * sizeof(uint32_t) : 0};
    for (size_t i = 0; i < W2V_COUNT(parts); i++) {
        fwrite(&sizes[i], sizeof(size_t), 1, (FILE *)context);
        if (sizes[i]) fwrite(parts[i], 1, sizes[i], (FILE *)context);
    }
}

TEST(neon_matches_reference) {
    const char *emulated = getenv("W2V_NEON_CHECK");
    if (!emulated || !*emulated) {
        check_isa("neon");
        check_isa("neonbf16");
        return;
    }
    FILE *file = fopen("batches", "w");
    require(file, "cannot write the batches");
    for_each_case(send_case, file);
    assert_int_equal(fclose(file), 0);
    require(shell("%s <batches", emulated) == 0, "%s", read_text("out"));
}

/* The best instruction set that works in floats throughout. */
static const char *float_isa() {
    const w2v_cpu_kernels *const *variant = w2v_cpu_variants;
    while (!(*variant)->supported() || strstr((*variant)->name, "bf16")) variant++;
    return (*variant)->name;
}

static void check_backend(const batches *b, const char *options, const void *context) {
    const w2v_job *job = &b->plan.job;
    if (context == &w2v_backend_cuda && job->examples && b->batch.units > 2000 && is_shim())
        return; /* it would take minutes there */
    size_t values = (size_t)job->rows * job->stride;
    float *tables = calloc(2 * values, sizeof(float));
    fill_tables(job, tables);
    w2v_loss loss = {};
    assert_ok(
        w2v_probe_batch(context,
                        (w2v_backend_setup){.tables = tables,
                                            .changes = tables + values,
                                            .threads = job->deterministic || job->softmax ? 3 : 1,
                                            .isa = float_isa()},
                        &b->plan, &loss));
    bool exact = context == &w2v_backend_cpu || job->examples;
    require_close(b, options,
                  error_against_reference(job, &b->batch, tables, tables + values, loss),
                  exact          ? CPU_TOLERANCE
                  : job->softmax ? TF32_TOLERANCE
                                 : CUDA_TOLERANCE);
    free(tables);
}

TEST(cpu_backend_matches_reference) { for_each_case(check_backend, &w2v_backend_cpu); }

TEST(cuda_backend_matches_reference) {
    need_gpu();
    for_each_case(check_backend, &w2v_backend_cuda);
}

/* A T4 adds one float at a time, and has the least shared memory, so its slabs are narrow. */
TEST(the_oldest_gpu_matches_reference) {
    need_gpu();
    if (!is_shim()) skip();
    setenv("W2V_SHIM_ARCH", "75", 1);
    for_each_case(check_backend, &w2v_backend_cuda);
    unsetenv("W2V_SHIM_ARCH");
}

/* 1,100 words make three blocks on the CPU, and `score_block` makes it compute each twice. */
static void check_softmax_in_blocks(const w2v_backend *backend) {
    for (int block = 0; block <= 400; block += 400) {
        batches b;
        w2v_corpus *corpus;
        assert_ok(w2v_corpus_generate(1100, 70, 40, 7, &corpus));
        batches_start(&b, corpus, settings_from("dim=8 window=2 loss=softmax in-flight=1"));
        b.plan.job.score_block = block;
        check_backend(&b, "softmax in blocks", backend);
        batches_free(&b);
    }
}

TEST(cpu_softmax_works_in_blocks) { check_softmax_in_blocks(&w2v_backend_cpu); }

TEST(cuda_softmax_works_in_blocks) {
    need_gpu();
    check_softmax_in_blocks(&w2v_backend_cuda);
}

static void check_finite_differences(const batches *b, const char *options, const void *) {
    const w2v_job *job = &b->plan.job;
    if (job->dim > 50 || job->left + job->right > 20) return;
    size_t values = (size_t)job->rows * job->stride;
    float *start = calloc(values, sizeof(float));
    double *tables = calloc(2 * values, sizeof(double)), *gradient = tables + values, h = 1e-5;
    fill_tables(job, start);
    for (size_t i = 0; i < values; i++) tables[i] = start[i];
    reference_batch(job, &b->batch, tables, REFERENCE_GRADIENT, gradient);
    for (size_t row = 0; row < job->rows; row += 4) {
        size_t i = row * job->stride + row % job->dim;
        tables[i] = start[i] + h;
        double above = reference_batch(job, &b->batch, tables, REFERENCE_GRADIENT, nullptr).sum;
        tables[i] = start[i] - h;
        double below = reference_batch(job, &b->batch, tables, REFERENCE_GRADIENT, nullptr).sum;
        tables[i] = start[i];
        require_close(b, options,
                      fabs((below - above) / (2 * h) - gradient[i]) / (1 + fabs(gradient[i])),
                      1e-4);
    }
    free(tables);
    free(start);
}

TEST(reference_passes_finite_differences) { for_each_case(check_finite_differences, nullptr); }

/* Enough runs to fill a GPU, with the widest rows and with deep trees. */
TEST(large_cuda_batches_match_reference) {
    const char *const objectives[] = {"dim=128", "dim=300 deterministic=yes", "dim=1024 model=cbow",
                                      "dim=100 loss=ns+hs subwords=3,6",
                                      "dim=300 model=cbow loss=hs"};
    need_gpu();
    if (is_shim()) skip();
    for (size_t i = 0; i < W2V_COUNT(objectives); i++) {
        batches b;
        w2v_corpus *corpus;
        assert_ok(w2v_corpus_generate(2000, 40000, 100, 7, &corpus));
        batches_start(&b, corpus, settings_from("in-flight=1024 %s", objectives[i]));
        check_backend(&b, objectives[i], &w2v_backend_cuda);
        batches_free(&b);
    }
}

TEST(cuda_passes_its_self_check) {
    need_gpu();
    for (size_t i = 0; i < W2V_COUNT(cases); i += 3) {
        w2v_settings settings = settings_from("%s", cases[i]);
        assert_ok(w2v_self_check(0, &settings));
    }
}

/* With tiny steps, the order in which two threads see each other's changes is of no account. */
static double error_of_two_threads(const batches *b) {
    const w2v_job *job = &b->plan.job;
    size_t values = (size_t)job->rows * job->stride;
    float *tables = calloc(2 * values, sizeof(float)), *changes = tables + values;
    fill_tables(job, tables);
    fill_tables(job, changes);
    w2v_loss loss = {};
    assert_ok(w2v_probe_batch(
        &w2v_backend_cpu, (w2v_backend_setup){.tables = changes, .threads = 2, .isa = float_isa()},
        &b->plan, &loss));
    for (size_t k = 0; k < values; k++) changes[k] -= tables[k];
    double error = error_against_reference(job, &b->batch, tables, changes, loss);
    free(tables);
    return error;
}

/* A trade that goes wrong does so every time. A race loses a change only now and then. */
TEST(copies_of_busy_rows_reach_the_tables) {
    const char *const objectives[] = {"loss=ns+hs", "model=cbow loss=hs", "batching=examples",
                                      "subwords=2,3 loss=hs"};
    for (size_t i = 0; i < W2V_COUNT(objectives); i++) {
        batches b;
        w2v_corpus *corpus;
        assert_ok(w2v_corpus_generate(300, 500, 40, 7, &corpus));
        batches_start(&b, corpus,
                      settings_from("dim=20 lr=2e-5 threads=2 in-flight=8 %s", objectives[i]));
        const w2v_job *job = &b.plan.job;
        assert_in_range(job->own_words, 1, job->words - 1);
        assert_true(job->own_nodes > 0 || !job->tree);
        double error = INFINITY;
        for (int attempt = 0; attempt < 50 && error >= TRADE_TOLERANCE; attempt++)
            error = error_of_two_threads(&b);
        require_close(&b, objectives[i], error, TRADE_TOLERANCE);
        batches_free(&b);
    }
}

TEST(trades_in_turn_lose_no_change) {
    const w2v_cpu_kernels *kernels;
    assert_ok(w2v_cpu_select(nullptr, &kernels));
    float row[16] = {10}, copies[2][16] = {{10}, {10}}, bases[2][16] = {{10}, {10}};
    for (int turn = 0; turn < 5; turn++) {
        copies[turn % 2][0] += (float)(1 << turn);
        kernels->trade(row, copies[turn % 2], bases[turn % 2], 16);
    }
    assert_near(row[0], 10 + 31, 0);
    assert_near(copies[0][0], 10 + 31, 0);
    assert_near(copies[1][0], 10 + 15, 0);
}

static float *untouched_floats(size_t count) {
    require(count > 0, "there is nothing to map");
    void *memory = mmap(nullptr, count * sizeof(float), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED) return memory;
    skip();
    abort();
}

/* Moves the output table of a small job past value 2^32, and trains in place. */
static void train_far_rows(const w2v_backend *backend, const batches *b, uint32_t gap,
                           float *result) {
    w2v_job job = b->plan.job;
    size_t table = (size_t)job.words * job.stride;
    job.output_base += gap;
    job.node_base = job.rows += gap;
    float *tables = untouched_floats((size_t)job.rows * job.stride);
    w2v_row_limit *limits = (w2v_row_limit *)untouched_floats(2 * (size_t)job.rows);
    float *outputs = tables + (size_t)job.output_base * job.stride;
    job.limits = limits;
    for (uint32_t word = 0; word < job.words; word++)
        limits[word].pace = limits[job.output_base + word].pace = 1;
    fill_tables(&b->plan.job, result);
    memcpy(tables, result, table * sizeof(float));
    memcpy(outputs, result + table, table * sizeof(float));

    w2v_feed feed = {};
    w2v_batch batch;
    void *state, *memory;
    assert_ok(w2v_feed_init(&feed, &b->plan, 1));
    w2v_status status =
        backend->create(&(w2v_backend_setup){&job, tables, nullptr, feed.batch_bytes, 1}, &state);
    if (strstr(status.message, "GB free")) skip();
    assert_ok(status);
    assert_ok(backend->upload(state, 0, job.words));
    assert_ok(backend->upload(state, job.output_base, job.words));
    assert_ok(backend->acquire(state, &memory));
    w2v_feed_next(&feed, memory, &batch);
    batch.units = 1; /* so that no two race */
    assert_ok(backend->train(state, &batch));
    assert_ok(backend->download(state, 0, job.words));
    assert_ok(backend->download(state, job.output_base, job.words));
    for (size_t i = 0; i < 2 * table; i++)
        result[i] = (i < table ? tables[i] : outputs[i - table]) - result[i];
    backend->destroy(state);
    w2v_feed_free(&feed);
    munmap(limits, job.rows * sizeof *limits);
    munmap(tables, (size_t)job.rows * job.stride * sizeof(float));
}

static void check_far_rows(const w2v_backend *backend) {
    for (int examples = 0; examples < 2; examples++) {
        batches b;
        start_case(&b, "dim=1024 lr=0.001", examples ? "examples" : "tiles");
        static float near[2 * 25 * 1024], far[2 * 25 * 1024];
        train_far_rows(backend, &b, 0, near);
        train_far_rows(backend, &b, 1U << 22, far);
        double difference = 0, size = 0;
        for (size_t i = 0; i < W2V_COUNT(near); i++)
            difference += fabsf(far[i] - near[i]), size += fabsf(near[i]);
        assert_true(size > 0 &&
                    difference < 0.02 * size); /* a GPU's warps may see each other's sums */
        batches_free(&b);
    }
}

TEST(cpu_reaches_values_beyond_32_bits) { check_far_rows(&w2v_backend_cpu); }

TEST(large_cuda_tables_reach_values_beyond_32_bits) {
    need_gpu();
    check_far_rows(&w2v_backend_cuda);
}

RUN_TESTS(T(reference_passes_finite_differences), T(plain_matches_reference),
          T(avx2_matches_reference), T(avx512_matches_reference), T(avx512bf16_matches_reference),
          T(sixteen_lanes_match_reference), T(neon_matches_reference),
          T(cpu_backend_matches_reference), T(cuda_backend_matches_reference),
          T(the_oldest_gpu_matches_reference), T(cpu_softmax_works_in_blocks),
          T(cuda_softmax_works_in_blocks), T(cuda_passes_its_self_check),
          T(large_cuda_batches_match_reference), T(copies_of_busy_rows_reach_the_tables),
          T(trades_in_turn_lose_no_change), T(cpu_reaches_values_beyond_32_bits),
          T(large_cuda_tables_reach_values_beyond_32_bits))
