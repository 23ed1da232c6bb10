/* What the commands that take VECTORS share. */
#ifndef W2V_CLI_VECTORS_H
#define W2V_CLI_VECTORS_H

#include "cli/cli.h"

#include <limits.h>

extern const w2v_option w2v_vectors_options[];

/* clang-format off */
#define W2V_VECTORS_OUTPUT_OPTION \
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o', \
     .help = ".safetensors, .bin, .txt, .vec, .npy, .tsv or - (text); may be repeated"}
/* clang-format on */

/* Writes each -o. */
w2v_status w2v_save_vectors(const w2v_arguments *arguments, const w2v_model *model);

/* Guards -o as vectors, and a side file. */
w2v_status w2v_guard_vectors(const w2v_arguments *arguments, const char *side_file,
                             w2v_file_kind kind);

/* `named`, or else OUTPUT.`kind`.safetensors in `path`; NULL if the output is no file. */
const char *w2v_side_file(const w2v_arguments *arguments, const char *named, const char *kind,
                          char path[PATH_MAX]);

/* Loads a file under --limit and --device. */
w2v_status w2v_open_vectors(const w2v_arguments *arguments, const char *path, bool keeps_sparse,
                            w2v_model **out);

/* Loads the first argument so, and passes it to `use`. */
w2v_status w2v_with_vectors(const w2v_arguments *arguments,
                            w2v_status (*use)(const w2v_arguments *, w2v_model *));

/* Says on standard error why a word is left out. */
void w2v_report_skipped(const w2v_arguments *arguments, const char *word);

/* The rows of the words in a file, one on each line. Words without a direction are reported and
 * skipped, but there must be one with. */
w2v_status w2v_read_listed_rows(const w2v_arguments *arguments, const w2v_model *model,
                                const char *path, w2v_row_list *out);

/* From now on, searches answer only with the words of such a file. */
w2v_status w2v_take_candidates(const w2v_arguments *arguments, w2v_model *model, const char *path);

#endif
