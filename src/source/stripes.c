#include "source/stripes.h"

constexpr int WIDEST = 512 << 10;
constexpr int NEAR = 64 << 10;
constexpr int FAR = W2V_MAX_WORD_BYTES / 2;

w2v_stripes w2v_stripes_of(const w2v_ranks *job, uint64_t file_bytes, size_t turn) {
    constexpr int NARROWEST = 256;
    constexpr int FOR_EACH_RANK = 128;
    size_t ranks = w2v_rank_count(job);
    return (w2v_stripes){
        W2V_CLAMP(file_bytes / ranks / FOR_EACH_RANK, (uint64_t)NARROWEST, (uint64_t)WIDEST),
        (w2v_rank(job) + turn) % ranks, ranks};
}

/* Moves `offset`, counted from where the input stands, past the next line end, or in a long line
 * past the next word. Both ranks at an edge find the same place. */
static w2v_status find_edge(w2v_input *input, const w2v_tokenizer *tokenizer, size_t *offset,
                            w2v_span *text) {
    W2V_CHECK(w2v_input_peek(input, *offset + NEAR, text));
    size_t from = *offset = W2V_MIN(*offset, text->size);
    for (; *offset < W2V_MIN(from + NEAR, text->size); ++*offset)
        if (text->data[*offset] == '\n') return ++*offset, w2v_ok();
    if (text->size < from + NEAR) return w2v_ok();
    W2V_CHECK(w2v_input_peek(input, from + FAR, text));
    for (*offset = from; *offset < W2V_MIN(from + FAR, text->size); ++*offset)
        if (w2v_tokenize_cut(tokenizer, text->data + *offset, 1)) return ++*offset, w2v_ok();
    if (text->size < from + FAR) return w2v_ok();
    return w2v_word_too_long(w2v_input_name(input), FAR);
}

w2v_status w2v_stripes_next(w2v_stripes *stripes, w2v_input *input, const w2v_tokenizer *tokenizer,
                            w2v_span *out) {
    for (;;) {
        size_t begin = 0, end = stripes->width;
        uint64_t start = stripes->next * stripes->width;
        stripes->next += stripes->ranks;
        W2V_CHECK(w2v_input_advance(input, start - stripes->at));
        stripes->at = start;
        if (start > 0) W2V_CHECK(find_edge(input, tokenizer, &begin, out));
        W2V_CHECK(find_edge(input, tokenizer, &end, out));
        if (end <= begin && out->size > 0) continue;
        *out = (w2v_span){out->data + begin, end - begin};
        return w2v_ok();
    }
}
