#include "cli/guard.h"

#include "base/strings.h"
#include "cli/report.h"
#include "model/formats.h"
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
    const char *init = arguments->settings.init;
    if (output->path != arguments->settings.checkpoint &&
        !(init && is_same_place(init, output->path)) && w2v_is_checkpoint_file(output->path))
        return W2V_BAD_DATA("%s is a checkpoint, whose run could not go on; choose another output, "
                            "or pass --force to replace it",
                            output->path);
    return w2v_ok();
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

/* A list of words could be anyone's, so it is replaced only together with its matrix. */
static w2v_status guard_companion(const w2v_arguments *arguments, const char *path) {
    const w2v_format *format = &w2v_format_market;
    char words[PATH_MAX];
    if (!w2v_has_extension(path, format->extensions[0]) &&
        (w2v_format_for_path(path, &format).code != W2V_OK || !format->companion))
        return w2v_ok();
    w2v_companion_path(format, path, words);
    bool shared;
    W2V_CHECK(spare_sibling(arguments, format, words, &shared));
    w2v_destination destination = {words, "list of words beside a matrix",
                                   shared || access(path, F_OK) == 0 ? w2v_is_any_file : NULL};
    return w2v_guard_outputs(arguments, &destination, 1);
}

w2v_status w2v_guard_command(const w2v_arguments *arguments, const char *kind,
                             bool (*is_kind)(const char *)) {
    size_t count = arguments->outputs.count;
    if (count == 0) return W2V_BAD_USAGE("name the %s to write, with -o FILE", kind);
    if (count > W2V_MAX_OUTPUTS)
        return W2V_BAD_USAGE("-o may be given up to %d times", W2V_MAX_OUTPUTS);
    w2v_destination outputs[W2V_MAX_OUTPUTS + 3];
    for (size_t i = 0; i < count; i++)
        outputs[i] = (w2v_destination){arguments->outputs.items[i], kind, is_kind};
    for (size_t i = 0;
         i < count && (is_kind == w2v_is_vector_file || is_kind == w2v_is_cooccur_file); i++)
        W2V_CHECK(guard_companion(arguments, outputs[i].path));
    if (arguments->report)
        outputs[count++] = (w2v_destination){arguments->report, "report", w2v_is_report_file};
    if (arguments->save_vocab)
        outputs[count++] =
            (w2v_destination){arguments->save_vocab, "vocabulary file", w2v_is_vocab_file};
    const char *checkpoint = arguments->settings.checkpoint;
    if (checkpoint && w2v_output_is_stream(checkpoint))
        return W2V_BAD_USAGE("a checkpoint must be a file");
    if (checkpoint)
        outputs[count++] = (w2v_destination){checkpoint, "checkpoint", w2v_is_vector_file};
    return w2v_guard_outputs(arguments, outputs, count);
}

w2v_status w2v_guard_vectors(const w2v_arguments *arguments, const char *kind,
                             bool (*is_kind)(const char *)) {
    const char *side = arguments->side_file;
    for (size_t i = 0; i < arguments->outputs.count; i++) {
        const w2v_format *format;
        W2V_CHECK(w2v_format_for_path(arguments->outputs.items[i], &format));
        if (side && is_same_place(side, arguments->outputs.items[i]))
            return W2V_BAD_USAGE("%s is named as an output twice", side);
    }
    if (arguments->outputs.count > 0 || !side)
        W2V_CHECK(w2v_guard_command(arguments, "vector file", w2v_is_vector_file));
    return side ? w2v_guard_outputs(arguments, &(w2v_destination){side, kind, is_kind}, 1)
                : w2v_ok();
}
