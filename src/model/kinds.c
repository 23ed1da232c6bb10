/* Telling what a file holds. */
#include "model/formats.h"
#include "model/market.h"
#include "model/npy.h"
#include "text/vocab_file.h"

/* Texts that w2v writes near the start of a file. The first that is there decides. */
static const struct {
    w2v_file_kind kind;
    const char *mark;
} marks[] = {
    {W2V_FILE_COUNTS, "general\n" W2V_MARKET_SETTINGS},
    {W2V_FILE_FACTORS, "\"format\":\"w2v-factors\""},
    {W2V_FILE_NETWORKS, "\"format\":\"w2v-networks\""},
    {W2V_FILE_ALIGNMENT, "\"format\":\"w2v-map\""},
    {W2V_FILE_MAP, "data-w2v=\"map\""},
    {W2V_FILE_CHART, "data-w2v=\"chart\""},
    {W2V_FILE_MAP_RECORD, "\",\n  \"words\": [\n"},
    {W2V_FILE_REPORT, "\n  \"tokens_trained\": ["},
    {W2V_FILE_BENCHMARK, "\n  \"benchmarks\": ["},
    {W2V_FILE_MEANS, W2V_NPY_OF_MEANS},
    {W2V_FILE_CHECKPOINT, "\"progress\":\"{\\\"epoch"},
    {W2V_FILE_MODEL, "\"checksum.output\""},
    {W2V_FILE_MODEL, "\"checksum.nodes\""},
    {W2V_FILE_MODEL, "\"checksum.ngrams\""},
    {W2V_FILE_VECTORS, "\"format\":\"w2v\""},
};

static bool holds_vectors(w2v_input *input, w2v_span head) {
    const w2v_format *format;
    if (w2v_format_detect(input, &format).code != W2V_OK) return false;
    /* Lines of whole numbers may pass for text vectors, but are far more likely a corpus of IDs. */
    if (format == &w2v_format_text) return memchr(head.data, '.', head.size);
    if (format == &w2v_format_fasttext) return false;
    return format->write && format != &w2v_format_safetensors &&
           (!format->companion || w2v_has_companion(format, w2v_input_name(input)));
}

/* Phrases come as two words, a count and a score. A vocabulary and a list of classes have each word
 * once, with a number, unlike an edge list or a corpus of IDs. */
static w2v_file_kind kind_of_list(w2v_input *input) {
    constexpr int LINES_TO_TRY = 1000;
    w2v_vocab seen = {};
    bool lists_words = true, has_name = false, falls = true, has_zero = false;
    uint64_t previous = UINT64_MAX, number = 0;
    w2v_span line;
    while (lists_words && seen.size < LINES_TO_TRY &&
           (lists_words = w2v_input_line(input, &line).code == W2V_OK) && line.data) {
        const char *word = "";
        size_t before = seen.size;
        int end = 0;
        sscanf(line.data, "%*[^\t]%*1[\t]%*[^\t]%*1[\t]%*[0-9]%*1[\t]%*f%n", &end);
        if (before == 0 && (size_t)end == line.size) return W2V_FILE_PHRASES;
        lists_words = w2v_split_counted_word(line.data, &word, &number) &&
                      w2v_vocab_add_text(&seen, word, strlen(word), 0).code == W2V_OK &&
                      seen.size > before;
        has_name |= word[strspn(word, "0123456789 \t")] != '\0';
        has_zero |= number == 0;
        falls &= number <= previous;
        if (strcmp(word, W2V_SENTENCE_MARKER) != 0) previous = number;
    }
    w2v_vocab_free(&seen);
    if (lists_words && has_name && (has_zero || !falls)) return W2V_FILE_CLASSES;
    return lists_words && falls ? W2V_FILE_VOCABULARY : W2V_FILE_OTHER;
}

static w2v_file_kind kind_of(w2v_input *input) {
    w2v_span head;
    if (w2v_input_peek(input, W2V_HEAD_BYTES, &head).code != W2V_OK) return W2V_FILE_OTHER;
    head.size = W2V_MIN(head.size, (size_t)W2V_HEAD_BYTES);
    for (size_t i = 0; i < W2V_COUNT(marks); i++)
        if (memmem(head.data, head.size, marks[i].mark, strlen(marks[i].mark)))
            return marks[i].kind;
    return holds_vectors(input, head) ? W2V_FILE_VECTORS : kind_of_list(input);
}

w2v_file_kind w2v_file_kind_of(const char *path) {
    w2v_input *input;
    w2v_file_kind kind =
        w2v_input_create(path, &input).code == W2V_OK ? kind_of(input) : W2V_FILE_OTHER;
    w2v_input_destroy(input);
    return kind;
}

w2v_status w2v_file_describe(const char *path, char **json) {
    w2v_model *model;
    json_t *progress = nullptr;
    w2v_status status = w2v_model_read(path, (w2v_open_options){0, true, true}, &model, &progress);
    W2V_TRY(status);
    json_int_t zeros = 0;
    json_t *tables = json_array();
    for (size_t row = 0; row < model->vocab.size; row++) zeros += model->inverse_lengths[row] == 0;
    for (int table = 0; table < W2V_TABLES; table++)
        if (model->tables[table].values)
            json_array_append_new(tables, json_string(w2v_table_names[table]));
    json_t *facts = json_pack(
        "{s:s, s:I, s:i, s:o, s:I, s:o, s:O*, s:O*}", "format", model->format, "words",
        (json_int_t)model->vocab.size, "dim", model->dim, "tables", tables, "zero_vectors", zeros,
        "checksum", json_sprintf("%016llx", (unsigned long long)w2v_model_checksum(model)),
        "epochs_done", json_object_get(progress, "epoch"), "settings", model->recorded);
    if (!(*json = json_dumps(facts, 0))) status = w2v_no_memory(sizeof *facts);
    json_decref(facts);
done:
    json_decref(progress);
    w2v_model_destroy(model);
    return status;
}
