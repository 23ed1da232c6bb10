/* Reading a corpus: count in parallel, choose the vocabulary, renumber. */
#include "text/corpus.h"

#include "base/input.h"
#include "base/settings.h"
#include "base/strings.h"
#include "base/system.h"
#include "text/vocab_file.h"

#include <inttypes.h>
#include <omp.h>

typedef struct {
    const w2v_settings *settings;
    const w2v_monitor *monitor;
    w2v_sources *sources;
    w2v_segment *segments;
    int threads;
    double start;
    uint64_t tokens;
    w2v_status status; /* shared by the threads */
} reading;

static w2v_status report_progress(reading *job, uint64_t tokens) {
    w2v_status status;
#pragma omp critical(w2v_reading)
    {
        job->tokens += tokens;
        status =
            w2v_notify(job->monitor, &(w2v_progress){.event = W2V_EVENT_READING,
                                                     .fraction = w2v_sources_fraction(job->sources),
                                                     .words = job->tokens,
                                                     .seconds = w2v_seconds() - job->start});
    }
    return status;
}

static w2v_status read_pieces(reading *job, w2v_segment *segment) {
    w2v_tokenizer tokenizer;
    w2v_status status = w2v_tokenizer_init(&tokenizer, job->settings);
    w2v_piece *piece = w2v_alloc(&status, 1, sizeof *piece);
    while (status.code == W2V_OK && !w2v_status_failed(&job->status)) {
        W2V_TRY(w2v_sources_next(job->sources, &tokenizer, piece));
        if (piece->size == 0) {
            status = w2v_segment_seal(segment);
            break;
        }
        W2V_TRY(w2v_segment_add(segment, &tokenizer, piece));
        status = report_progress(job, segment->chunks[segment->chunk_count - 1].count);
    }
done:
    free(piece);
    w2v_tokenizer_free(&tokenizer);
    return status;
}

static w2v_status refuse_bad_bytes(const w2v_vocab *vocab) {
    char shown[100];
    for (size_t id = 0; id < vocab->size; id++)
        if (!w2v_is_utf8(w2v_vocab_word(vocab, id), w2v_vocab_word_size(vocab, id)))
            return W2V_BAD_DATA(
                "the word '%s' is not UTF-8; name the corpus's encoding, as in "
                "--encoding cp1252, or keep words as they are with --encoding bytes",
                w2v_escape(w2v_vocab_word(vocab, id), shown, sizeof shown));
    return w2v_ok();
}

static w2v_status choose_vocabulary(const reading *job, w2v_vocab *counts, w2v_corpus *corpus) {
    const w2v_settings *settings = job->settings;
    uint64_t min_count = (uint64_t)settings->min_count, lines = 0;
    for (int i = 0; i < job->threads; i++) {
        corpus->words_read += job->segments[i].words;
        lines += job->segments[i].lines;
    }
    if (!settings->vocab)
        W2V_CHECK(w2v_segments_merge(job->segments, job->threads, min_count, job->threads, counts));
    corpus->has_marker = settings->sentence_marker;
    if (corpus->has_marker)
        W2V_CHECK(w2v_vocab_add_text(&corpus->vocab, W2V_SENTENCE_MARKER,
                                     strlen(W2V_SENTENCE_MARKER), lines));
    size_t max_size =
        settings->max_vocab > 0 ? (size_t)settings->max_vocab + corpus->has_marker : SIZE_MAX;
    W2V_CHECK(w2v_vocab_select(counts, min_count, max_size, &corpus->vocab));
    if (corpus->vocab.size == corpus->has_marker || corpus->words_read == 0)
        return W2V_BAD_DATA("the vocabulary is empty: %" PRIu64 " tokens read, and no word%s%s "
                            "reaches --min-count %" PRIu64,
                            corpus->words_read, settings->vocab ? " of " : "",
                            settings->vocab ? settings->vocab : "", min_count);
    return w2v_encoding_is_bytes(settings->encoding) ? w2v_ok() : refuse_bad_bytes(&corpus->vocab);
}

w2v_status w2v_corpus_check_settings(const w2v_settings *settings) {
    w2v_tokenizer tokenizer;
    W2V_CHECK(w2v_settings_check(settings));
    W2V_CHECK(w2v_encoding_check(settings->encoding));
    return w2v_tokenizer_init(&tokenizer, settings);
}

w2v_status w2v_corpus_read(const char *const *paths, size_t count, const w2v_settings *settings,
                           const w2v_monitor *monitor, w2v_corpus **out) {
    *out = NULL;
    W2V_CHECK(w2v_corpus_check_settings(settings));
    reading job = {settings, monitor, .threads = w2v_threads(settings->threads),
                   .start = w2v_seconds()};
    w2v_vocab counts = {0};
    w2v_status status = w2v_ok();
    w2v_corpus *corpus = w2v_alloc(&status, 1, sizeof *corpus);
    job.segments = w2v_alloc(&status, job.threads, sizeof *job.segments);
    W2V_TRY(status);
    if (settings->vocab)
        W2V_TRY(
            w2v_vocab_load(settings->vocab, w2v_encoding_is_bytes(settings->encoding), &counts));
    W2V_TRY(w2v_sources_create(paths, count, settings->encoding, &job.sources));
#pragma omp parallel num_threads(job.threads)
    w2v_status_share(&job.status, read_pieces(&job, &job.segments[omp_get_thread_num()]));
    W2V_TRY(job.status);
    W2V_TRY(choose_vocabulary(&job, &counts, corpus));
    W2V_TRY(w2v_corpus_renumber(corpus, job.segments, job.threads, job.threads));
    w2v_note(monitor, "read %" PRIu64 " tokens in %.1f s; the vocabulary has %zu words",
             corpus->words_read, w2v_seconds() - job.start, corpus->vocab.size);
    *out = corpus;
    corpus = NULL;
done:
    w2v_sources_destroy(job.sources);
    for (int i = 0; job.segments && i < job.threads; i++) w2v_segment_free(&job.segments[i]);
    free(job.segments);
    w2v_vocab_free(&counts);
    w2v_corpus_destroy(corpus);
    return status;
}

void w2v_corpus_destroy(w2v_corpus *corpus) {
    if (!corpus) return;
    w2v_region_free(&corpus->stream);
    free(corpus->occurrences);
    w2v_vocab_free(&corpus->vocab);
    free(corpus);
}

w2v_status w2v_corpus_save_vocab(const w2v_corpus *corpus, const char *path) {
    return w2v_vocab_save(&corpus->vocab, path);
}
