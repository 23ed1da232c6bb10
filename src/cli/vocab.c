/* The vocab command. */
#include "cli/corpus.h"
#include "cli/guard.h"
#include "cli/print.h"

/* clang-format off */
static const w2v_option vocab_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o',
     .help = "where the lines go; - is standard output"},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

static w2v_status run_vocab(const w2v_arguments *arguments) {
    W2V_CHECK(w2v_need_output(arguments, "vocabulary file"));
    W2V_CHECK(w2v_guard(arguments, W2V_FILE_VOCABULARY, nullptr, nullptr, 0));
    w2v_corpus *corpus;
    w2v_status status = w2v_read_named_corpus(arguments, &arguments->settings, &corpus);
    for (size_t i = 0; i < arguments->outputs.count && status.code == W2V_OK; i++)
        status = w2v_corpus_save_vocab(corpus, arguments->outputs.items[i]);
    if (status.code == W2V_OK && arguments->json)
        status = w2v_print_json(json_pack("{s:I, s:I}", "vocabulary",
                                          (json_int_t)w2v_corpus_words(corpus).count, "tokens",
                                          (json_int_t)w2v_corpus_size(corpus).tokens),
                                "-");
    w2v_corpus_destroy(corpus);
    return status;
}

const w2v_command w2v_vocab_command = {
    .name = "vocab",
    .usage = "CORPUS... -o FILE",
    .summary = "Count a corpus's words, and write `word count` lines",
    .least_words = 1,
    .most_words = SIZE_MAX,
    .tables = {vocab_options, w2v_text_options, w2v_event_options, w2v_graph_options,
               w2v_vocabulary_options, w2v_resource_options, w2v_common_options},
    .run = run_vocab,
};
