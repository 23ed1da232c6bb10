/* The bench command. */
#include "base/strings.h"
#include "cli/corpus.h"
#include "cli/guard.h"
#include "cli/print.h"

#include <omp.h>
#include <strings.h>

typedef struct {
    w2v_arguments common;
    w2v_list sweeps;
    int repeats;
    double seconds;
    bool one_shape;
    int64_t tokens;
} own_arguments;

/* clang-format off */
static const w2v_option bench_options[] = {
    {W2V_ARGUMENT("output", LIST, outputs), "FILE", .letter = 'o',
     .help = "also write the results as .json, or a chart as .svg; may be repeated"},
    {W2V_OWN_ARGUMENT("sweep", LIST, sweeps), "NAME=A,B...",
     .help = "time each value of dim, vocabulary, threads or another option; may be repeated"},
    {W2V_OWN_ARGUMENT("repeats", INT, repeats), "N", "5", "timings of each row", 1, W2V_MAX_REPEATS},
    {W2V_OWN_ARGUMENT("seconds", TIME, seconds), "TIME", "0.3", "the least that each lasts", 0, 3600},
    {W2V_OWN_ARGUMENT("one-shape", FLAG, one_shape), .help = "time only the shape that --batching names"},
    {W2V_OWN_ARGUMENT("tokens", INT64, tokens), "N", "8e6",
     "in the generated corpus, whose words number --max-vocab or 70,000", 1000, 1e11},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

typedef struct {
    const w2v_arguments *arguments;
    w2v_corpus *corpus;
    double read_rate; /* words a second; NaN for a generated corpus */
    char point[80];   /* of the sweep */
    json_t *rows;
    w2v_bar *bars;
    size_t count, capacity;
} results;

static w2v_status load_corpus(results *s, const w2v_settings *settings) {
    constexpr int WORDS = 70000;
    constexpr int LONGEST_LINE = 200;
    const w2v_arguments *arguments = s->arguments;
    w2v_corpus_destroy(s->corpus);
    s->read_rate = NAN;
    if (arguments->words.count == 0)
        return w2v_corpus_generate(settings->max_vocab > 0 ? (uint32_t)settings->max_vocab : WORDS,
                                   OWN(arguments)->tokens, LONGEST_LINE, settings->seed,
                                   &s->corpus);
    double start = omp_get_wtime();
    W2V_CHECK(w2v_read_named_corpus(arguments, settings, &s->corpus));
    s->read_rate = (double)w2v_corpus_size(s->corpus).tokens / (omp_get_wtime() - start);
    return w2v_ok();
}

static json_t *trial_json(const results *s, const w2v_trial *t, const char *shape) {
    return json_pack(
        "{s:o, s:o, s:s, s:s, s:i, s:i, s:I, s:f, s:f, s:f, s:{s:o, s:f, s:f}, s:o, s:f, s:f, s:f, "
        "s:f}",
        "point", w2v_json_text(s->point), "device", w2v_json_text(t->device), "variant", t->variant,
        "batching", shape, "threads", t->threads, "in_flight", t->in_flight, "vocabulary",
        (json_int_t)w2v_corpus_words(s->corpus).count, "words_per_second", t->median, "lowest",
        t->lowest, "highest", t->highest, "nanoseconds_per_word", "read",
        w2v_json_number(1e9 / s->read_rate), "build", 1e9 / t->build_rate, "step",
        1e9 / t->step_rate, "loss", w2v_json_number(t->loss), "speed_up", t->speed_up,
        "ceiling_share", t->step_rate / t->ceiling, "multiply_adds_per_word", t->multiply_adds,
        "rows_per_word", t->rows);
}

static w2v_status report(const w2v_trial *t, void *context) {
    results *s = context;
    const char *shape = t->examples ? "examples" : "tiles";
    json_array_append_new(s->rows, trial_json(s, t, shape));
    W2V_CHECK(w2v_grow((void *)&s->bars, &s->capacity, s->count + 1, sizeof *s->bars));
    w2v_bar *bar = &s->bars[s->count++];
    *bar = (w2v_bar){.is_gpu = t->is_gpu, t->median, t->lowest, t->highest};
    memcpy(bar->group, s->point, sizeof bar->group);
    snprintf(bar->label, sizeof bar->label, "%s %s %s", t->is_gpu ? t->device : "cpu", t->variant,
             shape);
    if (s->arguments->json) return w2v_ok();

    if (s->count == 1 && !s->arguments->quiet)
        fprintf(stderr,
                "%sdevice\tvariant\tshape\tMword/s\tspread\tbuild\tstep\tloss\tvs CPU\tof ceiling"
                "  (build and step in ns a word)\n",
                *s->point ? "point\t" : "");
    if (*s->point) w2v_print_cell(s->point);
    printf("%.*s\t%s\t%s\t%.2f\t%.1f%%\t%.2f\t%.2f\t%.4f\t%.2fx\t%.0f%%\n",
           (int)strcspn(t->device, " "), t->device, t->variant, shape, t->median / 1e6,
           100 * (t->highest - t->lowest) / t->median, 1e9 / t->build_rate, 1e9 / t->step_rate,
           t->loss, t->speed_up, 100 * t->step_rate / t->ceiling);
    fflush(stdout);
    return w2v_ok();
}

static w2v_status run_point(results *s, const w2v_settings *settings, bool reads) {
    const w2v_arguments *arguments = s->arguments;
    if (reads || !s->corpus) W2V_CHECK(load_corpus(s, settings));
    w2v_benchmark benchmark = {OWN(arguments)->repeats, OWN(arguments)->seconds,
                               !OWN(arguments)->one_shape, report, s};
    return w2v_benchmark_run(&benchmark, s->corpus, settings);
}

static bool is_among(const w2v_option *table, const char *name) {
    while (table->name && !w2v_option_is(table, name)) table++;
    return table->name != nullptr;
}

/* Without results, it only checks the values. */
static w2v_status run_sweep(const w2v_arguments *arguments, const char *sweep, results *s) {
    char text[256], *values = text;
    bool fits = snprintf(text, sizeof text, "%s", sweep) < (int)sizeof text;
    const char *shown = w2v_trim(strsep(&values, "="));
    const char *name = strcasecmp(shown, "vocabulary") == 0 ? "max-vocab" : shown;
    if (!fits || !values || is_among(w2v_job_options, name))
        return W2V_BAD_USAGE("--sweep takes an option of this command and its values, as in "
                             "dim=100,300, in up to 255 bytes; not '%s'",
                             sweep);
    bool reads = is_among(w2v_text_options, name) || is_among(w2v_graph_options, name) ||
                 is_among(w2v_vocabulary_options, name);
    if (reads && w2v_has_pipe(&arguments->words))
        return W2V_BAD_USAGE("a sweep of %s reads the corpus again, so it cannot be a pipe", shown);
    for (char *value; (value = strsep(&values, ","));) {
        w2v_settings settings = arguments->settings;
        W2V_CHECK(w2v_settings_set(&settings, name, value = w2v_trim(value)));
        W2V_CHECK(w2v_settings_validate(&settings));
        if (!s) continue;
        snprintf(s->point, sizeof s->point, "%.39s=%.39s", shown, value);
        W2V_CHECK(run_point(s, &settings, reads));
    }
    if (s && reads) {
        w2v_corpus_destroy(s->corpus);
        s->corpus = nullptr;
    }
    return w2v_ok();
}

static w2v_status check(const w2v_arguments *arguments) {
    W2V_CHECK(w2v_guard(arguments, W2V_FILE_OTHER, nullptr, nullptr, 0));
    for (size_t i = 0; i < arguments->outputs.count; i++) {
        const char *path = arguments->outputs.items[i];
        bool chart = w2v_has_extension(path, ".svg");
        if (!chart && !w2v_has_extension(path, ".json"))
            return W2V_BAD_USAGE("the extension of %s must be .json or .svg", path);
        W2V_CHECK(w2v_guard_kind(
            arguments, (w2v_destination){path, chart ? W2V_FILE_CHART : W2V_FILE_BENCHMARK}));
    }
    for (size_t i = 0; i < OWN(arguments)->sweeps.count; i++)
        W2V_CHECK(run_sweep(arguments, OWN(arguments)->sweeps.items[i], nullptr));
    return w2v_settings_validate(&arguments->settings);
}

static w2v_status save(const results *s, const char *path) {
    if (!w2v_has_extension(path, ".svg"))
        return w2v_print_json(json_pack("{s:o, s:O}", "settings",
                                        w2v_settings_to_json(&s->arguments->settings, false),
                                        "benchmarks", s->rows),
                              path);
    return w2v_chart_save(s->bars, s->count, path);
}

static w2v_status run_bench(const w2v_arguments *arguments) {
    W2V_CHECK(check(arguments));
    results s = {arguments, .rows = json_array()};
    w2v_status status = w2v_ok();
    if (OWN(arguments)->sweeps.count == 0) W2V_TRY(run_point(&s, &arguments->settings, true));
    for (size_t i = 0; i < OWN(arguments)->sweeps.count; i++)
        W2V_TRY(run_sweep(arguments, OWN(arguments)->sweeps.items[i], &s));
    for (size_t i = 0; i < arguments->outputs.count; i++)
        W2V_TRY(save(&s, arguments->outputs.items[i]));
    if (arguments->json) status = save(&s, "-");
done:
    free(s.bars);
    json_decref(s.rows);
    w2v_corpus_destroy(s.corpus);
    return status;
}

const w2v_command w2v_bench_command = {
    .name = "bench",
    .usage = "[CORPUS...]",
    .summary =
        "Time the CPU against the GPU on the same batches, of a generated corpus if none is given",
    .own_size = sizeof(own_arguments),
    .least_words = 0,
    .most_words = SIZE_MAX,
    .tables = {bench_options, w2v_training_options, w2v_text_options, w2v_event_options,
               w2v_graph_options, w2v_vocabulary_options, w2v_device_options, w2v_resource_options,
               w2v_common_options},
    .run = run_bench,
};
