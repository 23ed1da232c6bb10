#include "base/strings.h"
#include "cli/print.h"
#include "cli/vectors.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

/* In the order of the help. */
static const w2v_command *const commands[] = {
    &w2v_train_command,
    &w2v_vocab_command,
    &w2v_phrases_command,
    &w2v_walk_command,
    &w2v_nearest_command,
    &w2v_similarity_command,
    &w2v_analogy_command,
    &w2v_odd_one_out_command,
    &w2v_predict_command,
    &w2v_recommend_command,
    &w2v_embed_command,
    &w2v_cluster_command,
    &w2v_eval_command,
    &w2v_plot_command,
    &w2v_cooccur_command,
    &w2v_svd_command,
    &w2v_autoencode_command,
    &w2v_align_command,
    &w2v_info_command,
    &w2v_convert_command,
    &w2v_devices_command,
    &w2v_bench_command,
    nullptr,
};

static w2v_status find_command(const char *name, const w2v_command **out) {
    w2v_suggestion suggestion = {.typed = name};
    for (const w2v_command *const *command = commands; *command; command++) {
        *out = *command;
        if (strcmp(name, (*command)->name) == 0) return w2v_ok();
        w2v_suggestion_offer(&suggestion, (*command)->name);
    }
    return W2V_BAD_USAGE("unknown command '%s'%s", name,
                         suggestion.best ? w2v_suggestion_text(&suggestion, "")
                                         : "; see `w2v --help`");
}

static w2v_status help(const char *topic) {
    const w2v_command *command;
    if (!topic) {
        w2v_print_overview(commands);
    } else if (strcmp(topic, "--markdown") == 0) {
        w2v_print_reference(commands);
    } else if (strcmp(topic, "--man") == 0) {
        w2v_print_manual(commands);
    } else if (strcmp(topic, "--completion") == 0) {
        w2v_print_completion(commands);
    } else {
        W2V_CHECK(find_command(topic, &command));
        w2v_print_help(command);
    }
    return w2v_ok();
}

/* `argv[0]` is the command's name. */
static w2v_status run_command(int argc, char **argv) {
    const w2v_command *command;
    W2V_CHECK(find_command(argv[0], &command));
    w2v_arguments *arguments;
    w2v_status status = w2v_arguments_parse(command, argc, argv, &arguments);
    if (status.code == W2V_OK && arguments->help) {
        w2v_print_help(command);
    } else if (status.code == W2V_OK) {
        w2v_threads_set_default(arguments->settings.threads);
        status = command->run ? command->run(arguments) : w2v_with_vectors(arguments, command->use);
    }
    w2v_arguments_destroy(arguments);
    return status;
}

static w2v_status run(int argc, char **argv) {
    const char *program = basename(argv[0]), *name = argv[1];
    if (!name)
        return strncmp(program, "word2", 5) == 0
                   ? W2V_BAD_USAGE("usage: %s -train CORPUS -output FILE [FLAG VALUE]...", program)
                   : W2V_BAD_USAGE("name a command; `w2v --help` lists them");
    if (strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-help") == 0 ||
        strcmp(name, "-h") == 0)
        return help(argv[2]);
    if (strcmp(name, "--version") == 0) {
        puts("w2v " W2V_VERSION);
        return w2v_ok();
    }
    bool phrases = strcmp(name, "phrases") == 0 && argc > 2 && w2v_is_word2phrase_flag(argv[2]);
    if (!phrases && !w2v_is_classic(name)) return run_command(argc - 1, argv + 1);
    w2v_list translated = {};
    w2v_status status = phrases || strcmp(program, "word2phrase") == 0
                            ? w2v_translate_word2phrase(argc - phrases, argv + phrases, &translated)
                            : w2v_translate_classic(argc, argv, &translated);
    if (status.code == W2V_OK)
        status = run_command((int)translated.count - 1, (char **)translated.items);
    free((void *)translated.items);
    return status;
}

/* The Python package calls this in a shared library. */
[[gnu::visibility("default")]] int main(int argc, char **argv) {
    /* A closed pipe or a file-size limit then fails a write, which is reported like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* The library splits its products among threads itself, so OpenBLAS need start none. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    w2v_status status = run(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status.code == W2V_OK)
        status = W2V_CANNOT("write", "standard output", errno);
    /* A reader that has seen enough, such as `head`, ends this as quietly as any other program. */
    if (status.kind == W2V_FAILURE_IO && status.system_error == EPIPE) {
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
    if (*status.message) w2v_print_failure(&status);
    return (int)status.code;
}
