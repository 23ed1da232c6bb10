#include "query/questions.h"

#include "base/input.h"
#include "base/strings.h"

enum { MAX_FIELDS = 8, MAX_TITLE_ROWS = 5 };

/* FAULTY has a number where a title would not; TRIPLE could be a header or a broken row. */
typedef enum { TITLE, TRIPLE, FAULTY, PAIR, ANALOGY } row_kind;

typedef struct {
    w2v_input *input;
    w2v_folded folded;
    w2v_questions *questions;
    uint32_t section;
    size_t rows; /* comments aside */
    int triples;
} reader;

static bool is_numeric(const char *field) { return *field >= '0' && *field <= '9'; }

/* What programs write for a number that they lack. */
static bool is_missing(const char *field) {
    const char *const names[] = {"nan", "na", "n/a", "null", "none", "inf", "infinity"};
    for (size_t i = 0; i < W2V_COUNT(names); i++)
        if (strcasecmp(field, names[i]) == 0) return true;
    return *field == '#' && field[1] >= 'A' && field[1] <= 'Z';
}

static row_kind split_row(char *line, bool analogies, char *fields[MAX_FIELDS], double *rating) {
    bool delimited;
    int count = w2v_split_fields(line, 3, fields, MAX_FIELDS, &delimited);
    if (count == 3 && strchr(fields[2], ',')) *strchr(fields[2], ',') = '.'; /* a decimal comma */
    if (count == 3 && w2v_parse_real(fields[2], rating)) return PAIR;
    if (count == 3) return is_numeric(fields[2]) || is_missing(fields[2]) ? FAULTY : TRIPLE;
    /* SimLex-999 and WordSim-353 come with more columns, of which the first number
     * is the rating. */
    for (int i = 2; i < count && !analogies && !is_numeric(fields[0]) && delimited; i++)
        if (w2v_parse_real(fields[i], rating)) return PAIR;
    if (count != 4) return TITLE;
    return is_numeric(fields[3]) && !is_numeric(fields[2]) && !is_numeric(fields[1]) ? FAULTY
                                                                                     : ANALOGY;
}

w2v_status w2v_question_key(const w2v_questions *questions, const char *word, w2v_folded *folded,
                            w2v_key *key) {
    if (!questions->keeps_case) W2V_CHECK(w2v_fold_case(folded, word, strlen(word)));
    *key = questions->keeps_case ? w2v_key_of(word, strlen(word))
                                 : w2v_key_of(folded->text, folded->size);
    return w2v_ok();
}

static w2v_status add_question(reader *r, char *const *fields, double rating) {
    w2v_questions *questions = r->questions;
    w2v_question question = {.section = r->section, .rating = rating};
    for (int i = 0; i < (questions->analogies ? 4 : 2); i++) {
        w2v_key key;
        W2V_CHECK(w2v_question_key(questions, fields[i], &r->folded, &key));
        W2V_CHECK(w2v_vocab_add(&questions->words, &key, 1, &question.words[i]));
    }
    W2V_CHECK(w2v_grow((void *)&questions->items, &questions->capacity, questions->count + 1,
                       sizeof question));
    questions->items[questions->count++] = question;
    return w2v_ok();
}

static w2v_status start_section(reader *r, const char *name) {
    w2v_questions *questions = r->questions;
    /* A title of four words looks like an analogy until the first section starts. */
    if (questions->sections.size == 0 && r->rows <= MAX_TITLE_ROWS) questions->count = 0;
    w2v_key key = w2v_key_of(name, strlen(name));
    return w2v_vocab_add(&questions->sections, &key, 1, &r->section);
}

static w2v_status read_row(reader *r, char *line) {
    w2v_questions *questions = r->questions;
    if (line[0] == ':' && !strchr(line, '\t')) return start_section(r, w2v_trim(line + 1));
    char *fields[MAX_FIELDS];
    double rating = 0;
    row_kind kind = split_row(
        line, questions->sections.size > 0 || (questions->analogies && questions->count > 1),
        fields, &rating);
    bool early = ++r->rows <= MAX_TITLE_ROWS && questions->sections.size == 0;
    if (early && kind == PAIR && questions->analogies) questions->count = 0; /* those were titles */
    if (questions->count == 0 && kind >= PAIR) questions->analogies = kind == ANALOGY;
    if (kind == (questions->analogies ? ANALOGY : PAIR)) return add_question(r, fields, rating);
    r->triples += kind == TRIPLE;
    bool could_be_title = kind != FAULTY && r->triples <= 1;
    if (early && could_be_title &&
        (questions->count == 0 ||
         (questions->analogies && questions->count == 1 && r->rows == 2))) {
        questions->count = 0;
        return w2v_ok();
    }
    return W2V_BAD_DATA(
        "%s, line %zu: expected %s", w2v_input_name(r->input), w2v_input_line_number(r->input),
        questions->count == 0  ? "an analogy of four words, or two words and a rating"
        : questions->analogies ? "four words"
                               : "two words and a rating");
}

w2v_status w2v_questions_read(const char *path, w2v_questions *out) {
    reader r = {.questions = out, .section = W2V_NO_WORD};
    w2v_status status = w2v_input_create_text(path, NULL, "save it as UTF-8", &r.input);
    while (status.code == W2V_OK) {
        w2v_span line;
        W2V_TRY(w2v_input_line(r.input, &line));
        if (!line.data) break;
        char *text = w2v_trim(line.data);
        if (*text != '#' && text[strspn(text, ",; \t")]) status = read_row(&r, text);
    }
    if (status.code == W2V_OK && out->count == 0)
        status = W2V_BAD_DATA("%s has no analogies and no rated pairs", path);
done:
    w2v_folded_free(&r.folded);
    w2v_input_destroy(r.input);
    return status;
}

void w2v_questions_free(w2v_questions *questions) {
    free(questions->items);
    w2v_vocab_free(&questions->sections);
    w2v_vocab_free(&questions->words);
}
