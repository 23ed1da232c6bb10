/* The word-context matrix, as a Matrix Market file. */
#include "analysis/contexts.h"
#include "base/decimal.h"
#include "base/settings.h"
#include "model/formats.h"
#include "model/market.h"

#include <omp.h>

typedef struct {
    w2v_contexts contexts;
    w2v_weighting weighting;
    size_t words;
    uint64_t *column_sums; /* [threads, words] */
    double *inverse_share; /* [words] 1 / (shift * Q(c)); NULL for counts */
    uint64_t entries;
    w2v_output *output;
} writer;

static w2v_status sum_columns(void *context, uint32_t, const w2v_count_cell *cells, size_t count,
                              w2v_region *) {
    const writer *w = context;
    uint64_t *sums = w->column_sums + omp_get_thread_num() * w->words;
    for (size_t i = 0; i < count; i++) sums[cells[i].column] += cells[i].weight;
    return w2v_ok();
}

static w2v_status share_columns(writer *w) {
    size_t threads = w->contexts.settings.threads;
    w2v_status status = w2v_ok();
    w->column_sums = w2v_alloc(&status, threads * w->words, sizeof(uint64_t));
    w->inverse_share = w2v_alloc(&status, w->words, sizeof(double));
    W2V_CHECK(status);
    W2V_CHECK(w2v_contexts_visit(&w->contexts, (w2v_row_visitor){sum_columns, nullptr, w}));
    double total = 0;
    for (size_t column = 0; column < w->words; column++) {
        uint64_t sum = 0;
        for (size_t thread = 0; thread < threads; thread++)
            sum += w->column_sums[thread * w->words + column];
        total += w->inverse_share[column] = sum ? pow((double)sum, w->weighting.smoothing) : 0;
    }
    for (size_t column = 0; column < w->words; column++)
        w->inverse_share[column] = total / w->inverse_share[column] / w->weighting.shift;
    return status;
}

static double row_sum(const w2v_count_cell *cells, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) sum += cells[i].weight;
    return (double)sum;
}

/* PPMI is the logarithm of this, where it is above 1. Counts are all kept. */
static double ratio_of(const writer *w, const w2v_count_cell *cell, double sum) {
    return w->inverse_share ? (double)cell->weight * w->inverse_share[cell->column] / sum : 2;
}

static w2v_status count_entries(void *context, uint32_t, const w2v_count_cell *cells, size_t count,
                                w2v_region *) {
    writer *w = context;
    double sum = row_sum(cells, count);
    uint64_t kept = 0;
    for (size_t i = 0; i < count; i++) kept += ratio_of(w, &cells[i], sum) > 1;
    __atomic_fetch_add(&w->entries, kept, __ATOMIC_RELAXED);
    return w2v_ok();
}

static w2v_status format_row(void *context, uint32_t row, const w2v_count_cell *cells, size_t count,
                             w2v_region *text) {
    const writer *w = context;
    W2V_CHECK(w2v_region_reserve(text, text->used + (count + 1) * 3 * W2V_FLOAT_BYTES));
    char *out = text->data + text->used, start[W2V_FLOAT_BYTES] = "";
    size_t start_size = (size_t)(w2v_format_whole(row + 1, start) - start);
    double sum = row_sum(cells, count), unit = (double)w->contexts.unit;
    for (const w2v_count_cell *cell = cells; cell < cells + count; cell++) {
        double ratio = ratio_of(w, cell, sum);
        if (ratio <= 1) continue;
        out = (char *)memcpy(out, start, sizeof start) + start_size;
        *out++ = ' ';
        out = w2v_format_whole(cell->column + 1, out);
        *out++ = ' ';
        if (w->inverse_share || unit > 1)
            out = w2v_format_float(
                (float)(w->inverse_share ? log(ratio) : (double)cell->weight / unit), out);
        else
            out = w2v_format_whole(cell->weight, out);
        *out++ = '\n';
    }
    text->used = (size_t)(out - text->data);
    return w2v_ok();
}

static w2v_status write_text(void *context, const char *text, size_t size) {
    w2v_output_write(((writer *)context)->output, text, size);
    return w2v_ok();
}

static w2v_status write_header(const writer *w, const w2v_settings *settings) {
    const char *const kept[] = {"tokenize", "separator",      "min_count",
                                "window",   "window_weights", "sample"};
    json_t *all = w2v_settings_to_json(settings, true);
    json_t *how = w->inverse_share ? json_pack("{s:s, s:f, s:f}", "weight", "ppmi", "smoothing",
                                               w->weighting.smoothing, "shift", w->weighting.shift)
                                   : json_pack("{s:s}", "weight", "count");
    for (size_t i = 0; i < W2V_COUNT(kept); i++)
        json_object_set(how, kept[i], json_object_get(all, kept[i]));
    char *text = json_dumps(how, JSON_REAL_PRECISION(9));
    json_decref(how);
    json_decref(all);
    if (!text) return W2V_NO_MEMORY("out of memory for a matrix's header");
    w2v_output_print(w->output, "%s matrix coordinate %s general\n%s%s\n%zu %zu %llu\n",
                     W2V_MARKET_BANNER,
                     w->inverse_share || w->contexts.unit > 1 ? "real" : "integer",
                     W2V_MARKET_SETTINGS, text, w->words, w->words, (unsigned long long)w->entries);
    free(text);
    return w2v_ok();
}

w2v_status w2v_cooccur_save(const w2v_corpus *corpus, const w2v_settings *settings,
                            w2v_weighting weighting, const char *path, uint64_t *entries) {
    writer w = {.weighting = weighting, .words = corpus->vocab.size};
    w2v_status status;
    W2V_TRY(w2v_format_check_words(&w2v_format_market, &corpus->vocab, path));
    W2V_TRY(w2v_contexts_count(&w.contexts, corpus, settings));
    if (weighting.weight == W2V_WEIGHT_PPMI) W2V_TRY(share_columns(&w));
    W2V_TRY(w2v_contexts_visit(&w.contexts, (w2v_row_visitor){count_entries, nullptr, &w}));
    *entries = w.entries;

    W2V_TRY(w2v_output_create(path, &w.output));
    W2V_TRY(write_header(&w, &w.contexts.settings));
    W2V_TRY(w2v_contexts_visit(&w.contexts, (w2v_row_visitor){format_row, write_text, &w}));
    if (w2v_output_flush(w.output) && !w2v_output_is_stream(path))
        status = w2v_companion_save(&corpus->vocab, path, &w2v_format_market);
done:
    free(w.inverse_share);
    free(w.column_sums);
    w2v_contexts_free(&w.contexts);
    return w2v_output_finish(w.output, status);
}
