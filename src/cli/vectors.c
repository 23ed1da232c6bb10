#include "cli/vectors.h"

#include "base/gpu.h"
#include "base/strings.h"

/* clang-format off */
const w2v_option w2v_vectors_options[] = {
    {W2V_ARGUMENT("limit", INT64, limit), "N", "none", "load only the first N words", 1, 1e18},
    {W2V_ARGUMENT("device", TEXT, settings.device), "auto|cpu|cuda[:N]", "auto",
     "where large searches run"},
    {0},
};
/* clang-format on */

w2v_status w2v_with_vectors(const w2v_arguments *arguments,
                            w2v_status (*use)(const w2v_arguments *, w2v_model *)) {
    int gpu;
    W2V_CHECK(w2v_gpu_choice(arguments->settings.device, &gpu));
    w2v_model *model;
    W2V_CHECK(w2v_model_load_first(arguments->words.items[0],
                                   arguments->limit > 0 ? (size_t)arguments->limit : SIZE_MAX,
                                   &model));
    model->settings.device = arguments->settings.device;
    w2v_status status = use(arguments, model);
    w2v_model_destroy(model);
    return status;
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
