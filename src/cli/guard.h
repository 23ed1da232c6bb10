/* Checks before work starts, so that a slip of the hand costs neither a file nor a day's run. */
#ifndef W2V_CLI_GUARD_H
#define W2V_CLI_GUARD_H

#include "cli/cli.h"

typedef struct {
    const char *path;
    const char *kind;                  /* as in "is not a ..." */
    bool (*is_kind)(const char *path); /* such a file may be replaced; NULL if none may */
} w2v_destination;

bool w2v_is_any_file(const char *path);

/* Each must be writable, and none named twice. Without --force none may replace a file of another
 * kind or an input, or lie within an input folder. */
w2v_status w2v_guard_outputs(const w2v_arguments *arguments, const w2v_destination *outputs,
                             size_t count);

enum { W2V_MAX_OUTPUTS = 16 };

/* Guards each -o, which are files of one kind, and the files that go with them. */
w2v_status w2v_guard_command(const w2v_arguments *arguments, const char *kind,
                             bool (*is_kind)(const char *));

/* Guards -o as vector files, and the side file as `kind` if there is one. */
w2v_status w2v_guard_vectors(const w2v_arguments *arguments, const char *kind,
                             bool (*is_kind)(const char *));

#endif
