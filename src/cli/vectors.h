/* What the commands that take VECTORS share. */
#ifndef W2V_CLI_VECTORS_H
#define W2V_CLI_VECTORS_H

#include "cli/cli.h"
#include "model/model.h"

extern const w2v_option w2v_vectors_options[];

/* Loads the first argument, under --limit and --device, and passes it to `use`. */
w2v_status w2v_with_vectors(const w2v_arguments *arguments,
                            w2v_status (*use)(const w2v_arguments *, w2v_model *));

/* Says on standard error why a word is left out. */
void w2v_report_skipped(const w2v_arguments *arguments, const char *word);

/* The rows of the words in a file, one on each line. Words without a direction are reported and
 * skipped, but there must be one with. */
w2v_status w2v_read_listed_rows(const w2v_arguments *arguments, const w2v_model *model,
                                const char *path, w2v_row_list *out);

#endif
