/* The word-context matrix: counting it, and reading Matrix Market files. */
#include "model/model.h"
#include "support.h"

#define COOCCUR "w2v cooccur -q --min-count 1 "

static float cell(const char *path, const char *word, const char *context) {
    w2v_model *model;
    size_t column;
    assert_ok(w2v_model_load(path, &model));
    assert_ok(w2v_model_find(model, context, &column));
    float value = vector_of(model, word)[column];
    w2v_model_destroy(model);
    return value;
}

TEST(windows_are_the_trainers) {
    WRITE("c", "The cat sat on the mat\nsat down\n");
    assert_runs(COOCCUR "c --window 2 -o m.mtx --json");
    assert_near(printed("entries"), 20, 0);
    assert_prints("sat 0.0 1.0 1.0 1.0 0.0 1.0 1.0\n", "w2v convert m.mtx -o - | sed -n 2p");
    assert_runs(COOCCUR "c --window 3,0 --window-weights linear -o m.mtx");
    assert_near(cell("m.mtx", "on", "sat"), 1, 0);
    assert_near(cell("m.mtx", "on", "The"), 1 / 3.0, 1e-7);
    assert_near(cell("m.mtx", "sat", "on") + cell("m.mtx", "sat", "mat"), 0, 0);
}

/* a meets b three times and c once, so the columns add up to 4, 3 and 1. */
TEST(ppmi_smooths_and_shifts) {
    WRITE("c", "a b\na b\na b\na c\n");
    double total = pow(4, 0.75) + pow(3, 0.75) + 1;
    assert_runs(COOCCUR "c --weight ppmi -o m.mtx");
    assert_near(cell("m.mtx", "a", "b"), log(0.75 * total / pow(3, 0.75)), 1e-6);
    assert_near(cell("m.mtx", "a", "c"), log(0.25 * total), 1e-6);
    assert_runs(COOCCUR "c --weight ppmi --shift 2 -o m.mtx --json");
    assert_near(printed("entries"), 3, 0);
    assert_near(cell("m.mtx", "c", "a"), log(total / pow(4, 0.75) / 2), 1e-6);
}

TEST(threads_and_memory_do_not_change_the_matrix) {
    write_topics("c", 12000, true);
    assert_runs(
        COOCCUR
        "c --weight ppmi --sample 0.01 -o a.mtx --threads 1 && " COOCCUR
        "c --weight ppmi --sample 0.01 -o b.mtx --threads 3 --memory 1M && cmp a.mtx b.mtx");
    assert_prints("a\n", "w2v nearest a.mtx a3 -k 19 | cut -c 1 | uniq");
}

TEST(sparse_rows_answer_as_dense_ones) {
    WRITE("m.mtx",
          "%%MatrixMarket matrix coordinate pattern general\n5 4 11\n5 3\n1 1\n1 2\n1 3\n1 4\n"
          "3 1\n3 4\n4 2\n4 4\n5 1\n5 2\n");
    WRITE("m.words.txt", "tezguino\nloud\nmotor oil\ntortillas\nwine\n");
    assert_prints("wine\t0.866025\n", "w2v nearest m.mtx tezguino -k 1");
    assert_exits(1, "'loud' has a zero vector", "w2v similarity m.mtx loud wine");
    assert_runs("w2v convert m.mtx -o m.txt && for f in m.mtx m.txt; do { w2v nearest $f --all -q; "
                "w2v cluster $f -k 2; "
                "w2v analogy $f wine tezguino tortillas --method mul; } >$f.out || exit; done; cmp "
                "m.mtx.out m.txt.out");
}

TEST(matrix_market_files_of_every_kind_load) {
    const char *const files[] = {
        "%%MatrixMarket matrix array real general\n2 2\n3\n-2\n-2\n0\n",
        "%%MatrixMarket matrix array integer symmetric\n%\n2 2\n3\n-2\n0\n",
        ("\xef\xbb\xbf%%matrixmarket MATRIX Coordinate Real Symmetric\r\n\r\n2\t2\t2\r\n 2 1 "
         "-2e0\r\n1 1 3\r\n"),
        "%%MatrixMarket matrix coordinate real general\n2 2 4\n2 1 -2\n1 1 1\n1 2 -2\n1 1 2"};
    for (size_t i = 0; i < W2V_COUNT(files); i++)
        assert_prints("2 2\n1 3.0 -2.0\n2 -2.0 0.0\n", "w2v convert %s -o -",
                      write_bytes("f", files[i], strlen(files[i])));

    const char *const faults[][2] = {
        {"complex general\n1 1 1\n1 1 1 1\n", "real, integer or pattern"},
        {"real general\n2 2 2\n1 1 1\n", "cut short"},
        {"real general\n2 2 1\n1 1 1\n2 2 1\n", "more than the 1"},
        {"real general\n2 2 1\n0 1 1\n", "line 3: expected a row and a column"},
        {"real general\n2 2 1\n1 1 nan\n", "one finite value"},
        {"real general\n2 2 1\n1 1 1,5\n", "one finite value"},
        {"real symmetric\n2 3 0\n", "as many rows as columns"},
        {"real general\n1000000000 2 0\n", "for each entry"}};
    for (size_t i = 0; i < W2V_COUNT(faults); i++) {
        append_repeated(WRITE("f", "%%MatrixMarket matrix coordinate "), faults[i][0], 1);
        assert_exits(1, faults[i][1], "w2v info f");
    }
}

TEST(other_files_are_spared) {
    WRITE("c", "a b\n");
    assert_exits(1, "not a word-context matrix", COOCCUR "c -o %s",
                 WRITE("theirs.mtx", "%%MatrixMarket matrix array real general\n1 1\n1\n"));
    WRITE("list.words.txt", "mine\n");
    assert_exits(1, "list.words.txt exists", COOCCUR "c -o list.mtx");
    assert_runs(COOCCUR "c -o both.mtx && w2v svd both.mtx --rank 1 -o both.npy");
    assert_exits(1, "holds the words of both.mtx",
                 "w2v svd both.mtx --rank 1 --limit 1 -o both.npy --force");
    assert_exits(2, "-o FILE.mtx", COOCCUR "c -o m.bin");
}

RUN_TESTS(T(windows_are_the_trainers), T(ppmi_smooths_and_shifts),
          T(threads_and_memory_do_not_change_the_matrix), T(sparse_rows_answer_as_dense_ones),
          T(matrix_market_files_of_every_kind_load), T(other_files_are_spared))
