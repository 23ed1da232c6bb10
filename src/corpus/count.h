/* The pass over the text. Threads fill segments, and move them to disk when they outgrow their
 * share of the memory budget, so that counts stay exact for any number of distinct words. */
#ifndef W2V_CORPUS_COUNT_H
#define W2V_CORPUS_COUNT_H

#include "corpus/reader.h"

/* Zero it, and fill in the first group. */
typedef struct {
    const w2v_settings *settings;
    const w2v_monitor *monitor;
    const w2v_reader *reader;
    w2v_reader_state *source;
    int threads;
    uint64_t budget_bytes;
    bool keeps_line_ends; /* as words, with the IDs W2V_ID_LF and W2V_ID_CR */
    const char *folder;   /* keeps the work across runs; NULL for none */
    uint64_t signature;   /* of all that the work depends on */

    w2v_segment *segments; /* sealed */
    size_t count, capacity;
    w2v_spool spool;
    uint64_t tokens;
    double start;
} w2v_counting;

/* Reads until the text is used up, or for `seconds`; `finished` tells which. If the monitor stops
 * it, the segments are whole all the same. */
w2v_status w2v_counting_read(w2v_counting *counting, double seconds, bool *finished);

/* Moves a sealed segment to the spool, if it is not there. */
w2v_status w2v_counting_spill(w2v_counting *counting, w2v_segment *segment);

/* Tells the monitor that `tokens` more were read. Threads may call it at once. */
w2v_status w2v_counting_report(w2v_counting *counting, uint64_t tokens);

/* Lists in `out`, in no order, the words whose counts reach `min_count`: at least the `most`
 * frequent of them. */
w2v_status w2v_counting_merge(w2v_counting *counting, uint64_t min_count, size_t most,
                              w2v_vocab *out);

/* The same over the counts of all ranks, each of which gets the same words. */
w2v_status w2v_counting_pool(w2v_counting *counting, uint64_t min_count, size_t most,
                             w2v_vocab *out);

/* Lists one partition's frequent words in `out`. Its counts are final, so the rarest of the list
 * can be dropped early. */
w2v_status w2v_keep_frequent(const w2v_vocab *sums, uint64_t min_count, size_t most,
                             w2v_vocab *out);

/* Opens the file of that name in the folder, or a scratch file if there is no folder. */
w2v_status w2v_counting_open(const w2v_counting *counting, const char *name, uint64_t size,
                             w2v_spool *spool);

/* Leaves `source` to its owner. */
void w2v_counting_free(w2v_counting *counting);

#endif
