#include "model/formats.h"

#include "base/compress.h"
#include "base/strings.h"

#include <stdio.h>
#include <strings.h>
#include <unicode/uchar.h>
#include <unistd.h>

/* In the order that they are tried on a file's content. */
static const w2v_format *const formats[] = {
    &w2v_format_safetensors, &w2v_format_fasttext, &w2v_format_npy,    &w2v_format_market,
    &w2v_format_projector,   &w2v_format_text,     &w2v_format_binary, &w2v_format_headless};

/* In the order of W2V_FORMAT_NAMES. */
static const w2v_format *const named_formats[] = {&w2v_format_safetensors, &w2v_format_binary,
                                                  &w2v_format_text, &w2v_format_fixed,
                                                  &w2v_format_fasttext};

bool w2v_fits_a_line(const char *word) {
    return *word && *word != ' ' && word[strlen(word) - 1] != ' ' && !strpbrk(word, "\t\r\n");
}

void w2v_companion_path(const w2v_format *format, const char *path, char out[PATH_MAX]) {
    const char *found = nullptr;
    for (const char *at = path; (at = strcasestr(at, format->extensions[0])); at++) found = at;
    if (found && strchr(found, '/')) found = nullptr;
    snprintf(out, PATH_MAX, "%.*s%s", (int)(found ? (size_t)(found - path) : strlen(path)), path,
             format->companion);
}

static w2v_status choose_format(const char *path, const char *name, const w2v_format **out) {
    static const w2v_option choice = {"format", W2V_OPTION_CHOICE, .argument = W2V_FORMAT_NAMES};
    int index = 0;
    w2v_status status = name ? w2v_option_set(&choice, &index, name) : w2v_ok();
    *out = named_formats[index];
    if (name) return status;
    char plain[PATH_MAX];
    snprintf(plain, sizeof plain, "%.*s", (int)w2v_uncompressed_name_size(path), path);
    const char *dot = strrchr(plain, '.');
    w2v_suggestion suggestion = {.typed = dot ? dot : ""};
    for (size_t i = 0; i < W2V_COUNT(formats); i++) {
        *out = formats[i];
        for (const char *const *extension = formats[i]->extensions; formats[i]->write && *extension;
             extension++) {
            if (dot && strcasecmp(dot, *extension) == 0) return w2v_ok();
            w2v_suggestion_offer(&suggestion, *extension);
        }
    }
    *out = &w2v_format_text;
    if (w2v_output_is_stream(path)) return w2v_ok();
    return W2V_BAD_USAGE(
        "the extension of %s must choose a format: .safetensors, .bin, .txt, .vec, .npy or .tsv%s",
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

/* The Projector skips a line that JavaScript takes for blank, so such a word is written as \u00a0.
 */
static bool print_if_blank(w2v_output *output, const char *word) {
    constexpr int BYTE_ORDER_MARK = 0xFEFF;
    for (int prints = 0; prints < 2; prints++) {
        for (int32_t at = 0; word[at];) {
            UChar32 character;
            U8_NEXT_OR_FFFD((const uint8_t *)word, at, -1, character);
            if (!u_isUWhiteSpace(character) && character != BYTE_ORDER_MARK) return false;
            if (prints) w2v_output_print(output, "\\u%04x", (unsigned)character);
        }
    }
    return true;
}

w2v_status w2v_companion_save(const w2v_vocab *vocab, const char *path, const w2v_format *format) {
    char words[PATH_MAX];
    w2v_output *output;
    w2v_companion_path(format, path, words);
    W2V_CHECK(w2v_output_create(words, &output));
    for (size_t row = 0; row < vocab->size; row++) {
        const char *word = w2v_vocab_word(vocab, row);
        if (format != &w2v_format_projector || !print_if_blank(output, word))
            w2v_output_print(output, "%s", word);
        w2v_output_write(output, "\n", 1);
    }
    return w2v_output_finish(output, w2v_ok());
}

/* The words take their name only once the matrix is written. */
w2v_status w2v_model_save_format(const w2v_model *model, const char *path, const char *name) {
    const w2v_format *format;
    W2V_CHECK(choose_format(path, name, &format));
    if (model->sparse.starts) return W2V_BAD_USAGE("a matrix that was kept sparse cannot be saved");
    W2V_CHECK(w2v_format_check_words(format, &model->vocab, path));
    w2v_output *output;
    W2V_CHECK(w2v_output_create(path, &output));
    w2v_status status = format->write(model, output);
    if (status.code == W2V_OK && format->companion && w2v_output_flush(output))
        status = w2v_companion_save(&model->vocab, path, format);
    return w2v_output_finish(output, status);
}

w2v_status w2v_model_save(const w2v_model *model, const char *path) {
    return w2v_model_save_format(model, path, nullptr);
}

w2v_status w2v_format_plan(const char *path, const char *name, const w2v_vocab *vocab,
                           w2v_save_plan *out) {
    const w2v_format *format = &w2v_format_market;
    if (!name || strcmp(name, "market") != 0) W2V_CHECK(choose_format(path, name, &format));
    *out = (w2v_save_plan){format == &w2v_format_safetensors || format == &w2v_format_fasttext};
    if (format->companion) w2v_companion_path(format, path, out->words_path);
    return vocab ? w2v_format_check_words(format, vocab, path) : w2v_ok();
}

bool w2v_has_companion(const w2v_format *format, const char *path) {
    char words[PATH_MAX];
    w2v_companion_path(format, path, words);
    return strcasestr(path, format->extensions[0]) && access(words, F_OK) == 0;
}

w2v_status w2v_format_detect(w2v_input *input, const w2v_format **out) {
    const char *name = w2v_input_name(input);
    w2v_span head;
    W2V_CHECK(w2v_input_peek(input, W2V_HEAD_BYTES, &head));
    head.size = W2V_MIN(head.size, (size_t)W2V_HEAD_BYTES);
    if (head.size == 0) return W2V_BAD_DATA("%s is empty", name);
    for (size_t i = 0; i < W2V_COUNT(formats); i++) {
        *out = formats[i];
        if (formats[i]->matches(head) &&
            (formats[i]->companion_role != W2V_COMPANION_TELLS || w2v_has_companion(*out, name)))
            return w2v_ok();
    }
    W2V_CHECK(w2v_input_need_text(input, "save it as UTF-8"));
    return W2V_BAD_DATA("%s is not a vector file", name);
}

static w2v_status read_model(w2v_vector_file *source, w2v_model *model) {
    w2v_input *input = source->input;
    const w2v_format *format;
    model->settings = w2v_settings_default();
    W2V_CHECK(w2v_format_detect(input, &format));
    model->format = format->name;
    if (format->companion && (format->companion_role != W2V_COMPANION_OPTIONAL ||
                              w2v_has_companion(format, w2v_input_name(input)))) {
        char words[PATH_MAX];
        w2v_companion_path(format, w2v_input_name(input), words);
        W2V_CHECK(w2v_input_create_text(words, nullptr, "save it as UTF-8", &source->companion));
    }
    W2V_CHECK(format->read(source, model));
    return w2v_model_check_finite(model, w2v_input_name(input));
}

w2v_status w2v_model_read(const char *path, w2v_open_options options, w2v_model **out,
                          json_t **progress) {
    *out = nullptr;
    w2v_vector_file source = {
        .limit = options.limit ? options.limit : SIZE_MAX, options.maps, progress};
    W2V_CHECK(w2v_input_create(path, &source.input));
    w2v_status status = w2v_ok();
    w2v_model *model = w2v_alloc(&status, 1, sizeof *model);
    W2V_TRY(status);
    W2V_TRY(read_model(&source, model));
    if (!options.keeps_sparse) W2V_TRY(w2v_model_densify(model));
    if (options.admits_unseen) model->unseen = w2v_alloc(&status, 1, sizeof *model->unseen);
    W2V_TRY(status);
    *out = model;
    model = nullptr;
done:
    w2v_input_destroy(source.companion);
    w2v_input_destroy(source.input);
    w2v_model_destroy(model);
    return status;
}

w2v_status w2v_model_open(const char *path, w2v_open_options options, w2v_model **out) {
    return w2v_model_read(path, options, out, nullptr);
}

w2v_status w2v_model_load(const char *path, w2v_model **out) {
    return w2v_model_open(path, (w2v_open_options){}, out);
}

w2v_status w2v_model_load_first(const char *path, size_t limit, w2v_model **out) {
    *out = nullptr;
    if (limit == 0) return W2V_BAD_USAGE("a model needs at least one word");
    return w2v_model_open(path, (w2v_open_options){limit}, out);
}

const char *w2v_model_doubt(const w2v_model *model) { return model->doubt; }
