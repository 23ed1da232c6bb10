/* Whole training runs through the library. */
#include "model/model.h"
#include "support.h"

static const char *const shapes[] = {"tiles", "examples"};

/* Output rows start at zero. */
static bool has_trained(const w2v_model *model, const char *word) {
    size_t row;
    assert_ok(w2v_model_find(model, word, &row));
    return w2v_model_row(model, W2V_OUTPUT, row)[0] != 0 &&
           1 / model->inverse_lengths[row] > 1.5 / sqrt(model->dim);
}

static void check_toy_corpus(const char *device) {
    WRITE("c", "cat sat mat\ndog sat rug\ncat chased dog\n");
    for (int shape = 0; shape < 2; shape++) {
        w2v_report report;
        w2v_model *model =
            train_on("c",
                     settings_from("dim=8 window=2 epochs=100 sample=auto device=%s batching=%s",
                                   device, shapes[shape]),
                     &report);
        assert_int_equal(w2v_model_size(model), 6);
        assert_int_equal(w2v_model_dim(model), 8);
        assert_int_equal(report.centres[0], 9);
        double late_loss = 0; /* an epoch's few noise words make its loss swing */
        for (int epoch = 80; epoch < 100; epoch++) late_loss += report.loss[epoch] / 20;
        assert_true(late_loss < 0.95 * report.loss[0]);
        w2v_report_clear(&report);
        w2v_model_destroy(model);
    }
}

TEST(a_toy_corpus_really_trains) { check_toy_corpus("cpu"); }

TEST(cuda_trains_a_toy_corpus) {
    need_gpu();
    check_toy_corpus("cuda");
}

TEST(loss_is_a_mean_for_each_epoch) {
    const double base_rate_loss = 0.450561; /* the entropy of one true pair in six */
    write_repeated("c", "oak elm ash fir\n", 500);
    for (int run = 0; run < 4; run++) {
        w2v_report report;
        const char *format = "epochs=3 lr=%g threads=%d in-flight=2 batching=%s";
        w2v_model_destroy(
            train_on("c", settings_from(format, 1e-12, 1 + run % 2, shapes[run / 2]), &report));
        for (int epoch = 0; epoch < 3; epoch++)
            assert_near(report.loss[epoch], base_rate_loss, 1e-4);
        w2v_report_clear(&report);
        w2v_model_destroy(
            train_on("c", settings_from(format, 0.025, 1 + run % 2, shapes[run / 2]), &report));
        assert_true(report.loss[2] < report.loss[0] && report.loss[0] < base_rate_loss);
        w2v_report_clear(&report);
    }
}

TEST(deterministic_runs_agree_on_any_thread_count) {
    const char *const objectives[] = {"batching=tiles", "batching=examples",
                                      "model=cbow loss=ns+hs", "loss=softmax"};
    write_topics("c", 1000, false);
    for (size_t i = 0; i < W2V_COUNT(objectives); i++) {
        const char *format =
            "dim=20 epochs=2 sample=auto deterministic=yes in-flight=5 seed=%d threads=%d %s";
        w2v_model *first = train_on("c", settings_from(format, 7, 1, objectives[i]), nullptr);
        for (int threads = 2; threads <= 5; threads += 3) {
            w2v_model *again =
                train_on("c", settings_from(format, 7, threads, objectives[i]), nullptr);
            assert_true(same_tables(first, again));
            w2v_model_destroy(again);
        }
        w2v_model *other = train_on("c", settings_from(format, 8, 2, objectives[i]), nullptr);
        assert_false(same_tables(first, other));
        w2v_model_destroy(other);
        w2v_model_destroy(first);
    }
}

static void assert_all_trained(const char *path, uint64_t tokens, int threads) {
    w2v_report report;
    w2v_model *model =
        train_on(path, settings_from("dim=16 threads=%d in-flight=%d", threads, threads), &report);
    assert_int_equal(report.tokens, tokens);
    for (int epoch = 0; epoch < 5; epoch++) assert_int_equal(report.centres[epoch], tokens);
    for (size_t row = 0; row < w2v_model_size(model); row++)
        assert_true(has_trained(model, w2v_model_word(model, row)));
    w2v_report_clear(&report);
    w2v_model_destroy(model);
}

TEST(the_end_of_a_long_sentence_trains) {
    append_repeated(write_repeated("c", "oak elm ", 5000), "ash fir ", 50);
    assert_all_trained("c", 10100, 2);
}

TEST(a_one_line_corpus_trains_once_in_each_epoch) {
    WRITE("c", "");
    for (int k = 0; k < 5; k++)
        append_repeated("c", (char[]){'a', (char)('0' + k), ' ', 'b', (char)('0' + k), ' ', '\0'},
                        5000);
    for (int threads = 1; threads <= 3; threads++) assert_all_trained("c", 50000, threads);
}

TEST(no_thread_skips_an_epoch) {
    append_repeated(write_repeated("c", "oak elm\n", 500), "ash fir\n", 500);
    assert_all_trained("c", 2000, 2);

    /* At a steady rate the first epochs of a longer run are those of a shorter one. */
    float before[2] = {};
    for (int epochs = 1; epochs <= 5; epochs++) {
        w2v_model *model = train_on(
            "c",
            settings_from(
                "dim=2 threads=2 deterministic=yes in-flight=2 lr=0.01 lr-end=1 epochs=%d", epochs),
            nullptr);
        assert_memory_not_equal(vector_of(model, "ash"), before, sizeof before);
        memcpy(before, vector_of(model, "ash"), sizeof before);
        w2v_model_destroy(model);
    }
}

/* Work is shared out in runs, so short lines leave no thread idle. */
TEST(line_length_does_not_change_the_units_of_work) {
    uint32_t units[2];
    for (int layout = 0; layout < 2; layout++) {
        batches b;
        w2v_settings settings = settings_from("threads=2");
        WRITE("c", "");
        for (int line = 0; line < 40; line++) {
            append_repeated("c", layout ? "oak elm ash fir " : "oak elm ash fir\n", 250);
            append_repeated("c", "\n", 1);
        }
        batches_start(&b, read_corpus("c", &settings), settings);
        units[layout] = b.batch.units;
        batches_free(&b);
    }
    assert_int_equal(units[0], 40000 / W2V_RUN);
    assert_int_equal(units[1], 40000 / W2V_RUN);
}

static bool count_epochs(const w2v_progress *progress, void *context) {
    *(int *)context += progress->event == W2V_EVENT_EPOCH;
    return *(int *)context < 3;
}

static void check_divergence(const char *device) {
    write_repeated("c", "oak elm ash\n", 500);
    for (int shape = 0; shape < 2; shape++) {
        w2v_settings settings =
            settings_from("dim=16 lr=1e30 epochs=100 device=%s batching=%s", device, shapes[shape]);
        w2v_corpus *corpus = read_corpus("c", &settings);
        w2v_model *model;
        int epochs = 0;
        assert_fails(
            w2v_train(corpus, &settings, &(w2v_monitor){count_epochs, &epochs}, &model, nullptr),
            W2V_ERROR_DIVERGED, "diverged at a learning rate of 1e+30");
        assert_null(model);
        assert_int_equal(epochs, 0);
        w2v_corpus_destroy(corpus);
    }
}

TEST(divergence_stops_the_run_early) { check_divergence("cpu"); }

TEST(cuda_divergence_stops_the_run_early) {
    need_gpu();
    check_divergence("cuda");
}

TEST(a_monitor_can_stop_the_run) {
    w2v_settings settings = settings_from("epochs=10");
    w2v_corpus *corpus = read_corpus(write_repeated("c", "oak elm ash\n", 50), &settings);
    w2v_model *model;
    int epochs = 0;
    assert_fails(
        w2v_train(corpus, &settings, &(w2v_monitor){count_epochs, &epochs}, &model, nullptr),
        W2V_STOPPED, "stopped");
    assert_int_equal(epochs, 3);
    w2v_corpus_destroy(corpus);
}

TEST(degenerate_corpora_end_promptly) {
    assert_ok(
        try_training(write_repeated("c", "oak ", 10), settings_from("min-count=5 sample=auto")));
    assert_fails(try_training(write_repeated("c", "oak\nelm\n", 10), settings_from("dim=4")),
                 W2V_ERROR_DATA, "no line has two words");
    assert_fails(try_training(WRITE("c", "oak elm ash\n"), settings_from("sample=1e-12")),
                 W2V_ERROR_DATA, "--sample");
}

TEST(a_model_that_ends_worse_than_guessing_is_refused) {
    assert_fails(try_training(write_topics("c", 4000, false),
                              settings_from("dim=8 sample=auto epochs=1 lr=3 deterministic=yes")),
                 W2V_ERROR_DIVERGED, "worse than guessing");
}

TEST(a_climbing_loss_tightens_the_cap) {
    write_topics("c", 4000, false);
    assert_runs("w2v train c --dim 8 --epochs 30 --lr 3 --deterministic --device cpu -o m.bin");
    assert_contains(read_text("err"), "where guessing gives 0.451; halving the step cap");
    w2v_model *model;
    assert_ok(w2v_model_load("m.bin", &model));
    assert_true(topic_purity(model) > 0.95);
    w2v_model_destroy(model);
}

TEST(cuda_leaves_behind_the_tables_that_are_not_wanted) {
    need_gpu();
    w2v_settings settings =
        settings_from("dim=16 device=cuda loss=ns+hs epochs=1 deterministic=yes");
    w2v_model *whole = train_on(write_topics("c", 30, false), settings, nullptr);
    settings.vectors_only = true;
    w2v_model *bare = train_on("c", settings, nullptr);
    assert_memory_equal(w2v_model_vector(bare, 0), w2v_model_vector(whole, 0),
                        16 * sizeof(float) * w2v_model_size(whole));
    assert_null(bare->tables[W2V_OUTPUT].values);
    assert_null(bare->tables[W2V_NODES].values);
    w2v_model_destroy(bare);
    w2v_model_destroy(whole);
}

TEST(a_huge_line_is_refused_as_a_window) {
    assert_ok(try_training(write_repeated("c", "oak ", W2V_MAX_WINDOW + 1),
                           settings_from("window=line dim=4 epochs=1")));
    assert_fails(
        try_training(write_repeated("c", "oak ", W2V_MAX_WINDOW + 2), settings_from("window=line")),
        W2V_ERROR_DATA, "lines of up to 501 words");
}

/* After `oak` comes `elm` three times in four, and otherwise `ash`. */
TEST(predictions_are_the_corpus_probabilities) {
    const char *const models[] = {"loss=softmax window=0,1",
                                  "loss=hs window=0,1",
                                  "loss=ns+hs window=0,1 batching=examples",
                                  "loss=softmax model=cbow window=1,0",
                                  "loss=hs model=cbow window=1,0",
                                  "loss=ns window=0,1"};
    write_repeated("c", "oak elm\noak elm\noak elm\noak ash\nfir yew\n", 300);
    for (size_t i = 0; i < W2V_COUNT(models); i++) {
        w2v_model *model = train_on("c", settings_from("dim=8 %s", models[i]), nullptr);
        w2v_match matches[5];
        size_t found;
        bool probabilities;
        assert_ok(
            w2v_predict(model, (const char *[]){"oak"}, 1, 9, matches, &found, &probabilities));
        assert_int_equal(found, 5);
        assert_int_equal(probabilities, i + 1 < W2V_COUNT(models));
        assert_string_equal(w2v_model_word(model, matches[0].row), "elm");
        /* `elm` has 3 true pairs with `oak`, against 20 noise terms times its chance as noise. */
        double noise = 20 * pow(3, 0.75) / (pow(4, 0.75) + pow(3, 0.75) + 3);
        if (!probabilities) assert_near(matches[0].score, 3 / (3 + noise), 0.04);
        double sum = 0;
        for (size_t k = 0; k < found; k++) sum += matches[k].score;
        if (probabilities) {
            assert_near(matches[0].score, 0.75, 0.04);
            assert_near(sum, 1, 1e-6);
        }
        w2v_model_destroy(model);
    }
}

TEST(clusters_follow_the_topics) {
    w2v_model *model = train_on(write_topics("c", 2000, false),
                                settings_from("dim=16 deterministic=yes"), nullptr);
    uint32_t labels[40];
    assert_ok(w2v_cluster(model, 2, 10, labels));
    for (size_t row = 0; row < 40; row++)
        assert_int_equal(labels[row] == labels[0],
                         w2v_model_word(model, row)[0] == w2v_model_word(model, 0)[0]);
    w2v_model_destroy(model);
}

TEST(settings_from_a_program_are_checked) {
    w2v_settings good = settings_from("dim=4"), bad = good;
    w2v_corpus *corpus = read_corpus(WRITE("c", "oak elm\n"), &good);
    w2v_model *model;
    bad.dim = 1025;
    assert_fails(w2v_train(corpus, &bad, nullptr, &model, nullptr), W2V_ERROR_USAGE,
                 "from 1 to 1024");
    bad = good;
    bad.lr = NAN;
    assert_fails(w2v_train(corpus, &bad, nullptr, &model, nullptr), W2V_ERROR_USAGE, "--lr");
    w2v_corpus_destroy(corpus);
}

static void assert_finds_topics(int lines, bool runs, const char *options) {
    w2v_model *model =
        train_on(write_topics("c", lines, runs), settings_from("dim=16 %s", options), nullptr);
    require(topic_purity(model) >= 0.99, "%s: %.3f of the neighbours are in their topic", options,
            topic_purity(model));
    w2v_model_destroy(model);
}

static const char *const objectives[] = {
    "model=skipgram",     "batching=examples",      "model=cbow",   "loss=hs",
    "model=cbow loss=hs", "model=cbow combine=sum", "loss=softmax", "model=cbow loss=softmax"};

TEST(planted_topics_are_found) {
    for (size_t i = 0; i < W2V_COUNT(objectives); i++)
        assert_finds_topics(4000, false, objectives[i]);
    assert_finds_topics(4000, false, "model=cbow batching=examples loss=ns+hs");
    assert_finds_topics(4000, false, "deterministic=yes in-flight=64");
}

TEST(planted_topics_survive_long_runs_of_one_token) {
    for (size_t i = 0; i < W2V_COUNT(objectives); i++)
        assert_finds_topics(4000, true, objectives[i]);
    assert_finds_topics(4000, true, "deterministic=yes in-flight=64");
}

TEST(cuda_finds_planted_topics) {
    need_gpu();
    assert_finds_topics(4000, false, "device=cuda epochs=1 in-flight=4");
    assert_finds_topics(4000, true, "device=cuda epochs=1 in-flight=4");
    assert_finds_topics(400, false, "device=cuda epochs=1 batching=examples");
    assert_finds_topics(400, false, "device=cuda epochs=2 model=cbow loss=hs");
    assert_finds_topics(400, false, "device=cuda epochs=1 loss=softmax");
}

RUN_TESTS(T(a_climbing_loss_tightens_the_cap), T(cuda_leaves_behind_the_tables_that_are_not_wanted),
          T(a_model_that_ends_worse_than_guessing_is_refused),
          T(a_huge_line_is_refused_as_a_window), T(predictions_are_the_corpus_probabilities),
          T(clusters_follow_the_topics), T(a_toy_corpus_really_trains), T(cuda_trains_a_toy_corpus),
          T(loss_is_a_mean_for_each_epoch), T(deterministic_runs_agree_on_any_thread_count),
          T(the_end_of_a_long_sentence_trains), T(a_one_line_corpus_trains_once_in_each_epoch),
          T(no_thread_skips_an_epoch), T(line_length_does_not_change_the_units_of_work),
          T(divergence_stops_the_run_early), T(cuda_divergence_stops_the_run_early),
          T(a_monitor_can_stop_the_run), T(degenerate_corpora_end_promptly),
          T(settings_from_a_program_are_checked), T(planted_topics_are_found),
          T(planted_topics_survive_long_runs_of_one_token), T(cuda_finds_planted_topics))
