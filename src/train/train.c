/* The training driver: plan, choose a device, feed it batches, watch the loss. */
#include "base/ranks.h"
#include "base/settings.h"
#include "base/system.h"
#include "model/subwords.h"
#include "text/cache.h"
#include "train/checkpoint.h"
#include "train/merge.h"
#include "train/start.h"

#include <stdio.h>

typedef struct {
    const w2v_corpus *corpus;
    const w2v_session *session;
    const w2v_settings *requested;
    const w2v_monitor *monitor;
    w2v_report *report;
    bool only_starts;
    w2v_plan plan;
    w2v_crew crew;
    w2v_feed feed;
    w2v_merger merger;
    w2v_model *model;

    w2v_standing standing;
    double start, start_progress; /* of this run's training, in seconds and epochs */
    double last_save, save_seconds;
} trainer;

static w2v_status start_crew(trainer *t) {
    const w2v_device *device = &t->crew.device;
    char ranks[40] = "";
    int threads = t->plan.settings.threads;
    W2V_CHECK(w2v_crew_start(&t->crew, &t->plan, &t->feed, w2v_model_values(t->model)));
    if (w2v_ranks()->count > 1)
        snprintf(ranks, sizeof ranks, " in each of %d ranks", w2v_ranks()->count);
    w2v_note(t->monitor, "training on %s with %d thread%s%s%s%s", device->name, threads,
             threads == 1 ? "" : "s", ranks, *device->reason ? ", as " : "", device->reason);
    return w2v_ok();
}

static w2v_status copy_model(w2v_model *model, const w2v_model *from) {
    for (w2v_table_kind table = W2V_OUTPUT; table < W2V_TABLES; table++)
        if (model->tables[table].rows != from->tables[table].rows || model->dim != from->dim)
            return W2V_BAD_DATA("the checkpoint's tables do not fit its settings");
    memcpy(model->vocab.counts, from->vocab.counts, model->vocab.size * sizeof(uint64_t));
    for (w2v_table_kind table = 0; table < W2V_TABLES; table++)
        for (size_t row = 0; row < model->tables[table].rows; row++)
            w2v_model_copy_row(model, from, table, row, row);
    return w2v_ok();
}

static w2v_status fill_tables(trainer *t) {
    const w2v_backend *backend = t->crew.device.backend;
    const w2v_job *job = &t->plan.job;
    if (t->session->resumed) {
        W2V_CHECK(copy_model(t->model, t->session->resumed));
    } else {
        W2V_EACH_REPLICA(state, &t->crew)
        W2V_CHECK(backend->randomize(*state, 0, job->output_base, t->plan.settings.seed));
        if (!t->session->init) return w2v_ok();
        W2V_CHECK(backend->download(*t->crew.states, 0, job->output_base));
        w2v_start_copy(t->corpus, t->model);
    }
    W2V_EACH_REPLICA(state, &t->crew) W2V_CHECK(backend->upload(*state, 0, job->rows));
    return w2v_ok();
}

static w2v_status diverged(const trainer *t, const char *sign) {
    return W2V_FAIL(W2V_ERROR_DIVERGED,
                    "training diverged at a learning rate of %g: %s; "
                    "try a lower --lr",
                    t->plan.settings.lr, sign);
}

/* Over all replicas of all ranks. `centres` are this rank's since the last call. */
static w2v_status collect_loss(trainer *t, uint32_t epoch, uint64_t centres, bool wait) {
    w2v_loss loss = {0};
    W2V_EACH_REPLICA(state, &t->crew)
    W2V_CHECK(t->crew.device.backend->collect(*state, wait, &loss));
    double sums[] = {loss.sum, loss.terms, (double)centres};
    W2V_CHECK(w2v_ranks_sum(sums, W2V_COUNT(sums), W2V_DOUBLES));
    loss = (w2v_loss){sums[0], sums[1]};
    if (sums[2] > 0) t->report->centres[epoch] += (uint64_t)sums[2];
    t->standing.epoch_loss.sum += loss.sum;
    t->standing.epoch_loss.terms += loss.terms;
    t->standing.terms += loss.terms;
    if (w2v_plan_is_sane(&t->plan, loss)) return w2v_ok();
    char sign[100];
    snprintf(sign, sizeof sign, "the loss reached %.3g in epoch %u", loss.sum / loss.terms,
             epoch + 1);
    return diverged(t, sign);
}

static double epochs_done(const trainer *t) { return t->standing.place.epoch + t->standing.share; }

static double mean_loss(const w2v_loss *loss) {
    return loss->terms > 0 ? loss->sum / loss->terms : 0;
}

static w2v_status report_progress(const trainer *t, w2v_event event, uint32_t epoch) {
    int epochs = t->plan.settings.epochs;
    double progress = epochs_done(t);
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

static w2v_status train_batch(trainer *t, void *state, uint64_t *centres) {
    const w2v_backend *backend = t->crew.device.backend;
    void *memory;
    w2v_batch batch;
    W2V_CHECK(backend->acquire(state, &memory));
    w2v_feed_next(&t->feed, memory, &batch);
    *centres += t->feed.centres;
    return batch.units > 0 ? backend->train(state, &batch) : w2v_ok();
}

/* Every rank takes the same share of its own text, so all keep to one schedule however much each
 * has. */
static w2v_status train_together(trainer *t, uint32_t epoch, uint64_t *centres) {
    double steps = (double)t->merger.steps, step = floor(t->standing.share * steps + 1e-6);
    for (int i = 0; i < t->crew.device.count; i++) {
        t->feed.until = (step + (i + 1.0) / t->crew.device.count) / steps;
        while (w2v_feed_has_more(&t->feed, epoch))
            W2V_CHECK(train_batch(t, t->crew.states[i], centres));
    }
    W2V_CHECK(w2v_ranks_agree(w2v_ok()));
    W2V_CHECK(w2v_merger_step(&t->merger, &t->crew, epoch * t->merger.steps + (uint64_t)step,
                              w2v_rate_at(&t->plan.settings, epochs_done(t))));
    t->standing.share = t->feed.until;
    return w2v_ok();
}

/* `stopping` is this rank's own wish. */
static w2v_status train_step(trainer *t, bool *stopping) {
    uint32_t epoch = t->feed.place.epoch;
    uint64_t centres = 0;
    W2V_CHECK(t->plan.workers > 1 ? train_together(t, epoch, &centres)
                                  : train_batch(t, *t->crew.states, &centres));
    bool ends_epoch = t->feed.place.epoch != epoch;
    t->standing.place = t->feed.place;
    if (t->plan.workers == 1) t->standing.share = fmax(t->feed.progress - epoch, 0);
    if (ends_epoch) t->standing.share = 0;

    W2V_CHECK(collect_loss(t, epoch, centres, ends_epoch));
    t->report->loss[epoch] = mean_loss(&t->standing.epoch_loss);
    *stopping = report_progress(t, ends_epoch ? W2V_EVENT_EPOCH : W2V_EVENT_TRAINING, epoch).code ==
                W2V_STOPPED;
    if (ends_epoch) t->standing.epoch_loss = (w2v_loss){0};
    return w2v_ok();
}

/* Brings the merged tables to rank 0's host, and refuses them if they are not finite. */
static w2v_status fetch_model(trainer *t) {
    size_t bad_row;
    if (t->plan.workers > 1) W2V_CHECK(w2v_merger_flush(&t->merger, &t->crew));
    W2V_CHECK(collect_loss(t, t->feed.place.epoch, 0, true));
    if (!w2v_is_first_rank()) return w2v_ok();
    W2V_CHECK(t->crew.device.backend->download(*t->crew.states, 0, t->plan.job.rows));
    w2v_start_restore_frozen(t->session, t->model);
    if (t->plan.job.parts) W2V_CHECK(w2v_model_compose_all(t->model, t->plan.settings.threads));
    W2V_CHECK(w2v_model_measure(t->model, t->plan.settings.threads, &bad_row));
    return bad_row == SIZE_MAX ? w2v_ok() : diverged(t, "some vectors are not finite");
}

static w2v_status save_checkpoint(trainer *t) {
    double start = w2v_seconds();
    W2V_CHECK(fetch_model(t));
    if (w2v_is_first_rank())
        W2V_CHECK(w2v_checkpoint_save(t->model, t->corpus, t->requested, &t->standing, t->report));
    W2V_CHECK(w2v_ranks_agree(w2v_ok()));
    t->last_save = w2v_seconds();
    t->save_seconds = t->last_save - start;
    return w2v_ok();
}

/* Saves when one is due, or when a rank is asked to stop or sees the deadline near. */
static w2v_status mind_checkpoint(trainer *t, bool asked) {
    double now = w2v_seconds();
    /* A limit that the allowance for the write would swallow still gets half of its time. */
    double allowance = fmin(2 * t->save_seconds, (t->session->deadline - t->start) / 2);
    enum { ASKED, LATE, DUE };
    uint64_t votes[] = {asked, now + allowance >= t->session->deadline,
                        now - t->last_save >= t->requested->checkpoint_every};
    W2V_CHECK(w2v_ranks_sum(votes, W2V_COUNT(votes), W2V_COUNTS));
    if (votes[ASKED] || votes[LATE] || votes[DUE]) W2V_CHECK(save_checkpoint(t));
    if (!votes[ASKED] && !votes[LATE]) return w2v_ok();
    return W2V_FAIL(W2V_STOPPED, "stopped at %.1f%% %s; run the same command to go on from %s",
                    100 * epochs_done(t) / t->plan.settings.epochs,
                    votes[ASKED] ? "on request" : "ahead of the time limit",
                    t->requested->checkpoint);
}

static w2v_status train_all(trainer *t) {
    const double slow_disk_bytes_per_second = 100e6;
    uint32_t epochs = t->plan.settings.epochs;
    W2V_CHECK(t->standing.has_place
                  ? w2v_feed_seek(&t->feed, t->standing.place)
                  : w2v_feed_seek_share(&t->feed, t->standing.place.epoch, t->standing.share));
    if (t->standing.has_place) t->standing.share = t->feed.progress - t->standing.place.epoch;
    t->start = t->last_save = w2v_seconds();
    t->start_progress = epochs_done(t);
    t->save_seconds = (double)t->model->memory.capacity / slow_disk_bytes_per_second;
    if (t->session->resumed)
        w2v_note(t->monitor, "resuming from %s at %.1f%%", t->requested->checkpoint,
                 100 * t->start_progress / epochs);
    while (t->feed.place.epoch < epochs) {
        bool stopping = false;
        W2V_CHECK(train_step(t, &stopping));
        if (t->feed.place.epoch == epochs) break;
        if (t->session->has_checkpoint) W2V_CHECK(mind_checkpoint(t, stopping));
        if (stopping) return W2V_FAIL(W2V_STOPPED, "stopped on request");
    }
    t->report->train_seconds = w2v_seconds() - t->start;
    t->report->epochs_trained = epochs - t->start_progress;
    /* One of many small updates to a model may well come to nothing. */
    if (t->standing.terms == 0 && !t->session->keeps_vocab)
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
    if (t->plan.job.parts) W2V_CHECK(w2v_model_index_buckets(t->model, t->plan.parts.buckets));
    W2V_CHECK(start_crew(t));
    W2V_CHECK(w2v_model_record(t->model, &t->plan.settings));
    W2V_CHECK(fill_tables(t));
    if (t->plan.workers > 1) {
        W2V_CHECK(w2v_crew_connect(&t->crew));
        w2v_merger_init(&t->merger, &t->plan);
    }
    t->report->settings = t->plan.settings;
    memcpy(t->report->device, t->crew.device.name, sizeof t->report->device);
    return w2v_ok();
}

static w2v_status run(trainer *t) {
    const w2v_settings *settings = t->requested;
    const w2v_model *resumed = t->session->resumed;
    double start = w2v_seconds();
    W2V_CHECK(w2v_settings_check(settings));
    W2V_CHECK(w2v_device_check(settings));
    if (t->session->has_checkpoint != (settings->checkpoint != NULL) ||
        (t->session->init != NULL) != (settings->init || settings->init_model))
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
    return t->only_starts ? fetch_model(t) : train_all(t);
}

static w2v_status make_model(const w2v_corpus *corpus, const w2v_settings *settings,
                             bool only_starts, const w2v_monitor *monitor, w2v_model **out,
                             w2v_report *report) {
    static const w2v_session no_session;
    w2v_report unwanted;
    trainer t = {corpus,
                 corpus->session ? corpus->session : &no_session,
                 settings,
                 monitor,
                 report ? report : &unwanted,
                 only_starts};
    *t.report = (w2v_report){0};
    w2v_status status = run(&t);
    if (status.code == W2V_OK && t.session->has_checkpoint && !only_starts)
        w2v_cache_remove(t.session->cache);
    t.report->workers = t.plan.workers;
    t.report->merges = t.merger.count;
    t.report->merged_bytes = t.merger.bytes;
    t.report->merge_seconds = t.crew.device.is_gpu ? NAN : t.merger.seconds;
    status = w2v_crew_finish(&t.crew, &t.feed, status);
    w2v_plan_free(&t.plan);
    if (!report) w2v_report_clear(&unwanted);
    *out = status.code == W2V_OK ? t.model : NULL;
    if (!*out) w2v_model_destroy(t.model);
    return status;
}

w2v_status w2v_train(const w2v_corpus *corpus, const w2v_settings *settings,
                     const w2v_monitor *monitor, w2v_model **out, w2v_report *report) {
    return make_model(corpus, settings, false, monitor, out, report);
}

w2v_status w2v_model_start(const w2v_corpus *corpus, const w2v_settings *settings,
                           w2v_model **out) {
    return make_model(corpus, settings, true, NULL, out, NULL);
}

void w2v_report_clear(w2v_report *report) {
    free(report->loss);
    free(report->centres);
    *report = (w2v_report){0};
}
