/* Corpora. */
#ifndef W2V_CORPUS_H
#define W2V_CORPUS_H

#include "settings.h"

W2V_BEGIN

/* A vocabulary, and the text as a stream of its IDs. */
typedef struct w2v_corpus w2v_corpus;

/* Text that a program has split itself. A word may hold any bytes but NUL. */
typedef struct {
    const char *const *words;
    size_t word_count;
    const uint32_t *ids; /* places in `words`, with W2V_END_OF_LINE after each sentence */
    size_t id_count;
} w2v_tokens;

#define W2V_END_OF_LINE UINT32_MAX

struct ArrowArrayStream;

/* Where a corpus comes from. Fill in the paths, the tokens or the table. */
typedef struct {
    const char *const
        *paths; /* files, folders and "-" (standard input), as the command takes them */
    size_t path_count;
    const w2v_tokens *tokens;       /* which are copied; with `graph`, each sentence is an edge */
    const double *weights;          /* of those edges; may be NULL */
    struct ArrowArrayStream *table; /* is read to its end, and stays the caller's to release */
} w2v_source;

/* Before any Parquet file is read, names a library that holds DuckDB, in place of libduckdb.so. */
void w2v_offer_duckdb(const char *path);

/* Reads the source in one pass. With `init` or `init_model` the corpus has that model's words too,
 * and is to be trained from the same model. */
w2v_status w2v_corpus_create(const w2v_source *source, const w2v_settings *settings,
                             const w2v_monitor *monitor, w2v_corpus **out);

/* The same, for each kind of source. */
w2v_status w2v_corpus_read(const char *const *paths, size_t count, const w2v_settings *settings,
                           const w2v_monitor *monitor, w2v_corpus **out);
w2v_status w2v_corpus_from_tokens(const w2v_tokens *tokens, const w2v_settings *settings,
                                  const w2v_monitor *monitor, w2v_corpus **out);
void w2v_corpus_destroy(w2v_corpus *corpus);

typedef struct {
    uint64_t lines, tokens; /* lines count only if they have a word of the vocabulary */
    uint64_t known_tokens;
    bool has_numbers; /* the words spell the numbers that the source's `table` held */
} w2v_size;

w2v_size w2v_corpus_size(const w2v_corpus *corpus);

typedef struct {
    size_t count;
    const char *words; /* each with a NUL after it */
    size_t words_bytes;
    const uint64_t *counts; /* may be NULL where a program gives the words */
} w2v_words;

/* The memory is the corpus's. */
w2v_words w2v_corpus_words(const w2v_corpus *corpus);

/* `size` independent tokens with Zipf's frequencies, in lines of random length. */
w2v_status w2v_corpus_generate(uint32_t words, uint64_t size, int longest_line, uint64_t seed,
                               w2v_corpus **out);

/* Takes the source as a graph, and writes the first epoch's walks as lines. With
 * `spares_other_text` they replace only a file of walks on that graph. */
w2v_status w2v_walks_save(const w2v_source *source, const w2v_settings *settings,
                          const w2v_monitor *monitor, const char *path, bool spares_other_text);

/* Writes `word count` lines, most frequent first. */
w2v_status w2v_corpus_save_vocab(const w2v_corpus *corpus, const char *path);

W2V_END
#endif
