#include "train/checkpoint.h"

#include "base/settings.h"
#include "model/formats.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t number(const w2v_checkpoint *checkpoint, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(checkpoint->progress, key));
}

static bool has_as_many_ranks(const w2v_checkpoint *checkpoint, const w2v_ranks *ranks) {
    return W2V_MAX(number(checkpoint, "ranks"), 1) == (uint64_t)w2v_rank_count(ranks);
}

/* Unlike the corpus's hash, this does not depend on how the ranks share the text. */
static uint64_t hash_of_counts(const w2v_corpus *corpus) {
    return w2v_vocab_hash(&corpus->vocab, corpus->words_read);
}

bool w2v_checkpoint_is_finished(const w2v_checkpoint *checkpoint) {
    return checkpoint->model &&
           number(checkpoint, "epoch") >= (uint64_t)checkpoint->model->settings.epochs;
}

bool w2v_checkpoint_has_same_files(const w2v_checkpoint *checkpoint) {
    return checkpoint->signature && checkpoint->signature == number(checkpoint, "signature");
}

static json_t *requested_json(const w2v_settings *settings) {
    json_t *object = w2v_settings_to_json(settings, true);
    json_object_set_new(object, "alpha",
                        settings->alpha == W2V_AUTO ? json_string("none")
                                                    : json_real(settings->alpha));
    return object;
}

/* The rate is compared once it is known. How many tiles are in flight goes with the device. */
static bool may_change(const char *key, const w2v_checkpoint *checkpoint,
                       const w2v_settings *settings) {
    if (strcmp(key, "lr") == 0 || strcmp(key, "alpha") == 0)
        return !w2v_checkpoint_is_finished(checkpoint);
    return strcmp(key, "in_flight") == 0 &&
           (!settings->deterministic || settings->in_flight == W2V_AUTO);
}

/* A value may also be the one that "auto" came to. */
w2v_status w2v_checkpoint_check_settings(const w2v_checkpoint *checkpoint,
                                         const w2v_settings *settings) {
    w2v_settings initial = w2v_settings_default();
    json_t *now = requested_json(settings), *defaults = requested_json(&initial), *value;
    const char *key;
    char changes[300] = "";
    json_object_foreach(now, key, value) {
        json_t *then = json_object_get(json_object_get(checkpoint->progress, "requested"), key);
        if (!then)
            then = json_object_get(defaults, key); /* the option is newer than the checkpoint */
        if (json_equal(value, then) ||
            json_equal(value, json_object_get(checkpoint->model->recorded, key)) ||
            may_change(key, checkpoint, settings))
            continue;
        char old[40] = "", new[40] = "", name[40];
        json_dumpb(then, old, sizeof old - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        json_dumpb(value, new, sizeof new - 1, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        snprintf(name, sizeof name, "%s", key);
        for (char *bar = name; (bar = strchr(bar, '_'));) *bar = '-';
        size_t used = strlen(changes);
        snprintf(changes + used, sizeof changes - used, "%s--%s was %s and is now %s",
                 used ? ", " : "", name, old, new);
    }
    json_decref(defaults);
    json_decref(now);
    if (!*changes) return w2v_ok();
    return W2V_BAD_DATA("cannot resume from %s: %s; restore the settings, or name a new checkpoint",
                        settings->checkpoint, changes);
}

/* Another number of ranks divides the tokens differently, so only the counts can be compared. */
static bool is_same_corpus(const w2v_checkpoint *checkpoint, const w2v_corpus *corpus) {
    if (has_as_many_ranks(checkpoint, corpus->settings.ranks))
        return corpus->hash == number(checkpoint, "corpus");
    uint64_t counts = number(checkpoint, "counts");
    if (!counts) counts = w2v_vocab_hash(&checkpoint->model->vocab, number(checkpoint, "tokens"));
    return counts == hash_of_counts(corpus);
}

w2v_status w2v_checkpoint_check_corpus(const w2v_checkpoint *checkpoint, const w2v_corpus *corpus) {
    const char *path = checkpoint->path;
    if (checkpoint->start_hash != number(checkpoint, "start"))
        return W2V_BAD_DATA(
            "cannot resume from %s: the vectors of --init or the words of --freeze have changed",
            path);
    if (is_same_corpus(checkpoint, corpus)) return w2v_ok();

    return W2V_BAD_DATA(
        "cannot resume from %s: the corpus has changed, or its vocabulary; it had %" PRIu64
        " tokens and %zu words, and now has %" PRIu64 " and %zu; restore its content and the "
        "order of its files, or name a new checkpoint",
        path, number(checkpoint, "tokens"), checkpoint->model->vocab.size, corpus->words_read,
        corpus->vocab.size);
}

w2v_status w2v_checkpoint_save(const w2v_checkpoint *checkpoint, const w2v_model *model,
                               const w2v_plan *plan, const w2v_settings *requested,
                               const w2v_position *position, const w2v_report *report) {
    const w2v_corpus *corpus = plan->corpus;
    const w2v_loss_watch *watch = &position->watch;
    /* A resumed run may spell a setting out, so the first spelling is kept, but for the rate. */
    json_t *settings = requested_json(requested), *first, *epochs = json_array();
    const char *key;
    json_object_foreach(json_object_get(checkpoint->progress, "requested"), key, first)
        if (!may_change(key, checkpoint, requested)) json_object_set(settings, key, first);
    int failed = 0;
    for (uint32_t epoch = 0; epoch <= position->place.epoch && epoch < (uint32_t)requested->epochs;
         epoch++)
        failed |= json_array_append_new(
            epochs, json_pack("[I, f]", (json_int_t)report->centres[epoch], report->loss[epoch]));
    json_t *progress = json_pack(
        "{s:I, s:I, s:I, s:[f, f], s:f, s:o, s:o, s:I, s:I, s:I, s:I, s:I, s:i, s:f, s:b, s:[f, f, "
        "f, i]}",
        "epoch", (json_int_t)position->place.epoch, "fill", (json_int_t)position->place.fill, "run",
        (json_int_t)position->place.run, "epoch_loss", position->epoch_loss.sum,
        position->epoch_loss.terms, "terms", position->terms, "epochs", epochs, "requested",
        settings, "tokens", (json_int_t)corpus->words_read, "corpus", (json_int_t)corpus->hash,
        "start", (json_int_t)checkpoint->start_hash, "signature", (json_int_t)checkpoint->signature,
        "counts", (json_int_t)hash_of_counts(corpus), "ranks", w2v_rank_count(requested->ranks),
        "share", position->share, "slows_old_words", plan->slows_old_words, "watch", watch->first,
        watch->lowest, watch->last, watch->halvings);
    w2v_output *output = nullptr;
    w2v_status status = progress && !failed
                            ? w2v_output_create(checkpoint->path, &output)
                            : W2V_NO_MEMORY("out of memory for a checkpoint's header");
    if (output) status = w2v_safetensors_write(model, progress, output);
    json_decref(progress);
    return w2v_output_finish(output, status);
}

w2v_status w2v_checkpoint_restore(const w2v_checkpoint *checkpoint, w2v_position *position,
                                  w2v_report *report) {
    json_t *epochs;
    w2v_loss_watch *watch = &position->watch;
    bool sound = json_unpack(checkpoint->progress, "{s:[FF], s:F, s:o, s?[FFFi]}", "epoch_loss",
                             &position->epoch_loss.sum, &position->epoch_loss.terms, "terms",
                             &position->terms, "epochs", &epochs, "watch", &watch->first,
                             &watch->lowest, &watch->last, &watch->halvings) == 0;
    for (size_t epoch = 0;
         sound && epoch < json_array_size(epochs) && epoch < (size_t)report->settings.epochs;
         epoch++)
        sound = json_unpack(json_array_get(epochs, epoch), "[IF]",
                            (json_int_t *)&report->centres[epoch], &report->loss[epoch]) == 0;
    position->place = (w2v_place){(uint32_t)number(checkpoint, "epoch"), number(checkpoint, "fill"),
                                  number(checkpoint, "run")};
    position->share = json_number_value(json_object_get(checkpoint->progress, "share"));
    position->has_place =
        has_as_many_ranks(checkpoint, nullptr) && w2v_rank_count(report->settings.ranks) == 1;
    sound = sound && position->share >= 0 && position->share < 1 && watch->halvings >= 0;
    report->tokens = number(checkpoint, "tokens");
    return sound ? w2v_ok() : W2V_BAD_DATA("the checkpoint's record of its progress is damaged");
}
