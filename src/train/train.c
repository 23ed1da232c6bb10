/* The training driver: plan, choose a device, feed it batches, watch the loss. */
#include "base/settings.h"
#include "base/system.h"
#include "model/model.h"
#include "text/cache.h"
#include "train/checkpoint.h"
#include "train/device.h"
#include "train/probe.h"
#include "train/start.h"

#include <stdio.h>

typedef struct {
    const w2v_corpus *corpus;
    const w2v_session *session;
    const w2v_settings *requested;
    const w2v_monitor *monitor;
    w2v_report *report;
    w2v_plan plan;
    w2v_device device;
    w2v_feed feed;
    w2v_model *model;
    void *state; /* the backend's */
    w2v_standing standing;
    double start, start_progress; /* of this run's training, in seconds and epochs */
    double last_save, save_seconds;
} trainer;

static w2v_status start_backend(trainer *t) {
    w2v_plan_set_in_flight(&t->plan, t->device.in_flight);
    W2V_CHECK(w2v_feed_init(&t->feed, &t->plan, t->plan.settings.threads));
    return w2v_device_start(&t->device, &t->feed, (float *)t->model->memory.data, &t->state);
}

static void stop_backend(trainer *t) {
    if (t->state) t->device.backend->destroy(t->state);
    t->state = NULL;
    w2v_feed_free(&t->feed);
    t->feed = (w2v_feed){0};
}

static w2v_status start_device(trainer *t) {
    int requested_in_flight = t->plan.settings.in_flight;
    W2V_CHECK(w2v_device_choose(&t->plan, &t->device));
    w2v_status status = start_backend(t);
    if (status.code == W2V_ERROR_DEVICE && t->device.is_gpu && *t->device.reason) {
        stop_backend(t);
        t->plan.settings.in_flight = requested_in_flight;
        W2V_CHECK(w2v_device_use_cpu(&t->plan, status.message, &t->device));
        status = start_backend(t);
    }
    W2V_CHECK(status);
    if (t->device.is_gpu) W2V_CHECK(w2v_self_check(t->device.index, &t->plan.settings));
    w2v_note(t->monitor, "training on %s with %d thread%s%s%s", t->device.name,
             t->plan.settings.threads, t->plan.settings.threads == 1 ? "" : "s",
             *t->device.reason ? ", as " : "", t->device.reason);
    return status;
}

static void copy_model(w2v_model *model, const w2v_model *from) {
    memcpy(model->vocab.counts, from->vocab.counts, model->vocab.size * sizeof(uint64_t));
    for (w2v_table_kind table = 0; table < W2V_TABLES; table++)
        for (size_t row = 0; row < model->tables[table].rows; row++)
            w2v_model_copy_row(model, from, table, row, row);
}

static w2v_status fill_tables(trainer *t) {
    const w2v_backend *backend = t->device.backend;
    const w2v_job *job = &t->plan.job;
    if (t->session->resumed) {
        copy_model(t->model, t->session->resumed);
        return backend->upload(t->state, 0, job->rows);
    }
    W2V_CHECK(backend->randomize(t->state, 0, job->words, t->plan.settings.seed));
    if (!t->session->init) return w2v_ok();
    W2V_CHECK(backend->download(t->state, 0, job->words));
    w2v_start_copy(t->corpus, t->model);
    return backend->upload(t->state, 0, job->rows);
}

static w2v_status diverged(const trainer *t, const char *sign) {
    return W2V_FAIL(W2V_ERROR_DIVERGED,
                    "training diverged at a learning rate of %g: %s; "
                    "try a lower --lr",
                    t->plan.settings.lr, sign);
}

static w2v_status collect_loss(trainer *t, uint32_t epoch, bool wait) {
    w2v_loss loss = {0};
    W2V_CHECK(t->device.backend->collect(t->state, wait, &loss));
    t->standing.epoch_loss.sum += loss.sum;
    t->standing.epoch_loss.terms += loss.terms;
    t->standing.terms += loss.terms;
    if (w2v_plan_is_sane(&t->plan, loss)) return w2v_ok();
    char sign[100];
    snprintf(sign, sizeof sign, "the loss reached %.3g in epoch %u", loss.sum / loss.terms,
             epoch + 1);
    return diverged(t, sign);
}

static double mean_loss(const w2v_loss *loss) {
    return loss->terms > 0 ? loss->sum / loss->terms : 0;
}

static w2v_status report_progress(const trainer *t, w2v_event event, uint32_t epoch) {
    int epochs = t->plan.settings.epochs;
    double progress = event == W2V_EVENT_EPOCH ? epoch + 1 : t->feed.progress;
    return w2v_notify(t->monitor,
                      &(w2v_progress){.event = event,
                                      .fraction = progress / epochs,
                                      .first_fraction = t->start_progress / epochs,
                                      .words = (uint64_t)((progress - t->start_progress) *
                                                          (double)t->report->tokens),
                                      .seconds = w2v_seconds() - t->start,
                                      .epoch = (int)epoch + 1,
                                      .epochs = epochs,
                                      .loss = mean_loss(&t->standing.epoch_loss)});
}

static w2v_status train_batch(trainer *t) {
    const w2v_backend *backend = t->device.backend;
    uint32_t epoch = t->feed.place.epoch;
    void *memory;
    w2v_batch batch;
    W2V_CHECK(backend->acquire(t->state, &memory));
    w2v_feed_next(&t->feed, memory, &batch);
    if (batch.units > 0) W2V_CHECK(backend->train(t->state, &batch));
    t->report->centres[epoch] += t->feed.centres;

    bool ends_epoch = t->feed.place.epoch != epoch;
    W2V_CHECK(collect_loss(t, epoch, ends_epoch));
    t->report->loss[epoch] = mean_loss(&t->standing.epoch_loss);
    w2v_status status =
        report_progress(t, ends_epoch ? W2V_EVENT_EPOCH : W2V_EVENT_TRAINING, epoch);
    if (ends_epoch) t->standing.epoch_loss = (w2v_loss){0};
    t->standing.place = t->feed.place;
    return status;
}

/* Brings the tables to the host, and refuses them if they are not finite. */
static w2v_status fetch_model(trainer *t) {
    size_t bad_row;
    W2V_CHECK(collect_loss(t, t->feed.place.epoch, true));
    W2V_CHECK(t->device.backend->download(t->state, 0, t->plan.job.rows));
    w2v_start_restore_frozen(t->session, t->model);
    W2V_CHECK(w2v_model_measure(t->model, t->plan.settings.threads, &bad_row));
    return bad_row == SIZE_MAX ? w2v_ok() : diverged(t, "some vectors are not finite");
}

static w2v_status save_checkpoint(trainer *t) {
    double start = w2v_seconds();
    W2V_CHECK(fetch_model(t));
    W2V_CHECK(w2v_checkpoint_save(t->model, t->corpus, t->requested, &t->standing, t->report));
    t->last_save = w2v_seconds();
    t->save_seconds = t->last_save - start;
    return w2v_ok();
}

/* Saves when one is due, or when `status` or the deadline says to stop. */
static w2v_status mind_checkpoint(trainer *t, w2v_status status) {
    double now = w2v_seconds();
    /* A limit that the allowance for the write would swallow still gets half of its time. */
    double allowance = fmin(2 * t->save_seconds, (t->session->deadline - t->start) / 2);
    bool stopping = status.code == W2V_STOPPED || now + allowance >= t->session->deadline;
    if (!stopping && now - t->last_save < t->requested->checkpoint_every) return status;
    W2V_CHECK(save_checkpoint(t));
    if (!stopping) return status;
    return W2V_FAIL(W2V_STOPPED, "stopped at %.1f%% %s; run the same command to go on from %s",
                    100 * t->feed.progress / t->plan.settings.epochs,
                    status.code == W2V_STOPPED ? "on request" : "ahead of the time limit",
                    t->requested->checkpoint);
}

static w2v_status train_all(trainer *t) {
    const double slow_disk_bytes_per_second = 100e6;
    uint32_t epochs = t->plan.settings.epochs;
    W2V_CHECK(w2v_feed_seek(&t->feed, t->standing.place));
    t->start = t->last_save = w2v_seconds();
    t->start_progress = t->feed.progress;
    t->save_seconds = (double)t->model->memory.capacity / slow_disk_bytes_per_second;
    if (t->session->resumed)
        w2v_note(t->monitor, "resuming from %s at %.1f%%", t->requested->checkpoint,
                 100 * t->start_progress / epochs);
    while (t->feed.place.epoch < epochs) {
        w2v_status status = train_batch(t);
        if (status.code != W2V_OK && status.code != W2V_STOPPED) return status;
        if (t->feed.place.epoch < epochs)
            W2V_CHECK(t->session->has_checkpoint ? mind_checkpoint(t, status) : status);
    }
    t->report->train_seconds = w2v_seconds() - t->start;
    t->report->epochs_trained = epochs - t->start_progress;
    if (t->standing.terms == 0)
        return W2V_BAD_DATA("nothing was trained: --sample %g left no line with two words; raise "
                            "it, or turn it off with 0",
                            t->plan.settings.sample);
    if (!t->session->init && t->report->loss[epochs - 1] > 1.5 * w2v_plan_guessing_loss(&t->plan))
        return diverged(t, "the last epoch's loss is far above an untrained model's");
    return t->session->has_checkpoint ? save_checkpoint(t) : fetch_model(t);
}

/* A run that has ended needs only its model. */
static w2v_status reuse_finished(trainer *t) {
    w2v_note(t->monitor, "%s holds the finished run", t->requested->checkpoint);
    snprintf(t->report->device, sizeof t->report->device, "none");
    W2V_CHECK(w2v_model_load(t->requested->checkpoint, &t->model));
    json_decref(t->model->progress);
    t->model->progress = NULL;
    w2v_status status = w2v_settings_from_json(&t->report->settings, t->model->recorded);
    t->report->settings.separator = t->requested->separator; /* the model may go first */
    return status;
}

static w2v_status prepare(trainer *t) {
    const w2v_model *resumed = t->session->resumed;
    w2v_settings settings = *t->requested;
    if (resumed && settings.lr == W2V_AUTO && settings.alpha == W2V_AUTO)
        settings.lr = resumed->settings.lr;
    if (resumed && settings.deterministic) settings.in_flight = resumed->settings.in_flight;
    W2V_CHECK(w2v_plan_init(&t->plan, t->corpus, &settings));
    if (resumed && t->plan.settings.lr > resumed->settings.lr)
        return W2V_BAD_DATA(
            "cannot resume from %s: --lr was %g and is now %g; it may be lowered but not raised",
            settings.checkpoint, resumed->settings.lr, t->plan.settings.lr);
    W2V_CHECK(w2v_plan_check_memory(&t->plan));
    W2V_CHECK(w2v_model_create(&t->corpus->vocab, &t->plan.job, &t->model));
    W2V_CHECK(start_device(t));
    W2V_CHECK(fill_tables(t));
    t->report->settings = t->plan.settings;
    memcpy(t->report->device, t->device.name, sizeof t->report->device);
    return w2v_model_record(t->model, &t->plan.settings);
}

static w2v_status run(trainer *t) {
    const w2v_settings *settings = t->requested;
    const w2v_model *resumed = t->session->resumed;
    double start = w2v_seconds();
    W2V_CHECK(w2v_settings_check(settings));
    W2V_CHECK(w2v_device_check(settings));
    if (t->session->has_checkpoint != (settings->checkpoint != NULL) ||
        (t->session->init != NULL) != (settings->init != NULL))
        return W2V_BAD_USAGE(
            "the corpus must be read with the same `checkpoint` and `init` as it is trained with");
    w2v_status status = w2v_ok();
    *t->report = (w2v_report){.settings = *settings,
                              .vocabulary = t->corpus->vocab.size,
                              .tokens = t->corpus->words_read,
                              .centres = w2v_alloc(&status, settings->epochs, sizeof(uint64_t)),
                              .loss = w2v_alloc(&status, settings->epochs, sizeof(double))};
    W2V_CHECK(status);
    if (resumed) W2V_CHECK(w2v_checkpoint_restore(resumed, &t->standing, t->report));
    if (resumed && w2v_checkpoint_is_finished(resumed)) return reuse_finished(t);
    W2V_CHECK(prepare(t));
    t->report->setup_seconds = w2v_seconds() - start;
    return train_all(t);
}

w2v_status w2v_train(const w2v_corpus *corpus, const w2v_settings *settings,
                     const w2v_monitor *monitor, w2v_model **out, w2v_report *report) {
    static const w2v_session no_session;
    w2v_report unwanted;
    trainer t = {corpus, corpus->session ? corpus->session : &no_session, settings, monitor,
                 report ? report : &unwanted};
    *t.report = (w2v_report){0};
    w2v_status status = run(&t);
    if (status.code == W2V_OK && t.session->has_checkpoint) w2v_cache_remove(t.session->cache);
    stop_backend(&t);
    w2v_plan_free(&t.plan);
    if (!report) w2v_report_clear(&unwanted);
    *out = status.code == W2V_OK ? t.model : NULL;
    if (!*out) w2v_model_destroy(t.model);
    return status;
}

void w2v_report_clear(w2v_report *report) {
    free(report->loss);
    free(report->centres);
    *report = (w2v_report){0};
}
