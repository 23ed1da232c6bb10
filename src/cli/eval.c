/* The eval command. */
#include "cli/print.h"

#include <math.h>

/* clang-format off */
static const w2v_option eval_options[] = {
    {W2V_ARGUMENT("restrict", INT64, restrict_rows), "N", "300000",
     "use only the N most frequent words for analogies", 1, 1e18},
    {0},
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

static w2v_status run_eval(const w2v_arguments *arguments) {
    w2v_model *model;
    W2V_CHECK(w2v_model_load(arguments->words.items[0], &model));
    json_t *results = json_array();
    w2v_status status = w2v_ok();
    for (size_t i = 1; i < arguments->words.count && status.code == W2V_OK; i++) {
        const char *file = arguments->words.items[i];
        w2v_evaluation result;
        status = w2v_evaluate(model, file, (size_t)arguments->restrict_rows, &result);
        if (status.code == W2V_OK && arguments->json)
            json_array_append_new(results, result_json(file, &result));
        if (status.code == W2V_OK && !arguments->json) print_rows(file, &result);
        w2v_evaluation_clear(&result);
    }
    if (status.code == W2V_OK && arguments->json)
        status = w2v_print_json(json_incref(results), "-");
    json_decref(results);
    w2v_model_destroy(model);
    return status;
}

const w2v_command w2v_eval_command = {
    "eval",  "VECTORS FILE...", "Score vectors on analogies or on rated word pairs, with coverage",
    2,       SIZE_MAX,          {eval_options, w2v_resource_options, w2v_common_options},
    run_eval};
