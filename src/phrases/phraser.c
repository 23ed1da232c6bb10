/* Phrases as gensim finds them: in memory, a sentence at a time, and known by their joined text. */
#include "text/vocab.h"

#include <math.h>

/* A word of the sentence that is no connector. */
typedef struct {
    size_t place, begin; /* in the sentence, and in its joined text */
    w2v_key alone, pair; /* the pair runs from the last such word to this one */
} anchor;

struct w2v_phraser {
    w2v_vocab entries, connectors;
    double *scores; /* of the entries, if they are a list of phrases and not counts */
    char *delimiter;

    char *text;
    anchor *anchors;
    size_t anchor_count, text_capacity, anchor_capacity;
};

w2v_status w2v_phraser_create(const char *delimiter, w2v_words connectors, w2v_words entries,
                              const double *scores, w2v_phraser **out) {
    w2v_status status = w2v_ok();
    w2v_phraser *p = *out = w2v_alloc(&status, 1, sizeof *p);
    if (!p) return status;
    p->delimiter = w2v_alloc(&status, strlen(delimiter) + 1, 1);
    if (scores) p->scores = w2v_alloc(&status, entries.count, sizeof *scores);
    W2V_TRY(status);
    memcpy(p->delimiter, delimiter, strlen(delimiter) + 1);
    if (scores) memcpy(p->scores, scores, entries.count * sizeof *scores);
    if (connectors.count > 0) W2V_TRY(w2v_vocab_add_words(&p->connectors, connectors));
    if (entries.count > 0) W2V_TRY(w2v_vocab_add_words(&p->entries, entries));
    return status;
done:
    w2v_phraser_destroy(p);
    *out = nullptr;
    return status;
}

void w2v_phraser_destroy(w2v_phraser *p) {
    if (!p) return;
    free(p->anchors);
    free(p->text);
    free(p->delimiter);
    free(p->scores);
    w2v_vocab_free(&p->connectors);
    w2v_vocab_free(&p->entries);
    free(p);
}

w2v_words w2v_phraser_entries(const w2v_phraser *p) {
    return p->entries.size ? w2v_vocab_words(&p->entries) : (w2v_words){};
}

/* Joins the whole sentence, of which every candidate is then a stretch. */
static w2v_status find_anchors(w2v_phraser *p, const w2v_text *words, size_t count) {
    size_t gap = strlen(p->delimiter), size = W2V_KEY_PADDING;
    for (size_t i = 0; i < count; i++) size += words[i].size + gap;
    W2V_CHECK(w2v_grow((void *)&p->text, &p->text_capacity, size, 1));
    W2V_CHECK(w2v_grow((void *)&p->anchors, &p->anchor_capacity, count, sizeof *p->anchors));
    char *end = p->text;
    for (size_t i = 0; i < count; i++)
        end = mempcpy(mempcpy(end, words[i].text, words[i].size), p->delimiter, gap);
    if (memchr(p->text, '\0', (size_t)(end - p->text)))
        return W2V_BAD_USAGE("a word cannot hold NUL");
    memset(end, 0, W2V_KEY_PADDING);
    p->anchor_count = 0;
    for (size_t i = 0, begin = 0; i < count; begin += words[i++].size + gap) {
        w2v_key alone = w2v_key_padded(p->text + begin, words[i].size);
        if (p->connectors.size > 0 && w2v_vocab_slot(&p->connectors, &alone)->tag) continue;
        anchor *a = &p->anchors[p->anchor_count++];
        size_t from = a == p->anchors ? begin : a[-1].begin;
        *a =
            (anchor){i, begin, alone, w2v_key_padded(p->text + from, begin + words[i].size - from)};
    }
    return w2v_ok();
}

/* Fetches the slots of the pair and the word that lie some way after anchor `i`. */
W2V_PREFETCHES void look_ahead(const w2v_phraser *p, size_t i) {
    constexpr int AHEAD = 12;
    for (size_t k = i ? i + AHEAD : 0; k <= i + AHEAD && k < p->anchor_count && p->entries.size;
         k++) {
        w2v_vocab_prefetch(&p->entries, &p->anchors[k].alone);
        w2v_vocab_prefetch(&p->entries, &p->anchors[k].pair);
    }
}

w2v_status w2v_phraser_count(w2v_phraser *p, const w2v_text *words, size_t count) {
    if (p->scores) return W2V_BAD_USAGE("a list of phrases counts nothing");
    W2V_CHECK(find_anchors(p, words, count));
    for (size_t i = 0; i < p->anchor_count; i++) {
        look_ahead(p, i);
        W2V_CHECK(w2v_vocab_add(&p->entries, &p->anchors[i].alone, 1, nullptr));
        if (i > 0) W2V_CHECK(w2v_vocab_add(&p->entries, &p->anchors[i].pair, 1, nullptr));
    }
    return w2v_ok();
}

w2v_status w2v_phraser_prune(w2v_phraser *p, uint64_t min_count) {
    w2v_vocab kept = {};
    w2v_status status = p->scores ? W2V_BAD_USAGE("a list of phrases has no counts")
                                  : w2v_vocab_select(&p->entries, min_count, SIZE_MAX, &kept);
    w2v_vocab_free(status.code == W2V_OK ? &p->entries : &kept);
    if (status.code == W2V_OK) p->entries = kept;
    return status;
}

static double count_of(const w2v_phraser *p, const w2v_key *key) {
    const w2v_slot *slot = w2v_vocab_slot(&p->entries, key);
    return slot->tag ? (double)p->entries.counts[slot->id] : 0;
}

/* Minus infinity for what cannot be a phrase. */
static double score_of(const w2v_phraser *p, const w2v_phrase_scoring *how, const w2v_key *first,
                       const w2v_key *last, const w2v_key *whole) {
    if (p->scores) {
        const w2v_slot *slot = w2v_vocab_slot(&p->entries, whole);
        return slot->tag ? p->scores[slot->id] : -INFINITY;
    }
    double both = count_of(p, whole);
    if (both == 0 || (!how->scorer && both < (double)how->rule.min_count)) return -INFINITY;
    double a = count_of(p, first), b = count_of(p, last);
    if (a == 0 || b == 0) return -INFINITY;
    if (how->scorer) return how->scorer(a, b, both, how->context);
    size_t all = how->rule.score == W2V_SCORE_COUNT ? p->entries.size : how->tokens;
    return w2v_phrase_score_of(how->rule, a, b, both, (double)all);
}

w2v_status w2v_phraser_join(w2v_phraser *p, const w2v_phrase_scoring *how, const w2v_text *words,
                            size_t count, w2v_found_phrase *phrases, size_t *found) {
    *found = 0;
    W2V_CHECK(find_anchors(p, words, count));
    bool last_is_free = false;
    for (size_t i = 0; i < p->anchor_count && p->entries.size > 0; i++) {
        look_ahead(p, i);
        const anchor *a = &p->anchors[i];
        double score =
            last_is_free ? score_of(p, how, &a[-1].alone, &a->alone, &a->pair) : -INFINITY;
        last_is_free = !(score > how->rule.threshold);
        if (!last_is_free)
            phrases[(*found)++] =
                (w2v_found_phrase){a[-1].place, a->place, {a->pair.text, a->pair.size}, score};
    }
    return w2v_ok();
}

void w2v_phraser_score_all(const w2v_phraser *p, const w2v_phrase_scoring *how, double *scores) {
    size_t gap = strlen(p->delimiter);
    for (size_t id = 0; id < p->entries.size; id++) {
        const char *text = w2v_vocab_word(&p->entries, id), *first_end = strstr(text, p->delimiter),
                   *last = text;
        scores[id] = -INFINITY;
        bool rare =
            !p->scores && !how->scorer && (int64_t)p->entries.counts[id] < how->rule.min_count;
        if (!first_end || gap == 0 || rare) continue;
        for (const char *next; (next = strstr(last, p->delimiter));) last = next + gap;
        w2v_key keys[] = {w2v_key_of(text, (size_t)(first_end - text)),
                          w2v_key_of(last, strlen(last)), w2v_key_of(text, strlen(text))};
        scores[id] = score_of(p, how, &keys[0], &keys[1], &keys[2]);
    }
}
