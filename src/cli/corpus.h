/* What the commands that take CORPUS share. */
#ifndef W2V_CLI_CORPUS_H
#define W2V_CLI_CORPUS_H

#include "cli/cli.h"

/* Reads the arguments as a corpus, and shows the progress. */
w2v_status w2v_read_named_corpus(const w2v_arguments *arguments, const w2v_settings *settings,
                                 w2v_corpus **out);

/* Whether one of the paths can be read only once. */
bool w2v_has_pipe(const w2v_list *paths);

#endif
