/* Reading a corpus for a run: under its session's deadline, and through its cache. */
#ifndef W2V_TRAIN_READ_H
#define W2V_TRAIN_READ_H

#include "w2v.h"

/* As w2v_corpus_read, but the text can be written out again: every word is kept, whatever its
 * bytes, and line ends are words too. Only the first token of a file has W2V_LINE_START. */
w2v_status w2v_corpus_read_whole(const char *const *paths, size_t count,
                                 const w2v_settings *settings, const w2v_monitor *monitor,
                                 w2v_corpus **out);

#endif
