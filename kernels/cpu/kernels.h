/* The CPU's steps. Their sources are compiled once for each instruction set. */
#ifndef W2V_KERNELS_CPU_KERNELS_H
#define W2V_KERNELS_CPU_KERNELS_H

#include "base/memory.h"
#include "kernels/batch.h"

/* Changes that wait for the end of a deterministic round, in the order they were made. */
typedef struct {
    uint32_t *rows;
    float *changes; /* [count, stride] */
    size_t count;
} w2v_journal;

/* One thread's view of a batch. Threads that share a sink race on purpose (Hogwild): an update
 * is now and then lost, which costs less than any lock. */
typedef struct {
    const w2v_job *job;
    const w2v_batch *batch;
    const float *source;
    float *sink;
    /* The thread's copies of the busiest rows, which take the place of both: `own_words` input
     * rows, `own_ngrams` n-gram rows, `own_words` output rows, then `own_nodes` nodes from the root
     * down. The counts are 0 unless `sink` is `source` and there is no journal. */
    float *own;
    uint32_t own_words, own_ngrams, own_nodes;
    w2v_journal *journal; /* if set, takes the place of `sink`, and has room for one more unit */
    void *scratch;        /* zeroed at first, 64-byte aligned, kept for one job */
    w2v_loss loss;
} w2v_thread;

/* Trains `unit`, and prefetches for `next` if the batch has such a unit. */
typedef void w2v_cpu_step(w2v_thread *thread, uint32_t unit, uint32_t next);

typedef struct {
    w2v_cpu_step *step;
    size_t scratch_bytes;
} w2v_cpu_shape;

/* Trains a whole batch with full softmax, on threads of its own. `memory` is kept between calls. */
typedef w2v_status w2v_cpu_softmax(w2v_thread *thread, w2v_region *memory, int threads);

/* Fills `dots` with each row's product with `query`, and `squares` with its squared length. */
typedef void w2v_cpu_scan(const float *rows, size_t stride, size_t count, int dim,
                          const float *query, float *dots, float *squares);

typedef struct {
    const char *name;
    bool (*supported)();
    bool (*gains)(); /* whether it is faster on this CPU than those after it */
    const w2v_cpu_shape *tiles, *examples;
    w2v_cpu_softmax *softmax;
    w2v_cpu_scan *scan;
    /* Adds the journal's changes to the rows whose number is `part` modulo `parts`. */
    void (*replay)(const w2v_journal *journal, float *sink, int stride, int part, int parts);
    /* Adds to a table's row what its copy has gained over `base`, and sets both to the sum. */
    void (*trade)(float *row, float *copy, float *base, int stride);
    /* Does nothing but multiply-adds, for some tens of microseconds, and returns their number. */
    double (*peak)();
} w2v_cpu_kernels;

/* Best first, ending on NULL. The last is always supported. */
extern const w2v_cpu_kernels *const w2v_cpu_variants[];

const w2v_cpu_kernels *w2v_cpu_best();

/* NULL or "auto" gives the best that this CPU runs. */
w2v_status w2v_cpu_select(const char *name, const w2v_cpu_kernels **out);

#endif
