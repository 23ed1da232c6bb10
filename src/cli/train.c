/* The train command. */
#include "base/output.h"
#include "cli/cluster.h"
#include "cli/corpus.h"
#include "cli/guard.h"
#include "cli/launch.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/report.h"

#include <errno.h>
#include <omp.h>

typedef struct {
    w2v_arguments common;
    int format;
    int64_t clusters;
    const char *save_vocab, *report;
    bool dry_run, independent;
} own_arguments;

/* clang-format off */
static const w2v_option train_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o',
     .help = ".safetensors (the whole model), .bin, .txt, .vec, .npy, .tsv or - (text); may be repeated"},
    {W2V_OWN_ARGUMENT("format", CHOICE, format), W2V_FORMAT_NAMES, "auto",
     "auto goes by the extension; fixed is text with word2vec.c's six decimals; fasttext is its .bin model"},
    {W2V_OWN_ARGUMENT("classes", INT64, clusters), "N", nullptr,
     "write each word's cluster, of N, in place of its vector", 1, 1e9},
    {W2V_OWN_ARGUMENT("save-vocab", TEXT, save_vocab), "FILE",
     .help = "also write the vocabulary, as `w2v vocab` does"},
    {W2V_OWN_ARGUMENT("dry-run", FLAG, dry_run),
     .help = "read the corpus, print the memory and time that training would take, write nothing"},
    {W2V_OWN_ARGUMENT("independent", FLAG, independent),
     .help = "under mpirun or srun, be a job of its own and not one rank of a larger one"},
    {W2V_OWN_ARGUMENT("report", TEXT, report), "FILE",
     .help = "write the settings, loss, speed and memory as JSON"},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

/* NULL leaves it to the extension. */
static const char *format_of(const w2v_arguments *arguments) {
    static const char *const names[] = {"safetensors", "binary", "text", "fixed", "fasttext"};
    return OWN(arguments)->format == W2V_AUTO ? nullptr : names[OWN(arguments)->format];
}

static w2v_status guard(const w2v_arguments *arguments) {
    const own_arguments *own = OWN(arguments);
    const char *checkpoint = arguments->settings.checkpoint;
    W2V_CHECK(w2v_need_output(arguments, own->clusters ? "list of classes" : "vector file"));
    if (checkpoint && w2v_output_is_stream(checkpoint))
        return W2V_BAD_USAGE("a checkpoint must be a file");
    const w2v_destination others[] = {{own->report, W2V_FILE_REPORT},
                                      {own->save_vocab, W2V_FILE_VOCABULARY},
                                      {checkpoint, W2V_FILE_CHECKPOINT}};
    return w2v_guard(arguments, own->clusters ? W2V_FILE_CLASSES : W2V_FILE_MODEL,
                     format_of(arguments), others, W2V_COUNT(others));
}

/* Fails if a format cannot hold a word of the corpus, which may be NULL. */
static w2v_status plan_outputs(const w2v_arguments *arguments, const w2v_corpus *corpus,
                               bool *vectors_only) {
    *vectors_only = true;
    for (size_t i = 0; i < arguments->outputs.count && !OWN(arguments)->clusters; i++) {
        w2v_save_plan plan;
        W2V_CHECK(w2v_plan_save(arguments->outputs.items[i], format_of(arguments), corpus, &plan));
        *vectors_only &= !plan.holds_model;
    }
    return w2v_ok();
}

/* One output that fails does not cost the others. */
static w2v_status save_all(const w2v_arguments *arguments, const w2v_model *model) {
    w2v_status result = w2v_ok();
    for (size_t i = 0; i < arguments->outputs.count; i++) {
        const char *path = arguments->outputs.items[i];
        w2v_status status = OWN(arguments)->clusters
                                ? w2v_classes_save(model, OWN(arguments)->clusters, path)
                                : w2v_model_save_format(model, path, format_of(arguments));
        if (status.code != W2V_OK && result.code != W2V_OK) w2v_print_failure(&result);
        if (status.code != W2V_OK) result = status;
    }
    return result;
}

static w2v_status estimate(const w2v_arguments *arguments) {
    double start = omp_get_wtime();
    w2v_settings settings = arguments->settings;
    if (settings.ranks)
        return W2V_BAD_USAGE("--dry-run takes one process; start it without mpirun or srun");
    if (arguments->outputs.count > 0) W2V_CHECK(guard(arguments));
    settings.checkpoint = nullptr;
    settings.time_limit = W2V_AUTO;
    W2V_CHECK(w2v_settings_validate(&settings));
    w2v_corpus *corpus;
    w2v_estimate result;
    W2V_CHECK(w2v_read_named_corpus(arguments, &settings, &corpus));
    double read_seconds = omp_get_wtime() - start;
    w2v_status status = w2v_estimate_job(corpus, &settings, &result);
    w2v_corpus_destroy(corpus);
    W2V_CHECK(status);
    return w2v_estimate_print(&result, read_seconds, arguments->json);
}

static w2v_status train(const w2v_arguments *arguments) {
    const own_arguments *own = OWN(arguments);
    double start = omp_get_wtime();
    w2v_settings settings = arguments->settings;
    bool writes = w2v_rank(settings.ranks) == 0;
    W2V_CHECK(plan_outputs(arguments, nullptr, &settings.vectors_only));
    if (writes) W2V_CHECK(guard(arguments));

    w2v_display display;
    w2v_display_init(&display, arguments->quiet);
    w2v_trainer *trainer = nullptr;
    w2v_model *model;
    w2v_status status;
    if (settings.checkpoint) w2v_stop_on_signals(w2v_has_pipe(&arguments->words));
    W2V_TRY(w2v_trainer_create(&settings, &display.monitor, &trainer));
    W2V_TRY(
        w2v_trainer_read(trainer, &(w2v_source){arguments->words.items, arguments->words.count}));
    if (settings.checkpoint) w2v_stop_on_signals(false);
    w2v_timing timing = {.read = omp_get_wtime() - start};
    const w2v_corpus *corpus = w2v_trainer_corpus(trainer);
    W2V_TRY(plan_outputs(arguments, corpus, &settings.vectors_only));
    if (own->save_vocab && writes) W2V_TRY(w2v_corpus_save_vocab(corpus, own->save_vocab));
    W2V_TRY(w2v_trainer_run(trainer, W2V_AUTO));
    if (!writes) goto done;
    W2V_TRY(w2v_trainer_model(trainer, &model));
    double trained = omp_get_wtime();
    W2V_TRY(save_all(arguments, model));
    timing.write = omp_get_wtime() - trained;
    timing.total = omp_get_wtime() - start;
    const w2v_report *report = w2v_trainer_report(trainer);
    if (own->report) W2V_TRY(w2v_report_write(report, &timing, own->report));
    if (arguments->json) W2V_TRY(w2v_report_write(report, &timing, "-"));
    w2v_note(&display.monitor, "wrote the %s of %zu words; %.1f s in all",
             own->clusters ? "classes" : "vectors", report->vocabulary, timing.total);
done:
    w2v_display_clear(&display);
    w2v_trainer_destroy(trainer);
    return status;
}

static w2v_status run_rank(w2v_arguments *arguments, char beside[PATH_MAX]) {
    if (!OWN(arguments)->independent) W2V_CHECK(w2v_join_launch(arguments));
    if (arguments->settings.time_limit > 0 && !arguments->settings.checkpoint &&
        arguments->outputs.count > 0) {
        if (w2v_output_is_stream(arguments->outputs.items[0]))
            return W2V_BAD_USAGE("--time-limit needs --checkpoint, as the output is not a file");
        snprintf(beside, PATH_MAX, "%s.checkpoint.safetensors", arguments->outputs.items[0]);
        arguments->settings.checkpoint = beside;
    }
    return OWN(arguments)->dry_run ? estimate(arguments) : train(arguments);
}

static w2v_status run_train(const w2v_arguments *given) {
    own_arguments own = *OWN(given);
    char beside[PATH_MAX];
    w2v_status status = run_rank(&own.common, beside);
    if (!own.common.settings.ranks && status.system_error == EPIPE) return status;
    status = w2v_ranks_leave(own.common.settings.ranks, status, w2v_print_failure);
    *status.message = '\0'; /* one rank has printed it */
    return status;
}

const w2v_command w2v_train_command = {
    .name = "train",
    .usage = "CORPUS... -o FILE",
    .summary = "Train vectors on files, folders or - (standard input); a line is a sentence",
    .own_size = sizeof(own_arguments),
    .least_words = 1,
    .most_words = SIZE_MAX,
    .tables = {train_options, w2v_training_options, w2v_text_options, w2v_event_options,
               w2v_graph_options, w2v_vocabulary_options, w2v_device_options, w2v_job_options,
               w2v_resource_options, w2v_common_options},
    .run = run_train,
};
