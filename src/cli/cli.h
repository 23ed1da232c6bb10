/* The command line: what its parts share. */
#ifndef W2V_CLI_CLI_H
#define W2V_CLI_CLI_H

#include "base/option.h"
#include "base/settings.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct w2v_command w2v_command;

/* What any command line may say. The settings come first, so that their tables describe this too.
 * A command with options of its own has a struct `own_arguments`, which starts with this one. */
typedef struct {
    w2v_settings settings;
    const w2v_command *command;
    w2v_list words; /* the arguments that are not options */
    w2v_list outputs;
    const char *config;
    int64_t k, limit;
    bool json, quiet, force, help;
    w2v_list owned; /* strings from a config file */
} w2v_arguments;

#define W2V_ARGUMENT(name, kind, field) name, W2V_OPTION_##kind, offsetof(w2v_arguments, field)
#define W2V_OWN_ARGUMENT(name, kind, field) name, W2V_OPTION_##kind, offsetof(own_arguments, field)
#define OWN(arguments) ((const own_arguments *)(arguments))

#define W2V_FORCE_OPTION                                                                           \
    {W2V_ARGUMENT("force", FLAG, force), .help = "let an output replace any file"}

struct w2v_command {
    const char *name, *usage, *summary;
    size_t own_size; /* of its `own_arguments`, if it has any */
    size_t least_words, most_words;
    bool needs_dense_rows;        /* of its vectors */
    const w2v_option *tables[12]; /* ending on NULL */
    w2v_status (*run)(const w2v_arguments *arguments);
    /* In place of `run`, for a command that only needs its first argument loaded as vectors. */
    w2v_status (*use)(const w2v_arguments *arguments, w2v_model *model);
};

extern const w2v_command w2v_train_command, w2v_vocab_command, w2v_nearest_command,
    w2v_similarity_command, w2v_analogy_command, w2v_odd_one_out_command, w2v_info_command,
    w2v_convert_command, w2v_plot_command, w2v_predict_command, w2v_cluster_command,
    w2v_eval_command, w2v_devices_command, w2v_bench_command, w2v_cooccur_command, w2v_svd_command,
    w2v_autoencode_command, w2v_align_command, w2v_phrases_command, w2v_embed_command,
    w2v_walk_command, w2v_recommend_command;
extern const w2v_option w2v_common_options[], w2v_top_options[];

/* Visits each option of a command. */
#define W2V_EACH_OPTION(option, command)                                                           \
    for (const w2v_option *const *table_ = (command)->tables; *table_; table_++)                   \
        for (const w2v_option *option = *table_; option->name; option++)

/* `argv[0]` is the command's name. Destroy `out` after a failure too. */
w2v_status w2v_arguments_parse(const w2v_command *command, int argc, char **argv,
                               w2v_arguments **arguments);
void w2v_arguments_destroy(w2v_arguments *arguments);

/* word2vec.c's command line becomes a command's name and its arguments, ending on NULL. */
bool w2v_is_classic(const char *first_argument);
w2v_status w2v_translate_classic(int argc, char **argv, w2v_list *out);

/* The same for word2phrase's. */
bool w2v_is_word2phrase_flag(const char *argument);
w2v_status w2v_translate_word2phrase(int argc, char **argv, w2v_list *out);

/* Applies `arguments->config`. */
w2v_status w2v_config_read(w2v_arguments *arguments);

/* As help shows it, with its default. */
void w2v_describe_option(const w2v_option *option, char name[128], char help[512]);

/* Whether every command has the table. */
static inline bool w2v_is_general(const w2v_option *table) {
    return table == w2v_common_options || table == w2v_resource_options;
}

/* The lists end on NULL. */
void w2v_print_manual(const w2v_command *const *commands);
void w2v_print_completion(const w2v_command *const *commands);
void w2v_print_overview(const w2v_command *const *commands);
void w2v_print_help(const w2v_command *command);
void w2v_print_reference(const w2v_command *const *commands);

#endif
