/* Vocabulary files: one `word count` line for each word. */
#ifndef W2V_TEXT_VOCAB_FILE_H
#define W2V_TEXT_VOCAB_FILE_H

#include "text/vocab.h"

/* word2vec.c's stand-in for a line end. */
#define W2V_SENTENCE_MARKER "</s>"

/* Adds the file's words to `vocab`, but for a W2V_SENTENCE_MARKER on the first line. */
w2v_status w2v_vocab_load(const char *path, bool any_bytes, w2v_vocab *vocab);
w2v_status w2v_vocab_save(const w2v_vocab *vocab, const char *path);

/* Splits a `word number` line in place. */
bool w2v_split_counted_word(char *line, const char **word, uint64_t *count);

#endif
