/* word2vec's two formats: a line `WORDS DIMENSIONS`, then each word with its values as text or as
 * little-endian floats. Memory grows with the rows that arrive, never with what a header claims. */
#include "base/strings.h"
#include "base/system.h"
#include "model/formats.h"

#include <stdio.h>

enum { MAX_FILE_DIM = 1 << 16, MAX_KEY_BYTES = 1 << 20 };

typedef struct {
    size_t words, dim;
    size_t size_bytes; /* of the line, with its end */
} header;

static bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }
static bool is_space(char byte) { return is_blank(byte) || byte == '\r' || byte == '\n'; }
static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static bool parse_header(w2v_span head, header *out) {
    size_t at = 0, numbers[2] = {0};
    while (at < head.size && is_space(head.data[at])) at++;
    for (int i = 0; i < 2; i++) {
        for (; at < head.size && is_digit(head.data[at]) && numbers[i] <= W2V_MAX_VOCAB; at++)
            numbers[i] = numbers[i] * 10 + (size_t)(head.data[at] - '0');
        while (at < head.size && is_blank(head.data[at])) at++;
    }
    *out = (header){numbers[0], numbers[1], at + 1};
    return at < head.size && is_space(head.data[at]) && out->words > 0 &&
           out->words <= W2V_MAX_VOCAB && out->dim > 0 && out->dim <= MAX_FILE_DIM;
}

/* What follows the first key and its separator. */
static w2v_span first_values(w2v_span head, const header *top) {
    size_t at = top->size_bytes;
    while (at < head.size && is_space(head.data[at])) at++;
    while (at < head.size && !is_blank(head.data[at])) at++;
    at = W2V_MIN(at + 1, head.size);
    return (w2v_span){head.data + at, head.size - at};
}

static bool is_decimal(const char *field, size_t size) {
    return size > 1 && strspn(field, "0123456789+-.eE") >= size && memchr(field, '.', size);
}

/* The first row ends in numbers: as many as the header says, or enough to be text with a fault. */
static bool text_matches(w2v_span head) {
    header top;
    if (!parse_header(head, &top)) return false;
    w2v_span values = first_values(head, &top);
    size_t size = 0, fields = 0, tail = 0; /* `tail` counts the last bytes that numbers can have */
    for (; size < values.size && values.data[size] != '\n' && values.data[size] != '\r'; size++) {
        char byte = values.data[size];
        if ((unsigned char)byte < ' ' && byte != '\t') return false;
        fields += !is_blank(byte) && (size == 0 || is_blank(values.data[size - 1]));
        tail = strchr("0123456789+-.,eE \tnaNifI", byte) ? tail + 1 : 0;
    }
    if (fields >= top.dim && tail >= 2 * top.dim - 1 && tail > 0) return true;
    return tail > 8 && memchr(values.data + size - tail, '.', tail);
}

/* Floats are seldom printable text. */
static bool binary_matches(w2v_span head) {
    header top;
    if (!parse_header(head, &top)) return false;
    w2v_span values = first_values(head, &top);
    for (size_t i = 0; i < values.size; i++)
        if ((unsigned char)values.data[i] < ' ' && !is_space(values.data[i])) return true;
    if (!w2v_is_utf8(values.data, W2V_MIN(values.size, 4 * top.dim))) return true;
    size_t row_bytes = 4 * top.dim; /* a tiny file may be all printable, so go by its layout */
    return top.dim <= 2 && head.size < 256 && values.size >= row_bytes && !is_digit(values.data[0]);
}

static w2v_status start_reading(w2v_input *input, w2v_model *model, header *top) {
    w2v_span head;
    W2V_CHECK(w2v_input_peek(input, W2V_HEAD_BYTES, &head));
    parse_header(head, top);
    model->dim = (int)top->dim;
    model->stride = top->dim;
    return w2v_ok();
}

static w2v_status room_for_row(w2v_model *model, float **row) {
    size_t row_bytes = model->stride * sizeof(float);
    W2V_CHECK(w2v_region_reserve(&model->memory, (model->vocab.size + 1) * row_bytes));
    *row = (float *)(model->memory.data + model->vocab.size * row_bytes);
    return w2v_ok();
}

/* Of two rows with one key the first stays, as in gensim: the next row overwrites the second. */
static w2v_status keep_row(w2v_model *model, const char *key, size_t size) {
    W2V_CHECK(w2v_vocab_add_text(&model->vocab, key, size, 0));
    model->tables[W2V_INPUT] = (w2v_table){(float *)model->memory.data, model->vocab.size};
    return w2v_ok();
}

static w2v_status wrong_row_count(const w2v_input *input, const header *top, size_t rows) {
    if (rows < top->words)
        return W2V_BAD_DATA("%s is cut short: it has %zu whole rows, and its header says %zu",
                            w2v_input_name(input), rows, top->words);
    return W2V_BAD_DATA("%s has more than the %zu rows that its header says", w2v_input_name(input),
                        top->words);
}

/* Where the last field of `text` starts. */
static size_t last_field(const char *text, size_t size) {
    while (size > 0 && !is_blank(text[size - 1])) size--;
    return size;
}

/* The values are the last fields, so a key may hold spaces. Returns the problem, or NULL. */
static const char *parse_row(w2v_span *line, int dim, float *values) {
    for (int d = dim - 1; d >= 0; d--) {
        size_t begin = last_field(line->data, line->size);
        if (begin == 0) return "it has too few values";
        char *end;
        values[d] = strtof_l(line->data + begin, &end, w2v_c_locale());
        if (end != line->data + line->size) return "a value is missing or is not a number";
        if (!isfinite(values[d])) return "a value is not finite";
        for (line->size = begin; line->size > 0 && is_blank(line->data[line->size - 1]);)
            line->size--;
    }
    while (line->size > 0 && is_blank(*line->data)) line->data++, line->size--;
    size_t begin = last_field(line->data, line->size);
    if (line->size == 0) return "it has no word";
    return begin > 0 && is_decimal(line->data + begin, line->size - begin)
               ? "it has too many values"
               : NULL;
}

static w2v_status text_read(w2v_input *input, w2v_model *model) {
    header top;
    w2v_span line;
    W2V_CHECK(start_reading(input, model, &top));
    W2V_CHECK(w2v_input_line(input, &line));
    for (size_t rows = 0;; rows++) {
        float *values;
        W2V_CHECK(w2v_input_line(input, &line));
        if (!line.data && rows == top.words) return w2v_ok();
        if (!line.data || rows == top.words) return wrong_row_count(input, &top, rows);
        W2V_CHECK(room_for_row(model, &values));
        const char *problem = parse_row(&line, model->dim, values);
        if (problem)
            return W2V_BAD_DATA("%s, line %zu: expected a word and %d values, but %s",
                                w2v_input_name(input), w2v_input_line_number(input), model->dim,
                                problem);
        W2V_CHECK(keep_row(model, line.data, line.size));
    }
}

/* Shows the next row from its key on. `key_size` is SIZE_MAX if no whole row is left. */
static w2v_status peek_binary_row(w2v_input *input, size_t row_bytes, w2v_span *row,
                                  size_t *key_size) {
    *key_size = SIZE_MAX;
    for (size_t wanted = row_bytes + 64;; wanted *= 2) {
        W2V_CHECK(w2v_input_peek(input, wanted, row));
        bool all = row->size < wanted;
        for (; row->size > 0 && (*row->data == '\n' || *row->data == '\r');
             row->data++, row->size--)
            w2v_input_skip(input, 1);
        const char *space = memchr(row->data, ' ', row->size);
        if (space && (size_t)(space - row->data) + row_bytes < row->size)
            *key_size = (size_t)(space - row->data);
        if (*key_size != SIZE_MAX || all || wanted > MAX_KEY_BYTES + row_bytes) return w2v_ok();
    }
}

static w2v_status binary_read(w2v_input *input, w2v_model *model) {
    header top;
    W2V_CHECK(start_reading(input, model, &top));
    w2v_input_skip(input, top.size_bytes);
    size_t row_bytes = top.dim * sizeof(float);
    for (size_t rows = 0;; rows++) {
        w2v_span row;
        size_t key_size;
        float *values;
        W2V_CHECK(peek_binary_row(input, row_bytes, &row, &key_size));
        if (row.size == 0 && rows == top.words) return w2v_ok();
        if (key_size == SIZE_MAX || rows == top.words) return wrong_row_count(input, &top, rows);
        W2V_CHECK(room_for_row(model, &values));
        memcpy(values, row.data + key_size + 1, row_bytes);
        W2V_CHECK(keep_row(model, row.data, key_size));
        w2v_input_skip(input, key_size + 1 + row_bytes);
    }
}

static w2v_status binary_write(const w2v_model *model, w2v_output *output) {
    w2v_output_print(output, "%zu %d\n", model->vocab.size, model->dim);
    for (size_t row = 0; row < model->vocab.size; row++) {
        w2v_output_write(output, w2v_model_word(model, row),
                         w2v_vocab_word_size(&model->vocab, row));
        w2v_output_write(output, " ", 1);
        w2v_output_write(output, w2v_model_vector(model, row), model->dim * sizeof(float));
        w2v_output_write(output, "\n", 1);
    }
    return w2v_ok();
}

/* word2vec.c's `%lf`, but for values too large for it to be of use. */
static char *format_six_decimals(float value, char *out) {
    if (fabsf(value) >= 1e9F) return w2v_format_float(value, out);
    uint64_t millionths = (uint64_t)llrint(fabs((double)value) * 1e6);
    char digits[W2V_FLOAT_BYTES], *at = digits + sizeof digits;
    for (int place = 0; place <= 6 || millionths; place++, millionths /= 10) {
        if (place == 6) *--at = '.';
        *--at = (char)('0' + millionths % 10);
    }
    if (signbit(value)) *--at = '-';
    return mempcpy(out, at, (size_t)(digits + sizeof digits - at));
}

static w2v_status format_rows(const w2v_model *model, bool fixed, size_t begin, size_t end,
                              w2v_region *text) {
    size_t words =
        model->vocab.ends[end - 1] - (size_t)(w2v_model_word(model, begin) - model->vocab.bytes);
    W2V_CHECK(w2v_region_reserve(text, words + (end - begin) * model->dim * (1 + W2V_FLOAT_BYTES)));
    char *out = text->data;
    for (size_t row = begin; row < end; row++) {
        out = mempcpy(out, w2v_model_word(model, row), w2v_vocab_word_size(&model->vocab, row));
        for (int d = 0; d < model->dim; d++) {
            *out++ = ' ';
            out = (fixed ? format_six_decimals : w2v_format_float)(w2v_model_vector(model, row)[d],
                                                                   out);
        }
        if (fixed) *out++ = ' ';
        *out++ = '\n';
    }
    text->used = (size_t)(out - text->data);
    return w2v_ok();
}

static w2v_status write_rows(const w2v_model *model, bool fixed, w2v_output *output) {
    w2v_status status = w2v_ok();
    size_t rows = model->vocab.size, block = w2v_divide_up(1 << 16, model->dim);
    w2v_output_print(output, "%zu %d\n", rows, model->dim);
#pragma omp parallel num_threads(w2v_threads(W2V_AUTO)) if (rows > block)
    {
        w2v_region text = {0};
#pragma omp for ordered schedule(static, 1)
        for (size_t begin = 0; begin < rows; begin += block) {
            w2v_status_share(&status,
                             format_rows(model, fixed, begin, W2V_MIN(begin + block, rows), &text));
#pragma omp ordered
            w2v_output_write(output, text.data, text.used);
        }
        w2v_region_free(&text);
    }
    return status;
}

static w2v_status text_write(const w2v_model *model, w2v_output *output) {
    return write_rows(model, false, output);
}
static w2v_status fixed_write(const w2v_model *model, w2v_output *output) {
    return write_rows(model, true, output);
}

static bool binary_can_hold(const char *word) { return !strchr(word, ' '); }

static bool text_can_hold(const char *word) {
    size_t size = strlen(word), begin = last_field(word, size);
    return begin == 0 || !is_decimal(word + begin, size - begin);
}

const w2v_format w2v_format_binary = {"word2vec binary", {".bin"},     binary_matches,
                                      binary_read,       binary_write, binary_can_hold};
const w2v_format w2v_format_text = {"word2vec text", {".txt", ".vec"}, text_matches,
                                    text_read,       text_write,       text_can_hold};
const w2v_format w2v_format_fixed = {"word2vec text", .write = fixed_write,
                                     .can_hold = text_can_hold};
