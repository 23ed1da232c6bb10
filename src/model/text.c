/* The text formats, and writing them. */
#include "model/text.h"

#include "base/decimal.h"

typedef struct {
    bool has_keys; /* and a header */
    char separator;
    char *(*format)(float value, char *out);
    const char *line_end;
} layout;

static w2v_status format_rows(const w2v_model *model, const layout *how, size_t begin, size_t end,
                              w2v_region *text) {
    size_t words =
        model->vocab.ends[end - 1] - (size_t)(w2v_model_word(model, begin) - model->vocab.bytes);
    W2V_CHECK(
        w2v_region_reserve(text, words + (end - begin) * (model->dim + 1) * (1 + W2V_FLOAT_BYTES)));
    char *out = text->data;
    for (size_t row = begin; row < end; row++) {
        const float *values = w2v_model_vector(model, row);
        if (how->has_keys) out = stpcpy(out, w2v_model_word(model, row));
        for (int d = 0; d < model->dim; d++) {
            if (d > 0 || how->has_keys) *out++ = how->separator;
            out = how->format(values[d], out);
        }
        out = stpcpy(out, how->line_end);
    }
    text->used = (size_t)(out - text->data);
    return w2v_ok();
}

static w2v_status write_rows(const w2v_model *model, layout how, w2v_output *output) {
    w2v_status status = w2v_ok();
    size_t rows = model->vocab.size, block = w2v_divide_up(1 << 16, model->dim);
    if (how.has_keys) w2v_output_print(output, "%zu %d\n", rows, model->dim);
#pragma omp parallel num_threads(w2v_threads(W2V_AUTO)) if (rows > block)
    {
        w2v_region text = {};
#pragma omp for ordered schedule(static, 1)
        for (size_t begin = 0; begin < rows; begin += block) {
            w2v_status_share(&status,
                             format_rows(model, &how, begin, W2V_MIN(begin + block, rows), &text));
#pragma omp ordered
            w2v_output_write(output, text.data, text.used);
        }
        w2v_region_free(&text);
    }
    return status;
}

static w2v_status text_write(const w2v_model *model, w2v_output *output) {
    return write_rows(model, (layout){true, ' ', w2v_format_float, "\n"}, output);
}
static w2v_status fixed_write(const w2v_model *model, w2v_output *output) {
    return write_rows(model, (layout){true, ' ', w2v_format_six_decimals, " \n"}, output);
}
static w2v_status projector_write(const w2v_model *model, w2v_output *output) {
    return write_rows(model, (layout){false, '\t', w2v_format_float, "\n"}, output);
}

static bool can_hold(const char *word) {
    return w2v_fits_a_line(word) && !w2v_ends_in_decimal(word, strlen(word));
}
static bool is_text(w2v_span head) { return !memchr(head.data, '\0', head.size); }

const w2v_format w2v_format_text = {"word2vec text", {".txt", ".vec"}, w2v_text_matches,
                                    w2v_text_read,   text_write,       can_hold};
const w2v_format w2v_format_fixed = {"word2vec text", .write = fixed_write, .can_hold = can_hold};
const w2v_format w2v_format_projector = {"Projector vectors", {".tsv"},           is_text,
                                         w2v_headless_read,   projector_write,    w2v_fits_a_line,
                                         ".metadata.tsv",     W2V_COMPANION_TELLS};
const w2v_format w2v_format_headless = {"GloVe text or a table", {}, is_text, w2v_headless_read};
