/* A finished corpus, and passes over its stream, which may be a file larger than memory. */
#include "corpus/corpus.h"

#include "base/ranks.h"
#include "text/vocab_file.h"

#include <sys/mman.h>

constexpr int FAR = W2V_DEPTHS_COUNTED - 1;
constexpr int RANGE = 1 << 20;

bool w2v_corpus_exceeds_memory(const w2v_corpus *corpus, const w2v_counting *counting) {
    int dim = counting->settings->dim > 0 ? counting->settings->dim : W2V_DEFAULT_DIM;
    uint64_t tables = 2 * corpus->vocab.size * dim * sizeof(float);
    return corpus->size * sizeof(uint32_t) + tables > counting->budget_bytes / 4 * 3;
}

static void advise(const w2v_corpus *corpus, uint64_t begin, uint64_t end, size_t unit,
                   int advice) {
    if (!corpus->exceeds_memory) return;
    size_t from = begin * sizeof(uint32_t) / unit * unit;
    size_t to = W2V_MIN(w2v_round_up(end * sizeof(uint32_t), unit), corpus->stream.capacity);
    madvise(corpus->stream.data + from, to - from, advice);
}

void w2v_corpus_expect(const w2v_corpus *corpus, uint64_t begin, uint64_t end) {
    advise(corpus, begin, end, 64 << 10, MADV_WILLNEED);
}

/* A fault may have mapped a whole huge page around the tokens. */
void w2v_corpus_release(const w2v_corpus *corpus, uint64_t begin, uint64_t end) {
    advise(corpus, begin - W2V_MIN(begin, (uint64_t)FAR), end + FAR, 2 << 20, MADV_DONTNEED);
}

void w2v_count_depths(const uint32_t *tokens, uint64_t begin, uint64_t end, uint64_t *at_depth) {
    size_t depth = 0;
    while (depth < FAR && depth < begin && !(tokens[begin - depth] & W2V_LINE_START)) depth++;
    int64_t change[FAR + 2] = {}; /* of `at_depth`, from one depth to the next */
    for (uint64_t from = begin, to; from < end; from = to, depth = 0) {
        if (tokens[from] & W2V_LINE_START) depth = 0;
        for (to = from + 1; to < end && !(tokens[to] & W2V_LINE_START);) to++;
        size_t stop = W2V_MIN(depth + (to - from), (size_t)FAR);
        change[depth]++;
        change[stop]--;
        at_depth[FAR] += depth + (to - from) - stop;
    }
    for (int64_t d = 0, count = 0; d < FAR; d++) at_depth[d] += count += change[d];
}

w2v_status w2v_corpus_set_depths(w2v_corpus *corpus, const uint64_t *at_depth) {
    for (int d = FAR; d >= 0; d--)
        corpus->pairs_at[d] = at_depth[d] + (d < FAR ? corpus->pairs_at[d + 1] : 0);
    W2V_CHECK(w2v_ranks_sum(corpus->settings.ranks, corpus->pairs_at, FAR + 1, W2V_COUNTS));
    corpus->all_size = corpus->pairs_at[0];
    return w2v_ok();
}

w2v_status w2v_corpus_survey(w2v_corpus *corpus, w2v_counting *counting) {
    const uint32_t *tokens = w2v_corpus_tokens(corpus);
    const w2v_vocab *vocab = &corpus->vocab;
    uint64_t at_depth[FAR + 1] = {}, hash = w2v_vocab_hash(vocab, corpus->words_read);
    w2v_status status = w2v_ok();
#pragma omp parallel for num_threads(counting ? counting->threads : 1)                             \
    reduction(+ : hash, at_depth[ : FAR + 1])
    for (uint64_t begin = 0; begin < corpus->size; begin += RANGE) {
        if (w2v_status_failed(&status)) continue;
        uint64_t end = W2V_MIN(begin + RANGE, corpus->size);
        hash += XXH3_64bits_withSeed(tokens + begin, (end - begin) * sizeof *tokens, begin);
        w2v_count_depths(tokens, begin, end, at_depth);
        w2v_corpus_release(corpus, begin, end);
        if (counting) w2v_status_share(&status, w2v_counting_report(counting, 0));
    }
    W2V_CHECK(status);
    corpus->hash = hash;
    W2V_CHECK(w2v_ranks_sum(corpus->settings.ranks, &corpus->hash, 1, W2V_COUNTS));
    return w2v_corpus_set_depths(corpus, at_depth);
}

void w2v_corpus_clear(w2v_corpus *corpus) {
    w2v_walks_destroy(corpus->walks);
    w2v_region_free(&corpus->stream);
    free(corpus->own_occurrences);
    free(corpus->occurrences);
    w2v_vocab_free(&corpus->vocab);
    *corpus = (w2v_corpus){.settings = corpus->settings,
                           .strings = corpus->strings,
                           .known_words = corpus->known_words};
}

void w2v_corpus_destroy(w2v_corpus *corpus) {
    if (!corpus) return;
    w2v_corpus_clear(corpus);
    free(corpus->strings);
    free(corpus);
}

w2v_words w2v_corpus_words(const w2v_corpus *corpus) { return w2v_vocab_words(&corpus->vocab); }

w2v_status w2v_corpus_save_vocab(const w2v_corpus *corpus, const char *path) {
    return w2v_vocab_save(&corpus->vocab, path);
}

w2v_size w2v_corpus_size(const w2v_corpus *corpus) {
    return (w2v_size){corpus->pairs_at[0] - corpus->pairs_at[1], corpus->words_read,
                      corpus->all_size, corpus->has_numbers};
}
