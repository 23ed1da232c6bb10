#include "query/questions.h"

#include "base/input.h"
#include "base/strings.h"
#include "source/records.h"

#include <strings.h>

constexpr int MAX_TITLE_ROWS = 5;

typedef struct {
    w2v_input *input;
    w2v_folded folded;
    w2v_parser parser; /* has a row for each field of the line */
    w2v_layout layout;
    w2v_questions *questions;
    uint32_t section;
    size_t rows;     /* comments aside */
    bool has_header; /* with a rating's name, in the layout; only pairs may follow */

    /* The first rated pair decides these for the whole file. `rating` is 0 until then. */
    size_t first_word, rating;
    size_t named_rating;  /* the column that a header has named so; or 0 */
    size_t doubtful_line; /* a title that may be a pair without its rating; or 0 */
    char doubtful_delimiter;
} reader;

w2v_status w2v_question_key(const w2v_questions *questions, const char *word, w2v_folded *folded,
                            w2v_key *key) {
    if (!questions->keeps_case) W2V_CHECK(w2v_fold(folded, W2V_CASELESS, word, strlen(word)));
    *key = questions->keeps_case ? w2v_key_of(word, strlen(word))
                                 : w2v_key_of(folded->text, folded->size);
    return w2v_ok();
}

static size_t field_count(const reader *r) { return r->parser.cells.rows; }
static w2v_text field(const reader *r, size_t place) {
    return place < field_count(r) ? w2v_cell_text(&r->parser.cells, place, 0) : (w2v_text){"\n"};
}

static bool is_number(const reader *r, size_t place) {
    return w2v_parse_decimal(field(r, place), &(double){});
}
static bool starts_with_digit(const reader *r, size_t place) {
    return (unsigned)(*field(r, place).text - '0') < 10;
}

/* A delimiter of NUL stands for spaces. A quote that is never closed is part of its word. */
static w2v_status split(reader *r, w2v_text line, char delimiter) {
    w2v_status status = w2v_ok();
    for (int tries = 0; tries < 2; tries++) {
        r->layout = (w2v_layout){delimiter ? W2V_DELIMITED : W2V_SPACED, delimiter,
                                 .plain_quotes = tries > 0};
        w2v_cells_clear(&r->parser.cells, 1);
        if ((status = w2v_parse_record(&r->parser, &r->layout, line, 0)).code == W2V_OK) break;
    }
    while (field_count(r) > 0 && field(r, field_count(r) - 1).size == 0) r->parser.cells.rows--;
    return status;
}

static w2v_status split_in_any_way(reader *r, w2v_text line) {
    for (const char *delimiter = "\t;,"; *delimiter; delimiter++) {
        if (!strchr(line.text, *delimiter)) continue;
        W2V_CHECK(split(r, line, *delimiter));
        if (field_count(r) > 2 || !strchr(line.text, ' ')) return w2v_ok();
    }
    return split(r, line, '\0');
}

static w2v_status add_question(reader *r, size_t first, double rating) {
    w2v_questions *questions = r->questions;
    w2v_question question = {.section = r->section, .rating = rating};
    for (size_t i = 0; i < (questions->analogies ? 4U : 2U); i++) {
        w2v_text word = field(r, first + i);
        w2v_key key;
        ((char *)word.text)[word.size] = '\0';
        W2V_CHECK(w2v_question_key(questions, word.text, &r->folded, &key));
        W2V_CHECK(w2v_vocab_add(&questions->words, &key, 1, &question.words[i]));
    }
    W2V_CHECK(w2v_grow((void *)&questions->items, &questions->capacity, questions->count + 1,
                       sizeof question));
    questions->items[questions->count++] = question;
    return w2v_ok();
}

static w2v_status expected(const reader *r, size_t line, const char *what) {
    return W2V_BAD_DATA("%s, line %zu: expected %s", w2v_input_name(r->input), line, what);
}

/* ---- Rated pairs ---- */

static w2v_status add_pair(reader *r) {
    double rating;
    bool is_whole = field(r, r->first_word).size > 0 && field(r, r->first_word + 1).size > 0 &&
                    (r->layout.delimiter || field_count(r) == 3);
    if (is_whole && w2v_parse_decimal(field(r, r->rating), &rating))
        return add_question(r, r->first_word, rating);
    return expected(r, w2v_input_line_number(r->input), "two words and a rating");
}

static bool mentions(w2v_text text, const char *const *words) {
    for (size_t at = 0; at < text.size; at++)
        for (const char *const *word = words; *word; word++)
            if (strncasecmp(text.text + at, *word, strlen(*word)) == 0) return true;
    return false;
}

/* The first column whose name speaks of a rating; or 0. */
static size_t find_named_rating(const reader *r) {
    static const char *const ratings[] = {"score", "sim",  "rating", "relat", "human",
                                          "mean",  "gold", "value",  "label", nullptr};
    for (size_t place = 2 + (field(r, 0).size == 0); place < field_count(r); place++)
        if (mentions(field(r, place), ratings)) return place;
    return 0;
}

/* As in `word1 word2 ...`, or `a b score`. */
static bool is_header(const reader *r) {
    size_t first = field(r, 0).size == 0;
    w2v_text a = field(r, first), b = field(r, first + 1);
    if (is_number(r, first + 2)) return false;
    return find_named_rating(r) ||
           (a.size > 1 && a.size == b.size && memcmp(a.text, b.text, a.size - 1) == 0 &&
            strchr("1aA", a.text[a.size - 1]));
}

/* SimLex-999 and WordSim-353 come with more columns, of which the first number is the rating. A row
 * may start with its own number. Gives 0 for what is no pair. */
static size_t find_rating(reader *r) {
    bool is_wide = field_count(r) > 3;
    r->first_word = is_wide && is_number(r, 0) && !is_number(r, 1) && !is_number(r, 2);
    if (is_header(r) || (is_wide && (!r->layout.delimiter || is_number(r, r->first_word))))
        return 0;
    if (r->named_rating >= r->first_word + 2 && is_number(r, r->named_rating))
        return r->named_rating;
    for (size_t place = r->first_word + 2; place < field_count(r); place++)
        if (is_number(r, place) || (!is_wide && starts_with_digit(r, place)) ||
            w2v_means_missing(field(r, place)))
            return place;
    return 0;
}

static w2v_status start_pairs(reader *r) {
    r->questions->analogies = false;
    r->questions->count = 0; /* any analogies were titles */
    if (r->doubtful_line && r->doubtful_delimiter == r->layout.delimiter)
        return expected(r, r->doubtful_line, "two words and a rating, or a header");
    return add_pair(r);
}

/* ---- Rows ---- */

static w2v_status start_section(reader *r, const char *name) {
    w2v_questions *questions = r->questions;
    /* A title of four words looks like an analogy until the first section starts. */
    if (questions->sections.size == 0 && r->rows <= MAX_TITLE_ROWS) questions->count = 0;
    w2v_key key = w2v_key_of(name, strlen(name));
    return w2v_vocab_add(&questions->sections, &key, 1, &r->section);
}

static w2v_status read_row(reader *r, char *line) {
    w2v_questions *questions = r->questions;
    w2v_text text = {line, strlen(line)};
    size_t number = w2v_input_line_number(r->input);
    if (r->rating) {
        W2V_CHECK(split(r, text, r->layout.delimiter));
        return add_pair(r);
    }
    if (line[0] == ':' && !strchr(line, '\t')) return start_section(r, w2v_trim(line + 1));
    W2V_CHECK(r->has_header && strchr(line, r->layout.delimiter)
                  ? split(r, text, r->layout.delimiter)
                  : split_in_any_way(r, text));
    bool early = ++r->rows <= MAX_TITLE_ROWS + 1 && questions->sections.size == 0;
    if (early && (questions->count < 2 || field_count(r) == 3) && (r->rating = find_rating(r)))
        return start_pairs(r);
    if (r->has_header && early && !is_header(r))
        return expected(r, number, "two words and a rating");
    r->has_header = early && r->layout.delimiter && field_count(r) == 3 && is_header(r);
    r->named_rating = r->layout.delimiter ? find_named_rating(r) : 0;
    bool ends_in_rating =
        starts_with_digit(r, 3) && !starts_with_digit(r, 2) && !starts_with_digit(r, 1);
    if (field_count(r) == 4 && !ends_in_rating) {
        questions->analogies = true;
        return add_question(r, 0, 0);
    }
    if (!early || (field_count(r) == 4 && ends_in_rating) || questions->count > (r->rows == 2))
        return expected(r, number,
                        questions->count > 0
                            ? "four words"
                            : "an analogy of four words, or two words and a rating");
    questions->count = 0;
    if (field_count(r) < 2 || field_count(r) > 3 || is_header(r) || r->doubtful_line)
        return w2v_ok();
    r->doubtful_line = number;
    r->doubtful_delimiter = r->layout.delimiter;
    return w2v_ok();
}

w2v_status w2v_questions_read(const char *path, w2v_questions *out) {
    reader r = {.questions = out, .section = W2V_NO_WORD};
    w2v_status status = w2v_input_create_text(path, nullptr, "save it as UTF-8", &r.input);
    while (status.code == W2V_OK) {
        w2v_span line;
        W2V_TRY(w2v_input_line(r.input, &line));
        if (!line.data) break;
        char *text = w2v_trim(line.data);
        if (*text != '#' && text[strspn(text, ",; \t")])
            status = read_row(&r, line.data + strspn(line.data, " "));
    }
    if (status.code == W2V_OK && out->count == 0)
        status = W2V_BAD_DATA("%s has no analogies and no rated pairs", path);
done:
    w2v_parser_free(&r.parser);
    w2v_folded_free(&r.folded);
    w2v_input_destroy(r.input);
    return status;
}

void w2v_questions_free(w2v_questions *questions) {
    free(questions->items);
    w2v_vocab_free(&questions->sections);
    w2v_vocab_free(&questions->words);
}
