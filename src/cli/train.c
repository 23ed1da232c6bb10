/* The commands that read a corpus: train and vocab. */
#include "base/system.h"
#include "cli/guard.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "model/formats.h"
#include "text/vocab_file.h"
#include "train/device.h"

enum { MAX_OUTPUTS = 16 };

/* clang-format off */
#define FORCE {W2V_ARGUMENT("force", FLAG, force), .help = "let an output replace any file"}

static const w2v_option train_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o',
     .help = ".safetensors (the whole model), .bin, .txt, .vec or - (text); may be repeated"},
    {W2V_ARGUMENT("report", TEXT, report), "FILE",
     .help = "write the settings, loss, speed and memory as JSON"},
    FORCE,
    {0},
};

static const w2v_option vocab_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o',
     .help = "where the lines go; - is standard output"},
    FORCE,
    {0},
};
/* clang-format on */

/* Checks the outputs, which are files of one kind, and the report. */
static w2v_status check_outputs(const w2v_arguments *arguments, const char *kind,
                                bool (*is_kind)(const char *)) {
    size_t count = arguments->outputs.count;
    if (count == 0) return W2V_BAD_USAGE("name the %s to write, with -o FILE", kind);
    if (count > MAX_OUTPUTS) return W2V_BAD_USAGE("-o may be given up to %d times", MAX_OUTPUTS);
    w2v_destination outputs[MAX_OUTPUTS + 1];
    for (size_t i = 0; i < count; i++)
        outputs[i] = (w2v_destination){arguments->outputs.items[i], kind, is_kind};
    if (arguments->report)
        outputs[count++] = (w2v_destination){arguments->report, "report", w2v_is_report_file};
    return w2v_guard_outputs(arguments, outputs, count);
}

/* One output that fails does not cost the others. */
static w2v_status save_all(const w2v_model *model, const w2v_list *paths,
                           const w2v_format *const *formats) {
    w2v_status result = w2v_ok();
    for (size_t i = 0; i < paths->count; i++) {
        w2v_status status = w2v_model_save_as(model, paths->items[i], formats[i]);
        if (status.code != W2V_OK && result.code != W2V_OK)
            fprintf(stderr, "w2v: %s\n", result.message);
        if (status.code != W2V_OK) result = status;
    }
    return result;
}

static w2v_status run_train(const w2v_arguments *arguments) {
    double start = w2v_seconds();
    const w2v_settings *settings = &arguments->settings;
    const w2v_list *outputs = &arguments->outputs;
    const w2v_format *formats[MAX_OUTPUTS] = {0};
    for (size_t i = 0; i < outputs->count && i < MAX_OUTPUTS; i++)
        W2V_CHECK(w2v_format_for_path(outputs->items[i], &formats[i]));
    W2V_CHECK(check_outputs(arguments, "vector file", w2v_is_vector_file));
    W2V_CHECK(w2v_device_check(settings));

    w2v_display display;
    w2v_display_init(&display, arguments->quiet);
    w2v_corpus *corpus = NULL;
    w2v_model *model = NULL;
    w2v_report report = {0};
    w2v_status status;
    W2V_TRY(w2v_corpus_read(arguments->words.items, arguments->words.count, settings,
                            &display.monitor, &corpus));
    w2v_timing timing = {.read = w2v_seconds() - start};
    for (size_t i = 0; i < outputs->count; i++)
        W2V_TRY(w2v_format_check_words(formats[i], &corpus->vocab, outputs->items[i]));
    W2V_TRY(w2v_train(corpus, settings, &display.monitor, &model, &report));
    double trained = w2v_seconds();
    W2V_TRY(save_all(model, outputs, formats));
    timing.write = w2v_seconds() - trained;
    timing.total = w2v_seconds() - start;
    if (arguments->report) W2V_TRY(w2v_report_write(&report, &timing, arguments->report));
    if (arguments->json) W2V_TRY(w2v_report_write(&report, &timing, "-"));
    w2v_note(&display.monitor, "wrote %zu vectors of %d values; %.1f s in all", report.vocabulary,
             settings->dim, timing.total);
done:
    w2v_display_clear(&display);
    w2v_report_clear(&report);
    w2v_model_destroy(model);
    w2v_corpus_destroy(corpus);
    return status;
}

static w2v_status run_vocab(const w2v_arguments *arguments) {
    W2V_CHECK(check_outputs(arguments, "vocabulary file", w2v_is_vocab_file));
    w2v_display display;
    w2v_display_init(&display, arguments->quiet);
    w2v_corpus *corpus;
    w2v_status status = w2v_corpus_read(arguments->words.items, arguments->words.count,
                                        &arguments->settings, &display.monitor, &corpus);
    w2v_display_clear(&display);
    for (size_t i = 0; i < arguments->outputs.count && status.code == W2V_OK; i++)
        status = w2v_corpus_save_vocab(corpus, arguments->outputs.items[i]);
    if (status.code == W2V_OK && arguments->json)
        status =
            w2v_print_json(json_pack("{s:I, s:I}", "vocabulary", (json_int_t)corpus->vocab.size,
                                     "tokens", (json_int_t)corpus->words_read),
                           "-");
    w2v_corpus_destroy(corpus);
    return status;
}

const w2v_command w2v_train_command = {
    "train",
    "CORPUS... -o FILE",
    "Train vectors on files, folders or - (standard input); a line is a sentence",
    1,
    SIZE_MAX,
    {train_options, w2v_training_options, w2v_reading_options, w2v_device_options,
     w2v_resource_options, w2v_common_options},
    run_train};

const w2v_command w2v_vocab_command = {
    "vocab",
    "CORPUS... -o FILE",
    "Count a corpus's words, and write `word count` lines",
    1,
    SIZE_MAX,
    {vocab_options, w2v_reading_options, w2v_resource_options, w2v_common_options},
    run_vocab};
