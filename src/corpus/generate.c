/* A synthetic corpus, for checks that must not depend on the user's text. */
#include "base/random.h"
#include "corpus/corpus.h"

#include <math.h>
#include <stdio.h>

static w2v_status fill(w2v_corpus *corpus, uint32_t words, int longest_line, uint64_t seed) {
    w2v_status status = w2v_ok();
    corpus->occurrences = w2v_alloc(&status, words, sizeof(uint64_t));
    W2V_CHECK(status);
    W2V_CHECK(w2v_region_reserve(&corpus->stream, corpus->size * sizeof(uint32_t)));
    uint32_t *tokens = (uint32_t *)corpus->stream.data;
    for (uint64_t i = 0, line_end = 0; i < corpus->size; i++) {
        w2v_random_bits bits = w2v_random(seed, W2V_DRAW_CORPUS, 0, i, 0);
        tokens[i] = (uint32_t)pow(words + 1.0, bits.v[0] * 0x1p-32) - 1;
        corpus->occurrences[tokens[i]]++;
        if (i < line_end) continue;
        tokens[i] |= W2V_LINE_START;
        line_end = i + 1 + w2v_random_below(bits.v[1], longest_line);
    }
    for (uint32_t id = 0; id < words; id++) {
        char word[16];
        int size = snprintf(word, sizeof word, "w%u", id);
        W2V_CHECK(w2v_vocab_add_text(&corpus->vocab, word, size, corpus->occurrences[id] + 1));
    }
    return w2v_corpus_survey(corpus, nullptr);
}

w2v_status w2v_corpus_generate(uint32_t words, uint64_t size, int longest_line, uint64_t seed,
                               w2v_corpus **out) {
    w2v_status status = w2v_ok();
    w2v_corpus *corpus = *out = w2v_alloc(&status, 1, sizeof *corpus);
    if (!corpus) return status;
    corpus->settings = w2v_settings_default();
    corpus->size = corpus->words_read = size;
    status = fill(corpus, words, longest_line, seed);
    if (status.code != W2V_OK) {
        w2v_corpus_destroy(corpus);
        *out = nullptr;
    }
    return status;
}
