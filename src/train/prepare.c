#include "train/prepare.h"

#include "base/system.h"
#include "kernels/cpu/backend.h"
#include "model/inherit.h"
#include "train/planner.h"

#include <stdio.h>

static w2v_status start_replicas(w2v_trainer *t) {
    const w2v_device *device = &t->replicas.device;
    char ranks[40] = "";
    int threads = t->plan.settings.threads, count = w2v_rank_count(t->settings.ranks);
    W2V_CHECK(w2v_replicas_start(&t->replicas, &t->plan, &t->feed, w2v_model_values(t->model)));
    if (count > 1) snprintf(ranks, sizeof ranks, " in each of %d ranks", count);
    w2v_note(&t->monitor, "training on %s with %d thread%s%s%s%s", device->name, threads,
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

/* Random input rows, and over them those of a starting model. */
static void fill_on_host(const w2v_plan *plan, w2v_model *model) {
    w2v_cpu_randomize(&plan->job, w2v_model_values(model), 0, plan->job.output_base,
                      plan->settings.seed, plan->settings.threads);
    if (plan->start->init) w2v_start_copy(plan->start, model);
}

w2v_status w2v_model_create(w2v_words words, const w2v_settings *settings, w2v_model **out) {
    *out = nullptr;
    w2v_settings completed = *settings;
    w2v_start start = {};
    w2v_vocab vocab = {};
    w2v_plan plan = {};
    w2v_status status;
    W2V_TRY(w2v_start_load(&start, settings, nullptr));
    W2V_TRY(w2v_inherit_settings(start.init, nullptr, &completed));
    W2V_TRY(w2v_vocab_add_words(&vocab, words));
    for (size_t row = 0; start.init && row < start.init->vocab.size; row++)
        if (w2v_start_row(&start, &vocab, row) == W2V_NO_WORD)
            W2V_TRY(W2V_BAD_USAGE("the words must include all those of the starting model"));
    W2V_TRY(w2v_plan_tables(&plan, &vocab, &completed, &start));
    W2V_TRY(w2v_plan_create_model(&plan, &vocab, out));
    fill_on_host(&plan, *out);
    status = w2v_model_refresh(*out);
done:
    w2v_plan_free(&plan);
    w2v_vocab_free(&vocab);
    w2v_start_free(&start);
    return status.code == W2V_OK ? status : w2v_model_complete(status, out);
}

w2v_status w2v_model_start(const w2v_corpus *corpus, const w2v_settings *settings,
                           w2v_model **out) {
    w2v_settings completed = *settings;
    w2v_corpus_hand_down(corpus, &completed);
    return w2v_model_create(w2v_corpus_words(corpus), &completed, out);
}

w2v_status w2v_trainer_upload(w2v_trainer *t) {
    W2V_EACH_REPLICA(state, &t->replicas)
        W2V_CHECK(t->replicas.device.backend->upload(*state, 0, t->plan.job.rows));
    return w2v_ok();
}

/* A model that is trained in place takes the new tables, if it needs any. */
static w2v_status create_model(w2v_trainer *t) {
    w2v_model *own = t->in_place;
    if (!own || !w2v_plan_fits(&t->plan, own)) {
        W2V_CHECK(w2v_plan_create_model(&t->plan, &t->corpus->vocab, &t->model));
        if (t->checkpoint.model) return copy_model(t->model, t->checkpoint.model);
        if (t->start.init) fill_on_host(&t->plan, t->model);
        if (!own) return w2v_ok();
        W2V_CHECK(w2v_model_set_note(t->model, w2v_model_note(own)));
        W2V_CHECK(w2v_model_refresh(t->model));
        w2v_model old = *own;
        *own = *t->model;
        *t->model = old;
        own->compute = old.compute;
        w2v_model_destroy(t->model);
    }
    t->model = own;
    return w2v_ok();
}

/* A resumed run keeps the automatic choices that it began with. */
static w2v_settings settings_to_plan(const w2v_trainer *t) {
    w2v_settings settings = t->settings;
    if (!t->checkpoint.model) return settings;
    const w2v_settings *began = &t->checkpoint.model->settings;
    if (settings.lr == W2V_AUTO && settings.alpha == W2V_AUTO) settings.lr = began->lr;
    if (settings.deterministic) settings.in_flight = began->in_flight;
    settings.sample = began->sample;
    settings.offset = began->offset;
    return settings;
}

static w2v_status start_training(w2v_trainer *t) {
    const w2v_model *resumed = t->checkpoint.model;
    w2v_settings settings = settings_to_plan(t);
    W2V_CHECK(w2v_plan_init(&t->plan, t->corpus, &settings, &t->start));
    t->plan.job.cap = ldexpf(t->plan.job.cap, -t->position.watch.halvings);
    bool relaxed = settings.sample == W2V_AUTO && t->plan.settings.sample > W2V_USUAL_SAMPLE;
    if (relaxed)
        w2v_note(&t->monitor,
                 "relaxed --sample to %.3g, as %g would discard most of a typical word here",
                 t->plan.settings.sample, W2V_USUAL_SAMPLE);
    if (resumed && t->plan.settings.lr > resumed->settings.lr)
        return W2V_BAD_DATA(
            "cannot resume from %s: --lr was %g and is now %g; it may be lowered but not raised",
            settings.checkpoint, resumed->settings.lr, t->plan.settings.lr);
    W2V_CHECK(create_model(t));
    W2V_CHECK(start_replicas(t));
    W2V_CHECK(w2v_model_record(t->model, &t->plan.settings, t->plan.sampler.first_epoch));
    if (resumed) relaxed = json_object_get(resumed->recorded, "sample_is_relaxed") != nullptr;
    if (relaxed && json_object_set_new(t->model->recorded, "sample_is_relaxed", json_true()) != 0)
        return w2v_no_memory(sizeof settings);
    if (resumed || t->start.init) {
        W2V_CHECK(w2v_trainer_upload(t));
    } else {
        W2V_EACH_REPLICA(state, &t->replicas)
            W2V_CHECK(t->replicas.device.backend->randomize(*state, 0, t->plan.job.output_base,
                                                            settings.seed));
    }
    if (t->plan.replicas > 1) {
        W2V_CHECK(w2v_replicas_connect(&t->replicas));
        w2v_merger_init(&t->merger, &t->plan);
    }
    t->report.settings = t->plan.settings;
    memcpy(t->report.device, t->replicas.device.name, sizeof t->report.device);
    if (resumed) w2v_region_free(&t->checkpoint.model->memory);
    return w2v_epochs_seek(t);
}

/* A run that has ended needs only its model. */
static w2v_status reuse_finished(w2v_trainer *t) {
    w2v_note(&t->monitor, "%s holds the finished run", t->checkpoint.path);
    snprintf(t->report.device, sizeof t->report.device, "none");
    t->model = t->checkpoint.model;
    t->checkpoint.model = nullptr;
    t->is_fetched = true;
    t->report.settings.given = 0;
    return w2v_settings_from_json(&t->report.settings, t->model->recorded);
}

w2v_status w2v_trainer_prepare(w2v_trainer *t) {
    double start = w2v_seconds();
    bool finished = w2v_checkpoint_is_finished(&t->checkpoint);
    t->report.settings = t->settings;
    t->report.vocabulary = t->corpus->vocab.size;
    if (!finished) t->report.tokens = t->corpus->words_read;
    W2V_CHECK(finished ? reuse_finished(t) : start_training(t));
    t->report.setup_seconds = w2v_seconds() - start;
    return w2v_settings_copy_strings(&t->report.settings, &t->report.strings);
}
