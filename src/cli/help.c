/* Help and the reference page, both from the option tables. */
#include "cli/cli.h"

#include <string.h>

constexpr int OPTION_INDENT = 30;
constexpr int COMMAND_INDENT = 15;
constexpr int WIDTH = 79;

/* `column` is where the line stands. */
static void print_wrapped(const char *text, int column, int indent) {
    if (column > 0 && column >= indent) column = printf("\n") - 1;
    for (; *text; text += strspn(text, " ")) {
        int size = (int)strcspn(text, " ");
        if (column + 1 + size > WIDTH) column = printf("\n") - 1;
        column += printf("%*s%.*s", column < indent ? indent - column : column > 0, "", size, text);
        text += size;
    }
    putchar('\n');
}

void w2v_print_overview(const w2v_command *const *commands) {
    puts("usage: w2v COMMAND [ARGUMENT]... [OPTION]...\n");
    for (; *commands; commands++)
        print_wrapped((*commands)->summary, printf("  %s", (*commands)->name), COMMAND_INDENT);
    puts("\n`w2v COMMAND --help` shows a command's options. word2vec.c's flags work too:\n"
         "  w2v -train CORPUS -output FILE -size 200 -binary 1");
}

void w2v_describe_option(const w2v_option *option, char name[128], char help[512]) {
    char letter[] = {'-', option->letter, ',', ' ', '\0'};
    snprintf(name, 128, "%s--%s%s%s", option->letter ? letter : "", option->name,
             option->argument ? " " : "", option->argument ? option->argument : "");
    snprintf(help, 512, option->initial ? "%s [%s]" : "%s", option->help, option->initial);
}

void w2v_print_help(const w2v_command *command) {
    printf("usage: w2v %s %s\n\n", command->name, command->usage);
    print_wrapped(command->summary, 0, 0);
    putchar('\n');
    W2V_EACH_OPTION(option, command) {
        char name[128], text[512];
        w2v_describe_option(option, name, text);
        print_wrapped(text, printf("  %s", name), OPTION_INDENT);
    }
}

static void print_table(const w2v_option *table) {
    for (; table->name; table++) {
        char name[128], help[512];
        w2v_describe_option(table, name, help);
        fputs("| `", stdout);
        for (const char *at = name; *at; at++) printf(*at == '|' ? "\\%c" : "%c", *at);
        printf("` | %s | ", table->initial ? table->initial : "");
        for (const char *at = table->help; *at; at++) printf(*at == '<' ? "\\%c" : "%c", *at);
        puts(" |");
    }
}

void w2v_print_reference(const w2v_command *const *commands) {
    const char *heading = "\n| Option | Default | Meaning |\n|---|---|---|";
    puts("# Command reference\n\n`w2v help --markdown` writes this page.\n\n## Options of every "
         "command");
    puts(heading);
    print_table(w2v_resource_options);
    print_table(w2v_common_options);
    for (; *commands; commands++) {
        const w2v_command *command = *commands;
        printf("\n## %s\n\n`w2v %s %s`\n\n%s.\n", command->name, command->name, command->usage,
               command->summary);
        if (!w2v_is_general(command->tables[0])) puts(heading);
        for (const w2v_option *const *table = command->tables; *table; table++)
            if (!w2v_is_general(*table)) print_table(*table);
    }
}
