/* The training loop: feed batches, watch the loss, merge replicas, save checkpoints. */
#include "base/ranks.h"
#include "base/system.h"
#include "model/subwords.h"
#include "train/rate.h"
#include "train/run.h"

#include <stdio.h>

static w2v_status diverged(const w2v_trainer *t, const char *sign) {
    return W2V_FAIL(W2V_ERROR_DIVERGED,
                    "training diverged at a learning rate of %g: %s; "
                    "try a lower --lr",
                    t->plan.settings.lr, sign);
}

static w2v_status judge_loss(w2v_trainer *t, w2v_loss loss, uint32_t epoch) {
    w2v_verdict verdict = w2v_watch_loss(&t->position.watch, &t->plan, loss);
    if (verdict == W2V_LOSS_IS_SOUND) return w2v_ok();
    char sign[120];
    snprintf(sign, sizeof sign, "the loss climbed to %.3g in epoch %u, where guessing gives %.3g",
             loss.sum / loss.terms, epoch + 1, w2v_base_rate_loss(&t->plan.job));
    if (verdict == W2V_LOSS_DIVERGES) return diverged(t, sign);
    t->position.watch.halvings++;
    t->plan.job.cap /= 2;
    w2v_note(&t->monitor, "%s; halving the step cap", sign);
    return w2v_ok();
}

/* Over all replicas of all ranks. `centres` are this rank's since the last call. */
static w2v_status collect_loss(w2v_trainer *t, uint32_t epoch, uint64_t centres, bool wait) {
    w2v_loss loss = {};
    W2V_EACH_REPLICA(state, &t->replicas)
        W2V_CHECK(t->replicas.device.backend->collect(*state, wait, &loss));
    double sums[] = {loss.sum, loss.terms, (double)centres};
    W2V_CHECK(w2v_ranks_sum(t->settings.ranks, sums, W2V_COUNT(sums), W2V_DOUBLES));
    loss = (w2v_loss){sums[0], sums[1]};
    if (sums[2] > 0) t->report.centres[epoch] += (uint64_t)sums[2];
    t->position.epoch_loss.sum += loss.sum;
    t->position.epoch_loss.terms += loss.terms;
    t->position.terms += loss.terms;
    t->position.loss_sum += loss.sum;
    return judge_loss(t, loss, epoch);
}

static double epochs_done(const w2v_trainer *t) {
    return t->position.place.epoch + t->position.share;
}

static double mean_loss(const w2v_loss *loss) {
    return loss->terms > 0 ? loss->sum / loss->terms : 0;
}

static w2v_status report_progress(const w2v_trainer *t, w2v_event event, uint32_t epoch) {
    int epochs = t->plan.settings.epochs;
    double progress = epochs_done(t);
    return w2v_notify(&t->monitor,
                      &(w2v_progress){.event = event,
                                      .fraction = progress / epochs,
                                      .first_fraction = t->start_progress / epochs,
                                      .words = (uint64_t)((progress - t->start_progress) *
                                                          (double)t->report.tokens),
                                      .seconds = w2v_seconds() - t->start_time,
                                      .epoch = (int)epoch + 1,
                                      .epochs = epochs,
                                      .loss = mean_loss(&t->position.epoch_loss),
                                      .loss_sum = t->position.loss_sum});
}

static w2v_status train_batch(w2v_trainer *t, void *state, uint64_t *centres) {
    const w2v_backend *backend = t->replicas.device.backend;
    void *memory;
    w2v_batch batch;
    W2V_CHECK(backend->acquire(state, &memory));
    w2v_feed_next(&t->feed, memory, &batch);
    *centres += t->feed.centres;
    return batch.units > 0 ? backend->train(state, &batch) : w2v_ok();
}

/* Every rank takes the same share of its own text, so all keep to one schedule however much each
 * has. */
static w2v_status train_together(w2v_trainer *t, uint32_t epoch, uint64_t *centres) {
    double steps = (double)t->merger.steps, step = floor(t->position.share * steps + 1e-6);
    for (int i = 0; i < t->replicas.device.count; i++) {
        t->feed.until = (step + (i + 1.0) / t->replicas.device.count) / steps;
        while (w2v_feed_has_more(&t->feed, epoch))
            W2V_CHECK(train_batch(t, t->replicas.states[i], centres));
    }
    W2V_CHECK(w2v_ranks_agree(t->settings.ranks, w2v_ok()));
    W2V_CHECK(w2v_merger_step(&t->merger, &t->replicas, epoch * t->merger.steps + (uint64_t)step,
                              w2v_rate_at(&t->plan.settings, epochs_done(t))));
    t->position.share = t->feed.until;
    return w2v_ok();
}

/* `stopping` is this rank's own wish. */
static w2v_status train_step(w2v_trainer *t, bool *stopping) {
    uint32_t epoch = t->feed.place.epoch;
    uint64_t centres = 0;
    t->is_fetched = false;
    W2V_CHECK(t->plan.replicas > 1 ? train_together(t, epoch, &centres)
                                   : train_batch(t, *t->replicas.states, &centres));
    bool ends_epoch = t->feed.place.epoch != epoch;
    t->position.place = t->feed.place;
    if (t->plan.replicas == 1) t->position.share = fmax(t->feed.progress - epoch, 0);
    if (ends_epoch) t->position.share = 0;

    /* The loss may change the cap, which in a deterministic run must happen at the same batch. */
    W2V_CHECK(collect_loss(t, epoch, centres, ends_epoch || t->plan.job.deterministic));
    t->report.loss[epoch] = mean_loss(&t->position.epoch_loss);
    *stopping = report_progress(t, ends_epoch ? W2V_EVENT_EPOCH : W2V_EVENT_TRAINING, epoch).code ==
                W2V_STOPPED;
    if (t->feed.place.epoch == (uint32_t)t->plan.settings.epochs &&
        w2v_ends_worse(&t->position.watch, &t->plan, t->position.epoch_loss))
        return diverged(t, "the last epoch's loss is worse than guessing, and than at the start");
    if (ends_epoch) t->position.epoch_loss = (w2v_loss){};
    return w2v_ok();
}

w2v_status w2v_epochs_fetch(w2v_trainer *t) {
    size_t bad_row;
    if (t->plan.replicas > 1) W2V_CHECK(w2v_merger_flush(&t->merger, &t->replicas));
    W2V_CHECK(collect_loss(t, t->feed.place.epoch, 0, true));
    t->is_fetched = true;
    json_int_t epochs = t->plan.sampler.first_epoch + (json_int_t)ceil(epochs_done(t));
    json_integer_set(json_object_get(t->model->recorded, "epochs_trained"), epochs);
    if (w2v_rank(t->settings.ranks) > 0) return w2v_ok();
    bool bare = t->settings.vectors_only && !t->checkpoint.path && w2v_trainer_epochs_left(t) == 0;
    if (bare) {
        const w2v_job *job = &t->plan.job;
        size_t row_bytes = job->stride * sizeof(float);
        t->model->tables[W2V_OUTPUT] = t->model->tables[W2V_NODES] = (w2v_table){};
        w2v_region_discard(&t->model->memory, job->output_base * row_bytes,
                           (job->rows - job->output_base) * row_bytes);
    }
    W2V_CHECK(t->replicas.device.backend->download(
        *t->replicas.states, 0, bare ? t->plan.job.output_base : t->plan.job.rows));
    w2v_start_restore_frozen(&t->start, t->model);
    if (t->plan.job.parts) W2V_CHECK(w2v_model_compose_all(t->model, t->plan.settings.threads));
    W2V_CHECK(w2v_model_measure(t->model, t->plan.settings.threads, &bad_row));
    return bad_row == SIZE_MAX ? w2v_ok() : diverged(t, "some vectors are not finite");
}

static w2v_status save_checkpoint(w2v_trainer *t) {
    double start = w2v_seconds();
    W2V_CHECK(w2v_epochs_fetch(t));
    if (w2v_rank(t->settings.ranks) == 0)
        W2V_CHECK(w2v_checkpoint_save(&t->checkpoint, t->model, &t->plan, &t->settings,
                                      &t->position, &t->report));
    W2V_CHECK(w2v_ranks_agree(t->settings.ranks, w2v_ok()));
    t->last_save = w2v_seconds();
    t->save_seconds = t->last_save - start;
    return w2v_ok();
}

/* Saves when one is due, or when a rank is asked to stop or sees the deadline near. */
static w2v_status mind_checkpoint(w2v_trainer *t, bool asked) {
    double now = w2v_seconds();
    /* A limit that the allowance for the write would swallow still gets half of its time. */
    double allowance = fmin(2 * t->save_seconds, (t->checkpoint.deadline - t->start_time) / 2);
    enum { ASKED, LATE, DUE };
    uint64_t votes[] = {asked, now + allowance >= t->checkpoint.deadline,
                        now - t->last_save >= t->settings.checkpoint_every};
    W2V_CHECK(w2v_ranks_sum(t->settings.ranks, votes, W2V_COUNT(votes), W2V_COUNTS));
    if (votes[ASKED] || votes[LATE] || votes[DUE]) W2V_CHECK(save_checkpoint(t));
    if (!votes[ASKED] && !votes[LATE]) return w2v_ok();
    return W2V_FAIL(W2V_STOPPED, "stopped at %.1f%% %s; run the same command to go on from %s",
                    100 * epochs_done(t) / t->plan.settings.epochs,
                    votes[ASKED] ? "on request" : "ahead of the time limit", t->checkpoint.path);
}

w2v_status w2v_epochs_seek(w2v_trainer *t) {
    const double slow_disk_bytes_per_second = 100e6;
    W2V_CHECK(t->position.has_place
                  ? w2v_feed_seek(&t->feed, t->position.place)
                  : w2v_feed_seek_share(&t->feed, t->position.place.epoch, t->position.share));
    if (t->position.has_place) t->position.share = t->feed.progress - t->position.place.epoch;
    t->last_save = w2v_seconds();
    t->start_progress = epochs_done(t);
    t->save_seconds = (double)t->model->memory.capacity / slow_disk_bytes_per_second;
    if (t->checkpoint.model)
        w2v_note(&t->monitor, "resuming from %s at %.1f%%", t->checkpoint.path,
                 100 * t->start_progress / t->settings.epochs);
    return w2v_ok();
}

int w2v_trainer_epochs_left(const w2v_trainer *t) {
    return t->settings.epochs - (int)t->position.place.epoch;
}

w2v_status w2v_epochs_train(w2v_trainer *t, uint32_t end) {
    t->start_time = w2v_seconds() - t->report.train_seconds;
    while (t->feed.place.epoch < end) {
        bool stopping = false;
        W2V_CHECK(train_step(t, &stopping));
        t->report.train_seconds = w2v_seconds() - t->start_time;
        t->report.epochs_trained = epochs_done(t) - t->start_progress;
        if (w2v_trainer_epochs_left(t) == 0) break;
        if (t->checkpoint.path) W2V_CHECK(mind_checkpoint(t, stopping));
        if (stopping) return W2V_FAIL(W2V_STOPPED, "stopped on request");
    }
    if (w2v_trainer_epochs_left(t) > 0) return w2v_ok();
    /* One of many small updates to a model may well come to nothing. */
    if (t->position.terms == 0 && !t->start.keeps_vocab)
        return W2V_BAD_DATA("nothing was trained: --sample %g left no line with two words; raise "
                            "it, or turn it off with 0",
                            t->plan.settings.sample);
    return t->checkpoint.path ? save_checkpoint(t) : w2v_epochs_fetch(t);
}
