/* A mean vector for each line or record. */
#include "base/ranks.h"
#include "base/store.h"
#include "model/npy.h"
#include "model/subwords.h"
#include "source/pieces.h"

#include <omp.h>

/* One for each thread. It looks each distinct word up once. */
typedef struct {
    w2v_tokenizer tokenizer;
    w2v_vocab words;
    w2v_region ids, rows; /* `rows` has the model's row for each of the words */
    w2v_unseen unseen;
    w2v_model host;
    size_t empty_rows;
} worker;

typedef struct {
    worker *workers;
    w2v_store means;
} embedding;

static w2v_status add_row(worker *w, const char *word) {
    size_t row = W2V_NO_WORD;
    if (word) W2V_CHECK(w2v_model_look_up(&w->host, word, &row));
    return w2v_region_append(&w->rows, &(uint32_t){(uint32_t)row}, sizeof(uint32_t));
}

/* The sum is in doubles, as a document may have millions of words. */
W2V_VECTORISED static void take_mean(worker *w, const uint32_t *ids, size_t count, float *mean) {
    constexpr int WIDTH = 1024;
    const uint32_t *rows = (const uint32_t *)w->rows.data;
    size_t known = 0;
    for (int first = 0; first < w->host.dim; first += WIDTH) {
        int width = W2V_MIN(w->host.dim - first, WIDTH);
        double sum[WIDTH];
        memset(sum, 0, width * sizeof *sum);
        known = 0;
        for (size_t i = 0; i < count; i++) {
            if (rows[ids[i]] == W2V_NO_WORD) continue;
            const float *vector = w2v_model_vector(&w->host, rows[ids[i]]) + first;
            for (int d = 0; d < width; d++) sum[d] += vector[d];
            known++;
        }
        for (int d = 0; d < width; d++)
            mean[first + d] = (float)(sum[d] * (1 / (double)W2V_MAX(known, 1)));
    }
    w->empty_rows += known == 0;
}

static w2v_status embed_piece(void *context, w2v_piece *piece, w2v_region *means) {
    constexpr int MOST_WORDS_KEPT = 1 << 20;
    worker *w = &((embedding *)context)->workers[omp_get_thread_num()];
    w2v_cells *cells = &piece->parser.cells;
    if (w->words.size > MOST_WORDS_KEPT) {
        w2v_vocab_reset(&w->words);
        w2v_vocab_reset(&w->unseen.words);
        w->rows.used = 0;
    }
    W2V_CHECK(w2v_region_reserve(means, means->used = cells->rows * w->host.dim * sizeof(float)));
    for (size_t row = 0; row < cells->rows; row++) {
        w->ids.used = 0;
        W2V_CHECK(w2v_cells_count(cells, row, row + 1, &w->tokenizer, &w->words, &w->ids));
        for (size_t id = w->rows.used / sizeof(uint32_t); id < w->words.size; id++)
            W2V_CHECK(add_row(w, id < W2V_FIRST_WORD_ID ? nullptr : w2v_vocab_word(&w->words, id)));
        take_mean(w, (const uint32_t *)w->ids.data, w->ids.used / sizeof(uint32_t),
                  (float *)means->data + row * w->host.dim);
    }
    return w2v_ok();
}

static w2v_status keep_piece(void *context, const w2v_piece *, const w2v_region *means) {
    return w2v_store_append(&((embedding *)context)->means, means->data, means->used);
}

static w2v_status embed_tokens(embedding *e, const w2v_tokens *tokens) {
    worker *w = e->workers;
    size_t row_bytes = w->host.dim * sizeof(float);
    W2V_CHECK(w2v_region_reserve(&w->ids, row_bytes));
    for (size_t id = 0; id < tokens->word_count; id++) W2V_CHECK(add_row(w, tokens->words[id]));
    for (size_t begin = 0, end = 0; begin < tokens->id_count; begin = ++end) {
        for (; end < tokens->id_count && tokens->ids[end] != W2V_END_OF_LINE; end++)
            if (tokens->ids[end] >= tokens->word_count)
                return W2V_BAD_USAGE("token %zu is word %u, of %zu", end, tokens->ids[end],
                                     tokens->word_count);
        take_mean(w, tokens->ids + begin, end - begin, (float *)w->ids.data);
        W2V_CHECK(w2v_store_append(&e->means, w->ids.data, row_bytes));
    }
    return w2v_ok();
}

static w2v_status embed_rows(embedding *e, const w2v_source *source, const w2v_settings *settings,
                             const w2v_monitor *monitor) {
    w2v_pieces *pieces;
    w2v_status status = w2v_pieces_create(source, settings, W2V_WANTS_LINES, &pieces);
    if (status.code == W2V_OK)
        status = w2v_pieces_scan(pieces, (w2v_row_steps){embed_piece, keep_piece, e}, monitor);
    if (status.code == W2V_OK) w2v_pieces_note_doubts(pieces, monitor);
    w2v_pieces_destroy(pieces);
    return status;
}

static w2v_settings complete(const w2v_model *model, w2v_settings settings) {
    const w2v_settings own = w2v_model_splitting(model);
    bool says_how = settings.separator || settings.tokenize != W2V_TOKENIZE_SPACE;
    if (!says_how) settings.separator = own.separator;
    if (!says_how ||
        (settings.tokenize == W2V_TOKENIZE_WORDS && own.tokenize == W2V_TOKENIZE_LETTERS))
        settings.tokenize = own.tokenize;
    settings.unicode_spaces |= own.unicode_spaces;
    settings.plain_quotes |= own.plain_quotes && own.separator;
    return settings;
}

w2v_status w2v_embed(const w2v_model *model, const w2v_source *source, const w2v_settings *settings,
                     const w2v_monitor *monitor, w2v_means *out) {
    *out = (w2v_means){.dim = model->dim};
    const w2v_settings own = complete(model, *settings);
    settings = &own;
    W2V_CHECK(w2v_settings_check_ranges(settings));
    W2V_CHECK(w2v_encoding_check(settings->encoding));
    if (settings->graph || w2v_is_named(settings->group) || model->sparse.starts)
        return W2V_BAD_USAGE("means are taken of lines or records of text, with dense vectors");
    int threads = w2v_threads_for(settings);
    w2v_region means = {};
    w2v_status status = w2v_ok();
    embedding e = {w2v_alloc(&status, threads, sizeof(worker)),
                   {w2v_memory_budget_for(settings) / 2}};
    if (!e.workers) return status;
    for (worker *w = e.workers; w < e.workers + threads; w++) {
        w->host = *model;
        w->host.unseen = &w->unseen;
        W2V_TRY(w2v_tokenizer_init(&w->tokenizer, settings));
    }
    W2V_TRY(source->tokens ? embed_tokens(&e, source->tokens)
                           : embed_rows(&e, source, settings, monitor));
    status = w2v_store_take(&e.means, &means);
    *out = (w2v_means){(const float *)means.data, e.means.size / sizeof(float) / model->dim,
                       model->dim, 0, means.capacity};
done:
    for (worker *w = e.workers; w < e.workers + threads; w++) {
        out->empty_rows += w->empty_rows;
        w2v_unseen_free(&w->unseen);
        w2v_region_free(&w->rows);
        w2v_region_free(&w->ids);
        w2v_vocab_free(&w->words);
        w2v_tokenizer_free(&w->tokenizer);
    }
    w2v_store_free(&e.means);
    free(e.workers);
    return status;
}

w2v_status w2v_means_save(const w2v_means *means, const char *npy_path) {
    w2v_output *output;
    W2V_CHECK(w2v_output_create(npy_path, &output));
    w2v_npy_write_header(output, W2V_NPY_OF_MEANS, means->rows, means->dim);
    w2v_output_write(output, means->values, means->rows * means->dim * sizeof(float));
    return w2v_output_finish(output, w2v_ok());
}

void w2v_means_clear(w2v_means *means) {
    w2v_region_free(&(w2v_region){(char *)means->values, 0, means->mapped_bytes});
    *means = (w2v_means){};
}
