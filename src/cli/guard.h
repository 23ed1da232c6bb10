/* Checks before work starts, so that a slip of the hand costs neither a file nor a day's run. Every
 * output must be writable, and be named only once. Without --force there are three more rules:
 *
 *   1. An output is no input, and lies in no input folder.
 *   2. It replaces only an empty file, or one of its own kind. A model also replaces vectors, and
 * the checkpoint that it was continued from.
 *   3. The words beside a matrix are replaced only together with that matrix. */
#ifndef W2V_CLI_GUARD_H
#define W2V_CLI_GUARD_H

#include "cli/cli.h"

constexpr int W2V_MAX_OUTPUTS = 16;

typedef struct {
    const char *path;   /* NULL if it is not wanted */
    w2v_file_kind kind; /* W2V_FILE_OTHER leaves rule 2 to the caller */
} w2v_destination;

/* Guards each -o as a file of that kind, and `count` others. A model's kind falls to vectors where
 * `format`, or else its name, asks for no more. */
w2v_status w2v_guard(const w2v_arguments *arguments, w2v_file_kind kind, const char *format,
                     const w2v_destination *others, size_t count);

/* Rule 2 alone. */
w2v_status w2v_guard_kind(const w2v_arguments *arguments, w2v_destination output);

/* Refuses a command line without -o. `what` is to be written there. */
w2v_status w2v_need_output(const w2v_arguments *arguments, const char *what);

#endif
