/* fastText's .bin models: settings, a dictionary, then the input and the output matrix. */
#include "base/settings.h"
#include "model/rows.h"
#include "model/subwords.h"

enum { HIERARCHICAL = 1, SAMPLED, SOFTMAX };
enum { CBOW = 1, SKIPGRAM, SUPERVISED };

typedef struct __attribute__((packed)) {
    int32_t magic, version;
    int32_t dim, window, epochs, min_count, negative, word_ngrams, loss, model, buckets, shortest,
        longest, update_rate;
    double sample;
    int32_t entries, words, labels;
    int64_t tokens, pruned;
} header;

typedef struct __attribute__((packed)) {
    uint8_t quantised;
    int64_t rows, columns;
} matrix_header;

constexpr int MAGIC = 793712314;
constexpr int MARK_BYTES = offsetof(header, dim);
constexpr int OLD_BYTES = offsetof(header, pruned) - MARK_BYTES;

/* Models from before 2017 have no magic number or version, and know nothing of quantising. */
static bool is_old(w2v_span head) {
    header h;
    if (head.size < OLD_BYTES) return false;
    memcpy((char *)&h + MARK_BYTES, head.data, OLD_BYTES);
    return h.dim > 0 && h.dim <= W2V_MAX_FILE_DIM && h.loss >= HIERARCHICAL && h.loss <= SOFTMAX &&
           h.model >= CBOW && h.model <= SUPERVISED && h.words > 0 &&
           (int64_t)h.words + h.labels == h.entries;
}

static bool matches(w2v_span head) {
    return (head.size >= 4 && memcmp(head.data, &(int32_t){MAGIC}, 4) == 0) || is_old(head);
}

static w2v_status refuse(w2v_input *input, const char *why) {
    return W2V_BAD_DATA("%s is a fastText model that %s", w2v_input_name(input), why);
}

static w2v_status refuse_quantised(w2v_input *input) {
    return refuse(input,
                  "is quantised, which w2v does not read; use the .bin that it was made from");
}

static w2v_status take(w2v_input *input, void *out, size_t size) {
    w2v_span part;
    W2V_CHECK(w2v_input_peek(input, size, &part));
    if (part.size < size) return refuse(input, "is cut short");
    memcpy(out, part.data, size);
    w2v_input_skip(input, size);
    return w2v_ok();
}

static w2v_status read_dictionary(w2v_input *input, const header *h, size_t wanted,
                                  w2v_vocab *vocab) {
    constexpr int AFTER_KEY = 1 + sizeof(uint64_t) + 1;
    for (size_t entry = 0; entry < (size_t)h->entries; entry++) {
        w2v_span text;
        size_t size = 0, reach = 64;
        do {
            W2V_CHECK(w2v_input_peek(input, reach *= 2, &text));
            size = strnlen(text.data, text.size);
        } while (size + AFTER_KEY > text.size && text.size >= reach && size <= W2V_MAX_KEY_BYTES);
        if (size > W2V_MAX_KEY_BYTES) return w2v_rows_long_key(input, entry);
        if (size + AFTER_KEY > text.size)
            return refuse(input, "is cut short or damaged, within its words");
        uint64_t count;
        memcpy(&count, text.data + size + 1, sizeof count);
        if (entry < wanted) W2V_CHECK(w2v_vocab_add_text(vocab, text.data, size, count));
        w2v_input_skip(input, size + AFTER_KEY);
    }
    return vocab->size == wanted ? w2v_ok() : refuse(input, "lists a word twice");
}

/* Only the input matrix tells whether a model is quantised. */
static w2v_status start_matrix(w2v_input *input, const header *h, bool is_input, int64_t rows) {
    matrix_header matrix = {};
    size_t lacking = h->magic == MAGIC ? 0 : sizeof matrix.quantised;
    W2V_CHECK(take(input, (char *)&matrix + lacking, sizeof matrix - lacking));
    if (is_input && matrix.quantised) return refuse_quantised(input);
    return matrix.rows == rows && matrix.columns == h->dim
               ? w2v_ok()
               : refuse(input, "has a matrix of the wrong size");
}

/* Appends the first `kept` of the next `rows` rows to the model's memory. */
static w2v_status read_rows(w2v_input *input, size_t rows, size_t kept, w2v_model *model) {
    size_t row_bytes = model->dim * sizeof(float);
    for (size_t row = 0; row < rows; row++) {
        W2V_CHECK(w2v_region_reserve(&model->memory, model->memory.used + row_bytes));
        W2V_CHECK(take(input, model->memory.data + model->memory.used, row_bytes));
        if (row < kept) model->memory.used += row_bytes;
    }
    return w2v_ok();
}

static w2v_status record_settings(const header *h, bool has_ngrams, w2v_model *model) {
    model->recorded = json_pack("{s:i, s:f, s:s, s:s}", "dim", h->dim, "offset", 0.0, "model",
                                h->model == CBOW ? "cbow" : "skipgram", "loss",
                                h->loss == HIERARCHICAL ? "hs"
                                : h->loss == SOFTMAX    ? "softmax"
                                                        : "ns");
    if (has_ngrams)
        json_object_update_new(model->recorded,
                               json_pack("{s:o, s:i}", "subwords",
                                         json_sprintf("%d,%d", W2V_MAX(h->shortest, 1), h->longest),
                                         "buckets", h->buckets));
    json_t *training =
        json_pack("{s:i, s:i, s:i, s:i, s:f}", "window", h->window, "epochs", h->epochs,
                  "min_count", h->min_count, "negative", h->negative, "sample", h->sample);
    w2v_settings trial = w2v_settings_default();
    if (training && h->model != SUPERVISED &&
        w2v_settings_from_json(&trial, training).code == W2V_OK)
        json_object_update(model->recorded, training);
    json_decref(training);
    /* A classifier's loss says nothing of how to train its words further. */
    if (h->model == SUPERVISED) json_object_del(model->recorded, "loss");
    if (h->dim > W2V_MAX_DIM) json_object_del(model->recorded, "dim");
    W2V_CHECK(w2v_settings_from_json(&model->settings, model->recorded));
    return w2v_ngrams_of(&model->settings, &model->ngrams);
}

/* The output matrix is kept where its rows are the words'. fastText's tree is not word2vec's. */
static w2v_status read_model(const w2v_vector_file *source, w2v_model *model) {
    w2v_input *input = source->input;
    header h = {.version = 11, .pruned = -1};
    w2v_span head;
    W2V_CHECK(w2v_input_peek(input, OLD_BYTES, &head));
    W2V_CHECK(is_old(head) ? take(input, (char *)&h + MARK_BYTES, OLD_BYTES)
                           : take(input, &h, sizeof h));
    if (h.version != 11 && h.version != 12)
        return refuse(input, "has a format version other than 11 and 12");
    if (h.pruned >= 0) return refuse_quantised(input);
    if (h.words < 1 || h.entries < h.words || h.labels < 0 || h.buckets < 0)
        return refuse(input, "has a damaged header");
    W2V_CHECK(w2v_rows_start(source, model, (size_t)h.words, (size_t)h.dim));
    bool has_ngrams = h.buckets > 0 && h.longest > 0 && h.longest >= h.shortest &&
                      !(h.version == 11 && h.model == SUPERVISED);
    bool has_output = h.model != SUPERVISED && (h.loss == SAMPLED || h.loss == SOFTMAX);
    if (record_settings(&h, has_ngrams, model).code != W2V_OK)
        return refuse(input, "has n-grams beyond w2v's limits");

    size_t words = W2V_MIN((size_t)h.words, source->limit), ngrams = has_ngrams ? h.buckets : 0;
    W2V_CHECK(read_dictionary(input, &h, words, &model->vocab));
    W2V_CHECK(start_matrix(input, &h, true, (int64_t)h.words + h.buckets));
    W2V_CHECK(read_rows(input, h.words, words, model));
    W2V_CHECK(read_rows(input, h.buckets, ngrams, model));
    int32_t outputs = h.model == SUPERVISED ? h.labels : h.words;
    W2V_CHECK(start_matrix(input, &h, false, outputs));
    W2V_CHECK(read_rows(input, outputs, has_output ? words : 0, model));
    w2v_span rest; /* reaching the end also checks a compressed file's sum */
    W2V_CHECK(w2v_input_peek(input, 1, &rest));
    if (rest.size > 0) return refuse(input, "goes on past its last matrix");

    float *values = w2v_model_values(model);
    model->tables[has_ngrams ? W2V_OWN : W2V_INPUT] = (w2v_table){values, words};
    if (has_output)
        model->tables[W2V_OUTPUT] = (w2v_table){values + (words + ngrams) * model->stride, words};
    if (!has_ngrams) return w2v_ok();
    model->tables[W2V_NGRAMS] = (w2v_table){values + words * model->stride, ngrams};
    return w2v_model_compose_all(model, w2v_threads(W2V_AUTO));
}

/* A row that the model lacks is written as zeros. */
static void write_row(const w2v_model *model, w2v_table_kind table, uint32_t row,
                      w2v_output *output) {
    static float zeros[W2V_MAX_FILE_DIM];
    bool has_row = model->tables[table].values && row != W2V_NO_WORD;
    w2v_output_write(output, has_row ? w2v_model_row(model, table, row) : zeros,
                     model->dim * sizeof(float));
}

static header header_of(const w2v_model *model) {
    const w2v_settings *s = &model->settings;
    w2v_ngrams ngrams = w2v_has_subwords(model) ? model->ngrams : (w2v_ngrams){};
    header h = {MAGIC,
                12,
                model->dim,
                .window = s->window.left == W2V_WINDOW_LINE
                              ? W2V_MAX_WINDOW
                              : W2V_MAX(s->window.left, s->window.right),
                .epochs = s->epochs,
                .min_count = (int32_t)W2V_MIN(s->min_count, INT32_MAX),
                .negative = s->negative,
                .word_ngrams = 1,
                .loss = s->loss == W2V_LOSS_HS        ? HIERARCHICAL
                        : s->loss == W2V_LOSS_SOFTMAX ? SOFTMAX
                                                      : SAMPLED,
                .model = s->model == W2V_CBOW ? CBOW : SKIPGRAM,
                .buckets = (int32_t)ngrams.buckets,
                .shortest = ngrams.shortest,
                .longest = ngrams.longest,
                .update_rate = 100,
                .sample = s->sample == W2V_AUTO ? W2V_USUAL_SAMPLE : s->sample,
                .entries = (int32_t)model->vocab.size,
                .words = (int32_t)model->vocab.size,
                .pruned = -1};
    for (size_t row = 0; row < model->vocab.size; row++)
        h.tokens += (int64_t)model->vocab.counts[row];
    return h;
}

static w2v_status write_model(const w2v_model *model, w2v_output *output) {
    const w2v_vocab *vocab = &model->vocab;
    const header h = header_of(model);
    w2v_output_write(output, &h, sizeof h);
    for (size_t row = 0; row < vocab->size; row++) {
        w2v_output_write(output, w2v_vocab_word(vocab, row), w2v_vocab_word_size(vocab, row) + 1);
        w2v_output_write(output, &vocab->counts[row], sizeof *vocab->counts);
        w2v_output_write(output, "", 1); /* a word, and not a label */
    }
    w2v_output_write(output, &(matrix_header){0, (int64_t)h.words + h.buckets, h.dim},
                     sizeof(matrix_header));
    for (uint32_t row = 0; row < vocab->size; row++)
        write_row(model, h.buckets ? W2V_OWN : W2V_INPUT, row, output);
    for (uint32_t bucket = 0; bucket < (uint32_t)h.buckets; bucket++)
        write_row(model, W2V_NGRAMS, w2v_model_ngram_row(model, bucket), output);
    w2v_output_write(output, &(matrix_header){0, h.words, h.dim}, sizeof(matrix_header));
    for (uint32_t row = 0; row < vocab->size; row++) write_row(model, W2V_OUTPUT, row, output);
    return w2v_ok();
}

const w2v_format w2v_format_fasttext = {"fastText model", {}, matches, read_model, write_model};
