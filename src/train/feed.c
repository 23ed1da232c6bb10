#include "train/feed.h"

#include "train/rate.h"

constexpr int MOST_BATCH_BYTES = 64 << 20;
/* Some tens of milliseconds on a CPU and a few on a GPU: long against the cost of starting a
 * batch, and short enough to stop promptly. */
constexpr int LEAST_RUNS = 2048;
constexpr int RUNS_FOR_EACH_IN_FLIGHT = 64;

w2v_status w2v_feed_init(w2v_feed *feed, const w2v_plan *plan, int threads) {
    const w2v_job *job = &plan->job;
    feed->plan = plan;
    W2V_CHECK(w2v_shuffle_init(&feed->shuffle, &plan->sampler, threads));
    feed->until = 1;
    feed->shape = job->examples ? &w2v_example_shape : &w2v_tile_shape;
    size_t run_bytes = feed->shape->run_bytes(job), in_flight = job->in_flight;
    size_t runs = W2V_MAX(LEAST_RUNS, RUNS_FOR_EACH_IN_FLIGHT * in_flight);
    runs = W2V_MAX((size_t)((double)runs / fmax(plan->tile_cost, 1)), 4 * in_flight);
    runs = W2V_MIN(runs, w2v_divide_up(MOST_BATCH_BYTES, run_bytes));
    feed->most_runs = W2V_MIN(runs, feed->shuffle.most_runs);
    feed->batch_bytes = feed->most_runs * run_bytes;
    return w2v_ok();
}

void w2v_feed_free(w2v_feed *feed) { w2v_shuffle_free(&feed->shuffle); }

static double progress_at(const w2v_shuffle *shuffle, size_t run) {
    double within = run ? (double)run / (double)shuffle->run_count : 0;
    return shuffle->epoch + ((double)shuffle->fill + within) / (double)shuffle->fills;
}

w2v_status w2v_feed_seek(w2v_feed *feed, w2v_place place) {
    if (place.fill >= feed->shuffle.fills)
        return W2V_BAD_DATA("the checkpoint's place lies outside the corpus");
    w2v_shuffle_fill(&feed->shuffle, place.epoch, place.fill);
    feed->place = place;
    feed->filled = true;
    feed->progress = progress_at(&feed->shuffle, place.run);
    return w2v_ok();
}

/* Of the buffer's runs, how many lie before a share of the epoch. */
static size_t runs_before(const w2v_shuffle *shuffle, double share) {
    double within = share * (double)shuffle->fills - (double)shuffle->fill;
    return (size_t)(W2V_CLAMP(within, 0, 1) * (double)shuffle->run_count);
}

w2v_status w2v_feed_seek_share(w2v_feed *feed, uint32_t epoch, double share) {
    W2V_CHECK(
        w2v_feed_seek(feed, (w2v_place){epoch, (uint64_t)(share * (double)feed->shuffle.fills)}));
    feed->place.run = runs_before(&feed->shuffle, share);
    feed->progress = progress_at(&feed->shuffle, feed->place.run);
    return w2v_ok();
}

bool w2v_feed_has_more(const w2v_feed *feed, uint32_t epoch) {
    if (feed->place.epoch != epoch) return false;
    if ((double)feed->place.fill + 1 <= feed->until * (double)feed->shuffle.fills) return true;
    return !feed->filled ? (double)feed->place.fill < feed->until * (double)feed->shuffle.fills
                         : feed->place.run < runs_before(&feed->shuffle, feed->until);
}

void w2v_feed_next(w2v_feed *feed, void *memory, w2v_batch *batch) {
    w2v_shuffle *shuffle = &feed->shuffle;
    w2v_place *place = &feed->place;
    if (!feed->filled) w2v_shuffle_fill(shuffle, place->epoch, place->fill);
    *batch = (w2v_batch){};
    feed->centres = 0;
    size_t end = runs_before(shuffle, feed->until);
    if (place->run < end) {
        size_t batches = w2v_divide_up(shuffle->run_count, feed->most_runs);
        size_t runs = W2V_MIN(w2v_divide_up(shuffle->run_count, batches), end - place->run);
        feed->shape->build(feed->plan, shuffle, place->run, runs, memory, batch);
        for (size_t r = 0; r < runs; r++) feed->centres += shuffle->runs[place->run + r].length;

        double rate = w2v_rate_at(&feed->plan->settings, progress_at(shuffle, place->run));
        place->run += runs;
        feed->progress = progress_at(shuffle, place->run);
        batch->rate = (float)rate;
        batch->rate_fall = (float)((rate - w2v_rate_at(&feed->plan->settings, feed->progress)) /
                                   W2V_MAX(batch->units, 1));
    }
    feed->filled = place->run < shuffle->run_count ||
                   (double)place->fill + 1 > feed->until * (double)shuffle->fills;
    if (feed->filled) return;
    place->run = 0;
    if (++place->fill == shuffle->fills) *place = (w2v_place){place->epoch + 1, 0, 0};
}
