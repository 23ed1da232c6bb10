#include "text/vocab.h"

constexpr int AHEAD = 16; /* keys whose slots are fetched at once */

w2v_key w2v_key_of(const char *text, size_t size) {
    if (size >= W2V_KEY_PADDING) return w2v_key_padded(text, size);

    char padded[W2V_KEY_PADDING] = {};
    memcpy(padded, text, size);
    w2v_key key = w2v_key_padded(padded, size);
    return (w2v_key){text, size, key.head, key.tail, key.hash};
}

uint32_t w2v_vocab_find(const w2v_vocab *vocab, const char *text, size_t size) {
    if (vocab->size == 0) return W2V_NO_WORD;
    w2v_key key = w2v_key_of(text, size);
    const w2v_slot *slot = w2v_vocab_slot(vocab, &key);
    return slot->tag ? slot->id : W2V_NO_WORD;
}

void w2v_vocab_find_all(const w2v_vocab *vocab, const w2v_vocab *words, uint32_t *ids) {
    w2v_key keys[AHEAD];
    for (size_t id = 0; id < words->size + AHEAD; id++) {
        w2v_key *key = &keys[id % AHEAD];
        const w2v_slot *slot = id >= AHEAD ? w2v_vocab_slot(vocab, key) : nullptr;
        if (slot) ids[id - AHEAD] = slot->tag ? slot->id : W2V_NO_WORD;
        if (id >= words->size) continue;
        *key = w2v_key_of(w2v_vocab_word(words, id), w2v_vocab_word_size(words, id));
        w2v_vocab_prefetch(vocab, key);
    }
}

/* Words return in order of arrival, so the early, frequent ones keep their first slot. */
static w2v_status make_room(w2v_vocab *vocab, size_t words) {
    if (2 * words <= vocab->mask) return w2v_ok();
    size_t count = 256;
    while (count <= 2 * words) count *= 2;
    w2v_region slots = {};
    W2V_CHECK(w2v_region_reserve(&slots, count * sizeof(w2v_slot)));
    w2v_region_free(&vocab->slots);
    vocab->slots = slots;
    vocab->mask = count - 1;
    w2v_key keys[AHEAD];
    for (size_t id = 0; id < vocab->size + AHEAD; id++) {
        w2v_key *key = &keys[id % AHEAD];
        if (id >= AHEAD)
            *w2v_vocab_slot(vocab, key) = (w2v_slot){key->head, w2v_key_tag(key), id - AHEAD};
        if (id >= vocab->size) continue;
        *key = w2v_key_of(w2v_vocab_word(vocab, id), w2v_vocab_word_size(vocab, id));
        w2v_vocab_prefetch(vocab, key);
    }
    return w2v_ok();
}

static w2v_status append(w2v_vocab *vocab, const w2v_key *key) {
    if (vocab->size == W2V_MAX_VOCAB)
        return W2V_BAD_DATA("more than %d distinct words", W2V_MAX_VOCAB);
    size_t used = vocab->size ? vocab->ends[vocab->size - 1] : 0, capacity = vocab->capacity;
    W2V_CHECK(w2v_grow((void *)&vocab->counts, &capacity, vocab->size + 1, sizeof(uint64_t)));
    capacity = vocab->capacity;
    W2V_CHECK(w2v_grow((void *)&vocab->tails, &capacity, vocab->size + 1, sizeof(uint64_t)));
    W2V_CHECK(w2v_grow((void *)&vocab->ends, &vocab->capacity, vocab->size + 1, sizeof(size_t)));
    W2V_CHECK(w2v_grow((void *)&vocab->bytes, &vocab->bytes_capacity, used + key->size + 1, 1));
    memcpy(vocab->bytes + used, key->text, key->size);
    vocab->bytes[used + key->size] = '\0';
    vocab->ends[vocab->size] = used + key->size + 1;
    vocab->tails[vocab->size] = key->tail;
    vocab->counts[vocab->size++] = 0;
    return w2v_ok();
}

w2v_status w2v_vocab_add(w2v_vocab *vocab, const w2v_key *key, uint64_t count, uint32_t *id) {
    W2V_CHECK(make_room(vocab, vocab->size + 1));
    w2v_slot *slot = w2v_vocab_slot(vocab, key);
    if (slot->tag == 0) {
        W2V_CHECK(append(vocab, key));
        *slot = (w2v_slot){key->head, w2v_key_tag(key), vocab->size - 1};
    }
    vocab->counts[slot->id] += count;
    if (id) *id = slot->id;
    return w2v_ok();
}

w2v_status w2v_vocab_add_text(w2v_vocab *vocab, const char *text, size_t size, uint64_t count) {
    w2v_key key = w2v_key_of(text, size);
    return w2v_vocab_add(vocab, &key, count, nullptr);
}

w2v_status w2v_vocab_list(w2v_vocab *list, const w2v_vocab *from, size_t id) {
    W2V_CHECK(append(list, &(w2v_key){w2v_vocab_word(from, id), w2v_vocab_word_size(from, id),
                                      .tail = from->tails[id]}));
    list->counts[list->size - 1] = from->counts[id];
    return w2v_ok();
}

/* Most ties are settled by `start`, the first bytes as a big-endian number, without a visit to the
 * text. */
typedef struct {
    uint64_t count, start;
    const char *text;
    size_t size;
} counted_word;

static counted_word word_at(const w2v_vocab *vocab, size_t id) {
    counted_word word = {vocab->counts[id], 0, w2v_vocab_word(vocab, id),
                         w2v_vocab_word_size(vocab, id)};
    memcpy(&word.start, word.text, W2V_MIN(word.size, sizeof word.start));
    word.start = be64toh(word.start);
    return word;
}

/* Up to AHEAD words. */
static w2v_status add_group(w2v_vocab *vocab, const counted_word *words, size_t count) {
    w2v_key keys[AHEAD];
    for (size_t i = 0; i < count; i++) __builtin_prefetch(words[i].text);
    for (size_t i = 0; i < count; i++) {
        keys[i] = w2v_key_of(words[i].text, words[i].size);
        w2v_vocab_prefetch(vocab, &keys[i]);
    }
    for (size_t i = 0; i < count; i++)
        W2V_CHECK(w2v_vocab_add(vocab, &keys[i], words[i].count, nullptr));
    return w2v_ok();
}

static int by_count_then_bytes(const void *left, const void *right) {
    const counted_word *a = left, *b = right;
    if (a->count != b->count) return a->count > b->count ? -1 : 1;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return strcmp(a->text, b->text);
}

w2v_status w2v_vocab_select(const w2v_vocab *vocab, uint64_t min_count, size_t most,
                            w2v_vocab *out) {
    w2v_status status = w2v_ok();
    counted_word *words = w2v_alloc(&status, vocab->size, sizeof *words);
    if (!words) return status;
    size_t count = 0;
    for (size_t id = 0; id < vocab->size; id++)
        if (vocab->counts[id] >= min_count) words[count++] = word_at(vocab, id);
    qsort(words, count, sizeof *words, by_count_then_bytes);
    count = W2V_MIN(count, most);
    status = make_room(out, out->size + count);
    for (size_t i = 0; i < count && status.code == W2V_OK; i += AHEAD)
        status = add_group(out, words + i, W2V_MIN(count - i, (size_t)AHEAD));
    free(words);
    return status;
}

w2v_status w2v_vocab_merge(w2v_vocab *vocab, const w2v_vocab *other) {
    W2V_CHECK(make_room(vocab, vocab->size + other->size));
    for (size_t first = 0; first < other->size; first += AHEAD) {
        counted_word words[AHEAD];
        size_t count = W2V_MIN(other->size - first, (size_t)AHEAD);
        for (size_t i = 0; i < count; i++) words[i] = word_at(other, first + i);
        W2V_CHECK(add_group(vocab, words, count));
    }
    return w2v_ok();
}

w2v_status w2v_vocab_add_words(w2v_vocab *vocab, w2v_words words) {
    if (words.count == 0) return W2V_BAD_USAGE("a model needs at least one word");
    W2V_CHECK(make_room(vocab, vocab->size + words.count));
    const char *word = words.words, *end = word + words.words_bytes;
    for (size_t i = 0, size; i < words.count; i++, word += size + 1) {
        size_t before = vocab->size;
        if ((size = strnlen(word, (size_t)(end - word))) == (size_t)(end - word))
            return W2V_BAD_USAGE("there are %zu words, and not %zu", i, words.count);
        W2V_CHECK(w2v_vocab_add_text(vocab, word, size, words.counts ? words.counts[i] : 0));
        if (vocab->size == before) return W2V_BAD_USAGE("the word '%.99s' is there twice", word);
    }
    return w2v_ok();
}

uint64_t w2v_vocab_hash(const w2v_vocab *vocab, uint64_t seed) {
    if (vocab->size == 0) return seed;
    seed = XXH3_64bits_withSeed(vocab->bytes, vocab->ends[vocab->size - 1], seed);
    return XXH3_64bits_withSeed(vocab->counts, vocab->size * sizeof(uint64_t), seed);
}

void w2v_vocab_reset(w2v_vocab *vocab) {
    if (vocab->size) memset(vocab->slots.data, 0, (vocab->mask + 1) * sizeof(w2v_slot));
    vocab->size = 0;
}

void w2v_vocab_free(w2v_vocab *vocab) {
    w2v_region_free(&vocab->slots);
    free(vocab->bytes);
    free(vocab->ends);
    free(vocab->tails);
    free(vocab->counts);
    *vocab = (w2v_vocab){};
}
