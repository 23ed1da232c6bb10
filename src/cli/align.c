/* The align command. */
#include "analysis/translate.h"
#include "cli/guard.h"
#include "cli/print.h"
#include "cli/vectors.h"
#include "model/bundle.h"
#include "query/search.h"

#define KIND "w2v-map"

enum { FIRST_WORD = 2 }; /* among the arguments */

/* clang-format off */
static const w2v_option align_options[] = {
    W2V_VECTORS_OUTPUT_OPTION,
    {W2V_ARGUMENT("pairs", TEXT, pairs), "FILE", .help = "the seeds: `source target` on each line"},
    {W2V_ARGUMENT("test", TEXT, test), "FILE", .help = "held-out pairs, for the precision at 1, 5 and 10"},
    {W2V_ARGUMENT("method", CHOICE, map_kind), "lstsq|orthogonal", "lstsq",
     "any linear map, or one that keeps lengths and angles"},
    {W2V_ARGUMENT("unit", FLAG, unit), .help = "fit to the seeds' unit vectors, so that each counts alike"},
    {W2V_ARGUMENT("map", TEXT, side_file), "FILE",
     .help = "where the matrix goes; by default OUTPUT.map.safetensors"},
    W2V_FORCE_OPTION,
    {0},
};
/* clang-format on */

static bool is_map_file(const char *path) {
    return w2v_file_starts_with_mark(path, "\"" KIND "\"");
}

static w2v_status add_precision(const w2v_align_job *job, const w2v_model *mapped,
                                const w2v_dictionary *test, json_t *facts) {
    w2v_precision p;
    W2V_CHECK(w2v_translation_score(job, mapped, test, &p));
    json_object_update_new(
        facts, json_pack("{s:I, s:I, s:I, s:f, s:I}", "test_words", (json_int_t)p.total,
                         "test_words_among_seeds", (json_int_t)p.among_seeds, "covered",
                         (json_int_t)p.covered, "coverage", (double)p.covered / (double)p.total,
                         "candidates", (json_int_t)job->target->vocab.size));
    const char *const names[] = {"precision", "csls_precision", "unmapped_precision"};
    const double *const values[] = {p.cosine, p.csls, p.unmapped};
    for (size_t i = 0; i < W2V_COUNT(names) * W2V_DEPTHS; i++) {
        char key[64];
        snprintf(key, sizeof key, "%s@%zu", names[i / W2V_DEPTHS],
                 w2v_precision_depths[i % W2V_DEPTHS]);
        json_object_set_new(facts, key, w2v_json_number(values[i / W2V_DEPTHS][i % W2V_DEPTHS]));
    }
    return w2v_ok();
}

/* Prints rows, or adds them to the facts. */
static w2v_status translate(const w2v_arguments *arguments, const w2v_align_job *job,
                            const float *map, json_t *facts) {
    const w2v_model *source = job->source, *target = job->target;
    size_t k = W2V_MIN((size_t)arguments->k, target->vocab.size), row, found;
    json_t *rows = json_array();
    w2v_status status = w2v_ok();
    w2v_match *matches = w2v_alloc(&status, k, sizeof *matches);
    float *mapped = w2v_alloc(&status, target->dim, sizeof *mapped);
    W2V_TRY(status);
    for (size_t i = FIRST_WORD; i < arguments->words.count; i++) {
        W2V_TRY(w2v_model_find(source, arguments->words.items[i], &row));
        w2v_blas_multiply(1, target->dim, source->dim,
                          w2v_plain(w2v_model_vector(source, row), source->dim),
                          w2v_transposed(map, source->dim), 0, mapped, target->dim);
        W2V_TRY(w2v_nearest(target, &(w2v_query){.vector = mapped}, k, matches, &found));
        for (const w2v_match *match = matches; match < matches + found; match++) {
            const char *query = w2v_model_word(source, row),
                       *word = w2v_model_word(target, match->row);
            if (arguments->json)
                json_array_append_new(rows, w2v_pair_json(query, word, match->score));
            else
                w2v_print_pair(query, word, match->score);
        }
    }
    if (json_array_size(rows) > 0) json_object_set(facts, "translations", rows);
done:
    json_decref(rows);
    free(mapped);
    free(matches);
    return status;
}

static w2v_status fit_and_use(const w2v_arguments *arguments, const w2v_align_job *job,
                              const w2v_dictionary *test) {
    size_t in = job->source->dim, out = job->target->dim, used;
    w2v_algebra algebra;
    w2v_model *mapped = NULL;
    json_t *facts = NULL;
    float *map = NULL;
    w2v_status status;
    W2V_TRY(w2v_algebra_init(&algebra, arguments->settings.device));
    W2V_TRY(w2v_align_fit(job, &map, &used));
    W2V_TRY(w2v_align_apply(&algebra, job, map, &mapped));
    W2V_TRY(w2v_save_vectors(arguments, mapped));
    w2v_tensor tensor = w2v_matrix_tensor("map", map, out, in, in);
    if (arguments->side_file) W2V_TRY(w2v_bundle_save(arguments->side_file, KIND, &tensor, 1));

    facts = json_pack("{s:I, s:I}", "seed_pairs", (json_int_t)job->seeds->count, "seed_pairs_used",
                      (json_int_t)used);
    if (arguments->test) W2V_TRY(add_precision(job, mapped, test, facts));
    W2V_TRY(translate(arguments, job, map, facts));
    if (arguments->json || arguments->test || arguments->words.count == FIRST_WORD)
        status = w2v_print_facts(arguments, json_incref(facts));
done:
    json_decref(facts);
    w2v_model_destroy(mapped);
    free(map);
    w2v_algebra_free(&algebra);
    return status;
}

static w2v_status align(const w2v_arguments *arguments, w2v_model *source) {
    w2v_model *target = NULL;
    w2v_dictionary seeds = {0}, test = {0};
    w2v_status status;
    W2V_TRY(w2v_model_densify(source));
    W2V_TRY(w2v_open_vectors(arguments, arguments->words.items[1], &target));
    W2V_TRY(w2v_model_densify(target));
    for (size_t i = FIRST_WORD, row; i < arguments->words.count; i++)
        W2V_TRY(w2v_model_find(source, arguments->words.items[i], &row));
    W2V_TRY(w2v_dictionary_read(arguments->pairs, source, target, &seeds));
    if (arguments->test) W2V_TRY(w2v_dictionary_read(arguments->test, source, target, &test));
    status = fit_and_use(
        arguments, &(w2v_align_job){source, target, &seeds, arguments->map_kind, arguments->unit},
        &test);
done:
    w2v_dictionary_free(&test);
    w2v_dictionary_free(&seeds);
    w2v_model_destroy(target);
    return status;
}

static w2v_status run_align(const w2v_arguments *given) {
    if (!given->pairs) return W2V_BAD_USAGE("name the seed translations, with --pairs FILE");
    if (given->words.count > FIRST_WORD && w2v_writes_to_stdout(given))
        return W2V_BAD_USAGE("translations and an output of '-' both need standard output");
    char path[PATH_MAX];
    w2v_arguments arguments = w2v_with_side_file(given, "map", path);
    if (given->outputs.count > 0 || given->side_file ||
        (!given->test && given->words.count == FIRST_WORD))
        W2V_CHECK(w2v_guard_vectors(&arguments, false, "map", is_map_file));
    return w2v_with_vectors(&arguments, align);
}

const w2v_command w2v_align_command = {
    .name = "align",
    .usage = "SOURCE TARGET [WORD...] --pairs FILE -o FILE",
    .summary =
        "Map vectors into another language's space, and translate words: `query word cosine`",
    .least_words = FIRST_WORD,
    .most_words = SIZE_MAX,
    .tables = {align_options, w2v_top_options, w2v_vectors_options, w2v_resource_options,
               w2v_common_options},
    .run = run_align,
};
