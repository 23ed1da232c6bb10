/* Vocabulary files: one `word count` line for each word. */
#ifndef W2V_TEXT_VOCAB_FILE_H
#define W2V_TEXT_VOCAB_FILE_H

#include "text/vocab.h"

/* word2vec.c's stand-in for a line end. */
#define W2V_SENTENCE_MARKER "</s>"

/* Adds the file's words to `vocab`, but for a W2V_SENTENCE_MARKER on the first line. */
w2v_status w2v_vocab_load(const char *path, bool any_bytes, w2v_vocab *vocab);
w2v_status w2v_vocab_save(const w2v_vocab *vocab, const char *path);

/* Whether the file starts as w2v_vocab_save would have written it. */
bool w2v_is_vocab_file(const char *path);

/* Whether it starts with distinct words, each with a number, and those are not counts. */
bool w2v_is_classes_file(const char *path);

#endif
