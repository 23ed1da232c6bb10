/* The nearest command: one query, many, or a prompt. */
#include "base/decimal.h"
#include "cli/print.h"
#include "cli/vectors.h"

#include <editline/readline.h>
#include <locale.h>
#include <unistd.h>

typedef struct {
    w2v_arguments common;
    w2v_list minus;
    const char *vector, *queries, *candidates;
    bool all;
} own_arguments;

/* clang-format off */
static const w2v_option nearest_options[] = {
    {W2V_OWN_ARGUMENT("minus", LIST, minus), "WORD", .help = "subtract this word; may be repeated"},
    {W2V_OWN_ARGUMENT("vector", TEXT, vector), "\"X Y ...\"", .help = "add this vector, as it is"},
    {W2V_OWN_ARGUMENT("queries", TEXT, queries), "FILE",
     .help = "ask for each line's word: `query word cosine`"},
    {W2V_OWN_ARGUMENT("all", FLAG, all), .help = "ask for every word: `query word cosine`"},
    {W2V_OWN_ARGUMENT("candidates", TEXT, candidates), "FILE",
     .help = "answer only with these words, one on each line"},
    {},
};
/* clang-format on */

/* Brackets and commas are let through, as NumPy and JSON print them. */
static w2v_status parse_vector(const char *text, int dim, float *vector) {
    const char *between = " \t\r\n,[]()";
    int count = 0;
    for (char *end; *(text += strspn(text, between)); text = end, count++) {
        float value = w2v_parse_float(text, &end);
        if (end == text || !strchr(between, *end) || !isfinite(value))
            return W2V_BAD_USAGE("--vector takes finite numbers, not '%.*s'",
                                 (int)strcspn(text, between), text);
        if (count < dim) vector[count] = value;
    }
    return count == dim
               ? w2v_ok()
               : W2V_BAD_USAGE("--vector has %d values, and the vectors have %d", count, dim);
}

static w2v_status answer_one(const w2v_arguments *arguments, const w2v_model *model) {
    w2v_status status = w2v_ok();
    float *vector =
        OWN(arguments)->vector ? w2v_alloc(&status, w2v_model_dim(model), sizeof *vector) : nullptr;
    if (vector) status = parse_vector(OWN(arguments)->vector, w2v_model_dim(model), vector);
    w2v_query query = {arguments->words.items + 1, arguments->words.count - 1,
                       OWN(arguments)->minus.items, OWN(arguments)->minus.count, vector};
    if (status.code == W2V_OK) status = w2v_print_nearest(arguments, model, &query, "cosine");
    free(vector);
    return status;
}

static void print_pair(const w2v_arguments *arguments, const w2v_model *model, size_t query,
                       w2v_match match, size_t *printed) {
    const char *words[] = {w2v_model_word(model, query), w2v_model_word(model, match.row)};
    if (arguments->json)
        w2v_print_element(w2v_pair_json(words[0], words[1], match.score), printed);
    else
        w2v_print_pair(words[0], words[1], match.score);
}

static w2v_status answer_rows(const w2v_arguments *arguments, const w2v_model *model,
                              const w2v_row_list *queries) {
    size_t k = W2V_MIN((size_t)arguments->k, w2v_model_size(model)), printed = 0;
    size_t batch =
        W2V_CLAMP((16 << 20) / (4 * k + w2v_model_dim(model)), 1, W2V_MAX(queries->count, 1));
    w2v_status status = w2v_ok();
    w2v_match *matches = w2v_alloc(&status, batch * k, sizeof *matches);
    W2V_TRY(status);
    for (size_t first = 0; first < queries->count && !ferror(stdout); first += batch) {
        size_t count = W2V_MIN(batch, queries->count - first);
        W2V_TRY(w2v_nearest_rows(model, queries->rows + first, count, k, matches));
        for (size_t i = 0; i < count * k; i++)
            if (matches[i].row != SIZE_MAX)
                print_pair(arguments, model, queries->rows[first + i / k], matches[i], &printed);
    }
    if (arguments->json) w2v_print_element(nullptr, &printed);
done:
    free(matches);
    return status;
}

static w2v_status answer_many(const w2v_arguments *arguments, const w2v_model *model) {
    w2v_row_list queries = {};
    w2v_status status =
        OWN(arguments)->queries
            ? w2v_read_listed_rows(arguments, model, OWN(arguments)->queries, &queries)
            : w2v_ok();
    for (size_t row = 0;
         OWN(arguments)->all && row < w2v_model_size(model) && status.code == W2V_OK; row++) {
        if (w2v_model_has_direction(model, row))
            status = w2v_row_list_add(&queries, row);
        else
            w2v_report_skipped(arguments, w2v_model_word(model, row));
    }
    if (status.code == W2V_OK) status = answer_rows(arguments, model, &queries);
    free(queries.rows);
    return status;
}

static w2v_status answer_line(const w2v_arguments *arguments, const w2v_model *model, char *line) {
    constexpr int MOST_WORDS = 64;
    const char *plus[MOST_WORDS], *minus[MOST_WORDS];
    w2v_query query = {plus, 0, minus, 0};
    bool subtract = false;
    /* The line may be one item with spaces. */
    size_t row;
    W2V_CHECK(w2v_model_look_up(model, line, &row));
    bool whole = row < w2v_model_size(model) && strcmp(w2v_model_word(model, row), line) == 0;
    for (const char *word; query.plus_count + query.minus_count < MOST_WORDS &&
                           (word = strsep(&line, whole ? "" : " \t"));) {
        if (!whole && (*word == '-' || *word == '+')) subtract = *word++ == '-';
        if (!*word) continue;
        *(subtract ? &minus[query.minus_count++] : &plus[query.plus_count++]) = word;
        subtract = false;
    }
    return query.plus_count + query.minus_count
               ? w2v_print_nearest(arguments, model, &query, "cosine")
               : w2v_ok();
}

static w2v_status prompt(const w2v_arguments *arguments, const w2v_model *model) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* libedit drops what the locale lacks */
    rl_outstream = stderr;
    fputs("Type a word, or a sum such as king - man + woman. Ctrl-D ends.\n", stderr);
    for (char *line; (line = readline("> ")); free(line)) {
        if (*line) add_history(line);
        w2v_status status = answer_line(arguments, model, line);
        fflush(stdout);
        if (status.code != W2V_OK) fprintf(stderr, "%s\n", status.message);
    }
    fputc('\n', stderr);
    return w2v_ok();
}

static w2v_status nearest(const w2v_arguments *arguments, w2v_model *model) {
    bool one =
        arguments->words.count > 1 || OWN(arguments)->minus.count > 0 || OWN(arguments)->vector;
    int kinds = one + (OWN(arguments)->queries != nullptr) + OWN(arguments)->all;
    if (kinds > 1 || (kinds == 0 && !isatty(STDIN_FILENO)))
        return W2V_BAD_USAGE("give one of these: words or a vector, --queries FILE, or --all");
    if (OWN(arguments)->candidates)
        W2V_CHECK(w2v_take_candidates(arguments, model, OWN(arguments)->candidates));
    return (one ? answer_one : kinds ? answer_many : prompt)(arguments, model);
}

const w2v_command w2v_nearest_command = {
    .name = "nearest",
    .usage = "VECTORS [WORD...]",
    .summary = "List the words nearest to a word or a sum of words: `word cosine`; or prompt",
    .own_size = sizeof(own_arguments),
    .least_words = 1,
    .most_words = SIZE_MAX,
    .tables = {w2v_top_options, nearest_options, w2v_vectors_options, w2v_resource_options,
               w2v_common_options},
    .use = nearest,
};
