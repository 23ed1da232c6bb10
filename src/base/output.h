/* Writing a file whole or not at all. "-", pipes and devices are written in place. */
#ifndef W2V_BASE_OUTPUT_H
#define W2V_BASE_OUTPUT_H

#include "base/status.h"

#include <limits.h>

typedef struct w2v_output w2v_output;

/* Fails as writing `path` would, and changes nothing. */
w2v_status w2v_output_check(const char *path);
bool w2v_output_is_stream(const char *path);

/* Where writing `path` puts the file, which need not exist yet. */
void w2v_follow_links(const char *path, char out[PATH_MAX]);

w2v_status w2v_output_create(const char *path, w2v_output **out);

/* A failed write is remembered, and reported by w2v_output_finish. */
void w2v_output_write(w2v_output *output, const void *data, size_t size);
[[gnu::format(printf, 2, 3)]] void w2v_output_print(w2v_output *output, const char *format, ...);

/* Whether everything so far has reached the system. */
bool w2v_output_flush(w2v_output *output);

/* Destroys the output. If `status` and every write were good, the file is synced and takes its
 * name; otherwise it is dropped, and the first failure is returned. */
w2v_status w2v_output_finish(w2v_output *output, w2v_status status);

#endif
