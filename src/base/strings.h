/* Small string helpers: numbers, printable text, near misses. */
#ifndef W2V_BASE_STRINGS_H
#define W2V_BASE_STRINGS_H

#include "w2v.h"

#include <locale.h>

/* The "C" locale, so that a host program's decimal comma never reaches a file. */
locale_t w2v_c_locale();

/* Whether all of `text` is one finite number. */
bool w2v_parse_real(const char *text, double *value);

/* The same for a field of a table, which may have a decimal comma. That cannot be told from a mark
 * of thousands in 1,234, so that is no number. */
bool w2v_parse_decimal(w2v_text text, double *value);

/* Whether it is what programs write for a number that they lack, such as NA. */
bool w2v_means_missing(w2v_text text);

bool w2v_is_utf8(const char *text, size_t size);

/* Copies text, writing bytes that are not UTF-8 as \xNN. What does not fit is cut at a character
 * boundary; 4 * strlen(text) + 1 bytes always suffice. Returns `out`. */
char *w2v_escape(const char *text, char *out, size_t out_size);

/* `extension` starts with its dot. Letter case is ignored. */
bool w2v_has_extension(const char *path, const char *extension);

/* Removes spaces and tabs from both ends, in place. */
char *w2v_trim(char *text);

/* Splits a row of a table in place, and returns the number of its fields that are not empty. The
 * separator is the first of tab, semicolon and comma that would make `expected` fields, and then
 * `delimited` is set; or else white space. Quotes around a field are dropped. */
int w2v_split_fields(char *line, size_t expected, char **fields, int most, bool *delimited);

/* Finds the candidate closest to a mistyped name: zero it, set `typed`, offer each candidate. */
typedef struct {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    int distance;
    char text[160];
} w2v_suggestion;

void w2v_suggestion_offer(w2v_suggestion *suggestion, const char *candidate);

/* "; did you mean 'PREFIXbest'?", or "". */
const char *w2v_suggestion_text(w2v_suggestion *suggestion, const char *prefix);

#endif
