/* Folding text for `--tokenize`, and for comparing without letter case. */
#ifndef W2V_TEXT_FOLD_H
#define W2V_TEXT_FOLD_H

#include "text/unicode.h"
#include "text/vocab.h"

/* Memory to reuse across calls that all ask for one form. All zeros is ready. */
typedef struct {
    char *text; /* the result, NUL-terminated, with 64 readable bytes after it */
    size_t size, capacity;
    char *scratch;
    size_t scratch_capacity;
    w2v_unicode *unicode;

    /* ICU is slow, so it sees a short stretch only once. The "count" of a stretch in `seen` is the
     * place of its result in `results`, where a byte gives its size. */
    size_t conversions;
    w2v_vocab seen;
    w2v_region results;
} w2v_folded;

/* Text that is not UTF-8 has only its ASCII folded. Line ends stay. As letters or words, a `_` or
 * `-` within a word stays too. */
w2v_status w2v_fold(w2v_folded *folded, w2v_form form, const char *text, size_t size);

/* Turns what Python's str.split takes for white space into ASCII spaces, but for line ends. */
w2v_status w2v_fold_spaces(w2v_folded *folded, const char *text, size_t size);

void w2v_folded_free(w2v_folded *folded);

static inline w2v_form w2v_form_of(w2v_tokenize tokenize) {
    return tokenize == W2V_TOKENIZE_LETTERS ? W2V_LETTERS : W2V_WORDS;
}

#endif
