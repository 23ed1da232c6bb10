#include "base/store.h"

#include <string.h>

static w2v_status spill(w2v_store *store, const void *data, size_t size) {
    return w2v_spool_write(&store->spool, w2v_spool_claim(&store->spool, size), data, size);
}

w2v_status w2v_store_append(w2v_store *store, const void *data, size_t size) {
    store->size += size;
    if (store->size <= store->most_in_memory) return w2v_region_append(&store->memory, data, size);
    if (!store->spool.is_open) {
        W2V_CHECK(w2v_spool_open(&store->spool, nullptr, 0));
        W2V_CHECK(spill(store, store->memory.data, store->memory.used));
        w2v_region_free(&store->memory);
    }
    return spill(store, data, size);
}

w2v_status w2v_store_read(const w2v_store *store, uint64_t offset, void *data, size_t size) {
    if (store->spool.is_open) return w2v_spool_read(&store->spool, offset, data, size);
    memcpy(data, store->memory.data + offset, size);
    return w2v_ok();
}

w2v_status w2v_store_take(w2v_store *store, w2v_region *out) {
    *out = store->memory;
    store->memory = (w2v_region){};
    return store->spool.is_open ? w2v_spool_map(&store->spool, out) : w2v_ok();
}

void w2v_store_free(w2v_store *store) {
    w2v_spool_close(&store->spool);
    w2v_region_free(&store->memory);
}
