/* A corpus after reading: no epoch touches text again. */
#ifndef W2V_CORPUS_CORPUS_H
#define W2V_CORPUS_CORPUS_H

#include "corpus/count.h"
#include "corpus/walk.h"
#include "kernels/token.h"

struct w2v_corpus {
    w2v_vocab vocab;
    bool has_marker;       /* row 0 is W2V_SENTENCE_MARKER, which is never trained */
    uint64_t *occurrences; /* of each word in this text; `vocab` may hold saved counts instead */
    uint64_t *own_occurrences; /* with several ranks, those in this rank's share; otherwise NULL */
    uint64_t words_read;       /* rare ones included */

    w2v_region stream; /* `size` tokens: known words' IDs, with W2V_LINE_START */
    uint64_t size;
    w2v_walks *walks; /* if set, there is no stream, and `size` is as if no walk met a dead end */
    bool has_numbers;
    uint64_t all_size;   /* over all ranks, as is every field but the stream and its size */
    bool exceeds_memory; /* the stream is a mapped file, too large to keep */
    uint64_t pairs_at[W2V_MAX_WINDOW + 2]; /* [d]: pairs of tokens d apart in one line */
    uint64_t hash;                         /* of the vocabulary and the stream */

    w2v_settings
        settings; /* that it was read with; only those of the text and the vocabulary count */
    void *strings;
    uint64_t known_words; /* a hash of the starting model's, which come first; 0 without one */
};

static inline const uint32_t *w2v_corpus_tokens(const w2v_corpus *corpus) {
    return (const uint32_t *)corpus->stream.data;
}

/* Tells the system that the tokens [begin, end) will soon be read, or have been. Both matter only
 * to a corpus that exceeds memory. */
void w2v_corpus_expect(const w2v_corpus *corpus, uint64_t begin, uint64_t end);
void w2v_corpus_release(const w2v_corpus *corpus, uint64_t begin, uint64_t end);

/* The hash that `known_words` holds. */
static inline uint64_t w2v_hash_known_words(const w2v_vocab *known) {
    return known ? XXH3_64bits(known->bytes, known->ends[known->size - 1]) | 1 : 0;
}

/* Gives the settings those of the corpus that a model records. Strings are borrowed. */
static inline void w2v_corpus_hand_down(const w2v_corpus *corpus, w2v_settings *settings) {
    settings->tokenize = corpus->settings.tokenize;
    settings->separator = corpus->settings.separator;
    settings->unicode_spaces = corpus->settings.unicode_spaces;
    settings->plain_quotes = corpus->settings.plain_quotes;
    settings->field = corpus->settings.field;
    settings->group = corpus->settings.group;
    settings->item = corpus->settings.item;
    settings->order = corpus->settings.order;
    settings->graph = corpus->settings.graph;
    settings->directed = corpus->settings.directed;
    settings->walks = corpus->settings.walks;
    settings->walk_length = corpus->settings.walk_length;
    settings->p = corpus->settings.p;
    settings->q = corpus->settings.q;
    settings->min_count = corpus->settings.min_count;
    settings->max_vocab = corpus->settings.max_vocab;
    settings->sentence_marker = corpus->settings.sentence_marker;
}

/* Frees the vocabulary and the stream. */
void w2v_corpus_clear(w2v_corpus *corpus);

/* Fills the stream and `occurrences` from the segments. */
w2v_status w2v_corpus_renumber(w2v_corpus *corpus, w2v_counting *counting);

/* Whether the stream and the tables together would overrun the budget. */
bool w2v_corpus_exceeds_memory(const w2v_corpus *corpus, const w2v_counting *counting);

/* at_depth[d] counts the tokens that have d before them in their line; the last has all deeper
 * ones. */
constexpr int W2V_DEPTHS_COUNTED = W2V_MAX_WINDOW + 2;
void w2v_count_depths(const uint32_t *tokens, uint64_t begin, uint64_t end, uint64_t *at_depth);

/* Fills `pairs_at` and `all_size` from every rank's depths. */
w2v_status w2v_corpus_set_depths(w2v_corpus *corpus, const uint64_t *at_depth);

/* Fills those and `hash` from the stream. `counting` gives threads and a monitor, and may be NULL.
 */
w2v_status w2v_corpus_survey(w2v_corpus *corpus, w2v_counting *counting);

#endif
