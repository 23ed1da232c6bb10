/* A corpus after reading: no epoch touches text again. */
#ifndef W2V_TEXT_CORPUS_H
#define W2V_TEXT_CORPUS_H

#include "kernels/token.h"
#include "text/segment.h"

struct w2v_corpus {
    w2v_vocab vocab;
    bool has_marker;       /* row 0 is W2V_SENTENCE_MARKER, which is never trained */
    uint64_t *occurrences; /* of each word in this text; `vocab` may hold saved counts instead */
    uint64_t words_read;   /* rare ones included */

    w2v_region stream; /* `size` tokens: known words' IDs, with W2V_LINE_START */
    uint64_t size;
    uint64_t pairs_at[W2V_MAX_WINDOW + 2]; /* [d]: pairs of tokens d apart in one line */
};

static inline const uint32_t *w2v_corpus_tokens(const w2v_corpus *corpus) {
    return (const uint32_t *)corpus->stream.data;
}

/* Refuses settings that w2v_corpus_read would refuse. */
w2v_status w2v_corpus_check_settings(const w2v_settings *settings);

/* Fills the corpus's stream and statistics from sealed segments, whose IDs it uses up. */
w2v_status w2v_corpus_renumber(w2v_corpus *corpus, w2v_segment *segments, size_t count,
                               int threads);

/* Fills `pairs_at` from the stream. */
void w2v_corpus_count_pairs(w2v_corpus *corpus, int threads);

/* A corpus of `size` independent tokens with Zipf's frequencies, in lines of random length. */
w2v_status w2v_corpus_generate(uint32_t words, uint64_t size, int longest_line, uint64_t seed,
                               w2v_corpus **out);

#endif
