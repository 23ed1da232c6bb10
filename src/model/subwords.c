#include "model/subwords.h"

#include "text/vocab_file.h"

static bool continues_character(unsigned char byte) { return (byte & 0xc0) == 0x80; }

/* The byte at a place of "<word>". */
static unsigned char marked(const char *word, size_t size, size_t at) {
    return at == 0 ? '<' : at > size ? '>' : (unsigned char)word[at - 1];
}

/* The hash is FNV-1a, but of bytes that are sign-extended. */
size_t w2v_ngram_buckets(w2v_ngrams ngrams, const char *word, size_t size,
                         uint32_t buckets[W2V_MAX_NGRAMS]) {
    size_t count = 0, end = size + 2;
    if (strcmp(word, W2V_SENTENCE_MARKER) == 0) return 0;
    for (size_t begin = 0; begin < end; begin++) {
        if (continues_character(marked(word, size, begin))) continue;
        uint32_t hash = 2166136261U;
        size_t at = begin;
        for (int length = 1; length <= ngrams.longest && at < end; length++) {
            do hash = (hash ^ (uint32_t)(int8_t)marked(word, size, at++)) * 16777619U;
            while (at < end && continues_character(marked(word, size, at)));
            if (length < ngrams.shortest || (length == 1 && (begin == 0 || at == end))) continue;
            if (count == W2V_MAX_NGRAMS) return count;
            buckets[count++] = hash % ngrams.buckets;
        }
    }
    return count;
}

static size_t slot_of(const w2v_model *model, uint32_t bucket) {
    size_t slot = bucket * 0x9E3779B97F4A7C15U >> 32 & model->bucket_mask;
    while (model->bucket_slots[slot] && model->buckets[model->bucket_slots[slot] - 1] != bucket)
        slot = (slot + 1) & model->bucket_mask;
    return slot;
}

uint32_t w2v_model_ngram_row(const w2v_model *model, uint32_t bucket) {
    return model->buckets ? model->bucket_slots[slot_of(model, bucket)] - 1 : bucket;
}

w2v_status w2v_model_index_buckets(w2v_model *model, const uint32_t *buckets) {
    size_t rows = model->tables[W2V_NGRAMS].rows;
    w2v_status status = w2v_ok();
    for (model->bucket_mask = 1; model->bucket_mask < 2 * rows;)
        model->bucket_mask = 2 * model->bucket_mask + 1;
    model->buckets = w2v_alloc(&status, rows, sizeof *buckets);
    model->bucket_slots = w2v_alloc(&status, model->bucket_mask + 1, sizeof(uint32_t));
    W2V_CHECK(status);
    memcpy(model->buckets, buckets, rows * sizeof *buckets);
    for (size_t row = 0; row < rows; row++)
        model->bucket_slots[slot_of(model, buckets[row])] = (uint32_t)row + 1;
    return status;
}

void w2v_model_compose(const w2v_model *model, const char *word, const float *own, float *out) {
    uint32_t rows[W2V_MAX_NGRAMS];
    size_t count = w2v_ngram_buckets(model->ngrams, word, strlen(word), rows);
    for (size_t k = 0; k < count; k++) rows[k] = w2v_model_ngram_row(model, rows[k]);
    for (int d = 0; d < model->dim; d++) out[d] = own ? own[d] : 0;
    for (size_t k = 0; k < count; k++) {
        if (rows[k] == W2V_NO_WORD) continue;
        const float *row = w2v_model_row(model, W2V_NGRAMS, rows[k]);
        for (int d = 0; d < model->dim; d++) out[d] += row[d];
    }
    float share = 1 / (float)W2V_MAX(count + (own != nullptr), 1);
    for (int d = 0; d < model->dim; d++) out[d] *= share;
}

w2v_status w2v_model_compose_all(w2v_model *model, int threads) {
    size_t words = model->vocab.size;
    W2V_CHECK(w2v_region_reserve(&model->composed, words * model->stride * sizeof(float)));
    float *values = (float *)model->composed.data;
    model->tables[W2V_INPUT] = (w2v_table){values, words};
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256) if (words > 256)
    for (size_t row = 0; row < words; row++)
        w2v_model_compose(model, w2v_model_word(model, row), w2v_model_row(model, W2V_OWN, row),
                          values + row * model->stride);
    return w2v_ok();
}

w2v_status w2v_model_refresh(w2v_model *model) {
    size_t bad_row;
    int threads = w2v_threads(model->compute.threads);
    if (w2v_has_subwords(model)) W2V_CHECK(w2v_model_compose_all(model, threads));
    return w2v_model_measure(model, threads, &bad_row);
}
