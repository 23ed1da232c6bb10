/* Writing a corpus with its phrases joined. */
#include "phrases/table.h"

typedef struct {
    const w2v_corpus *corpus;
    const w2v_phrase_table *table;
    char between;
    bool quotes;
} joiner;

/* Whether the token at `at` and the one before it are a phrase. Only a file starts a line here. */
static bool ends_phrase(const joiner *j, uint64_t at) {
    const uint32_t *tokens = w2v_corpus_tokens(j->corpus);
    return at < j->corpus->size && !(tokens[at] & W2V_LINE_START) &&
           w2v_is_phrase(j->table, w2v_token_word(tokens[at - 1]), tokens[at]);
}

/* The first place from `at` on that no phrase can span, however the text before it is joined. */
static uint64_t next_gap(const joiner *j, uint64_t at) {
    while (ends_phrase(j, at)) at++;
    return W2V_MIN(at, j->corpus->size);
}

/* Puts the item that ends the text in quotes, if it would not read back without. */
static w2v_status quote_item(char between, size_t start, w2v_region *text) {
    size_t size = text->used - start, added = 2;
    if (text->data[start] != '"' && !memchr(text->data + start, between, size)) return w2v_ok();
    for (size_t at = start; at < text->used; at++) added += text->data[at] == '"';
    W2V_CHECK(w2v_region_reserve(text, (text->used += added) + 1));
    char *out = text->data + text->used;
    *--out = '"';
    for (size_t at = start + size; at-- > start;)
        if ((*--out = text->data[at]) == '"') *--out = '"';
    *--out = '"';
    return w2v_ok();
}

/* Each word is followed by what parts it from the next. LF, CRLF and CR all become LF. */
static w2v_status format_range(const joiner *j, uint64_t begin, uint64_t end, w2v_region *text,
                               uint64_t *joined) {
    const w2v_vocab *vocab = &j->corpus->vocab;
    const uint32_t *tokens = w2v_corpus_tokens(j->corpus);
    bool is_second = false;
    size_t item_start = 0;
    for (uint64_t at = begin; at < end; at++) {
        uint32_t word = w2v_token_word(tokens[at]),
                 next = at + 1 < j->corpus->size ? tokens[at + 1] : W2V_LINE_START;
        size_t size = w2v_vocab_word_size(vocab, word);
        if (text->used + size >= text->capacity)
            W2V_CHECK(w2v_region_reserve(text, text->used + size + 1));
        char *out = text->data + text->used;
        if (word < W2V_FIRST_WORD_ID) {
            if (word == W2V_ID_LF || next != W2V_ID_LF) *out++ = '\n';
        } else {
            if (!is_second) item_start = text->used;
            memcpy(out, w2v_vocab_word(vocab, word), size);
            text->used += size;
            *joined += is_second = !is_second && ends_phrase(j, at + 1);
            if (j->quotes && !is_second) W2V_CHECK(quote_item(j->between, item_start, text));
            out = text->data + text->used;
            *out = (char)(is_second ? '_' : next & W2V_LINE_START ? '\n' : j->between);
            out += next >= W2V_FIRST_WORD_ID;
        }
        text->used = (size_t)(out - text->data);
    }
    return w2v_ok();
}

/* Takes the next stretch of an earlier result, or with no text its end. */
static w2v_status compare(w2v_input *earlier, const w2v_region *text, char between) {
    w2v_span old;
    size_t size = text ? text->used : 0, at = 0;
    W2V_CHECK(w2v_input_peek(earlier, size + 1, &old));
    while (at < W2V_MIN(size, old.size) && (old.data[at] == '_' ? between : old.data[at]) ==
                                               (text->data[at] == '_' ? between : text->data[at]))
        at++;
    w2v_input_skip(earlier, at);
    if (text ? at == size : old.size == 0) return w2v_ok();
    return W2V_BAD_DATA("%s exists and is not a copy of this corpus with phrases; choose another "
                        "output, or pass --force to replace it",
                        w2v_input_name(earlier));
}

w2v_status w2v_phrases_join(const w2v_corpus *corpus, const w2v_phrase_table *table, char between,
                            bool quotes, w2v_output *output, w2v_input *earlier, uint64_t *joined) {
    constexpr int RANGE = 1 << 17;
    const joiner j = {corpus, table, between, quotes};
    w2v_status status = w2v_ok();
    uint64_t count = 0;
#pragma omp parallel num_threads(w2v_threads(W2V_AUTO)) reduction(+ : count)
    {
        w2v_region text = {};
#pragma omp for ordered schedule(static, 1)
        for (uint64_t begin = 0; begin < corpus->size; begin += RANGE) {
            text.used = 0;
            w2v_status_share(&status, format_range(&j, next_gap(&j, begin),
                                                   next_gap(&j, begin + RANGE), &text, &count));
            w2v_corpus_release(corpus, begin, W2V_MIN(begin + RANGE, corpus->size));
#pragma omp ordered
            if (!w2v_status_failed(&status)) {
                if (earlier) w2v_status_share(&status, compare(earlier, &text, between));
                w2v_output_write(output, text.data, text.used);
            }
        }
        w2v_region_free(&text);
    }
    *joined += count;
    return status.code == W2V_OK && earlier ? compare(earlier, nullptr, between) : status;
}
