/* Scoring item vectors: is a held-out line's last item among those nearest to the
 * ones before it? */
#include "base/input.h"
#include "query/search.h"
#include "text/tokenize.h"

enum { BATCH = 2048, MOST_CONTEXT = 100 };

typedef struct {
    uint32_t target, context[MOST_CONTEXT];
    int size;
} held_out;

typedef struct {
    const w2v_model *model;
    size_t k;
    w2v_tokenizer tokenizer;
    w2v_vocab items;
    w2v_region text, ids;
    held_out *lines;
    size_t count;
    w2v_hits *out;
} scoring;

static bool in_context(const held_out *line, size_t row) {
    for (int i = 0; i < line->size; i++)
        if (line->context[i] == row) return true;
    return false;
}

/* Items of the context are no answer, unless the last one is really a repeat. */
static void tally(const scoring *s, const held_out *line, const w2v_match *best, size_t size) {
    for (size_t i = 0, rank = 0; i < size && rank < s->k; i++) {
        if (best[i].row == line->target) {
            s->out->hits++;
            s->out->reciprocal_ranks += 1 / (double)(rank + 1);
            return;
        }
        rank += !in_context(line, best[i].row);
    }
}

static w2v_status score_batch(scoring *s) {
    const w2v_model *model = s->model;
    size_t size = s->k, dim = model->dim;
    for (size_t q = 0; q < s->count; q++) size = W2V_MAX(size, s->k + s->lines[q].size);
    w2v_status status = w2v_ok();
    float *queries = w2v_alloc(&status, s->count * dim, sizeof *queries);
    w2v_match *best = w2v_alloc(&status, s->count * size, sizeof *best);
    W2V_TRY(status);
    for (size_t q = 0; q < s->count; q++)
        for (int i = 0; i < s->lines[q].size; i++)
            w2v_add_unit_vector(model, s->lines[q].context[i], 1, queries + q * dim);
    W2V_TRY(w2v_search(w2v_index_of(model, 0), (w2v_vectors){queries, dim, s->count}, size, best));
    for (size_t q = 0; q < s->count; q++) tally(s, &s->lines[q], best + q * size, size);
    s->count = 0;
done:
    free(best);
    free(queries);
    return status;
}

static uint32_t row_of(const scoring *s, uint32_t item) {
    uint32_t row = w2v_vocab_find(&s->model->vocab, w2v_vocab_word(&s->items, item),
                                  w2v_vocab_word_size(&s->items, item));
    return row != W2V_NO_WORD && s->model->inverse_lengths[row] != 0 ? row : W2V_NO_WORD;
}

static w2v_status add_line(scoring *s, w2v_span text) {
    W2V_CHECK(w2v_region_reserve(&s->text, text.size + W2V_TEXT_PADDING));
    memcpy(s->text.data, text.data, text.size);
    s->ids.used = 0;
    W2V_CHECK(w2v_tokenize_count(&s->tokenizer, s->text.data, text.size, &s->items, &s->ids));
    const uint32_t *ids = (const uint32_t *)s->ids.data;
    size_t count = s->ids.used / sizeof *ids;
    if (count < 2) return w2v_ok();
    held_out *line = &s->lines[s->count];
    *line = (held_out){row_of(s, ids[count - 1])};
    for (size_t i = count - 1; i-- > 0 && line->size < MOST_CONTEXT;)
        if ((line->context[line->size] = row_of(s, ids[i])) != W2V_NO_WORD) line->size++;
    s->out->total++;
    if (line->target == W2V_NO_WORD || line->size == 0) return w2v_ok();
    s->out->covered++;
    return ++s->count == W2V_MIN((size_t)BATCH, w2v_search_batch(s->model)) ? score_batch(s)
                                                                            : w2v_ok();
}

w2v_status w2v_evaluate_next_item(const w2v_model *model, const char *path, const char *separator,
                                  size_t k, w2v_hits *out) {
    *out = (w2v_hits){0};
    w2v_settings settings = model->settings;
    if (separator) settings.separator = separator;
    scoring s = {model, W2V_CLAMP(k, 1, model->vocab.size), .out = out};
    w2v_input *input = NULL;
    w2v_status status = w2v_tokenizer_init(&s.tokenizer, &settings);
    s.lines = w2v_alloc(&status, BATCH, sizeof *s.lines);
    W2V_TRY(status);
    W2V_TRY(w2v_input_create_text(path, NULL, "save it as UTF-8", &input));
    for (;;) {
        w2v_span line;
        W2V_TRY(w2v_input_line(input, &line));
        if (!line.data) break;
        W2V_TRY(add_line(&s, line));
    }
    status =
        out->total
            ? score_batch(&s)
            : W2V_BAD_DATA("%s has no line of two items or more; does it need --separator?", path);
done:
    w2v_input_destroy(input);
    free(s.lines);
    w2v_region_free(&s.ids);
    w2v_region_free(&s.text);
    w2v_vocab_free(&s.items);
    w2v_tokenizer_free(&s.tokenizer);
    return status;
}
