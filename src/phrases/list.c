#include "phrases/list.h"

#include "base/input.h"
#include "base/strings.h"

#define NEXT_PASS "# next pass"

constexpr int FIELDS = 4;

static int by_falling_score(const void *left, const void *right) {
    const w2v_phrase *a = left, *b = right;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    return a->first != b->first ? (a->first < b->first ? -1 : 1) : (a->second < b->second ? -1 : 1);
}

void w2v_phrase_list_write(w2v_phrase_table *table, const w2v_vocab *vocab, int pass,
                           w2v_output *output) {
    if (pass > 0) w2v_output_print(output, NEXT_PASS "\n");
    if (table->count > 0)
        qsort(table->phrases, table->count, sizeof *table->phrases, by_falling_score);
    for (size_t i = 0; i < table->count; i++) {
        const w2v_phrase *p = &table->phrases[i];
        w2v_output_print(output, "%s\t%s\t%llu\t%.6g\n", w2v_vocab_word(vocab, p->first),
                         w2v_vocab_word(vocab, p->second), (unsigned long long)p->count, p->score);
    }
}

/* Returns the number of fields, or 0 if the row is no phrase, or one that is joined and then
 * scored. */
static int split_row(char *line, char *fields[FIELDS + 1]) {
    bool delimited;
    double count;
    int found = w2v_split_fields(line, strchr(line, '\t') || !strchr(line, ' ') ? 2 : FIELDS,
                                 fields, FIELDS + 1, &delimited);
    bool scored_whole =
        found == 2 && strpbrk(fields[0], "_ ") && delimited && w2v_parse_real(fields[1], &count);
    return (found == 2 && !scored_whole) ||
                   (found > 2 && found <= FIELDS && w2v_parse_real(fields[2], &count))
               ? found
               : 0;
}

static w2v_status add_row(w2v_phrase_list *list, char *const *fields) {
    w2v_phrase phrase = {.count = (uint64_t)list->passes - 1};
    for (int i = 0; i < 2; i++) {
        w2v_key key = w2v_key_of(fields[i], strlen(fields[i]));
        W2V_CHECK(w2v_vocab_add(&list->words, &key, 0, i ? &phrase.second : &phrase.first));
    }
    return w2v_phrases_add(&list->all, phrase);
}

static w2v_status read_rows(w2v_input *input, w2v_phrase_list *list) {
    constexpr int MOST_TITLE_ROWS = 5;
    for (int titles = 0;;) {
        w2v_span line;
        char *fields[FIELDS + 1];
        W2V_CHECK(w2v_input_line(input, &line));
        if (!line.data) return w2v_ok();
        char *text = w2v_trim(line.data);
        list->passes += strcmp(text, NEXT_PASS) == 0;
        if (strncmp(text, "# ", 2) == 0 || !text[strspn(text, ",;\t")]) continue;
        if (split_row(text, fields))
            W2V_CHECK(add_row(list, fields));
        else if (list->all.count > 0 || ++titles > MOST_TITLE_ROWS)
            return W2V_BAD_DATA(
                "%s, line %zu: expected two words, and perhaps their count and score",
                w2v_input_name(input), w2v_input_line_number(input));
    }
}

w2v_status w2v_phrase_list_read(const char *path, w2v_phrase_list *out) {
    w2v_input *input;
    W2V_CHECK(w2v_input_create_text(path, nullptr, "save it as UTF-8", &input));
    out->passes = 1;
    w2v_status status = read_rows(input, out);
    bool has_text = w2v_input_line_number(input) >= (size_t)out->passes;
    w2v_input_destroy(input);
    if (status.code == W2V_OK && out->all.count == 0 && has_text)
        return W2V_BAD_DATA("%s has no rows of two separate words", path);
    return status;
}

void w2v_phrase_list_free(w2v_phrase_list *list) {
    w2v_phrases_free(&list->all);
    w2v_vocab_free(&list->words);
}

static uint32_t id_in(const w2v_vocab *vocab, const w2v_vocab *words, uint32_t id) {
    return w2v_vocab_find(vocab, w2v_vocab_word(words, id), w2v_vocab_word_size(words, id));
}

w2v_status w2v_phrase_list_select(const w2v_phrase_list *list, int pass, const w2v_vocab *vocab,
                                  w2v_phrase_table *out) {
    for (size_t i = 0; i < list->all.count; i++) {
        const w2v_phrase *listed = &list->all.phrases[i];
        if (listed->count != (uint64_t)pass) continue;
        w2v_phrase phrase = {id_in(vocab, &list->words, listed->first),
                             id_in(vocab, &list->words, listed->second)};
        if (phrase.first != W2V_NO_WORD && phrase.second != W2V_NO_WORD)
            W2V_CHECK(w2v_phrases_add(out, phrase));
    }
    return w2v_phrases_index(out, vocab->size);
}
