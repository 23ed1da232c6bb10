#include "text/vocab.h"

w2v_key w2v_key_of(const char *text, size_t size) {
    if (size >= W2V_KEY_PADDING) return w2v_key_padded(text, size);

    char padded[W2V_KEY_PADDING] = {0};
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

/* Words return in order of arrival, so the early, frequent ones keep their first slot. */
static w2v_status double_slots(w2v_vocab *vocab) {
    enum { AHEAD = 16 };
    size_t count = vocab->mask ? 2 * (vocab->mask + 1) : 256;
    w2v_region slots = {0};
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
        __builtin_prefetch((w2v_slot *)slots.data + (key->hash & vocab->mask));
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
    if (2 * vocab->size >= vocab->mask) W2V_CHECK(double_slots(vocab));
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
    return w2v_vocab_add(vocab, &key, count, NULL);
}

typedef struct {
    uint64_t count;
    const char *text;
} counted_word;

static int by_count_then_bytes(const void *left, const void *right) {
    const counted_word *a = left, *b = right;
    if (a->count != b->count) return a->count > b->count ? -1 : 1;
    return strcmp(a->text, b->text);
}

w2v_status w2v_vocab_select(const w2v_vocab *vocab, uint64_t min_count, size_t most,
                            w2v_vocab *out) {
    w2v_status status = w2v_ok();
    counted_word *words = w2v_alloc(&status, vocab->size, sizeof *words);
    if (!words) return status;
    size_t count = 0;
    for (size_t id = 0; id < vocab->size; id++)
        if (vocab->counts[id] >= min_count)
            words[count++] = (counted_word){vocab->counts[id], w2v_vocab_word(vocab, id)};
    qsort(words, count, sizeof *words, by_count_then_bytes);
    for (size_t i = 0; i < count && i < most && status.code == W2V_OK; i++)
        status = w2v_vocab_add_text(out, words[i].text, strlen(words[i].text), words[i].count);
    free(words);
    return status;
}

w2v_status w2v_vocab_merge(w2v_vocab *vocab, const w2v_vocab *other) {
    for (size_t id = 0; id < other->size; id++)
        W2V_CHECK(w2v_vocab_add_text(vocab, w2v_vocab_word(other, id),
                                     w2v_vocab_word_size(other, id), other->counts[id]));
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
    *vocab = (w2v_vocab){0};
}
