/* Scoring item vectors: is a held-out line's last item among the best guesses from those before it?
 */
#include "query/lines.h"

constexpr int MOST_FOR_COSINE = 100;
constexpr int MOST_MATCHES = 1 << 22;

/* Some lines without their last items, and those. */
typedef struct {
    w2v_lines contexts;
    uint32_t *targets;
} questions;

static bool is_usable(const w2v_model *model, uint32_t row) {
    return row < model->vocab.size && model->inverse_lengths[row] != 0;
}

static void add_question(const w2v_model *model, const uint32_t *rows, size_t count, size_t most,
                         questions *q, w2v_hits *out) {
    w2v_lines *contexts = &q->contexts;
    uint64_t start = contexts->starts[contexts->count], end = start;
    out->total += count >= 2;
    if (count < 2 || !is_usable(model, rows[count - 1])) return;
    size_t first = count - 1;
    for (size_t known = 0; first > 0 && known < most;) known += is_usable(model, rows[--first]);
    for (size_t i = first; i + 1 < count; i++)
        if (is_usable(model, rows[i])) contexts->rows[end++] = rows[i];
    if (end == start) return;
    out->covered++;
    q->targets[contexts->count] = rows[count - 1];
    contexts->starts[++contexts->count] = end;
}

static void sum_of_units(const w2v_model *model, const uint32_t *rows, size_t count, float *query) {
    for (size_t i = 0; i < count; i++) w2v_add_unit_vector(model, rows[i], 1, query);
}

static void no_query(const w2v_model *, const uint32_t *, size_t, float *) {}

/* Popularity is a search in which only the rows' biases count. */
static w2v_status guess_by_popularity(const w2v_model *model, const w2v_lines *contexts, size_t k,
                                      w2v_match *matches) {
    w2v_status status = w2v_ok();
    size_t size = model->vocab.size;
    float *ones = w2v_alloc(&status, 2 * size, sizeof *ones);
    if (!ones) return status;
    for (size_t row = model->settings.sentence_marker; row < size; row++)
        ones[row] = 1, ones[size + row] = (float)model->vocab.counts[row];
    w2v_index index = {
        {ones, 1, size}, .dim = 1, ones, {"cpu", model->compute.threads}, ones + size};
    status = w2v_search_lines(model, (w2v_line_search){index, no_query}, contexts, k, matches);
    free(ones);
    return status;
}

/* By cosine, an item of the context is an answer if the last one is really a repeat of it. */
static w2v_status score(const w2v_model *model, questions *q, w2v_guess guess, size_t k,
                        w2v_match *matches, w2v_hits *out) {
    w2v_line_search by_cosine = {w2v_index_of(model, 0), sum_of_units, q->targets};
    W2V_CHECK(guess == W2V_BY_COSINE ? w2v_search_lines(model, by_cosine, &q->contexts, k, matches)
              : guess == W2V_BY_RECOMMENDING
                  ? w2v_recommend(model, &q->contexts, k, matches)
                  : guess_by_popularity(model, &q->contexts, k, matches));
    for (size_t i = 0; i < q->contexts.count * k; i++) {
        if (matches[i].row != q->targets[i / k]) continue;
        out->hits++;
        out->reciprocal_ranks += 1 / (double)(i % k + 1);
    }
    q->contexts.count = 0;
    return w2v_ok();
}

w2v_status w2v_evaluate_lines(const w2v_model *model, const w2v_lines *lines, w2v_guess guess,
                              size_t k, w2v_hits *out) {
    *out = (w2v_hits){};
    k = W2V_CLAMP(k, 1, model->vocab.size);
    size_t batch = W2V_CLAMP(MOST_MATCHES / k, 1, W2V_MAX(lines->count, 1));
    w2v_status status = w2v_ok();
    questions q = {{0, w2v_alloc(&status, batch + 1, sizeof(uint64_t)),
                    w2v_alloc(&status, lines->starts[lines->count], sizeof(uint32_t))},
                   w2v_alloc(&status, batch, sizeof(uint32_t))};
    w2v_match *matches = w2v_alloc(&status, batch * k, sizeof *matches);
    W2V_TRY(status);
    for (const uint64_t *start = lines->starts, *end = start + lines->count; start < end; start++) {
        add_question(model, lines->rows + *start, start[1] - *start,
                     guess == W2V_BY_COSINE ? MOST_FOR_COSINE : SIZE_MAX, &q, out);
        if (q.contexts.count == batch || start + 1 == end)
            W2V_TRY(score(model, &q, guess, k, matches, out));
    }
    if (out->total == 0)
        status =
            W2V_BAD_DATA("there is no line of two items or more; does the file need --separator?");
done:
    free(matches);
    free(q.targets);
    w2v_lines_clear(&q.contexts);
    return status;
}

w2v_status w2v_evaluate_next_item(const w2v_model *model, const char *path, const char *separator,
                                  size_t k, w2v_hits *out) {
    w2v_lines lines;
    *out = (w2v_hits){};
    w2v_status status = w2v_lines_read(model, path, separator, &lines);
    if (status.code == W2V_OK) status = w2v_evaluate_lines(model, &lines, W2V_BY_COSINE, k, out);
    w2v_lines_clear(&lines);
    return status;
}
