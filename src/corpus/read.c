#include "corpus/read.h"

#include "base/ranks.h"
#include "base/system.h"
#include "corpus/cache.h"
#include "corpus/read_graph.h"
#include "model/formats.h"
#include "model/inherit.h"
#include "source/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static w2v_status choose_vocabulary(w2v_counting *counting, const w2v_choice *choice,
                                    w2v_corpus *corpus) {
    const w2v_settings *settings = counting->settings;
    uint64_t lines = 0;
    for (size_t i = 0; i < counting->count; i++) {
        corpus->words_read += counting->segments[i].words;
        lines += counting->segments[i].lines;
    }
    W2V_CHECK(w2v_ranks_sum(settings->ranks, &corpus->words_read, 1, W2V_COUNTS));
    W2V_CHECK(w2v_ranks_sum(settings->ranks, &lines, 1, W2V_COUNTS));
    size_t most = w2v_choice_room(choice, settings);
    w2v_vocab counts = {};
    w2v_status status = w2v_ok();
    if (!settings->vocab && most > 0)
        status = (w2v_rank_count(settings->ranks) > 1 ? w2v_counting_pool : w2v_counting_merge)(
            counting, (uint64_t)settings->min_count, most, &counts);
    if (status.code == W2V_OK) status = w2v_choose_words(choice, &counts, lines, corpus);
    w2v_vocab_free(&counts);
    return status;
}

/* Chinese, Japanese and Thai put no spaces between words, so whole clauses would pass for those. */
static void doubt_long_words(const w2v_counting *counting) {
    constexpr int LONG_WORD_BYTES = 32;
    const w2v_settings *settings = counting->settings;
    size_t bytes = 0, words = 0;
    for (const w2v_segment *segment = counting->segments;
         segment < counting->segments + counting->count; segment++) {
        bytes += segment->starts[W2V_PARTITIONS];
        words += segment->id_count - W2V_MIN(segment->id_count, (size_t)W2V_FIRST_WORD_ID);
    }
    if (bytes > words * w2v_record_size(LONG_WORD_BYTES) &&
        settings->tokenize == W2V_TOKENIZE_SPACE && !settings->separator)
        w2v_warn(counting->monitor,
                 "the words are very long; for Chinese, Japanese or Thai, pass --tokenize words");
}

static w2v_status count_lines(w2v_counting *counting) {
    const w2v_reader *reader = counting->reader;
    w2v_status status = w2v_ok();
    if (reader->start) W2V_CHECK(reader->start(counting->source));
    if (counting->folder) W2V_CHECK(w2v_cache_load_counting(counting));
    for (bool finished = false; !finished && status.code == W2V_OK;) {
        status = w2v_counting_read(
            counting, counting->folder ? counting->settings->checkpoint_every : INFINITY,
            &finished);
        if (status.code == W2V_OK && !finished) status = w2v_cache_save_counting(counting);
    }
    return status;
}

static w2v_status read_lines(w2v_counting *counting, const w2v_choice *choice, w2v_corpus *corpus) {
    const w2v_pieces *pieces = counting->source->pieces;
    w2v_status status;
    W2V_TRY(count_lines(counting));
    if (pieces) w2v_pieces_note_doubts(pieces, counting->monitor);
    if (counting->reader == &w2v_text_reader) doubt_long_words(counting);
    corpus->has_numbers = pieces && w2v_pieces_have_numbers(pieces);
    W2V_TRY(choose_vocabulary(counting, choice, corpus));
    W2V_TRY(w2v_corpus_renumber(corpus, counting));
    W2V_TRY(w2v_settle_counts(choice, corpus));
    W2V_TRY(w2v_corpus_survey(corpus, counting));
    if (counting->folder) status = w2v_cache_save_corpus(counting, corpus);
done:
    if (status.code == W2V_STOPPED && counting->folder)
        W2V_CHECK(w2v_cache_save_counting(counting));
    return status;
}

/* Takes the corpus from the cache if it is there. */
static w2v_status read_or_load(const w2v_source *source, w2v_reading how, const w2v_choice *choice,
                               w2v_corpus *corpus, bool *cached) {
    const w2v_settings *settings = &corpus->settings;
    const w2v_reader *reader = source->tokens                  ? &w2v_token_reader
                               : w2v_is_named(settings->group) ? &w2v_event_reader
                                                               : &w2v_text_reader;
    w2v_reader_state state = {source, settings, choice->monitor};
    w2v_counting counting = {settings,
                             choice->monitor,
                             reader,
                             &state,
                             w2v_threads_for(settings),
                             w2v_memory_budget_for(settings),
                             how.keeps_line_ends,
                             how.cache,
                             how.signature,
                             .start = w2v_seconds()};
    w2v_status status;
    if (!source->tokens)
        W2V_TRY(w2v_pieces_create(source, settings, reader->wanted, &state.pieces));
    if (how.cache && mkdir(how.cache, 0777) != 0 && errno != EEXIST)
        W2V_TRY(W2V_CANNOT("write", how.cache, errno));
    if (how.cache) W2V_TRY(w2v_cache_load_corpus(&counting, corpus, cached));
    corpus->has_marker = settings->sentence_marker;
    status = *cached ? w2v_ok() : read_lines(&counting, choice, corpus);
done:
    if (status.code != W2V_OK && how.cache) rmdir(how.cache); /* which fails unless it is empty */
    w2v_counting_free(&counting);
    if (reader->finish) reader->finish(&state);
    w2v_pieces_destroy(state.pieces);
    return status;
}

static uint64_t hash_text(const char *text, uint64_t seed) {
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, seed);
}

uint64_t w2v_reading_signature(const w2v_source *source, const w2v_settings *s,
                               uint64_t start_hash) {
    if (s->graph || w2v_rank_count(s->ranks) > 1) return 0;
    w2v_file_list list = {};
    uint64_t files = w2v_list_files(source->paths, source->path_count, &list).code == W2V_OK
                         ? w2v_file_list_signature(&list)
                         : 0;
    uint64_t vocab = s->vocab ? w2v_file_signature(s->vocab, 1) : 1;
    w2v_file_list_free(&list);
    const uint64_t numbers[] = {files,
                                vocab,
                                start_hash,
                                sizeof(w2v_segment),
                                s->tokenize,
                                s->unicode_spaces,
                                s->plain_quotes,
                                (uint64_t)s->min_count,
                                (uint64_t)s->max_vocab,
                                s->sentence_marker,
                                s->keep_vocab};
    const char *const texts[] = {W2V_VERSION, s->separator, s->encoding, s->field,
                                 s->group,    s->item,      s->order};
    uint64_t signature = XXH3_64bits(numbers, sizeof numbers);
    for (size_t i = 0; i < W2V_COUNT(texts); i++) signature = hash_text(texts[i], signature);
    return files && vocab ? signature | 1 : 0;
}

w2v_status w2v_read(const w2v_source *source, const w2v_settings *settings, w2v_reading how,
                    const w2v_monitor *monitor, w2v_corpus **out) {
    *out = nullptr;
    W2V_CHECK(w2v_settings_check_ranges(settings));
    W2V_CHECK(w2v_settings_check_source(settings));
    W2V_CHECK(w2v_encoding_check(settings->encoding));
    W2V_CHECK(w2v_tokenizer_init(&(w2v_tokenizer){}, settings));
    w2v_choice choice = {how.known, how.keeps_line_ends, monitor};
    double start = w2v_seconds();
    bool cached = false;
    w2v_status status = w2v_ok();
    w2v_corpus *corpus = w2v_alloc(&status, 1, sizeof *corpus);
    if (!corpus) return status;
    corpus->settings = *settings;
    corpus->known_words = w2v_hash_known_words(how.known);
    W2V_TRY(w2v_settings_copy_strings(&corpus->settings, &corpus->strings));
    W2V_TRY(w2v_choice_load(&choice, settings));
    W2V_TRY(settings->graph ? w2v_read_graph(source, &choice, corpus)
                            : read_or_load(source, how, &choice, corpus, &cached));
    w2v_note(monitor, "%s %" PRIu64 " tokens in %.1f s; the vocabulary has %zu words%s",
             cached            ? "loaded the saved"
             : settings->graph ? "walked"
                               : "read",
             corpus->words_read, w2v_seconds() - start,
             corpus->vocab.size - (how.keeps_line_ends ? W2V_FIRST_WORD_ID : 0),
             corpus->exceeds_memory ? "; the tokens exceed the memory budget, and stay on disk"
                                    : "");
    *out = corpus;
    corpus = nullptr;
done:
    w2v_vocab_free(&choice.saved);
    w2v_corpus_destroy(corpus);
    return status;
}

w2v_status w2v_corpus_create(const w2v_source *source, const w2v_settings *settings,
                             const w2v_monitor *monitor, w2v_corpus **out) {
    *out = nullptr;
    w2v_settings completed = *settings;
    w2v_model *loaded;
    const w2v_model *init;
    w2v_status status;
    W2V_TRY(w2v_load_init(settings, &loaded, &init));
    W2V_TRY(w2v_inherit_settings(init, nullptr, &completed));
    status =
        w2v_read(source, &completed, (w2v_reading){init ? &init->vocab : nullptr}, monitor, out);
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
    return w2v_format_plan(path, format, corpus ? &corpus->vocab : nullptr, out);
}
