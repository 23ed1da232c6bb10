#include "cli/vectors.h"

#include "base/output.h"
#include "base/strings.h"
#include "base/system.h"
#include "kernels/cuda/select.h"

/* clang-format off */
const w2v_option w2v_vectors_options[] = {
    {W2V_ARGUMENT("limit", INT64, limit), "N", "none", "load only the first N words", 1, 1e18},
    {W2V_ARGUMENT("device", TEXT, settings.device), "auto|cpu|cuda[:N]", "auto",
     "where large searches and products run"},
    {0},
};
/* clang-format on */

w2v_status w2v_open_vectors(const w2v_arguments *arguments, const char *path, w2v_model **out) {
    W2V_CHECK(
        w2v_model_open(path, arguments->limit > 0 ? (size_t)arguments->limit : SIZE_MAX, out));
    (*out)->settings.device = arguments->settings.device;
    return w2v_ok();
}

w2v_status w2v_with_vectors(const w2v_arguments *arguments,
                            w2v_status (*use)(const w2v_arguments *, w2v_model *)) {
    int gpu;
    W2V_CHECK(w2v_gpu_choice(arguments->settings.device, &gpu));
    w2v_model *model;
    W2V_CHECK(w2v_open_vectors(arguments, arguments->words.items[0], &model));
    w2v_guests guests = {0};
    model->guests = &guests;
    w2v_status status = use(arguments, model);
    w2v_guests_free(&guests);
    w2v_model_destroy(model);
    return status;
}

w2v_status w2v_output_format(const w2v_arguments *arguments, const char *path,
                             const w2v_format **out) {
    if (arguments->format == W2V_AUTO) return w2v_format_for_path(path, out);
    *out = w2v_named_formats[arguments->format];
    return w2v_ok();
}

w2v_status w2v_save_vectors(const w2v_arguments *arguments, w2v_model *model) {
    size_t bad_row;
    W2V_CHECK(w2v_model_measure(model, w2v_threads(W2V_AUTO), &bad_row));
    if (bad_row != SIZE_MAX)
        return W2V_BAD_DATA("row %zu of the result is too large for float32", bad_row + 1);
    for (size_t i = 0; i < arguments->outputs.count; i++)
        W2V_CHECK(w2v_model_save(model, arguments->outputs.items[i]));
    return w2v_ok();
}

w2v_arguments w2v_with_side_file(const w2v_arguments *arguments, const char *kind,
                                 char path[PATH_MAX]) {
    w2v_arguments completed = *arguments;
    const char *output = arguments->outputs.count ? arguments->outputs.items[0] : "-";
    if (arguments->side_file || w2v_output_is_stream(output)) return completed;
    snprintf(path, PATH_MAX, "%s.%s.safetensors", output, kind);
    completed.side_file = path;
    return completed;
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
