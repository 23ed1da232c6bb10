/* Bytes that are appended in memory, and move to a scratch file once they are too many. */
#ifndef W2V_BASE_STORE_H
#define W2V_BASE_STORE_H

#include "base/spool.h"

/* Zero all but the first field. */
typedef struct {
    uint64_t most_in_memory, size;
    w2v_region memory;
    w2v_spool spool;
} w2v_store;

w2v_status w2v_store_append(w2v_store *store, const void *data, size_t size);
w2v_status w2v_store_read(const w2v_store *store, uint64_t offset, void *data, size_t size);

/* Hands over all of the bytes. If they lie in the file, they are mapped read-only. */
w2v_status w2v_store_take(w2v_store *store, w2v_region *out);
void w2v_store_free(w2v_store *store);

#endif
