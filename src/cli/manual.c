/* The manual page and bash's completion, from the option tables. */
#include "cli/cli.h"

#include <string.h>

static void print_roff(const char *text) {
    for (; *text; text++) printf(*text == '-' ? "\\-" : *text == '\\' ? "\\e" : "%c", *text);
}

static void print_roff_table(const w2v_option *option) {
    for (; option->name; option++) {
        char name[128], help[512];
        w2v_describe_option(option, name, help);
        fputs(".TP\n\\fB", stdout);
        print_roff(name);
        fputs("\\fR\n\\&", stdout);
        print_roff(help);
        putchar('\n');
    }
}

void w2v_print_manual(const w2v_command *const *commands) {
    puts(".TH W2V 1 \"\" \"w2v " W2V_VERSION "\"\n"
         ".SH NAME\nw2v \\- train and use word vectors, on GPUs and CPUs\n"
         ".SH SYNOPSIS\n\\fBw2v\\fR COMMAND [ARGUMENT]... [OPTION]...\n"
         ".SH OPTIONS OF EVERY COMMAND");
    print_roff_table(w2v_resource_options);
    print_roff_table(w2v_common_options);
    puts(".SH COMMANDS");
    for (; *commands; commands++) {
        printf(".SS w2v %s ", (*commands)->name);
        print_roff((*commands)->usage);
        putchar('\n');
        print_roff((*commands)->summary);
        puts(".");
        for (const w2v_option *const *table = (*commands)->tables; *table; table++)
            if (!w2v_is_general(*table)) print_roff_table(*table);
    }
    puts(".SH EXIT STATUS\n"
         "0 done; 1 bad input, or a failed read or write; 2 bad usage;\n"
         "3 the device is missing or failed; 4 training diverged;\n"
         "75 stopped with a checkpoint, so run the same command again.");
}

/* Where no word fits, bash offers files. */
void w2v_print_completion(const w2v_command *const *commands) {
    puts("_w2v() {\n    local word=$2 offers=\n    case $COMP_CWORD:${COMP_WORDS[1]}:$3:$word in");
    fputs("    1:*) offers='", stdout);
    for (const w2v_command *const *command = commands; *command; command++)
        printf("%s ", (*command)->name);
    puts("help' ;;");
    for (; *commands; commands++) {
        W2V_EACH_OPTION(option, *commands) {
            if (option->kind != W2V_OPTION_CHOICE) continue;
            printf("    *:%s:--%s:*) offers='", (*commands)->name, option->name);
            for (const char *at = option->argument; *at; at++) putchar(*at == '|' ? ' ' : *at);
            puts("' ;;");
        }
        printf("    *:%s:*:-*) offers='", (*commands)->name);
        W2V_EACH_OPTION(option, *commands) printf(" --%s", option->name);
        puts("' ;;");
    }
    puts("    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$offers\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _w2v w2v");
}
