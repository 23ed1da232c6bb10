#include "phrases/table.h"

#include "analysis/contexts.h"

#include <math.h>

w2v_status w2v_phrases_add(w2v_phrase_table *table, w2v_phrase phrase) {
    W2V_CHECK(w2v_grow((void *)&table->phrases, &table->capacity, table->count + 1, sizeof phrase));
    table->phrases[table->count++] = phrase;
    return w2v_ok();
}

static int by_words(const void *left, const void *right) {
    const w2v_phrase *a = left, *b = right;
    if (a->first != b->first) return a->first < b->first ? -1 : 1;
    return (a->second > b->second) - (a->second < b->second);
}

w2v_status w2v_phrases_index(w2v_phrase_table *table, size_t words) {
    w2v_status status = w2v_ok();
    table->starts = w2v_alloc(&status, words + 1, sizeof *table->starts);
    W2V_CHECK(status);
    if (table->count > 0) qsort(table->phrases, table->count, sizeof *table->phrases, by_words);
    for (size_t i = 0; i < table->count; i++) table->starts[table->phrases[i].first + 1]++;
    for (size_t word = 0; word < words; word++) table->starts[word + 1] += table->starts[word];
    return status;
}

void w2v_phrases_free(w2v_phrase_table *table) {
    free(table->starts);
    free(table->phrases);
    *table = (w2v_phrase_table){};
}

typedef struct {
    const w2v_corpus *corpus;
    w2v_phrase_rule rule;
    w2v_phrase_table *table;
} finder;

double w2v_phrase_score_of(w2v_phrase_rule rule, double a, double b, double both, double all) {
    if (rule.score == W2V_SCORE_NPMI) return log(both * all / (a * b)) / log(all / both);
    /* word2phrase's single precision decides the pairs that lie on the threshold. */
    return (float)(both - (double)rule.min_count) / (float)a / (float)b * (float)all;
}

static double score_of(const finder *f, uint32_t first, const w2v_count_cell *cell) {
    const uint64_t *counts = f->corpus->occurrences;
    return w2v_phrase_score_of(f->rule, (double)counts[first], (double)counts[cell->column],
                               (double)cell->weight, (double)f->corpus->words_read);
}

static w2v_status score_row(void *context, uint32_t row, const w2v_count_cell *cells, size_t count,
                            w2v_region *found) {
    const finder *f = context;
    for (const w2v_count_cell *cell = cells; row >= W2V_FIRST_WORD_ID && cell < cells + count;
         cell++) {
        if (cell->weight < (uint64_t)f->rule.min_count || cell->column < W2V_FIRST_WORD_ID)
            continue;
        w2v_phrase phrase = {row, cell->column, cell->weight, score_of(f, row, cell)};
        if (phrase.score > f->rule.threshold)
            W2V_CHECK(w2v_region_append(found, &phrase, sizeof phrase));
    }
    return w2v_ok();
}

static w2v_status keep_phrases(void *context, const char *found, size_t size) {
    for (size_t i = 0; i < size / sizeof(w2v_phrase); i++)
        W2V_CHECK(w2v_phrases_add(((finder *)context)->table, ((const w2v_phrase *)found)[i]));
    return w2v_ok();
}

/* Pairs are the contexts under a window of one word to the right. */
w2v_status w2v_phrases_find(const w2v_corpus *corpus, const w2v_settings *settings,
                            w2v_phrase_rule rule, w2v_phrase_table *out) {
    if (corpus->pairs_at[1] == 0) return w2v_phrases_index(out, corpus->vocab.size);
    w2v_settings counting = *settings;
    counting.window = (w2v_window){0, 1};
    counting.sample = 0;
    w2v_contexts contexts = {};
    w2v_status status;
    W2V_TRY(w2v_contexts_count(&contexts, corpus, &counting));
    W2V_TRY(w2v_contexts_visit(
        &contexts, (w2v_row_visitor){score_row, keep_phrases, &(finder){corpus, rule, out}}));
    status = w2v_phrases_index(out, corpus->vocab.size);
done:
    w2v_contexts_free(&contexts);
    return status;
}
