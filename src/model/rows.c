#include "model/rows.h"

#include "base/strings.h"

#include <unicode/uchar.h>

static bool is_space(char byte) { return w2v_is_blank(byte) || byte == '\r' || byte == '\n'; }

bool w2v_header_parse(w2v_span head, w2v_header *out) {
    size_t at = 0, numbers[2] = {};
    while (at < head.size && is_space(head.data[at])) at++;
    for (int i = 0; i < 2; i++) {
        for (; at < head.size && (unsigned)(head.data[at] - '0') < 10 && numbers[i] < SIZE_MAX / 20;
             at++)
            numbers[i] = numbers[i] * 10 + (size_t)(head.data[at] - '0');
        while (at < head.size && w2v_is_blank(head.data[at])) at++;
    }
    *out = (w2v_header){numbers[0], numbers[1], at + 1};
    return at < head.size && is_space(head.data[at]) && out->words > 0 && out->dim > 0;
}

w2v_span w2v_header_first_values(w2v_span head, const w2v_header *header) {
    size_t at = header->size_bytes;
    for (size_t next = at; next < head.size && is_space(head.data[next]); next++)
        if (!w2v_is_blank(head.data[next])) at = next + 1;
    while (at < head.size && !w2v_is_blank(head.data[at])) at++;
    at = W2V_MIN(at + 1, head.size);
    return (w2v_span){head.data + at, head.size - at};
}

w2v_status w2v_rows_start(const w2v_vector_file *source, w2v_model *model, size_t words,
                          size_t dim) {
    if (W2V_MIN(words, source->limit) > W2V_MAX_VOCAB)
        return W2V_BAD_DATA("%s has %zu words by its header; a file may have up to %d",
                            w2v_input_name(source->input), words, W2V_MAX_VOCAB);
    if (dim < 1 || dim > W2V_MAX_FILE_DIM)
        return W2V_BAD_DATA("%s has %zu dimensions; a file may have 1 to %d",
                            w2v_input_name(source->input), dim, W2V_MAX_FILE_DIM);
    model->dim = (int)dim;
    model->stride = dim;
    return w2v_ok();
}

w2v_status w2v_rows_reserve(w2v_model *model, size_t count, float **rows) {
    size_t row_bytes = model->stride * sizeof(float);
    W2V_CHECK(w2v_region_reserve(&model->memory, (model->vocab.size + count) * row_bytes));
    model->tables[W2V_INPUT].values = (float *)model->memory.data;
    *rows = (float *)(model->memory.data + model->vocab.size * row_bytes);
    return w2v_ok();
}

w2v_status w2v_rows_keep(w2v_model *model, const char *key, size_t size, const float *row) {
    float *place = (float *)model->memory.data + model->vocab.size * model->stride;
    if (place != row) memmove(place, row, model->stride * sizeof *row);
    if (memchr(key, '\0', size))
        return W2V_BAD_DATA("the word of row %zu holds a NUL byte; the file is damaged",
                            model->vocab.size + 1);
    W2V_CHECK(w2v_vocab_add_text(&model->vocab, key, size, 0));
    model->tables[W2V_INPUT].rows = model->vocab.size;
    return w2v_ok();
}

w2v_status w2v_rows_miscounted(const w2v_vector_file *source, size_t rows, size_t expected) {
    const char *name = w2v_input_name(source->input);
    if (rows < expected)
        return W2V_FAIL_AS(W2V_FAILURE_CUT_SHORT,
                           "%s is cut short: it has %zu whole rows, and its header says %zu", name,
                           rows, expected);
    return W2V_BAD_DATA("%s has more than the %zu rows that its header says", name, expected);
}

w2v_status w2v_rows_long_key(const w2v_input *input, size_t row) {
    return W2V_BAD_DATA("%s: the word of row %zu is longer than %d MB; the file may be damaged",
                        w2v_input_name(input), row + 1, W2V_MAX_KEY_BYTES >> 20);
}

/* Gives back a blank word that has been written as \u00a0. */
static void unescape(w2v_span *word) {
    constexpr int ESCAPE = 6;
    constexpr int MOST = 256;
    uint8_t bytes[MOST];
    int32_t size = 0;
    if (word->size % ESCAPE != 0 || word->size > MOST) return;
    for (const char *at = word->data; at < word->data + word->size; at += ESCAPE) {
        if (strncmp(at, "\\u", 2) != 0 || strspn(at + 2, "0123456789abcdef") != 4) return;
        UChar32 character = (UChar32)strtol(at + 2, nullptr, 16);
        if (!u_isUWhiteSpace(character) && character != 0xFEFF) return;
        U8_APPEND_UNSAFE(bytes, size, character);
    }
    memcpy(word->data, bytes, word->size = (size_t)size);
}

w2v_status w2v_companion_next(w2v_input *words, w2v_span *word) {
    W2V_CHECK(w2v_input_line(words, word));
    if (word->data && w2v_input_line_number(words) == 1 && strchr(word->data, '\t'))
        W2V_CHECK(w2v_input_line(words, word));
    if (!word->data)
        return W2V_BAD_DATA("%s has fewer words than there are rows", w2v_input_name(words));
    word->size = strcspn(word->data, "\t");
    if (*word->data == '\\' && w2v_has_extension(w2v_input_name(words), ".tsv")) unescape(word);
    return w2v_ok();
}

w2v_status w2v_companion_end(w2v_input *words) {
    w2v_span word;
    W2V_CHECK(w2v_input_line(words, &word));
    return word.data ? W2V_BAD_DATA("%s has more words than there are rows", w2v_input_name(words))
                     : w2v_ok();
}
