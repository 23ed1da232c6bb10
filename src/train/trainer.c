/* The public trainer: it takes hold of what a run needs, reads, and trains epoch by epoch. */
#include "base/ranks.h"
#include "base/system.h"
#include "corpus/cache.h"
#include "corpus/read.h"
#include "model/inherit.h"
#include "train/planner.h"
#include "train/prepare.h"
#include "train/warm_up.h"

static w2v_status check_ranks_start_alike(const w2v_trainer *t) {
    const w2v_model *resumed = t->checkpoint.model;
    bool same;
    W2V_CHECK(w2v_ranks_compare(
        t->settings.ranks, t->checkpoint.start_hash + (resumed ? w2v_model_checksum(resumed) : 0),
        &same));
    return same ? w2v_ok()
                : W2V_BAD_DATA("its checkpoint or --init differs from rank 0's; every node must "
                               "see the same files");
}

static w2v_status take_hold(w2v_trainer *t) {
    w2v_settings *settings = &t->settings;
    w2v_checkpoint *checkpoint = &t->checkpoint;
    W2V_CHECK(w2v_settings_validate(settings));
    W2V_CHECK(w2v_checkpoint_open(checkpoint, settings));
    W2V_CHECK(w2v_start_load(&t->start, settings, &t->monitor));
    W2V_CHECK(w2v_inherit_settings(t->start.init, checkpoint->model, settings));
    W2V_CHECK(w2v_settings_copy_strings(settings, &t->strings));
    checkpoint->path = settings->checkpoint;
    if (checkpoint->path || settings->ranks) checkpoint->start_hash = w2v_start_hash(&t->start);
    w2v_status status = w2v_ok();
    t->report = (w2v_report){.settings = *settings,
                             .centres = w2v_alloc(&status, settings->epochs, sizeof(uint64_t)),
                             .loss = w2v_alloc(&status, settings->epochs, sizeof(double))};
    W2V_CHECK(status);
    if (checkpoint->model) {
        t->start.resumed = checkpoint->model;
        t->start.resumed_slows_old_words =
            json_is_true(json_object_get(checkpoint->progress, "slows_old_words"));
        W2V_CHECK(w2v_checkpoint_check_settings(checkpoint, settings));
        W2V_CHECK(w2v_checkpoint_restore(checkpoint, &t->position, &t->report));
    }
    return settings->ranks ? check_ranks_start_alike(t) : status;
}

w2v_status w2v_trainer_create(const w2v_settings *settings, const w2v_monitor *monitor,
                              w2v_trainer **out) {
    w2v_status status = w2v_ok();
    w2v_trainer *t = *out = w2v_alloc(&status, 1, sizeof *t);
    if (!t) return status;
    t->settings = *settings;
    if (monitor) t->monitor = *monitor;
    status = take_hold(t);
    if (status.code == W2V_OK) return status;
    w2v_trainer_destroy(t);
    *out = nullptr;
    return status;
}

w2v_status w2v_trainer_create_in_place(w2v_model *model, const w2v_settings *settings,
                                       const w2v_monitor *monitor, w2v_trainer **out) {
    *out = nullptr;
    if (settings->checkpoint || settings->vectors_only)
        return W2V_BAD_USAGE("training in place takes neither a checkpoint nor `vectors_only`");
    w2v_settings own = *settings;
    own.init_model = model;
    own.keep_vocab = true;
    W2V_CHECK(w2v_trainer_create(&own, monitor, out));
    (*out)->in_place = model;
    return w2v_ok();
}

void w2v_trainer_destroy(w2v_trainer *t) {
    if (!t) return;
    w2v_replicas_finish(&t->replicas, &t->feed, t->status);
    if (t->model != t->in_place) w2v_model_destroy(t->model);
    w2v_report_clear(&t->report);
    w2v_plan_free(&t->plan);
    w2v_corpus_destroy(t->own_corpus);
    w2v_start_free(&t->start);
    w2v_checkpoint_close(&t->checkpoint);
    free(t->strings);
    free(t);
}

void w2v_report_clear(w2v_report *report) {
    free(report->strings);
    free(report->loss);
    free(report->centres);
    *report = (w2v_report){};
}

/* ---- The corpus ---- */

w2v_status w2v_trainer_set_corpus(w2v_trainer *t, const w2v_corpus *corpus) {
    if (t->corpus) return W2V_BAD_USAGE("a trainer takes one corpus");
    const w2v_model *init = t->start.init;
    bool gave_the_words = init && t->start.keeps_vocab &&
                          w2v_vocab_hash(&corpus->vocab, 0) == w2v_vocab_hash(&init->vocab, 0);
    if (!gave_the_words &&
        (corpus->known_words != w2v_hash_known_words(init ? &init->vocab : nullptr) ||
         (t->start.keeps_vocab && !corpus->settings.keep_vocab)))
        return W2V_BAD_USAGE(
            "the corpus must be read with the same `init` and `keep_vocab` as it is trained with");
    if (t->checkpoint.model) W2V_CHECK(w2v_checkpoint_check_corpus(&t->checkpoint, corpus));
    w2v_corpus_hand_down(corpus, &t->settings);
    t->corpus = corpus;
    return w2v_ok();
}

const w2v_corpus *w2v_trainer_corpus(const w2v_trainer *t) { return t->corpus; }

typedef struct {
    const w2v_trainer *trainer;
    w2v_warm_up warm_up;
} reading_watch;

static bool watch_reading(const w2v_progress *progress, void *context) {
    reading_watch *watch = context;
    w2v_warm_up_offer(&watch->warm_up, progress->words);
    return w2v_notify(&watch->trainer->monitor, progress).code == W2V_OK &&
           w2v_seconds() < watch->trainer->checkpoint.deadline;
}

static w2v_status explain_stop(const w2v_trainer *t) {
    /* Slurm's signal comes before the deadline. */
    double warning_seconds = t->settings.ranks ? 180 : 0;
    if (!t->checkpoint.signature && w2v_seconds() + warning_seconds >= t->checkpoint.deadline)
        return W2V_BAD_DATA("the time limit came before the end of the corpus, and nothing is kept "
                            "of a pipe or of several ranks' reading; allow more time");
    return W2V_FAIL(W2V_STOPPED, "stopped while reading; run the same command to go on");
}

/* A finished run needs no text. */
static w2v_status take_saved_words(w2v_trainer *t) {
    w2v_status status = w2v_ok();
    t->corpus = t->own_corpus = w2v_alloc(&status, 1, sizeof *t->own_corpus);
    return t->corpus ? w2v_vocab_merge(&t->own_corpus->vocab, &t->checkpoint.model->vocab) : status;
}

w2v_status w2v_trainer_read(w2v_trainer *t, const w2v_source *source) {
    if (t->corpus) return W2V_BAD_USAGE("a trainer takes one corpus");
    w2v_checkpoint *checkpoint = &t->checkpoint;
    bool finished = w2v_checkpoint_is_finished(checkpoint);
    if (checkpoint->path)
        checkpoint->signature = w2v_reading_signature(source, &t->settings, checkpoint->start_hash);
    if (finished && w2v_checkpoint_has_same_files(checkpoint)) return take_saved_words(t);
    w2v_reading how = {t->start.init ? &t->start.init->vocab : nullptr,
                       checkpoint->signature && !finished ? checkpoint->cache : nullptr,
                       checkpoint->signature};
    reading_watch watch = {t, {&t->settings}};
    w2v_warm_up_offer(&watch.warm_up, 0);
    w2v_status status =
        w2v_read(source, &t->settings, how, &(w2v_monitor){watch_reading, &watch}, &t->own_corpus);
    w2v_warm_up_finish(&watch.warm_up);
    if (status.code == W2V_STOPPED && checkpoint->path) return explain_stop(t);
    return status.code == W2V_OK ? w2v_trainer_set_corpus(t, t->own_corpus) : status;
}

/* ---- Training ---- */

/* A stopped run can go on, unless other ranks have been told of it. */
static w2v_status get_ready(w2v_trainer *t) {
    if (t->status.code != W2V_OK && (t->status.code != W2V_STOPPED || t->settings.ranks))
        return t->status;
    if (!t->corpus) return W2V_BAD_USAGE("the trainer has no corpus yet");
    return t->model ? w2v_ok() : w2v_trainer_prepare(t);
}

static w2v_status run(w2v_trainer *t, int epochs) {
    W2V_CHECK(get_ready(t));
    int left = w2v_trainer_epochs_left(t);
    if (left == 0 || epochs == 0) return w2v_ok();
    if (t->is_fetched && t->plan.replicas == 1) W2V_CHECK(w2v_trainer_upload(t));
    return w2v_epochs_train(t,
                            t->position.place.epoch + (epochs < 0 ? left : W2V_MIN(epochs, left)));
}

w2v_status w2v_trainer_run(w2v_trainer *t, int epochs) {
    w2v_status status = run(t, epochs);
    t->report.workers = t->plan.replicas;
    t->report.merges = t->merger.count;
    t->report.merged_bytes = t->merger.bytes;
    t->report.merge_seconds = t->replicas.device.is_gpu ? NAN : t->merger.seconds;
    bool finished = status.code == W2V_OK && w2v_trainer_epochs_left(t) == 0;
    if (finished && t->checkpoint.path) w2v_cache_remove(t->checkpoint.cache);
    if (finished || (status.code != W2V_OK && (status.code != W2V_STOPPED || t->settings.ranks)))
        status = w2v_replicas_finish(&t->replicas, &t->feed, status);
    return t->status = status;
}

w2v_status w2v_trainer_model(w2v_trainer *t, w2v_model **out) {
    *out = nullptr;
    w2v_status status = get_ready(t);
    if (status.code == W2V_OK && !t->is_fetched) status = w2v_epochs_fetch(t);
    if (status.code == W2V_OK) *out = t->model;
    return t->status = status;
}

const w2v_report *w2v_trainer_report(const w2v_trainer *t) { return &t->report; }

w2v_status w2v_trainer_finish(w2v_trainer *t, w2v_model **out) {
    W2V_CHECK(w2v_replicas_finish(&t->replicas, &t->feed, w2v_trainer_model(t, out)));
    t->model = nullptr;
    t->status = W2V_BAD_USAGE("the run has been ended");
    return w2v_ok();
}

w2v_status w2v_train(const w2v_corpus *corpus, const w2v_settings *settings,
                     const w2v_monitor *monitor, w2v_model **out, w2v_report *report) {
    *out = nullptr;
    if (report) *report = (w2v_report){};
    w2v_settings completed = *settings;
    w2v_corpus_hand_down(corpus, &completed);
    w2v_trainer *t;
    w2v_status status;
    W2V_CHECK(w2v_trainer_create(&completed, monitor, &t));
    W2V_TRY(w2v_trainer_set_corpus(t, corpus));
    W2V_TRY(w2v_trainer_run(t, W2V_AUTO));
    status = w2v_trainer_finish(t, out);
done:
    w2v_status_share(&status, w2v_settings_copy_strings(&t->report.settings, &t->report.strings));
    if (report) *report = t->report;
    if (report) t->report = (w2v_report){};
    w2v_trainer_destroy(t);
    return status;
}
