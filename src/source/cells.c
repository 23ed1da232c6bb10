#include "source/cells.h"

w2v_status w2v_cells_count(w2v_cells *cells, size_t begin, size_t end, w2v_tokenizer *tokenizer,
                           w2v_vocab *vocab, w2v_region *ids) {
    const w2v_cell *stop = cells->cells + end;
    for (const w2v_cell *first = cells->cells + begin, *last; first < stop; first = last + 1) {
        for (last = first; last + 1 < stop && last[1].is_list == first->is_list;) last++;
        char *text = cells->bytes.data + first->start;
        size_t size = last->start + last->size + 1 - first->start;
        W2V_CHECK(first->is_list ? w2v_count_items(text, size, vocab, ids)
                                 : w2v_tokenize_count(tokenizer, text, size, vocab, ids));
    }
    return w2v_ok();
}

void w2v_cells_free(w2v_cells *cells) {
    w2v_region_free(&cells->bytes);
    free(cells->lines);
    free(cells->cells);
}
