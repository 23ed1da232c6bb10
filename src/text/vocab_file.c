#include "text/vocab_file.h"

#include "base/input.h"
#include "base/output.h"
#include "base/strings.h"

#include <errno.h>
#include <inttypes.h>

constexpr uint64_t MAX_TOTAL = INT64_MAX;

/* The count is the last field, so a word may hold spaces. */
bool w2v_split_counted_word(char *line, const char **word, uint64_t *count) {
    char *digits = line + strlen(line);
    while (digits > line && digits[-1] >= '0' && digits[-1] <= '9') digits--;
    if (!*digits || digits == line || !strchr(" \t", digits[-1])) return false;
    errno = 0;
    *count = strtoull(digits, nullptr, 10);
    digits[-1] = '\0';
    *word = w2v_trim(line);
    return errno == 0 && **word;
}

static w2v_status read_words(w2v_input *input, bool any_bytes, w2v_vocab *vocab) {
    uint64_t total = 0;
    for (size_t row = 0;; row++) {
        w2v_span line;
        W2V_CHECK(w2v_input_line(input, &line));
        if (!line.data) return w2v_ok();
        const char *word, *problem = nullptr;
        uint64_t count;
        if (!w2v_split_counted_word(line.data, &word, &count)) {
            if (row == 0) continue; /* a title row */
            problem = "expected a word and its count";
        } else if (row == 0 && strcmp(word, W2V_SENTENCE_MARKER) == 0) {
            continue;
        } else if (count > MAX_TOTAL - total) {
            problem = "the counts add up to more than 2^63";
        } else if (w2v_vocab_find(vocab, word, strlen(word)) != W2V_NO_WORD) {
            problem = "the word is listed twice";
        } else if (!any_bytes && !w2v_is_utf8(word, strlen(word))) {
            problem = "the word is not UTF-8; save the file as UTF-8, or pass --encoding bytes";
        }
        if (problem)
            return W2V_BAD_DATA("%s, line %zu: %s", w2v_input_name(input),
                                w2v_input_line_number(input), problem);
        total += count;
        W2V_CHECK(w2v_vocab_add_text(vocab, word, strlen(word), count));
    }
}

w2v_status w2v_vocab_load(const char *path, bool any_bytes, w2v_vocab *vocab) {
    w2v_input *input;
    W2V_CHECK(w2v_input_create_text(path, nullptr, "save it as UTF-8", &input));
    w2v_status status = read_words(input, any_bytes, vocab);
    w2v_input_destroy(input);
    if (status.code == W2V_OK && vocab->size == 0)
        return W2V_BAD_DATA("%s has no `word count` lines", path);
    return status;
}

w2v_status w2v_vocab_save(const w2v_vocab *vocab, const char *path) {
    w2v_output *output;
    W2V_CHECK(w2v_output_create(path, &output));
    for (size_t id = 0; id < vocab->size; id++)
        w2v_output_print(output, "%s %" PRIu64 "\n", w2v_vocab_word(vocab, id), vocab->counts[id]);
    return w2v_output_finish(output, w2v_ok());
}
