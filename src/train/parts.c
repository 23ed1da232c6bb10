#include "train/parts.h"

#include "model/subwords.h"

/* Lists each word's own row, and for now its n-grams' places among the distinct buckets. */
static w2v_status list_buckets(w2v_part_lists *lists, const w2v_vocab *vocab, w2v_ngrams ngrams,
                               w2v_vocab *distinct) {
    size_t capacity = 0;
    for (size_t word = 0; word < vocab->size; word++) {
        uint32_t buckets[W2V_MAX_NGRAMS];
        size_t count = w2v_ngram_buckets(ngrams, w2v_vocab_word(vocab, word),
                                         w2v_vocab_word_size(vocab, word), buckets);
        lists->starts[word + 1] = lists->starts[word] + 1 + count;
        lists->most = W2V_MAX(lists->most, 1 + (int)count);
        W2V_CHECK(w2v_grow((void *)&lists->rows, &capacity, lists->starts[word + 1],
                           sizeof *lists->rows));
        uint32_t *row = lists->rows + lists->starts[word];
        *row++ = (uint32_t)word;
        for (size_t k = 0; k < count; k++) {
            w2v_key key = w2v_key_of((const char *)&buckets[k], sizeof *buckets);
            /* A power below 1 stands in for subsampling; the order only has to be about right. */
            W2V_CHECK(w2v_vocab_add(distinct, &key,
                                    (uint64_t)pow((double)vocab->counts[word], 0.75), row++));
        }
    }
    return w2v_ok();
}

static int by_rising_count(const void *left, const void *right, void *counts) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const uint64_t *count = counts;
    return count[a] != count[b] ? (count[a] < count[b] ? -1 : 1) : (a > b ? -1 : 1);
}

w2v_status w2v_parts_init(w2v_part_lists *lists, const w2v_vocab *vocab, w2v_ngrams ngrams) {
    w2v_vocab distinct = {};
    uint32_t *row_of = nullptr;
    w2v_status status = w2v_ok();
    lists->starts = w2v_alloc(&status, vocab->size + 1, sizeof *lists->starts);
    W2V_TRY(status);
    W2V_TRY(list_buckets(lists, vocab, ngrams, &distinct));
    if (distinct.size == 0)
        W2V_TRY(
            W2V_BAD_DATA("no word is long enough for an n-gram of %d characters", ngrams.shortest));
    lists->ngram_rows = (uint32_t)distinct.size;
    uint32_t *order = lists->buckets = w2v_alloc(&status, distinct.size, sizeof *order);
    row_of = w2v_alloc(&status, distinct.size, sizeof *row_of);
    W2V_TRY(status);
    for (uint32_t id = 0; id < distinct.size; id++) order[id] = id;
    qsort_r(order, distinct.size, sizeof *order, by_rising_count, distinct.counts);
    for (uint32_t k = 0; k < distinct.size; k++) {
        row_of[order[k]] = (uint32_t)vocab->size + k;
        memcpy(&lists->buckets[k], w2v_vocab_word(&distinct, order[k]), sizeof *order);
    }
    for (size_t word = 0; word < vocab->size; word++)
        for (uint64_t at = lists->starts[word] + 1; at < lists->starts[word + 1]; at++)
            lists->rows[at] = row_of[lists->rows[at]];
done:
    free(row_of);
    w2v_vocab_free(&distinct);
    return status;
}

void w2v_parts_free(w2v_part_lists *lists) {
    free(lists->buckets);
    free(lists->rows);
    free(lists->starts);
}
