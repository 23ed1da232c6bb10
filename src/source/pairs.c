#include "source/pairs.h"

#include "base/ranks.h"
#include "base/strings.h"

#include <stdio.h>

constexpr uint32_t HAS_OPEN_DATE = 1U << 31; /* marks `second` while a pair is stored */
constexpr double LIGHTEST = 1e-30;
constexpr double HEAVIEST = 1e30;

typedef struct {
    w2v_key names[2];
    w2v_moment value;
    uint64_t line;
} parsed_row;

typedef struct {
    w2v_pairs *pairs;
    bool are_edges;
    w2v_region numbered;
} reading;

static bool is_weight(double value) {
    return value == 0 || (value >= LIGHTEST && value <= HEAVIEST);
}

static w2v_status parse_weight(w2v_text text, w2v_moment *out) {
    double weight = 1;
    char copy[40], shown[4 * sizeof copy];
    if (w2v_parse_decimal(text, &weight) && is_weight(weight)) {
        out->value = weight;
        return w2v_ok();
    }
    if (text.size == 0) return W2V_BAD_DATA("the weight is missing");
    snprintf(copy, sizeof copy, "%.*s", (int)W2V_MIN(text.size, sizeof copy), text.text);
    return W2V_BAD_DATA(
        "a weight must be 0, or a number from %g to %g, and this is %s'%s'%s", LIGHTEST, HEAVIEST,
        weight < 0 ? "negative: " : "", w2v_escape(copy, shown, sizeof shown),
        *copy == '{' ? "; give NetworkX's write_edgelist data=False or data=['weight']" : "");
}

/* pandas writes the ID 7 as 7.0 if another in its column is missing. */
static w2v_text name_at(const w2v_cells *cells, size_t row, size_t column) {
    w2v_text name = w2v_cell_text(cells, row, column);
    if (name.size > 2 && name.text[name.size - 2] == '.' && name.text[name.size - 1] == '0' &&
        strspn(name.text, "0123456789") == name.size - 2)
        name.size -= 2;
    return name;
}

/* `is_kept` is false for a row that is to be skipped. */
static w2v_status parse_row(const w2v_cells *cells, size_t row, bool are_edges, parsed_row *out,
                            bool *is_kept) {
    for (size_t column = 0; column < cells->columns; column++)
        if (w2v_cell_at(cells, row, column)->is_list)
            return W2V_BAD_DATA("expected a single value, and found a list");
    w2v_text first = name_at(cells, row, 0), second = name_at(cells, row, 1);
    *is_kept = first.size > 0 && second.size > 0 && (are_edges || !w2v_means_missing(first));
    if (!*is_kept)
        return are_edges && first.size + second.size > 0
                   ? W2V_BAD_DATA("the %s is missing", first.size ? "target" : "source")
                   : w2v_ok();
    if (W2V_MAX(first.size, second.size) > W2V_MAX_WORD_BYTES ||
        memchr(first.text, '\0', first.size) || memchr(second.text, '\0', second.size))
        return W2V_BAD_DATA("a name holds a NUL, or more than %d bytes", W2V_MAX_WORD_BYTES);
    *out = (parsed_row){
        {w2v_key_padded(first.text, first.size), w2v_key_padded(second.text, second.size)},
        {1},
        cells->lines[row]};
    if (cells->columns < 3) return w2v_ok();
    return (are_edges ? parse_weight : w2v_moment_parse)(w2v_cell_text(cells, row, 2), &out->value);
}

static w2v_status parse_piece(void *context, w2v_piece *piece, w2v_region *results) {
    const w2v_cells *cells = &piece->parser.cells;
    W2V_CHECK(w2v_region_reserve(results, cells->rows * sizeof(parsed_row)));
    for (size_t row = 0; row < cells->rows; row++) {
        bool is_kept;
        w2v_status status = parse_row(cells, row, ((reading *)context)->are_edges,
                                      (parsed_row *)(results->data + results->used), &is_kept);
        if (status.code != W2V_OK)
            return w2v_at_line(piece->name, piece->unit, cells->lines[row], status);
        results->used += is_kept * sizeof(parsed_row);
    }
    return w2v_ok();
}

/* A look-up goes to a slot and then to its word, so each of those is fetched some rows ahead. */
W2V_PREFETCHES void look_ahead(const w2v_vocab *names, const parsed_row *row, const parsed_row *end,
                               int side) {
    constexpr int TO_WORD = 8;
    constexpr int TO_SLOT = 16;
    if (end - row <= TO_SLOT || names->size == 0) return;
    w2v_vocab_prefetch(names, &row[TO_SLOT].names[side]);
    uint32_t id =
        ((const w2v_slot *)names->slots.data)[row[TO_WORD].names[side].hash & names->mask].id;
    if (row[TO_WORD].names[side].size > sizeof(uint64_t)) __builtin_prefetch(names->tails + id);
    __builtin_prefetch(names->counts + id, 1);
}

static w2v_status number_piece(void *context, const w2v_piece *piece, const w2v_region *results) {
    reading *r = context;
    w2v_pairs *pairs = r->pairs;
    size_t count = results->used / sizeof(parsed_row);
    const parsed_row *rows = (const parsed_row *)results->data;
    W2V_CHECK(w2v_region_reserve(&r->numbered, count * sizeof(w2v_pair)));
    w2v_pair *out = (w2v_pair *)r->numbered.data;
    for (size_t i = 0; i < count; i++) {
        for (int side = 0; side < 2; side++) {
            w2v_vocab *names = &pairs->names[r->are_edges ? 0 : side];
            look_ahead(names, rows + i, rows + count, side);
            W2V_CHECK(w2v_vocab_add(names, &rows[i].names[side], 1,
                                    side ? &out[i].second : &out[i].first));
        }
        out[i].value = (double)rows[i].value.value;
        if (r->are_edges) continue;
        w2v_status status = w2v_timeline_add(&pairs->timeline, rows[i].value, &out[i].value);
        if (status.code != W2V_OK)
            return w2v_at_line(piece->name, piece->unit, rows[i].line, status);
        if (rows[i].value.kind == W2V_EITHER_FIRST) out[i].second |= HAS_OPEN_DATE;
    }
    pairs->count += count;
    pairs->skipped += piece->parser.cells.rows - count;
    return w2v_store_append(&pairs->stored, out, count * sizeof *out);
}

w2v_status w2v_pairs_read(w2v_pieces *pieces, w2v_wanted wanted, const w2v_settings *settings,
                          const w2v_monitor *monitor, w2v_pairs *out) {
    reading r = {out, wanted == W2V_WANTS_EDGES};
    out->stored.most_in_memory = w2v_memory_budget_for(settings) / 8;
    w2v_status status =
        w2v_pieces_scan(pieces, (w2v_row_steps){parse_piece, number_piece, &r}, monitor);
    w2v_region_free(&r.numbered);
    return status.code == W2V_OK ? w2v_timeline_check(&out->timeline, settings->order) : status;
}

w2v_status w2v_pairs_from_tokens(const w2v_tokens *tokens, const double *weights, w2v_pairs *out) {
    out->stored.most_in_memory = UINT64_MAX;
    for (size_t i = 0; i < tokens->word_count; i++) {
        W2V_CHECK(w2v_vocab_add_text(out->names, tokens->words[i], strlen(tokens->words[i]), 0));
        if (out->names->size == i)
            return W2V_BAD_USAGE("the node '%.99s' is there twice", tokens->words[i]);
    }
    for (const uint32_t *ids = tokens->ids, *end = ids + tokens->id_count; ids < end;
         ids += 3, out->count++) {
        if (end - ids < 3 || W2V_MAX(ids[0], ids[1]) >= tokens->word_count ||
            ids[2] != W2V_END_OF_LINE)
            return W2V_BAD_USAGE("edge %llu is not a pair of nodes",
                                 (unsigned long long)out->count);
        w2v_pair pair = {ids[0], ids[1], weights ? weights[out->count] : 1};
        if (!is_weight(pair.value))
            return W2V_BAD_DATA(
                "edge %llu has the weight %g, which is negative, missing or out of range",
                (unsigned long long)out->count, pair.value);
        W2V_CHECK(w2v_store_append(&out->stored, &pair, sizeof pair));
    }
    return w2v_ok();
}

void w2v_pairs_free(w2v_pairs *pairs) {
    for (int side = 0; side < 2; side++) w2v_vocab_free(&pairs->names[side]);
    w2v_store_free(&pairs->stored);
}

w2v_status w2v_pairs_load(const w2v_pairs *pairs, uint64_t first, w2v_pair *out, size_t *count) {
    *count = W2V_MIN(pairs->count - first, (uint64_t)W2V_PAIRS_AT_ONCE);
    W2V_CHECK(w2v_store_read(&pairs->stored, first * sizeof *out, out, *count * sizeof *out));
    for (w2v_pair *pair = out; pairs->timeline.has[W2V_EITHER_FIRST] && pair < out + *count;
         pair++) {
        if (pair->second & HAS_OPEN_DATE)
            pair->value = w2v_timeline_settle(&pairs->timeline, pair->value);
        pair->second &= ~HAS_OPEN_DATE;
    }
    return w2v_ok();
}
