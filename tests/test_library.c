/* The public interface, as a program uses it: the trainer, arrays, and sharing a process. */
#include "model/model.h"
#include "support.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

static w2v_trainer *start_on(const char *path, w2v_settings settings, const w2v_monitor *monitor) {
    w2v_trainer *trainer;
    assert_ok(w2v_trainer_create(&settings, monitor, &trainer));
    assert_ok(w2v_trainer_read(trainer, &(w2v_source){&path, 1}));
    return trainer;
}

static bool always_stop(const w2v_progress *progress, void *) {
    return progress->event != W2V_EVENT_EPOCH;
}

static void check_steps(const char *device) {
    write_topics("c", 60, false);
    w2v_settings settings =
        settings_from("dim=8 epochs=3 deterministic=yes subwords=2,3 device=%s", device);
    w2v_model *whole = train_on("c", settings, nullptr), *model;
    w2v_trainer *trainer = start_on("c", settings, &(w2v_monitor){always_stop});
    for (int epoch = 0; epoch < 3; epoch++) {
        assert_int_equal(w2v_trainer_epochs_left(trainer), 3 - epoch);
        assert_ok(w2v_trainer_model(trainer, &model));
        assert_false(same_tables(model, whole));
        assert_int_equal(w2v_model_epochs_trained(model), epoch);
        assert_int_equal(w2v_trainer_run(trainer, 2).code, epoch < 2 ? W2V_STOPPED : W2V_OK);
    }
    assert_true(w2v_trainer_report(trainer)->loss[2] > 0);
    assert_ok(w2v_trainer_finish(trainer, &model));
    assert_fails(w2v_trainer_run(trainer, 1), W2V_ERROR_USAGE, "ended");
    w2v_trainer_destroy(trainer);
    assert_true(same_tables(model, whole));
    w2v_model_destroy(model);
    w2v_model_destroy(whole);
}

TEST(a_run_in_steps_ends_as_a_whole_one) { check_steps("cpu"); }

TEST(cuda_runs_in_steps_too) {
    need_gpu();
    check_steps("cuda");
}

static void train_in_place(w2v_model *model, w2v_settings settings) {
    w2v_trainer *trainer;
    assert_ok(w2v_trainer_create_in_place(model, &settings, nullptr, &trainer));
    assert_ok(w2v_trainer_read(trainer, &(w2v_source){(const char *[]){"c"}, 1}));
    assert_ok(w2v_trainer_run(trainer, W2V_AUTO));
    w2v_trainer_destroy(trainer);
}

TEST(training_in_place_gives_what_a_copy_does) {
    const char *const jobs[] = {"loss=ns", "loss=ns+hs model=cbow", "subwords=2,3"};
    write_topics("c", 60, false);
    for (size_t i = 0; i < W2V_COUNT(jobs); i++) {
        w2v_settings settings = settings_from("dim=5 deterministic=yes %s", jobs[i]),
                     next = settings;
        w2v_model *model = train_on("c", settings, nullptr);
        assert_ok(w2v_model_save(model, "m.safetensors"));
        w2v_model_destroy(model);
        assert_ok(w2v_model_load("m.safetensors", &model));
        next.init_model = model;
        next.keep_vocab = true;
        const float *vectors = nullptr;
        for (int round = 0; round < 2; round++) {
            w2v_model *copy = train_on("c", next, nullptr);
            train_in_place(model, settings);
            assert_true(same_tables(model, copy));
            assert_true(round == 0 || vectors == w2v_model_vector(model, 0));
            vectors = w2v_model_vector(model, 0);
            w2v_model_destroy(copy);
        }
        assert_int_equal(w2v_model_epochs_trained(model), 15);
        w2v_model_destroy(model);
    }
}

TEST(a_pace_of_zero_holds_a_word_still) {
    w2v_model *model;
    w2v_settings settings = settings_from("dim=4");
    write_repeated("c", "oak elm ash\n", 50);
    assert_ok(w2v_model_create((w2v_words){3, "elm\0oak\0ash", 12, (uint64_t[]){9, 9, 9}},
                               &settings, &model));
    float before[] = {*vector_of(model, "elm"), *vector_of(model, "oak")};
    settings.paces = (float[]){0, 1};
    settings.pace_count = 2;
    train_in_place(model, settings);
    assert_true(*vector_of(model, "elm") == before[0] && *vector_of(model, "oak") != before[1]);
    w2v_model_destroy(model);
}

TEST(a_model_of_arrays_answers_in_batches) {
    float vectors[] = {1, 0, 9, 0, 2, 9, 1, 1, 9}, cosines[2];
    w2v_model *model;
    w2v_match best[2];
    assert_fails(w2v_model_from_arrays((w2v_words){2, "a\0a", 4}, vectors, 2, 3, &model),
                 W2V_ERROR_USAGE, "twice");
    assert_ok(w2v_model_from_arrays((w2v_words){3, "a\0b\0c", 6}, vectors, 2, 3, &model));
    const w2v_matrix matrix = {vectors, 3, 3, 2};
    assert_ok(w2v_matrix_nearest(&matrix, (float[]){0, 7, 0, 0}, 2, 1, best));
    assert_true(best[0].row == 1 && best[0].score == 1 && best[1].row == SIZE_MAX);
    w2v_model_table(model, W2V_INPUT).values[1] = 1;
    assert_ok(w2v_model_refresh(model));
    w2v_matrix_similarities(&matrix, (size_t[]){0, 0}, (size_t[]){1, 2}, 2, cosines);
    assert_near(cosines[0], M_SQRT1_2, 1e-6);
    assert_near(cosines[1], 1, 1e-6);
    assert_int_equal(w2v_model_find(model, "d", &(size_t){}).kind, W2V_FAILURE_NOT_FOUND);
    w2v_status status = w2v_model_save(model, "absent/m.bin");
    assert_true(status.kind == W2V_FAILURE_IO && status.system_error == ENOENT);
    w2v_model_destroy(model);
}

TEST(every_call_works_after_a_fork) {
    w2v_settings settings = settings_from("dim=8 threads=2");
    w2v_model_destroy(train_on(write_topics("c", 300, false), settings, nullptr));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit((int)try_training("c", settings).code);
    }
    int result;
    waitpid(child, &result, 0);
    assert_int_equal(result, 0);
}

TEST(a_host_keeps_its_blas_threads) {
    void *blas = dlopen("libopenblas.so.0", RTLD_NOW);
    require(blas, "%s", dlerror());
    int (*get)(void) = (int (*)(void))dlsym(blas, "openblas_get_num_threads");
    void (*set)(int) = (void (*)(int))dlsym(blas, "openblas_set_num_threads");
    set(3);
    int before = get();
    w2v_model_destroy(
        train_on(write_topics("c", 30, false), settings_from("dim=8 loss=softmax"), nullptr));
    assert_int_equal(get(), before);
}

TEST(products_do_not_hang_for_want_of_address_space) {
#ifdef __SANITIZE_ADDRESS__
    skip(); /* ASan needs terabytes of address space */
#endif
    assert_runs("seq 5000 | xargs >wide && w2v train wide -q --min-count 1 --epochs 1 -o wide.bin");
    for (int megabytes = 100; megabytes <= 700; megabytes += 100)
        assert_in_range(
            shell("ulimit -v %d000; timeout 60 w2v svd wide.bin --rank 20 --threads 2 -o r.bin",
                  megabytes),
            0, 1);
    assert_string_equal(read_text("err"), "");
}

TEST(a_loaded_model_outlasts_its_file) {
    w2v_model *model = train_on(write_topics("c", 30, false), settings_from("dim=8"), nullptr),
              *loaded;
    assert_ok(w2v_model_save(model, "held.safetensors"));
    assert_ok(w2v_model_load("held.safetensors", &loaded));
    WRITE("held.safetensors", "");
    assert_true(same_tables(model, loaded));
    w2v_model_destroy(loaded);
    w2v_model_destroy(model);
}

/* The name is the one that the target `m.bin` has while it is written. */
TEST(the_next_write_removes_what_a_killed_one_left) {
    assert_runs("mkdir left && echo part >left/.w2v-%016llx-0.tmp",
                (unsigned long long)XXH3_64bits("m.bin", 5));
    assert_prints("m.bin\n", "w2v convert %s -o left/m.bin && ls -A left", WRITE("v", "a 1 0.5\n"));
}

TEST(a_model_records_how_its_corpus_was_split) {
    w2v_settings reading = settings_from("tokenize=words"), training = settings_from("dim=4");
    w2v_corpus *corpus = read_corpus(write_repeated("c", "Oak, elm!\n", 9), &reading);
    w2v_model *model;
    assert_ok(w2v_train(corpus, &training, nullptr, &model, nullptr));
    assert_ptr_equal(vector_of(model, "OAK"), vector_of(model, "oak"));
    w2v_model_destroy(model);
    w2v_corpus_destroy(corpus);
}

TEST(a_report_outlasts_its_model_and_settings) {
    write_repeated("c", "oak elm\n", 9);
    for (int run = 0; run < 2; run++) {
        w2v_report report;
        w2v_settings settings = settings_from("dim=4 subwords=2,3 checkpoint=finished");
        w2v_model_destroy(train_on("c", settings, &report));
        *(char *)settings.device = *(char *)settings.subwords = 'x';
        assert_string_equal(report.settings.subwords, "2,3");
        assert_string_equal(report.settings.device, "cpu");
        w2v_report_clear(&report);
    }
}

TEST(a_link_does_not_get_round_the_lock) {
    w2v_trainer *trainer =
        start_on(write_repeated("c", "oak elm\n", 9), settings_from("checkpoint=locked"), nullptr);
    assert_exits(
        1, "another job is using",
        "mkdir links && ln -s ../locked links/k && w2v train c --checkpoint links/k -o m.bin");
    w2v_trainer_destroy(trainer);
}

/* Of the lines `a b c d`, only a new order brings `a` next to `d`. */
TEST(unordered_lines_meet_every_pair_alike) {
    batches b;
    w2v_settings settings = settings_from("unordered=yes window=1 batching=examples threads=3");
    batches_start(&b, read_corpus(write_repeated("c", "a b c d\ne f g\n", 6000), &settings),
                  settings);
    int pairs[7][7] = {};
    for (;; batches_next(&b)) {
        for (uint32_t unit = 0; unit < b.batch.units; unit++)
            pairs[b.batch.inputs[unit]][b.batch.targets[unit]]++;
        if (b.feed.place.epoch > 0) break;
    }
    for (int i = 0; i < 7; i++)
        for (int k = 0; k < 7; k++) {
            int expected = i == k || (i < 4) != (k < 4) ? 0 : i < 4 ? 3000 : 4000;
            assert_near(pairs[i][k], expected, 0.06 * expected);
        }
    batches_free(&b);
}

RUN_TESTS(T(a_run_in_steps_ends_as_a_whole_one), T(cuda_runs_in_steps_too),
          T(training_in_place_gives_what_a_copy_does), T(a_pace_of_zero_holds_a_word_still),
          T(a_model_of_arrays_answers_in_batches), T(every_call_works_after_a_fork),
          T(a_host_keeps_its_blas_threads), T(products_do_not_hang_for_want_of_address_space),
          T(a_loaded_model_outlasts_its_file), T(the_next_write_removes_what_a_killed_one_left),
          T(a_model_records_how_its_corpus_was_split), T(a_report_outlasts_its_model_and_settings),
          T(a_link_does_not_get_round_the_lock), T(unordered_lines_meet_every_pair_alike))
