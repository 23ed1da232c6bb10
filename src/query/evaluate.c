/* Scoring analogies and word pairs by gensim's rules: letter case is ignored, the most frequent
 * spelling supplies a word's vector, and a question with an unknown word is left out. */
#include "base/strings.h"
#include "query/questions.h"
#include "query/search.h"
#include "text/fold.h"

constexpr int LEAST_PAIR_ROWS = 300000;

typedef struct {
    const w2v_model *model;
    w2v_questions questions;
    size_t rows;
    bool scores_unknown_pairs;
    uint32_t *row_of;  /* for each of the file's words */
    uint32_t *word_of; /* for each row */
} scoring;

static w2v_status match_words(scoring *s) {
    const w2v_vocab *vocab = &s->model->vocab, *words = &s->questions.words;
    w2v_folded folded = {};
    w2v_status status = w2v_ok();
    s->row_of = w2v_alloc(&status, words->size, sizeof(uint32_t));
    s->word_of = w2v_alloc(&status, s->rows, sizeof(uint32_t));
    W2V_TRY(status);
    memset(s->row_of, 0xff, words->size * sizeof(uint32_t));
    for (size_t row = s->rows; row-- > 0;) {
        w2v_key key;
        W2V_TRY(w2v_question_key(&s->questions, w2v_vocab_word(vocab, row), &folded, &key));
        uint32_t word = s->word_of[row] = w2v_vocab_find(words, key.text, key.size);
        if (word != W2V_NO_WORD && s->model->inverse_lengths[row] != 0)
            s->row_of[word] = (uint32_t)row;
    }
done:
    w2v_folded_free(&folded);
    return status;
}

static void tally(w2v_evaluation *out, const w2v_question *question, bool covered, bool correct) {
    w2v_section *sections[] = {
        &out->all, question->section == W2V_NO_WORD ? nullptr : &out->sections[question->section]};
    for (int i = 0; i < 2 && sections[i]; i++) {
        sections[i]->total++;
        sections[i]->covered += covered;
        sections[i]->correct += correct;
    }
}

static bool is_covered(const scoring *s, const w2v_question *question) {
    for (int i = 0; i < (s->questions.analogies ? 4 : 2); i++)
        if (s->row_of[question->words[i]] == W2V_NO_WORD) return false;
    return true;
}

/* Counts and removes the questions with an unknown word. */
static void keep_covered(scoring *s, w2v_evaluation *out) {
    w2v_questions *questions = &s->questions;
    size_t kept = 0;
    for (size_t q = 0; q < questions->count; q++) {
        if (is_covered(s, &questions->items[q]))
            questions->items[kept++] = questions->items[q];
        else
            tally(out, &questions->items[q], false, false);
    }
    questions->count = kept;
}

constexpr int CANDIDATES = 3 + 5; /* the question's own rows, and five more */

static bool answers(const scoring *s, const w2v_question *question, const w2v_match *best) {
    const uint32_t *words = question->words;
    for (int i = 0, tried = 0; i < CANDIDATES && tried < 5 && best[i].row != W2V_NO_MATCH; i++) {
        uint32_t word = s->word_of[best[i].row];
        if (word != words[0] && word != words[1] && word != words[2]) return word == words[3];
        tried += s->row_of[word] != best[i].row;
    }
    return false;
}

static w2v_status score_some_analogies(const scoring *s, const w2v_questions *questions,
                                       w2v_evaluation *out) {
    size_t dim = s->model->dim;
    w2v_status status = w2v_ok();
    float *queries = w2v_alloc(&status, questions->count * dim, sizeof *queries);
    w2v_match *best = w2v_alloc(&status, questions->count * CANDIDATES, sizeof *best);
    W2V_TRY(status);
    for (size_t q = 0; q < questions->count; q++) {
        for (int i = 0; i < 3; i++)
            w2v_add_unit_vector(s->model, s->row_of[questions->items[q].words[i]], i == 0 ? -1 : 1,
                                queries + q * dim);
        w2v_normalize(queries + q * dim, (int)dim);
    }
    W2V_TRY(w2v_search(w2v_index_of(s->model, s->rows),
                       (w2v_vectors){queries, dim, questions->count}, CANDIDATES, best));
    for (size_t q = 0; q < questions->count; q++) {
        const w2v_question *question = &questions->items[q];
        w2v_answer *answer = &out->answers[out->all.covered];
        *answer =
            (w2v_answer){.section = question->section, answers(s, question, best + q * CANDIDATES)};
        for (int i = 0; i < 4; i++) answer->rows[i] = s->row_of[question->words[i]];
        tally(out, question, true, answer->correct);
    }
done:
    free(best);
    free(queries);
    return status;
}

static w2v_status score_analogies(const scoring *s, w2v_evaluation *out) {
    w2v_status status = w2v_ok();
    out->answers = w2v_alloc(&status, s->questions.count, sizeof *out->answers);
    W2V_CHECK(status);
    for (size_t first = 0; first < s->questions.count; first += w2v_search_batch(s->model)) {
        w2v_questions some = {.items = s->questions.items + first,
                              .count =
                                  W2V_MIN(s->questions.count - first, w2v_search_batch(s->model))};
        W2V_CHECK(score_some_analogies(s, &some, out));
    }
    return w2v_ok();
}

/* NaN if either list is constant. */
static double correlation(const double *x, const double *y, size_t count) {
    double x_mean = 0, y_mean = 0, xy = 0, xx = 0, yy = 0;
    for (size_t i = 0; i < count; i++) x_mean += x[i], y_mean += y[i];
    for (size_t i = 0; i < count; i++) {
        double dx = x[i] - x_mean / (double)count, dy = y[i] - y_mean / (double)count;
        xy += dx * dy, xx += dx * dx, yy += dy * dy;
    }
    return xy / sqrt(xx * yy);
}

/* Two-sided, by Student's t. That is an incomplete beta function, which is summed as a series. */
static double chance_of(double r, size_t count) {
    if (count < 3 || isnan(r)) return NAN;
    double freedom = (double)count - 2, rest = fmax(1 - r * r, 0), a = freedom / 2;
    /* For a weak correlation, the series for the other side ends sooner. */
    bool weak = r * r * freedom < 4 && rest > 0.5;
    double x = weak ? r * r : rest, first = weak ? 0.5 : a, sum = 0;
    double term = pow(rest, a) * fabs(r) * exp(lgamma(a + 0.5) - lgamma(a)) / sqrt(M_PI) / first;
    for (int k = 0; term > sum * 1e-15; k++) {
        sum += term;
        term *= x * (a + 0.5 + k) / (first + 1 + k);
    }
    return weak ? 1 - sum : sum;
}

static int by_value(const void *left, const void *right) {
    double a = **(double *const *)left, b = **(double *const *)right;
    return (a > b) - (a < b);
}

/* Ties get the mean of their ranks. */
static void replace_by_ranks(double *values, size_t count, double **order) {
    for (size_t i = 0; i < count; i++) order[i] = &values[i];
    qsort((void *)order, count, sizeof *order, by_value);
    for (size_t begin = 0, end; begin < count; begin = end) {
        for (end = begin + 1; end < count && *order[end] == *order[begin];) end++;
        for (size_t i = begin; i < end; i++) *order[i] = (double)(begin + end) / 2;
    }
}

static w2v_status score_pairs(const scoring *s, w2v_evaluation *out) {
    size_t count = s->questions.count;
    w2v_status status = w2v_ok();
    double *cosines = w2v_alloc(&status, count, sizeof *cosines);
    double *ratings = w2v_alloc(&status, count, sizeof *ratings);
    double **order = (double **)w2v_alloc(&status, count, sizeof *order);
    W2V_TRY(status);
    for (size_t q = 0; q < count; q++) {
        const w2v_question *pair = &s->questions.items[q];
        bool covered = is_covered(s, pair);
        if (covered)
            cosines[q] = w2v_cosine(s->model, s->row_of[pair->words[0]], s->row_of[pair->words[1]]);
        ratings[q] = pair->rating;
        tally(out, pair, covered, false);
    }
    out->pearson = correlation(cosines, ratings, count);
    replace_by_ranks(cosines, count, order);
    replace_by_ranks(ratings, count, order);
    out->spearman = correlation(cosines, ratings, count);
    out->pearson_p = chance_of(out->pearson, count);
    out->spearman_p = chance_of(out->spearman, count);
done:
    free((void *)order);
    free(ratings);
    free(cosines);
    return status;
}

static w2v_status evaluate(scoring s, const char *path, size_t analogy_rows, size_t pair_rows,
                           w2v_evaluation *out) {
    *out = (w2v_evaluation){.all.name = "total"};
    w2v_status status;
    W2V_TRY(w2v_questions_read(path, &s.questions));
    out->analogies = s.questions.analogies;
    out->sections = w2v_alloc(&status, s.questions.sections.size, sizeof *out->sections);
    W2V_TRY(status);
    out->section_count = s.questions.sections.size;
    for (size_t i = 0; i < out->section_count; i++)
        w2v_escape(w2v_vocab_word(&s.questions.sections, i), out->sections[i].name,
                   sizeof out->sections[i].name);
    s.rows = W2V_MIN(out->analogies ? analogy_rows : pair_rows, s.model->vocab.size);
    W2V_TRY(match_words(&s));
    if (out->analogies || !s.scores_unknown_pairs) keep_covered(&s, out);
    status = out->analogies ? score_analogies(&s, out) : score_pairs(&s, out);
done:
    free(s.word_of);
    free(s.row_of);
    w2v_questions_free(&s.questions);
    return status;
}

w2v_status w2v_evaluate(const w2v_model *model, const char *path, size_t restrict_rows,
                        w2v_evaluation *out) {
    return evaluate((scoring){model}, path, restrict_rows,
                    W2V_MAX(restrict_rows, (size_t)LEAST_PAIR_ROWS), out);
}

w2v_status w2v_evaluate_by(const w2v_model *model, const char *path, w2v_evaluation_rules rules,
                           w2v_evaluation *out) {
    size_t rows = rules.restrict_rows ? rules.restrict_rows : SIZE_MAX;
    return evaluate((scoring){model,
                              {.keeps_case = rules.keeps_case},
                              .scores_unknown_pairs = rules.scores_unknown_pairs},
                    path, rows, rows, out);
}

void w2v_evaluation_clear(w2v_evaluation *evaluation) {
    free(evaluation->answers);
    free(evaluation->sections);
    *evaluation = (w2v_evaluation){};
}
