#include "source/records.h"

#include "source/json.h"

#include <csv.h>
#include <inttypes.h>

/* ---- Where records end ---- */

static bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

/* The place of the first of `stops` from `at` on, or the text's size. */
static size_t find(w2v_text text, size_t at, const char *stops) {
    while ((at += strcspn(text.text + at, stops)) < text.size && !text.text[at]) at++;
    return W2V_MIN(at, text.size);
}

static bool is_padding(const w2v_layout *layout, char byte) {
    return (byte == ' ' || byte == '\t') && byte != layout->delimiter;
}

/* A quote within a field, as in 5" nail, is a plain one. */
static bool starts_field(const w2v_layout *layout, const char *record, size_t at) {
    while (at > 0 && is_padding(layout, record[at - 1])) at--;
    return at == 0 || record[at - 1] == layout->delimiter;
}

/* The place of the first line end that is not quoted, or the text's size. */
static size_t find_line_end(const w2v_layout *layout, w2v_text text, bool *is_misquoted) {
    *is_misquoted = false;
    if (layout->syntax != W2V_DELIMITED || layout->plain_quotes) return find(text, 0, "\r\n");
    size_t at = 0;
    while ((at = find(text, at, "\"\r\n")) < text.size && text.text[at] == '"') {
        if (!starts_field(layout, text.text, at++)) continue;
        while ((at = find(text, at, "\"") + 1) < text.size && text.text[at] == '"') at++;
        while (at < text.size && is_padding(layout, text.text[at])) at++;
        *is_misquoted |= at > text.size || (at < text.size && text.text[at] != layout->delimiter &&
                                            !is_line_end(text.text[at]));
        if (at >= text.size) return text.size;
    }
    return at;
}

size_t w2v_record_end(const w2v_layout *layout, w2v_text text) {
    bool is_misquoted;
    size_t end = find_line_end(layout, text, &is_misquoted);
    if (end < text.size && text.text[end] == '\n') return end + 1;
    return end + 1 < text.size ? end + 1 + (text.text[end + 1] == '\n')
                               : 0; /* a CR needs the next byte */
}

size_t w2v_records_end(const w2v_layout *layout, w2v_text text) {
    bool may_quote = layout->syntax == W2V_DELIMITED && memchr(text.text, '"', text.size);
    const char *last = may_quote ? nullptr : memrchr(text.text, '\n', text.size);
    if (last) return (size_t)(last + 1 - text.text);
    size_t at = 0;
    for (size_t size; (size = w2v_record_end(layout, (w2v_text){text.text + at, text.size - at}));)
        at += size;
    return at;
}

static size_t count_byte(w2v_text text, char byte) {
    size_t count = 0;
    for (const char *at = text.text, *end = at + text.size;
         (at = memchr(at, byte, (size_t)(end - at))); at++)
        count++;
    return count;
}

size_t w2v_count_lines(w2v_text text) {
    size_t count = count_byte(text, '\n');
    return count ? count : count_byte(text, '\r');
}

bool w2v_is_skipped(const w2v_layout *layout, w2v_text record) {
    if (layout->syntax == W2V_LINES) return false;
    size_t at = 0;
    while (at < record.size &&
           (is_padding(layout, record.text[at]) || is_line_end(record.text[at])))
        at++;
    /* A hashtag is no comment. */
    return at == record.size ||
           (layout->has_comments && (record.text[at] == '#' || record.text[at] == '%') &&
            strchr(" \t\r\n#%", record.text[at + 1]));
}

/* ---- Fields ---- */

typedef struct {
    const w2v_layout *layout;
    w2v_cells *cells;
    size_t count, filled; /* of the fields: all, and up to the last that is not empty */
    w2v_status status;
} record_fields;

static void take_field(void *text, size_t size, void *context) {
    record_fields *fields = context;
    const w2v_columns *columns = &fields->layout->columns;
    size_t place = fields->count++;
    if (size > 0) fields->filled = fields->count;
    if (columns->count == 0 && fields->status.code == W2V_OK)
        fields->status = w2v_cells_add_row(fields->cells, 0);
    for (size_t k = 0; k < W2V_MAX(columns->count, 1) && fields->status.code == W2V_OK; k++) {
        if (columns->count > 0 && columns->places[k] != place) continue;
        w2v_status status = w2v_cells_set(fields->cells, k, (w2v_text){text, size});
        if (status.code != W2V_OK) fields->status = status;
    }
}

static void split_at_spaces(w2v_text record, record_fields *fields) {
    for (size_t at = 0, end; at < record.size; at = end + 1) {
        for (end = at; end < record.size && record.text[end] != ' ' && record.text[end] != '\t';)
            end++;
        size_t quotes = end - at > 2 && record.text[at] == '"' && record.text[end - 1] == '"' &&
                        !fields->layout->plain_quotes;
        if (end > at) take_field((char *)record.text + at + quotes, end - at - 2 * quotes, fields);
    }
}

static w2v_status split_by_libcsv(w2v_parser *parser, w2v_text record, record_fields *fields) {
    const w2v_layout *layout = fields->layout;
    bool is_misquoted = false;
    if (memchr(record.text, '"', record.size)) find_line_end(layout, record, &is_misquoted);
    if (is_misquoted)
        return W2V_BAD_DATA("a field starts with a quote and does not end with one; if quotes are "
                            "part of the text, pass --plain-quotes");
    if (!parser->csv) {
        parser->csv = w2v_alloc(&fields->status, 1, sizeof(struct csv_parser));
        W2V_CHECK(fields->status);
        csv_init(parser->csv, 0);
    }
    struct csv_parser *csv = parser->csv;
    csv->delim_char = (unsigned char)layout->delimiter;
    csv->quote_char = layout->plain_quotes ? '\n' : '"';
    csv->blk_size = record.size + 1;
    bool parsed =
        csv_parse(csv, record.text, record.size, take_field, nullptr, fields) == record.size;
    return csv_fini(csv, take_field, nullptr, fields) == 0 && parsed ? w2v_ok()
                                                                     : w2v_no_memory(record.size);
}

/* A row of nothing but delimiters may be of any width. */
static w2v_status check_width(record_fields *fields) {
    const w2v_layout *layout = fields->layout;
    while (fields->filled == 0 && fields->count < layout->width) take_field(nullptr, 0, fields);
    for (size_t k = 0; k < layout->columns.count; k++)
        if (layout->columns.places[k] >= fields->count)
            return W2V_BAD_DATA("it ends before the field '%.60s'", layout->columns.names[k]);
    if (layout->columns.count == 0 ||
        (fields->count >= layout->width && fields->filled <= layout->width))
        return w2v_ok();
    return W2V_BAD_DATA("it has %zu fields, and the table has %zu", fields->count, layout->width);
}

w2v_status w2v_parse_record(w2v_parser *parser, const w2v_layout *layout, w2v_text record,
                            uint64_t line) {
    while (record.size > 0 && is_line_end(record.text[record.size - 1])) record.size--;
    if (layout->columns.count > 0) W2V_CHECK(w2v_cells_add_row(&parser->cells, line));
    if (layout->syntax == W2V_LINES) return w2v_cells_set(&parser->cells, 0, record);
    if (layout->syntax == W2V_JSON_LINES)
        return w2v_json_parse(&parser->json, &layout->columns, record, &parser->cells);
    record_fields fields;
    fields.layout = layout;
    fields.cells = &parser->cells;
    fields.count = fields.filled = 0;
    fields.status.code = W2V_OK;
    if (layout->syntax == W2V_SPACED)
        split_at_spaces(record, &fields);
    else
        W2V_CHECK(split_by_libcsv(parser, record, &fields));
    W2V_CHECK(check_width(&fields));
    return fields.status.code == W2V_OK ? w2v_ok() : fields.status;
}

void w2v_parser_free(w2v_parser *parser) {
    if (parser->csv) csv_free(parser->csv);
    free(parser->csv);
    w2v_json_destroy(parser->json);
    w2v_cells_free(&parser->cells);
}

w2v_status w2v_at_line(const char *name, const char *unit, uint64_t line, w2v_status status) {
    if (status.code == W2V_OK) return status;
    return w2v_status_with_code(
        status.code, status.kind,
        w2v_status_format("%.150s, %s %" PRIu64 ": %s", name, unit, line, status.message));
}

w2v_status w2v_record_too_long(const char *name, uint64_t line) {
    return w2v_at_line(name, "line", line,
                       W2V_BAD_DATA("the record is longer than %d MB, or a quote is never closed",
                                    W2V_MAX_RECORD_BYTES >> 20));
}
