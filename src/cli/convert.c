/* The convert command. */
#include "cli/corpus.h"
#include "cli/guard.h"
#include "cli/print.h"
#include "cli/vectors.h"

enum { INPUT, OUTPUT, SUM };

typedef struct {
    w2v_arguments common;
    int table;
} own_arguments;

/* clang-format off */
static const w2v_option convert_options[] = {
    W2V_VECTORS_OUTPUT_OPTION,
    {W2V_OWN_ARGUMENT("table", CHOICE, table), "input|output|sum", "input",
     "which of a model's tables to write"},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

static w2v_status convert(const w2v_arguments *arguments, w2v_model *model) {
    if (OWN(arguments)->table != INPUT)
        W2V_CHECK(w2v_model_keep_outputs(model, OWN(arguments)->table == SUM));
    W2V_CHECK(w2v_save_vectors(arguments, model));
    return arguments->json
               ? w2v_print_json(json_pack("{s:I, s:i}", "words", (json_int_t)w2v_model_size(model),
                                          "dim", w2v_model_dim(model)),
                                "-")
               : w2v_ok();
}

static w2v_status run_convert(const w2v_arguments *arguments) {
    const char *input = arguments->words.items[0];
    bool whole = OWN(arguments)->table == INPUT && !w2v_has_pipe(&arguments->words) &&
                 w2v_file_kind_of(input) >= W2V_FILE_MODEL;
    W2V_CHECK(w2v_need_output(arguments, "vector file"));
    W2V_CHECK(w2v_guard(arguments, whole ? W2V_FILE_MODEL : W2V_FILE_VECTORS, nullptr, nullptr, 0));
    return w2v_with_vectors(arguments, convert);
}

const w2v_command w2v_convert_command = {
    .name = "convert",
    .usage = "VECTORS -o FILE",
    .summary = "Write vectors in another format",
    .own_size = sizeof(own_arguments),
    .needs_dense_rows = true,
    .least_words = 1,
    .most_words = 1,
    .tables = {convert_options, w2v_vectors_options, w2v_resource_options, w2v_common_options},
    .run = run_convert,
};
