/* The eval command. */
#include "cli/print.h"
#include "cli/vectors.h"

#include <math.h>

typedef struct {
    w2v_arguments common;
    int64_t restrict_rows;
    bool next_item;
} own_arguments;

/* clang-format off */
static const w2v_option eval_options[] = {
    {W2V_OWN_ARGUMENT("restrict", INT64, restrict_rows), "N", "300000",
     "use only the N most frequent words for analogies", 1, 1e18},
    {W2V_OWN_ARGUMENT("next-item", FLAG, next_item),
     .help = "the files are held-out lines: is the last item near those before it, or recommended for them?"},
    {W2V_ARGUMENT("top", INT64, k), "N", "10", "how near, for --next-item", 1, 1e4, 'k'},
    {W2V_ARGUMENT("separator", TEXT, settings.separator), "CHAR",
     .help = "between items, if the vectors do not record it"},
    {},
};
/* clang-format on */

static double share(size_t part, size_t whole) {
    return whole ? (double)part / (double)whole : NAN;
}

static void print_row(const char *file, const w2v_section *section, const char *measure,
                      double value) {
    w2v_print_cell(file);
    w2v_print_cell(section->name);
    printf("%s\t%.4f\tcoverage\t%.4f\t%zu/%zu\n", measure, isnan(value) ? NAN : value,
           share(section->covered, section->total), section->covered, section->total);
}

static void print_rows(const char *file, const w2v_evaluation *result) {
    if (!result->analogies) {
        print_row(file, &result->all, "spearman", result->spearman);
        print_row(file, &result->all, "pearson", result->pearson);
        return;
    }
    for (size_t i = 0; i <= result->section_count; i++) {
        const w2v_section *section =
            i < result->section_count ? &result->sections[i] : &result->all;
        print_row(file, section, "accuracy", share(section->correct, section->covered));
    }
}

static json_t *section_json(const char *key, const char *name, const w2v_section *section,
                            bool analogies) {
    json_t *object = json_pack("{s:o, s:o, s:I, s:I}", key, w2v_json_text(name), "coverage",
                               w2v_json_number(share(section->covered, section->total)), "covered",
                               (json_int_t)section->covered, "total", (json_int_t)section->total);
    if (analogies) {
        json_object_set_new(object, "correct", json_integer((json_int_t)section->correct));
        json_object_set_new(object, "accuracy",
                            w2v_json_number(share(section->correct, section->covered)));
    }
    return object;
}

static json_t *result_json(const char *file, const w2v_evaluation *result) {
    json_t *object = section_json("file", file, &result->all, result->analogies);
    if (result->analogies) {
        json_t *sections = json_array();
        for (const w2v_section *section = result->sections;
             section < result->sections + result->section_count; section++)
            json_array_append_new(sections, section_json("section", section->name, section, true));
        json_object_set_new(object, "sections", sections);
    } else {
        json_object_set_new(object, "spearman", w2v_json_number(result->spearman));
        json_object_set_new(object, "pearson", w2v_json_number(result->pearson));
    }
    return object;
}

/* Each of these prints rows, or adds to `results`. */

static w2v_status score_questions(const w2v_arguments *arguments, const w2v_model *model,
                                  const char *file, json_t *results) {
    w2v_evaluation result;
    w2v_status status = w2v_evaluate(model, file, (size_t)OWN(arguments)->restrict_rows, &result);
    if (status.code == W2V_OK && arguments->json)
        json_array_append_new(results, result_json(file, &result));
    if (status.code == W2V_OK && !arguments->json) print_rows(file, &result);
    w2v_evaluation_clear(&result);
    return status;
}

/* The other guesses' results are members of that by cosine. */
static w2v_status score_guess(const w2v_arguments *arguments, const w2v_model *model,
                              const char *file, const w2v_lines *lines, w2v_guess guess,
                              json_t *results) {
    static const char *const names[] = {"total", "recommend", "popularity"};
    w2v_hits hits;
    W2V_CHECK(w2v_evaluate_lines(model, lines, guess, (size_t)arguments->k, &hits));
    w2v_section all = {"", hits.total, hits.covered};
    snprintf(all.name, sizeof all.name, "%s", names[guess]);
    json_t *object =
        guess == W2V_BY_COSINE ? section_json("file", file, &all, false) : json_object();
    for (int i = 0; i < 2; i++) {
        char measure[32];
        double value = i == 0 ? share(hits.hits, hits.covered)
                              : hits.reciprocal_ranks * share(1, hits.covered);
        snprintf(measure, sizeof measure, "%s@%lld", i == 0 ? "hit" : "mrr",
                 (long long)arguments->k);
        json_object_set_new(object, measure, w2v_json_number(value));
        if (!arguments->json) print_row(file, &all, measure, value);
    }
    if (guess == W2V_BY_COSINE)
        json_array_append_new(results, object);
    else
        json_object_set_new(json_array_get(results, json_array_size(results) - 1), all.name,
                            object);
    return w2v_ok();
}

static w2v_status score_next_item(const w2v_arguments *arguments, const w2v_model *model,
                                  const char *file, json_t *results) {
    w2v_guess last =
        w2v_model_table((w2v_model *)model, W2V_OUTPUT).values ? W2V_BY_POPULARITY : W2V_BY_COSINE;
    w2v_lines lines;
    w2v_status status = w2v_lines_read(model, file, arguments->settings.separator, &lines);
    for (w2v_guess guess = W2V_BY_COSINE; guess <= last && status.code == W2V_OK; guess++)
        status = score_guess(arguments, model, file, &lines, guess, results);
    w2v_lines_clear(&lines);
    return status;
}

static w2v_status evaluate(const w2v_arguments *arguments, w2v_model *model) {
    json_t *results = json_array();
    w2v_status status = w2v_ok();
    for (size_t i = 1; i < arguments->words.count && status.code == W2V_OK; i++)
        status = (OWN(arguments)->next_item ? score_next_item : score_questions)(
            arguments, model, arguments->words.items[i], results);
    if (status.code == W2V_OK && arguments->json)
        status = w2v_print_json(json_incref(results), "-");
    json_decref(results);

    return status;
}

const w2v_command w2v_eval_command = {
    .name = "eval",
    .usage = "VECTORS FILE...",
    .summary = "Score vectors on analogies, rated word pairs or next items, with coverage",
    .own_size = sizeof(own_arguments),
    .least_words = 2,
    .most_words = SIZE_MAX,
    .tables = {eval_options, w2v_vectors_options, w2v_resource_options, w2v_common_options},
    .use = evaluate,
};
