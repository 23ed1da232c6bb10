#include "cli/vectors.h"

#include "base/output.h"
#include "base/strings.h"
#include "cli/guard.h"

#include <unistd.h>

/* clang-format off */
const w2v_option w2v_vectors_options[] = {
    {W2V_ARGUMENT("limit", INT64, limit), "N", "none", "load only the first N words", 1, 1e18},
    {W2V_ARGUMENT("device", TEXT, settings.device), "auto|cpu|cuda[:N]", "auto",
     "where large searches and products run"},
    {},
};
/* clang-format on */

w2v_status w2v_open_vectors(const w2v_arguments *arguments, const char *path, bool keeps_sparse,
                            w2v_model **out) {
    *out = nullptr;
    w2v_settings device = w2v_settings_default();
    device.device = arguments->settings.device;
    W2V_CHECK(w2v_settings_validate(&device));
    /* A file may well be replaced while the prompt waits for its user. */
    bool prompts = arguments->command == &w2v_nearest_command && arguments->words.count == 1 &&
                   isatty(STDIN_FILENO);
    w2v_open_options options = {arguments->limit > 0 ? (size_t)arguments->limit : 0, !prompts,
                                keeps_sparse, true};
    W2V_CHECK(w2v_model_open(path, options, out));
    if (w2v_model_doubt(*out) && !arguments->quiet)
        fprintf(stderr, "%s: %s\n", path, w2v_model_doubt(*out));
    return w2v_model_set_device(*out, device.device, W2V_AUTO);
}

w2v_status w2v_with_vectors(const w2v_arguments *arguments,
                            w2v_status (*use)(const w2v_arguments *, w2v_model *)) {
    w2v_model *model;
    w2v_status status = w2v_open_vectors(arguments, arguments->words.items[0],
                                         !arguments->command->needs_dense_rows, &model);
    if (status.code == W2V_OK) status = use(arguments, model);
    w2v_model_destroy(model);
    return status;
}

w2v_status w2v_save_vectors(const w2v_arguments *arguments, const w2v_model *model) {
    for (size_t i = 0; i < arguments->outputs.count; i++)
        W2V_CHECK(w2v_model_save(model, arguments->outputs.items[i]));
    return w2v_ok();
}

w2v_status w2v_guard_vectors(const w2v_arguments *arguments, const char *side_file,
                             w2v_file_kind kind) {
    if (!side_file) W2V_CHECK(w2v_need_output(arguments, "vector file"));
    return w2v_guard(arguments, W2V_FILE_VECTORS, nullptr, &(w2v_destination){side_file, kind}, 1);
}

const char *w2v_side_file(const w2v_arguments *arguments, const char *named, const char *kind,
                          char path[PATH_MAX]) {
    const char *output = arguments->outputs.count ? arguments->outputs.items[0] : "-";
    if (named || w2v_output_is_stream(output)) return named;
    snprintf(path, PATH_MAX, "%s.%s.safetensors", output, kind);
    return path;
}

void w2v_report_skipped(const w2v_arguments *arguments, const char *word) {
    char shown[200];
    if (!arguments->quiet)
        fprintf(stderr, "skipping '%s', which is unknown or has a zero vector\n",
                w2v_escape(word, shown, sizeof shown));
}

static void report(const char *word, const void *arguments) { w2v_report_skipped(arguments, word); }

w2v_status w2v_read_listed_rows(const w2v_arguments *arguments, const w2v_model *model,
                                const char *path, w2v_row_list *out) {
    return w2v_model_read_list(model, path, true, report, arguments, out);
}

w2v_status w2v_take_candidates(const w2v_arguments *arguments, w2v_model *model, const char *path) {
    w2v_row_list listed = {};
    w2v_status status = w2v_read_listed_rows(arguments, model, path, &listed);
    if (status.code == W2V_OK) status = w2v_model_set_candidates(model, listed.rows, listed.count);
    free(listed.rows);
    return status;
}
