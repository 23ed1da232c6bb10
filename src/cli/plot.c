/* The plot command. */
#include "base/strings.h"
#include "cli/guard.h"
#include "cli/print.h"
#include "cli/vectors.h"

#include <limits.h>

typedef struct {
    w2v_arguments common;
    const char *picture, *list;
    double perplexity;
} own_arguments;

/* clang-format off */
static const w2v_option plot_options[] = {
    {W2V_OWN_ARGUMENT("output", TEXT, picture), "FILE", .letter = 'o',
     .help = ".svg or .html; the record goes beside it, as .json"},
    {W2V_ARGUMENT("top", INT64, k), "N", "200",
     "neighbours of a single word", 2, W2V_MAX_MAP - 1, 'k'},
    {W2V_OWN_ARGUMENT("words", TEXT, list), "FILE", .help = "map these words, one on each line", .is_input = true},
    {W2V_OWN_ARGUMENT("perplexity", REAL, perplexity), "X", "auto",
     "about how many neighbours shape a word's place; auto is 30, or less on a small map", 1, 1e4},
    {W2V_ARGUMENT("seed", INT64, settings.seed), "N", "1", "for the starting layout", 0, 0x1p63},
    W2V_FORCE_OPTION,
    {},
};
/* clang-format on */

static void record_path(const char *picture, char out[PATH_MAX]) {
    snprintf(out, PATH_MAX, "%.*s.json", (int)(strrchr(picture, '.') - picture), picture);
}

static w2v_status add_neighbours(const w2v_model *model, size_t k, w2v_row_list *words) {
    w2v_status status = w2v_ok();
    w2v_match *matches = w2v_alloc(&status, k, sizeof *matches);
    if (matches) status = w2v_nearest_rows(model, words->rows, 1, k, matches);
    for (size_t i = 0; status.code == W2V_OK && i < k && matches[i].row != SIZE_MAX; i++)
        status = w2v_row_list_add(words, matches[i].row);
    free(matches);
    return status;
}

static w2v_status drop_repeats(w2v_row_list *words) {
    size_t last = 0;
    for (size_t i = 0; i < words->count; i++) last = W2V_MAX(last, words->rows[i]);
    w2v_status status = w2v_ok();
    bool *seen = w2v_alloc(&status, last + 1, sizeof *seen);
    size_t kept = 0;
    for (size_t i = 0; seen && i < words->count; i++) {
        if (!seen[words->rows[i]]) words->rows[kept++] = words->rows[i];
        seen[words->rows[i]] = true;
    }
    words->count = kept;
    free(seen);
    return status;
}

static w2v_status choose_words(const w2v_arguments *arguments, const w2v_model *model,
                               w2v_row_list *words) {
    for (size_t i = 1; i < arguments->words.count; i++) {
        size_t row;
        W2V_CHECK(w2v_model_find(model, arguments->words.items[i], &row));
        W2V_CHECK(w2v_row_list_add(words, row));
    }
    if (OWN(arguments)->list)
        W2V_CHECK(w2v_read_listed_rows(arguments, model, OWN(arguments)->list, words));
    if (!OWN(arguments)->list && words->count == 1)
        W2V_CHECK(add_neighbours(model, (size_t)arguments->k, words));
    return drop_repeats(words);
}

static json_t *record_of(const w2v_arguments *arguments, const w2v_map *map, double perplexity,
                         double divergence) {
    json_t *words = json_array(), *cosines = json_array(), *points = json_array();
    for (size_t i = 0; i < map->count; i++) {
        json_array_append_new(words, w2v_json_text(w2v_model_word(map->model, map->rows[i])));
        json_array_append_new(cosines, json_real(map->cosines[i]));
        json_array_append_new(
            points, json_pack("[f, f]", (double)map->points[i].x, (double)map->points[i].y));
    }
    json_t *settings = json_pack("{s:s, s:s, s:s, s:f}", "method", "exact t-SNE", "metric",
                                 "cosine", "init", "pca", "perplexity", perplexity);
    return json_pack("{s:O, s:o, s:o, s:o, s:I, s:o, s:o, s:I, s:o}", "query",
                     json_array_get(words, 0), "words", words, "similarities", cosines, "points",
                     points, "vocabulary", (json_int_t)w2v_model_size(map->model), "checksum",
                     json_sprintf("%016llx", (unsigned long long)w2v_model_checksum(map->model)),
                     "settings", settings, "seed", (json_int_t)arguments->settings.seed,
                     "kl_divergence", w2v_json_number(divergence));
}

static w2v_status plot(const w2v_arguments *arguments, w2v_model *model) {
    w2v_row_list words = {};
    w2v_status status = choose_words(arguments, model, &words);
    w2v_point *points = w2v_alloc(&status, words.count, sizeof *points);
    float *cosines = w2v_alloc(&status, words.count, sizeof *cosines);
    W2V_TRY(status);
    double divergence, perplexity = OWN(arguments)->perplexity > 0
                                        ? OWN(arguments)->perplexity
                                        : w2v_usual_perplexity(words.count);
    W2V_TRY(w2v_tsne(model, words.rows, words.count, perplexity, (uint64_t)arguments->settings.seed,
                     points, &divergence));
    w2v_map map = {model, words.count, words.rows, points, cosines};
    W2V_TRY(w2v_map_save(&map, OWN(arguments)->picture));
    char record[PATH_MAX];
    record_path(OWN(arguments)->picture, record);
    W2V_TRY(w2v_print_json(record_of(arguments, &map, perplexity, divergence), record));
    if (arguments->json)
        status = w2v_print_json(record_of(arguments, &map, perplexity, divergence), "-");
done:
    free(cosines);
    free(points);
    free(words.rows);
    return status;
}

static w2v_status run_plot(const w2v_arguments *arguments) {
    const char *picture = OWN(arguments)->picture;
    if (!picture || (!w2v_has_extension(picture, ".svg") && !w2v_has_extension(picture, ".html")))
        return W2V_BAD_USAGE("name the picture, with -o FILE.svg or -o FILE.html");
    if (arguments->words.count == 1 && !OWN(arguments)->list)
        return W2V_BAD_USAGE("name a word, several, or a list with --words FILE");
    char record[PATH_MAX];
    record_path(picture, record);
    W2V_CHECK(w2v_guard(arguments, W2V_FILE_OTHER, nullptr,
                        (w2v_destination[]){{picture, W2V_FILE_MAP}, {record, W2V_FILE_MAP_RECORD}},
                        2));
    return w2v_with_vectors(arguments, plot);
}

const w2v_command w2v_plot_command = {
    .name = "plot",
    .usage = "VECTORS WORD... -o FILE",
    .summary = "Draw a t-SNE map of a word and its neighbours, or of several words",
    .own_size = sizeof(own_arguments),
    .least_words = 1,
    .most_words = SIZE_MAX,
    .tables = {plot_options, w2v_vectors_options, w2v_resource_options, w2v_common_options},
    .run = run_plot,
};
