/* Building a corpus: count, choose the vocabulary, renumber. */
#include "text/corpus.h"

#include "base/input.h"
#include "base/ranks.h"
#include "base/strings.h"
#include "base/system.h"
#include "text/cache.h"
#include "text/vocab_file.h"

#include <inttypes.h>
#include <math.h>

static w2v_status refuse_bad_bytes(const w2v_vocab *vocab, size_t first) {
    char shown[100];
    for (size_t id = first; id < vocab->size; id++)
        if (!w2v_is_utf8(w2v_vocab_word(vocab, id), w2v_vocab_word_size(vocab, id)))
            return W2V_BAD_DATA(
                "the word '%s' is not UTF-8; name the corpus's encoding, as in "
                "--encoding cp1252, or keep words as they are with --encoding bytes",
                w2v_escape(w2v_vocab_word(vocab, id), shown, sizeof shown));
    return w2v_ok();
}

/* `counts` holds the saved vocabulary, if the settings name one. */
static w2v_status choose_vocabulary(w2v_counting *counting, const w2v_vocab *known,
                                    w2v_vocab *counts, w2v_corpus *corpus) {
    const w2v_settings *settings = counting->settings;
    uint64_t min_count = (uint64_t)settings->min_count, lines = 0;
    for (size_t i = 0; i < counting->count; i++) {
        corpus->words_read += counting->segments[i].words;
        lines += counting->segments[i].lines;
    }
    W2V_CHECK(w2v_ranks_sum(&corpus->words_read, 1, W2V_COUNTS));
    W2V_CHECK(w2v_ranks_sum(&lines, 1, W2V_COUNTS));
    size_t most = settings->max_vocab > 0 ? (size_t)settings->max_vocab : SIZE_MAX;
    if (known && settings->keep_vocab) most = 0;
    if (!settings->vocab && most > 0)
        W2V_CHECK((w2v_ranks()->count > 1 ? w2v_counting_pool
                                          : w2v_counting_merge)(counting, min_count, most, counts));
    for (int id = 0; counting->keeps_line_ends && id < W2V_FIRST_WORD_ID; id++)
        W2V_CHECK(w2v_vocab_add_text(&corpus->vocab, id == W2V_ID_LF ? "\n" : "\r", 1, 0));
    if (settings->sentence_marker)
        W2V_CHECK(w2v_vocab_add_text(&corpus->vocab, W2V_SENTENCE_MARKER,
                                     strlen(W2V_SENTENCE_MARKER), lines));
    for (size_t id = 0; known && id < known->size; id++)
        W2V_CHECK(w2v_vocab_add_text(&corpus->vocab, w2v_vocab_word(known, id),
                                     w2v_vocab_word_size(known, id), 0));
    size_t first_new = corpus->vocab.size;
    W2V_CHECK(w2v_vocab_select(counts, min_count, most, &corpus->vocab));
    if (corpus->vocab.size == settings->sentence_marker || corpus->words_read == 0)
        return W2V_BAD_DATA("the vocabulary is empty: %" PRIu64 " tokens read, and no word%s%s "
                            "reaches --min-count %" PRIu64,
                            corpus->words_read, settings->vocab ? " of " : "",
                            settings->vocab ? settings->vocab : "", min_count);
    return w2v_encoding_is_bytes(settings->encoding) || counting->keeps_line_ends
               ? w2v_ok()
               : refuse_bad_bytes(&corpus->vocab, first_new);
}

static w2v_status pool_occurrences(w2v_corpus *corpus) {
    if (w2v_ranks()->count == 1) return w2v_ok();
    bool same;
    W2V_CHECK(w2v_ranks_compare(w2v_vocab_hash(&corpus->vocab, 0), &same));
    if (!same)
        return W2V_BAD_DATA("its vocabulary differs from rank 0's; does it see the same --vocab?");
    w2v_status status = w2v_ok();
    corpus->own_occurrences = w2v_alloc(&status, corpus->vocab.size, sizeof(uint64_t));
    W2V_CHECK(status);
    memcpy(corpus->own_occurrences, corpus->occurrences, corpus->vocab.size * sizeof(uint64_t));
    return w2v_ranks_sum(corpus->occurrences, corpus->vocab.size, W2V_COUNTS);
}

/* A saved vocabulary may list words that this text lacks. Those from `first` on are new. */
static void note_absent_words(const w2v_counting *counting, const w2v_corpus *corpus,
                              size_t first) {
    size_t absent = 0;
    for (size_t id = first; id < corpus->vocab.size; id++) absent += corpus->occurrences[id] == 0;
    if (absent > 0)
        w2v_note(counting->monitor,
                 "the corpus lacks %zu of the words of %s; training leaves their vectors random",
                 absent, counting->settings->vocab);
}

static w2v_status read_text(w2v_counting *counting, const w2v_vocab *known, w2v_corpus *corpus) {
    const w2v_settings *settings = counting->settings;
    w2v_vocab counts = {0};
    w2v_status status;
    if (settings->vocab)
        W2V_TRY(
            w2v_vocab_load(settings->vocab, w2v_encoding_is_bytes(settings->encoding), &counts));
    for (bool finished = false; !finished;) {
        W2V_TRY(w2v_counting_read(
            counting, counting->folder ? settings->checkpoint_every : INFINITY, &finished));
        if (!finished) W2V_TRY(w2v_cache_save_counting(counting));
    }
    W2V_TRY(choose_vocabulary(counting, known, &counts, corpus));
    W2V_TRY(w2v_corpus_renumber(corpus, counting));
    W2V_TRY(pool_occurrences(corpus));
    if (settings->vocab)
        note_absent_words(counting, corpus,
                          W2V_MAX(known ? known->size : 0, (size_t)settings->sentence_marker));
    if (known)
        memcpy(corpus->vocab.counts, corpus->occurrences, corpus->vocab.size * sizeof(uint64_t));
    for (size_t id = 0; known && settings->keep_vocab && id < known->size; id++)
        if (known->counts[id] > 0) /* a file of vectors has none */
            corpus->vocab.counts[w2v_vocab_find(&corpus->vocab, w2v_vocab_word(known, id),
                                                w2v_vocab_word_size(known, id))] =
                known->counts[id];
    W2V_TRY(w2v_corpus_survey(corpus, counting));
    if (counting->folder) status = w2v_cache_save_corpus(counting, corpus);
done:
    w2v_vocab_free(&counts);
    if (status.code == W2V_STOPPED && counting->folder)
        W2V_CHECK(w2v_cache_save_counting(counting));
    return status;
}

w2v_status w2v_corpus_build(w2v_counting *counting, const w2v_vocab *known, w2v_corpus *corpus) {
    bool cached = false;
    counting->start = w2v_seconds();
    if (counting->folder) W2V_CHECK(w2v_cache_load_corpus(counting, corpus, &cached));
    corpus->has_marker = counting->settings->sentence_marker;
    if (counting->folder && !cached) W2V_CHECK(w2v_cache_load_counting(counting));
    if (!cached) W2V_CHECK(read_text(counting, known, corpus));
    w2v_note(
        counting->monitor, "%s %" PRIu64 " tokens in %.1f s; the vocabulary has %zu words%s",
        cached ? "loaded the saved" : "read", corpus->words_read, w2v_seconds() - counting->start,
        corpus->vocab.size - (counting->keeps_line_ends ? W2V_FIRST_WORD_ID : 0),
        corpus->exceeds_memory ? "; the tokens exceed the memory budget, and stay on disk" : "");
    return w2v_ok();
}

void w2v_corpus_clear(w2v_corpus *corpus) {
    w2v_region_free(&corpus->stream);
    free(corpus->own_occurrences);
    free(corpus->occurrences);
    w2v_vocab_free(&corpus->vocab);
    *corpus = (w2v_corpus){.session = corpus->session};
}

w2v_status w2v_corpus_save_vocab(const w2v_corpus *corpus, const char *path) {
    return w2v_vocab_save(&corpus->vocab, path);
}

w2v_size w2v_corpus_size(const w2v_corpus *corpus) {
    return (w2v_size){corpus->pairs_at[0] - corpus->pairs_at[1], corpus->words_read,
                      corpus->all_size};
}
