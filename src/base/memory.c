#include "base/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int HUGE_PAGE = 2 << 20;

w2v_status w2v_grow(void *array_pointer, size_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity) return w2v_ok();
    size_t larger = W2V_MAX(needed, *capacity + *capacity / 2 + 16);
    void *array;
    memcpy((void *)&array, array_pointer, sizeof array);
    array = reallocarray(array, larger, size);
    if (!array) return w2v_no_memory(larger * size);
    memcpy(array_pointer, (void *)&array, sizeof array);
    *capacity = larger;
    return w2v_ok();
}

w2v_status w2v_region_reserve(w2v_region *region, size_t size_bytes) {
    if (size_bytes <= region->capacity) return w2v_ok();
    size_t capacity = W2V_MAX(size_bytes, region->capacity + region->capacity / 2);
    capacity = w2v_round_up(capacity, capacity < HUGE_PAGE ? (size_t)getpagesize() : HUGE_PAGE);
    void *data = region->data ? mremap(region->data, region->capacity, capacity, MREMAP_MAYMOVE)
                              : mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return w2v_no_memory(capacity);
    /* Rows and hash slots are visited at random, so small pages would overrun the TLB. */
    if (capacity >= HUGE_PAGE) madvise(data, capacity, MADV_HUGEPAGE);
    region->data = data;
    region->capacity = capacity;
    return w2v_ok();
}

w2v_status w2v_region_append(w2v_region *region, const void *data, size_t size_bytes) {
    if (size_bytes == 0) return w2v_ok();
    W2V_CHECK(w2v_region_reserve(region, region->used + size_bytes));
    memcpy(region->data + region->used, data, size_bytes);
    region->used += size_bytes;
    return w2v_ok();
}

void w2v_region_discard(w2v_region *region, size_t offset, size_t size_bytes) {
    size_t page = (size_t)getpagesize();
    size_t begin = w2v_round_up(offset, page), end = (offset + size_bytes) / page * page;
    if (begin < end) madvise(region->data + begin, end - begin, MADV_DONTNEED);
}

void w2v_region_free(w2v_region *region) {
    if (region->data) munmap(region->data, region->capacity);
    *region = (w2v_region){};
}
