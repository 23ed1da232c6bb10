#include "source/file.h"

#include "base/identify.h"

constexpr int PIECE_BYTES = 1 << 19;

void w2v_piece_free(w2v_piece *piece) {
    w2v_parser_free(&piece->parser);
    w2v_block_free(&piece->block);
}

/* ---- Claiming ---- */

static w2v_status open_file(w2v_source_file *file) {
    const w2v_request *request = file->request;
    const w2v_settings *settings = request->settings;
    file->arrow = (w2v_arrow){file->path, file->stream};
    if (file->stream) {
        W2V_CHECK(w2v_arrow_open(&file->arrow, request->wanted, settings));
        file->has_numbers = w2v_arrow_has_numbers(&file->arrow, request->wanted);
        return w2v_ok();
    }
    w2v_span head;
    size_t size = strlen(W2V_PARQUET_MAGIC);
    W2V_CHECK(w2v_input_create_text(file->path, settings->encoding, nullptr, &file->input));
    W2V_CHECK(w2v_input_peek(file->input, size, &head));
    if (head.size >= size && memcmp(head.data, W2V_PARQUET_MAGIC, size) == 0)
        return w2v_input_is_plain_file(file->input)
                   ? w2v_parquet_open(&file->arrow, request->wanted, settings,
                                      request->decoding_threads, &file->parquet)
                   : W2V_BAD_DATA("%s is Parquet, which must be a file of its own, and not piped "
                                  "or compressed",
                                  w2v_input_name(file->input));
    if (!w2v_encoding_is_bytes(settings->encoding))
        W2V_CHECK(w2v_input_need_text(file->input, "pass --encoding utf-16"));
    W2V_CHECK(
        w2v_layout_find(file->input, request->wanted, settings, file->seeks_doubt, &file->start));
    file->lines = file->start.lines_skipped;
    file->is_plain = head.size > 0 && file->start.layout.syntax <= W2V_LINES;
    return w2v_ok();
}

/* What follows a stripe is another rank's, so its last line ends there. */
static w2v_status claim_stripe(w2v_source_file *file, w2v_block *block) {
    w2v_span text;
    W2V_CHECK(w2v_stripes_next(&file->stripes, file->input, &file->request->tokenizer, &text));
    block->bytes.used = block->frames.used = block->bytes_to_fill = 0;
    block->is_last = text.size == 0;
    W2V_CHECK(w2v_region_append(&block->bytes, text.data, text.size));
    bool ends_line = text.size == 0 || text.data[text.size - 1] == '\n';
    return w2v_region_append(&block->bytes, "\n", !ends_line);
}

/* A piece of a table goes by its first row, as its batches may differ from run to run. */
w2v_status w2v_file_claim(w2v_source_file *file, w2v_piece *piece) {
    if (!file->input && !file->arrow.stream) W2V_CHECK(open_file(file));
    bool is_table = file->arrow.stream;
    piece->number = is_table ? W2V_MAX(file->next_number, file->first_wanted) : file->next_number;
    piece->name = strcmp(file->path, "-") == 0 ? "standard input" : file->path;
    piece->unit = is_table ? "row" : "line";
    piece->has_rows = is_table || file->start.layout.syntax != W2V_PLAIN_TEXT ||
                      file->request->wanted != W2V_WANTS_WORDS;
    W2V_CHECK(is_table ? w2v_arrow_claim(&file->arrow, PIECE_BYTES, &piece->slice)
              : file->stripes.width && !piece->has_rows
                  ? claim_stripe(file, &piece->block)
                  : w2v_input_claim(file->input, PIECE_BYTES, &piece->block));
    file->next_number = is_table ? file->arrow.rows : file->next_number + 1;
    piece->was_read = file->next_number <= file->first_wanted;
    piece->is_last = is_table ? !piece->slice.batch : piece->block.is_last;
    return w2v_ok();
}

void w2v_file_close(w2v_source_file *file) {
    w2v_arrow_close(&file->arrow);
    w2v_parquet_destroy(file->parquet);
    w2v_input_destroy(file->input);
    w2v_region_free(&file->begun);
    file->parquet = nullptr;
    file->input = nullptr;
}

/* ---- Filling ---- */

static bool is_own_row(const w2v_source_file *file, uint64_t row) {
    return !file->stripes.width || w2v_owner_of_row(row, file->stripes.ranks) == file->stripes.next;
}

static w2v_status fill_from_slice(const w2v_source_file *file, w2v_piece *piece) {
    const w2v_arrow_slice *slice = &piece->slice;
    w2v_status status = w2v_ok();
    w2v_cells_clear(&piece->parser.cells, file->arrow.columns.count);
    for (int64_t row = slice->begin; row < slice->end && status.code == W2V_OK; row++) {
        uint64_t number = slice->first_row + (uint64_t)(row - slice->begin);
        if (number >= file->first_wanted && is_own_row(file, number))
            status = w2v_arrow_add_row(&file->arrow, slice, row, &piece->parser.cells);
    }
    w2v_arrow_release(slice->batch);
    return status;
}

static w2v_status pad(w2v_region *text) {
    W2V_CHECK(w2v_region_reserve(text, text->used + W2V_TEXT_PADDING));
    memset(text->data + text->used, 0, W2V_TEXT_PADDING);
    return w2v_ok();
}

/* Makes the piece start and end between words or records. It must be the piece's turn. A record
 * that spans many pieces is searched only each time that it has doubled. */
static w2v_status mend_edges(w2v_source_file *file, w2v_piece *piece) {
    w2v_region *text = &piece->block.bytes, *begun = &file->begun;
    if (begun->used > 0) {
        W2V_CHECK(w2v_region_append(begun, text->data, text->used));
        text->used = 0;
        if (!piece->is_last && begun->used < 2 * file->searched &&
            begun->used <= W2V_MAX_RECORD_BYTES)
            return pad(text);
        w2v_region whole = *begun;
        *begun = *text;
        *text = whole;
    }
    W2V_CHECK(pad(text));
    size_t end = piece->is_last ? text->used
                 : piece->has_rows
                     ? w2v_records_end(&file->start.layout, (w2v_text){text->data, text->used})
                     : w2v_tokenize_cut(&file->request->tokenizer, text->data, text->used);
    size_t rest = text->used - end;
    if (!piece->has_rows && rest > W2V_MAX_WORD_BYTES)
        return w2v_word_too_long(file->path, W2V_MAX_WORD_BYTES);
    if (piece->has_rows) file->lines += w2v_count_lines((w2v_text){text->data, end});
    if (rest > W2V_MAX_RECORD_BYTES) return w2v_record_too_long(piece->name, file->lines + 1);
    file->searched = piece->has_rows && rest > PIECE_BYTES ? rest : 0;
    W2V_CHECK(w2v_region_append(begun, text->data + end, rest));
    text->used = end;
    return pad(text);
}

static w2v_status parse_records(const w2v_source_file *file, w2v_piece *piece, uint64_t line) {
    const w2v_layout *layout = &file->start.layout;
    w2v_text rest = {piece->block.bytes.data, piece->block.bytes.used};
    w2v_cells_clear(&piece->parser.cells, layout->columns.count);
    while (rest.size > 0) {
        w2v_text record = {rest.text, w2v_record_end(layout, rest)};
        if (record.size == 0) record.size = rest.size;
        if (!w2v_is_skipped(layout, record) && is_own_row(file, line)) {
            w2v_status status = w2v_parse_record(&piece->parser, layout, record, line);
            if (status.code != W2V_OK) return w2v_at_line(piece->name, piece->unit, line, status);
        }
        line += layout->syntax == W2V_DELIMITED ? w2v_count_lines(record) : 1;
        rest = (w2v_text){rest.text + record.size, rest.size - record.size};
    }
    return w2v_ok();
}

w2v_status w2v_file_fill(w2v_source_file *file, w2v_piece *piece) {
    if (file->arrow.stream) return fill_from_slice(file, piece);
    w2v_status status = w2v_input_fill(file->input, &piece->block);
    w2v_counter_await(&file->turn, (uint32_t)piece->number);
    uint64_t line = file->lines + 1;
    if (status.code == W2V_OK) status = mend_edges(file, piece);
    w2v_counter_raise(&file->turn, 1);
    if (piece->was_read) piece->block.bytes.used = 0;
    return status.code == W2V_OK && piece->has_rows ? parse_records(file, piece, line) : status;
}
