/* A file for what does not fit in memory. Threads may read and write it at once. */
#ifndef W2V_BASE_SPOOL_H
#define W2V_BASE_SPOOL_H

#include "base/memory.h"

#include <limits.h>

/* All zeros is a spool that is not open. */
typedef struct {
    bool is_open;
    int file;
    uint64_t size;
    char name[PATH_MAX + 32];
} w2v_spool;

/* Opens `path`, cut to `size` bytes. Without a path it is a scratch file in TMPDIR that has no
 * name, and so cannot outlive the process. */
w2v_status w2v_spool_open(w2v_spool *spool, const char *path, uint64_t size);
void w2v_spool_close(w2v_spool *spool);

/* Returns the offset of `size` bytes at the end, for the caller to write. */
uint64_t w2v_spool_claim(w2v_spool *spool, uint64_t size);

w2v_status w2v_spool_write(const w2v_spool *spool, uint64_t offset, const void *data, size_t size);
w2v_status w2v_spool_read(const w2v_spool *spool, uint64_t offset, void *data, size_t size);
w2v_status w2v_spool_sync(const w2v_spool *spool);

/* Read-only; the mapping outlasts the spool. */
w2v_status w2v_spool_map(const w2v_spool *spool, w2v_region *out);

#endif
