/* Reading lines of items as a model's rows. */
#include "base/input.h"
#include "model/model.h"
#include "text/tokenize.h"

typedef struct {
    const w2v_model *model;
    w2v_input *input;
    w2v_tokenizer tokenizer;
    w2v_vocab items;
    w2v_region text, ids;
    size_t capacities[3];
} reader;

static w2v_status add_line(reader *r, w2v_span text, w2v_lines *out) {
    W2V_CHECK(w2v_region_reserve(&r->text, text.size + W2V_TEXT_PADDING));
    memcpy(r->text.data, text.data, text.size);
    r->ids.used = 0;
    W2V_CHECK(w2v_tokenize_count(&r->tokenizer, r->text.data, text.size, &r->items, &r->ids));
    const uint32_t *ids = (const uint32_t *)r->ids.data;
    size_t count = r->ids.used / sizeof *ids, start = out->starts[out->count];
    if (count == 0) return w2v_ok();
    W2V_CHECK(
        w2v_grow((void *)&out->starts, &r->capacities[0], out->count + 2, sizeof *out->starts));
    W2V_CHECK(
        w2v_grow((void *)&out->numbers, &r->capacities[1], out->count + 1, sizeof *out->numbers));
    W2V_CHECK(w2v_grow((void *)&out->rows, &r->capacities[2], start + count, sizeof *out->rows));
    for (size_t i = 0; i < count; i++)
        out->rows[start + i] = w2v_vocab_find(&r->model->vocab, w2v_vocab_word(&r->items, ids[i]),
                                              w2v_vocab_word_size(&r->items, ids[i]));
    out->numbers[out->count] = w2v_input_line_number(r->input);
    out->starts[++out->count] = start + count;
    return w2v_ok();
}

w2v_status w2v_lines_read(const w2v_model *model, const char *path, const char *separator,
                          w2v_lines *out) {
    w2v_settings settings = w2v_model_splitting(model);
    if (separator) settings.separator = separator;
    reader r = {model};
    w2v_status status = w2v_tokenizer_init(&r.tokenizer, &settings);
    *out = (w2v_lines){.starts = w2v_alloc(&status, 1, sizeof *out->starts)};
    W2V_TRY(status);
    W2V_TRY(w2v_input_create_text(path, nullptr, "save it as UTF-8", &r.input));
    for (w2v_span line; (status = w2v_input_line(r.input, &line)).code == W2V_OK && line.data;)
        W2V_TRY(add_line(&r, line, out));
done:
    w2v_input_destroy(r.input);
    w2v_region_free(&r.ids);
    w2v_region_free(&r.text);
    w2v_vocab_free(&r.items);
    w2v_tokenizer_free(&r.tokenizer);
    return status;
}

void w2v_lines_clear(w2v_lines *lines) {
    free(lines->numbers);
    free(lines->rows);
    free(lines->starts);
    *lines = (w2v_lines){};
}
