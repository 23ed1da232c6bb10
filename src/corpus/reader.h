/* How a kind of source becomes lines. Each kind fills one table. */
#ifndef W2V_CORPUS_READER_H
#define W2V_CORPUS_READER_H

#include "corpus/segment.h"

/* What a thread keeps from one piece of the source to the next. Zero all but the tokenizer. */
typedef struct {
    w2v_tokenizer tokenizer;
    w2v_piece piece;
} w2v_reading_thread;

/* What all calls of a reader share. Zero all but the first three. */
typedef struct {
    const w2v_source *source;
    const w2v_settings *settings;
    const w2v_monitor *monitor;
    w2v_pieces *pieces; /* NULL for tokens */
    void *own;
} w2v_reader_state;

/* Any call but `read` may be NULL. */
typedef struct {
    w2v_wanted wanted;

    /* Adds the next piece to the thread's segment, unless there is no `more`. Threads call it at
     * once. */
    w2v_status (*read)(w2v_reader_state *state, w2v_reading_thread *thread, w2v_segment *segment,
                       bool *more);

    /* Appends how far the reading has come, while no thread reads; and goes on from there. */
    w2v_status (*save)(const w2v_reader_state *state, w2v_region *marks);
    void (*resume)(w2v_reader_state *state, const uint64_t *marks);

    /* These come before and after all of that. The second comes after any failure too. */
    w2v_status (*start)(w2v_reader_state *state);
    void (*finish)(w2v_reader_state *state);
} w2v_reader;

extern const w2v_reader w2v_text_reader, w2v_event_reader, w2v_token_reader;

#endif
