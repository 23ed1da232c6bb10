/* A set of byte strings with dense IDs in order of arrival, and a 64-bit count for each. */
#ifndef W2V_TEXT_VOCAB_H
#define W2V_TEXT_VOCAB_H

#include "base/memory.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* Three tables of this many rows still have 32-bit row numbers. */
constexpr int W2V_MAX_VOCAB = 1 << 30;

/* A slot and the word's `tails` entry decide most look-ups: they hold its first 16 bytes. */
typedef struct {
    uint64_t head;
    uint32_t tag; /* hash bits above min(size, 15); zero in an empty slot */
    uint32_t id;
} w2v_slot;

/* All zeros is an empty vocabulary. */
typedef struct {
    size_t size;
    uint64_t *counts;
    uint64_t *tails;
    size_t *ends; /* word i and its NUL end at bytes + ends[i] */
    char *bytes;
    size_t capacity, bytes_capacity;
    w2v_region slots;
    size_t mask; /* slots - 1 */
} w2v_vocab;

/* A word, hashed. */
typedef struct {
    const char *text;
    size_t size;
    uint64_t head, tail, hash;
} w2v_key;

constexpr int W2V_KEY_PADDING = 16;

/* For text with W2V_KEY_PADDING readable bytes from its start. Hashing a fixed 16 bytes spares
 * the reader a mispredicted branch on the length of each word. */
static inline w2v_key w2v_key_padded(const char *text, size_t size) {
    static const unsigned char ones[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                           255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t word[2], mask[2];
    memcpy(word, text, 16);
    memcpy(mask, ones + 16 - W2V_MIN(size, (size_t)16), 16);
    word[0] &= mask[0];
    word[1] &= mask[1];
    return (w2v_key){text, size, word[0], word[1],
                     size <= 16 ? XXH3_64bits(word, 16) : XXH3_64bits(text, size)};
}

w2v_key w2v_key_of(const char *text, size_t size);

static inline const char *w2v_vocab_word(const w2v_vocab *vocab, size_t id) {
    return vocab->bytes + (id ? vocab->ends[id - 1] : 0);
}

static inline size_t w2v_vocab_word_size(const w2v_vocab *vocab, size_t id) {
    return vocab->ends[id] - (id ? vocab->ends[id - 1] : 0) - 1;
}

static inline uint32_t w2v_key_tag(const w2v_key *key) {
    return (uint32_t)(key->hash >> 32) << 5 | 16 | (uint32_t)W2V_MIN(key->size, (size_t)15);
}

W2V_PREFETCHES void w2v_vocab_prefetch(const w2v_vocab *vocab, const w2v_key *key) {
    __builtin_prefetch((w2v_slot *)vocab->slots.data + (key->hash & vocab->mask));
}

/* The slot that holds `key`, or the empty one where it belongs. Needs a word in the vocabulary. */
static inline w2v_slot *w2v_vocab_slot(const w2v_vocab *vocab, const w2v_key *key) {
    uint32_t tag = w2v_key_tag(key);
    for (size_t at = key->hash;; at++) {
        w2v_slot *slot = (w2v_slot *)vocab->slots.data + (at & vocab->mask);
        if (slot->tag == tag && slot->head == key->head &&
            (key->size <= sizeof key->head || vocab->tails[slot->id] == key->tail) &&
            (key->size < W2V_KEY_PADDING - 1 ||
             (w2v_vocab_word_size(vocab, slot->id) == key->size &&
              memcmp(w2v_vocab_word(vocab, slot->id), key->text, key->size) == 0)))
            return slot;
        if (slot->tag == 0) return slot;
    }
}

/* The word's ID, or W2V_NO_WORD. */
uint32_t w2v_vocab_find(const w2v_vocab *vocab, const char *text, size_t size);

/* The same for every word of `words`, in a vocabulary that is not empty. */
void w2v_vocab_find_all(const w2v_vocab *vocab, const w2v_vocab *words, uint32_t *ids);

/* Adds to the word's count, entering it first if it is new. `id` may be NULL. */
w2v_status w2v_vocab_add(w2v_vocab *vocab, const w2v_key *key, uint64_t count, uint32_t *id);
w2v_status w2v_vocab_add_text(w2v_vocab *vocab, const char *text, size_t size, uint64_t count);

/* Appends a word that `list` lacks, unhashed. Such a list can be walked and selected from, but not
 * searched. */
w2v_status w2v_vocab_list(w2v_vocab *list, const w2v_vocab *from, size_t id);

/* Adds to `out` the words that reach `min_count`, by falling count and then by bytes, but no
 * more than `most` of them. */
w2v_status w2v_vocab_select(const w2v_vocab *vocab, uint64_t min_count, size_t most,
                            w2v_vocab *out);

/* Adds every word and count, in order. */
w2v_status w2v_vocab_merge(w2v_vocab *vocab, const w2v_vocab *other);

/* Adds a program's words, which must be new. */
w2v_status w2v_vocab_add_words(w2v_vocab *vocab, w2v_words words);

static inline w2v_words w2v_vocab_words(const w2v_vocab *vocab) {
    return (w2v_words){vocab->size, vocab->bytes, vocab->ends[vocab->size - 1], vocab->counts};
}

/* Of the words, their order and their counts. */
uint64_t w2v_vocab_hash(const w2v_vocab *vocab, uint64_t seed);

/* Forgets the words and keeps the memory. */
void w2v_vocab_reset(w2v_vocab *vocab);
void w2v_vocab_free(w2v_vocab *vocab);

#endif
