#include "text/unicode.h"

#include <string.h>
#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

constexpr int NON_JOINER = 0x200C;
constexpr int JOINER = 0x200D;
constexpr int ZERO_WIDTH_SPACE = 0x200B;
constexpr int APOSTROPHE = 0x2019;

/* Each step reads `from`, writes `to`, and swaps them. */
struct w2v_unicode {
    UChar *from, *to;
    int32_t size, room;
    UErrorCode error; /* once it is set, ICU's calls do nothing */
    UBreakIterator *boundaries;
    UChar *memory;
    size_t capacity;
};

static void swap(w2v_unicode *u, int32_t size) {
    UChar *written = u->to;
    u->to = u->from;
    u->from = written;
    u->size = U_SUCCESS(u->error) ? size : 0;
}

static void normalize(w2v_unicode *u, const UNormalizer2 *form) {
    swap(u, unorm2_normalize(form, u->from, u->size, u->to, u->room, &u->error));
}

static void blank_all_but_letters(w2v_unicode *u) {
    for (int32_t at = 0; at < u->size;) {
        int32_t begin = at;
        UChar32 character;
        U16_NEXT(u->from, at, u->size, character);
        if (character >= 0x80 &&
            !(U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_M_MASK | U_GC_ND_MASK)))
            u_memset(u->from + begin, ' ', at - begin);
    }
}

/* Removes what only typesetting adds to a word: curly apostrophes, ligatures, soft hyphens and
 * marks of direction. */
static void undo_typesetting(w2v_unicode *u) {
    constexpr int FIRST_LIGATURE = 0xFB00;
    constexpr int LAST_LIGATURE = 0xFB06;
    constexpr int LONGEST_LIGATURE = 3;
    int32_t size = 0;
    for (const UChar *at = u->from; at < u->from + u->size; at++) {
        if (*at >= FIRST_LIGATURE && *at <= LAST_LIGATURE)
            size += unorm2_getDecomposition(unorm2_getNFKCInstance(&u->error), *at, u->to + size,
                                            LONGEST_LIGATURE, &u->error);
        else if (u_charType(*at) != U_FORMAT_CHAR || (*at >= ZERO_WIDTH_SPACE && *at <= JOINER))
            u->to[size++] = *at == APOSTROPHE ? '\'' : *at;
    }
    swap(u, size);
}

static bool has_letter_or_digit(const UChar *text, int32_t begin, int32_t end) {
    for (UChar32 character; begin < end;) {
        U16_NEXT(text, begin, end, character);
        if (u_isUAlphabetic(character) || u_isdigit(character)) return true;
    }
    return false;
}

static bool only_joins(UChar character) {
    return character == '_' || character == NON_JOINER || character == JOINER;
}

/* These are Unicode's words, except that one hyphen or underscore joins two of them. */
static void split_words(w2v_unicode *u) {
    if (!u->boundaries) u->boundaries = ubrk_open(UBRK_WORD, "", nullptr, 0, &u->error);
    if (U_FAILURE(u->error)) return;
    ubrk_setText(u->boundaries, u->from, u->size, &u->error);
    int32_t size = 0, last_end = 0;
    for (int32_t from = 0, to; (to = ubrk_next(u->boundaries)) != UBRK_DONE; from = to) {
        int32_t begin = from, end = to;
        if (!has_letter_or_digit(u->from, begin, end)) continue;
        while (only_joins(u->from[begin])) begin++;
        while (only_joins(u->from[end - 1])) end--;
        UChar between = u->from[last_end];
        if (size > 0)
            u->to[size++] =
                begin == last_end + 1 && (between == '-' || between == '_') ? between : ' ';
        u_memcpy(u->to + size, u->from + begin, end - begin);
        size += end - begin;
        last_end = end;
    }
    swap(u, size);
}

static void convert(w2v_unicode *u, w2v_form form) {
    if (form == W2V_WORDS) undo_typesetting(u);
    if (form == W2V_CASELESS)
        swap(u, u_strToUpper(u->to, u->room, u->from, u->size, "", &u->error));
    swap(u, form == W2V_CASELESS || form == W2V_LETTERS
                ? u_strFoldCase(u->to, u->room, u->from, u->size, U_FOLD_CASE_DEFAULT, &u->error)
                : u_strToLower(u->to, u->room, u->from, u->size, "", &u->error));
    normalize(u, unorm2_getNFCInstance(&u->error));
    if (form == W2V_LETTERS) blank_all_but_letters(u);
    if (form == W2V_WORDS) split_words(u);
}

w2v_status w2v_unicode_convert(w2v_unicode **state, w2v_form form, w2v_text text, w2v_text *out) {
    constexpr int MOST_GROWTH = 4; /* in UTF-16 units for each byte */
    constexpr int LONGEST = 1 << 26;
    *out = text;
    if (text.size > LONGEST)
        return W2V_BAD_DATA("the text has more than %d MB without a space", LONGEST >> 20);
    w2v_status status = w2v_ok();
    if (!*state) *state = w2v_alloc(&status, 1, sizeof **state);
    w2v_unicode *u = *state;
    if (!u) return status;
    u->room = (int32_t)text.size * MOST_GROWTH + 1;
    W2V_CHECK(w2v_grow((void *)&u->memory, &u->capacity, 2 * (size_t)u->room, sizeof(UChar)));
    u->from = u->memory;
    u->to = u->memory + u->room;
    u->error = U_ZERO_ERROR;
    u_strFromUTF8(u->from, u->room, &u->size, text.text, (int32_t)text.size, &u->error);
    if (u->error == U_INVALID_CHAR_FOUND) return status;
    convert(u, form);
    int32_t size = 0;
    u_strToUTF8((char *)u->to, u->room * (int32_t)sizeof(UChar), &size, u->from, u->size,
                &u->error);
    *out = (w2v_text){(char *)u->to, (size_t)size};
    return U_SUCCESS(u->error) ? status : W2V_BAD_DATA("ICU failed with %s", u_errorName(u->error));
}

void w2v_unicode_destroy(w2v_unicode *state) {
    if (!state) return;
    ubrk_close(state->boundaries);
    free(state->memory);
    free(state);
}
