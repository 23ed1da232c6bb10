#include "cli/guard.h"

#include "base/output.h"
#include "base/strings.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The absolute path without links, of a file that need not exist yet. */
static void resolve(const char *path, char out[2 * PATH_MAX]) {
    char copy[PATH_MAX], folder[PATH_MAX];
    if (realpath(path, out)) return;
    snprintf(copy, sizeof copy, "%s", path);
    const char *slash = strrchr(path, '/');
    snprintf(out, 2 * (size_t)PATH_MAX, "%s/%s", realpath(dirname(copy), folder) ? folder : "",
             slash ? slash + 1 : path);
}

static bool is_same_place(const char *a, const char *b) {
    char a_path[2 * PATH_MAX], b_path[2 * PATH_MAX];
    resolve(a, a_path);
    resolve(b, b_path);
    return strcmp(a_path, b_path) == 0 && strcmp(a_path, "/dev/null") != 0;
}

static w2v_status spare_input(const char *output, const char *input) {
    struct stat from, to;
    if (!input || (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &from) : stat(input, &from)) != 0)
        return w2v_ok();
    if (stat(output, &to) == 0 && to.st_dev == from.st_dev && to.st_ino == from.st_ino)
        return W2V_BAD_DATA("%s is an input, and would be lost; choose another output", output);
    char folder[2 * PATH_MAX], target[2 * PATH_MAX];
    resolve(input, folder);
    resolve(output, target);
    size_t size = strlen(folder);
    if (S_ISDIR(from.st_mode) && strncmp(target, folder, size) == 0 &&
        (target[size] == '/' || size == 1))
        return W2V_BAD_DATA("%s lies in the corpus folder %s, where the next run would read it as "
                            "text; choose another place, or pass --force",
                            output, input);
    return w2v_ok();
}

static w2v_status spare_inputs(const w2v_arguments *arguments, const char *path) {
    for (size_t i = 0; i < arguments->words.count; i++)
        W2V_CHECK(spare_input(path, arguments->words.items[i]));
    W2V_EACH_OPTION(option, arguments->command)
        if (option->is_input)
            W2V_CHECK(
                spare_input(path, *(const char **)((const char *)arguments + option->offset)));
    return w2v_ok();
}

static bool is_empty(const char *path) {
    struct stat info;
    return stat(path, &info) != 0 || info.st_size == 0;
}

w2v_status w2v_guard_kind(const w2v_arguments *arguments, w2v_destination output) {
    static const char *const names[] = {"",
                                        "vocabulary file",
                                        "list of classes",
                                        "list of phrases",
                                        "word-context matrix",
                                        "file of factors",
                                        "file of networks",
                                        "map",
                                        "map",
                                        "chart",
                                        "map's record",
                                        "report",
                                        "benchmark",
                                        "matrix of mean vectors",
                                        "vector file",
                                        "vector file",
                                        "checkpoint"};
    if (arguments->force || output.kind == W2V_FILE_OTHER || is_empty(output.path)) return w2v_ok();
    w2v_file_kind old = w2v_file_kind_of(output.path);
    const char *init = arguments->settings.init;
    bool are_vectors = old >= W2V_FILE_VECTORS && output.kind >= W2V_FILE_VECTORS;
    bool continued = init && output.kind == W2V_FILE_MODEL && is_same_place(init, output.path);
    if (are_vectors ? old <= output.kind || continued : old == output.kind) return w2v_ok();
    char why[100];
    snprintf(why, sizeof why, "exists and is not a %s as w2v writes one", names[output.kind]);
    return W2V_BAD_DATA("%s %s; choose another output, or pass --force to replace it", output.path,
                        !are_vectors ? why
                        : old == W2V_FILE_CHECKPOINT
                            ? "is a checkpoint, whose run could not go on"
                            : "is a whole model, of which this output would have only the vectors");
}

/* NAME.npy and NAME.mtx have one list of words between them, so one may be written beside the other
 * only if it is made from all of the other's rows. */
static w2v_status spare_words(const w2v_arguments *arguments, const char *matrix,
                              const char *words) {
    char sibling[PATH_MAX];
    bool is_npy = w2v_has_extension(matrix, ".npy");
    snprintf(sibling, sizeof sibling, "%.*s%s", (int)(strlen(matrix) - strlen(".npy")), matrix,
             is_npy ? ".mtx" : ".npy");
    if (is_empty(words)) return w2v_ok();
    if (!w2v_has_extension(matrix, ".tsv") && !is_empty(sibling))
        return arguments->limit <= 0 && is_same_place(sibling, arguments->words.items[0])
                   ? w2v_ok()
                   : W2V_BAD_DATA(
                         "%s holds the words of %s, which would lose them; choose another name",
                         words, sibling);
    w2v_model *old = nullptr;
    if (arguments->force) return w2v_ok();
    w2v_status status = w2v_model_open(matrix, (w2v_open_options){.keeps_sparse = true}, &old);
    w2v_model_destroy(old);
    if (status.code == W2V_OK) return spare_inputs(arguments, words);
    return W2V_BAD_DATA("%s exists and is not a list of words beside %s; choose another output, or "
                        "pass --force to replace it",
                        words, matrix);
}

static w2v_status guard_one(const w2v_arguments *arguments, w2v_destination output,
                            const char *words) {
    if (arguments->json && strcmp(output.path, "-") == 0)
        return W2V_BAD_USAGE("--json and an output of '-' both need standard output");
    W2V_CHECK(w2v_output_check(output.path));
    if (w2v_output_is_stream(output.path)) return w2v_ok();
    if (!arguments->force) W2V_CHECK(spare_inputs(arguments, output.path));
    W2V_CHECK(w2v_guard_kind(arguments, output));
    if (!*words) return w2v_ok();
    W2V_CHECK(w2v_output_check(words));
    return spare_words(arguments, output.path, words);
}

w2v_status w2v_guard(const w2v_arguments *arguments, w2v_file_kind kind, const char *format,
                     const w2v_destination *others, size_t count) {
    size_t named = arguments->outputs.count;
    if (named > W2V_MAX_OUTPUTS)
        return W2V_BAD_USAGE("-o may be given up to %d times", W2V_MAX_OUTPUTS);
    for (size_t i = 0; i < named + count; i++) {
        w2v_destination output =
            i < named ? (w2v_destination){arguments->outputs.items[i], kind} : others[i - named];
        if (!output.path) continue;
        w2v_save_plan plan = {};
        if (i < named && (kind >= W2V_FILE_VECTORS || kind == W2V_FILE_COUNTS))
            W2V_CHECK(w2v_plan_save(output.path, format, nullptr, &plan));
        if (output.kind == W2V_FILE_MODEL && !plan.holds_model) output.kind = W2V_FILE_VECTORS;
        for (size_t k = 0; k < named + count; k++) {
            const char *other = k < named ? arguments->outputs.items[k] : others[k - named].path;
            if (k == i || !other) continue;
            if (is_same_place(output.path, other) ||
                (*plan.words_path && is_same_place(plan.words_path, other)))
                return W2V_BAD_USAGE("%s is named as an output twice", other);
        }
        W2V_CHECK(guard_one(arguments, output, plan.words_path));
    }
    return w2v_ok();
}

w2v_status w2v_need_output(const w2v_arguments *arguments, const char *what) {
    return arguments->outputs.count > 0 ? w2v_ok()
                                        : W2V_BAD_USAGE("name the %s to write, with -o FILE", what);
}
