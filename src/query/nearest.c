/* Queries by word. */
#include "base/strings.h"
#include "query/search.h"

w2v_status w2v_need_direction(const w2v_model *model, size_t row) {
    if (w2v_inverse_length(model, row) != 0) return w2v_ok();
    char shown[200];
    return W2V_BAD_DATA("'%s' has a zero vector, and so no cosine",
                        w2v_escape(w2v_model_word(model, row), shown, sizeof shown));
}

static w2v_status find_direction(const w2v_model *model, const char *word, size_t *row) {
    W2V_CHECK(w2v_model_find(model, word, row));
    return w2v_need_direction(model, *row);
}

static bool is_among(size_t row, const size_t *rows, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (rows[i] == row) return true;
    return false;
}

static w2v_status search_by_sum(const w2v_model *model, const w2v_query *query, const size_t *rows,
                                size_t k, w2v_match *best) {
    w2v_status status = w2v_ok();
    float *direction = w2v_alloc(&status, model->dim, sizeof *direction);
    if (!direction) return status;
    if (query->vector) memcpy(direction, query->vector, model->dim * sizeof *direction);
    size_t words = query->plus_count + query->minus_count;
    for (size_t i = 0; i < words; i++)
        w2v_add_unit_vector(model, rows[i], i < query->plus_count ? 1 : -1, direction);
    /* Unit vectors that cancel leave a little rounding. */
    if (w2v_normalize(direction, model->dim) > (words ? 1e-6 : 0))
        status = w2v_search(w2v_index_of(model, query->restrict_rows),
                            (w2v_vectors){direction, model->dim, 1}, k, best);
    else
        status = W2V_BAD_DATA(
            "the query is a zero vector, or its words cancel out to one, and so it has no cosine");
    free(direction);
    return status;
}

/* Levy and Goldberg's 3CosMul, with gensim's constant. */
static void search_by_product(const w2v_model *model, const w2v_query *query, const size_t *rows,
                              size_t k, w2v_match *best) {
    constexpr int BLOCK = 1024;
    const w2v_index index = w2v_index_of(model, query->restrict_rows);
    size_t end = index.rows.count;
    w2v_best_clear(best, k);
#pragma omp parallel for num_threads(w2v_threads(model->compute.threads))
    for (size_t first = 0; first < end; first += BLOCK) {
        w2v_match scored[BLOCK];
        size_t count = 0;
        for (size_t row = first; row < W2V_MIN(first + BLOCK, end); row++) {
            if (index.scales[row] == 0) continue;
            float products[2] = {1, 1};
            for (size_t i = 0; i < query->plus_count + query->minus_count; i++)
                products[i >= query->plus_count] *= (1 + w2v_cosine(model, rows[i], row)) / 2;
            scored[count++] = (w2v_match){row, products[0] / (products[1] + 1e-6F)};
        }
#pragma omp critical(w2v_search)
        for (size_t i = 0; i < count; i++) w2v_best_offer(best, k, scored[i]);
    }
    w2v_best_sort(best, k);
}

w2v_status w2v_nearest(const w2v_model *model, const w2v_query *query, size_t k, w2v_match *matches,
                       size_t *found) {
    *found = 0;
    size_t words = query->plus_count + query->minus_count;
    if (words == 0 && !query->vector) return W2V_BAD_USAGE("a query needs a word or a vector");
    if (query->vector && query->method == W2V_MULTIPLY)
        return W2V_BAD_USAGE("a product takes only words");
    w2v_unseen unseen = {};
    const w2v_model host = w2v_model_admitting(model, &unseen);
    model = &host;
    size_t wanted = W2V_MIN(k, model->vocab.size) + words + 1;
    w2v_status status = w2v_ok();
    size_t *rows = w2v_alloc(&status, words, sizeof *rows);
    w2v_match *best = w2v_alloc(&status, wanted, sizeof *best);
    W2V_TRY(status);
    for (size_t i = 0; i < words; i++)
        W2V_TRY(find_direction(
            model, i < query->plus_count ? query->plus[i] : query->minus[i - query->plus_count],
            &rows[i]));
    if (query->method == W2V_MULTIPLY)
        search_by_product(model, query, rows, wanted, best);
    else
        W2V_TRY(search_by_sum(model, query, rows, wanted, best));
    for (size_t i = 0; i < wanted && *found < k && best[i].row != W2V_NO_MATCH; i++)
        if (!is_among(best[i].row, rows, words)) matches[(*found)++] = best[i];
done:
    w2v_unseen_free(&unseen);
    free(best);
    free(rows);
    return status;
}

w2v_status w2v_nearest_rows(const w2v_model *model, const size_t *rows, size_t count, size_t k,
                            w2v_match *matches) {
    w2v_status status = w2v_ok();
    float *queries = w2v_alloc(&status, count * model->dim, sizeof *queries);
    w2v_match *bests = w2v_alloc(&status, count * (k + 1), sizeof *bests);
    W2V_TRY(status);
    for (size_t q = 0; q < count; q++) {
        W2V_TRY(w2v_need_direction(model, rows[q]));
        w2v_add_unit_vector(model, rows[q], 1, queries + q * model->dim);
    }
    W2V_TRY(w2v_search(w2v_index_of(model, 0), (w2v_vectors){queries, model->dim, count}, k + 1,
                       bests));
    for (size_t q = 0; q < count; q++) {
        const w2v_match *best = bests + q * (k + 1);
        for (size_t i = 0; i < k; i++) {
            best += best->row == rows[q];
            matches[q * k + i] = *best++;
        }
    }
done:
    free(bests);
    free(queries);
    return status;
}

w2v_status w2v_similarity(const w2v_model *model, const char *a, const char *b, float *cosine) {
    size_t a_row, b_row;
    w2v_unseen unseen = {};
    const w2v_model host = w2v_model_admitting(model, &unseen);
    w2v_status status;
    W2V_TRY(find_direction(&host, a, &a_row));
    W2V_TRY(find_direction(&host, b, &b_row));
    *cosine = w2v_cosine(&host, a_row, b_row);
done:
    w2v_unseen_free(&unseen);
    return status;
}

/* Of two words, neither is the odder, and rounding must not choose. */
w2v_status w2v_odd_one_out(const w2v_model *model, const size_t *rows, size_t count, size_t *odd) {
    if (count < 2) return W2V_BAD_DATA("finding the odd one out takes two known words or more");
    for (size_t i = 0; i < count; i++) W2V_CHECK(w2v_need_direction(model, rows[i]));
    w2v_status status = w2v_ok();
    float *sum = w2v_alloc(&status, model->dim, sizeof *sum);
    if (!sum) return status;
    for (size_t i = 0; i < count; i++) w2v_add_unit_vector(model, rows[i], 1, sum);
    double lowest = INFINITY;
    for (size_t i = 0; i < (count == 2 ? 1 : count); i++) {
        double along = w2v_unit_dot(model, rows[i], sum);
        if (along < lowest) *odd = rows[i];
        lowest = fmin(lowest, along);
    }
    free(sum);
    return status;
}

w2v_status w2v_odd_word_out(const w2v_model *model, const char *const *words, size_t count,
                            size_t *odd) {
    w2v_unseen unseen = {};
    const w2v_model host = w2v_model_admitting(model, &unseen);
    w2v_status status = w2v_ok();
    size_t *rows = w2v_alloc(&status, 2 * count, sizeof *rows), known = 0, odd_row = 0;
    if (!rows) return status;
    size_t *known_rows = rows + count;
    for (size_t i = 0; i < count; i++) {
        W2V_TRY(w2v_model_look_up(&host, words[i], &rows[i]));
        if (rows[i] != W2V_NO_WORD) known_rows[known++] = rows[i];
    }
    W2V_TRY(w2v_odd_one_out(&host, known_rows, known, &odd_row));
    for (size_t i = count; i-- > 0;)
        if (rows[i] == odd_row) *odd = i;
done:
    free(rows);
    w2v_unseen_free(&unseen);
    return status;
}

w2v_status w2v_model_set_candidates(w2v_model *model, const size_t *rows, size_t count) {
    w2v_status status = w2v_ok();
    free(model->candidates);
    model->candidates = w2v_alloc(&status, model->vocab.size, sizeof(float));
    for (size_t i = 0; model->candidates && i < count; i++)
        if (rows[i] < model->vocab.size)
            model->candidates[rows[i]] = model->inverse_lengths[rows[i]];
    return status;
}
