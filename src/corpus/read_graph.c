#include "corpus/read_graph.h"

#include "base/ranks.h"
#include "base/system.h"

/* A thread first counts in a small table of its own, so that threads do not fight over the hubs. */
constexpr int CACHED = 1 << 14;

typedef struct {
    uint32_t token, count;
} cached_count;

static void add_count(uint64_t *counts,
                      cached_count cached) { // NOLINT(readability-non-const-parameter)
    if (cached.count > 0) __atomic_fetch_add(&counts[cached.token], cached.count, __ATOMIC_RELAXED);
}

static void count_tokens(const uint32_t *tokens, size_t size, cached_count *cache,
                         uint64_t *counts) {
    constexpr int AHEAD = 16;
    for (size_t i = 0; i < size; i++) {
        uint32_t token = w2v_token_word(tokens[i]);
        cached_count *cached = &cache[token % CACHED];
        __builtin_prefetch(
            &counts[cache[w2v_token_word(tokens[W2V_MIN(i + AHEAD, size - 1)]) % CACHED].token], 1);
        if (cached->token != token || cached->count == UINT32_MAX) {
            add_count(counts, *cached);
            *cached = (cached_count){token};
        }
        cached->count++;
    }
}

/* Takes this rank's walks of the first epoch, and fills `counts` and `at_depth`. */
static w2v_status survey(const w2v_corpus *corpus, const w2v_monitor *monitor, uint64_t *counts,
                         uint64_t *at_depth) {
    const w2v_walks *walks = corpus->walks;
    size_t at_once = w2v_walks_at_once(walks);
    w2v_progress progress = {W2V_EVENT_READING};
    w2v_status status = w2v_ok();
    double start = w2v_seconds();
    memset(at_depth, 0, W2V_DEPTHS_COUNTED * sizeof *at_depth);
#pragma omp parallel num_threads(w2v_threads_for(&corpus->settings))                               \
    reduction(+ : at_depth[ : W2V_DEPTHS_COUNTED])
    {
        w2v_status own = w2v_ok();
        uint32_t *tokens = w2v_alloc(&own, at_once * walks->length, sizeof *tokens);
        cached_count *cache = w2v_alloc(&own, CACHED, sizeof *cache);
        w2v_status_share(&status, own);
#pragma omp for schedule(dynamic)
        for (uint64_t first = 0; first < walks->count; first += at_once) {
            if (!tokens || !cache || w2v_status_failed(&status)) continue;
            size_t size = w2v_walk(walks, 0, first, W2V_MIN(first + at_once, walks->count), tokens);
            count_tokens(tokens, size, cache, counts);
            w2v_count_depths(tokens, 0, size, at_depth);
#pragma omp critical(w2v_reading)
            {
                progress.fraction = (double)first / (double)walks->count;
                progress.words += size;
                progress.seconds = w2v_seconds() - start;
                w2v_status_share(&status, w2v_notify(monitor, &progress));
            }
        }
        for (size_t i = 0; cache && i < CACHED; i++) add_count(counts, cache[i]);
        free(cache);
        free(tokens);
    }
    return status;
}

/* `visits` are this rank's, for each node. */
static w2v_status choose_nodes(const w2v_choice *choice, const uint64_t *visits,
                               w2v_corpus *corpus) {
    w2v_walks *walks = corpus->walks;
    w2v_vocab *names = &walks->graph.names;
    memcpy(names->counts, visits, names->size * sizeof *visits);
    W2V_CHECK(w2v_ranks_sum(corpus->settings.ranks, names->counts, names->size, W2V_COUNTS));
    for (size_t node = 0; node < names->size; node++) corpus->words_read += names->counts[node];
    W2V_CHECK(
        w2v_choose_words(choice, names, (uint64_t)corpus->settings.walks * names->size, corpus));
    w2v_status status = w2v_ok();
    walks->rows = w2v_alloc(&status, names->size, sizeof *walks->rows);
    corpus->occurrences = w2v_alloc(&status, corpus->vocab.size, sizeof *corpus->occurrences);
    W2V_CHECK(status);
    w2v_vocab_find_all(&corpus->vocab, names, walks->rows);
    for (size_t node = 0; node < names->size; node++)
        if (walks->rows[node] != W2V_NO_WORD) corpus->occurrences[walks->rows[node]] = visits[node];
    w2v_vocab_free(names);
    return status;
}

static bool drops_nodes(const w2v_walks *walks) {
    for (uint32_t node = 0; node < walks->graph.nodes; node++)
        if (walks->rows[node] == W2V_NO_WORD) return true;
    return false;
}

w2v_status w2v_read_graph(const w2v_source *source, const w2v_choice *choice, w2v_corpus *corpus) {
    W2V_CHECK(w2v_walks_create(source, &corpus->settings, choice->monitor, &corpus->walks));
    const w2v_walks *walks = corpus->walks;
    corpus->has_numbers = walks->graph.has_numbers;
    corpus->size = walks->count * walks->length;
    w2v_status status = w2v_ok();
    uint64_t at_depth[W2V_DEPTHS_COUNTED],
        *visits = w2v_alloc(&status, walks->graph.nodes, sizeof *visits);
    W2V_TRY(status);
    W2V_TRY(survey(corpus, choice->monitor, visits, at_depth));
    W2V_TRY(choose_nodes(choice, visits, corpus));
    if (drops_nodes(walks)) { /* which shortens the lines */
        memset(corpus->occurrences, 0, corpus->vocab.size * sizeof *corpus->occurrences);
        W2V_TRY(survey(corpus, choice->monitor, corpus->occurrences, at_depth));
    }
    W2V_TRY(w2v_settle_counts(choice, corpus));
    corpus->hash =
        w2v_graph_hash(&walks->graph, w2v_vocab_hash(&corpus->vocab, corpus->words_read));
    status = w2v_corpus_set_depths(corpus, at_depth);
done:
    free(visits);
    return status;
}
