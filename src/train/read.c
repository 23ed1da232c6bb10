#include "train/read.h"

#include "base/input.h"
#include "base/ranks.h"
#include "base/settings.h"
#include "base/system.h"
#include "train/checkpoint.h"
#include "train/warm_up.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Equal signatures mean that reading again would give the same corpus. Several ranks always do. */
static uint64_t signature_of(const w2v_counting *counting, const w2v_session *session) {
    const w2v_settings *s = counting->settings;
    uint64_t files = w2v_sources_signature(counting->sources),
             vocab = s->vocab ? w2v_file_signature(s->vocab, 1) : 1;
    char text[512];
    int size =
        snprintf(text, sizeof text, "%s %zu %d %.8s %.64s %lld %lld %d %d %llx %llx", W2V_VERSION,
                 sizeof(w2v_segment), s->tokenize, s->separator ? s->separator : "",
                 s->encoding ? s->encoding : "", (long long)s->min_count, (long long)s->max_vocab,
                 s->sentence_marker, s->keep_vocab, (unsigned long long)vocab,
                 (unsigned long long)session->start_hash);
    return files && vocab && w2v_ranks()->count == 1 ? XXH3_64bits_withSeed(text, size, files) | 1
                                                     : 0;
}

typedef struct {
    const w2v_monitor *user;
    double deadline;
    w2v_warm_up warm_up;
} timed_monitor;

static bool notify_until_deadline(const w2v_progress *progress, void *context) {
    timed_monitor *timed = context;
    w2v_warm_up_offer(&timed->warm_up, progress->words);
    return w2v_notify(timed->user, progress).code == W2V_OK && w2v_seconds() < timed->deadline;
}

static w2v_status read_corpus(w2v_counting *counting, w2v_corpus *corpus) {
    w2v_session *session = corpus->session;
    counting->signature = session->signature = signature_of(counting, session);
    bool finished = session->resumed && w2v_checkpoint_is_finished(session->resumed);
    if (finished && w2v_checkpoint_has_signature(session))
        return w2v_vocab_merge(&corpus->vocab, &session->resumed->vocab);
    if (session->has_checkpoint && session->signature && !finished) {
        if (mkdir(session->cache, 0777) != 0 && errno != EEXIST)
            return W2V_BAD_DATA("cannot write %s: %s", session->cache, strerror(errno));
        counting->folder = session->cache;
    }
    w2v_status status =
        w2v_corpus_build(counting, session->init ? &session->init->vocab : NULL, corpus);
    if (status.code != W2V_OK && counting->folder) rmdir(counting->folder); /* if it is empty */
    /* Slurm's signal comes before the deadline. */
    double warning = w2v_ranks()->count > 1 ? 180 : 0;
    if (status.code == W2V_STOPPED && !session->signature &&
        w2v_seconds() + warning >= session->deadline)
        return W2V_BAD_DATA("the time limit came before the end of the corpus, and nothing is kept "
                            "of a pipe or of several ranks' reading; allow more time");
    if (status.code == W2V_STOPPED && session->has_checkpoint)
        return W2V_FAIL(W2V_STOPPED, "stopped while reading; run the same command to go on");
    W2V_CHECK(status);
    return session->resumed ? w2v_checkpoint_check_corpus(corpus, counting->settings->checkpoint)
                            : status;
}

/* Files, or else tokens. */
typedef struct {
    const char *const *paths;
    size_t count;
    bool keeps_line_ends;
    const w2v_tokens *tokens;
} origin;

static w2v_status create_corpus(origin from, const w2v_settings *requested,
                                const w2v_monitor *monitor, w2v_corpus **out) {
    *out = NULL;
    w2v_settings settings = *requested;
    W2V_CHECK(w2v_settings_check_ranges(&settings));
    W2V_CHECK(w2v_encoding_check(settings.encoding));
    timed_monitor timed = {monitor, .warm_up = {settings.device}};
    w2v_counting counting = {&settings, &(w2v_monitor){notify_until_deadline, &timed},
                             .threads = w2v_threads(settings.threads),
                             .keeps_line_ends = from.keeps_line_ends,
                             .budget_bytes = w2v_memory_budget_bytes(settings.memory)};
    w2v_status status = w2v_ok();
    w2v_corpus *corpus = w2v_alloc(&status, 1, sizeof *corpus);
    if (!corpus) return status;
    W2V_TRY(w2v_session_create(&settings, monitor, &corpus->session));
    W2V_TRY(w2v_tokenizer_init(&(w2v_tokenizer){0}, &settings));
    timed.deadline = corpus->session->deadline;
    W2V_TRY(w2v_sources_create(from.paths, from.count, settings.encoding, &counting.sources));
    if (from.tokens) W2V_TRY(w2v_counting_take(&counting, from.tokens));
    w2v_warm_up_offer(&timed.warm_up, 0);
    W2V_TRY(read_corpus(&counting, corpus));
    *out = corpus;
    corpus = NULL;
done:
    w2v_warm_up_finish(&timed.warm_up);
    w2v_counting_free(&counting);
    w2v_sources_destroy(counting.sources);
    w2v_corpus_destroy(corpus);
    return status;
}

w2v_status w2v_corpus_read(const char *const *paths, size_t count, const w2v_settings *settings,
                           const w2v_monitor *monitor, w2v_corpus **out) {
    return create_corpus((origin){paths, count}, settings, monitor, out);
}

w2v_status w2v_corpus_from_tokens(const w2v_tokens *tokens, const w2v_settings *settings,
                                  const w2v_monitor *monitor, w2v_corpus **out) {
    return create_corpus((origin){.tokens = tokens}, settings, monitor, out);
}

w2v_status w2v_corpus_read_whole(const char *const *paths, size_t count,
                                 const w2v_settings *settings, const w2v_monitor *monitor,
                                 w2v_corpus **out) {
    w2v_settings all = *settings;
    all.min_count = 1;
    all.device = "cpu";
    return create_corpus((origin){paths, count, true}, &all, monitor, out);
}

void w2v_corpus_destroy(w2v_corpus *corpus) {
    if (!corpus) return;
    w2v_session_destroy(corpus->session);
    w2v_corpus_clear(corpus);
    free(corpus);
}
