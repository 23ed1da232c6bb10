#include "text/tokenize.h"

#include <strings.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Words are hashed, and their slots prefetched, a group ahead of the look-ups. */
constexpr int GROUP = 192;
constexpr int STEP_BYTES = 64;

typedef struct {
    w2v_vocab *vocab;
    w2v_region *ids;
    w2v_key keys[GROUP + 2 * STEP_BYTES];
    size_t count;
} word_queue;

static bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }
static bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r') || !byte; }

w2v_status w2v_tokenizer_init(w2v_tokenizer *tokenizer, const w2v_settings *settings) {
    *tokenizer =
        (w2v_tokenizer){settings->tokenize, settings->unicode_spaces, settings->plain_quotes};
    const char *separator = settings->separator;
    if (!separator) return w2v_ok();
    if (strcmp(separator, "\\t") == 0 || strcasecmp(separator, "tab") == 0) separator = "\t";
    if (strlen(separator) != 1 || (*separator & 0x80) || is_line_end(*separator))
        return W2V_BAD_USAGE("--separator takes one ASCII character or 'tab', not '%s'", separator);
    if (settings->tokenize != W2V_TOKENIZE_SPACE)
        return W2V_BAD_USAGE("--separator and --tokenize words are two ways to split; choose one");
    tokenizer->separator = *separator;
    return w2v_ok();
}

void w2v_tokenizer_free(w2v_tokenizer *tokenizer) { w2v_folded_free(&tokenizer->folded); }

static bool ends_item(char separator, char byte) {
    return byte == separator || is_line_end(byte) || !byte;
}

/* The bytes before `text[at]` may be looked at too. */
static bool ends_word(const w2v_tokenizer *tokenizer, const char *text, size_t at) {
    char byte = text[at];
    if (tokenizer->separator) return ends_item(tokenizer->separator, byte);
    if (is_space(byte)) return true;
    if (tokenizer->mode == W2V_TOKENIZE_LETTERS) return strchr(",.;", byte);
    if (tokenizer->mode == W2V_TOKENIZE_SPACE || at < 2) return false;
    return memcmp(text + at - 2, "。", 3) == 0 || (strchr(",;", byte) && text[at - 1] > '9');
}

size_t w2v_tokenize_cut(const w2v_tokenizer *tokenizer, const char *text, size_t size) {
    /* A quoted item may hold separators, but no line end. */
    const char *line_end = tokenizer->separator ? memrchr(text, '\n', size) : nullptr;
    if (line_end && text + size - line_end < W2V_MAX_WORD_BYTES)
        return (size_t)(line_end + 1 - text);
    while (size > 0 && !ends_word(tokenizer, text, size - 1)) size--;
    return size;
}

static inline void enqueue(word_queue *queue, const char *text, size_t size) {
    w2v_key key = w2v_key_padded(text, size);
    w2v_vocab_prefetch(queue->vocab, &key);
    queue->keys[queue->count++] = key;
}

static w2v_status flush(word_queue *queue) {
    w2v_region *ids = queue->ids;
    W2V_CHECK(w2v_region_reserve(ids, ids->used + sizeof queue->keys));
    uint32_t *out = (uint32_t *)(ids->data + ids->used);
    w2v_vocab *vocab = queue->vocab;
    size_t count = queue->count, missed[W2V_COUNT(queue->keys)], misses = 0;
    /* Most words are short, known, and in their first slot. No branch waits for memory
     * to say so. */
    for (size_t i = 0; i < count; i++) {
        const w2v_key *key = &queue->keys[i];
        const w2v_slot *slot = (w2v_slot *)vocab->slots.data + (key->hash & vocab->mask);
        bool found = (slot->tag == w2v_key_tag(key)) & (slot->head == key->head) &
                     (vocab->tails[slot->id] == key->tail) & (key->size < W2V_KEY_PADDING - 1);
        out[i] = slot->id;
        missed[misses] = i;
        misses += !found;
    }
    for (size_t k = 0; k < misses; k++) {
        const w2v_key *key = &queue->keys[missed[k]];
        const w2v_slot *slot = w2v_vocab_slot(vocab, key);
        out[missed[k]] = slot->id;
        if (!slot->tag) W2V_CHECK(w2v_vocab_add(vocab, key, 0, &out[missed[k]]));
    }
    for (size_t i = 0; i < count; i++) vocab->counts[out[i]]++;
    ids->used += count * sizeof *out;
    queue->count = 0;
    return w2v_ok();
}

/* Bit i tells whether text[i] is white space, for STEP_BYTES bytes. */
static uint64_t space_bits(const char *text) {
    typedef unsigned char bytes __attribute__((vector_size(16)));
    uint64_t bits = 0;
    for (int at = 0; at < STEP_BYTES; at += 16) {
        bytes part;
        memcpy(&part, text + at, sizeof part);
        bytes flags = (bytes)((part == ' ') | (part - '\t' <= '\r' - '\t') | (part == 0));
#ifdef __SSE2__
        bits |= (uint64_t)_mm_movemask_epi8((__m128i)flags) << at;
#else
        uint64_t halves[2];
        flags &= 1;
        memcpy(halves, &flags, sizeof halves);
        for (int half = 0; half < 2; half++) /* the product gathers bit 0 of eight bytes */
            bits |= (halves[half] * 0x0102040810204080 >> 56) << (at + 8 * half);
#endif
    }
    return bits;
}

static w2v_status split_at_spaces(word_queue *queue, const char *text, size_t size) {
    size_t begin = 0;
    for (size_t base = 0; base < size; base += STEP_BYTES) {
        uint64_t spaces = space_bits(text + base);
        if (size - base < STEP_BYTES) spaces &= (1ULL << (size - base)) - 1;
        for (; spaces; spaces &= spaces - 1) {
            size_t end = base + (size_t)__builtin_ctzll(spaces);
            if (end > begin) enqueue(queue, text + begin, end - begin);
            if (is_line_end(text[end])) enqueue(queue, text + end, 1);
            begin = end + 1;
        }
        if (queue->count >= GROUP) W2V_CHECK(flush(queue));
    }
    if (size > begin) enqueue(queue, text + begin, size - begin);
    return flush(queue);
}

/* The size of the quoted item that starts the text, with its quotes; or 0 if its quote is a plain
 * one, as in `"Heroes" (live)`. */
static size_t quoted_size(char separator, const char *text, size_t size) {
    size_t at = 1;
    for (; at < size && !is_line_end(text[at]) && text[at]; at++)
        if (text[at] == '"' && (++at == size || text[at] != '"')) break;
    if (at == 1 || text[at - 1] != '"') return 0;
    size_t end = at;
    while (end < size && text[end] == ' ' && separator != ' ') end++;
    return end == size || ends_item(separator, text[end]) ? at : 0;
}

/* A doubled quote stands for one. The item is changed in place. */
static size_t unquote(char *item, size_t size) {
    size_t kept = 0;
    for (size_t at = 1; at + 1 < size; at += 1 + (item[at] == '"')) item[kept++] = item[at];
    return kept;
}

static w2v_status split_at_separator(word_queue *queue, const w2v_tokenizer *tokenizer, char *text,
                                     size_t size) {
    char separator = tokenizer->separator;
    for (size_t at = 0; at < size; at++) {
        while (at < size && is_space(text[at]) && !ends_item(separator, text[at])) at++;
        size_t begin = at, quoted = 0;
        if (at < size && text[at] == '"' && !tokenizer->plain_quotes)
            at += quoted = quoted_size(separator, text + at, size - at);
        while (at < size && !ends_item(separator, text[at])) at++;
        size_t end = quoted ? begin + unquote(text + begin, quoted) : at;
        while (begin < end && is_space(text[begin])) begin++;
        while (begin < end && is_space(text[end - 1])) end--;
        if (end > begin) enqueue(queue, text + begin, end - begin);
        if (at < size && is_line_end(text[at])) enqueue(queue, text + at, 1);
        if (queue->count >= GROUP) W2V_CHECK(flush(queue));
    }
    return flush(queue);
}

static w2v_status start_queue(word_queue *queue, w2v_vocab *vocab, w2v_region *ids) {
    queue->vocab = vocab;
    queue->ids = ids;
    queue->count = 0;
    if (vocab->size > 0) return w2v_ok();
    W2V_CHECK(w2v_vocab_add_text(vocab, "\n", 1, 0));
    return w2v_vocab_add_text(vocab, "\r", 1, 0);
}

w2v_status w2v_tokenize_count(w2v_tokenizer *tokenizer, char *text, size_t size, w2v_vocab *vocab,
                              w2v_region *ids) {
    word_queue queue;
    w2v_folded *folded = &tokenizer->folded;
    W2V_CHECK(start_queue(&queue, vocab, ids));
    if (tokenizer->separator) return split_at_separator(&queue, tokenizer, text, size);
    if (tokenizer->mode != W2V_TOKENIZE_SPACE)
        W2V_CHECK(w2v_fold(folded, w2v_form_of(tokenizer->mode), text, size));
    else if (tokenizer->unicode_spaces)
        W2V_CHECK(w2v_fold_spaces(folded, text, size));
    else
        return split_at_spaces(&queue, text, size);
    return split_at_spaces(&queue, folded->text, folded->size);
}

w2v_status w2v_count_items(const char *items, size_t size, w2v_vocab *vocab, w2v_region *ids) {
    word_queue queue;
    W2V_CHECK(start_queue(&queue, vocab, ids));
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = strnlen(items + at, size - at);
        if (length > 0) enqueue(&queue, items + at, length);
        if (queue.count >= GROUP) W2V_CHECK(flush(&queue));
    }
    return flush(&queue);
}
