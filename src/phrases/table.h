/* The pairs of words that one pass joins. */
#ifndef W2V_PHRASES_TABLE_H
#define W2V_PHRASES_TABLE_H

#include "base/input.h"
#include "base/output.h"
#include "corpus/corpus.h"

typedef struct {
    uint32_t first, second;
    uint64_t count;
    double score;
} w2v_phrase;

/* In order of `first` and then `second`, once it is indexed. All zeros is an empty table. */
typedef struct {
    w2v_phrase *phrases;
    size_t count, capacity;
    size_t *starts; /* [words + 1] of those with each first word */
} w2v_phrase_table;

/* The corpus must have been read with `keeps_line_ends`. */
w2v_status w2v_phrases_find(const w2v_corpus *corpus, const w2v_settings *settings,
                            w2v_phrase_rule rule, w2v_phrase_table *out);

w2v_status w2v_phrases_add(w2v_phrase_table *table, w2v_phrase phrase);
w2v_status w2v_phrases_index(w2v_phrase_table *table, size_t words);
void w2v_phrases_free(w2v_phrase_table *table);

static inline bool w2v_is_phrase(const w2v_phrase_table *table, uint32_t first, uint32_t second) {
    for (size_t low = table->starts[first], high = table->starts[first + 1]; low < high;) {
        size_t middle = (low + high) / 2;
        if (table->phrases[middle].second == second) return true;
        if (table->phrases[middle].second < second)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* Writes the corpus with phrases joined by `_`, greedily from the left, and `between` between
 * words. Adds their number to `joined`. Fails unless `earlier`, if that is given, is the same text
 * but for what is joined. */
w2v_status w2v_phrases_join(const w2v_corpus *corpus, const w2v_phrase_table *table, char between,
                            bool quotes, w2v_output *output, w2v_input *earlier, uint64_t *joined);

#endif
