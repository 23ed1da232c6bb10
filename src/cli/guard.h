/* Checks before work starts, so that a slip of the hand costs neither a file nor a day's run. */
#ifndef W2V_CLI_GUARD_H
#define W2V_CLI_GUARD_H

#include "cli/cli.h"
#include "model/formats.h"

typedef struct {
    const char *path;
    const char *kind;                  /* as in "is not a ..." */
    bool (*is_kind)(const char *path); /* such a file may be replaced; NULL if none may */
    w2v_content content;               /* of vectors, which replace nothing that holds more */
} w2v_destination;

bool w2v_is_any_file(const char *path);

/* Each must be writable, and none named twice. Without --force none may replace a file of another
 * kind or an input, or lie within an input folder. */
w2v_status w2v_guard_outputs(const w2v_arguments *arguments, const w2v_destination *outputs,
                             size_t count);

enum { W2V_MAX_OUTPUTS = 16 };

/* Refuses too many -o, or none if they are `needed` for something. */
w2v_status w2v_guard_count(const w2v_arguments *arguments, const char *needed);

/* Guards each -o, which are files of one kind, and the files that go with them. Those of a `format`
 * have its words beside them. */
w2v_status w2v_guard_command(const w2v_arguments *arguments, const char *kind,
                             bool (*is_kind)(const char *), const w2v_format *format);

/* Guards -o as vector files, and the side file as `kind` if there is one. `whole` says that a
 * .safetensors output will hold a model. */
w2v_status w2v_guard_vectors(const w2v_arguments *arguments, bool whole, const char *kind,
                             bool (*is_kind)(const char *));

#endif
