/* The align command. */
#include "cli/print.h"
#include "cli/vectors.h"

constexpr int FIRST_WORD = 2; /* among the arguments */

typedef struct {
    w2v_arguments common;
    const char *pairs, *test, *map;
    w2v_map_kind kind;
    bool unit;
} own_arguments;

/* clang-format off */
static const w2v_option align_options[] = {
    W2V_VECTORS_OUTPUT_OPTION,
    {W2V_OWN_ARGUMENT("pairs", TEXT, pairs), "FILE", .help = "the seeds: `source target` on each line", .is_input = true},
    {W2V_OWN_ARGUMENT("test", TEXT, test), "FILE", .help = "held-out pairs, for the precision at 1, 5 and 10", .is_input = true},
    {W2V_OWN_ARGUMENT("method", CHOICE, kind), "lstsq|orthogonal", "lstsq",
     "any linear map, or one that keeps lengths and angles"},
    {W2V_OWN_ARGUMENT("unit", FLAG, unit), .help = "fit to the seeds' unit vectors, so that each counts alike"},
    {W2V_OWN_ARGUMENT("map", TEXT, map), "FILE",
     .help = "where the matrix goes; by default OUTPUT.map.safetensors"},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

static void add_precision(const w2v_precision *p, const w2v_model *target, json_t *facts) {
    json_object_update_new(
        facts, json_pack("{s:I, s:I, s:I, s:f, s:I}", "test_words", (json_int_t)p->total,
                         "test_words_among_seeds", (json_int_t)p->among_seeds, "covered",
                         (json_int_t)p->covered, "coverage", (double)p->covered / (double)p->total,
                         "candidates", (json_int_t)w2v_model_size(target)));
    const char *const names[] = {"precision", "csls_precision", "unmapped_precision"};
    const double *const values[] = {p->cosine, p->csls, p->unmapped};
    for (size_t i = 0; i < W2V_COUNT(names) * W2V_DEPTHS; i++) {
        char key[64];
        snprintf(key, sizeof key, "%s@%zu", names[i / W2V_DEPTHS], p->depths[i % W2V_DEPTHS]);
        json_object_set_new(facts, key, w2v_json_number(values[i / W2V_DEPTHS][i % W2V_DEPTHS]));
    }
}

/* Prints rows, or adds them to the facts. */
static w2v_status translate(const w2v_arguments *arguments, const w2v_model *source,
                            const w2v_model *target, const w2v_alignment *alignment,
                            json_t *facts) {
    size_t k = W2V_MIN((size_t)arguments->k, w2v_model_size(target)), row, found;
    json_t *rows = json_array();
    w2v_status status = w2v_ok();
    w2v_match *matches = w2v_alloc(&status, k, sizeof *matches);
    W2V_TRY(status);
    for (size_t i = FIRST_WORD; i < arguments->words.count; i++) {
        W2V_TRY(w2v_model_find(source, arguments->words.items[i], &row));
        W2V_TRY(w2v_translate(alignment, source, row, target, k, matches, &found));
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
    free(matches);
    return status;
}

static w2v_status align(const w2v_arguments *arguments, w2v_model *source) {
    const own_arguments *own = OWN(arguments);
    char path[PATH_MAX];
    const char *map = w2v_side_file(arguments, own->map, "map", path);
    w2v_model *target = nullptr;
    w2v_alignment alignment = {};
    json_t *facts = nullptr;
    w2v_status status;
    W2V_TRY(w2v_open_vectors(arguments, arguments->words.items[1], false, &target));
    for (size_t i = FIRST_WORD, row; i < arguments->words.count; i++)
        W2V_TRY(w2v_model_find(source, arguments->words.items[i], &row));
    W2V_TRY(w2v_align(&(w2v_align_job){source, target, own->pairs, own->test, own->kind, own->unit},
                      &alignment));
    W2V_TRY(w2v_save_vectors(arguments, alignment.mapped));
    if (map) W2V_TRY(w2v_alignment_save(&alignment, map));
    facts = json_pack("{s:I, s:I}", "seed_pairs", (json_int_t)alignment.seeds, "seed_pairs_used",
                      (json_int_t)alignment.seeds_used);
    if (own->test) add_precision(&alignment.precision, target, facts);
    W2V_TRY(translate(arguments, source, target, &alignment, facts));
    if (arguments->json || own->test || arguments->words.count == FIRST_WORD)
        status = w2v_print_facts(arguments, json_incref(facts));
done:
    json_decref(facts);
    w2v_alignment_clear(&alignment);
    w2v_model_destroy(target);
    return status;
}

static w2v_status run_align(const w2v_arguments *given) {
    if (!OWN(given)->pairs) return W2V_BAD_USAGE("name the seed translations, with --pairs FILE");
    if (given->words.count > FIRST_WORD && w2v_writes_to_stdout(given))
        return W2V_BAD_USAGE("translations and an output of '-' both need standard output");
    char path[PATH_MAX];
    const char *map = w2v_side_file(given, OWN(given)->map, "map", path);
    if (given->outputs.count > 0 || OWN(given)->map ||
        (!OWN(given)->test && given->words.count == FIRST_WORD))
        W2V_CHECK(w2v_guard_vectors(given, map, W2V_FILE_ALIGNMENT));
    return w2v_with_vectors(given, align);
}

const w2v_command w2v_align_command = {
    .name = "align",
    .usage = "SOURCE TARGET [WORD...] --pairs FILE -o FILE",
    .summary =
        "Map vectors into another language's space, and translate words: `query word cosine`",
    .own_size = sizeof(own_arguments),
    .needs_dense_rows = true,
    .least_words = FIRST_WORD,
    .most_words = SIZE_MAX,
    .tables = {align_options, w2v_top_options, w2v_vectors_options, w2v_resource_options,
               w2v_common_options},
    .run = run_align,
};
