/* The files that some paths stand for. A folder stands for those below it in byte order of their
 * names, hidden ones aside. */
#ifndef W2V_SOURCE_PATHS_H
#define W2V_SOURCE_PATHS_H

#include "base/memory.h"

typedef struct {
    char *path;
    uint64_t size_bytes;
} w2v_listed_file;

typedef struct {
    w2v_listed_file *files;
    size_t count, capacity;
    uint64_t total_bytes;
    bool has_pipe;
} w2v_file_list;

/* Zero `out` first, and free it after a failure too. */
w2v_status w2v_list_files(const char *const *paths, size_t count, w2v_file_list *out);
void w2v_file_list_free(w2v_file_list *list);

/* Each changes when a file is written or replaced, and is 0 unless all are regular files. */
uint64_t w2v_file_signature(const char *path, uint64_t seed);
uint64_t w2v_file_list_signature(const w2v_file_list *list);

#endif
