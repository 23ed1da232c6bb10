/* The info command. */
#include "cli/print.h"
#include "cli/vectors.h"

static w2v_status info(const w2v_arguments *arguments, w2v_model *model) {
    json_int_t zeros = 0;
    json_t *tables = json_array();
    for (size_t row = 0; row < model->vocab.size; row++) zeros += model->inverse_lengths[row] == 0;
    for (int table = 0; table < W2V_TABLES; table++)
        if (model->tables[table].values)
            json_array_append_new(tables, json_string(w2v_table_names[table]));
    json_t *facts =
        json_pack("{s:s, s:I, s:i, s:o, s:I, s:o, s:O*, s:O*}", "format", model->format, "words",
                  (json_int_t)model->vocab.size, "dim", model->dim, "tables", tables,
                  "zero_vectors", zeros, "checksum", w2v_json_checksum(model), "epochs_done",
                  json_object_get(model->progress, "epoch"), "settings", model->recorded);
    if (arguments->json || !facts) return w2v_print_json(facts, "-");
    json_object_update_missing(facts, model->recorded);
    json_object_del(facts, "settings");
    return w2v_print_facts(arguments, facts);
}

const w2v_command w2v_info_command = {
    .name = "info",
    .usage = "VECTORS",
    .summary = "Describe a vector file",
    .least_words = 1,
    .most_words = 1,
    .tables = {w2v_resource_options, w2v_common_options},
    .use = info,
};
