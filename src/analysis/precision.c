#include "analysis/precision.h"

#include "query/search.h"

constexpr int DEEPEST = 10;
constexpr int CSLS_NEIGHBOURS = 10;
static const size_t depths[W2V_DEPTHS] = {1, 5, DEEPEST};

typedef struct {
    const w2v_dictionary *test;
    uint32_t *query_of; /* for each of the test's words; W2V_NO_WORD if it is not asked */
    uint32_t *rows;     /* for each query */
    size_t count;
} test_queries;

static void choose_queries(const w2v_dictionary *seeds, test_queries *e, w2v_precision *out) {
    const w2v_vocab *words = &e->test->words;
    memset(e->query_of, 0xff, words->size * sizeof *e->query_of);
    for (const w2v_translation *pair = e->test->pairs; pair < e->test->pairs + e->test->count;
         pair++) {
        if (!w2v_is_known(pair) || e->query_of[pair->word] != W2V_NO_WORD ||
            w2v_vocab_find(&seeds->words, w2v_vocab_word(words, pair->word),
                           w2v_vocab_word_size(words, pair->word)) != W2V_NO_WORD)
            continue;
        e->rows[e->count] = pair->source;
        e->query_of[pair->word] = (uint32_t)e->count++;
    }
    for (size_t id = 0; id < words->size; id++)
        out->among_seeds += w2v_vocab_find(&seeds->words, w2v_vocab_word(words, id),
                                           w2v_vocab_word_size(words, id)) != W2V_NO_WORD;
    out->total = words->size - out->among_seeds;
    out->covered = e->count;
}

/* Queries are the unit vectors of `source`, and then ones as far as the candidates go. */
static w2v_status score(const test_queries *e, const w2v_model *source, w2v_index candidates,
                        double precision[W2V_DEPTHS]) {
    size_t dim = candidates.dim;
    w2v_status status = w2v_ok();
    float *queries = w2v_alloc(&status, e->count * dim, sizeof *queries);
    w2v_match *best = w2v_alloc(&status, e->count * DEEPEST, sizeof *best);
    /* For each query, the places from its best hit to the end of its list. */
    size_t *found = w2v_alloc(&status, e->count, sizeof *found);
    W2V_TRY(status);
    for (size_t q = 0; q < e->count; q++) {
        w2v_add_unit_vector(source, e->rows[q], 1, queries + q * dim);
        for (size_t d = source->dim; d < dim; d++) queries[q * dim + d] = 1;
    }
    W2V_TRY(w2v_search(candidates, (w2v_vectors){queries, dim, e->count}, DEEPEST, best));
    for (const w2v_translation *pair = e->test->pairs; pair < e->test->pairs + e->test->count;
         pair++) {
        size_t q = e->query_of[pair->word];
        for (size_t place = 0; q != W2V_NO_WORD && place < DEEPEST; place++)
            if (best[q * DEEPEST + place].row == pair->target)
                found[q] = W2V_MAX(found[q], DEEPEST - place);
    }
    for (int k = 0; k < W2V_DEPTHS; k++) {
        size_t hits = 0;
        for (size_t q = 0; q < e->count; q++) hits += DEEPEST - found[q] < depths[k];
        precision[k] = (double)hits / (double)e->count;
    }
done:
    free(found);
    free(best);
    free(queries);
    return status;
}

/* CSLS (Conneau et al., 2018) ranks a target by twice its cosine, less its mean cosine with its own
 * nearest source words. That is a dot product too, once the penalty is one more dimension. */
static w2v_status score_by_csls(const test_queries *e, const w2v_model *mapped,
                                const w2v_model *target, double precision[W2V_DEPTHS]) {
    size_t rows = target->vocab.size, dim = target->dim + 1;
    w2v_status status = w2v_ok();
    float *values = w2v_alloc(&status, rows * dim, sizeof *values);
    float *scales = w2v_alloc(&status, rows, sizeof *scales);
    w2v_match *best = w2v_alloc(&status, rows * CSLS_NEIGHBOURS, sizeof *best);
    W2V_TRY(status);
    for (size_t row = 0; row < rows; row++) w2v_add_unit_vector(target, row, 1, values + row * dim);
    W2V_TRY(w2v_search(w2v_index_of(mapped, 0), (w2v_vectors){values, dim, rows}, CSLS_NEIGHBOURS,
                       best));
    for (size_t row = 0; row < rows; row++) {
        float sum = 0, count = 0;
        for (const w2v_match *match = best + row * CSLS_NEIGHBOURS;
             match < best + (row + 1) * CSLS_NEIGHBOURS; match++)
            if (match->row != W2V_NO_MATCH) sum += match->score, count++;
        values[row * dim + dim - 1] = -sum / fmaxf(count, 1) / 2;
        scales[row] = (float)(target->inverse_lengths[row] != 0);
    }
    status = score(e, mapped,
                   (w2v_index){{values, dim, rows}, nullptr, (int)dim, scales, target->compute},
                   precision);
done:
    free(best);
    free(scales);
    free(values);
    return status;
}

w2v_status w2v_translation_score(const w2v_align_job *job, const w2v_model *mapped,
                                 const w2v_dictionary *seeds, const w2v_dictionary *test,
                                 w2v_precision *out) {
    *out = (w2v_precision){.unmapped = {NAN, NAN, NAN}};
    memcpy(out->depths, depths, sizeof depths);
    w2v_status status = w2v_ok();
    test_queries e = {test, w2v_alloc(&status, test->words.size, sizeof(uint32_t)),
                      w2v_alloc(&status, test->words.size, sizeof(uint32_t))};
    W2V_TRY(status);
    choose_queries(seeds, &e, out);
    if (e.count == 0)
        W2V_TRY(W2V_BAD_DATA(
            "no test word is left: %zu are among the seeds, and the other %zu or their "
            "translations are unknown",
            out->among_seeds, out->total));
    W2V_TRY(score(&e, mapped, w2v_index_of(job->target, 0), out->cosine));
    if (job->source->dim == job->target->dim)
        W2V_TRY(score(&e, job->source, w2v_index_of(job->target, 0), out->unmapped));
    status = score_by_csls(&e, mapped, job->target, out->csls);
done:
    free(e.rows);
    free(e.query_of);
    return status;
}
