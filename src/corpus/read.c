#include "corpus/read.h"

#include "base/input.h"
#include "base/ranks.h"
#include "base/strings.h"
#include "base/system.h"
#include "corpus/cache.h"
#include "model/formats.h"
#include "model/inherit.h"
#include "text/vocab_file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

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
    W2V_CHECK(w2v_ranks_sum(corpus->settings.ranks, &corpus->words_read, 1, W2V_COUNTS));
    W2V_CHECK(w2v_ranks_sum(corpus->settings.ranks, &lines, 1, W2V_COUNTS));
    size_t most = settings->max_vocab > 0 ? (size_t)settings->max_vocab : SIZE_MAX;
    if (known && settings->keep_vocab) most = 0;
    if (!settings->vocab && most > 0)
        W2V_CHECK((w2v_rank_count(corpus->settings.ranks) > 1
                       ? w2v_counting_pool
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
        return W2V_FAIL_AS(W2V_FAILURE_NO_WORDS,
                           "the vocabulary is empty: %" PRIu64 " tokens read, and no word%s%s "
                           "reaches --min-count %" PRIu64,
                           corpus->words_read, settings->vocab ? " of " : "",
                           settings->vocab ? settings->vocab : "", min_count);
    return w2v_encoding_is_bytes(settings->encoding) || counting->keeps_line_ends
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

static w2v_status fill_corpus(w2v_counting *counting, const w2v_vocab *known, w2v_corpus *corpus) {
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

static const w2v_reader *reader_of(const w2v_source *source) {
    return source->tokens ? &w2v_token_reader : &w2v_file_reader;
}

uint64_t w2v_reading_signature(const w2v_source *source, const w2v_settings *s,
                               uint64_t start_hash) {
    const w2v_reader *reader = reader_of(source);
    if (!reader->signature || w2v_rank_count(s->ranks) > 1) return 0;
    void *state = NULL;
    uint64_t files = reader->open(source, s, &state).code == W2V_OK ? reader->signature(state) : 0;
    uint64_t vocab = s->vocab ? w2v_file_signature(s->vocab, 1) : 1;
    reader->close(state);
    char text[512];
    int size = snprintf(text, sizeof text, "%s %zu %d %.8s %.64s %lld %lld %d %d %llx %llx",
                        W2V_VERSION, sizeof(w2v_segment), s->tokenize + 8 * s->unicode_spaces,
                        s->separator ? s->separator : "", s->encoding ? s->encoding : "",
                        (long long)s->min_count, (long long)s->max_vocab, s->sentence_marker,
                        s->keep_vocab, (unsigned long long)vocab, (unsigned long long)start_hash);
    return files && vocab ? XXH3_64bits_withSeed(text, size, files) | 1 : 0;
}

w2v_status w2v_read(const w2v_source *source, const w2v_settings *settings, w2v_reading how,
                    const w2v_monitor *monitor, w2v_corpus **out) {
    *out = NULL;
    W2V_CHECK(w2v_settings_check_ranges(settings));
    W2V_CHECK(w2v_encoding_check(settings->encoding));
    W2V_CHECK(w2v_tokenizer_init(&(w2v_tokenizer){0}, settings));
    w2v_counting counting = {settings,
                             monitor,
                             reader_of(source),
                             .threads = w2v_threads_for(settings),
                             .budget_bytes = w2v_memory_budget_for(settings),
                             .keeps_line_ends = how.keeps_line_ends,
                             .folder = how.cache,
                             .signature = how.signature};
    w2v_status status = w2v_ok();
    w2v_corpus *corpus = w2v_alloc(&status, 1, sizeof *corpus);
    if (!corpus) return status;
    corpus->settings = *settings;
    corpus->known_words = w2v_hash_known_words(how.known);
    W2V_TRY(w2v_settings_copy_strings(&corpus->settings, &corpus->strings));
    W2V_TRY(counting.reader->open(source, settings, &counting.source));
    if (how.cache && mkdir(how.cache, 0777) != 0 && errno != EEXIST)
        W2V_TRY(W2V_CANNOT("write", how.cache, errno));
    W2V_TRY(fill_corpus(&counting, how.known, corpus));
    *out = corpus;
    corpus = NULL;
done:
    if (corpus && how.cache) rmdir(how.cache); /* which fails unless it is empty */
    w2v_counting_free(&counting);
    counting.reader->close(counting.source);
    w2v_corpus_destroy(corpus);
    return status;
}

w2v_status w2v_corpus_create(const w2v_source *source, const w2v_settings *settings,
                             const w2v_monitor *monitor, w2v_corpus **out) {
    *out = NULL;
    w2v_settings completed = *settings;
    w2v_model *loaded;
    const w2v_model *init;
    w2v_status status;
    W2V_TRY(w2v_load_init(settings, &loaded, &init));
    W2V_TRY(w2v_inherit_settings(init, NULL, &completed));
    status = w2v_read(source, &completed, (w2v_reading){init ? &init->vocab : NULL}, monitor, out);
done:
    w2v_model_destroy(loaded);
    return status;
}

w2v_status w2v_corpus_read(const char *const *paths, size_t count, const w2v_settings *settings,
                           const w2v_monitor *monitor, w2v_corpus **out) {
    return w2v_corpus_create(&(w2v_source){paths, count}, settings, monitor, out);
}

w2v_status w2v_corpus_from_tokens(const w2v_tokens *tokens, const w2v_settings *settings,
                                  const w2v_monitor *monitor, w2v_corpus **out) {
    return w2v_corpus_create(&(w2v_source){.tokens = tokens}, settings, monitor, out);
}

w2v_status w2v_plan_save(const char *path, const char *format, const w2v_corpus *corpus,
                         w2v_save_plan *out) {
    return w2v_format_plan(path, format, corpus ? &corpus->vocab : NULL, out);
}
