/* The phrases command. */
#include "base/strings.h"
#include "cli/guard.h"
#include "cli/print.h"
#include "cli/progress.h"

typedef struct {
    w2v_arguments common;
    w2v_phrases_job job;
    const char *threshold;
} own_arguments;

/* clang-format off */
static const w2v_option phrases_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o', .help = "the corpus with its phrases joined by _"},
    {W2V_OWN_ARGUMENT("score", CHOICE, job.rule.score), "count|npmi", "count",
     "word2phrase's score, or normalised pointwise mutual information"},
    {W2V_OWN_ARGUMENT("threshold", TEXT, threshold), "X",
     .help = "join pairs that score above it; by default 100, or 0.5 for npmi"},
    {W2V_OWN_ARGUMENT("min-count", INT64, job.rule.min_count), "N", "5", "and that occur this often", 0, 1e18},
    {W2V_OWN_ARGUMENT("passes", INT, job.passes), "N", "1", "each may double the length of a phrase", 1, 16},
    {W2V_OWN_ARGUMENT("list", TEXT, job.list), "FILE", .help = "also write `first second count score` rows"},
    {W2V_OWN_ARGUMENT("apply", TEXT, job.apply), "FILE", .help = "join the phrases of such a list, and look for none", .is_input = true},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

static w2v_status run_phrases(const w2v_arguments *arguments) {
    w2v_phrases_job job = OWN(arguments)->job;
    const char *given = OWN(arguments)->threshold;
    bool npmi = job.rule.score == W2V_SCORE_NPMI;
    const char *threshold = given ? given : npmi ? "0.5" : "100";
    if (!w2v_parse_real(threshold, &job.rule.threshold) || (npmi && fabs(job.rule.threshold) > 1))
        return W2V_BAD_USAGE("--threshold takes a number%s, not '%s'",
                             npmi ? " from -1 to 1 with --score npmi" : "", threshold);
    if (arguments->outputs.count > 1 || (arguments->outputs.count == 0 && !job.list))
        return W2V_BAD_USAGE("name one corpus to write, with -o FILE");
    if (job.apply && (job.list || job.passes > 1 || given || npmi || job.rule.min_count != 5))
        return W2V_BAD_USAGE("--apply takes its phrases and passes from the list, so the options "
                             "for finding them do not go with it");
    W2V_CHECK(w2v_guard(arguments, W2V_FILE_OTHER, nullptr,
                        &(w2v_destination){job.list, W2V_FILE_PHRASES}, 1));
    job.text = arguments->outputs.count ? arguments->outputs.items[0] : nullptr;
    job.spares_other_text = !arguments->force;

    w2v_display display;
    w2v_phrases_result result;
    w2v_display_init(&display, arguments->quiet);
    w2v_status status = w2v_phrases(&(w2v_source){arguments->words.items, arguments->words.count},
                                    &arguments->settings, &job, &display.monitor, &result);
    w2v_display_clear(&display);
    W2V_CHECK(status);
    return w2v_print_facts(arguments, json_pack("{s:I, s:I}", "phrases", (json_int_t)result.phrases,
                                                "joined", (json_int_t)result.joined));
}

const w2v_command w2v_phrases_command = {
    .name = "phrases",
    .usage = "CORPUS... -o FILE",
    .summary = "Join words that go together, as in new_york; word2phrase's flags work too",
    .own_size = sizeof(own_arguments),
    .least_words = 1,
    .most_words = SIZE_MAX,
    .tables = {phrases_options, w2v_text_options, w2v_event_options, w2v_resource_options,
               w2v_common_options},
    .run = run_phrases,
};
