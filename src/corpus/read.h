/* From a source to a corpus: count, choose the vocabulary, renumber. */
#ifndef W2V_CORPUS_READ_H
#define W2V_CORPUS_READ_H

#include "corpus/corpus.h"

/* All zeros is a plain reading. */
typedef struct {
    const w2v_vocab *known; /* words that come first, and stay whatever their counts */
    const char *cache;      /* a folder that keeps the work across runs */
    uint64_t signature;     /* under which it does so */
    /* Every word is kept whatever its bytes, and line ends are words too, so that the text can be
     * written out again. Only the first token of a file has W2V_LINE_START. */
    bool keeps_line_ends;
} w2v_reading;

w2v_status w2v_read(const w2v_source *source, const w2v_settings *settings, w2v_reading how,
                    const w2v_monitor *monitor, w2v_corpus **out);

/* Equal signatures mean that reading again would give the same corpus. It is 0 where that cannot be
 * told, as with a pipe or several ranks. */
uint64_t w2v_reading_signature(const w2v_source *source, const w2v_settings *settings,
                               uint64_t start_hash);

#endif
