/* The recommend command. */
#include "cli/print.h"
#include "cli/vectors.h"

#include <inttypes.h>

typedef struct {
    w2v_arguments common;
    const char *queries, *candidates;
    bool all;
} own_arguments;

/* clang-format off */
static const w2v_option recommend_options[] = {
    {W2V_OWN_ARGUMENT("queries", TEXT, queries), "FILE", .help = "ask for each line of items: `line item score`"},
    {W2V_OWN_ARGUMENT("all", FLAG, all), .help = "ask for each item alone: `query item score`"},
    {W2V_OWN_ARGUMENT("candidates", TEXT, candidates), "FILE", .help = "answer only with these items, one on each line"},
    {W2V_ARGUMENT("separator", TEXT, settings.separator), "CHAR", .help = "between the items of --queries, if not as in the corpus"},
    {},
};
/* clang-format on */

/* A query goes by its line's number, or with --all by its item. */
static void print_match(const w2v_arguments *arguments, const w2v_model *model,
                        const w2v_lines *lines, size_t line, w2v_match match, size_t *printed) {
    char number[24] = "";
    if (lines->numbers) snprintf(number, sizeof number, "%" PRIu64, lines->numbers[line]);
    const char *item = w2v_model_word(model, match.row),
               *query = OWN(arguments)->all ? w2v_model_word(model, line) : number;
    if (arguments->json)
        w2v_print_element(
            json_pack("{s:o*, s:o*, s:o, s:f}", "line",
                      lines->numbers ? json_integer((json_int_t)lines->numbers[line]) : nullptr,
                      "query", OWN(arguments)->all ? w2v_json_text(query) : nullptr, "item",
                      w2v_json_text(item), "score", (double)match.score),
            printed);
    else
        w2v_print_pair(lines->numbers || OWN(arguments)->all ? query : nullptr, item, match.score);
}

static w2v_status answer(const w2v_arguments *arguments, const w2v_model *model,
                         const w2v_lines *lines) {
    constexpr int MOST_MATCHES = 1 << 20;
    size_t k = W2V_MIN((size_t)arguments->k, w2v_model_size(model)), printed = 0, unanswered = 0;
    size_t batch = W2V_CLAMP(MOST_MATCHES / k, 1, W2V_MAX(lines->count, 1));
    w2v_status status = w2v_ok();
    w2v_match *matches = w2v_alloc(&status, batch * k, sizeof *matches);
    W2V_TRY(status);
    for (size_t first = 0; first < lines->count && !ferror(stdout); first += batch) {
        const w2v_lines some = {W2V_MIN(batch, lines->count - first), lines->starts + first,
                                lines->rows};
        W2V_TRY(w2v_recommend(model, &some, k, matches));
        for (size_t i = 0; i < some.count * k; i++) {
            unanswered += i % k == 0 && matches[i].row == SIZE_MAX;
            if (matches[i].row != SIZE_MAX)
                print_match(arguments, model, lines, first + i / k, matches[i], &printed);
        }
    }
    if (arguments->json) w2v_print_element(nullptr, &printed);
    if (unanswered > 0 && !arguments->quiet)
        fprintf(stderr, "%zu of the queries have no known item, or leave none to offer\n",
                unanswered);
done:
    free(matches);
    return status;
}

/* One line of the named items, or one line for each item of the model. */
static w2v_status make_lines(const w2v_arguments *arguments, const w2v_model *model,
                             w2v_lines *out) {
    bool all = OWN(arguments)->all;
    size_t size = w2v_model_size(model), count = all ? size : arguments->words.count - 1, known = 0;
    w2v_status status = w2v_ok();
    *out = (w2v_lines){all ? count : 1, w2v_alloc(&status, count + 1, sizeof *out->starts),
                       w2v_alloc(&status, count, sizeof *out->rows)};
    W2V_CHECK(status);
    for (size_t i = 0; i < count; i++) {
        size_t row = i;
        if (!all) W2V_CHECK(w2v_model_look_up(model, arguments->words.items[i + 1], &row));
        out->rows[i] = row < size ? (uint32_t)row : W2V_NO_WORD;
        out->starts[all ? i + 1 : 1] = i + 1;
        known += row < size;
    }
    if (known == 0) W2V_CHECK(w2v_model_find(model, arguments->words.items[1], &size));
    for (size_t i = 0; i < count; i++)
        if (out->rows[i] == W2V_NO_WORD)
            w2v_report_skipped(arguments, arguments->words.items[i + 1]);
    return status;
}

static w2v_status recommend(const w2v_arguments *arguments, w2v_model *model) {
    const own_arguments *own = OWN(arguments);
    if ((arguments->words.count > 1) + (own->queries != nullptr) + own->all != 1)
        return W2V_BAD_USAGE("give one of these: items, --queries FILE, or --all");
    if (own->candidates) W2V_CHECK(w2v_take_candidates(arguments, model, own->candidates));
    w2v_lines lines;
    w2v_status status =
        own->queries ? w2v_lines_read(model, own->queries, arguments->settings.separator, &lines)
                     : make_lines(arguments, model, &lines);
    if (status.code == W2V_OK) status = answer(arguments, model, &lines);
    w2v_lines_clear(&lines);
    return status;
}

const w2v_command w2v_recommend_command = {
    .name = "recommend",
    .usage = "MODEL [ITEM...]",
    .summary = "List the likeliest other items of a basket or session: `item score`",
    .own_size = sizeof(own_arguments),
    .least_words = 1,
    .most_words = SIZE_MAX,
    .tables = {w2v_top_options, recommend_options, w2v_vectors_options, w2v_resource_options,
               w2v_common_options},
    .use = recommend,
};
