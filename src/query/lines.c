#include "query/lines.h"

constexpr int MOST_MATCHES = 1 << 22;
constexpr int GROWTH = 4;

typedef struct {
    const w2v_model *model;
    const w2v_line_search *how;
    const w2v_lines *lines;
    size_t k;
    w2v_match *matches;
    bool *is_own; /* for each row; all false between lines */
} search;

static size_t count_known(const search *s, size_t line) {
    size_t count = 0;
    for (uint64_t at = s->lines->starts[line]; at < s->lines->starts[line + 1]; at++)
        count += s->lines->rows[at] < s->model->vocab.size;
    return count;
}

static void mark_own(const search *s, size_t line, bool value) {
    for (uint64_t at = s->lines->starts[line]; at < s->lines->starts[line + 1]; at++)
        if (s->lines->rows[at] < s->model->vocab.size) s->is_own[s->lines->rows[at]] = value;
    if (s->how->repeats) s->is_own[s->how->repeats[line]] = false;
}

static w2v_status answer(const search *s, const size_t *chosen, size_t count, size_t depth) {
    size_t dim = s->model->dim;
    w2v_status status = w2v_ok();
    float *queries = w2v_alloc(&status, count * dim, sizeof *queries);
    w2v_match *best = w2v_alloc(&status, count * depth, sizeof *best);
    W2V_TRY(status);
    for (size_t q = 0; q < count; q++) {
        const uint64_t *start = s->lines->starts + chosen[q];
        s->how->make_query(s->model, s->lines->rows + *start, start[1] - *start, queries + q * dim);
    }
    W2V_TRY(w2v_search(s->how->index, (w2v_vectors){queries, dim, count}, depth, best));
    for (size_t q = 0; q < count; q++) {
        mark_own(s, chosen[q], true);
        for (size_t i = q * depth, found = 0;
             i < (q + 1) * depth && found < s->k && best[i].row != W2V_NO_MATCH; i++)
            if (!s->is_own[best[i].row]) s->matches[chosen[q] * s->k + found++] = best[i];
        mark_own(s, chosen[q], false);
    }
done:
    free(best);
    free(queries);
    return status;
}

/* A search must go as much deeper as a line has rows, so lines of like length go together. */
w2v_status w2v_search_lines(const w2v_model *model, w2v_line_search how, const w2v_lines *lines,
                            size_t k, w2v_match *matches) {
    w2v_status status = w2v_ok();
    search s = {model, &how,    lines,
                k,     matches, w2v_alloc(&status, model->vocab.size, sizeof(bool))};
    size_t *chosen = w2v_alloc(&status, w2v_search_batch(model), sizeof *chosen), longest = 0;
    W2V_TRY(status);
    w2v_best_clear(matches, lines->count * k);
    for (size_t line = 0; line < lines->count; line++)
        longest = W2V_MAX(longest, count_known(&s, line));
    for (size_t above = 0, up_to = 1; above < longest; above = up_to, up_to *= GROWTH) {
        size_t depth = W2V_MIN(k + up_to, model->vocab.size), count = 0;
        size_t batch = W2V_CLAMP(MOST_MATCHES / depth, 1, w2v_search_batch(model));
        for (size_t line = 0; line < lines->count; line++) {
            size_t known = count_known(&s, line);
            if (known > above && known <= up_to) chosen[count++] = line;
            if (count < batch && line + 1 < lines->count) continue;
            W2V_TRY(answer(&s, chosen, count, depth));
            count = 0;
        }
    }
done:
    free(chosen);
    free(s.is_own);
    return status;
}
