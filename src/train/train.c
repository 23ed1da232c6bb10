/* Setting a run up: plan it, choose a device, and fill the tables. */
#include "base/ranks.h"
#include "base/settings.h"
#include "base/system.h"
#include "model/subwords.h"
#include "text/cache.h"
#include "train/sample.h"
#include "train/start.h"
#include "train/trainer.h"

#include <stdio.h>

static w2v_status start_crew(w2v_trainer *t) {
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

static w2v_status fill_tables(w2v_trainer *t) {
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

/* A run that has ended needs only its model. */
static w2v_status reuse_finished(w2v_trainer *t) {
    w2v_note(t->monitor, "%s holds the finished run", t->requested->checkpoint);
    snprintf(t->report->device, sizeof t->report->device, "none");
    W2V_CHECK(w2v_model_load(t->requested->checkpoint, &t->model));
    json_decref(t->model->progress);
    t->model->progress = NULL;
    t->report->settings.given = 0;
    return w2v_settings_from_json(&t->report->settings, t->model->recorded);
}

/* The model or the corpus that they were borrowed from may be destroyed before the report. */
static w2v_status copy_strings(w2v_report *report) {
    w2v_settings *settings = &report->settings;
    char *next = NULL;
    if (asprintf(&next, "%s%c%s", settings->separator ? settings->separator : "", '\0',
                 settings->subwords ? settings->subwords : "") < 0)
        return W2V_BAD_DATA("out of memory");
    report->strings = next;
    if (settings->separator) settings->separator = next;
    if (settings->subwords) settings->subwords = next + strlen(next) + 1;
    return w2v_ok();
}

/* A resumed run keeps the automatic choices that it began with. */
static w2v_settings settings_to_plan(const w2v_trainer *t) {
    w2v_settings settings = *t->requested;
    if (!t->session->resumed) return settings;
    const w2v_settings *began = &t->session->resumed->settings;
    if (settings.lr == W2V_AUTO && settings.alpha == W2V_AUTO) settings.lr = began->lr;
    if (settings.deterministic) settings.in_flight = began->in_flight;
    settings.sample = began->sample;
    settings.offset = began->offset;
    return settings;
}

static w2v_status create_model(w2v_trainer *t) {
    const w2v_plan *plan = &t->plan;
    W2V_CHECK(w2v_plan_check_memory(plan));
    W2V_CHECK(w2v_model_create(&t->corpus->vocab, &plan->job, &t->model));
    if (plan->job.parts) W2V_CHECK(w2v_model_index_buckets(t->model, plan->parts.buckets));
    return plan->job.tree ? w2v_model_set_tree_counts(t->model, plan->tree_counts) : w2v_ok();
}

static w2v_status prepare(w2v_trainer *t) {
    const w2v_model *resumed = t->session->resumed;
    w2v_settings settings = settings_to_plan(t);
    W2V_CHECK(w2v_plan_init(&t->plan, t->corpus, &settings));
    t->plan.job.cap = ldexpf(t->plan.job.cap, -t->standing.watch.halvings);
    bool relaxed = settings.sample == W2V_AUTO && t->plan.settings.sample > W2V_USUAL_SAMPLE;
    if (relaxed)
        w2v_note(t->monitor,
                 "relaxed --sample to %.3g, as %g would discard most of a typical word here",
                 t->plan.settings.sample, W2V_USUAL_SAMPLE);
    if (resumed && t->plan.settings.lr > resumed->settings.lr)
        return W2V_BAD_DATA(
            "cannot resume from %s: --lr was %g and is now %g; it may be lowered but not raised",
            settings.checkpoint, resumed->settings.lr, t->plan.settings.lr);
    W2V_CHECK(create_model(t));
    W2V_CHECK(start_crew(t));
    W2V_CHECK(w2v_model_record(t->model, &t->plan.settings,
                               t->plan.first_epoch + (t->only_starts ? 0 : settings.epochs)));
    if (resumed) relaxed = json_object_get(resumed->recorded, "sample_is_relaxed") != NULL;
    if (relaxed && json_object_set_new(t->model->recorded, "sample_is_relaxed", json_true()) != 0)
        return w2v_no_memory(sizeof settings);
    W2V_CHECK(fill_tables(t));
    if (t->plan.workers > 1) {
        W2V_CHECK(w2v_crew_connect(&t->crew));
        w2v_merger_init(&t->merger, &t->plan);
    }
    t->report->settings = t->plan.settings;
    memcpy(t->report->device, t->crew.device.name, sizeof t->report->device);
    return w2v_ok();
}

static w2v_status run(w2v_trainer *t) {
    const w2v_settings *settings = t->requested;
    const w2v_model *resumed = t->session->resumed;
    double start = w2v_seconds();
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
    return t->only_starts ? w2v_fetch_model(t) : w2v_train_epochs(t);
}

static w2v_status make_model(const w2v_corpus *corpus, const w2v_settings *settings,
                             bool only_starts, const w2v_monitor *monitor, w2v_model **out,
                             w2v_report *report) {
    static const w2v_session no_session;
    w2v_report unwanted;
    w2v_settings completed = *settings;
    w2v_trainer t = {corpus,
                     corpus->session ? corpus->session : &no_session,
                     &completed,
                     monitor,
                     report ? report : &unwanted,
                     only_starts};
    *t.report = (w2v_report){0};
    w2v_status status = w2v_start_settings(corpus->session, &completed);
    if (status.code == W2V_OK) status = run(&t);
    w2v_status_share(&status, copy_strings(t.report));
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
    free(report->strings);
    free(report->loss);
    free(report->centres);
    *report = (w2v_report){0};
}
