#include "train/start.h"

#include "model/inherit.h"
#include "model/subwords.h"

static void count_skipped(const char *, const void *count) { ++*(size_t *)count; }

w2v_status w2v_start_load(w2v_start *start, const w2v_settings *settings,
                          const w2v_monitor *monitor) {
    W2V_CHECK(w2v_load_init(settings, &start->loaded, &start->init));
    if (start->loaded && start->loaded->doubt)
        w2v_warn(monitor, "%s: %s", settings->init, start->loaded->doubt);
    start->keeps_vocab = settings->keep_vocab;
    if (!settings->freeze) return w2v_ok();
    size_t unknown = 0;
    W2V_CHECK(w2v_model_read_list(start->init, settings->freeze, false, count_skipped, &unknown,
                                  &start->frozen));
    w2v_note(monitor, "freezing %zu words; %zu other lines of %s are not words of %s",
             start->frozen.count, unknown, settings->freeze, w2v_name_of_init(settings));
    return w2v_ok();
}

void w2v_start_free(w2v_start *start) {
    free(start->frozen.rows);
    w2v_model_destroy(start->loaded);
}

uint64_t w2v_start_hash(const w2v_start *start) {
    if (!start->init) return 0;
    return XXH3_64bits_withSeed(start->frozen.rows, start->frozen.count * sizeof(size_t),
                                w2v_model_checksum(start->init));
}

uint32_t w2v_start_first_epoch(const w2v_start *start) {
    return start->init ? (uint32_t)W2V_MAX(w2v_model_epochs_trained(start->init), 0) : 0;
}

size_t w2v_start_row(const w2v_start *start, const w2v_vocab *vocab, size_t row) {
    const w2v_vocab *old = &start->init->vocab;
    return w2v_vocab_find(vocab, w2v_vocab_word(old, row), w2v_vocab_word_size(old, row));
}

bool w2v_start_keeps_tree(const w2v_start *start, const w2v_vocab *vocab) {
    const w2v_model *init = start->init;
    return init && init->tables[W2V_NODES].values && init->vocab.size == vocab->size &&
           w2v_start_row(start, vocab, 0) == 0;
}

/* Adds the starting model's counts to those of the new vocabulary. */
static void add_old_counts(const w2v_start *start, const w2v_vocab *vocab, uint64_t *counts) {
    const w2v_model *init = start->init;
    for (size_t old = 0; init && !start->keeps_vocab && old < init->vocab.size; old++)
        counts[w2v_start_row(start, vocab, old)] += init->vocab.counts[old];
}

w2v_status w2v_start_tree_counts(const w2v_start *start, const w2v_vocab *vocab, uint64_t **out) {
    w2v_status status = w2v_ok();
    size_t size = vocab->size;
    uint64_t *counts = *out = w2v_alloc(&status, size, sizeof *counts);
    if (!counts) return status;
    const w2v_model *source = start->resumed;
    if (!source && w2v_start_keeps_tree(start, vocab)) source = start->init;
    memcpy(counts, source ? w2v_model_tree_counts(source) : vocab->counts, size * sizeof *counts);
    if (!source) add_old_counts(start, vocab, counts);
    return status;
}

/* A word that had no n-grams keeps about its vector, by an own row as many times longer as it has
 * parts. */
static void copy_subwords(const w2v_start *start, w2v_model *model) {
    const w2v_model *init = start->init;
    for (size_t row = 0; w2v_has_subwords(init) && row < model->tables[W2V_NGRAMS].rows; row++) {
        uint32_t old = w2v_model_ngram_row(init, model->buckets[row]);
        if (old != W2V_NO_WORD) w2v_model_copy_row(model, init, W2V_NGRAMS, row, old);
    }
    for (size_t old = 0; !w2v_has_subwords(init) && old < init->vocab.size; old++) {
        uint32_t buckets[W2V_MAX_NGRAMS];
        const char *word = w2v_model_word(init, old);
        float parts = 1 + (float)w2v_ngram_buckets(model->ngrams, word, strlen(word), buckets);
        float *own =
            (float *)w2v_model_row(model, W2V_OWN, w2v_start_row(start, &model->vocab, old));
        for (int d = 0; d < model->dim; d++) own[d] = parts * w2v_model_vector(init, old)[d];
    }
}

void w2v_start_copy(const w2v_start *start, w2v_model *model) {
    const w2v_model *init = start->init;
    bool keeps_tree = w2v_start_keeps_tree(start, &model->vocab);
    add_old_counts(start, &model->vocab, model->vocab.counts);
    if (w2v_has_subwords(model)) copy_subwords(start, model);
    for (size_t old = 0; old < init->vocab.size; old++) {
        size_t row = w2v_start_row(start, &model->vocab, old);
        w2v_model_copy_row(model, init, W2V_INPUT, row, old);
        w2v_model_copy_row(model, init, W2V_OWN, row, old);
        w2v_model_copy_row(model, init, W2V_OUTPUT, row, old);
        if (keeps_tree && old + 1 < init->vocab.size)
            w2v_model_copy_row(model, init, W2V_NODES, old, old);
    }
}

void w2v_start_restore_frozen(const w2v_start *start, w2v_model *model) {
    for (size_t i = 0; i < start->frozen.count; i++)
        w2v_model_copy_row(model, start->init, W2V_INPUT,
                           w2v_start_row(start, &model->vocab, start->frozen.rows[i]),
                           start->frozen.rows[i]);
}
