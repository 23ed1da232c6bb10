/* A corpus after reading: no epoch touches text again. */
#ifndef W2V_TEXT_CORPUS_H
#define W2V_TEXT_CORPUS_H

#include "kernels/token.h"
#include "text/count.h"

struct w2v_corpus {
    w2v_vocab vocab;
    bool has_marker;       /* row 0 is W2V_SENTENCE_MARKER, which is never trained */
    uint64_t *occurrences; /* of each word in this text; `vocab` may hold saved counts instead */
    uint64_t *own_occurrences; /* with several ranks, those in this rank's share; otherwise NULL */
    uint64_t words_read;       /* rare ones included */

    w2v_region stream; /* `size` tokens: known words' IDs, with W2V_LINE_START */
    uint64_t size;
    uint64_t all_size;   /* over all ranks, as is every field but the stream and its size */
    bool exceeds_memory; /* the stream is a mapped file, too large to keep */
    uint64_t pairs_at[W2V_MAX_WINDOW + 2]; /* [d]: pairs of tokens d apart in one line */
    uint64_t hash;                         /* of the vocabulary and the stream */

    struct w2v_session *session; /* the trainer's; it may be NULL */
};

static inline const uint32_t *w2v_corpus_tokens(const w2v_corpus *corpus) {
    return (const uint32_t *)corpus->stream.data;
}

/* Tells the system that the tokens [begin, end) will soon be read, or have been. Both matter only
 * to a corpus that exceeds memory. */
void w2v_corpus_expect(const w2v_corpus *corpus, uint64_t begin, uint64_t end);
void w2v_corpus_release(const w2v_corpus *corpus, uint64_t begin, uint64_t end);

/* Fills an empty corpus from the sources, or from the cache. The `known` words, if given, come
 * first and stay whatever their counts. */
w2v_status w2v_corpus_build(w2v_counting *counting, const w2v_vocab *known, w2v_corpus *corpus);

/* Leaves an empty corpus, with its session. */
void w2v_corpus_clear(w2v_corpus *corpus);

/* Fills the stream and `occurrences` from the segments. */
w2v_status w2v_corpus_renumber(w2v_corpus *corpus, w2v_counting *counting);

/* Whether the stream and the tables together would overrun the budget. */
bool w2v_corpus_exceeds_memory(const w2v_corpus *corpus, const w2v_counting *counting);

/* Fills `pairs_at` and `hash`. `counting` gives threads and a monitor, and may be NULL. */
w2v_status w2v_corpus_survey(w2v_corpus *corpus, w2v_counting *counting);

/* A corpus of `size` independent tokens with Zipf's frequencies, in lines of random length. */
w2v_status w2v_corpus_generate(uint32_t words, uint64_t size, int longest_line, uint64_t seed,
                               w2v_corpus **out);

#endif
