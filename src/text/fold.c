/* ASCII is folded here, 16 bytes at a time. Only a stretch between spaces that has more than
 * that goes to ICU. */
#include "text/fold.h"

#include <unicode/uchar.h>

typedef uint8_t lanes __attribute__((vector_size(16), aligned(1), may_alias));
#define AT(pointer) (*(lanes *)(pointer))

constexpr int PADDING = 65;
constexpr int STEP = sizeof(lanes);

static w2v_status append(w2v_folded *folded, const char *text, size_t size) {
    if (folded->size + size + PADDING > folded->capacity)
        W2V_CHECK(
            w2v_grow((void *)&folded->text, &folded->capacity, folded->size + size + PADDING, 1));
    memcpy(folded->text + folded->size, text, size);
    folded->size += size;
    return w2v_ok();
}

static w2v_status remember(w2v_folded *folded, const w2v_key *key, w2v_text result) {
    constexpr int MOST_REMEMBERED = 1 << 18;
    if (folded->seen.size == MOST_REMEMBERED) {
        w2v_vocab_reset(&folded->seen);
        folded->results.used = 0;
    }
    W2V_CHECK(w2v_vocab_add(&folded->seen, key, folded->results.used, nullptr));
    W2V_CHECK(w2v_region_append(&folded->results, &(uint8_t){(uint8_t)result.size}, 1));
    return w2v_region_append(&folded->results, result.text, result.size);
}

/* The stretch has padding after it. */
static w2v_status append_converted(w2v_folded *folded, w2v_form form, w2v_text stretch) {
    constexpr int LONGEST_REMEMBERED = 32;
    constexpr int WORTH_A_TABLE = 100;
    w2v_key key = w2v_key_padded(stretch.text, stretch.size);
    const w2v_slot *slot = folded->seen.size ? w2v_vocab_slot(&folded->seen, &key) : nullptr;
    if (slot && slot->tag) {
        const char *result = folded->results.data + folded->seen.counts[slot->id];
        return append(folded, result + 1, (uint8_t)*result);
    }
    w2v_text result;
    W2V_CHECK(w2v_unicode_convert(&folded->unicode, form, stretch, &result));
    if (++folded->conversions > WORTH_A_TABLE && stretch.size <= LONGEST_REMEMBERED &&
        result.size <= UINT8_MAX)
        W2V_CHECK(remember(folded, &key, result));
    return append(folded, result.text, result.size);
}

/* Each of these tests gives 255 for true. */
static lanes is_word_byte(lanes byte) {
    return (lanes)((byte >= 0x80) | (byte - 'a' < 26) | (byte - '0' < 10));
}

/* By Unicode's rules, these end a word or not depending on their neighbours. */
static lanes may_join(lanes byte, w2v_form form) {
    lanes found =
        (lanes)((byte == '.') | (byte == ',') | (byte == ';') | (byte == '\'') | (byte == '"'));
    return form == W2V_WORDS ? found : (lanes){};
}

/* The first byte from `at` on that needs ICU, or `size`. The text has zeros after it. */
static size_t find_hard_byte(const uint8_t *bytes, size_t at, size_t size, w2v_form form) {
    for (; at < size; at += STEP) {
        lanes hard = (lanes)(AT(bytes + at) >= 0x80) | may_join(AT(bytes + at), form);
        uint64_t halves[2];
        memcpy(halves, &hard, sizeof halves);
        if (halves[0]) return at + (size_t)__builtin_ctzll(halves[0]) / 8;
        if (halves[1]) return at + 8 + (size_t)__builtin_ctzll(halves[1]) / 8;
    }
    return size;
}

static w2v_status convert_stretches(w2v_folded *folded, w2v_form form, const char *text,
                                    size_t size) {
    const uint8_t *bytes = (const uint8_t *)text;
    folded->size = 0;
    for (size_t at = 0, end; at < size; at = end) {
        size_t begin = end = find_hard_byte(bytes, at, size, form);
        while (bytes[end] > ' ') end++;
        while (begin < size && begin > at && bytes[begin - 1] > ' ') begin--;
        W2V_CHECK(append(folded, text + at, begin - at));
        if (begin < end)
            W2V_CHECK(append_converted(folded, form, (w2v_text){text + begin, end - begin}));
    }
    memset(folded->text + folded->size, 0, PADDING);
    return w2v_ok();
}

/* All ASCII becomes a space but letters, digits, line ends, and what may join two neighbours. */
static void blank_punctuation(const char *in, size_t size, w2v_form form, char *out) {
    for (size_t at = 0; at < size; at += STEP) {
        char first[STEP + 1] = "";
        if (at == 0) memcpy(first + 1, in, STEP);
        lanes byte = AT(in + at), before = at ? AT(in + at - 1) : AT(first),
              after = AT(in + at + 1);
        lanes joins = ((lanes)((byte == '_') | (byte == '-')) | may_join(byte, form)) &
                      is_word_byte(before) & is_word_byte(after);
        lanes stays = is_word_byte(byte) | joins | (lanes)((byte == '\n') | (byte == '\r'));
        AT(out + at) = (byte & stays) | (' ' & ~stays);
    }
    memset(out + size, 0, PADDING);
}

static void lower_ascii(const uint8_t *restrict in, size_t size, uint8_t *restrict out) {
    for (size_t i = 0; i < size; i++)
        out[i] = in[i] + ((uint8_t)(in[i] - 'A') < 26 ? 'a' - 'A' : 0);
    memset(out + size, 0, PADDING);
}

w2v_status w2v_fold(w2v_folded *folded, w2v_form form, const char *text, size_t size) {
    W2V_CHECK(w2v_grow((void *)&folded->text, &folded->capacity, size + PADDING, 1));
    W2V_CHECK(w2v_grow((void *)&folded->scratch, &folded->scratch_capacity, size + PADDING, 1));
    lower_ascii((const uint8_t *)text, size,
                (uint8_t *)(form == W2V_WORDS ? folded->text : folded->scratch));
    if (form == W2V_WORDS) blank_punctuation(folded->text, size, form, folded->scratch);
    W2V_CHECK(convert_stretches(folded, form, folded->scratch, size));
    if (form != W2V_LETTERS) return w2v_ok();
    size = folded->size;
    W2V_CHECK(w2v_grow((void *)&folded->scratch, &folded->scratch_capacity, size + PADDING, 1));
    blank_punctuation(memcpy(folded->scratch, folded->text, size + PADDING), size, form,
                      folded->text);
    return w2v_ok();
}

w2v_status w2v_fold_spaces(w2v_folded *folded, const char *text, size_t size) {
    W2V_CHECK(w2v_grow((void *)&folded->text, &folded->capacity, size + PADDING, 1));
    uint8_t *bytes = memcpy(folded->text, text, folded->size = size);
    memset(bytes + size, 0, PADDING);
    for (size_t begin = 0; begin < size; begin += STEP) {
        /* Each is one of the four separators below ' ', or starts with one of four bytes. */
        uint8_t starts[STEP], any = 0;
        for (size_t i = 0; i < STEP; i++) {
            uint8_t byte = bytes[begin + i];
            any |= starts[i] =
                ((uint8_t)(byte - 0x1c) < 4) | (byte == 0xc2) | ((uint8_t)(byte - 0xe1) < 3);
        }
        for (size_t i = 0; any && i < STEP; i++) {
            if (!starts[i]) continue;
            UChar32 character;
            int32_t length = 0;
            U8_NEXT(bytes + begin + i, length, U8_MAX_LENGTH, character);
            if (character > 0 && u_isspace(character))
                memset(bytes + begin + i, ' ', (size_t)length);
        }
    }
    return w2v_ok();
}

void w2v_folded_free(w2v_folded *folded) {
    w2v_region_free(&folded->results);
    w2v_vocab_free(&folded->seen);
    w2v_unicode_destroy(folded->unicode);
    free(folded->scratch);
    free(folded->text);
    *folded = (w2v_folded){};
}
