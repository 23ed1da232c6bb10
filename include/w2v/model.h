/* Models: words and their vectors, and after training or from .safetensors their output
 * weights too. */
#ifndef W2V_MODEL_H
#define W2V_MODEL_H

#include "corpus.h"

W2V_BEGIN

/* ---- Making and saving them ---- */

/* The content tells the format. */
w2v_status w2v_model_load(const char *path, w2v_model **out);

/* Only the first `limit` words, and no tree if that leaves any out. */
w2v_status w2v_model_load_first(const char *path, size_t limit, w2v_model **out);

/* Each choice here is faster, at a price. All zeros is w2v_model_load. */
typedef struct {
    size_t limit;       /* as in w2v_model_load_first; 0 for none */
    bool maps;          /* a .safetensors file, which must then not change while it is in use */
    bool keeps_sparse;  /* a Matrix Market file, whose rows only queries and analyses can read */
    bool admits_unseen; /* look-ups give any word of a model with subwords a row, past the others;
                           only one thread may then use the model */
} w2v_open_options;

w2v_status w2v_model_open(const char *path, w2v_open_options options, w2v_model **out);

/* The words are copied, and must differ. `vectors` is borrowed, and has `stride` floats from one
 * row to the next. */
w2v_status w2v_model_from_arrays(w2v_words words, float *vectors, int dim, size_t stride,
                                 w2v_model **out);

/* The extension chooses the format, and a further .gz, .zst, .xz or .bz2 compresses it. `path` is
 * replaced whole or not at all. */
w2v_status w2v_model_save(const w2v_model *model, const char *path);
/* `name` is "safetensors", "binary", "text", "fixed" or "fasttext", whatever the path; or NULL. */
w2v_status w2v_model_save_format(const w2v_model *model, const char *path, const char *name);
void w2v_model_destroy(w2v_model *model);

/* ---- Their content ---- */

size_t w2v_model_size(const w2v_model *model);
int w2v_model_dim(const w2v_model *model);

/* Both take a row below w2v_model_size, and return memory that the model owns. */
const char *w2v_model_word(const w2v_model *model, size_t row);
const float *w2v_model_vector(const w2v_model *model, size_t row);

/* All at once. The memory is the model's. */
typedef struct {
    const char *words; /* each with a NUL after it */
    size_t words_bytes;
    const uint64_t *counts; /* zeros if the file had none */
    const float *vectors;
    size_t stride; /* floats from one row to the next */
    bool has_subwords;
} w2v_arrays;

w2v_arrays w2v_model_arrays(const w2v_model *model);

/* With subwords, W2V_INPUT holds the means that W2V_OWN and W2V_NGRAMS give. */
typedef enum { W2V_INPUT, W2V_OUTPUT, W2V_NODES, W2V_OWN, W2V_NGRAMS, W2V_TABLES } w2v_table_kind;

typedef struct {
    float *values; /* NULL if the model lacks this table */
    size_t rows;
} w2v_table;

/* Its rows are as far apart as the vectors. After writing to any, call w2v_model_refresh. */
w2v_table w2v_model_table(w2v_model *model, w2v_table_kind kind);
w2v_status w2v_model_refresh(w2v_model *model);

/* All that a model holds, but its record. */
typedef struct {
    w2v_words words;
    int dim;
    size_t stride;
    w2v_table tables[W2V_TABLES];
    const uint32_t *buckets;     /* of the W2V_NGRAMS rows; NULL if there is a row for each */
    const uint64_t *tree_counts; /* NULL if the tree follows from the words' counts */
} w2v_content;

/* The memory is the model's. */
w2v_content w2v_model_content(w2v_model *model);

/* The settings that a model records, and its note, as a JSON object. The caller frees it. */
w2v_status w2v_model_copy_record(const w2v_model *model, char **json);

/* The tables are borrowed, and all else is copied. `record` may be NULL. With subwords, W2V_INPUT
 * may be left out, and is then worked out. */
w2v_status w2v_model_assemble(const w2v_content *content, const char *record, w2v_model **out);

/* The Huffman tree of hierarchical softmax. Word w passes the nodes
 * paths[path_starts[w] .. path_starts[w + 1]) from the root, and turns at each as the next bit of
 * codes[w] says, from the top. A node's sigmoid is the chance of bit 0. */
typedef struct {
    uint64_t *codes;
    uint64_t *path_starts;
    uint32_t *paths;
    int depth;
} w2v_tree;

/* The `words - 1` nodes are numbered from `first_row` as word2vec.c numbers them, the root last.
 * Zero `tree` first, and free it after a failure too. */
w2v_status w2v_tree_init(w2v_tree *tree, const uint64_t *counts, uint32_t words,
                         uint32_t first_row);
void w2v_tree_free(w2v_tree *tree);

/* Makes the output weights, or their sum with the vectors, the model's only table. */
w2v_status w2v_model_keep_outputs(w2v_model *model, bool adds_vectors);

/* Those that the model records, over the defaults. */
const w2v_settings *w2v_model_settings(const w2v_model *model);

/* Of the words and their vectors, whatever the file's format. */
uint64_t w2v_model_checksum(const w2v_model *model);

/* False for a zero vector, which has no cosine. */
bool w2v_model_has_direction(const w2v_model *model, size_t row);

/* A sentence for the user if the model's file may be damaged though it loaded; otherwise NULL. */
const char *w2v_model_doubt(const w2v_model *model);

/* Text of the program's own that a .safetensors file keeps; "" if there is none. */
const char *w2v_model_note(const w2v_model *model);
w2v_status w2v_model_set_note(w2v_model *model, const char *utf8);

/* ---- Finding words ---- */

/* Fills `vector` with a word's, which in a model with subwords may be any word. So may the words of
 * queries. */
w2v_status w2v_model_embed(const w2v_model *model, const char *word, float *vector);

/* Folds `word` as the corpus was folded. The message for an unknown word offers close ones. */
w2v_status w2v_model_find(const w2v_model *model, const char *word, size_t *row);

#define W2V_NO_WORD UINT32_MAX

/* The same, but an unknown word is W2V_NO_WORD and no failure, which takes far less time. */
w2v_status w2v_model_look_up(const w2v_model *model, const char *word, size_t *row);

/* The word as the model's corpus was folded, if it was. The caller frees it. */
w2v_status w2v_model_fold(const w2v_model *model, const char *word, char **folded);

/* Start with zeros, and free `rows`. */
typedef struct {
    size_t *rows;
    size_t count, capacity;
} w2v_row_list;

w2v_status w2v_row_list_add(w2v_row_list *list, size_t row);

/* Adds the rows of a file's words, one on each line. `skip` hears of those that are unknown, or
 * with `nonzero` have a zero vector. A file with no usable word is refused. */
w2v_status w2v_model_read_list(const w2v_model *model, const char *path, bool nonzero,
                               void (*skip)(const char *word, const void *context),
                               const void *context, w2v_row_list *list);

/* ---- Files ---- */

/* A file's bytes, less any compression and a leading BOM. `got` is 0 only at the end. */
typedef struct w2v_input w2v_input;
w2v_status w2v_input_create(const char *path, w2v_input **out);
w2v_status w2v_input_read(w2v_input *input, char *data, size_t size, size_t *got);
void w2v_input_destroy(w2v_input *input);

/* Replaces `path` whole or not at all, and compresses as its name says. */
w2v_status w2v_file_write(const char *path, const void *data, size_t size);

/* What w2v writes. Of the last three, each holds all that the one before does. */
typedef enum {
    W2V_FILE_OTHER,
    W2V_FILE_VOCABULARY,
    W2V_FILE_CLASSES,
    W2V_FILE_PHRASES,
    W2V_FILE_COUNTS,
    W2V_FILE_FACTORS,
    W2V_FILE_NETWORKS,
    W2V_FILE_ALIGNMENT,
    W2V_FILE_MAP,
    W2V_FILE_CHART,
    W2V_FILE_MAP_RECORD,
    W2V_FILE_REPORT,
    W2V_FILE_BENCHMARK,
    W2V_FILE_MEANS,
    W2V_FILE_VECTORS,
    W2V_FILE_MODEL,
    W2V_FILE_CHECKPOINT
} w2v_file_kind;

/* Goes by the file's start. Other programs' files are W2V_FILE_OTHER, but for their vectors in a
 * format that w2v writes. */
w2v_file_kind w2v_file_kind_of(const char *path);

/* What `w2v info` prints of a vector file, as a JSON object. The caller frees it. */
w2v_status w2v_file_describe(const char *path, char **json);

typedef struct {
    bool holds_model;      /* and not the vectors alone */
    char words_path[4096]; /* the file beside it that holds the words, or "" */
} w2v_save_plan;

/* What w2v_model_save_format would write, or with the format "market" w2v_cooccur_save. Fails as it
 * would for the name, or for the words of `corpus` unless that is NULL. */
w2v_status w2v_plan_save(const char *path, const char *format, const w2v_corpus *corpus,
                         w2v_save_plan *out);

W2V_END
#endif
