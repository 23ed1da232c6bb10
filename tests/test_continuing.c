/* Training that starts from a model. */
#include "model/model.h"
#include "support.h"

static bool same_row(const w2v_model *a, const w2v_model *b, w2v_table_kind table,
                     const char *word) {
    size_t a_row, b_row;
    assert_ok(w2v_model_find(a, word, &a_row));
    assert_ok(w2v_model_find(b, word, &b_row));
    return memcmp((const void *)w2v_model_row(a, table, a_row),
                  (const void *)w2v_model_row(b, table, b_row), a->dim * sizeof(float)) == 0;
}

TEST(init_adds_new_words_and_keeps_old_ones) {
    w2v_model *old =
        train_on(write_repeated("c", "oak elm ash\n", 200), settings_from("dim=8"), nullptr);
    assert_ok(w2v_model_save(old, "old.safetensors"));
    w2v_model *new = train_on(write_repeated("c", "oak fir\n", 200),
                              settings_from("init=old.safetensors"), nullptr);
    assert_int_equal(w2v_model_size(new), 4);
    assert_memory_equal(new->vocab.counts, ((uint64_t[]){200, 200, 400, 200}),
                        4 * sizeof(uint64_t));
    assert_true(same_row(old, new, W2V_INPUT, "elm") && same_row(old, new, W2V_INPUT, "ash") &&
                same_row(old, new, W2V_OUTPUT, "ash"));
    assert_false(same_row(old, new, W2V_INPUT, "oak"));
    assert_true(1 / new->inverse_lengths[3] > 0.5); /* `fir` started below 0.36 */
    assert_fails(try_training("c", settings_from("init=old.safetensors dim=9")), W2V_ERROR_USAGE,
                 "has 8 dimensions");
    w2v_model_destroy(new);
    w2v_model_destroy(old);
}

TEST(init_keeps_the_tree_if_no_word_is_new) {
    w2v_report before, after;
    w2v_model *old = train_on(write_repeated("c", "oak elm\nash fir\nash fir\n", 200),
                              settings_from("dim=8 loss=hs"), &before);
    assert_ok(w2v_model_save(old, "old.safetensors"));
    write_repeated("c", "oak elm\noak elm\noak elm\nash fir\n", 5);
    w2v_model *new = train_on("c", settings_from("init=old.safetensors loss=hs epochs=1"), &after);
    assert_memory_equal(new->vocab.counts, ((uint64_t[]){405, 405, 215, 215}),
                        4 * sizeof(uint64_t));
    assert_ok(w2v_model_save(new, "new.safetensors"));
    w2v_model_destroy(new);
    assert_ok(w2v_model_load("new.safetensors", &new));
    assert_memory_equal(new->tree_counts, old->vocab.counts, 4 * sizeof(uint64_t));
    assert_true(after.loss[0] < 2 * before.loss[4]);
    w2v_report_clear(&after);
    w2v_report_clear(&before);
    w2v_model_destroy(new);
    w2v_model_destroy(old);
}

static void check_freezing(const char *device) {
    const char *const options[] = {"init=v.txt", "init=v.bin batching=examples",
                                   "init=v.txt loss=softmax"};
    w2v_model *old;
    assert_ok(w2v_model_load(WRITE("v.txt", "2 3\noak 0.5 -0.0 1e-41\nfir 0.1 0.2 0.3\n"), &old));
    assert_ok(w2v_model_save(old, "v.bin"));
    WRITE("frozen", "\xef\xbb\xbfoak\r\n\r\nyew\r\n");
    for (size_t i = 0; i < W2V_COUNT(options); i++) {
        w2v_settings settings =
            settings_from("freeze=frozen epochs=1 device=%s %s", device, options[i]);
        w2v_model *new = train_on(write_repeated("c", "oak fir\n", 200), settings, nullptr);
        assert_true(same_row(old, new, W2V_INPUT, "oak"));
        assert_false(same_row(old, new, W2V_INPUT, "fir"));
        w2v_model_destroy(new);
    }
    assert_fails(try_training("c", settings_from("freeze=frozen")), W2V_ERROR_USAGE,
                 "needs --init");
    w2v_model_destroy(old);
}

TEST(frozen_rows_keep_their_bits) { check_freezing("cpu"); }

TEST(cuda_keeps_frozen_rows) {
    need_gpu();
    check_freezing("cuda");
}

/* Restoring the row at the end would hide one that had moved in between. */
TEST(a_frozen_row_takes_steps_of_zero) {
    batches b;
    WRITE("v.txt", "2 1\noak 0.5\nfir 0.1\n");
    w2v_settings settings = settings_from("init=v.txt freeze=%s", WRITE("frozen", "fir"));
    batches_start(&b, read_corpus(WRITE("c", "oak fir\n"), &settings), settings);
    assert_true(w2v_step_size(&b.plan.job, 0.05F, b.plan.limits[0], 1, 1) > 0);
    assert_true(w2v_step_size(&b.plan.job, 0.05F, b.plan.limits[1], 1, 1) == 0);
    batches_free(&b);
}

static void save_trained(const char *corpus, const char *options) {
    w2v_model *model = train_on(corpus, settings_from("%s", options), nullptr);
    assert_ok(w2v_model_save(model, "old.safetensors"));
    w2v_model_destroy(model);
}

TEST(options_that_are_not_given_come_from_the_model) {
    write_repeated("c", "oak,elm tree,ash\n", 50);
    assert_runs("w2v train c --separator , --model cbow --window line --negative 10 --lr 0.3 -o "
                "m.safetensors && "
                "w2v train c --init m.safetensors -o m.safetensors && w2v info m.safetensors");
    const char *const facts[] = {"words\t3\n",          "model\tcbow\n", "window\tline\n",
                                 "negative\t10\n",      "offset\t-2.30", "lr\t0.15\n",
                                 "epochs_trained\t10\n"};
    for (size_t i = 0; i < W2V_COUNT(facts); i++) assert_contains(read_text("out"), facts[i]);
    assert_runs("w2v train c --init m.safetensors --model skipgram --config %s -o n.safetensors && "
                "w2v info n.safetensors",
                WRITE("five.ini", "window = 5\n"));
    assert_contains(read_text("out"), "model\tskipgram\n"); /* a default that is given counts too */
    assert_contains(read_text("out"), "window\t5\n");
    assert_exits(2, "split at --separator ','",
                 "w2v train c --init m.safetensors --separator ';' -o n.safetensors");
    assert_exits(2, "split at --separator ','",
                 "w2v train c --init m.safetensors --tokenize words -o n.safetensors");
    save_trained(write_repeated("c", "oak elm\n", 9), "dim=4");
    assert_fails(try_training("c", settings_from("init=old.safetensors tokenize=words")),
                 W2V_ERROR_USAGE, "split by --tokenize space");
}

TEST(a_program_may_set_fields_of_its_own) {
    save_trained(write_repeated("c", "oak elm\n", 9), "dim=4 model=cbow negative=2 subwords=2,3");
    w2v_settings settings = w2v_settings_default();
    settings.init = "old.safetensors";
    settings.negative = 7;
    w2v_report report;
    w2v_model_destroy(train_on("c", settings, &report));
    assert_int_equal(report.settings.model, W2V_CBOW);
    assert_int_equal(report.settings.negative, 7);
    assert_near(report.settings.offset, -M_LN2,
                1e-12); /* the output weights were trained with it */
    assert_string_equal(report.settings.subwords, "2,3"); /* it outlives the model and the corpus */
    w2v_report_clear(&report);
}

TEST(random_draws_go_on_from_the_last_training) {
    w2v_report whole, second;
    w2v_model_destroy(
        train_on(write_topics("c", 300, false), settings_from("sample=1e-3 epochs=2"), &whole));
    save_trained("c", "sample=1e-3 epochs=1");
    w2v_model_destroy(train_on("c", settings_from("sample=1e-3 init=old.safetensors"), &second));
    assert_int_not_equal(whole.centres[0], whole.centres[1]);
    assert_int_equal(second.centres[0], whole.centres[1]);
    w2v_report_clear(&second);
    w2v_report_clear(&whole);
}

TEST(counts_add_up_when_the_tree_is_built_anew) {
    save_trained(write_repeated("c", "oak elm\n", 9), "loss=hs");
    w2v_model *model = train_on(write_repeated("c", "oak fir\n", 5),
                                settings_from("init=old.safetensors"), nullptr);
    assert_string_equal(w2v_model_word(model, 1), "oak");
    assert_memory_equal(model->vocab.counts, ((uint64_t[]){9, 14, 5}), 3 * sizeof(uint64_t));
    assert_memory_equal(w2v_model_tree_counts(model), model->vocab.counts, 3 * sizeof(uint64_t));
    w2v_model_destroy(model);
}

/* The paces of the input rows of `elm`, `oak` and `fir`, and of the output row of `oak`. */
static void check_paces(const char *options, const double wanted[4]) {
    batches b;
    w2v_settings settings = settings_from("%s", options);
    batches_start(&b, read_corpus("new", &settings), settings);
    const uint32_t rows[] = {0, 1, 2, b.plan.job.output_base + 1};
    for (int i = 0; i < 4; i++) assert_near(b.plan.limits[rows[i]].pace, wanted[i], 1e-6);
    batches_free(&b);
}

TEST(old_words_move_by_their_share_of_new_evidence) {
    save_trained(write_repeated("c", "oak elm\n", 30), "dim=4");
    write_repeated("new", "oak fir\n", 10);
    check_paces("init=old.safetensors", (double[]){0, 0.25, 1, 0.25});
    check_paces("init=old.safetensors lr=0.05", (double[]){1, 1, 1, 1});
    /* Bare vectors have no output weights to keep, and their last word is taken for five uses. */
    assert_runs("w2v convert old.safetensors -o old.bin");
    check_paces("init=old.bin", (double[]){0, 10 / 15.0, 1, 1});
}

TEST(guessed_counts_outlast_a_first_continuation) {
    save_trained(write_repeated("c", "oak oak elm\n", 30), "dim=4");
    write_repeated("new", "oak fir\n", 5);
    assert_runs("w2v convert old.safetensors -o old.bin && "
                "w2v train new --init old.bin -o next.safetensors");
    /* The first of three words is taken for 15 uses, and not for the 5 that were counted. */
    check_paces("init=next.safetensors", (double[]){5 / 20.0, 0, 0.5, 0});
}

TEST(automatic_choices_are_made_anew) {
    write_repeated("toy", "oak elm\n", 5);
    write_repeated("c", "oak elm\n", 500);
    assert_runs("w2v train toy --dim 4 -o m.safetensors && w2v train c --init m.safetensors "
                "--window line -o n.safetensors && w2v info n.safetensors");
    assert_contains(read_text("out"), "sample\t0.067");
    assert_contains(read_text("out"), "window_weights\tflat\n");
}

TEST(words_that_the_corpus_lacks_are_counted) {
    write_repeated("c", "oak elm\n", 9);
    assert_runs("w2v train c --vocab %s -o m.bin", WRITE("v", "oak 9\nelm 9\nfir 8\nyew 7\n"));
    assert_contains(read_text("err"), "the corpus lacks 2 of the words of v");
}

RUN_TESTS(T(init_adds_new_words_and_keeps_old_ones), T(init_keeps_the_tree_if_no_word_is_new),
          T(frozen_rows_keep_their_bits), T(cuda_keeps_frozen_rows),
          T(a_frozen_row_takes_steps_of_zero), T(options_that_are_not_given_come_from_the_model),
          T(a_program_may_set_fields_of_its_own), T(random_draws_go_on_from_the_last_training),
          T(counts_add_up_when_the_tree_is_built_anew),
          T(old_words_move_by_their_share_of_new_evidence),
          T(guessed_counts_outlast_a_first_continuation), T(automatic_choices_are_made_anew),
          T(words_that_the_corpus_lacks_are_counted))
