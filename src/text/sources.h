/* The files of a corpus, handed to threads as pieces of text that end between words. */
#ifndef W2V_TEXT_SOURCES_H
#define W2V_TEXT_SOURCES_H

#include "base/input.h"
#include "text/tokenize.h"

enum { W2V_PIECE_BYTES = 1 << 19 };

typedef struct w2v_sources w2v_sources;

/* Zero it before its first use: a thread stays with the file of its last piece. */
typedef struct {
    const char *path; /* of its file; NULL when the corpus is used up */
    size_t file;
    uint64_t number; /* within the file */
    bool repeated;   /* an earlier run has counted it */
    w2v_block block; /* whose bytes have W2V_TEXT_PADDING after them */
} w2v_piece;

/* A folder stands for the files below it in byte order of their names, hidden ones aside. */
w2v_status w2v_sources_create(const char *const *paths, size_t count, const char *encoding,
                              w2v_sources **out);
void w2v_sources_destroy(w2v_sources *sources);

/* Threads may call this at once. Each starts a file of its own while there are any, so that
 * shards decompress in parallel, and then helps with the others'. */
w2v_status w2v_sources_next(w2v_sources *sources, const w2v_tokenizer *tokenizer, w2v_piece *piece);

/* The share of the files' bytes that has been read; negative if a pipe is among them. */
double w2v_sources_fraction(const w2v_sources *sources);

/* How far each file has been read, while no thread is reading, for a later run to resume from. */
size_t w2v_sources_count(const w2v_sources *sources);
uint64_t w2v_sources_mark(const w2v_sources *sources, size_t file);
void w2v_sources_resume(w2v_sources *sources, size_t file, uint64_t mark);

/* Changes when a file is written, replaced, added or moved in the order. 0 with a pipe. */
uint64_t w2v_sources_signature(const w2v_sources *sources);
uint64_t w2v_file_signature(const char *path, uint64_t seed);

#endif
