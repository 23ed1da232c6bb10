/* The walk command. */
#include "cli/guard.h"
#include "cli/progress.h"

/* clang-format off */
static const w2v_option walk_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o', .help = "a walk on each line; - is standard output"},
    {W2V_ARGUMENT("seed", INT64, settings.seed), "N", "1", "as for train, whose first epoch has the same walks", 0, 0x1p63},
    {W2V_ARGUMENT("encoding", TEXT, settings.encoding), "NAME", "utf-8", "as iconv names it"},
    {W2V_ARGUMENT("plain-quotes", FLAG, settings.plain_quotes), .help = "a quote is a character like any other"},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

static w2v_status run_walk(const w2v_arguments *arguments) {
    if (arguments->outputs.count != 1) return W2V_BAD_USAGE("name one file to write, with -o FILE");
    W2V_CHECK(w2v_guard(arguments, W2V_FILE_OTHER, nullptr, nullptr, 0));
    w2v_display display;
    w2v_display_init(&display, arguments->quiet);
    w2v_status status = w2v_walks_save(
        &(w2v_source){arguments->words.items, arguments->words.count}, &arguments->settings,
        &display.monitor, arguments->outputs.items[0], !arguments->force);
    w2v_display_clear(&display);
    return status;
}

const w2v_command w2v_walk_command = {
    .name = "walk",
    .usage = "EDGES... -o FILE",
    .summary = "Write node2vec's walks on a graph",
    .least_words = 1,
    .most_words = SIZE_MAX,
    .tables = {walk_options, w2v_graph_options, w2v_resource_options, w2v_common_options},
    .run = run_walk,
};
