#include "text/fold.h"

#include <string.h>
#include <utf8proc.h>

enum { PADDING = 65, OPTIONS = UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD };

static bool is_word_character(int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

static void append_ascii_folded(w2v_folder *folder, const char *text, size_t size) {
    char *out = folder->text + folder->size;
    for (size_t i = 0; i < size; i++)
        out[i] = (char)(text[i] + (text[i] >= 'A' && text[i] <= 'Z' ? 'a' - 'A' : 0));
    folder->size += size;
}

/* Leaves room for `remaining` more bytes. With `split`, punctuation beyond ASCII
 * becomes a space. */
static w2v_status append_folded(w2v_folder *folder, const char *text, size_t size, size_t remaining,
                                bool split) {
    utf8proc_ssize_t count = (utf8proc_ssize_t)size;
    do {
        W2V_CHECK(w2v_grow((void *)&folder->characters, &folder->characters_capacity,
                           (size_t)count + 1, sizeof(int32_t)));
        count = utf8proc_decompose(
            (const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, folder->characters,
            (utf8proc_ssize_t)folder->characters_capacity, (utf8proc_option_t)OPTIONS);
    } while (count >= (utf8proc_ssize_t)folder->characters_capacity);
    if (count < 0) {
        append_ascii_folded(folder, text, size);
        return w2v_ok();
    }
    count = utf8proc_normalize_utf32(folder->characters, count, (utf8proc_option_t)OPTIONS);
    W2V_CHECK(w2v_grow((void *)&folder->text, &folder->capacity,
                       folder->size + 4 * (size_t)count + remaining + PADDING, 1));
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        int32_t character = folder->characters[i];
        if (split && character >= 0x80 && !is_word_character(character)) character = ' ';
        folder->size += (size_t)utf8proc_encode_char(character, (utf8proc_uint8_t *)folder->text +
                                                                    folder->size);
    }
    return w2v_ok();
}

/* Only the stretches between white space that reach beyond ASCII need the Unicode tables. */
static w2v_status fold(w2v_folder *folder, const char *text, size_t size, bool split) {
    const unsigned char *bytes = (const unsigned char *)text;
    folder->size = 0;
    W2V_CHECK(w2v_grow((void *)&folder->text, &folder->capacity, size + PADDING, 1));
    for (size_t at = 0; at < size;) {
        size_t begin = at;
        while (begin < size && bytes[begin] < 0x80) begin++;
        size_t end = begin;
        while (end < size && bytes[end] > ' ') end++;
        while (begin < size && begin > at && bytes[begin - 1] > ' ') begin--;
        append_ascii_folded(folder, text + at, begin - at);
        if (begin < end)
            W2V_CHECK(append_folded(folder, text + begin, end - begin, size - end, split));
        at = end;
    }
    memset(folder->text + folder->size, 0, PADDING);
    return w2v_ok();
}

w2v_status w2v_fold_case(w2v_folder *folder, const char *text, size_t size) {
    return fold(folder, text, size, false);
}

static bool is_word_byte(unsigned char byte) {
    return (byte >= 0x80) | ((unsigned)(byte - 'a') < 26) | ((unsigned)(byte - '0') < 10);
}

w2v_status w2v_fold_words(w2v_folder *folder, const char *text, size_t size) {
    W2V_CHECK(fold(folder, text, size, true));
    unsigned char *bytes = (unsigned char *)folder->text;
    bool after_word = false;
    for (size_t i = 0, end = folder->size; i < end; i++) {
        unsigned char byte = bytes[i];
        bool word = is_word_byte(byte);
        bool joins = ((byte == '_') | (byte == '-')) & after_word & is_word_byte(bytes[i + 1]);
        bytes[i] = (word | joins | (byte == '\n') | (byte == '\r')) ? byte : ' ';
        after_word = word;
    }
    return w2v_ok();
}

void w2v_folder_free(w2v_folder *folder) {
    free(folder->characters);
    free(folder->text);
    *folder = (w2v_folder){0};
}
