/* The cooccur command. */
#include "base/output.h"
#include "base/strings.h"
#include "cli/corpus.h"
#include "cli/guard.h"
#include "cli/print.h"

typedef struct {
    w2v_arguments common;
    w2v_weighting weighting;
} own_arguments;

/* clang-format off */
static const w2v_option cooccur_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o',
     .help = "NAME.mtx, whose words go to NAME.words.txt"},
    {W2V_OWN_ARGUMENT("weight", CHOICE, weighting.weight), "count|ppmi", "count",
     "counts, or their positive pointwise mutual information"},
    {W2V_OWN_ARGUMENT("smoothing", REAL, weighting.smoothing), "X", "0.75",
     "PPMI takes a context's probability from its count^X", 0, 1},
    {W2V_OWN_ARGUMENT("shift", REAL, weighting.shift), "K", "1",
     "PPMI is lowered by log K, as training with K negatives does", 1e-9, 1e9},
    {W2V_ARGUMENT("window", WINDOW, settings.window), "N|L,R|line", "5", "as in training"},
    {W2V_ARGUMENT("window-weights", CHOICE, settings.window_weights), "linear|flat", "flat", "as in training"},
    {W2V_ARGUMENT("sample", REAL, settings.sample), "T", "0", "as in training", 0, 1},
    {W2V_ARGUMENT("seed", INT64, settings.seed), "N", "1", "for --sample", 0, 0x1p63},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

static w2v_status run_cooccur(const w2v_arguments *arguments) {
    const char *path = arguments->outputs.count == 1 ? arguments->outputs.items[0] : "";
    if (!w2v_has_extension(path, ".mtx") && !w2v_output_is_stream(path))
        return W2V_BAD_USAGE("name one matrix to write, with -o FILE.mtx");
    const w2v_weighting *how = &OWN(arguments)->weighting;
    if (how->weight == W2V_WEIGHT_COUNT && (how->shift != 1 || how->smoothing != 0.75))
        return W2V_BAD_USAGE("--shift and --smoothing need --weight ppmi");
    W2V_CHECK(w2v_guard(arguments, W2V_FILE_COUNTS, "market", nullptr, 0));
    w2v_corpus *corpus;
    uint64_t entries = 0;
    W2V_CHECK(w2v_read_named_corpus(arguments, &arguments->settings, &corpus));
    json_int_t words = (json_int_t)w2v_corpus_words(corpus).count,
               tokens = (json_int_t)w2v_corpus_size(corpus).tokens;
    w2v_status status =
        w2v_cooccur_save(corpus, &arguments->settings, OWN(arguments)->weighting, path, &entries);
    w2v_corpus_destroy(corpus);
    W2V_CHECK(status);
    return w2v_print_facts(arguments, json_pack("{s:I, s:I, s:I}", "vocabulary", words, "tokens",
                                                tokens, "entries", (json_int_t)entries));
}

const w2v_command w2v_cooccur_command = {
    .name = "cooccur",
    .usage = "CORPUS... -o FILE.mtx",
    .summary = "Count each word's contexts, into a sparse matrix whose rows serve as vectors",
    .own_size = sizeof(own_arguments),
    .least_words = 1,
    .most_words = SIZE_MAX,
    .tables = {cooccur_options, w2v_text_options, w2v_event_options, w2v_graph_options,
               w2v_vocabulary_options, w2v_resource_options, w2v_common_options},
    .run = run_cooccur,
};
