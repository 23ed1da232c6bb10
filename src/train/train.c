/* The training driver: plan, choose a device, feed it batches, watch the loss. */
#include "base/settings.h"
#include "base/system.h"
#include "model/model.h"
#include "train/device.h"
#include "train/probe.h"

#include <stdio.h>

typedef struct {
    const w2v_monitor *monitor;
    w2v_report *report;
    w2v_plan plan;
    w2v_device device;
    w2v_feed feed;
    w2v_model *model;
    void *state; /* the backend's */
    double start;
    w2v_loss epoch_loss;
    double terms; /* trained so far */
} trainer;

static w2v_status start_backend(trainer *t) {
    w2v_plan_set_in_flight(&t->plan, t->device.in_flight);
    W2V_CHECK(w2v_feed_init(&t->feed, &t->plan, t->plan.settings.threads));
    w2v_backend_setup setup = {.job = &t->plan.job,
                               .tables = (float *)t->model->memory.data,
                               .batch_bytes = t->feed.batch_bytes,
                               .threads = t->plan.settings.threads,
                               .device = t->device.index,
                               .isa = t->plan.settings.isa};
    return t->device.backend->create(&setup, &t->state);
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
    if (status.code == W2V_ERROR_DEVICE && t->device.is_gpu &&
        w2v_device_is_automatic(&t->plan.settings)) {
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
    return t->device.backend->randomize(t->state, 0, t->plan.job.words, t->plan.settings.seed);
}

static w2v_status diverged(const trainer *t, const char *sign) {
    return W2V_FAIL(W2V_ERROR_DIVERGED,
                    "training diverged at a learning rate of %g: %s; "
                    "try a lower --lr",
                    t->plan.settings.lr, sign);
}

/* An untrained model guesses evenly. One that does many times worse will not come back. */
static w2v_status collect_loss(trainer *t, uint32_t epoch, bool wait) {
    double guessing = t->plan.job.softmax ? log(t->plan.job.words + 1.0) : M_LN2;
    w2v_loss loss = {0};
    W2V_CHECK(t->device.backend->collect(t->state, wait, &loss));
    t->epoch_loss.sum += loss.sum;
    t->epoch_loss.terms += loss.terms;
    t->terms += loss.terms;
    if (loss.sum <= 8 * guessing * (loss.terms + 1)) return w2v_ok();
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
                                      .words = (uint64_t)(progress * (double)t->report->tokens),
                                      .seconds = w2v_seconds() - t->start,
                                      .epoch = (int)epoch + 1,
                                      .epochs = epochs,
                                      .loss = mean_loss(&t->epoch_loss)});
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
    t->report->loss[epoch] = mean_loss(&t->epoch_loss);
    w2v_status status =
        report_progress(t, ends_epoch ? W2V_EVENT_EPOCH : W2V_EVENT_TRAINING, epoch);
    if (ends_epoch) t->epoch_loss = (w2v_loss){0};
    return status;
}

static w2v_status run(trainer *t, const w2v_corpus *corpus, w2v_settings settings) {
    w2v_report *report = t->report;
    double start = w2v_seconds();
    W2V_CHECK(w2v_settings_check(&settings));
    W2V_CHECK(w2v_device_check(&settings));
    settings.threads = w2v_threads(settings.threads);
    w2v_status status = w2v_ok();
    *report = (w2v_report){.vocabulary = corpus->vocab.size,
                           .tokens = corpus->words_read,
                           .centres = w2v_alloc(&status, settings.epochs, sizeof(uint64_t)),
                           .loss = w2v_alloc(&status, settings.epochs, sizeof(double))};
    W2V_CHECK(status);
    W2V_CHECK(w2v_plan_init(&t->plan, corpus, &settings));
    W2V_CHECK(w2v_model_create(&corpus->vocab, &t->plan.job, &t->model));
    W2V_CHECK(start_device(t));
    W2V_CHECK(w2v_model_record(t->model, &t->plan.settings));
    report->settings = t->plan.settings;
    memcpy(report->device, t->device.name, sizeof report->device);

    t->start = w2v_seconds();
    report->setup_seconds = t->start - start;
    while (t->feed.place.epoch < (uint32_t)settings.epochs) W2V_CHECK(train_batch(t));
    report->train_seconds = w2v_seconds() - t->start;

    if (t->terms == 0)
        return W2V_BAD_DATA(
            "nothing was trained: --sample %g left no line with two words; raise it, "
            "or turn it off with 0",
            t->plan.settings.sample);
    W2V_CHECK(t->device.backend->download(t->state, 0, t->plan.job.rows));
    size_t bad_row;
    W2V_CHECK(w2v_model_measure(t->model, settings.threads, &bad_row));
    return bad_row == SIZE_MAX ? status : diverged(t, "some vectors are not finite");
}

w2v_status w2v_train(const w2v_corpus *corpus, const w2v_settings *settings,
                     const w2v_monitor *monitor, w2v_model **out, w2v_report *report) {
    w2v_report unwanted;
    trainer t = {.monitor = monitor, .report = report ? report : &unwanted};
    *t.report = (w2v_report){0};
    w2v_status status = run(&t, corpus, *settings);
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
