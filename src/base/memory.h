/* Checked allocation: small arrays from the heap, large ones as page mappings. */
#ifndef W2V_BASE_MEMORY_H
#define W2V_BASE_MEMORY_H

#include "base/status.h"

#include <stdlib.h>

#define W2V_MIN(a, b) ((a) < (b) ? (a) : (b))
#define W2V_MAX(a, b) ((a) > (b) ? (a) : (b))
#define W2V_CLAMP(x, low, high) W2V_MIN(W2V_MAX(x, low), high)
#define W2V_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* For a function with a hot loop. It is compiled for each width of vector, and chosen at run time.
 */
#ifdef __x86_64__
#define W2V_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define W2V_VECTORISED
#endif

/* For a function that only prefetches. GCC drops calls to one, as having no effect, unless it is
 * inlined. */
#define W2V_PREFETCHES [[gnu::always_inline]] static inline

static inline size_t w2v_divide_up(size_t n, size_t unit) { return (n + unit - 1) / unit; }
static inline size_t w2v_round_up(size_t n, size_t unit) { return w2v_divide_up(n, unit) * unit; }

static inline w2v_status w2v_no_memory(size_t size_bytes) {
    return W2V_NO_MEMORY("out of memory: cannot allocate %.1f MB", (double)size_bytes / 1e6);
}

/* A zeroed array. Failure is kept in `status`, so that one check can follow several calls. */
static inline void *w2v_alloc(w2v_status *status, size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) *status = w2v_no_memory(count * size);
    return memory;
}

/* Makes room for `needed` elements in the heap array that `array_pointer` points to. */
w2v_status w2v_grow(void *array_pointer, size_t *capacity, size_t needed, size_t size);

/* Zeroed, page-aligned memory that grows without copying. `used` is the owner's to keep. */
typedef struct {
    char *data;
    size_t used, capacity;
} w2v_region;

/* May move `data`. */
w2v_status w2v_region_reserve(w2v_region *region, size_t size_bytes);

/* Copies bytes to `used`, and moves that on. */
w2v_status w2v_region_append(w2v_region *region, const void *data, size_t size_bytes);

/* Gives back the whole pages of a range that will not be read again. */
void w2v_region_discard(w2v_region *region, size_t offset, size_t size_bytes);
void w2v_region_free(w2v_region *region);

#endif
