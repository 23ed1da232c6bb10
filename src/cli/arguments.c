/* From argv to w2v_arguments: defaults, then the config file, then the flags. */
#include "base/strings.h"
#include "cli/cli.h"

#include <getopt.h>
#include <string.h>

/* clang-format off */
const w2v_option w2v_common_options[] = {
    {W2V_ARGUMENT("config", TEXT, config), "FILE", .help = "read options from an INI file; flags override it", .is_input = true},
    {W2V_ARGUMENT("json", FLAG, json), .help = "print the result as one JSON document"},
    {W2V_ARGUMENT("quiet", FLAG, quiet), .help = "show no progress and no notes", .letter = 'q'},
    {W2V_ARGUMENT("help", FLAG, help), .help = "show this help", .letter = 'h'},
    {},
};
/* clang-format on */

constexpr int MAX_OPTIONS = 96;
constexpr int FIRST_CODE = 256;
constexpr int WORD = 1;

typedef struct {
    const w2v_command *command;
    const w2v_option *options[MAX_OPTIONS];
    struct option longs[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
    int count;
} parser;

static void describe_options(parser *p) {
    char *letter = stpcpy(p->letters, "-:"); /* words in order; a missing value told apart */
    W2V_EACH_OPTION(option, p->command) {
        bool flag = option->kind == W2V_OPTION_FLAG;
        p->longs[p->count] =
            (struct option){option->name, flag ? optional_argument : required_argument, nullptr,
                            FIRST_CODE + p->count};
        p->options[p->count++] = option;
        if (option->letter) *letter++ = option->letter;
        if (option->letter && !flag) *letter++ = ':';
    }
}

static const w2v_option *option_for(const parser *p, int code) {
    for (int i = 0; i < p->count; i++)
        if (code == FIRST_CODE + i || code == p->options[i]->letter) return p->options[i];
    return nullptr;
}

static w2v_status unknown_option(const parser *p, const char *argument) {
    char name[64];
    const char *bare = argument + strspn(argument, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(bare, "="), bare);
    w2v_suggestion suggestion = {.typed = w2v_own_name_for(name)};
    for (int i = 0; i < p->count && strlen(name) > 1; i++)
        w2v_suggestion_offer(&suggestion, p->options[i]->name);
    if (suggestion.best)
        return W2V_BAD_USAGE("unknown option '%s'%s", argument,
                             w2v_suggestion_text(&suggestion, "--"));
    return W2V_BAD_USAGE("unknown option '%s'; see `w2v %s --help`", argument, p->command->name);
}

/* `-output` would otherwise be read as `-o utput`. */
static bool lacks_a_dash(const parser *p, const char *argument) {
    for (int i = 0; i < p->count; i++)
        if (argument[0] == '-' && strlen(argument) > 2 &&
            strcmp(argument + 1, p->options[i]->name) == 0)
            return true;
    return false;
}

/* A list given by flags replaces the one from a config file. */
static w2v_status read_flags(const parser *p, int argc, char **argv, w2v_arguments *out) {
    bool seen[MAX_OPTIONS] = {};
    out->words.count = 0;
    opterr = 0;
    optind = 0;
    for (;;) {
        const char *argument = argv[W2V_MAX(optind, 1)];
        int code = getopt_long(argc, argv, p->letters, p->longs, nullptr);
        if (code == -1) break;
        if (code == WORD) {
            W2V_CHECK(w2v_list_add(&out->words, optarg));
            continue;
        }
        if (code == ':') return W2V_BAD_USAGE("%s needs a value", argument);
        const w2v_option *option = option_for(p, code);
        if (!option || lacks_a_dash(p, argument)) return unknown_option(p, argument);
        int index = 0;
        while (p->options[index] != option) index++;
        if (option->kind == W2V_OPTION_LIST && !seen[index])
            ((w2v_list *)((char *)out + option->offset))->count = 0;
        seen[index] = true;
        W2V_CHECK(w2v_settings_give(&out->settings, option, optarg ? optarg : "true"));
    }
    while (optind < argc) W2V_CHECK(w2v_list_add(&out->words, argv[optind++]));
    return w2v_ok();
}

w2v_status w2v_arguments_parse(const w2v_command *command, int argc, char **argv,
                               w2v_arguments **arguments) {
    w2v_status status = w2v_ok();
    w2v_arguments *out = *arguments =
        w2v_alloc(&status, 1, W2V_MAX(command->own_size, sizeof *out));
    if (!out) return status;
    parser p = {.command = command};
    describe_options(&p);
    out->settings = w2v_settings_default();
    out->command = command;
    for (const w2v_option *const *table = command->tables; *table; table++)
        w2v_options_reset(*table, out);
    W2V_CHECK(read_flags(&p, argc, argv, out));
    if (out->help) return w2v_ok();
    if (out->config) {
        W2V_CHECK(w2v_config_read(out));
        W2V_CHECK(read_flags(&p, argc, argv, out));
    }
    if (out->words.count < command->least_words || out->words.count > command->most_words)
        return W2V_BAD_USAGE("too %s arguments; usage: w2v %s %s",
                             out->words.count < command->least_words ? "few" : "many",
                             command->name, command->usage);
    return w2v_ok();
}

void w2v_arguments_destroy(w2v_arguments *arguments) {
    if (!arguments) return;
    for (size_t i = 0; i < arguments->owned.count; i++) free((char *)arguments->owned.items[i]);
    W2V_EACH_OPTION(option, arguments->command)
        if (option->kind == W2V_OPTION_LIST)
            free((void *)((w2v_list *)((char *)arguments + option->offset))->items);
    free((void *)arguments->owned.items);
    free((void *)arguments->words.items);
    free(arguments);
}
