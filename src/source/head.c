#include "source/head.h"

w2v_status w2v_head_read(w2v_head *head, w2v_input *input, size_t size) {
    w2v_span start;
    W2V_CHECK(w2v_input_peek(input, size, &start));
    head->name = w2v_input_name(input);
    head->is_whole_file = start.size < size;
    head->bytes.used = 0;
    W2V_CHECK(w2v_region_reserve(&head->bytes, start.size + W2V_TEXT_PADDING));
    return w2v_region_append(&head->bytes, start.data, start.size);
}

void w2v_head_free(w2v_head *head) {
    w2v_parser_free(&head->parser);
    w2v_region_free(&head->bytes);
}

w2v_status w2v_head_parse(w2v_head *head, size_t row) {
    w2v_layout all_fields = head->layout;
    all_fields.width = all_fields.columns.count = 0;
    w2v_cells_clear(&head->parser.cells, 1);
    return w2v_parse_record(&head->parser, &all_fields, head->rows[row].text, 0);
}

void w2v_head_split(w2v_head *head, w2v_syntax syntax, char delimiter) {
    const w2v_cells *fields = &head->parser.cells;
    head->layout.syntax = syntax;
    head->layout.delimiter = delimiter;
    head->count = 0;
    for (w2v_text rest = {head->bytes.data, head->bytes.used};
         rest.size > 0 && head->count < W2V_HEAD_ROWS;) {
        w2v_text record = {rest.text, w2v_record_end(&head->layout, rest)};
        if (record.size == 0 && !head->is_whole_file) break;
        if (record.size == 0) record.size = rest.size;
        rest = (w2v_text){rest.text + record.size, rest.size - record.size};
        if (w2v_is_skipped(&head->layout, record)) continue;
        w2v_head_row *row = &head->rows[head->count];
        *row = (w2v_head_row){record};
        bool parses = w2v_head_parse(head, head->count).code == W2V_OK;
        row->width = parses ? fields->rows : 0;
        while (row->width > 0 && w2v_cell_text(fields, row->width - 1, 0).size == 0) row->width--;
        head->count += row->width > 0 || !parses || syntax == W2V_JSON_LINES;
    }
}

w2v_status w2v_head_place(const w2v_head *head, size_t row, w2v_status status) {
    w2v_text before = {head->bytes.data, (size_t)(head->rows[row].text.text - head->bytes.data)};
    return w2v_at_line(head->name, "line", w2v_count_lines(before) + 1, status);
}

bool w2v_head_is_number(const w2v_head *head, size_t field) {
    if (field >= head->parser.cells.rows) return false;
    w2v_text text = w2v_cell_text(&head->parser.cells, field, 0);
    return strspn(text.text, "+-.,0123456789eE") == text.size &&
           strcspn(text.text, "0123456789\n") < text.size;
}
