#include "base/strings.h"

#include "base/memory.h"

#include <ctype.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unicode/utf8.h>

static locale_t c_locale;
static void create_c_locale() { c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); }

locale_t w2v_c_locale() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_c_locale);
    return c_locale;
}

bool w2v_parse_real(const char *text, double *value) {
    char *end;
    *value = strtod_l(text, &end, w2v_c_locale());
    return end != text && *end == '\0' && isfinite(*value);
}

bool w2v_parse_decimal(w2v_text text, double *value) {
    char copy[64];
    if (text.size >= sizeof copy || memchr(text.text, '\0', text.size)) return false;
    *(char *)mempcpy(copy, text.text, text.size) = '\0';
    char *comma = strchr(copy, ',');
    if (comma && strlen(comma) == strlen(",234") && comma - copy <= 3 && copy[*copy == '-'] != '0')
        return false;
    if (comma) *comma = '.';
    return !strpbrk(copy, "xX") && w2v_parse_real(copy, value);
}

bool w2v_means_missing(w2v_text text) {
    const char *const names[] = {"",        "nan",      "na",    "n/a",    "null",  "none",
                                 "inf",     "infinity", "-",     "?",      "#n/a",  "#div/0!",
                                 "#value!", "#ref!",    "#num!", "#name?", "#null!"};
    for (size_t i = 0; i < W2V_COUNT(names); i++)
        if (strlen(names[i]) == text.size && strncasecmp(text.text, names[i], text.size) == 0)
            return true;
    return false;
}

/* The size of the first character; negative if it is not UTF-8. */
static ptrdiff_t character_size(const char *text, size_t size) {
    UChar32 character;
    int32_t taken = 0, most = (int32_t)W2V_MIN(size, U8_MAX_LENGTH);
    U8_NEXT((const uint8_t *)text, taken, most, character);
    return character < 0 ? -1 : taken;
}

bool w2v_is_utf8(const char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        ptrdiff_t step = character_size(text + at, size - at);
        if (step < 0) return false;
        at += (size_t)step;
    }
    return true;
}

char *w2v_escape(const char *text, char *out, size_t out_size) {
    size_t used = 0;
    for (size_t left = strlen(text); left > 0;) {
        ptrdiff_t step = character_size(text, left);
        size_t taken = step < 0 ? 1 : (size_t)step, written = step < 0 ? 4 : taken;
        if (used + written >= out_size) break;
        if (step < 0)
            snprintf(out + used, 5, "\\x%02X", (unsigned char)*text);
        else
            memcpy(out + used, text, taken);
        used += written;
        text += taken;
        left -= taken;
    }
    out[used] = '\0';
    return out;
}

bool w2v_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

char *w2v_trim(char *text) {
    text += strspn(text, " \t");
    size_t size = strlen(text);
    while (size && (text[size - 1] == ' ' || text[size - 1] == '\t')) text[--size] = '\0';
    return text;
}

static char *unquoted(char *field) {
    size_t size = strlen(field);
    if (size < 2 || field[0] != '"' || field[size - 1] != '"') return field;
    field[size - 1] = '\0';
    return field + 1;
}

static size_t count_parts(const char *text, char separator) {
    size_t count = 1;
    for (; *text; text++) count += *text == separator;
    return count;
}

int w2v_split_fields(char *line, size_t expected, char **fields, int most, bool *delimited) {
    const char *separators = count_parts(line, '\t') >= expected  ? "\t"
                             : count_parts(line, ';') >= expected ? ";"
                             : count_parts(line, ',') >= expected ? ","
                                                                  : " \t";
    *delimited = *separators != ' ';
    int count = 0;
    for (char *field; count < most && (field = strsep(&line, separators));) {
        field = unquoted(w2v_trim(field));
        if (*field) fields[count++] = field;
    }
    return count;
}

constexpr int MAX_COMPARED = 48;

/* Insertions, deletions, changes and swaps of neighbours; letter case is free. */
static int edit_distance(const char *a, int a_size, const char *b, int b_size) {
    int cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    for (int i = 0; i <= a_size; i++) {
        for (int j = 0; j <= b_size; j++) {
            int best = i + j;
            if (i > 0 && j > 0) {
                bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
                best = W2V_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = W2V_MIN(best, cost[i - 1][j - 1] + differ);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = W2V_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_size][b_size];
}

void w2v_suggestion_offer(w2v_suggestion *suggestion, const char *candidate) {
    int typed = (int)strnlen(suggestion->typed, MAX_COMPARED + 1);
    int size = (int)strnlen(candidate, MAX_COMPARED + 1);
    int allowed = suggestion->best ? suggestion->distance - 1 : W2V_MIN(3, (typed + 2) / 3);
    if (typed > MAX_COMPARED || size > MAX_COMPARED || abs(typed - size) > allowed) return;
    int distance = edit_distance(suggestion->typed, typed, candidate, size);
    if (distance > allowed) return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}

const char *w2v_suggestion_text(w2v_suggestion *suggestion, const char *prefix) {
    char shown[2 * MAX_COMPARED];
    if (!suggestion->best) return "";
    snprintf(suggestion->text, sizeof suggestion->text, "; did you mean '%s%s'?", prefix,
             w2v_escape(suggestion->best, shown, sizeof shown));
    return suggestion->text;
}
