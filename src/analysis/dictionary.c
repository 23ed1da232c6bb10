#include "analysis/dictionary.h"

#include "base/input.h"
#include "base/strings.h"
#include "text/fold.h"

#include <strings.h>

typedef struct {
    const w2v_model *source, *target;
    w2v_input *input;
    w2v_folded folded;
    w2v_dictionary *out;
} reader;

static w2v_status find_row(reader *r, const w2v_model *model, const char *word, uint32_t *out) {
    size_t row;
    W2V_CHECK(w2v_model_look_up(model, word, &row));
    if (row >= model->vocab.size) {
        W2V_CHECK(w2v_fold(&r->folded, W2V_LOWER_CASE, word, strlen(word)));
        row = w2v_vocab_find(&model->vocab, r->folded.text, r->folded.size);
    }
    *out = row != W2V_NO_WORD && model->inverse_lengths[row] != 0 ? (uint32_t)row : W2V_NO_WORD;
    return w2v_ok();
}

static w2v_status add_pair(reader *r, char *const *fields) {
    w2v_dictionary *out = r->out;
    w2v_translation pair;
    W2V_CHECK(find_row(r, r->source, fields[0], &pair.source));
    W2V_CHECK(find_row(r, r->target, fields[1], &pair.target));
    const char *word =
        pair.source == W2V_NO_WORD ? fields[0] : w2v_model_word(r->source, pair.source);
    w2v_key key = w2v_key_of(word, strlen(word));
    W2V_CHECK(w2v_vocab_add(&out->words, &key, 1, &pair.word));
    W2V_CHECK(w2v_grow((void *)&out->pairs, &out->capacity, out->count + 1, sizeof pair));
    out->pairs[out->count++] = pair;
    return w2v_ok();
}

static bool names_a_column(const char *field) {
    const char *const names[] = {"source", "src", "target", "tgt", "trg", "word", "translation"};
    for (size_t i = 0; i < W2V_COUNT(names); i++)
        if (strcasecmp(field, names[i]) == 0) return true;
    return false;
}

static w2v_status read_pairs(reader *r) {
    constexpr int MOST_FIELDS = 4;
    constexpr int MOST_TITLE_ROWS = 5;
    for (int titles = 0;;) {
        w2v_span line;
        W2V_CHECK(w2v_input_line(r->input, &line));
        if (!line.data) return w2v_ok();
        char *text = w2v_trim(line.data), *fields[MOST_FIELDS];
        bool delimited;
        double score;
        int count = *text == '#' ? 0 : w2v_split_fields(text, 2, fields, MOST_FIELDS, &delimited);
        bool is_pair = count == 2 || (count == 3 && w2v_parse_real(fields[2], &score));
        if (count == 0 || (r->out->count == 0 && is_pair && names_a_column(fields[0]) &&
                           names_a_column(fields[1]) && strcasecmp(fields[0], fields[1]) != 0))
            continue;
        if (is_pair)
            W2V_CHECK(add_pair(r, fields));
        else if (r->out->count > 0 || ++titles > MOST_TITLE_ROWS)
            return W2V_BAD_DATA("%s, line %zu: expected a word and its translation",
                                w2v_input_name(r->input), w2v_input_line_number(r->input));
    }
}

w2v_status w2v_dictionary_read(const char *path, const w2v_model *source, const w2v_model *target,
                               w2v_dictionary *out) {
    reader r = {source, target, .out = out};
    W2V_CHECK(w2v_input_create_text(path, nullptr, "save it as UTF-8", &r.input));
    w2v_status status = read_pairs(&r);
    w2v_folded_free(&r.folded);
    w2v_input_destroy(r.input);
    if (status.code == W2V_OK && out->count == 0)
        return W2V_BAD_DATA("%s has no lines of a word and its translation", path);
    return status;
}

void w2v_dictionary_free(w2v_dictionary *dictionary) {
    free(dictionary->pairs);
    w2v_vocab_free(&dictionary->words);
}
