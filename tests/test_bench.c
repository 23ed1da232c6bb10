/* The bench command's rows and files. Nothing here depends on how fast they come. */
#include "bench/trial.h"
#include "kernels/backend.h"
#include "kernels/cpu/kernels.h"
#include "support.h"

#define BENCH "w2v bench -q --tokens 2000 --max-vocab 50 --dim 8 --repeats 2 --seconds 0 "

static json_t *load_results(const char *path, json_t **document) {
    *document = json_load_file(path, 0, nullptr);
    return json_object_get(*document, "benchmarks");
}

static double number(const json_t *results, size_t row, const char *key) {
    return json_number_value(json_object_get(json_array_get(results, row), key));
}

static const char *text(const json_t *results, size_t row, const char *key) {
    return json_string_value(json_object_get(json_array_get(results, row), key));
}

TEST(every_backend_trains_the_same_batches) {
    json_t *document;
    assert_runs(BENCH "--threads 1 --in-flight 1 --window 2 --json");
    json_t *results = load_results("out", &document);
    size_t rows = json_array_size(results), first_of_shape = 0;
    int gpus;
    w2v_gpu_count(&gpus);
    size_t variants = gpus > 0;
    for (const w2v_cpu_kernels *const *variant = w2v_cpu_variants; *variant; variant++)
        variants += (*variant)->supported();
    assert_int_equal(rows, 2 * variants);
    assert_near(number(results, 0, "speed_up"), 1, 0);
    for (size_t row = 0; row < rows; row++) {
        if (strcmp(text(results, row, "batching"), text(results, first_of_shape, "batching")) != 0)
            first_of_shape = row;
        assert_near(number(results, row, "loss"), number(results, first_of_shape, "loss"), 0.01);
        assert_true(number(results, row, "loss") < 0.68);
        assert_true(number(results, row, "lowest") <= number(results, row, "words_per_second"));
        assert_true(number(results, row, "ceiling_share") > 0);
    }
    assert_string_equal(text(results, first_of_shape, "batching"), "examples");
    json_decref(document);
}

TEST(sweeps_go_to_json_and_a_chart) {
    json_t *document;
    const char *command = BENCH "--device cpu --isa plain --one-shape --sweep 'vocabulary=20, 30' "
                                "--sweep threads=2 --sweep 'separator=<' -o r.json -o r.svg";
    assert_runs("%s && %s", command, command);
    assert_contains(read_text("out"), "\nthreads=2\tcpu\tplain\ttiles\t");
    json_t *results = load_results("r.json", &document);
    assert_int_equal(json_array_size(results), 4);
    assert_near(number(results, 1, "vocabulary"), 30, 0);
    assert_near(number(results, 2, "vocabulary"), 50, 0);
    assert_near(number(results, 2, "threads"), 2, 0);
    assert_contains(read_text("r.svg"), ">separator=&#60;</text>");
    json_decref(document);
}

TEST(mistakes_are_refused_before_any_timing) {
    assert_exits(2, "did you mean 'dim'", BENCH "--sweep dim=8 --sweep dims=8");
    assert_string_equal(read_text("out"), "");
    assert_exits(2, "--dim takes", BENCH "--sweep dim=8,0");
    assert_exits(2, "dim=100,300", BENCH "--sweep dim");
    assert_exits(2, ".json or .svg", BENCH "-o r.png");
    assert_exits(1, "is not a chart", BENCH "-o %s", WRITE("logo.svg", "<svg/>"));
}

/* One line of 16 words at window 1 has 30 pairs, and each centre meets the 8 noise rows. */
TEST(work_counts_the_terms_with_a_weight) {
    batches b;
    w2v_work work = {};
    w2v_settings settings = settings_from("dim=10 window=1 negative=2");
    batches_start(&b, read_corpus(WRITE("c", "a b c d e f g h i j k l m n o p\n"), &settings),
                  settings);
    w2v_work_add(&work, &b.plan.job, &b.batch);
    assert_near(work.multiply_adds, 3 * 10 * (30 + 16 * 8), 0);
    assert_near(work.rows, 16 + 16 + 8, 0);
    batches_free(&b);
}

RUN_TESTS(T(every_backend_trains_the_same_batches), T(sweeps_go_to_json_and_a_chart),
          T(mistakes_are_refused_before_any_timing), T(work_counts_the_terms_with_a_weight))
