/* Each word's contexts, counted over the trainer's windows.
 *
 * The corpus is taken in parts that fit the memory budget. A part's centres are sorted by word, and
 * a row is summed from them when it is wanted. The rows of all parts but the last lie on disk. */
#ifndef W2V_ANALYSIS_CONTEXTS_H
#define W2V_ANALYSIS_CONTEXTS_H

#include "base/spool.h"
#include "corpus/shuffle.h"

/* Weights are whole multiples of 1 / `unit`, so that their sums do not depend on the order. */
typedef struct {
    uint64_t weight;
    uint32_t column;
} w2v_count_cell;

typedef struct {
    w2v_settings settings; /* with the automatic choices filled in */
    w2v_sampler sampler;
    size_t words;
    uint64_t unit, weights[2 * W2V_MAX_WINDOW + 1];
    w2v_region tokens, centres; /* of the last part: runs with margins, and offsets into them */
    uint32_t *starts;           /* [words + 1] into `centres` */
    w2v_spool spool;
    w2v_region spilled;
    uint64_t *parts; /* where in the spool each earlier part has its rows' offsets */
    size_t part_count, part_capacity;
} w2v_contexts;

/* Zero `contexts` first, and free it after a failure too. */
w2v_status w2v_contexts_count(w2v_contexts *contexts, const w2v_corpus *corpus,
                              const w2v_settings *settings);
void w2v_contexts_free(w2v_contexts *contexts);

/* Sees each row once, by rising column. `text` is the thread's own. What it appends there is passed
 * to `drain`, if that is given, in the order of the rows. */
typedef struct {
    w2v_status (*visit)(void *context, uint32_t row, const w2v_count_cell *cells, size_t count,
                        w2v_region *text);
    w2v_status (*drain)(void *context, const char *text, size_t size);
    void *context;
} w2v_row_visitor;

w2v_status w2v_contexts_visit(const w2v_contexts *contexts, w2v_row_visitor visitor);

#endif
