/* The files that hold vectors. docs/formats.md describes them. */
#ifndef W2V_MODEL_FORMATS_H
#define W2V_MODEL_FORMATS_H

#include "base/input.h"
#include "base/output.h"
#include "model/model.h"

#include <limits.h>

/* How much of a file's start `matches` is shown, if the file is that long. */
constexpr int W2V_HEAD_BYTES = 1 << 16;

typedef struct {
    w2v_input *input;
    w2v_input *companion; /* the words, if the format keeps them in a file of their own */
    size_t limit;         /* rows to read at most */
    bool maps;
    json_t **progress; /* if set, gets a checkpoint's record of how far its run has come */
} w2v_vector_file;

typedef struct {
    const char *name;
    const char *extensions[3];
    bool (*matches)(w2v_span head);
    /* Fills the vocabulary, the tables and what else the file records. */
    w2v_status (*read)(const w2v_vector_file *source, w2v_model *model);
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

/* Whether the word survives alone on a line. */
bool w2v_fits_a_line(const char *word);

void w2v_companion_path(const w2v_format *format, const char *path, char out[PATH_MAX]);

w2v_status w2v_companion_save(const w2v_vocab *vocab, const char *path, const w2v_format *format);

w2v_status w2v_format_check_words(const w2v_format *format, const w2v_vocab *vocab,
                                  const char *path);

/* w2v_plan_save, for these words or NULL. */
w2v_status w2v_format_plan(const char *path, const char *name, const w2v_vocab *vocab,
                           w2v_save_plan *out);

w2v_status w2v_format_detect(w2v_input *input, const w2v_format **out);
bool w2v_has_companion(const w2v_format *format, const char *path);

/* As w2v_model_open. `progress` is left NULL unless the file is a checkpoint. */
w2v_status w2v_model_read(const char *path, w2v_open_options options, w2v_model **out,
                          json_t **progress);

/* Writes a checkpoint. */
w2v_status w2v_safetensors_write(const w2v_model *model, const json_t *progress,
                                 w2v_output *output);

#endif
