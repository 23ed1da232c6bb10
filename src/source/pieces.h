/* A source's files or table, handed to threads in pieces. */
#ifndef W2V_SOURCE_PIECES_H
#define W2V_SOURCE_PIECES_H

#include "source/file.h"

typedef struct w2v_pieces w2v_pieces;

/* With W2V_WANTS_WORDS, each rank gets a share of the pieces, in any order. Destroy `out` after a
 * failure too. */
w2v_status w2v_pieces_create(const w2v_source *source, const w2v_settings *settings,
                             w2v_wanted wanted, w2v_pieces **out);
void w2v_pieces_destroy(w2v_pieces *pieces);

/* Threads call it at once, each with a piece of its own. A piece may be empty. */
w2v_status w2v_pieces_next(w2v_pieces *pieces, w2v_piece *piece, bool *more);

/* Two steps that every piece of rows goes through. `results` passes from one to the other. */
typedef struct {
    w2v_status (*prepare)(void *context, w2v_piece *piece,
                          w2v_region *results); /* on OpenMP's threads at once */
    w2v_status (*take)(void *context, const w2v_piece *piece,
                       const w2v_region *results); /* one at a time, in order */
    void *context;
} w2v_row_steps;

w2v_status w2v_pieces_scan(w2v_pieces *pieces, w2v_row_steps steps, const w2v_monitor *monitor);

/* Once all have been read: notes on files that may not be what they were taken for. */
void w2v_pieces_note_doubts(const w2v_pieces *pieces, const w2v_monitor *monitor);
const w2v_source_file *w2v_pieces_first(const w2v_pieces *pieces);
bool w2v_pieces_have_numbers(const w2v_pieces *pieces);

/* The share that has been read; negative if it is not known. */
double w2v_pieces_fraction(const w2v_pieces *pieces);

/* Changes when the files do. 0 if that cannot be told. */
uint64_t w2v_pieces_signature(const w2v_pieces *pieces);

/* Appends how far the reading has come, while no thread reads; and goes on from there. */
w2v_status w2v_pieces_save(const w2v_pieces *pieces, w2v_region *marks);
void w2v_pieces_resume(w2v_pieces *pieces, const uint64_t *marks);

#endif
