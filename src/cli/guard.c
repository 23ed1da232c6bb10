#include "cli/guard.h"

#include "base/strings.h"
#include "cli/report.h"
#include "cli/vectors.h"
#include "text/vocab_file.h"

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

/* Training that goes on from a checkpoint may take its place. */
static w2v_status spare_training(const w2v_arguments *arguments, const w2v_destination *output) {
    const char *init = arguments->settings.init;
    bool own,
        continued = init && output->content == W2V_HOLDS_MODEL && is_same_place(init, output->path);
    w2v_content old = w2v_content_of(output->path, &own);
    if (old <= output->content || continued) return w2v_ok();
    return W2V_BAD_DATA("%s is a %s; choose another output, or pass --force to replace it",
                        output->path,
                        old == W2V_HOLDS_CHECKPOINT
                            ? "checkpoint, whose run could not go on"
                            : "whole model, of which this output would have only the vectors");
}

static w2v_status spare_other_files(const w2v_arguments *arguments, const w2v_destination *output) {
    for (size_t i = 0; i < arguments->words.count; i++)
        W2V_CHECK(spare_input(output->path, arguments->words.items[i]));
    const char *const named[] = {
        arguments->config, arguments->settings.freeze, arguments->settings.vocab, arguments->pairs,
        arguments->test,   arguments->encode,          arguments->decode};
    for (size_t i = 0; i < W2V_COUNT(named); i++) W2V_CHECK(spare_input(output->path, named[i]));
    struct stat info;
    if (stat(output->path, &info) == 0 && info.st_size > 0 &&
        !(output->is_kind && output->is_kind(output->path)))
        return W2V_BAD_DATA("%s exists and is not a %s as w2v writes one; choose another output, "
                            "or pass --force to replace it",
                            output->path, output->kind);
    return output->content == W2V_HOLDS_OTHER ? w2v_ok() : spare_training(arguments, output);
}

w2v_status w2v_guard_outputs(const w2v_arguments *arguments, const w2v_destination *outputs,
                             size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *path = outputs[i].path;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (is_same_place(path, outputs[earlier].path))
                return W2V_BAD_USAGE("%s is named as an output twice", path);
        if (arguments->json && strcmp(path, "-") == 0)
            return W2V_BAD_USAGE("--json and an output of '-' both need standard output");
        W2V_CHECK(w2v_output_check(path));
        if (!arguments->force && !w2v_output_is_stream(path))
            W2V_CHECK(spare_other_files(arguments, &outputs[i]));
    }
    return w2v_ok();
}

bool w2v_is_any_file(const char *path) {
    (void)path;
    return true;
}

/* NAME.npy and NAME.mtx have one list of words between them. It may be written again only with the
 * same words, as when one is made from all rows of the other. */
static w2v_status spare_sibling(const w2v_arguments *arguments, const w2v_format *format,
                                const char *words, bool *shared) {
    char sibling[PATH_MAX];
    snprintf(sibling, sizeof sibling, "%.*s%s", (int)(strlen(words) - strlen(format->companion)),
             words, format == &w2v_format_npy ? ".mtx" : ".npy");
    *shared =
        format != &w2v_format_projector && access(sibling, F_OK) == 0 && access(words, F_OK) == 0;
    if (!*shared || (arguments->limit <= 0 && is_same_place(sibling, arguments->words.items[0])))
        return w2v_ok();
    return W2V_BAD_DATA("%s holds the words of %s, which would lose them; choose another name",
                        words, sibling);
}

/* All that a command writes. */
typedef struct {
    w2v_destination of[2 * W2V_MAX_OUTPUTS + 4];
    size_t count;
    char words[W2V_MAX_OUTPUTS][PATH_MAX];
} destinations;

static void add(destinations *all, w2v_destination destination) {
    if (destination.path) all->of[all->count++] = destination;
}

/* A list of words could be anyone's, so it is replaced only together with its matrix. */
static w2v_status add_companion(const w2v_arguments *arguments, size_t output,
                                const w2v_format *format, destinations *all) {
    const char *path = arguments->outputs.items[output];
    if (!format->companion || w2v_output_is_stream(path)) return w2v_ok();
    w2v_companion_path(format, path, all->words[output]);
    bool shared;
    W2V_CHECK(spare_sibling(arguments, format, all->words[output], &shared));
    add(all, (w2v_destination){all->words[output], "list of words beside a matrix",
                               shared || access(path, F_OK) == 0 ? w2v_is_any_file : NULL});
    return w2v_ok();
}

static bool is_vector_file(const char *path) {
    bool own;
    w2v_content_of(path, &own);
    return own;
}

static w2v_status guard_with_records(const w2v_arguments *arguments, destinations *all) {
    const char *checkpoint = arguments->settings.checkpoint;
    if (checkpoint && w2v_output_is_stream(checkpoint))
        return W2V_BAD_USAGE("a checkpoint must be a file");
    add(all, (w2v_destination){arguments->report, "report", w2v_is_report_file});
    add(all, (w2v_destination){arguments->save_vocab, "vocabulary file", w2v_is_vocab_file});
    add(all, (w2v_destination){checkpoint, "checkpoint", is_vector_file});
    return w2v_guard_outputs(arguments, all->of, all->count);
}

w2v_status w2v_guard_count(const w2v_arguments *arguments, const char *needed) {
    if (needed && arguments->outputs.count == 0)
        return W2V_BAD_USAGE("name the %s to write, with -o FILE", needed);
    if (arguments->outputs.count > W2V_MAX_OUTPUTS)
        return W2V_BAD_USAGE("-o may be given up to %d times", W2V_MAX_OUTPUTS);
    return w2v_ok();
}

w2v_status w2v_guard_command(const w2v_arguments *arguments, const char *kind,
                             bool (*is_kind)(const char *), const w2v_format *format) {
    W2V_CHECK(w2v_guard_count(arguments, kind));
    destinations all = {0};
    for (size_t i = 0; i < arguments->outputs.count; i++) {
        add(&all, (w2v_destination){arguments->outputs.items[i], kind, is_kind});
        if (format) W2V_CHECK(add_companion(arguments, i, format, &all));
    }
    return guard_with_records(arguments, &all);
}

w2v_status w2v_guard_vectors(const w2v_arguments *arguments, bool whole, const char *kind,
                             bool (*is_kind)(const char *)) {
    W2V_CHECK(w2v_guard_count(arguments, arguments->side_file ? NULL : "vector file"));
    destinations all = {0};
    for (size_t i = 0; i < arguments->outputs.count; i++) {
        const char *path = arguments->outputs.items[i];
        const w2v_format *format;
        W2V_CHECK(w2v_output_format(arguments, path, &format));
        add(&all,
            (w2v_destination){path, "vector file", is_vector_file,
                              whole && format == &w2v_format_safetensors ? W2V_HOLDS_MODEL
                                                                         : W2V_HOLDS_VECTORS});
        W2V_CHECK(add_companion(arguments, i, format, &all));
    }
    add(&all, (w2v_destination){arguments->side_file, kind, is_kind});
    return guard_with_records(arguments, &all);
}
