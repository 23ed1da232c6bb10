/* The files that hold vectors. docs/formats.md describes them. */
#ifndef W2V_MODEL_FORMATS_H
#define W2V_MODEL_FORMATS_H

#include "base/input.h"
#include "base/output.h"
#include "model/model.h"

#include <limits.h>

/* How much of a file's start `matches` is shown, if the file is that long. */
enum { W2V_HEAD_BYTES = 1 << 16 };

typedef struct {
    w2v_input *input;
    w2v_input *companion; /* the words, if the format keeps them in a file of their own */
    size_t limit;         /* rows to read at most */
} w2v_source;

typedef struct {
    const char *name;
    const char *extensions[3];
    bool (*matches)(w2v_span head);
    /* Fills the vocabulary, the tables and what else the file records. */
    w2v_status (*read)(const w2v_source *source, w2v_model *model);
    w2v_status (*write)(const w2v_model *model, w2v_output *output);
    /* Whether a word would read back; NULL if all do. */
    bool (*can_hold)(const char *word);
    const char *companion; /* what takes the extension's place in the name of the words' file */
    enum {
        W2V_COMPANION_NEEDED,
        W2V_COMPANION_TELLS, /* nothing else tells the format from another */
        W2V_COMPANION_OPTIONAL
    } companion_role;
} w2v_format;

extern const w2v_format w2v_format_safetensors, w2v_format_binary, w2v_format_text, w2v_format_npy,
    w2v_format_projector, w2v_format_headless, w2v_format_market, w2v_format_fasttext;
extern const w2v_format w2v_format_fixed; /* text with six decimals, as word2vec.c writes it */

/* The formats that can be asked for by name, in the order of the names. */
#define W2V_FORMAT_NAMES "safetensors|binary|text|fixed"
extern const w2v_format *const w2v_named_formats[];

/* Whether the word survives alone on a line. */
bool w2v_fits_a_line(const char *word);

void w2v_companion_path(const w2v_format *format, const char *path, char out[PATH_MAX]);

w2v_status w2v_companion_save(const w2v_vocab *vocab, const char *path, const w2v_format *format);

w2v_status w2v_format_for_path(const char *path, const w2v_format **out);
w2v_status w2v_format_check_words(const w2v_format *format, const w2v_vocab *vocab,
                                  const char *path);
w2v_status w2v_model_save_as(const w2v_model *model, const char *path, const w2v_format *format);

/* Each has all that the one before has. */
typedef enum {
    W2V_HOLDS_OTHER,
    W2V_HOLDS_VECTORS,
    W2V_HOLDS_MODEL,
    W2V_HOLDS_CHECKPOINT
} w2v_content;

/* Goes by the file's start. A model has weights besides the vectors. `own` tells whether
 * w2v_model_save writes such files. */
w2v_content w2v_content_of(const char *path, bool *own);
w2v_content w2v_safetensors_content(w2v_span head);

#endif
