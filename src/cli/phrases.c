/* The phrases command. */
#include "base/input.h"
#include "base/strings.h"
#include "cli/guard.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "phrases/list.h"
#include "train/read.h"

#include <ctype.h>

/* clang-format off */
static const w2v_option phrases_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o', .help = "the corpus with its phrases joined by _"},
    {W2V_ARGUMENT("score", CHOICE, phrase_rule.score), "count|npmi", "count",
     "word2phrase's score, or normalised pointwise mutual information"},
    {W2V_ARGUMENT("threshold", TEXT, threshold), "X",
     .help = "join pairs that score above it; by default 100, or 0.5 for npmi"},
    {W2V_ARGUMENT("min-count", INT64, phrase_rule.min_count), "N", "5", "and that occur this often", 0, 1e18},
    {W2V_ARGUMENT("passes", INT, rounds), "N", "1", "each may double the length of a phrase", 1, 16},
    {W2V_ARGUMENT("list", TEXT, side_file), "FILE", .help = "also write `first second count score` rows"},
    {W2V_ARGUMENT("apply", TEXT, pairs), "FILE", .help = "join the phrases of such a list, and look for none"},
    W2V_FORCE_OPTION,
    {0},
};
/* clang-format on */

typedef struct {
    const w2v_arguments *arguments;
    w2v_settings settings;
    w2v_phrase_rule rule;
    w2v_phrase_list given;
    w2v_output *list;
    uint64_t phrases, joined;
} session;

/* Without a `path` it only finds the phrases. */
static w2v_status run_pass(session *s, int pass, const char *const *inputs, size_t count,
                           const char *path) {
    w2v_display display;
    w2v_tokenizer tokenizer;
    w2v_corpus *corpus = NULL;
    w2v_phrase_table table = {0};
    w2v_output *output = NULL;
    w2v_display_init(&display, s->arguments->quiet);
    w2v_status status =
        w2v_corpus_read_whole(inputs, count, &s->settings, &display.monitor, &corpus);
    w2v_display_clear(&display);
    W2V_TRY(status);
    W2V_TRY(w2v_tokenizer_init(&tokenizer, &s->settings));
    W2V_TRY(s->arguments->pairs ? w2v_phrase_list_select(&s->given, pass, &corpus->vocab, &table)
                                : w2v_phrases_find(corpus, &s->settings, s->rule, &table));
    s->phrases += table.count;
    if (path) W2V_TRY(w2v_output_create(path, &output));
    if (path)
        W2V_TRY(w2v_phrases_join(corpus, &table,
                                 (char)(tokenizer.separator ? tokenizer.separator : ' '), output,
                                 &s->joined));
    if (s->list) w2v_phrase_list_write(&table, &corpus->vocab, pass, s->list);
done:
    w2v_phrases_free(&table);
    w2v_corpus_destroy(corpus);
    return w2v_output_finish(output, status);
}

/* Each later pass reads what the last one wrote to a scratch file, which is folded and UTF-8 by
 * then. */
static w2v_status run_passes(session *s, int passes) {
    const w2v_arguments *arguments = s->arguments;
    w2v_spool scratch[2] = {0};
    char paths[2][32];
    w2v_status status = w2v_ok();
    for (int pass = 0; pass < passes; pass++) {
        const char *input = paths[1 - pass % 2],
                   *path = arguments->outputs.count ? arguments->outputs.items[0] : NULL;
        w2v_spool_close(&scratch[pass % 2]);
        if (pass + 1 < passes) {
            W2V_TRY(w2v_spool_open(&scratch[pass % 2], NULL, 0));
            snprintf(paths[pass % 2], sizeof *paths, "/dev/fd/%d", scratch[pass % 2].file);
            path = paths[pass % 2];
        }
        W2V_TRY(pass ? run_pass(s, pass, &input, 1, path)
                     : run_pass(s, 0, arguments->words.items, arguments->words.count, path));
        s->settings.tokenize = W2V_TOKENIZE_SPACE;
        s->settings.encoding = "bytes";
    }
done:
    for (int i = 0; i < 2; i++) w2v_spool_close(&scratch[i]);
    return status;
}

enum { COMPARED = 4096 };

/* The first ASCII letters and digits, in lower case. Returns whether the file has a
 * `_` among them. */
static bool read_letters(const char *path, char out[COMPARED + 1]) {
    w2v_input *input;
    w2v_span head = {0};
    if (w2v_input_create(path, &input).code == W2V_OK)
        w2v_input_peek(input, 64 * (size_t)COMPARED, &head);
    for (size_t i = 0, used = 0; i < head.size && used < COMPARED; i++)
        if (isalnum((unsigned char)head.data[i])) out[used++] = (char)tolower(head.data[i]);
    bool joined = head.size > 0 && memchr(head.data, '_', head.size);
    w2v_input_destroy(input);
    return joined;
}

/* An earlier result starts as the corpus does. Any other text could be a corpus of its own. */
static bool is_earlier_result(const w2v_arguments *arguments) {
    const char *input = arguments->words.items[0], *path = arguments->outputs.items[0];
    char ours[COMPARED + 1] = "", theirs[COMPARED + 1] = "";
    if (w2v_output_is_stream(path) || w2v_output_is_stream(input) || !read_letters(path, theirs))
        return false;
    read_letters(input, ours);
    return *ours && strcmp(ours, theirs) == 0;
}

static w2v_status guard(const w2v_arguments *arguments) {
    w2v_destination outputs[2];
    size_t count = 0;
    if (arguments->outputs.count > 1 || (arguments->outputs.count == 0 && !arguments->side_file))
        return W2V_BAD_USAGE("name one corpus to write, with -o FILE");
    if (arguments->pairs &&
        (arguments->side_file || arguments->rounds > 1 || arguments->threshold ||
         arguments->phrase_rule.score != W2V_SCORE_COUNT || arguments->phrase_rule.min_count != 5))
        return W2V_BAD_USAGE("--apply takes its phrases and passes from the list, so the options "
                             "for finding them do not go with it");
    if (arguments->outputs.count)
        outputs[count++] =
            (w2v_destination){arguments->outputs.items[0], "copy of this corpus with phrases",
                              is_earlier_result(arguments) ? w2v_is_any_file : NULL};
    if (arguments->side_file)
        outputs[count++] =
            (w2v_destination){arguments->side_file, "list of phrases", w2v_is_phrase_list_file};
    return w2v_guard_outputs(arguments, outputs, count);
}

static w2v_status run_phrases(const w2v_arguments *arguments) {
    session s = {arguments, arguments->settings, arguments->phrase_rule};
    bool npmi = s.rule.score == W2V_SCORE_NPMI;
    const char *threshold = arguments->threshold ? arguments->threshold : npmi ? "0.5" : "100";
    if (!w2v_parse_real(threshold, &s.rule.threshold) || (npmi && fabs(s.rule.threshold) > 1))
        return W2V_BAD_USAGE("--threshold takes a number%s, not '%s'",
                             npmi ? " from -1 to 1 with --score npmi" : "", threshold);
    w2v_status status;
    W2V_TRY(guard(arguments));
    if (arguments->pairs) W2V_TRY(w2v_phrase_list_read(arguments->pairs, &s.given));
    if (arguments->side_file) W2V_TRY(w2v_output_create(arguments->side_file, &s.list));
    status = run_passes(&s, arguments->pairs ? s.given.passes : arguments->rounds);
done:
    w2v_phrase_list_free(&s.given);
    W2V_CHECK(w2v_output_finish(s.list, status));
    return w2v_print_facts(arguments, json_pack("{s:I, s:I}", "phrases", (json_int_t)s.phrases,
                                                "joined", (json_int_t)s.joined));
}

const w2v_command w2v_phrases_command = {
    .name = "phrases",
    .usage = "CORPUS... -o FILE",
    .summary = "Join words that go together, as in new_york; word2phrase's flags work too",
    .least_words = 1,
    .most_words = SIZE_MAX,
    .tables = {phrases_options, w2v_text_options, w2v_resource_options, w2v_common_options},
    .run = run_phrases,
};
