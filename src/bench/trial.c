#include "bench/trial.h"

#include "base/system.h"
#include "kernels/cpu/kernels.h"
#include "train/device.h"
#include "train/planner.h"
#include "train/probe.h"
#include "train/terms.h"
#include "train/watch.h"

typedef struct {
    w2v_plan plan;
    w2v_device device;
    w2v_feed feed;
    w2v_loss_watch watch;
    w2v_region tables;
    void *state;
    double seconds;
    w2v_batch last[W2V_GPU_BUFFERS];    /* a GPU's buffers hold these */
    double last_words[W2V_GPU_BUFFERS]; /* that they stand for */
    int next;
    double build_seconds;
} rig;

static double words_in_last_batch(const rig *r) {
    return (double)r->feed.centres * (double)r->plan.corpus->words_read / r->plan.sampler.kept;
}

/* Trains a new batch, or once more one that the device holds, and adds to `words`. */
static w2v_status step(rig *r, bool resident, double *words) {
    void *memory;
    w2v_batch *batch = &r->last[r->next];
    W2V_CHECK(r->device.backend->acquire(r->state, &memory));
    if (resident) {
        batch->size_bytes = 0;
    } else {
        double start = w2v_seconds();
        w2v_feed_next(&r->feed, memory, batch);
        r->build_seconds += w2v_seconds() - start;
        r->last_words[r->next] = words_in_last_batch(r);
    }
    if (batch->units == 0) return W2V_BAD_DATA("--sample leaves too little of the corpus to time");
    *words += r->last_words[r->next];
    r->next = (r->next + 1) % W2V_GPU_BUFFERS;
    return r->device.backend->train(r->state, batch);
}

static w2v_status time_steps(rig *r, bool resident, double *words, double *seconds) {
    w2v_loss loss = {};
    double start = w2v_seconds();
    *words = 0;
    do W2V_CHECK(step(r, resident, words));
    while (w2v_seconds() - start < r->seconds);
    W2V_CHECK(r->device.backend->collect(r->state, true, &loss));
    *seconds = w2v_seconds() - start;
    if (w2v_watch_loss(&r->watch, &r->plan, loss) != W2V_LOSS_DIVERGES) return w2v_ok();
    return W2V_FAIL(W2V_ERROR_DIVERGED, "training on %s diverged, to a loss of %.3g",
                    r->device.name, loss.sum / loss.terms);
}

/* Batches of a size that every device takes, and as many as a slow one trains in `seconds`. */
static w2v_status train_common_stretch(rig *r, double tile_cost, w2v_trial *out) {
    constexpr int RUNS = 16;
    constexpr int BATCHES_A_SECOND = 1000;
    size_t own_runs = r->feed.most_runs;
    size_t batches = 4 + (size_t)(r->seconds * BATCHES_A_SECOND / fmax(tile_cost, 1));
    double words = 0;
    w2v_work work = {};
    w2v_loss loss = {};
    r->feed.most_runs = W2V_MIN(own_runs, (size_t)RUNS);
    for (size_t i = 0; i < batches; i++) {
        const w2v_batch *batch = &r->last[r->next];
        W2V_CHECK(step(r, false, &words));
        w2v_work_add(&work, &r->plan.job, batch);
        if (i <= batches * 3 / 4) loss = (w2v_loss){};
        W2V_CHECK(r->device.backend->collect(r->state, true, &loss));
    }
    r->feed.most_runs = own_runs;
    out->loss = loss.sum / loss.terms;
    out->multiply_adds = work.multiply_adds / words;
    out->rows = work.rows / words;
    return w2v_ok();
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static w2v_status time_training(rig *r, int repeats, w2v_trial *out) {
    double rates[W2V_MAX_REPEATS], words = 0, seconds, all_words = 0, all_seconds = 0;
    for (int i = 0; r->device.is_gpu && i < W2V_GPU_BUFFERS; i++) W2V_CHECK(step(r, false, &words));
    r->build_seconds = 0;
    for (int i = 0; i < repeats; i++) {
        W2V_CHECK(time_steps(r, false, &words, &seconds));
        rates[i] = words / seconds;
        all_words += words;
        all_seconds += seconds;
    }
    qsort(rates, repeats, sizeof *rates, by_value);
    out->lowest = rates[0];
    out->highest = rates[repeats - 1];
    out->median = (rates[repeats / 2] + rates[(repeats - 1) / 2]) / 2;

    /* The CPU builds and trains in turn. A GPU does both at once, and is timed again alone. */
    out->step_rate = all_words / (all_seconds - r->build_seconds);
    if (!r->device.is_gpu) return w2v_ok();
    W2V_CHECK(time_steps(r, true, &words, &seconds));
    out->step_rate = words / seconds;
    return w2v_ok();
}

/* Over whole fills of the shuffle buffer, since each starts with its subsampling. */
static w2v_status time_builder(rig *r, w2v_trial *out) {
    void *memory;
    W2V_CHECK(r->device.backend->acquire(r->state, &memory));
    double start = w2v_seconds(), words = 0;
    W2V_CHECK(w2v_feed_seek(&r->feed, (w2v_place){}));
    do {
        w2v_feed_next(&r->feed, memory, &r->last[0]);
        words += words_in_last_batch(r);
    } while (r->feed.filled || w2v_seconds() - start < r->seconds / 2);
    out->build_rate = words / (w2v_seconds() - start);
    return w2v_ok();
}

static w2v_status time_hardware(const rig *r, w2v_trial *out) {
    constexpr int SLICES = 8;
    double rate = 0, seconds = r->seconds / 3;
    if (r->device.is_gpu) {
        W2V_CHECK(w2v_gpu_row_rate(*r->device.indices, &r->plan.job, seconds, &rate));
        out->ceiling = rate / out->rows;
        return w2v_ok();
    }
    const w2v_cpu_kernels *kernels;
    W2V_CHECK(w2v_cpu_select(r->plan.job.softmax ? nullptr : r->plan.settings.isa, &kernels));
    for (int slice = 0; slice < SLICES; slice++) { /* the best, since others can only slow it */
        double start = w2v_seconds(), done = 0;
#pragma omp parallel num_threads(out->threads) reduction(+ : done)
        do done += kernels->peak();
        while (w2v_seconds() - start < seconds / SLICES);
        rate = fmax(rate, done / (w2v_seconds() - start));
    }
    out->ceiling = rate / out->multiply_adds;
    return w2v_ok();
}

static w2v_status start(rig *r, const w2v_corpus *corpus, const w2v_settings *settings) {
    const w2v_job *job = &r->plan.job;
    W2V_CHECK(w2v_plan_init(&r->plan, corpus, settings, nullptr));
    r->plan.settings.epochs = 1 << 23; /* a job that never ends, and whose rate never falls */
    W2V_CHECK(w2v_device_choose(&r->plan, &r->device));
    if (r->device.is_gpu) W2V_CHECK(w2v_self_check(*r->device.indices, &r->plan.settings));
    w2v_plan_set_in_flight(&r->plan, r->device.in_flight);
    W2V_CHECK(w2v_feed_init(&r->feed, &r->plan, r->plan.settings.threads));
    W2V_CHECK(w2v_plan_check_memory(&r->plan));
    W2V_CHECK(w2v_region_reserve(&r->tables, (size_t)job->rows * job->stride * sizeof(float)));
    W2V_CHECK(w2v_device_start(&r->device, 0, &r->feed, (float *)r->tables.data, &r->state));
    /* Writing the other tables too keeps their page faults out of the timing. */
    if (!r->device.is_gpu) memset(r->tables.data, 0, r->tables.capacity);
    return r->device.backend->randomize(r->state, 0, job->output_base, settings->seed);
}

w2v_status w2v_trial_run(const w2v_corpus *corpus, const w2v_settings *settings, int repeats,
                         double seconds, w2v_trial *out) {
    rig r = {.seconds = seconds};
    w2v_status status;
    W2V_TRY(start(&r, corpus, settings));
    *out = (w2v_trial){.threads = r.plan.settings.threads, .in_flight = r.device.in_flight};
    memcpy(out->device, r.device.name, sizeof out->device);
    W2V_TRY(train_common_stretch(&r, r.plan.tile_cost, out));
    W2V_TRY(time_training(&r, repeats, out));
    W2V_TRY(time_builder(&r, out));
done:
    if (r.state) r.device.backend->destroy(r.state);
    if (status.code == W2V_OK) status = time_hardware(&r, out);
    w2v_region_free(&r.tables);
    w2v_feed_free(&r.feed);
    w2v_plan_free(&r.plan);
    return status;
}
