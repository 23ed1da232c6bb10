/* Plain text, or the column of a table that holds it. */
#include "corpus/reader.h"

static w2v_status read_piece(w2v_reader_state *state, w2v_reading_thread *thread,
                             w2v_segment *segment, bool *more) {
    W2V_CHECK(w2v_pieces_next(state->pieces, &thread->piece, more));
    return *more && !thread->piece.was_read
               ? w2v_segment_add(segment, &thread->tokenizer, &thread->piece)
               : w2v_ok();
}

static w2v_status save(const w2v_reader_state *state, w2v_region *marks) {
    return w2v_pieces_save(state->pieces, marks);
}

static void resume(w2v_reader_state *state, const uint64_t *marks) {
    w2v_pieces_resume(state->pieces, marks);
}

const w2v_reader w2v_text_reader = {W2V_WANTS_WORDS, read_piece, save, resume};
