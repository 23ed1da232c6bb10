#include "cli/print.h"

#include "base/decimal.h"
#include "base/output.h"

#include <math.h>

w2v_status w2v_print_json(json_t *document, const char *path) {
    char *text = document ? json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(9)) : nullptr;
    json_decref(document);
    if (!text) return W2V_NO_MEMORY("out of memory for the JSON document");
    w2v_output *output;
    w2v_status status = w2v_output_create(path, &output);
    if (output) w2v_output_print(output, "%s\n", text);
    free(text);
    return w2v_output_finish(output, status);
}

json_t *w2v_json_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

void w2v_print_failure(const w2v_status *status) { fprintf(stderr, "w2v: %s\n", status->message); }

void w2v_print_text(const char *text, FILE *stream) {
    for (; *text; text++) {
        if (*text == '\t' || *text == '\n' || *text == '\r')
            fputs(*text == '\t' ? "\\t" : *text == '\n' ? "\\n" : "\\r", stream);
        else
            putc(*text, stream);
    }
}

void w2v_print_cell(const char *text) {
    w2v_print_text(text, stdout);
    putchar('\t');
}

void w2v_print_pair(const char *query, const char *word, float cosine) {
    char score[W2V_FLOAT_BYTES + 1];
    if (query) w2v_print_cell(query);
    w2v_print_cell(word);
    *w2v_format_six_decimals(cosine, score) = '\0';
    puts(score);
}

void w2v_print_element(json_t *element, size_t *printed) {
    if (*printed == 0) putchar('[');
    fputs(!element ? "\n]\n" : *printed > 0 ? ",\n" : "\n", stdout);
    if (element) json_dumpf(element, stdout, JSON_REAL_PRECISION(9));
    json_decref(element);
    ++*printed;
}

json_t *w2v_pair_json(const char *query, const char *word, float cosine) {
    return json_pack("{s:o, s:o, s:f}", "query", w2v_json_text(query), "word", w2v_json_text(word),
                     "cosine", (double)cosine);
}

bool w2v_writes_to_stdout(const w2v_arguments *arguments) {
    for (size_t i = 0; i < arguments->outputs.count; i++)
        if (strcmp(arguments->outputs.items[i], "-") == 0 ||
            strcmp(arguments->outputs.items[i], "/dev/stdout") == 0)
            return true;
    return false;
}

w2v_status w2v_print_facts(const w2v_arguments *arguments, json_t *facts) {
    if (arguments->json || !facts) return w2v_print_json(facts, "-");
    FILE *stream = w2v_writes_to_stdout(arguments) ? stderr : stdout;
    const char *key;
    json_t *value;
    json_object_foreach(facts, key, value) {
        w2v_print_text(key, stream);
        fputc('\t', stream);
        if (json_is_string(value))
            w2v_print_text(json_string_value(value), stream);
        else
            json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        fputc('\n', stream);
    }
    json_decref(facts);
    return w2v_ok();
}

w2v_status w2v_print_matches(const w2v_arguments *arguments, const w2v_model *model,
                             const w2v_match *matches, size_t count, const char *score_name,
                             const char *score_format) {
    json_t *rows = arguments->json ? json_array() : nullptr;
    for (const w2v_match *match = matches; match < matches + count; match++) {
        const char *word = w2v_model_word(model, match->row);
        if (arguments->json) {
            json_array_append_new(rows, json_pack("{s:o, s:f}", "word", w2v_json_text(word),
                                                  score_name, (double)match->score));
        } else {
            w2v_print_cell(word);
            printf(score_format, match->score);
        }
    }
    return arguments->json ? w2v_print_json(rows, "-") : w2v_ok();
}

w2v_status w2v_print_nearest(const w2v_arguments *arguments, const w2v_model *model,
                             const w2v_query *query, const char *score_name) {
    size_t k = W2V_MIN((size_t)arguments->k, w2v_model_size(model)), found;
    w2v_status status = w2v_ok();
    w2v_match *matches = w2v_alloc(&status, k, sizeof *matches);
    W2V_TRY(status);
    W2V_TRY(w2v_nearest(model, query, k, matches, &found));
    status = w2v_print_matches(arguments, model, matches, found, score_name, "%.6f\n");
done:
    free(matches);
    return status;
}
