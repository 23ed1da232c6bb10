/* Searches in batches against plain loops, and t-SNE. */
#include "query/search.h"
#include "support.h"

constexpr int WORDS = 2500;
constexpr int DIM = 12;
constexpr int K = 7;
constexpr int GROUPS = 5;

/* Words w0.. around five directions; w3 is a zero vector. */
static w2v_model *random_model() {
    unsigned short random[3] = {3, 2, 1};
    FILE *file = fopen("v", "w");
    require(file, "cannot write");
    for (int row = 0; row < WORDS; row++) {
        fprintf(file, "w%d", row);
        for (int d = 0; d < DIM; d++)
            fprintf(file, " %f", row == 3 ? 0 : erand48(random) - 0.5 + 3 * (d == row % GROUPS));
        fputc('\n', file);
    }
    fclose(file);
    w2v_model *model;
    assert_ok(w2v_model_load("v", &model));
    return model;
}

static void check_batches(const char *device) {
    constexpr int QUERIES = 300;
    static w2v_match matches[QUERIES * K];
    size_t rows[QUERIES];
    w2v_model *model = random_model();
    assert_ok(w2v_model_set_device(model, device, W2V_AUTO));
    for (size_t q = 0; q < QUERIES; q++) rows[q] = 4 + 8 * q;
    assert_ok(w2v_nearest_rows(model, rows, QUERIES, K, matches));
    for (size_t q = 0; q < QUERIES; q++) {
        const w2v_match *best = matches + q * K;
        size_t better = 0;
        for (size_t row = 0; row < WORDS; row++)
            better += row != rows[q] && w2v_cosine(model, rows[q], row) > best[K - 1].score + 1e-6;
        assert_true(better < K);
        for (int i = 0; i < K; i++) {
            assert_near(best[i].score, w2v_cosine(model, rows[q], best[i].row), 1e-6);
            assert_true(best[i].row != rows[q] && (i == 0 || (best[i].score <= best[i - 1].score &&
                                                              best[i].row != best[i - 1].row)));
        }
    }
    assert_ok(w2v_model_set_candidates(model, (size_t[]){3, 4, 9}, 3));
    assert_ok(w2v_nearest_rows(model, rows, 4, 2, matches));
    assert_true(matches[0].row == 9 && matches[1].row == SIZE_MAX);
    w2v_model_destroy(model);
}

TEST(batches_find_the_best_rows) { check_batches("cpu"); }

TEST(cuda_batches_find_the_best_rows) {
    need_gpu();
    check_batches("cuda");
}

TEST(a_map_keeps_groups_together_and_follows_its_seed) {
    constexpr int POINTS = 201;
    size_t rows[POINTS];
    w2v_point points[3][POINTS];
    double divergence;
    w2v_model *model = random_model();
    for (size_t i = 0; i < POINTS; i++) rows[i] = GROUPS + i;
    for (int run = 0; run < 3; run++)
        assert_ok(w2v_tsne(model, rows, POINTS, 30, 1 + run / 2, points[run], &divergence));
    assert_true(divergence > 0 && divergence < 0.5);
    assert_memory_equal(points[0], points[1], sizeof points[0]);
    assert_true(points[0][0].x != points[2][0].x);
    for (size_t i = 0; i < POINTS; i++) {
        size_t closest = i;
        float least = INFINITY;
        for (size_t j = 0; j < POINTS; j++) {
            float distance =
                hypotf(points[0][i].x - points[0][j].x, points[0][i].y - points[0][j].y);
            if (j != i && distance < least) closest = j, least = distance;
        }
        assert_int_equal(closest % GROUPS, i % GROUPS);
    }
    assert_fails(w2v_tsne(model, (size_t[]){1, 2, 3}, 3, 1, 1, points[0], &divergence),
                 W2V_ERROR_DATA, "zero vector");
    w2v_model_destroy(model);
}

RUN_TESTS(T(batches_find_the_best_rows), T(cuda_batches_find_the_best_rows),
          T(a_map_keeps_groups_together_and_follows_its_seed))
