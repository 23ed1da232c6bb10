/* The files that hold vectors. docs/formats.md describes them. */
#ifndef W2V_MODEL_FORMATS_H
#define W2V_MODEL_FORMATS_H

#include "base/input.h"
#include "base/output.h"
#include "model/model.h"

/* How much of a file's start `matches` is shown, if the file is that long. */
enum { W2V_HEAD_BYTES = 1 << 16 };

typedef struct {
    const char *name;
    const char *extensions[3];
    bool (*matches)(w2v_span head);
    /* Fills the vocabulary, the tables and what else the file records. */
    w2v_status (*read)(w2v_input *input, w2v_model *model);
    w2v_status (*write)(const w2v_model *model, w2v_output *output);
    /* Whether a word would read back; NULL if all do. */
    bool (*can_hold)(const char *word);
} w2v_format;

extern const w2v_format w2v_format_safetensors, w2v_format_binary, w2v_format_text;
extern const w2v_format w2v_format_fixed; /* text with six decimals, as word2vec.c writes it */

w2v_status w2v_format_for_path(const char *path, const w2v_format **out);
w2v_status w2v_format_check_words(const w2v_format *format, const w2v_vocab *vocab,
                                  const char *path);
w2v_status w2v_model_save_as(const w2v_model *model, const char *path, const w2v_format *format);

/* Whether the file starts as one that w2v_model_save writes. */
bool w2v_is_vector_file(const char *path);

#endif
