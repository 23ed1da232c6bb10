#include "corpus/vocabulary.h"

#include "base/ranks.h"
#include "base/strings.h"
#include "text/vocab_file.h"

#include <inttypes.h>

w2v_status w2v_choice_load(w2v_choice *choice, const w2v_settings *settings) {
    return settings->vocab
               ? w2v_vocab_load(settings->vocab, w2v_encoding_is_bytes(settings->encoding),
                                &choice->saved)
               : w2v_ok();
}

size_t w2v_choice_room(const w2v_choice *choice, const w2v_settings *settings) {
    if (choice->known && settings->keep_vocab) return 0;
    return settings->max_vocab > 0 ? (size_t)settings->max_vocab : SIZE_MAX;
}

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

w2v_status w2v_choose_words(const w2v_choice *choice, const w2v_vocab *counts, uint64_t lines,
                            w2v_corpus *corpus) {
    const w2v_settings *settings = &corpus->settings;
    const w2v_vocab *known = choice->known;
    uint64_t min_count = (uint64_t)settings->min_count;
    for (int id = 0; choice->keeps_line_ends && id < W2V_FIRST_WORD_ID; id++)
        W2V_CHECK(w2v_vocab_add_text(&corpus->vocab, id == W2V_ID_LF ? "\n" : "\r", 1, 0));
    if (settings->sentence_marker)
        W2V_CHECK(w2v_vocab_add_text(&corpus->vocab, W2V_SENTENCE_MARKER,
                                     strlen(W2V_SENTENCE_MARKER), lines));
    for (size_t id = 0; known && id < known->size; id++)
        W2V_CHECK(w2v_vocab_add_text(&corpus->vocab, w2v_vocab_word(known, id),
                                     w2v_vocab_word_size(known, id), 0));
    size_t first_new = corpus->vocab.size;
    W2V_CHECK(w2v_vocab_select(settings->vocab ? &choice->saved : counts, min_count,
                               w2v_choice_room(choice, settings), &corpus->vocab));
    if (corpus->vocab.size == settings->sentence_marker || corpus->words_read == 0)
        return W2V_FAIL_AS(W2V_FAILURE_NO_WORDS,
                           "the vocabulary is empty: %" PRIu64 " tokens read, and no word%s%s "
                           "reaches --min-count %" PRIu64,
                           corpus->words_read, settings->vocab ? " of " : "",
                           settings->vocab ? settings->vocab : "", min_count);
    return w2v_encoding_is_bytes(settings->encoding) || choice->keeps_line_ends
               ? w2v_ok()
               : refuse_bad_bytes(&corpus->vocab, first_new);
}

static w2v_status pool_occurrences(w2v_corpus *corpus) {
    if (w2v_rank_count(corpus->settings.ranks) == 1) return w2v_ok();
    bool same;
    W2V_CHECK(w2v_ranks_compare(corpus->settings.ranks, w2v_vocab_hash(&corpus->vocab, 0), &same));
    if (!same)
        return W2V_BAD_DATA("its vocabulary differs from rank 0's; does it see the same --vocab?");
    w2v_status status = w2v_ok();
    corpus->own_occurrences = w2v_alloc(&status, corpus->vocab.size, sizeof(uint64_t));
    W2V_CHECK(status);
    memcpy(corpus->own_occurrences, corpus->occurrences, corpus->vocab.size * sizeof(uint64_t));
    return w2v_ranks_sum(corpus->settings.ranks, corpus->occurrences, corpus->vocab.size,
                         W2V_COUNTS);
}

/* A saved vocabulary may list words that this text lacks. */
static void note_absent_words(const w2v_choice *choice, const w2v_corpus *corpus) {
    size_t absent = 0,
           first_new = W2V_MAX(choice->known ? choice->known->size : 0, (size_t)corpus->has_marker);
    for (size_t id = first_new; id < corpus->vocab.size; id++)
        absent += corpus->occurrences[id] == 0;
    if (absent > 0)
        w2v_note(choice->monitor,
                 "the corpus lacks %zu of the words of %s; training leaves their vectors random",
                 absent, corpus->settings.vocab);
}

w2v_status w2v_settle_counts(const w2v_choice *choice, w2v_corpus *corpus) {
    const w2v_vocab *known = choice->known;
    W2V_CHECK(pool_occurrences(corpus));
    if (corpus->settings.vocab) note_absent_words(choice, corpus);
    if (known)
        memcpy(corpus->vocab.counts, corpus->occurrences, corpus->vocab.size * sizeof(uint64_t));
    for (size_t id = 0; known && corpus->settings.keep_vocab && id < known->size; id++)
        if (known->counts[id] > 0) /* a file of vectors has none */
            corpus->vocab.counts[w2v_vocab_find(&corpus->vocab, w2v_vocab_word(known, id),
                                                w2v_vocab_word_size(known, id))] =
                known->counts[id];
    return w2v_ok();
}
