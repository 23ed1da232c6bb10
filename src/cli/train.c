/* The train command. */
#include "base/ranks.h"
#include "base/system.h"
#include "cli/cluster.h"
#include "cli/corpus.h"
#include "cli/guard.h"
#include "cli/launch.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/vectors.h"
#include "text/vocab_file.h"
#include "train/device.h"

/* clang-format off */
static const w2v_option train_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o',
     .help = ".safetensors (the whole model), .bin, .txt, .vec, .npy, .tsv or - (text); may be repeated"},
    {W2V_ARGUMENT("format", CHOICE, format), W2V_FORMAT_NAMES, "auto",
     "auto goes by the extension; fixed is text with word2vec.c's six decimals"},
    {W2V_ARGUMENT("classes", INT64, clusters), "N", NULL,
     "write each word's cluster, of N, in place of its vector", 1, 1e9},
    {W2V_ARGUMENT("save-vocab", TEXT, save_vocab), "FILE",
     .help = "also write the vocabulary, as `w2v vocab` does"},
    {W2V_ARGUMENT("dry-run", FLAG, dry_run),
     .help = "read the corpus, print the memory and time that training would take, write nothing"},
    {W2V_ARGUMENT("independent", FLAG, independent),
     .help = "under mpirun or srun, be a job of its own and not one rank of a larger one"},
    {W2V_ARGUMENT("report", TEXT, report), "FILE",
     .help = "write the settings, loss, speed and memory as JSON"},
    W2V_FORCE_OPTION,
    {0},
};
/* clang-format on */

/* One output that fails does not cost the others. Those without a format are lists of classes. */
static w2v_status save_all(const w2v_arguments *arguments, const w2v_model *model,
                           const w2v_format *const *formats) {
    const w2v_list *paths = &arguments->outputs;
    w2v_status result = w2v_ok();
    for (size_t i = 0; i < paths->count; i++) {
        w2v_status status = formats[i]
                                ? w2v_model_save_as(model, paths->items[i], formats[i])
                                : w2v_classes_save(model, arguments->clusters, paths->items[i]);
        if (status.code != W2V_OK && result.code != W2V_OK)
            fprintf(stderr, "w2v: %s\n", result.message);
        if (status.code != W2V_OK) result = status;
    }
    return result;
}

static w2v_status estimate(const w2v_arguments *arguments) {
    double start = w2v_seconds();
    w2v_settings settings = arguments->settings;
    settings.checkpoint = NULL;
    settings.time_limit = W2V_AUTO;
    W2V_CHECK(w2v_device_check(&settings));
    w2v_corpus *corpus;
    w2v_estimate result;
    W2V_CHECK(w2v_read_named_corpus(arguments, &settings, &corpus));
    double read_seconds = w2v_seconds() - start;
    w2v_status status = w2v_estimate_job(corpus, &settings, &result);
    w2v_corpus_destroy(corpus);
    W2V_CHECK(status);
    return w2v_estimate_print(&result, read_seconds, arguments->json);
}

static w2v_status train(const w2v_arguments *arguments) {
    double start = w2v_seconds();
    w2v_settings own = arguments->settings, *settings = &own;
    const w2v_list *outputs = &arguments->outputs;
    const w2v_format *formats[W2V_MAX_OUTPUTS] = {0};
    W2V_CHECK(w2v_guard_count(arguments, NULL));
    for (size_t i = 0; i < outputs->count && !arguments->clusters; i++)
        W2V_CHECK(w2v_output_format(arguments, outputs->items[i], &formats[i]));
    own.vectors_only = true;
    for (size_t i = 0; i < outputs->count; i++)
        own.vectors_only &= formats[i] != &w2v_format_safetensors;
    if (w2v_is_first_rank())
        W2V_CHECK(arguments->clusters
                      ? w2v_guard_command(arguments, "list of classes", w2v_is_classes_file, NULL)
                      : w2v_guard_vectors(arguments, true, NULL, NULL));
    if (arguments->dry_run) return estimate(arguments);
    W2V_CHECK(w2v_device_check(settings));

    w2v_display display;
    w2v_display_init(&display, arguments->quiet);
    w2v_corpus *corpus = NULL;
    w2v_model *model = NULL;
    w2v_report report = {0};
    w2v_status status;
    if (settings->checkpoint) w2v_stop_on_signals(w2v_has_pipe(&arguments->words));
    W2V_TRY(w2v_read_named_corpus(arguments, settings, &corpus));
    if (settings->checkpoint) w2v_stop_on_signals(false);
    w2v_timing timing = {.read = w2v_seconds() - start};
    for (size_t i = 0; i < outputs->count; i++)
        if (formats[i])
            W2V_TRY(w2v_format_check_words(formats[i], &corpus->vocab, outputs->items[i]));
    if (arguments->save_vocab && w2v_is_first_rank())
        W2V_TRY(w2v_corpus_save_vocab(corpus, arguments->save_vocab));
    W2V_TRY(w2v_train(corpus, settings, &display.monitor, &model, &report));
    if (!w2v_is_first_rank()) goto done;
    double trained = w2v_seconds();
    W2V_TRY(save_all(arguments, model, formats));
    timing.write = w2v_seconds() - trained;
    timing.total = w2v_seconds() - start;
    if (arguments->report) W2V_TRY(w2v_report_write(&report, &timing, arguments->report));
    if (arguments->json) W2V_TRY(w2v_report_write(&report, &timing, "-"));
    w2v_note(&display.monitor, "wrote the %s of %zu words; %.1f s in all",
             arguments->clusters ? "classes" : "vectors", report.vocabulary, timing.total);
done:
    w2v_display_clear(&display);
    w2v_report_clear(&report);
    w2v_model_destroy(model);
    w2v_corpus_destroy(corpus);
    return status;
}

static w2v_status run_train(const w2v_arguments *given) {
    w2v_arguments arguments = *given;
    W2V_CHECK(w2v_join_launch(&arguments));
    if (given->dry_run && given->outputs.count == 0) return estimate(given);
    char beside[PATH_MAX];
    if (given->settings.time_limit > 0 && !given->settings.checkpoint && given->outputs.count > 0) {
        if (w2v_output_is_stream(given->outputs.items[0]))
            return W2V_BAD_USAGE("--time-limit needs --checkpoint, as the output is not a file");
        snprintf(beside, sizeof beside, "%s.checkpoint.safetensors", given->outputs.items[0]);
        arguments.settings.checkpoint = beside;
    }
    return train(&arguments);
}

const w2v_command w2v_train_command = {
    .name = "train",
    .usage = "CORPUS... -o FILE",
    .summary = "Train vectors on files, folders or - (standard input); a line is a sentence",
    .least_words = 1,
    .most_words = SIZE_MAX,
    .tables = {train_options, w2v_training_options, w2v_text_options, w2v_vocabulary_options,
               w2v_device_options, w2v_job_options, w2v_resource_options, w2v_common_options},
    .run = run_train,
};
