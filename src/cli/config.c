/* Giving a command the options of a config file. */
#include "base/strings.h"
#include "cli/cli.h"

#include <string.h>

static w2v_status set_key(const char *key, const char *value, void *context) {
    w2v_arguments *arguments = context;
    w2v_suggestion suggestion = {.typed = w2v_own_name_for(key)};
    W2V_EACH_OPTION(option, arguments->command) {
        w2v_suggestion_offer(&suggestion, option->name);
        if (!w2v_option_is(option, key)) continue;
        if (w2v_option_is(option, "config"))
            return W2V_BAD_USAGE("a config file cannot name another");
        char *copy = strdup(value);
        w2v_status status =
            copy ? w2v_list_add(&arguments->owned, copy) : w2v_no_memory(strlen(value));
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the list owns the copy.
        if (status.code == W2V_OK) return w2v_settings_give(&arguments->settings, option, copy);
        free(copy);
        return status;
    }
    /* One file serves a whole job, so other commands pass over the training options. */
    W2V_EACH_OPTION(option, &w2v_train_command)
        if (w2v_option_is(option, key)) return w2v_ok();
    return W2V_BAD_USAGE("unknown key '%s'%s", key, w2v_suggestion_text(&suggestion, ""));
}

w2v_status w2v_config_read(w2v_arguments *arguments) {
    return w2v_config_visit(arguments->config, set_key, arguments);
}
