/* The embed command. */
#include "base/compress.h"
#include "base/output.h"
#include "base/strings.h"
#include "cli/guard.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/vectors.h"

/* clang-format off */
static const w2v_option embed_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o', .help = "a .npy matrix, with a row for each line or record"},
    {W2V_ARGUMENT("limit", INT64, limit), "N", "none", "load only the first N words", 1, 1e18},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

static w2v_status embed(const w2v_arguments *arguments, w2v_model *model) {
    w2v_display display;
    w2v_means means;
    w2v_display_init(&display, arguments->quiet);
    w2v_source source = {arguments->words.items + 1, arguments->words.count - 1};
    w2v_status status = w2v_embed(model, &source, &arguments->settings, &display.monitor, &means);
    w2v_display_clear(&display);
    for (size_t i = 0; i < arguments->outputs.count && status.code == W2V_OK; i++)
        status = w2v_means_save(&means, arguments->outputs.items[i]);
    if (status.code == W2V_OK)
        status = w2v_print_facts(
            arguments, json_pack("{s:I, s:i, s:I}", "rows", (json_int_t)means.rows, "dim",
                                 means.dim, "without_known_words", (json_int_t)means.empty_rows));
    w2v_means_clear(&means);
    return status;
}

static w2v_status run_embed(const w2v_arguments *arguments) {
    W2V_CHECK(w2v_need_output(arguments, ".npy file"));
    for (size_t i = 0; i < arguments->outputs.count; i++) {
        const char *path = arguments->outputs.items[i];
        if (!w2v_output_is_stream(path) && !w2v_is_named_as(path, ".npy"))
            return W2V_BAD_USAGE("the means are a NumPy matrix, so %s must end in .npy", path);
    }
    W2V_CHECK(w2v_guard(arguments, W2V_FILE_MEANS, nullptr, nullptr, 0));
    return w2v_with_vectors(arguments, embed);
}

const w2v_command w2v_embed_command = {
    .name = "embed",
    .usage = "VECTORS CORPUS... -o FILE.npy",
    .summary = "Write the mean vector of each line or record",
    .needs_dense_rows = true,
    .least_words = 2,
    .most_words = SIZE_MAX,
    .tables = {embed_options, w2v_text_options, w2v_resource_options, w2v_common_options},
    .run = run_embed,
};
