#include "text/fold.h"

#include <string.h>
#include <utf8proc.h>

enum { PADDING = 65, OPTIONS = UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD };

static bool is_word_character(int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

static void append_ascii_folded(w2v_folded *folded, const char *text, size_t size) {
    char *out = folded->text + folded->size;
    for (size_t i = 0; i < size; i++)
        out[i] = (char)(text[i] + (text[i] >= 'A' && text[i] <= 'Z' ? 'a' - 'A' : 0));
    folded->size += size;
}

/* Leaves room for `remaining` more bytes. With `split`, punctuation beyond ASCII
 * becomes a space. */
static w2v_status append_folded(w2v_folded *folded, const char *text, size_t size, size_t remaining,
                                bool split) {
    utf8proc_ssize_t count = (utf8proc_ssize_t)size;
    do {
        W2V_CHECK(w2v_grow((void *)&folded->characters, &folded->characters_capacity,
                           (size_t)count + 1, sizeof(int32_t)));
        count = utf8proc_decompose(
            (const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, folded->characters,
            (utf8proc_ssize_t)folded->characters_capacity, (utf8proc_option_t)OPTIONS);
    } while (count >= (utf8proc_ssize_t)folded->characters_capacity);
    if (count < 0) {
        append_ascii_folded(folded, text, size);
        return w2v_ok();
    }
    count = utf8proc_normalize_utf32(folded->characters, count, (utf8proc_option_t)OPTIONS);
    W2V_CHECK(w2v_grow((void *)&folded->text, &folded->capacity,
                       folded->size + 4 * (size_t)count + remaining + PADDING, 1));
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        int32_t character = folded->characters[i];
        if (split && character >= 0x80 && !is_word_character(character)) character = ' ';
        folded->size += (size_t)utf8proc_encode_char(character, (utf8proc_uint8_t *)folded->text +
                                                                    folded->size);
    }
    return w2v_ok();
}

/* Only the stretches between white space that reach beyond ASCII need the Unicode tables. */
static w2v_status fold(w2v_folded *folded, const char *text, size_t size, bool split) {
    const unsigned char *bytes = (const unsigned char *)text;
    folded->size = 0;
    W2V_CHECK(w2v_grow((void *)&folded->text, &folded->capacity, size + PADDING, 1));
    for (size_t at = 0; at < size;) {
        size_t begin = at;
        while (begin < size && bytes[begin] < 0x80) begin++;
        size_t end = begin;
        while (end < size && bytes[end] > ' ') end++;
        while (begin < size && begin > at && bytes[begin - 1] > ' ') begin--;
        append_ascii_folded(folded, text + at, begin - at);
        if (begin < end)
            W2V_CHECK(append_folded(folded, text + begin, end - begin, size - end, split));
        at = end;
    }
    memset(folded->text + folded->size, 0, PADDING);
    return w2v_ok();
}

w2v_status w2v_fold_case(w2v_folded *folded, const char *text, size_t size) {
    return fold(folded, text, size, false);
}

static bool is_word_byte(unsigned char byte) {
    return (byte >= 0x80) | ((unsigned)(byte - 'a') < 26) | ((unsigned)(byte - '0') < 10);
}

w2v_status w2v_fold_words(w2v_folded *folded, const char *text, size_t size) {
    W2V_CHECK(fold(folded, text, size, true));
    unsigned char *bytes = (unsigned char *)folded->text;
    bool after_word = false;
    for (size_t i = 0, end = folded->size; i < end; i++) {
        unsigned char byte = bytes[i];
        bool word = is_word_byte(byte);
        bool joins = ((byte == '_') | (byte == '-')) & after_word & is_word_byte(bytes[i + 1]);
        bytes[i] = (word | joins | (byte == '\n') | (byte == '\r')) ? byte : ' ';
        after_word = word;
    }
    return w2v_ok();
}

w2v_status w2v_fold_spaces(w2v_folded *folded, const char *text, size_t size) {
    enum { STRETCH = 64, NEXT_LINE = 0x85 };
    W2V_CHECK(w2v_grow((void *)&folded->text, &folded->capacity, size + PADDING, 1));
    uint8_t *bytes = memcpy(folded->text, text, folded->size = size);
    memset(bytes + size, 0, PADDING);
    for (size_t begin = 0; begin < size; begin += STRETCH) {
        /* Every such space is one of the four separators below ' ', or starts with one of four
         * bytes. */
        uint8_t starts[STRETCH], any = 0;
        for (size_t i = 0; i < STRETCH; i++) {
            uint8_t byte = bytes[begin + i];
            any |= starts[i] =
                ((uint8_t)(byte - 0x1c) < 4) | (byte == 0xc2) | ((uint8_t)(byte - 0xe1) < 3);
        }
        for (size_t i = 0; any && i < STRETCH; i++) {
            int32_t character = 0;
            utf8proc_ssize_t length =
                starts[i] ? utf8proc_iterate(bytes + begin + i, 4, &character) : 0;
            if (length <= 0) continue;
            utf8proc_category_t category = utf8proc_category(character);
            if (character < ' ' || character == NEXT_LINE ||
                (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP))
                memset(bytes + begin + i, ' ', (size_t)length);
        }
    }
    return w2v_ok();
}

void w2v_folded_free(w2v_folded *folded) {
    free(folded->characters);
    free(folded->text);
    *folded = (w2v_folded){0};
}
