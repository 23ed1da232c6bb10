/* The convert command. */
#include "cli/corpus.h"
#include "cli/guard.h"
#include "cli/print.h"
#include "cli/vectors.h"

enum { INPUT, OUTPUT, SUM };

/* clang-format off */
static const w2v_option convert_options[] = {
    W2V_VECTORS_OUTPUT_OPTION,
    {W2V_ARGUMENT("table", CHOICE, table), "input|output|sum", "input",
     "which of a model's tables to write"},
    W2V_FORCE_OPTION,
    {0},
};
/* clang-format on */

/* Makes the chosen table the only one. */
static w2v_status choose_table(w2v_model *model, bool sum) {
    if (!model->tables[W2V_OUTPUT].values)
        return W2V_BAD_DATA("these vectors have no output table; only a .safetensors model that "
                            "was not trained by --loss hs has one");
    size_t values = model->vocab.size * model->stride;
    w2v_region memory = {0};
    W2V_CHECK(w2v_region_reserve(&memory, values * sizeof(float)));
    float *chosen = memcpy(memory.data, model->tables[W2V_OUTPUT].values, values * sizeof(float));
    for (size_t i = 0; sum && i < values; i++) chosen[i] += model->tables[W2V_INPUT].values[i];
    w2v_region_free(&model->memory);
    model->memory = memory;
    memset(model->tables, 0, sizeof model->tables);
    model->tables[W2V_INPUT] = (w2v_table){chosen, model->vocab.size};
    return w2v_ok();
}

static w2v_status convert(const w2v_arguments *arguments, w2v_model *model) {
    W2V_CHECK(w2v_model_densify(model));
    if (arguments->table != INPUT) W2V_CHECK(choose_table(model, arguments->table == SUM));
    json_decref(model->progress);
    model->progress = NULL;
    W2V_CHECK(w2v_save_vectors(arguments, model));
    return arguments->json
               ? w2v_print_json(json_pack("{s:I, s:i}", "words", (json_int_t)model->vocab.size,
                                          "dim", model->dim),
                                "-")
               : w2v_ok();
}

static w2v_status run_convert(const w2v_arguments *arguments) {
    const char *input = arguments->words.items[0];
    bool own, whole = arguments->table == INPUT && !w2v_has_pipe(&arguments->words) &&
                      w2v_content_of(input, &own) >= W2V_HOLDS_MODEL;
    W2V_CHECK(w2v_guard_vectors(arguments, whole, NULL, NULL));
    return w2v_with_vectors(arguments, convert);
}

const w2v_command w2v_convert_command = {
    .name = "convert",
    .usage = "VECTORS -o FILE",
    .summary = "Write vectors in another format",
    .least_words = 1,
    .most_words = 1,
    .tables = {convert_options, w2v_vectors_options, w2v_resource_options, w2v_common_options},
    .run = run_convert,
};
