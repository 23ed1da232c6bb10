/* Checkpoints and corpora on disk, through the library. */
#include "model/formats.h"
#include "support.h"

#include <unistd.h>

/* Stops the work at the `left`-th event of a kind. */
typedef struct {
    bool reading;
    int left;
    uint64_t words_read;
} countdown;

static bool count_down(const w2v_progress *progress, void *context) {
    countdown *c = context;
    if (progress->event == W2V_EVENT_READING) c->words_read = progress->words;
    if (progress->event == W2V_EVENT_NOTE || (progress->event == W2V_EVENT_READING) != c->reading)
        return true;
    return --c->left != 0;
}

static w2v_status run(const char *path, w2v_settings settings, countdown *stop, w2v_model **model) {
    w2v_monitor monitor = {count_down, stop ? stop : &(countdown){}};
    w2v_trainer *trainer;
    w2v_model *result = nullptr;
    w2v_status status = w2v_trainer_create(&settings, &monitor, &trainer);
    if (status.code == W2V_OK) status = w2v_trainer_read(trainer, &(w2v_source){&path, 1});
    if (status.code == W2V_OK) status = w2v_trainer_run(trainer, W2V_AUTO);
    if (status.code == W2V_OK) status = w2v_trainer_finish(trainer, &result);
    w2v_trainer_destroy(trainer);
    if (model) *model = result;
    if (!model) w2v_model_destroy(result);
    return status;
}

/* Stops after every batch, and changes the thread count each time. */
static void check_exact_resume(const char *options, int least_stops) {
    unlink("k");
    w2v_model *whole = train_on("c", settings_from("deterministic=yes %s", options), nullptr),
              *resumed = nullptr;
    int stops = 0;
    for (; !resumed; stops++) {
        countdown stop = {.left = 1};
        w2v_status status = run(
            "c",
            settings_from("deterministic=yes %s checkpoint=k threads=%d", options, 1 + stops % 3),
            &stop, &resumed);
        require(status.code == (resumed ? W2V_OK : W2V_STOPPED), "%s", status.message);
        assert_int_equal(stop.words_read > 0, stops == 0); /* the text is read once */
    }
    assert_true(stops >= least_stops);
    require(same_tables(whole, resumed), "%s", options);
    assert_int_not_equal(access("k.w2v-tokens", F_OK), 0);
    w2v_model_destroy(resumed);
    w2v_model_destroy(whole);
}

TEST(divergence_leaves_the_last_good_checkpoint) {
    const char *const job = "dim=8 epochs=30 sample=auto deterministic=yes checkpoint=diverging";
    w2v_model *model;
    write_topics("c", 4000, false);
    assert_fails(run("c", settings_from("%s lr=0.2", job), &(countdown){.left = 1}, nullptr),
                 W2V_STOPPED, "on request");
    /* A run that starts well seldom diverges, so this one is told that it began at a wild rate. */
    json_t *progress;
    w2v_output *output;
    assert_ok(w2v_model_read("diverging", (w2v_open_options){}, &model, &progress));
    json_object_set_new(model->recorded, "lr", json_real(30));
    assert_ok(w2v_output_create("diverging", &output));
    assert_ok(w2v_output_finish(output, w2v_safetensors_write(model, progress, output)));
    json_decref(progress);
    w2v_model_destroy(model);
    assert_runs("cp diverging before");
    assert_fails(run("c", settings_from("%s", job), nullptr, nullptr), W2V_ERROR_DIVERGED,
                 "rate of 30");
    assert_runs("cmp diverging before");
    assert_ok(run("c", settings_from("%s lr=0.2", job), nullptr, &model));
    assert_true(topic_purity(model) > 0.95);
    w2v_model_destroy(model);
}

TEST(a_resume_in_mid_epoch_is_exact) {
    write_topics("c", 30000, false);
    check_exact_resume("dim=4 window=1 epochs=2", 6);
    write_topics("c", 300, false);
    check_exact_resume("dim=4 epochs=4 batching=examples sample=auto", 4);
    check_exact_resume("dim=4 epochs=4 model=cbow loss=ns+hs", 4);
    check_exact_resume("dim=4 epochs=4 loss=softmax", 4);
    write_topics("c", 4000, false);
    check_exact_resume("dim=8 epochs=12 sample=auto lr=3", 12); /* the cap is halved on the way */
}

/* The shim runs warps in another order each time, as a GPU does. */
TEST(cuda_is_deterministic_for_every_objective) {
    const char *const objectives[] = {"model=skipgram",
                                      "batching=examples",
                                      "model=cbow",
                                      "loss=hs",
                                      "model=cbow loss=hs batching=examples",
                                      "loss=softmax",
                                      "model=cbow loss=softmax"};
    need_gpu();
    write_topics("c", 16, false);
    for (size_t i = 0; i < W2V_COUNT(objectives); i++) {
        char options[128];
        sprintf(options, "device=cuda dim=8 window=2 epochs=2 in-flight=2 %s", objectives[i]);
        check_exact_resume(options, 2);
    }
}

TEST(cuda_resumes_a_run_from_the_cpu) {
    need_gpu();
    write_topics("c", 200, false);
    w2v_model *model;
    assert_fails(run("c", settings_from("dim=16 epochs=3 checkpoint=moved"),
                     &(countdown){.left = 2}, nullptr),
                 W2V_STOPPED, "stopped at 66.7%");
    assert_ok(
        run("c", settings_from("dim=16 epochs=3 checkpoint=moved device=cuda"), nullptr, &model));
    assert_true(topic_purity(model) > 0.99);
    w2v_model_destroy(model);
}

TEST(only_the_same_job_resumes) {
    write_repeated("c", "oak elm ash fir\n", 100);
    assert_fails(run("c", settings_from("checkpoint=j"), &(countdown){.left = 2}, nullptr),
                 W2V_STOPPED, "run the same command");
    assert_fails(run("c", settings_from("checkpoint=j window=2 min-count=2"), nullptr, nullptr),
                 W2V_ERROR_DATA, "--min-count was 1 and is now 2, --window was 5 and is now 2");
    assert_fails(run("c", settings_from("checkpoint=j lr=0.2"), nullptr, nullptr), W2V_ERROR_DATA,
                 "lowered but not raised");
    assert_fails(run(write_repeated("c", "oak ash elm fir\n", 100), settings_from("checkpoint=j"),
                     nullptr, nullptr),
                 W2V_ERROR_DATA, "the corpus has changed");
    write_repeated("elsewhere", "oak  elm ash fir\r\n", 100);
    assert_ok(run("elsewhere", settings_from("checkpoint=j lr=0.01 dim=100"), nullptr, nullptr));

    countdown watch = {};
    assert_ok(run("elsewhere", settings_from("checkpoint=j lr=0.01"), &watch, nullptr));
    assert_true(watch.words_read == 0 && watch.left == 0); /* neither read nor trained */
    assert_fails(run("c", settings_from("checkpoint=j lr=0.01"), nullptr, nullptr), W2V_ERROR_DATA,
                 "the corpus has changed");
    assert_fails(run("elsewhere", settings_from("checkpoint=j lr=0.001"), nullptr, nullptr),
                 W2V_ERROR_DATA, "--lr was 0.01");
}

static void flip_byte(const char *path, long offset) {
    FILE *file = fopen(path, "r+");
    require(file, "cannot open %s", path);
    fseek(file, offset, offset < 0 ? SEEK_END : SEEK_SET);
    int byte = fgetc(file);
    fseek(file, -1, SEEK_CUR);
    fputc(byte ^ 1, file);
    fclose(file);
}

TEST(a_changed_starting_model_is_refused) {
    w2v_settings settings =
        settings_from("init=%s checkpoint=i", WRITE("v.txt", "1 2\noak 0.3 0.4\n"));
    assert_fails(
        run(write_repeated("c", "oak elm\n", 10), settings, &(countdown){.left = 2}, nullptr),
        W2V_STOPPED, "stopped");
    WRITE("v.txt", "1 2\noak 0.4 0.3\n");
    assert_fails(run("c", settings, nullptr, nullptr), W2V_ERROR_DATA, "the vectors of --init");
}

TEST(damage_is_never_trained_on) {
    w2v_settings settings = settings_from("deterministic=yes checkpoint=d");
    w2v_model *whole = train_on(write_topics("c", 100, false), settings_from("deterministic=yes"),
                                nullptr),
              *resumed;
    assert_fails(run("c", settings, &(countdown){.left = 2}, nullptr), W2V_STOPPED, "stopped");
    flip_byte("d", -1000);
    assert_fails(run("c", settings, nullptr, nullptr), W2V_ERROR_DATA, "checksum");
    flip_byte("d", -1000);
    flip_byte("d.w2v-tokens/tokens", 400);
    assert_ok(run("c", settings, nullptr, &resumed));
    assert_true(same_tables(whole, resumed));
    w2v_model_destroy(resumed);
    w2v_model_destroy(whole);
}

TEST(a_corpus_that_was_read_apart_resumes_too) {
    w2v_settings settings = settings_from("deterministic=yes checkpoint=apart");
    w2v_model *whole =
        train_on(write_topics("c", 100, false), settings_from("deterministic=yes"), nullptr);
    w2v_corpus *corpus = read_corpus("c", &settings);
    w2v_model *resumed;
    assert_fails(w2v_train(corpus, &settings, &(w2v_monitor){count_down, &(countdown){.left = 2}},
                           &resumed, nullptr),
                 W2V_STOPPED, "stopped at");
    assert_ok(w2v_train(corpus, &settings, nullptr, &resumed, nullptr));
    assert_true(same_tables(whole, resumed));
    w2v_model_destroy(resumed);
    w2v_model_destroy(whole);
    w2v_corpus_destroy(corpus);
}

TEST(a_checkpoint_serves_one_job_at_a_time) {
    w2v_settings settings = settings_from("checkpoint=l");
    w2v_trainer *holder;
    write_repeated("c", "oak elm\n", 10);
    assert_ok(w2v_trainer_create(&settings, nullptr, &holder));
    assert_fails(run("c", settings, nullptr, nullptr), W2V_ERROR_DATA, "another job is using");
    w2v_trainer_destroy(holder);
    assert_ok(run("c", settings, nullptr, nullptr));
}

/* 200,000 one-off IDs among 1,000 `oak` and 500 `elm`, in each of three files of 2 MB. */
static void write_shards() {
    assert_runs("mkdir -p shards && for s in 1 2 3; do awk -v s=$s 'BEGIN { for (i = 0; i < "
                "200000; i++) { printf \"id%%d-%%d \", s, i; "
                "if (i %% 200 == 0) printf \"oak \"; if (i %% 400 == 0) print \"elm\" } }' "
                ">shards/$s; done");
}

static void assert_same_corpus(const w2v_corpus *a, const w2v_corpus *b) {
    assert_int_equal(a->size, b->size);
    assert_int_equal(a->words_read, b->words_read);
    assert_int_equal(w2v_vocab_hash(&a->vocab, 0), w2v_vocab_hash(&b->vocab, 0));
    assert_memory_equal(a->stream.data, b->stream.data, a->size * sizeof(uint32_t));
}

TEST(counts_stay_exact_within_a_small_budget) {
    write_shards();
    w2v_settings roomy = settings_from("max-vocab=10000"),
                 tight = settings_from("max-vocab=10000 memory=4M threads=2");
    w2v_corpus *in_memory = read_corpus("shards", &roomy), *on_disk = read_corpus("shards", &tight);
    assert_true(on_disk->exceeds_memory && !in_memory->exceeds_memory);
    assert_int_equal(on_disk->vocab.size, 10000);
    assert_string_equal(w2v_vocab_word(&on_disk->vocab, 0), "oak");
    assert_memory_equal(on_disk->vocab.counts, ((uint64_t[]){3000, 1500, 1}), 3 * sizeof(uint64_t));
    assert_same_corpus(in_memory, on_disk);
    w2v_corpus_destroy(on_disk);
    w2v_corpus_destroy(in_memory);
}

TEST(a_corpus_on_disk_trains_to_the_same_bytes) {
    write_topics("c", 30000, false);
    w2v_model *in_memory =
        train_on("c", settings_from("dim=4 window=1 epochs=1 deterministic=yes"), nullptr);
    w2v_model *on_disk = train_on(
        "c", settings_from("dim=4 window=1 epochs=1 deterministic=yes memory=1M"), nullptr);
    assert_true(same_tables(in_memory, on_disk));
    w2v_model_destroy(on_disk);
    w2v_model_destroy(in_memory);
}

TEST(a_job_stopped_while_reading_keeps_what_it_read) {
    write_shards();
    w2v_settings plain = settings_from("min-count=2"),
                 settings = settings_from("min-count=2 checkpoint=r threads=1");
    w2v_corpus *whole = read_corpus("shards", &plain);
    w2v_trainer *resumed;
    for (int damaged = 0; damaged < 2; damaged++) {
        countdown first = {true, 4}, second = {true, -1};
        assert_fails(run("shards", settings, &first, nullptr), W2V_STOPPED,
                     "stopped while reading");
        assert_true(first.words_read > whole->words_read / 3);
        if (damaged) flip_byte("r.w2v-tokens/segments", 100);
        assert_ok(w2v_trainer_create(&settings, &(w2v_monitor){count_down, &second}, &resumed));
        assert_ok(w2v_trainer_read(resumed, &(w2v_source){(const char *[]){"shards"}, 1}));
        assert_int_equal((damaged ? 0 : first.words_read) + second.words_read,
                         whole->words_read + 1500); /* line ends too */
        assert_same_corpus(whole, w2v_trainer_corpus(resumed));
        w2v_trainer_destroy(resumed);
        assert_runs("rm -r r.w2v-tokens");
    }
    w2v_corpus_destroy(whole);
}

RUN_TESTS(T(a_corpus_that_was_read_apart_resumes_too), T(a_changed_starting_model_is_refused),
          T(divergence_leaves_the_last_good_checkpoint), T(a_resume_in_mid_epoch_is_exact),
          T(cuda_is_deterministic_for_every_objective), T(cuda_resumes_a_run_from_the_cpu),
          T(only_the_same_job_resumes), T(damage_is_never_trained_on),
          T(a_checkpoint_serves_one_job_at_a_time), T(counts_stay_exact_within_a_small_budget),
          T(a_corpus_on_disk_trains_to_the_same_bytes),
          T(a_job_stopped_while_reading_keeps_what_it_read))
