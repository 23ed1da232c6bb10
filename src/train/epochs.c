/* The training loop: feed batches, watch the loss, merge replicas, save checkpoints. */
#include "base/ranks.h"
#include "base/system.h"
#include "model/subwords.h"
#include "train/rate.h"
#include "train/start.h"
#include "train/trainer.h"

#include <stdio.h>

static w2v_status diverged(const w2v_trainer *t, const char *sign) {
    return W2V_FAIL(W2V_ERROR_DIVERGED,
                    "training diverged at a learning rate of %g: %s; "
                    "try a lower --lr",
                    t->plan.settings.lr, sign);
}

static w2v_status judge_loss(w2v_trainer *t, w2v_loss loss, uint32_t epoch) {
    w2v_verdict verdict = w2v_watch_loss(&t->standing.watch, &t->plan, loss);
    if (verdict == W2V_LOSS_IS_SOUND) return w2v_ok();
    char sign[120];
    snprintf(sign, sizeof sign, "the loss climbed to %.3g in epoch %u, where guessing gives %.3g",
             loss.sum / loss.terms, epoch + 1, w2v_base_rate_loss(&t->plan.job));
    if (verdict == W2V_LOSS_DIVERGES) return diverged(t, sign);
    t->standing.watch.halvings++;
    t->plan.job.cap /= 2;
    w2v_note(t->monitor, "%s; halving the step cap", sign);
    return w2v_ok();
}

/* Over all replicas of all ranks. `centres` are this rank's since the last call. */
static w2v_status collect_loss(w2v_trainer *t, uint32_t epoch, uint64_t centres, bool wait) {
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
    return judge_loss(t, loss, epoch);
}

static double epochs_done(const w2v_trainer *t) {
    return t->standing.place.epoch + t->standing.share;
}

static double mean_loss(const w2v_loss *loss) {
    return loss->terms > 0 ? loss->sum / loss->terms : 0;
}

static w2v_status report_progress(const w2v_trainer *t, w2v_event event, uint32_t epoch) {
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

static w2v_status train_batch(w2v_trainer *t, void *state, uint64_t *centres) {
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
static w2v_status train_together(w2v_trainer *t, uint32_t epoch, uint64_t *centres) {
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
static w2v_status train_step(w2v_trainer *t, bool *stopping) {
    uint32_t epoch = t->feed.place.epoch;
    uint64_t centres = 0;
    W2V_CHECK(t->plan.workers > 1 ? train_together(t, epoch, &centres)
                                  : train_batch(t, *t->crew.states, &centres));
    bool ends_epoch = t->feed.place.epoch != epoch;
    t->standing.place = t->feed.place;
    if (t->plan.workers == 1) t->standing.share = fmax(t->feed.progress - epoch, 0);
    if (ends_epoch) t->standing.share = 0;

    /* The loss may change the cap, which in a deterministic run must happen at the same batch. */
    W2V_CHECK(collect_loss(t, epoch, centres, ends_epoch || t->plan.job.deterministic));
    t->report->loss[epoch] = mean_loss(&t->standing.epoch_loss);
    *stopping = report_progress(t, ends_epoch ? W2V_EVENT_EPOCH : W2V_EVENT_TRAINING, epoch).code ==
                W2V_STOPPED;
    if (t->feed.place.epoch == (uint32_t)t->plan.settings.epochs &&
        w2v_ends_worse(&t->standing.watch, &t->plan, t->standing.epoch_loss))
        return diverged(t, "the last epoch's loss is worse than guessing, and than at the start");
    if (ends_epoch) t->standing.epoch_loss = (w2v_loss){0};
    return w2v_ok();
}

w2v_status w2v_fetch_model(w2v_trainer *t) {
    size_t bad_row;
    if (t->plan.workers > 1) W2V_CHECK(w2v_merger_flush(&t->merger, &t->crew));
    W2V_CHECK(collect_loss(t, t->feed.place.epoch, 0, true));
    if (!w2v_is_first_rank()) return w2v_ok();
    bool bare = t->requested->vectors_only && !t->session->has_checkpoint;
    if (bare) {
        const w2v_job *job = &t->plan.job;
        size_t row_bytes = job->stride * sizeof(float);
        t->model->tables[W2V_OUTPUT] = t->model->tables[W2V_NODES] = (w2v_table){0};
        w2v_region_discard(&t->model->memory, job->output_base * row_bytes,
                           (job->rows - job->output_base) * row_bytes);
    }
    W2V_CHECK(t->crew.device.backend->download(*t->crew.states, 0,
                                               bare ? t->plan.job.output_base : t->plan.job.rows));
    w2v_start_restore_frozen(t->session, t->model);
    if (t->plan.job.parts) W2V_CHECK(w2v_model_compose_all(t->model, t->plan.settings.threads));
    W2V_CHECK(w2v_model_measure(t->model, t->plan.settings.threads, &bad_row));
    return bad_row == SIZE_MAX ? w2v_ok() : diverged(t, "some vectors are not finite");
}

static w2v_status save_checkpoint(w2v_trainer *t) {
    double start = w2v_seconds();
    W2V_CHECK(w2v_fetch_model(t));
    if (w2v_is_first_rank())
        W2V_CHECK(w2v_checkpoint_save(t->model, &t->plan, t->requested, &t->standing, t->report));
    W2V_CHECK(w2v_ranks_agree(w2v_ok()));
    t->last_save = w2v_seconds();
    t->save_seconds = t->last_save - start;
    return w2v_ok();
}

/* Saves when one is due, or when a rank is asked to stop or sees the deadline near. */
static w2v_status mind_checkpoint(w2v_trainer *t, bool asked) {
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

w2v_status w2v_train_epochs(w2v_trainer *t) {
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
    return t->session->has_checkpoint ? save_checkpoint(t) : w2v_fetch_model(t);
}
