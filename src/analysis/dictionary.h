/* Files of translation pairs: `source target` on each line. */
#ifndef W2V_ANALYSIS_DICTIONARY_H
#define W2V_ANALYSIS_DICTIONARY_H

#include "model/model.h"

/* Rows of the two models, either of which is W2V_NO_WORD if it is unknown or a zero vector. */
typedef struct {
    uint32_t word; /* among the file's source words */
    uint32_t source, target;
} w2v_translation;

typedef struct {
    w2v_vocab words;
    w2v_translation *pairs;
    size_t count, capacity;
} w2v_dictionary;

static inline bool w2v_is_known(const w2v_translation *pair) {
    return pair->source != W2V_NO_WORD && pair->target != W2V_NO_WORD;
}

/* A word that is unknown as it is written is tried in lower case. Comments, title rows and a column
 * of scores are skipped. Zero `out` first, and free it after a failure too. */
w2v_status w2v_dictionary_read(const char *path, const w2v_model *source, const w2v_model *target,
                               w2v_dictionary *out);
void w2v_dictionary_free(w2v_dictionary *dictionary);

#endif
