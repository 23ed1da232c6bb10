/* The info command. */
#include "cli/print.h"

static w2v_status info(const w2v_arguments *arguments) {
    char *text;
    W2V_CHECK(w2v_file_describe(arguments->words.items[0], &text));
    json_t *facts = json_loads(text, 0, nullptr);
    free(text);
    if (arguments->json || !facts) return w2v_print_json(facts, "-");
    json_object_update_missing(facts, json_object_get(facts, "settings"));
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
    .run = info,
};
