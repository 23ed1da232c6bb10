#include "train/start.h"

#include "model/subwords.h"

static void count_skipped(const char *word, const void *count) {
    (void)word;
    ++*(size_t *)count;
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
    const char *name = settings->init ? settings->init : "the starting model";
    session->keeps_vocab = settings->keep_vocab;
    w2v_ngrams ngrams;
    W2V_CHECK(w2v_ngrams_of(settings, &ngrams));
    if (w2v_has_subwords(init) && memcmp(&ngrams, &init->ngrams, sizeof ngrams) != 0)
        return W2V_BAD_USAGE(
            "%s was trained with --subwords %s --buckets %u; pass those again, or start from its "
            "words' vectors alone, as `w2v convert` writes them to a .bin",
            name, init->settings.subwords, init->ngrams.buckets);
    if (init->dim > W2V_MAX_DIM)
        return W2V_BAD_DATA("%s has %d dimensions, and training takes up to %d", name, init->dim,
                            W2V_MAX_DIM);
    if (settings->dim != W2V_AUTO && settings->dim != init->dim)
        return W2V_BAD_USAGE("--dim is %d, but %s has %d dimensions", settings->dim, name,
                             init->dim);
    if (init->recorded && init->settings.tokenize == W2V_TOKENIZE_WORDS &&
        settings->tokenize != W2V_TOKENIZE_WORDS)
        return W2V_BAD_USAGE(
            "%s was trained with --tokenize words; pass that again, so that the words match", name);
    if (init->settings.separator && !settings->separator)
        return W2V_BAD_USAGE(
            "%s was trained with --separator '%s'; pass that again, so that the items match", name,
            init->settings.separator);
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

size_t w2v_start_row(const w2v_session *session, const w2v_vocab *vocab, size_t row) {
    const w2v_vocab *old = &session->init->vocab;
    return w2v_vocab_find(vocab, w2v_vocab_word(old, row), w2v_vocab_word_size(old, row));
}

bool w2v_start_keeps_tree(const w2v_corpus *corpus) {
    const w2v_model *init = corpus->session ? corpus->session->init : NULL;
    return init && init->tables[W2V_NODES].values && init->vocab.size == corpus->vocab.size &&
           w2v_start_row(corpus->session, &corpus->vocab, 0) == 0;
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
    bool has_tree = model->tables[W2V_NODES].values,
         keeps_tree = has_tree && w2v_start_keeps_tree(corpus);
    if (w2v_has_subwords(model)) copy_subwords(corpus, model);
    for (size_t old = 0; old < init->vocab.size; old++) {
        size_t row = w2v_start_row(corpus->session, &model->vocab, old);
        /* A tree must follow from the counts that the model stores. */
        if (keeps_tree) model->vocab.counts[row] = 0;
        if (keeps_tree || (!has_tree && !corpus->session->keeps_vocab))
            model->vocab.counts[row] += init->vocab.counts[old];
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
