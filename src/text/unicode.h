/* Letter case, normal forms and word boundaries beyond ASCII, by ICU. */
#ifndef W2V_TEXT_UNICODE_H
#define W2V_TEXT_UNICODE_H

#include "base/memory.h"

/* Each is in NFC. */
typedef enum {
    W2V_LOWER_CASE,
    W2V_CASELESS, /* equal for words whose capitals are equal */
    W2V_LETTERS, /* case folded, with a space for each character that is no letter, mark or digit */
    W2V_WORDS    /* the words in lower case, with spaces between them */
} w2v_form;

/* Memory to reuse across calls, on one thread. */
typedef struct w2v_unicode w2v_unicode;

/* `state` starts as NULL, and holds the result until the next call. Text that is not UTF-8 comes
 * back as it is. */
w2v_status w2v_unicode_convert(w2v_unicode **state, w2v_form form, w2v_text text, w2v_text *out);
void w2v_unicode_destroy(w2v_unicode *state);

#endif
