/* From words to rows. */
#include "base/input.h"
#include "base/strings.h"
#include "model/subwords.h"
#include "text/fold.h"

#include <stdio.h>

/* Up to three close spellings, without regard to letter case; the frequent first among equals. */
static w2v_status unknown_word(const w2v_model *model, const char *word) {
    constexpr int OFFERS = 3;
    w2v_folded typed = {}, folded = {};
    size_t rows[OFFERS + 1];
    int distances[OFFERS + 1], count = 0;
    w2v_status status = w2v_fold(&typed, W2V_CASELESS, word, strlen(word));
    for (size_t row = 0; row < model->vocab.size && status.code == W2V_OK; row++) {
        W2V_TRY(w2v_fold(&folded, W2V_CASELESS, w2v_model_word(model, row),
                         w2v_vocab_word_size(&model->vocab, row)));
        w2v_suggestion suggestion = {.typed = typed.text};
        w2v_suggestion_offer(&suggestion, folded.text);
        if (!suggestion.best) continue;
        int at = count;
        for (; at > 0 && distances[at - 1] > suggestion.distance; at--)
            rows[at] = rows[at - 1], distances[at] = distances[at - 1];
        rows[at] = row, distances[at] = suggestion.distance;
        count += count < OFFERS;
    }
    char shown[100], offers[OFFERS * 120] = "", *end = offers;
    for (int i = 0; i < count; i++)
        end += sprintf(end, "%s '%s'%s",
                       i == 0          ? "; did you mean"
                       : i + 1 < count ? ","
                                       : " or",
                       w2v_escape(w2v_model_word(model, rows[i]), shown, sizeof shown),
                       i + 1 == count ? "?" : "");
    status = W2V_BAD_DATA("'%s' is not in the vocabulary%s", w2v_escape(word, shown, sizeof shown),
                          offers);
    status.kind = W2V_FAILURE_NOT_FOUND;
done:
    w2v_folded_free(&folded);
    w2v_folded_free(&typed);
    return status;
}

static w2v_status admit(const w2v_model *model, const char *word, size_t *row) {
    w2v_unseen *unseen = model->unseen;
    w2v_key key = w2v_key_of(word, strlen(word));
    size_t width = model->dim + 1;
    uint32_t id;
    W2V_CHECK(w2v_grow((void *)&unseen->vectors, &unseen->capacity,
                       (unseen->words.size + 1) * width, sizeof(float)));
    W2V_CHECK(w2v_vocab_add(&unseen->words, &key, 0, &id));
    float *vector = unseen->vectors + id * width;
    w2v_model_compose(model, word, nullptr, vector);
    vector[model->dim] = w2v_inverse_norm(vector, model->dim);
    *row = model->vocab.size + id;
    return w2v_ok();
}

w2v_status w2v_model_fold(const w2v_model *model, const char *word, char **folded) {
    w2v_folded text = {};
    bool folds = model->settings.tokenize != W2V_TOKENIZE_SPACE;
    w2v_status status =
        folds ? w2v_fold(&text, w2v_form_of(model->settings.tokenize), word, strlen(word))
              : w2v_ok();
    *folded = status.code == W2V_OK ? strdup(folds ? w2v_trim(text.text) : word) : nullptr;
    w2v_folded_free(&text);
    return *folded ? status : w2v_no_memory(strlen(word));
}

w2v_status w2v_model_look_up(const w2v_model *model, const char *word, size_t *row) {
    *row = w2v_vocab_find(&model->vocab, word, strlen(word));
    if (*row != W2V_NO_WORD) return w2v_ok();
    char *folded;
    W2V_CHECK(w2v_model_fold(model, word, &folded));
    *row = w2v_vocab_find(&model->vocab, folded, strlen(folded));
    bool admits = *row == W2V_NO_WORD && model->unseen && w2v_has_subwords(model);
    w2v_status status = admits ? admit(model, folded, row) : w2v_ok();
    free(folded);
    return status;
}

w2v_status w2v_model_embed(const w2v_model *model, const char *word, float *vector) {
    w2v_unseen unseen = {};
    w2v_model host = w2v_model_admitting(model, &unseen);
    size_t row;
    w2v_status status = w2v_model_find(&host, word, &row);
    if (status.code == W2V_OK)
        memcpy(vector, w2v_model_vector(&host, row), model->dim * sizeof *vector);
    w2v_unseen_free(&unseen);
    return status;
}

w2v_status w2v_model_find(const w2v_model *model, const char *word, size_t *row) {
    W2V_CHECK(w2v_model_look_up(model, word, row));
    return *row == W2V_NO_WORD ? unknown_word(model, word) : w2v_ok();
}

w2v_status w2v_row_list_add(w2v_row_list *list, size_t row) {
    W2V_CHECK(w2v_grow((void *)&list->rows, &list->capacity, list->count + 1, sizeof row));
    list->rows[list->count++] = row;
    return w2v_ok();
}

w2v_status w2v_model_read_list(const w2v_model *model, const char *path, bool nonzero,
                               void (*skip)(const char *word, const void *context),
                               const void *context, w2v_row_list *list) {
    w2v_input *input;
    size_t before = list->count, row;
    w2v_status status = w2v_input_create_text(path, nullptr, "save it as UTF-8", &input);
    for (w2v_span line; status.code == W2V_OK &&
                        (status = w2v_input_line(input, &line)).code == W2V_OK && line.data;) {
        const char *word = w2v_trim(line.data);
        W2V_TRY(w2v_model_look_up(model, word, &row));
        if (row == W2V_NO_WORD || (nonzero && w2v_inverse_length(model, row) == 0))
            skip(word, context);
        else
            status = w2v_row_list_add(list, row);
    }
    if (status.code == W2V_OK && list->count == before)
        status = W2V_BAD_DATA("%s should list known words, one on each line, and has none", path);
done:
    w2v_input_destroy(input);
    return status;
}
