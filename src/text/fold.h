/* Unicode normalisation for `--tokenize words` and for comparing without letter case. */
#ifndef W2V_TEXT_FOLD_H
#define W2V_TEXT_FOLD_H

#include "base/memory.h"

/* Memory to reuse across calls. All zeros is ready. */
typedef struct {
    char *text; /* the result, NUL-terminated, with 64 readable bytes after it */
    size_t size, capacity;
    int32_t *characters;
    size_t characters_capacity;
} w2v_folded;

/* NFC and case folding. Text that is not UTF-8 has only its ASCII letters folded. */
w2v_status w2v_fold_case(w2v_folded *folded, const char *text, size_t size);

/* As w2v_fold_case, and all becomes a space but line ends, letters, marks, digits and a `_` or
 * `-` between two of those. */
w2v_status w2v_fold_words(w2v_folded *folded, const char *text, size_t size);

/* Turns what Python's str.split takes for white space into ASCII spaces, but for line ends. */
w2v_status w2v_fold_spaces(w2v_folded *folded, const char *text, size_t size);

void w2v_folded_free(w2v_folded *folded);

#endif
