/* How a kind of source is read. Each kind fills one table. */
#ifndef W2V_CORPUS_READER_H
#define W2V_CORPUS_READER_H

#include "base/input.h"
#include "corpus/segment.h"

/* What a thread keeps from one piece of the source to the next. Zero all but the tokenizer. */
typedef struct {
    w2v_tokenizer tokenizer;
    w2v_block block;
    bool has_file;
    size_t file;
} w2v_reading_thread;

typedef struct {
    /* `state` needs closing after a failure too. */
    w2v_status (*open)(const w2v_source *source, const w2v_settings *settings, void **state);
    void (*close)(void *state);

    /* Adds the next piece to the thread's segment, unless there is no `more`. Threads call it at
     * once. */
    w2v_status (*read)(void *state, w2v_reading_thread *thread, w2v_segment *segment, bool *more);

    /* The rest are NULL unless the source is on disk, where a later run can find it again. */

    /* The share that has been read; negative if it is not known. */
    double (*fraction)(const void *state);
    /* Changes when the source does. 0 if that cannot be told. */
    uint64_t (*signature)(const void *state);
    /* Appends how far the reading has come, while no thread reads; and goes on from there. */
    w2v_status (*save)(const void *state, w2v_region *marks);
    void (*resume)(void *state, const uint64_t *marks);
} w2v_reader;

extern const w2v_reader w2v_file_reader, w2v_token_reader;

/* Changes when the file is written or replaced. 0 unless it is a regular file. */
uint64_t w2v_file_signature(const char *path, uint64_t seed);

#endif
