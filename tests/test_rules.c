/* The rules that turn a corpus into a plan, against values worked out from their definitions. The
 * reference of the steps takes their results as given. */
#include "support.h"
#include "train/watch.h"

/* Each of `words` words stands `times` times in the corpus, `together` times in a row. */
static void write_cycle(int words, int times, int together) {
    FILE *file = fopen("c", "w");
    require(file, "cannot write the corpus");
    for (int i = 0; i < words * times; i++) fprintf(file, "w%d ", i / together % words);
    assert_int_equal(fclose(file), 0);
}

static void plan_with(batches *b, const char *options) {
    w2v_settings settings = settings_from("dim=4 %s", options);
    batches_start(b, read_corpus("c", &settings), settings);
}

#define assert_planned(field, wanted, tolerance, options)                                          \
    do {                                                                                           \
        batches b_;                                                                                \
        plan_with(&b_, options);                                                                   \
        assert_near(b_.plan.field, wanted, tolerance);                                             \
        batches_free(&b_);                                                                         \
    } while (0)

TEST(the_offset_is_minus_the_log_of_the_negatives) {
    write_cycle(20, 10, 1);
    assert_planned(job.offset, -1.609438, 1e-6, "");
    assert_planned(job.offset, -3.218876, 1e-6, "negative=25");
    assert_planned(job.offset, 0, 0, "negative=1");
    assert_planned(job.offset, 0, 0, "offset=0");
    assert_planned(job.offset, -1, 0, "offset=-1"); /* which is not "auto" */
    assert_planned(job.offset, 0, 0, "loss=hs");
}

TEST(the_default_rate_suits_the_objective_and_the_corpus) {
    write_cycle(100, 20, 1); /* 100 visits in five epochs */
    assert_planned(settings.lr, 0.05, 1e-12, "");
    assert_planned(settings.lr, 0.15, 1e-12, "model=cbow");
    assert_planned(settings.lr, 0.1, 1e-12, "model=cbow loss=hs");
    assert_planned(settings.lr, 0.025, 1e-12, "model=cbow combine=sum");
    assert_planned(settings.lr, 0.15 / 2, 1e-12, "model=cbow epochs=20");
    assert_planned(settings.lr, 0.15 * 150 / 200, 1e-9, "model=cbow epochs=10");
    assert_planned(settings.lr, 0.02 * sqrt(6), 1e-4, "model=cbow alpha=0.02");
    write_cycle(100, 1000, 1);
    assert_planned(settings.lr, 0.025, 1e-12, "");
    assert_planned(settings.lr, 0.15, 1e-12, "model=cbow");
    write_cycle(100, 20, 4); /* every centre has three of its kind in its window */
    assert_planned(settings.lr, 0.15 * 1.05 / 4, 1e-9, "model=cbow");
}

/* 1,024 equally frequent words have an entropy of 6.9315, which is 1.9804 times 3.5. */
TEST(the_cap_follows_the_curvature_and_the_vocabulary) {
    write_cycle(1024, 2, 1);
    assert_planned(job.cap, 1.9804 * 36 / 5, 1e-3, "");
    assert_planned(job.cap, 1.9804 * 676 / 25, 1e-2, "negative=25");
    assert_planned(job.cap, 1.9804 * 4, 1e-3, "offset=0");
    assert_planned(job.cap, 1.9804 * 4, 1e-3, "loss=hs");
    assert_planned(job.cap, 1.9804 * 4 * 3, 1e-3, "loss=hs lr=3");
    write_cycle(2, 100, 1);
    assert_planned(job.cap, 0.5 * 36 / 5, 1e-6, "");
}

TEST(a_step_is_the_rate_unless_the_row_is_crowded) {
    const w2v_job job = {.cap = 12};
    assert_near(w2v_step_size(&job, 0.05F, (w2v_row_limit){10, 1}, 10, 2), 0.05, 1e-8);
    assert_near(w2v_step_size(&job, 0.05F, (w2v_row_limit){10, 0.1F}, 10, 2), 0.005, 1e-8);
    assert_near(w2v_step_size(&job, 0.05F, (w2v_row_limit){390, 1}, 10, 2), 0.01, 1e-8);
}

/* Nine tiles in flight and the one at hand hold 160 centres, each with six true pairs. A word is
 * one in 16 of the centres, of the targets and of the noise, and lies four deep in the tree. */
TEST(a_row_bears_its_share_of_the_terms_in_flight) {
    write_cycle(16, 2000, 1);
    assert_planned(limits[3].busy, 960 / 16.0 * 6, 0.1, "in-flight=9");
    assert_planned(limits[16 + 3].busy, 960 / 16.0 * (1 + 5), 0.1, "in-flight=9");
    assert_planned(limits[3].busy, 160 / 16.0 * 16, 0.1, "in-flight=9 model=cbow negative=15");
    assert_planned(limits[3].busy, 960 / 16.0 * 4, 0.1, "in-flight=9 loss=hs");
    assert_planned(limits[16 + 14].busy, 960, 0.2, "in-flight=9 loss=hs"); /* the root */
    /* 2,000 tiles in each of 19 epochs allow 19 in flight, which the cap then assumes. */
    assert_planned(limits[3].busy, 2 * 960 / 16.0 * 6, 0.2, "in-flight=1 epochs=19");
}

TEST(the_sample_is_relaxed_only_for_the_typical_word) {
    write_cycle(1000, 10, 1);
    append_repeated("c", "PAD ", 90000);
    assert_planned(settings.sample, 1e-3, 0, "sample=auto");
    write_cycle(10, 1000, 1);
    assert_planned(sampler.kept, 5000, 5, "sample=auto");
    assert_planned(sampler.kept, 1100, 5, "sample=1e-3");
    assert_runs("w2v train c --dim 4 --epochs 1 -o m.bin");
    assert_contains(read_text("err"), "relaxed --sample to 0.0134");
}

static w2v_verdict watch_mean(w2v_loss_watch *watch, const batches *b, double mean) {
    return w2v_watch_loss(watch, &b->plan, (w2v_loss){mean * 1e9, 1e9});
}

TEST(a_loss_is_judged_against_the_base_rate) {
    batches b;
    write_cycle(16, 10, 1);
    plan_with(&b, "");
    assert_near(w2v_base_rate_loss(&b.plan.job), 0.450561, 1e-6); /* the entropy of 1 in 6 */
    w2v_loss_watch watch = {};
    assert_int_equal(watch_mean(&watch, &b, 0.40), W2V_LOSS_IS_SOUND);
    assert_int_equal(watch_mean(&watch, &b, 0.45), W2V_LOSS_IS_SOUND);
    assert_int_equal(watch_mean(&watch, &b, 0.50), W2V_LOSS_CLIMBS);
    assert_int_equal(watch_mean(&watch, &b, 0.48), W2V_LOSS_IS_SOUND); /* it is on its way down */
    assert_int_equal(watch_mean(&watch, &b, 0.95), W2V_LOSS_DIVERGES);
    assert_int_equal(watch_mean(&watch, &b, NAN), W2V_LOSS_DIVERGES);
    assert_true(w2v_ends_worse(&watch, &b.plan, (w2v_loss){0.46e9, 1e9}));
    assert_false(w2v_ends_worse(&watch, &b.plan, (w2v_loss){0.452e9, 1e9}));
    assert_false(w2v_ends_worse(&watch, &b.plan, (w2v_loss){0.5e3, 1e3})); /* that may be chance */
    batches_free(&b);

    plan_with(&b, "offset=0"); /* it starts at ln 2 */
    watch = (w2v_loss_watch){};
    assert_int_equal(watch_mean(&watch, &b, 0.65), W2V_LOSS_IS_SOUND);
    assert_int_equal(watch_mean(&watch, &b, 0.46), W2V_LOSS_IS_SOUND);
    assert_int_equal(watch_mean(&watch, &b, 0.50), W2V_LOSS_CLIMBS);
    batches_free(&b);
}

RUN_TESTS(T(the_offset_is_minus_the_log_of_the_negatives),
          T(the_default_rate_suits_the_objective_and_the_corpus),
          T(the_cap_follows_the_curvature_and_the_vocabulary),
          T(a_step_is_the_rate_unless_the_row_is_crowded),
          T(a_row_bears_its_share_of_the_terms_in_flight),
          T(the_sample_is_relaxed_only_for_the_typical_word),
          T(a_loss_is_judged_against_the_base_rate))
