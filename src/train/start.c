#include "train/start.h"

static void count_skipped(const char *word, const void *count) {
    (void)word;
    ++*(size_t *)count;
}

w2v_status w2v_start_load(w2v_session *session, const w2v_settings *settings,
                          const w2v_monitor *monitor) {
    if (!settings->init)
        return settings->freeze ? W2V_BAD_USAGE("--freeze needs --init, for the vectors to keep")
                                : w2v_ok();
    W2V_CHECK(w2v_model_load(settings->init, &session->init));
    const w2v_model *init = session->init;
    if (init->dim > W2V_MAX_DIM)
        return W2V_BAD_DATA("%s has %d dimensions, and training takes up to %d", settings->init,
                            init->dim, W2V_MAX_DIM);
    if (settings->dim != W2V_AUTO && settings->dim != init->dim)
        return W2V_BAD_USAGE("--dim is %d, but %s has %d dimensions", settings->dim, settings->init,
                             init->dim);
    if (init->recorded && init->settings.tokenize == W2V_TOKENIZE_WORDS &&
        settings->tokenize != W2V_TOKENIZE_WORDS)
        return W2V_BAD_USAGE(
            "%s was trained with --tokenize words; pass that again, so that the words match",
            settings->init);
    if (init->settings.separator && !settings->separator)
        return W2V_BAD_USAGE(
            "%s was trained with --separator '%s'; pass that again, so that the items match",
            settings->init, init->settings.separator);
    if (settings->freeze) {
        size_t unknown = 0;
        W2V_CHECK(w2v_model_read_list(init, settings->freeze, false, count_skipped, &unknown,
                                      &session->frozen));
        w2v_note(monitor, "freezing %zu words; %zu other lines of %s are not words of %s",
                 session->frozen.count, unknown, settings->freeze, settings->init);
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

void w2v_start_copy(const w2v_corpus *corpus, w2v_model *model) {
    const w2v_model *init = corpus->session->init;
    bool has_tree = model->tables[W2V_NODES].values,
         keeps_tree = has_tree && w2v_start_keeps_tree(corpus);
    for (size_t old = 0; old < init->vocab.size; old++) {
        size_t row = w2v_start_row(corpus->session, &model->vocab, old);
        /* A tree must follow from the counts that the model stores. */
        if (keeps_tree) model->vocab.counts[row] = 0;
        if (keeps_tree || !has_tree) model->vocab.counts[row] += init->vocab.counts[old];
        w2v_model_copy_row(model, init, W2V_INPUT, row, old);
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
