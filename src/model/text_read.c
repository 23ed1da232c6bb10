/* Reading rows of decimals: word2vec text, GloVe, labelled tables and the Projector's vectors.
 * Lines are gathered in batches, which threads parse. */
#include "base/decimal.h"
#include "base/strings.h"
#include "model/rows.h"
#include "model/text.h"

#include <strings.h>

constexpr int BATCH_BYTES = 4 << 20;
constexpr int BATCH_LINES = 8192;

/* Where the last field of `text` starts. */
static size_t last_field(const char *text, size_t size) {
    while (size > 0 && !w2v_is_blank(text[size - 1])) size--;
    return size;
}

bool w2v_ends_in_decimal(const char *text, size_t size) {
    size_t begin = last_field(text, size), length = size - begin;
    const char *field = text + begin;
    if (begin == 0 || length < 2 || strspn(field, "0123456789+-.eE") < length) return false;
    for (size_t i = 0; i < length; i++) /* as in 0.5 or 1e-05, but not 66 or 9-5 */
        if (field[i] == '.' ||
            (i > 0 && strchr("eE", field[i]) && i + 2 < length && strchr("+-", field[i + 1])))
            return true;
    return false;
}

/* Takes a number off the end of the line. */
static bool take_value(w2v_span *line, float *value) {
    size_t begin = last_field(line->data, line->size);
    char *end;
    *value = w2v_parse_float(line->data + begin, &end);
    if (line->size == 0 || end != line->data + line->size) return false;
    for (line->size = begin; line->size > 0 && w2v_is_blank(line->data[line->size - 1]);)
        line->size--;
    return true;
}

/* The values are the last fields, so a key may hold spaces. Returns the problem, or NULL. */
static const char *parse_row(w2v_span *line, bool has_key, int dim, float *values) {
    for (int d = dim - 1; d >= 0; d--) {
        if (!take_value(line, &values[d])) return "a value is missing or is not a number";
        if (!isfinite(values[d])) return "a value is not finite";
    }
    while (line->size > 0 && w2v_is_blank(*line->data)) line->data++, line->size--;
    bool is_empty_word = line->data[0] == ' ' && !w2v_is_blank(line->data[1]);
    if (has_key && line->size == 0 && !is_empty_word) return "the word or a value is missing";
    bool labelled = line->data[line->size] == '\t'; /* a tab leaves no doubt where the key ends */
    bool surplus = has_key ? memchr(line->data, '\t', line->size) ||
                                 (!labelled && w2v_ends_in_decimal(line->data, line->size))
                           : line->size > 0;
    return surplus ? "it has too many values" : nullptr;
}

typedef struct {
    size_t offset, number;
    w2v_span text; /* the key, once parsed */
    const char *problem;
} batch_line;

typedef struct {
    const w2v_vector_file *source;
    w2v_model *model;
    w2v_span next; /* read, and not yet in a batch */
    size_t rows;
    w2v_region text;
    batch_line *lines;
} reader;

static w2v_status gather_lines(reader *r, size_t most, size_t *count) {
    r->text.used = 0;
    most = W2V_MIN(most, w2v_divide_up(BATCH_BYTES, r->model->dim * sizeof(float)));
    for (*count = 0;
         r->next.data && *count < W2V_MIN(most, (size_t)BATCH_LINES) && r->text.used < BATCH_BYTES;
         ++*count) {
        W2V_CHECK(w2v_region_reserve(&r->text, r->text.used + r->next.size + 1));
        r->lines[*count] = (batch_line){
            r->text.used, w2v_input_line_number(r->source->input), {nullptr, r->next.size}};
        memcpy(r->text.data + r->text.used, r->next.data, r->next.size + 1);
        r->text.used += r->next.size + 1;
        W2V_CHECK(w2v_input_line(r->source->input, &r->next));
    }
    return w2v_ok();
}

static w2v_status read_batch(reader *r, size_t most) {
    w2v_model *model = r->model;
    w2v_input *words = r->source->companion;
    size_t count;
    float *rows;
    W2V_CHECK(gather_lines(r, most, &count));
    W2V_CHECK(w2v_rows_reserve(model, count, &rows));
#pragma omp parallel for num_threads(w2v_threads(W2V_AUTO)) if (r->text.used > 1 << 16)
    for (size_t i = 0; i < count; i++) {
        r->lines[i].text.data = r->text.data + r->lines[i].offset;
        r->lines[i].problem =
            parse_row(&r->lines[i].text, !words, model->dim, rows + i * model->stride);
    }
    for (size_t i = 0; i < count; i++, r->rows++) {
        batch_line *line = &r->lines[i];
        if (line->problem)
            return W2V_BAD_DATA("%s, line %zu: expected %s%d values, but %s",
                                w2v_input_name(r->source->input), line->number,
                                words ? "" : "a word and ", model->dim, line->problem);
        if (words) W2V_CHECK(w2v_companion_next(words, &line->text));
        W2V_CHECK(w2v_rows_keep(model, line->text.data, line->text.size, rows + i * model->stride));
    }
    return w2v_ok();
}

/* Reads from `first` on. `expected` is SIZE_MAX where no header gives a number. */
static w2v_status read_rows(const w2v_vector_file *source, w2v_model *model, w2v_span first,
                            size_t dim, size_t expected) {
    W2V_CHECK(w2v_rows_start(source, model, expected == SIZE_MAX ? 0 : expected, dim));
    w2v_status status = w2v_ok();
    reader r = {source, model, first, .lines = w2v_alloc(&status, BATCH_LINES, sizeof(batch_line))};
    size_t most = W2V_MIN(expected, source->limit);
    while (status.code == W2V_OK && r.next.data && r.rows < most)
        status = read_batch(&r, most - r.rows);
    free(r.lines);
    w2v_region_free(&r.text);
    if (!r.next.data && w2v_input_lacks_line_end(source->input))
        model->doubt =
            "the last line has no line end, so the file may have been cut within its last value";
    if (status.code != W2V_OK || r.rows == source->limit) return status;
    if (expected != SIZE_MAX && (r.next.data || r.rows < expected))
        return w2v_rows_miscounted(source, r.rows, expected);
    return source->companion ? w2v_companion_end(source->companion) : status;
}

/* The first row ends in numbers: as many as the header says, or enough to be text with a fault. */
bool w2v_text_matches(w2v_span head) {
    w2v_header top;
    if (!w2v_header_parse(head, &top)) return false;
    w2v_span values = w2v_header_first_values(head, &top);
    size_t size = 0, fields = 0, tail = 0; /* `tail` counts the last bytes that numbers can have */
    for (; size < values.size && values.data[size] != '\n' && values.data[size] != '\r'; size++) {
        char byte = values.data[size];
        if ((unsigned char)byte < ' ' && byte != '\t') return false;
        fields += !w2v_is_blank(byte) && (size == 0 || w2v_is_blank(values.data[size - 1]));
        tail = strchr("0123456789+-.,eE \tnaNifI", byte) ? tail + 1 : 0;
    }
    if (fields >= top.dim && tail >= 2 * top.dim - 1) return true;
    return tail > 8 && memchr(values.data + size - tail, '.', tail);
}

w2v_status w2v_text_read(const w2v_vector_file *source, w2v_model *model) {
    w2v_header top;
    w2v_span line;
    W2V_CHECK(w2v_input_peek(source->input, W2V_HEAD_BYTES, &line));
    w2v_header_parse(line, &top);
    W2V_CHECK(w2v_input_line(source->input, &line));
    W2V_CHECK(w2v_input_line(source->input, &line));
    return read_rows(source, model, line, top.dim, top.words);
}

static size_t count_fields(const char *text) {
    size_t count = 0;
    for (; *(text += strspn(text, " \t")); text += strcspn(text, " \t")) count++;
    return count;
}

static size_t count_last_numbers(w2v_span line, bool has_key) {
    size_t count = 0;
    for (float value; take_value(&line, &value) && (!has_key || line.size > 0);) count++;
    return count;
}

static bool is_decimal(const char *field) {
    char *end;
    w2v_parse_float(field, &end);
    return end > field && (unsigned char)*end <= ' ' && memchr(field, '.', (size_t)(end - field));
}

/* A row's values are the fields after its first tab, or else the numbers that end it. */
static size_t count_values(w2v_span line, bool has_key) {
    const char *tab = has_key ? strchr(line.data, '\t') : nullptr;
    return tab ? count_fields(tab) : count_last_numbers(line, has_key);
}

static bool names_the_words(const char *line) {
    const char *const names[] = {"word",  "words", "token", "term", "key",  "name",
                                 "label", "item",  "node",  "id",   "index"};
    size_t size = strcspn(line, " \t");
    for (size_t i = 0; i < W2V_COUNT(names); i++)
        if (strlen(names[i]) == size && strncasecmp(line, names[i], size) == 0) return true;
    return false;
}

typedef enum { ROW, TITLE, EITHER } first_line;

/* Column names are not numbers, or else they count up, as a data frame's do. */
static first_line kind_of_first(w2v_span line) {
    for (const char *at = line.data; *at; at++)
        if (w2v_is_blank(*at) && is_decimal(at + 1)) return ROW;
    size_t count = count_last_numbers(line, true);
    if (count == 0 || *line.data == '\t') return TITLE;
    float last, value = NAN;
    take_value(&line, &last);
    for (size_t i = 1; i < count; i++)
        if (!take_value(&line, &value) || value != last - (float)i) return ROW;
    if (names_the_words(line.data) && (value == 0 || value == 1)) return TITLE;
    return value == 0 && count >= 3 ? EITHER : ROW;
}

/* Deeplearning4j's header is `WORDS DIMENSIONS DOCUMENTS`. */
static bool parse_three_counts(const char *line, w2v_header *out) {
    char *end;
    if (line[strspn(line, "0123456789 ")] != '\0' || count_fields(line) != 3) return false;
    out->words = strtoull(line, &end, 10);
    out->dim = strtoull(end, nullptr, 10);
    return out->words > 0 && out->dim > 0;
}

static w2v_status ambiguous(const w2v_input *input) {
    return W2V_BAD_DATA(
        "%s is ambiguous: its first line may be a header, or a word and its values; "
        "remove a header, or start the file with a line `WORDS DIMENSIONS`",
        w2v_input_name(input));
}

/* Whether such a first line is a header shows in the next. */
static w2v_status is_long_header(w2v_input *input, w2v_span *line, const w2v_header *top,
                                 w2v_region *copy, bool *is_header) {
    w2v_span rest;
    W2V_CHECK(w2v_region_append(copy, line->data, line->size + 1));
    line->data = copy->data;
    W2V_CHECK(w2v_input_peek(input, W2V_HEAD_BYTES, &rest));
    size_t size = 0, fields = 0;
    while (size < rest.size && strchr(" \t\r\n", rest.data[size])) size++;
    for (; size < rest.size && rest.data[size] != '\n' && rest.data[size] != '\r'; size++)
        fields += size > 0 && w2v_is_blank(rest.data[size - 1]) && !w2v_is_blank(rest.data[size]);
    *is_header = fields > 0 && (fields != 2 || top->dim == 2);
    return *is_header && fields == 2 && !memchr(rest.data, '.', size) ? ambiguous(input) : w2v_ok();
}

static w2v_status read_from_first(const w2v_vector_file *source, w2v_model *model, w2v_span line) {
    bool has_key = !source->companion;
    first_line kind = line.data && has_key ? kind_of_first(line) : ROW;
    if (kind == EITHER) return ambiguous(source->input);
    if (kind == TITLE) W2V_CHECK(w2v_input_line(source->input, &line));
    if (line.data && has_key && is_decimal(w2v_trim(line.data)))
        return W2V_BAD_DATA("%s has numbers and no words; the Projector's NAME.tsv needs its words "
                            "beside it, in NAME.metadata.tsv",
                            w2v_input_name(source->input));
    size_t dim = line.data ? count_values(line, has_key) : 0;
    if (dim == 0)
        return W2V_BAD_DATA("%s is not a vector file: it is no model, .npy or word2vec file, and "
                            "line %zu is not a word and its values, split by spaces or tabs",
                            w2v_input_name(source->input), w2v_input_line_number(source->input));
    return read_rows(source, model, line, dim, SIZE_MAX);
}

w2v_status w2v_headless_read(const w2v_vector_file *source, w2v_model *model) {
    w2v_span line;
    w2v_header top;
    W2V_CHECK(w2v_input_peek(source->input, W2V_HEAD_BYTES, &line));
    if (!source->companion && w2v_header_parse(line, &top))
        return w2v_text_read(source, model); /* it finds the fault */
    W2V_CHECK(w2v_input_line(source->input, &line));
    if (source->companion || !line.data || !parse_three_counts(line.data, &top))
        return read_from_first(source, model, line);
    w2v_region copy = {};
    bool is_header;
    w2v_status status;
    W2V_TRY(is_long_header(source->input, &line, &top, &copy, &is_header));
    if (is_header) W2V_TRY(w2v_input_line(source->input, &line));
    status = is_header ? read_rows(source, model, line, top.dim, top.words)
                       : read_from_first(source, model, line);
done:
    w2v_region_free(&copy);
    return status;
}
