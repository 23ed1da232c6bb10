/* Reading Matrix Market files: a banner, comments, the sizes, and then an entry on each line. */
#include "model/market.h"
#include "base/decimal.h"
#include "base/settings.h"
#include "base/strings.h"
#include "model/rows.h"

#include <stdio.h>
#include <strings.h>

typedef struct {
    w2v_input *input;
    w2v_sparse *matrix;
    bool array, pattern;
    float mirror; /* what an entry is multiplied by across the diagonal; 0 for a general matrix */
    uint64_t entries;
    w2v_region row_of;
    size_t count;
} reader;

static bool matches(w2v_span head) {
    return head.size > strlen(W2V_MARKET_BANNER) &&
           strncasecmp(head.data, W2V_MARKET_BANNER, strlen(W2V_MARKET_BANNER)) == 0;
}

static w2v_status expected(const reader *r, const char *what) {
    return W2V_BAD_DATA("%s, line %zu: expected %s", w2v_input_name(r->input),
                        w2v_input_line_number(r->input), what);
}

static bool is(const char *word, const char *name) { return strcasecmp(word, name) == 0; }

static w2v_status read_banner(reader *r) {
    w2v_span line;
    char *words[6];
    bool delimited;
    W2V_CHECK(w2v_input_line(r->input, &line));
    if (w2v_split_fields(line.data, SIZE_MAX, words, 6, &delimited) == 5 &&
        is(words[1], "matrix")) {
        r->array = is(words[2], "array");
        r->pattern = is(words[3], "pattern") && !r->array;
        r->mirror = (float)(is(words[4], "symmetric") - is(words[4], "skew-symmetric"));
        if ((r->array || is(words[2], "coordinate")) &&
            (r->mirror != 0 || is(words[4], "general")) &&
            (r->pattern || is(words[3], "real") || is(words[3], "double") ||
             strcasestr(words[3], "integer")))
            return w2v_ok();
    }
    return expected(r, "`" W2V_MARKET_BANNER " matrix`, coordinate or array, real, integer or "
                       "pattern, and general, symmetric or skew-symmetric");
}

static bool take_whole(char **text, uint64_t low, uint64_t high, uint64_t *value) {
    char *at = *text;
    while (w2v_is_blank(*at)) at++;
    const char *first = at;
    for (*value = 0; (unsigned)(*at - '0') < 10 && at - first < 19; at++)
        *value = *value * 10 + (uint64_t)(*at - '0');
    *text = at;
    return at > first && (!*at || w2v_is_blank(*at)) && *value >= low && *value <= high;
}

static w2v_status read_sizes(reader *r, w2v_model *model) {
    w2v_span line;
    for (;;) {
        W2V_CHECK(w2v_input_line(r->input, &line));
        if (!line.data || *(line.data = w2v_trim(line.data)) != '%') break;
        if (!model->recorded &&
            strncmp(line.data, W2V_MARKET_SETTINGS, strlen(W2V_MARKET_SETTINGS)) == 0)
            model->recorded = json_loads(line.data + strlen(W2V_MARKET_SETTINGS), 0, nullptr);
    }
    if (w2v_settings_from_json(&model->settings, model->recorded).code != W2V_OK)
        return W2V_BAD_DATA("%s: the comment with its settings is damaged",
                            w2v_input_name(r->input));
    uint64_t rows, columns;
    if (!line.data || !take_whole(&line.data, 1, W2V_MAX_VOCAB, &rows) ||
        !take_whole(&line.data, 1, W2V_MAX_VOCAB, &columns) ||
        (!r->array && !take_whole(&line.data, 0, UINT64_MAX, &r->entries)) || *line.data)
        return expected(r, r->array
                               ? "the numbers of rows and columns, up to 2^30"
                               : "the numbers of rows and columns, up to 2^30, and of entries");
    if (r->mirror != 0 && rows != columns)
        return expected(r, "as many rows as columns, by the symmetry");
    if (r->array)
        r->entries =
            r->mirror == 0 ? rows * columns : rows * (r->mirror > 0 ? rows + 1 : rows - 1) / 2;
    /* Memory must follow what a file holds, and not what it claims. */
    if (W2V_MAX(rows, columns) / 16 > W2V_MAX(r->entries, (uint64_t)1 << 16))
        return expected(r, "at most 16 rows and columns for each entry, in so large a matrix");
    *r->matrix = (w2v_sparse){rows, columns};
    return w2v_ok();
}

static w2v_status add_entry(reader *r, uint64_t row, uint64_t column, float value) {
    w2v_region *entries = &r->matrix->entries;
    if (!entries->data || !r->row_of.data || r->count % 1024 == 0) {
        W2V_CHECK(w2v_region_reserve(entries, (r->count + 1024) * sizeof(w2v_sparse_entry)));
        W2V_CHECK(w2v_region_reserve(&r->row_of, (r->count + 1024) * sizeof(uint32_t)));
    }
    ((w2v_sparse_entry *)entries->data)[r->count] = (w2v_sparse_entry){(uint32_t)column - 1, value};
    ((uint32_t *)r->row_of.data)[r->count++] = (uint32_t)row - 1;
    return w2v_ok();
}

/* An array lists its columns in turn; with symmetry, only from the diagonal down. */
static uint64_t first_row_of(const reader *r, uint64_t column) {
    return r->mirror == 0 ? 1 : column + (r->mirror < 0);
}

static w2v_status read_entries(reader *r) {
    uint64_t rows = r->matrix->rows, column = 1, row = first_row_of(r, column);
    for (uint64_t done = 0;; done++) {
        w2v_span line;
        do W2V_CHECK(w2v_input_line(r->input, &line));
        while (line.data && *line.data == '%');
        if (!line.data && done == r->entries) return w2v_ok();
        if (!line.data || done == r->entries)
            return W2V_BAD_DATA(
                "%s %s the %llu entries that its header says", w2v_input_name(r->input),
                line.data ? "has more than" : "is cut short of", (unsigned long long)r->entries);

        char *at = line.data, *end = at;
        if (!r->array &&
            (!take_whole(&at, 1, rows, &row) || !take_whole(&at, 1, r->matrix->columns, &column)))
            return expected(r, "a row and a column, counted from 1 and within the sizes");
        while (w2v_is_blank(*at)) at++;
        float value = r->pattern ? 1 : w2v_parse_float(at, &end);
        if (r->pattern ? *at : end == at || *end || !isfinite(value))
            return expected(r, r->pattern ? "no value, in a pattern" : "one finite value");
        if (value != 0) W2V_CHECK(add_entry(r, row, column, value));
        if (value != 0 && r->mirror != 0 && row != column)
            W2V_CHECK(add_entry(r, column, row, r->mirror * value));
        if (r->array && ++row > rows) row = first_row_of(r, ++column);
    }
}

/* Without a list of words, rows are named by their numbers. */
static w2v_status name_rows(const w2v_vector_file *source, w2v_model *model) {
    size_t rows = model->sparse.rows = W2V_MIN(model->sparse.rows, source->limit);
    for (size_t row = 0; row < rows; row++) {
        char number[24];
        w2v_span word = {number, (size_t)sprintf(number, "%zu", row + 1)};
        if (source->companion) W2V_CHECK(w2v_companion_next(source->companion, &word));
        W2V_CHECK(w2v_vocab_add_text(&model->vocab, word.data, word.size, 0));
        if (model->vocab.size == row)
            return W2V_BAD_DATA("%s, line %zu: the word is listed twice",
                                w2v_input_name(source->companion),
                                w2v_input_line_number(source->companion));
    }
    return source->companion && rows < source->limit ? w2v_companion_end(source->companion)
                                                     : w2v_ok();
}

static w2v_status read_matrix(const w2v_vector_file *source, w2v_model *model) {
    reader r = {source->input, &model->sparse};
    w2v_status status;
    W2V_TRY(read_banner(&r));
    W2V_TRY(read_sizes(&r, model));
    W2V_TRY(read_entries(&r));
    W2V_TRY(w2v_sparse_assemble(r.matrix, (const uint32_t *)r.row_of.data, r.count));
    model->dim = (int)r.matrix->columns;
    status = name_rows(source, model);
done:
    w2v_region_free(&r.row_of);
    return status;
}

const w2v_format w2v_format_market = {
    "Matrix Market", {".mtx"},        matches,      read_matrix,
    nullptr,         w2v_fits_a_line, ".words.txt", W2V_COMPANION_OPTIONAL};
