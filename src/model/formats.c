#include "model/formats.h"

#include "base/strings.h"
#include "base/system.h"

#include <strings.h>

/* In the order that they are tried on a file's content. */
static const w2v_format *const formats[] = {&w2v_format_safetensors, &w2v_format_text,
                                            &w2v_format_binary};

w2v_status w2v_format_for_path(const char *path, const w2v_format **out) {
    const char *dot = strrchr(path, '.');
    w2v_suggestion suggestion = {.typed = dot ? dot : ""};
    for (size_t i = 0; i < W2V_COUNT(formats); i++) {
        *out = formats[i];
        for (const char *const *extension = formats[i]->extensions; *extension; extension++) {
            if (dot && strcasecmp(dot, *extension) == 0) return w2v_ok();
            w2v_suggestion_offer(&suggestion, *extension);
        }
    }
    *out = &w2v_format_text;
    if (w2v_output_is_stream(path)) return w2v_ok();
    return W2V_BAD_USAGE("the extension of %s must choose a format: .safetensors, .bin, .txt or "
                         ".vec%s",
                         path, w2v_suggestion_text(&suggestion, ""));
}

w2v_status w2v_format_check_words(const w2v_format *format, const w2v_vocab *vocab,
                                  const char *path) {
    char shown[100];
    for (size_t id = 0; format->can_hold && id < vocab->size; id++)
        if (!format->can_hold(w2v_vocab_word(vocab, id)))
            return W2V_BAD_DATA("cannot write %s: the word '%s' would not read back from %s, "
                                "because of its spaces; write .safetensors instead",
                                path, w2v_escape(w2v_vocab_word(vocab, id), shown, sizeof shown),
                                format->name);
    return w2v_ok();
}

w2v_status w2v_model_save_as(const w2v_model *model, const char *path, const w2v_format *format) {
    W2V_CHECK(w2v_format_check_words(format, &model->vocab, path));
    w2v_output *output;
    W2V_CHECK(w2v_output_create(path, &output));
    return w2v_output_finish(output, format->write(model, output));
}

w2v_status w2v_model_save(const w2v_model *model, const char *path) {
    const w2v_format *format;
    W2V_CHECK(w2v_format_for_path(path, &format));
    return w2v_model_save_as(model, path, format);
}

static w2v_status detect(w2v_input *input, const w2v_format **out) {
    w2v_span head;
    W2V_CHECK(w2v_input_peek(input, W2V_HEAD_BYTES, &head));
    head.size = W2V_MIN(head.size, (size_t)W2V_HEAD_BYTES);
    for (size_t i = 0; i < W2V_COUNT(formats); i++) {
        *out = formats[i];
        if (formats[i]->matches(head)) return w2v_ok();
    }
    if (head.size == 0) return W2V_BAD_DATA("%s is empty", w2v_input_name(input));
    return W2V_BAD_DATA("%s is not a vector file: it is neither a .safetensors model nor word2vec "
                        "text or binary, which start with a line `WORDS DIMENSIONS`",
                        w2v_input_name(input));
}

/* Lines of whole numbers may pass for text vectors, but are far more likely a corpus of IDs. */
bool w2v_is_vector_file(const char *path) {
    w2v_input *input;
    const w2v_format *format;
    w2v_span head;
    bool matches = w2v_input_create(path, &input).code == W2V_OK &&
                   detect(input, &format).code == W2V_OK &&
                   w2v_input_peek(input, 1, &head).code == W2V_OK &&
                   (format != &w2v_format_text || memchr(head.data, '.', head.size));
    w2v_input_destroy(input);
    return matches;
}

static w2v_status read_model(w2v_input *input, w2v_model *model) {
    const w2v_format *format;
    size_t bad_row;
    model->settings = w2v_settings_default();
    W2V_CHECK(detect(input, &format));
    W2V_CHECK(format->read(input, model));
    W2V_CHECK(w2v_model_measure(model, w2v_threads(W2V_AUTO), &bad_row));
    if (bad_row == SIZE_MAX) return w2v_ok();
    char shown[100];
    return W2V_BAD_DATA("%s: row %zu ('%s') has a value that is not finite", w2v_input_name(input),
                        bad_row + 1,
                        w2v_escape(w2v_model_word(model, bad_row), shown, sizeof shown));
}

w2v_status w2v_model_load(const char *path, w2v_model **out) {
    *out = NULL;
    w2v_input *input;
    W2V_CHECK(w2v_input_create(path, &input));
    w2v_status status = w2v_ok();
    w2v_model *model = w2v_alloc(&status, 1, sizeof *model);
    if (model) status = read_model(input, model);
    w2v_input_destroy(input);
    if (status.code == W2V_OK)
        *out = model;
    else
        w2v_model_destroy(model);
    return status;
}
