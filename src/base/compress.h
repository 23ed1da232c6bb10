/* Compressing what is written to a file, as its name asks. */
#ifndef W2V_BASE_COMPRESS_H
#define W2V_BASE_COMPRESS_H

#include <stdio.h>

/* The length of `path` without a last .gz, .zst, .xz or .bz2. */
size_t w2v_uncompressed_name_size(const char *path);

/* Whether the name ends in `extension`, before any of those. Letter case is ignored. */
bool w2v_is_named_as(const char *path, const char *extension);

/* A stream that compresses into `file`, or NULL on failure. `path` must have such an extension.
 * Closing the stream completes the data, and leaves `file` open. */
FILE *w2v_compress_into(FILE *file, const char *path);

#endif
