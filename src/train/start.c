#include "train/start.h"

#include "model/subwords.h"
#include "text/tokenize.h"
#include "train/sample.h"

static void count_skipped(const char *word, const void *count) {
    (void)word;
    ++*(size_t *)count;
}

static const char *name_of_start(const w2v_settings *settings) {
    return settings->init ? settings->init : "the starting model";
}

w2v_status w2v_start_load(w2v_session *session, const w2v_settings *settings,
                          const w2v_monitor *monitor) {
    if (settings->init && settings->init_model)
        return W2V_BAD_USAGE("give `init` or `init_model`, not both");
    if (!settings->init && !settings->init_model)
        return settings->freeze || settings->keep_vocab
                   ? W2V_BAD_USAGE("--%s needs --init, for what to keep",
                                   settings->freeze ? "freeze" : "keep-vocab")
                   : w2v_ok();
    if (settings->init) W2V_CHECK(w2v_model_load(settings->init, &session->loaded));
    const w2v_model *init = session->init = settings->init ? session->loaded : settings->init_model;
    const char *name = name_of_start(settings);
    session->keeps_vocab = settings->keep_vocab;
    if (init->dim > W2V_MAX_DIM)
        return W2V_BAD_DATA("%s has %d dimensions, and training takes up to %d", name, init->dim,
                            W2V_MAX_DIM);
    if (settings->freeze) {
        size_t unknown = 0;
        W2V_CHECK(w2v_model_read_list(init, settings->freeze, false, count_skipped, &unknown,
                                      &session->frozen));
        w2v_note(monitor, "freezing %zu words; %zu other lines of %s are not words of %s",
                 session->frozen.count, unknown, settings->freeze, name);
    }
    session->start_hash = XXH3_64bits_withSeed(
        session->frozen.rows, session->frozen.count * sizeof(size_t), w2v_model_checksum(init));
    return w2v_ok();
}

/* Some of what a model records belongs to the run that made it, and not to the next. */
static w2v_status inherit(const w2v_model *model, w2v_settings *settings) {
    json_t *options = json_copy(model->recorded); /* its strings stay the model's */
    const char *const of_one_run[] = {"lr", "in_flight", "keep_vocab"};
    for (size_t i = 0; i < W2V_COUNT(of_one_run); i++) json_object_del(options, of_one_run[i]);
    /* What "auto" would have chosen is chosen anew, for this text and this window. */
    const w2v_settings *then = &model->settings;
    if (then->sample == W2V_USUAL_SAMPLE || json_object_get(options, "sample_is_relaxed"))
        json_object_del(options, "sample");
    if ((then->window_weights == W2V_WEIGHTS_FLAT) == (then->window.left == W2V_WINDOW_LINE))
        json_object_del(options, "window_weights");
    if (!model->tables[W2V_OUTPUT].values) json_object_del(options, "offset");
    w2v_status status = w2v_settings_from_json(settings, options);
    json_decref(options);
    return status;
}

/* Words that are split in another way would not be the model's. Bare vectors do not say how. */
static w2v_status check_splitting(const w2v_model *init, const w2v_settings *settings) {
    if (!json_object_get(init->recorded, "tokenize")) return w2v_ok();
    w2v_tokenizer then, now;
    W2V_CHECK(w2v_tokenizer_init(&then, &init->settings));
    w2v_status status = w2v_tokenizer_init(&now, settings);
    if (status.code == W2V_OK && now.mode == then.mode && now.separator == then.separator)
        return status;
    if (then.separator)
        return W2V_BAD_USAGE("%s was split at --separator '%s', and the new text must be too; "
                             "leave out --tokenize and --separator",
                             name_of_start(settings), init->settings.separator);
    return W2V_BAD_USAGE("%s was split by --tokenize %s, and the new text must be too; leave out "
                         "--tokenize and --separator",
                         name_of_start(settings),
                         then.mode == W2V_TOKENIZE_WORDS ? "words" : "space");
}

w2v_status w2v_start_settings(const w2v_session *session, w2v_settings *settings) {
    const w2v_model *init = session ? session->init : NULL;
    if (!init) return w2v_settings_check(settings);
    W2V_CHECK(inherit(session->resumed ? session->resumed : init, settings));
    if (settings->dim == W2V_AUTO) settings->dim = init->dim;
    W2V_CHECK(w2v_settings_check(settings));
    if (settings->dim != init->dim)
        return W2V_BAD_USAGE("--dim is %d, but %s has %d dimensions", settings->dim,
                             name_of_start(settings), init->dim);
    w2v_ngrams ngrams;
    W2V_CHECK(w2v_ngrams_of(settings, &ngrams));
    if (w2v_has_subwords(init) && memcmp(&ngrams, &init->ngrams, sizeof ngrams) != 0)
        return W2V_BAD_USAGE(
            "%s was trained with --subwords %s --buckets %u; keep those, or start from its "
            "words' vectors alone, as `w2v convert` writes them to a .bin",
            name_of_start(settings), init->settings.subwords, init->ngrams.buckets);
    return session->resumed ? w2v_ok() : check_splitting(init, settings);
}

uint32_t w2v_start_first_epoch(const w2v_corpus *corpus) {
    const w2v_model *init = w2v_start_model(corpus);
    return init ? (uint32_t)W2V_MAX(w2v_model_epochs_trained(init), 0) : 0;
}

size_t w2v_start_row(const w2v_session *session, const w2v_vocab *vocab, size_t row) {
    const w2v_vocab *old = &session->init->vocab;
    return w2v_vocab_find(vocab, w2v_vocab_word(old, row), w2v_vocab_word_size(old, row));
}

bool w2v_start_keeps_tree(const w2v_corpus *corpus) {
    const w2v_model *init = w2v_start_model(corpus);
    return init && init->tables[W2V_NODES].values && init->vocab.size == corpus->vocab.size &&
           w2v_start_row(corpus->session, &corpus->vocab, 0) == 0;
}

/* Adds the starting model's counts to those of the new vocabulary. */
static void add_old_counts(const w2v_corpus *corpus, uint64_t *counts) {
    const w2v_model *init = w2v_start_model(corpus);
    for (size_t old = 0; init && !corpus->session->keeps_vocab && old < init->vocab.size; old++)
        counts[w2v_start_row(corpus->session, &corpus->vocab, old)] += init->vocab.counts[old];
}

w2v_status w2v_start_tree_counts(const w2v_corpus *corpus, uint64_t **out) {
    w2v_status status = w2v_ok();
    size_t size = corpus->vocab.size;
    uint64_t *counts = *out = w2v_alloc(&status, size, sizeof *counts);
    if (!counts) return status;
    const w2v_model *source = corpus->session ? corpus->session->resumed : NULL;
    if (!source && w2v_start_keeps_tree(corpus)) source = w2v_start_model(corpus);
    memcpy(counts, source ? w2v_model_tree_counts(source) : corpus->vocab.counts,
           size * sizeof *counts);
    if (!source) add_old_counts(corpus, counts);
    return status;
}

/* A word that had no n-grams keeps about its vector, by an own row as many times longer as it has
 * parts. */
static void copy_subwords(const w2v_corpus *corpus, w2v_model *model) {
    const w2v_model *init = corpus->session->init;
    for (size_t row = 0; w2v_has_subwords(init) && row < model->tables[W2V_NGRAMS].rows; row++) {
        uint32_t old = w2v_model_ngram_row(init, model->buckets[row]);
        if (old != W2V_NO_WORD) w2v_model_copy_row(model, init, W2V_NGRAMS, row, old);
    }
    for (size_t old = 0; !w2v_has_subwords(init) && old < init->vocab.size; old++) {
        uint32_t buckets[W2V_MAX_NGRAMS];
        const char *word = w2v_model_word(init, old);
        float parts = 1 + (float)w2v_ngram_buckets(model->ngrams, word, strlen(word), buckets);
        float *own = (float *)w2v_model_row(model, W2V_OWN,
                                            w2v_start_row(corpus->session, &model->vocab, old));
        for (int d = 0; d < model->dim; d++) own[d] = parts * w2v_model_vector(init, old)[d];
    }
}

void w2v_start_copy(const w2v_corpus *corpus, w2v_model *model) {
    const w2v_model *init = corpus->session->init;
    bool keeps_tree = w2v_start_keeps_tree(corpus);
    add_old_counts(corpus, model->vocab.counts);
    if (w2v_has_subwords(model)) copy_subwords(corpus, model);
    for (size_t old = 0; old < init->vocab.size; old++) {
        size_t row = w2v_start_row(corpus->session, &model->vocab, old);
        w2v_model_copy_row(model, init, W2V_INPUT, row, old);
        w2v_model_copy_row(model, init, W2V_OWN, row, old);
        w2v_model_copy_row(model, init, W2V_OUTPUT, row, old);
        if (keeps_tree && old + 1 < init->vocab.size)
            w2v_model_copy_row(model, init, W2V_NODES, old, old);
    }
}

void w2v_start_restore_frozen(const w2v_session *session, w2v_model *model) {
    for (size_t i = 0; i < session->frozen.count; i++)
        w2v_model_copy_row(model, session->init, W2V_INPUT,
                           w2v_start_row(session, &model->vocab, session->frozen.rows[i]),
                           session->frozen.rows[i]);
}
