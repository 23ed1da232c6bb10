#include "source/layout.h"

#include "base/compress.h"
#include "base/settings.h"
#include "base/strings.h"
#include "source/edge_list.h"

#include <stdio.h>

constexpr int HEAD_BYTES = 1 << 16;

static bool is_named_table(const char *path) {
    return w2v_is_named_as(path, ".csv") || w2v_is_named_as(path, ".tsv");
}

/* Prose may start with a bracket too, so there must be a second sign of JSON. */
static w2v_status try_json(w2v_head *head, w2v_input *input, bool *is_json) {
    const char *spaces = " \t\r\n", *first = head->bytes.data + strspn(head->bytes.data, spaces);
    *is_json = w2v_is_named_as(head->name, ".jsonl") || w2v_is_named_as(head->name, ".ndjson");
    if (!*is_json && *first != '{' && *first != '[') return w2v_ok();
    char second = first[*first ? 1 + strspn(first + 1, spaces) : 0];
    *is_json |= w2v_is_named_as(head->name, ".json") || (*first == '[' && second == '{') ||
                (*first == '{' && second == '"');
    bool may_be_list = *first == '[' && first[strspn(first, "[0123456789 ")] == ',';
    if (!*is_json && second != '"' && !may_be_list) return w2v_ok();
    for (size_t size = HEAD_BYTES;
         w2v_head_split(head, W2V_JSON_LINES, '\0'), head->count == 0 && !head->is_whole_file;) {
        if (size > W2V_MAX_RECORD_BYTES) return w2v_record_too_long(head->name, 1);
        W2V_CHECK(
            w2v_head_read(head, input, size = W2V_MIN(4 * size, (size_t)W2V_MAX_RECORD_BYTES + 1)));
    }
    if (*is_json || head->count == 0) return w2v_ok();
    w2v_layout whole_record = {W2V_JSON_LINES, .columns.count = 1};
    *is_json = w2v_parse_record(&head->parser, &whole_record, head->rows[0].text, 0).code == W2V_OK;
    return w2v_ok();
}

static w2v_status choose_in_row(w2v_head *head, size_t row, w2v_wanted wanted,
                                const w2v_settings *settings) {
    w2v_status status = w2v_head_parse(head, row);
    head->layout.width = head->rows[row].width;
    if (status.code == W2V_OK)
        status = w2v_columns_choose(wanted, settings, &head->parser.cells, &head->layout.columns);
    return w2v_head_place(head, row, status);
}

/* A row that is as wide as one above it is a record, unless an option has named what to look for.
 */
static bool may_be_header(const w2v_head *head, size_t row, bool is_asked_for) {
    for (size_t above = 0; above < row && !is_asked_for; above++)
        if (head->rows[above].width > 1 && head->rows[above].width >= head->rows[row].width)
            return false;
    return true;
}

/* The header is the first row with the wanted names, but a title may be such a name alone. A
 * failure lists the names of the widest row. */
static w2v_status find_header(w2v_head *head, size_t rows_to_try, w2v_wanted wanted,
                              const w2v_settings *settings, size_t *first_record) {
    w2v_status failure =
        W2V_BAD_DATA("%s has no header in its first %d KB", head->name, HEAD_BYTES >> 10);
    bool is_asked_for = wanted == W2V_WANTS_EVENTS || w2v_is_named(settings->field);
    for (size_t least_width = 2, widest = 0; least_width > 0; least_width--) {
        for (size_t row = 0; row < rows_to_try; row++) {
            for (const char *delimiter = ",\t;|"; *delimiter; delimiter++) {
                w2v_head_split(head, W2V_DELIMITED, *delimiter);
                if (row >= head->count || head->rows[row].width < least_width ||
                    !may_be_header(head, row, is_asked_for))
                    continue;
                w2v_status status = choose_in_row(head, row, wanted, settings);
                *first_record = row + 1;
                if (head->parser.cells.rows == 1)
                    head->layout.delimiter = '\n'; /* so that nothing delimits */
                if (status.code == W2V_OK) return status;
                if (head->layout.width > widest && (widest < 2 || *delimiter == ','))
                    failure = status;
                widest = W2V_MAX(widest, head->layout.width);
            }
        }
    }
    return failure;
}

static bool has_even_rows(const w2v_head *head) {
    constexpr int FEWEST_ROWS = 3;
    for (size_t row = 1; row < head->count; row++)
        if (head->rows[row].width != head->rows[0].width) return false;
    return head->count >= FEWEST_ROWS && head->rows[0].width >= 2;
}

static const char *doubt_about(w2v_head *head, const w2v_settings *settings) {
    const char *edges = "an edge list, for which there is --graph",
               *table =
                   "a table; name its text with --field, or its events with --group and --item, "
                   "or pass --graph for edges or --separator for baskets";
    head->layout.has_comments = true;
    for (const char *delimiter = "\t;,"; *delimiter; delimiter++) {
        w2v_head_split(head, W2V_DELIMITED, *delimiter);
        if (!has_even_rows(head)) continue;
        return w2v_head_parse(head, 0).code == W2V_OK && w2v_names_ends(&head->parser.cells) &&
                       head->rows[0].width == 2
                   ? edges
                   : table;
    }
    w2v_head_split(head, W2V_SPACED, '\0');
    if (settings->separator || head->count == 0) return nullptr;
    if (has_even_rows(head) && w2v_looks_like_edges(head)) return edges;
    return is_named_table(head->name) ? table : nullptr;
}

/* Under any name, a file may start with a header such as `id,text`. */
static bool starts_with_header(const w2v_head *head) {
    char line[1024];
    size_t size = strcspn(head->bytes.data, " \r\n");
    snprintf(line, sizeof line, "%.*s", (int)W2V_MIN(size, sizeof line), head->bytes.data);
    return head->bytes.data[size] != ' ' && strpbrk(line, ",\t;") && strcasestr(line, "text");
}

/* A file is a table if an option says so, or if it has a column named "text". */
static w2v_status find_rows(w2v_head *head, w2v_wanted wanted, const w2v_settings *settings,
                            size_t *first_record) {
    if (wanted == W2V_WANTS_EDGES) return w2v_edge_list_find(head, settings, first_record);
    if (wanted == W2V_WANTS_EVENTS || w2v_is_named(settings->field))
        return find_header(head, W2V_MOST_TITLE_ROWS, wanted, settings, first_record);
    size_t rows = settings->separator          ? 0
                  : is_named_table(head->name) ? W2V_MOST_TITLE_ROWS
                                               : starts_with_header(head);
    if (find_header(head, rows, wanted, settings, first_record).code == W2V_OK) return w2v_ok();
    head->layout =
        (w2v_layout){wanted == W2V_WANTS_LINES ? W2V_LINES : W2V_PLAIN_TEXT, .columns.count = 1};
    *first_record = 0;
    return w2v_ok();
}

static w2v_status find(w2v_head *head, w2v_input *input, w2v_wanted wanted,
                       const w2v_settings *settings, w2v_file_start *out) {
    bool is_json;
    size_t first_record = 0;
    W2V_CHECK(w2v_head_read(head, input, HEAD_BYTES));
    if (head->bytes.used == 0) return w2v_ok(); /* as the marker beside a job's shards is */
    W2V_CHECK(try_json(head, input, &is_json));
    if (is_json) return head->count > 0 ? choose_in_row(head, 0, wanted, settings) : w2v_ok();
    W2V_CHECK(find_rows(head, wanted, settings, &first_record));
    if (first_record == 0) return w2v_ok();
    w2v_text header = head->rows[first_record - 1].text;
    w2v_text skipped = {head->bytes.data, (size_t)(header.text + header.size - head->bytes.data)};
    w2v_input_skip(input, skipped.size);
    out->lines_skipped = w2v_count_lines(skipped);
    return w2v_ok();
}

w2v_status w2v_layout_find(w2v_input *input, w2v_wanted wanted, const w2v_settings *settings,
                           bool seeks_doubt, w2v_file_start *out) {
    w2v_head head = {.layout.plain_quotes = settings->plain_quotes};
    *out = (w2v_file_start){};
    w2v_status status = find(&head, input, wanted, settings, out);
    out->layout = head.layout;
    if (seeks_doubt && status.code == W2V_OK && head.layout.syntax <= W2V_LINES)
        out->doubt = doubt_about(&head, settings);
    w2v_head_free(&head);
    return status;
}
