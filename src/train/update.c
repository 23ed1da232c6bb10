/* Small updates. The plan is made once, as if for the text that gave the model its counts, so that
 * an update's time follows its own text and not the vocabulary. */
#include "kernels/cpu/backend.h"
#include "model/inherit.h"
#include "train/device.h"
#include "train/planner.h"
#include "train/rate.h"
#include "train/terms.h"

struct w2v_updater {
    w2v_model *model;
    w2v_corpus corpus; /* borrows the model's vocabulary; its stream is the last update's */
    w2v_start start;
    w2v_plan plan;
    w2v_device device;
};

static w2v_status make_plan(w2v_updater *u, w2v_settings settings) {
    const w2v_vocab *vocab = &u->model->vocab;
    W2V_CHECK(w2v_inherit_settings(u->model, nullptr, &settings));
    int window = W2V_MAX(settings.window.left, settings.window.right);
    if (settings.subwords || settings.unordered || window < 1 || window > W2V_MAX_WINDOW)
        return W2V_BAD_USAGE("updates take neither subwords, nor whole or unordered lines");
    u->corpus = (w2v_corpus){*vocab, settings.sentence_marker, vocab->counts};
    for (size_t word = 0; word < vocab->size; word++) u->corpus.all_size += vocab->counts[word];
    for (int d = 0; d <= window; d++) u->corpus.pairs_at[d] = u->corpus.all_size;
    u->start = (w2v_start){.init = u->model, .keeps_vocab = true};
    settings.threads = settings.in_flight = 1;
    settings.lr = W2V_AUTO;
    settings.alpha = 0.025; /* any rate will do until an update names its own */
    W2V_CHECK(w2v_plan_init(&u->plan, &u->corpus, &settings, &u->start));
    if (!w2v_plan_fits(&u->plan, u->model))
        return W2V_BAD_USAGE("updates need a model that was made or trained with the same loss");
    w2v_plan_set_in_flight(&u->plan, 1);
    return w2v_device_use_cpu(&u->plan, "", &u->device);
}

w2v_status w2v_updater_create(w2v_model *model, const w2v_settings *settings, w2v_updater **out) {
    w2v_status status = w2v_ok();
    w2v_updater *u = *out = w2v_alloc(&status, 1, sizeof *u);
    if (!u) return status;
    u->model = model;
    status = make_plan(u, *settings);
    if (status.code == W2V_OK) return status;
    w2v_updater_destroy(u);
    *out = nullptr;
    return status;
}

void w2v_updater_destroy(w2v_updater *u) {
    if (!u) return;
    w2v_plan_free(&u->plan);
    w2v_region_free(&u->corpus.stream);
    free(u);
}

/* Fills the stream, and gives the mean sum of a centre's window weights. */
static w2v_status take_text(w2v_updater *u, const w2v_update *update, double *pairs) {
    const w2v_job *job = &u->plan.job;
    W2V_CHECK(w2v_region_reserve(&u->corpus.stream, (update->row_count + 1) * sizeof(uint32_t)));
    uint32_t *tokens = (uint32_t *)u->corpus.stream.data;
    size_t size = 0, before = 0;
    for (const uint32_t *row = update->rows; row < update->rows + update->row_count; row++) {
        if (*row == W2V_END_OF_LINE) {
            before = 0;
            continue;
        }
        if (*row >= job->words)
            return W2V_BAD_USAGE("there is no row %u among %u", *row, job->words);
        tokens[size++] = *row | (before ? 0 : W2V_LINE_START);
        u->plan.limits[*row].pace = *row < update->pace_count ? update->paces[*row] : 1;
        for (int d = 1; (size_t)d <= before && d <= W2V_MAX(job->left, job->right); d++)
            *pairs += w2v_plan_weight(&u->plan, -d) + w2v_plan_weight(&u->plan, d);
        before++;
    }
    u->corpus.size = size;
    *pairs /= (double)W2V_MAX(size, 1);
    return w2v_ok();
}

static w2v_status train(w2v_updater *u, w2v_loss *loss) {
    const w2v_backend *backend = u->device.backend;
    w2v_feed feed = {};
    void *state = nullptr, *memory;
    w2v_status status;
    W2V_TRY(w2v_feed_init(&feed, &u->plan, 1));
    W2V_TRY(w2v_device_start(&u->device, 0, &feed, w2v_model_values(u->model), &state));
    while (feed.place.epoch < (uint32_t)u->plan.settings.epochs) {
        w2v_batch batch;
        W2V_TRY(backend->acquire(state, &memory));
        w2v_feed_next(&feed, memory, &batch);
        if (batch.units > 0) W2V_TRY(backend->train(state, &batch));
    }
    status = backend->collect(state, true, loss);
done:
    backend->destroy(state);
    w2v_feed_free(&feed);
    return status;
}

w2v_status w2v_updater_run(w2v_updater *u, const w2v_update *update, double *loss_sum) {
    w2v_plan *plan = &u->plan;
    w2v_loss loss = {};
    double pairs = *loss_sum = 0;
    if (update->epochs < 1 || !(update->alpha > 0) || !(update->lr_end >= 0 && update->lr_end <= 1))
        return W2V_BAD_USAGE(
            "an update needs an epoch or more, a rate above 0, and an end from 0 to 1");
    W2V_CHECK(take_text(u, update, &pairs));
    if (pairs == 0) return w2v_ok();
    plan->settings.epochs = update->epochs;
    plan->settings.lr = w2v_rate_of_alpha(plan, update->alpha, pairs);
    plan->settings.lr_end = update->lr_end;
    W2V_CHECK(train(u, &loss));
    plan->sampler.first_epoch += update->epochs;
    json_integer_set(json_object_get(u->model->recorded, "epochs_trained"),
                     plan->sampler.first_epoch);
    for (size_t i = 0; i < u->corpus.size; i++) {
        uint32_t row = w2v_token_word(w2v_corpus_tokens(&u->corpus)[i]);
        u->model->inverse_lengths[row] =
            w2v_inverse_norm(w2v_model_vector(u->model, row), u->model->dim);
    }
    *loss_sum = loss.sum;
    return isfinite(loss.sum)
               ? w2v_ok()
               : W2V_FAIL(W2V_ERROR_DIVERGED, "the update diverged; try a lower rate");
}
