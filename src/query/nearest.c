/* Queries by word. */
#include "base/strings.h"
#include "query/search.h"

static w2v_status find_direction(const w2v_model *model, const char *word, size_t *row) {
    W2V_CHECK(w2v_model_find(model, word, row));
    if (model->inverse_lengths[*row] != 0) return w2v_ok();
    char shown[200];
    return W2V_BAD_DATA("'%s' has a zero vector, and so no cosine",
                        w2v_escape(word, shown, sizeof shown));
}

static bool is_among(size_t row, const size_t *rows, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (rows[i] == row) return true;
    return false;
}

w2v_status w2v_nearest(const w2v_model *model, const w2v_query *query, size_t k, w2v_match *matches,
                       size_t *found) {
    *found = 0;
    size_t words = query->plus_count + query->minus_count;
    if (words == 0) return W2V_BAD_USAGE("a query needs a word");
    size_t wanted = W2V_MIN(k, model->vocab.size) + words;
    w2v_status status = w2v_ok();
    size_t *rows = w2v_alloc(&status, words, sizeof *rows);
    float *direction = w2v_alloc(&status, model->dim, sizeof *direction);
    w2v_match *best = w2v_alloc(&status, wanted, sizeof *best);
    W2V_TRY(status);
    for (size_t i = 0; i < words; i++) {
        bool plus = i < query->plus_count;
        W2V_TRY(find_direction(model, plus ? query->plus[i] : query->minus[i - query->plus_count],
                               &rows[i]));
        w2v_add_unit_vector(model, rows[i], plus ? 1 : -1, direction);
    }
    if (!w2v_normalize(direction, model->dim))
        W2V_TRY(W2V_BAD_DATA("the query's words cancel out to a zero vector, which has no cosine"));
    W2V_TRY(w2v_search(model, (w2v_queries){direction, model->dim, 1}, model->vocab.size, wanted,
                       best));
    for (size_t i = 0; i < wanted && *found < k && best[i].row != W2V_NO_MATCH; i++)
        if (!is_among(best[i].row, rows, words)) matches[(*found)++] = best[i];
done:
    free(best);
    free(direction);
    free(rows);
    return status;
}

w2v_status w2v_similarity(const w2v_model *model, const char *a, const char *b, float *cosine) {
    size_t a_row, b_row;
    W2V_CHECK(find_direction(model, a, &a_row));
    W2V_CHECK(find_direction(model, b, &b_row));
    *cosine = w2v_cosine(model, a_row, b_row);
    return w2v_ok();
}
