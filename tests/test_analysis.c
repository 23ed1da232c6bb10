/* SVD, the autoencoder and alignment, on each backend. */
#include "analysis/network.h"
#include "model/bundle.h"
#include "model/model.h"
#include "support.h"

static unsigned short dice[3] = {7, 8, 9};

static void expect_tensor(const char *path, const char *kind, w2v_tensor tensor,
                          const float *wanted, size_t count) {
    w2v_region memory = {};
    assert_ok(w2v_bundle_load(path, kind, &tensor, 1, &memory));
    assert_int_equal(tensor.rows * tensor.columns, count);
    for (size_t i = 0; i < count; i++)
        assert_near(((const float *)tensor.data)[i], wanted[i], 1e-6);
    w2v_region_free(&memory);
}

#define MATRIX(name) w2v_matrix_tensor(name, nullptr, 0, 0, 0)

static void check_svd(const char *device) {
    WRITE("d", "a 3 0\nb 0 1\n");
    assert_runs("w2v svd d --rank 1 --device %s -o r.txt --factors f.safetensors --json", device);
    assert_near(printed("frobenius_error"), 1, 1e-6);
    assert_string_equal(read_text("r.txt"), "2 1\na 3.0\nb 0.0\n");
    expect_tensor("f.safetensors", "w2v-factors", MATRIX("u"), (float[]){1, 0}, 2);
    expect_tensor("f.safetensors", "w2v-factors", MATRIX("vt"), (float[]){1, 0}, 2);
    assert_prints("2 1\na 1.0\nb 0.0\n",
                  "w2v svd d --rank 1 --sigma-power 0 --device %s -o - -o r.safetensors", device);
    assert_prints("sigma_power\t0.0\n", "w2v info r.safetensors | grep sigma");
    assert_exits(2, "a rank from 1 to 2", "w2v svd d --rank 3 -o r.txt");
}

static void check_autoencoder(const char *device) {
    w2v_autoencoder *net;
    assert_ok(w2v_autoencoder_create(2, 3, 1, &net));
    net->parameters[net->half[W2V_ENCODER].bypass] =
        net->parameters[net->half[W2V_DECODER].bypass] = 1;
    assert_ok(w2v_autoencoder_save(net, "n"));
    w2v_autoencoder_destroy(net);
    assert_runs("w2v autoencode %s --encode n --device %s -o code.txt --json",
                WRITE("x", "x 3 1\n"), device);
    assert_near(printed("error"), 1, 0);
    assert_prints("1 2\nx 3.0 0.0\n", "w2v autoencode code.txt --decode n --device %s -o -",
                  device);
    assert_exits(1, "decode rows of 1 values, and these have 2",
                 "w2v autoencode x --decode n -o y.txt");
    assert_exits(1, "not a w2v-networks file", "w2v autoencode x --encode x -o y.txt");
}

static void check_gradient(const char *device) {
    constexpr int DIM = 5;
    constexpr int ROWS = 3;
    w2v_algebra algebra;
    w2v_autoencoder *net;
    float rows[ROWS * DIM], gradient[200];
    assert_ok(w2v_algebra_init(&algebra, device));
    assert_ok(w2v_autoencoder_create(DIM, 4, 2, &net));
    net->algebra = &algebra;
    assert_true(net->count <= W2V_COUNT(gradient));
    for (size_t i = 0; i < W2V_COUNT(rows); i++) rows[i] = (float)(2 * erand48(dice) - 1);
    for (size_t i = 0; i < net->count; i++) net->parameters[i] = (float)(2 * erand48(dice) - 1);
    w2v_autoencoder_loss(net, rows, ROWS, gradient);
    for (size_t i = 0; i < net->count; i++) {
        const float h = 0x1p-8F, value = net->parameters[i];
        net->parameters[i] = value + h;
        double above = w2v_autoencoder_loss(net, rows, ROWS, nullptr);
        net->parameters[i] = value - h;
        double below = w2v_autoencoder_loss(net, rows, ROWS, nullptr);
        net->parameters[i] = value;
        assert_near(gradient[i], (above - below) / (2 * h), 2e-3 * (1 + fabsf(gradient[i])));
    }
    assert_ok(algebra.status);
    w2v_autoencoder_destroy(net);
    w2v_algebra_free(&algebra);
}

static void check_alignment(const char *device) {
    WRITE("en", "east 1 0\nnorth 0 1\nboth 1 1\n");
    WRITE("es", "este 0 1\nnorte -1 0\nfalso 1 1\nambos -1 1\n");
    WRITE("seeds", "east este\nnorth norte\nwest oeste\n");
    WRITE("held", "both ambos\nboth nada\neast este\nsouth sur\n");
    for (int orthogonal = 0; orthogonal < 2; orthogonal++) {
        assert_prints("both\tambos\t1.000000\n",
                      "w2v align en es both -k 1 --pairs seeds --method %s --device %s -o m.txt",
                      orthogonal ? "orthogonal" : "lstsq", device);
        expect_tensor("m.txt.map.safetensors", "w2v-map", MATRIX("map"), (float[]){0, -1, 1, 0}, 4);
        assert_contains(read_text("m.txt"), "both -1.0 1.0\n");
    }
    assert_runs("w2v align en es --pairs seeds --test held --device %s --json", device);
    const char *const keys[] = {"seed_pairs_used",
                                "test_words_among_seeds",
                                "coverage",
                                "candidates",
                                "precision@1",
                                "csls_precision@1",
                                "unmapped_precision@1",
                                "unmapped_precision@5"};
    const double values[] = {2, 1, 0.5, 4, 1, 1, 0, 1};
    for (size_t i = 0; i < W2V_COUNT(keys); i++) assert_near(printed(keys[i]), values[i], 0);
}

static void check_worked_examples(const char *device) {
    check_svd(device);
    check_autoencoder(device);
    check_gradient(device);
    check_alignment(device);
}

TEST(cpu_gives_the_worked_answers) { check_worked_examples("cpu"); }

TEST(cuda_gives_the_worked_answers) {
    need_gpu();
    check_worked_examples("cuda");
}

/* Every row holds one value, so the singular values are the columns' lengths: 1000 /
 * (column + 1). */
static void write_known_spectrum(int rows, int columns) {
    FILE *file = fopen("s.mtx", "w");
    require(file, "cannot write the matrix");
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", rows, columns,
            rows);
    for (int row = 0; row < rows; row++)
        fprintf(file, "%d %d %.9g\n", row + 1, row % columns + 1,
                1000 / (row % columns + 1.0) / sqrt((double)rows / columns));
    assert_int_equal(fclose(file), 0);
}

static double tail_of_spectrum(int rank, int columns) {
    double sum = 0;
    for (int k = rank + 1; k <= columns; k++) sum += 1e6 / k / k;
    return sqrt(sum);
}

TEST(the_randomised_svd_finds_a_known_spectrum) {
    write_known_spectrum(1000, 500);
    assert_runs("w2v svd s.mtx --rank 50 -o r.bin --json");
    assert_near(printed("values_stored"), 75050, 0);
    assert_near(printed("frobenius_error") / tail_of_spectrum(50, 500), 1, 2e-3);

    write_known_spectrum(6000, 60); /* tall enough to be factored in blocks */
    assert_runs("w2v convert s.mtx -o s.bin");
    for (int dense = 0; dense < 2; dense++) {
        assert_runs("for n in 1 3; do w2v svd s.%s --rank 4 --threads $n -o $n.bin --json >json || "
                    "exit; done; cmp 1.bin 3.bin && cat json",
                    dense ? "bin" : "mtx");
        assert_near(printed("frobenius_error") / tail_of_spectrum(4, 60), 1, 1e-3);
        assert_prints("1.000000\n", "w2v similarity 1.bin 2 5942");
    }
}

TEST(an_autoencoder_follows_a_curved_surface) {
    FILE *file = fopen("bowl", "w");
    require(file, "cannot write the points");
    for (int i = 0; i < 500; i++) {
        double x = 2 * erand48(dice) - 1, y = 2 * erand48(dice) - 1;
        fprintf(file, "p%d %f %f %f\n", i, 50 * x + 3, 50 * y, 50 * (x * x + y * y) - 30);
    }
    assert_int_equal(fclose(file), 0);
    assert_runs("w2v autoencode bowl --code 2 --hidden 16 --epochs 100 --lr 0.02 --threads 1 -o "
                "codes.bin --json");
    double trained = printed("error");
    assert_true(printed("held_out_error") < printed("svd_held_out_error") / 10);
    assert_true(
        trained <
        2 * printed("held_out_error")); /* the saved networks are for the rows as they came */
    assert_runs(
        "w2v autoencode bowl --encode codes.bin.networks.safetensors -o again.bin --json && "
        "cmp codes.bin again.bin");
    assert_near(printed("error"), trained, 0);
}

/* The hub is nearest to the query by cosine, but is as near to every other source word. */
TEST(csls_passes_over_a_hub) {
    WRITE("en", "a 1 0\nb 0 1\nq 1 0.9\nc 0.3 1\nd 0.5 1\ne 0.4 1\n");
    WRITE("es", "a 1 0\nb 0 1\nhub 0.9 1\nq 1 0.7\n");
    assert_runs("w2v align en es --pairs %s --test %s --json", WRITE("seeds", "a a\nb b\n"),
                WRITE("held", "q q\n"));
    assert_near(printed("precision@1"), 0, 0);
    assert_near(printed("csls_precision@1"), 1, 0);
}

TEST(seeds_are_read_as_people_save_them_and_bad_ones_refused) {
    WRITE("en", "east 1 0\nnorth 0 1\nwest -2 0\n");
    WRITE("es", "este 0 1\nnorte -1 0\noeste 0 -2\n");
    const char *const files[] = {
        "\xef\xbb\xbfSource,Target\r\n\"East\",Este\r\n\r\nNORTH, norte\r\n,\r\n",
        "My list of words\n# note\neast\teste\t0.9\nnorth;norte\n"};
    for (size_t i = 0; i < W2V_COUNT(files); i++)
        assert_prints("seed_pairs\t2\nseed_pairs_used\t2\n", "w2v align en es -o m.bin --pairs %s",
                      write_bytes("p", files[i], strlen(files[i])));
    assert_exits(1, "line 2: expected a word and", "w2v align en es -o m.bin --pairs %s",
                 WRITE("p", "east este\nnorth\n"));
    assert_exits(1, "known in only 1 of the 2", "w2v align en es -o m.bin --pairs %s",
                 WRITE("p", "east este\nnorte north\n"));
    WRITE("p", "east este\nwest oeste\n");
    assert_exits(1, "span only 1 of the 2", "w2v align en es -o m.bin --pairs p");
    assert_exits(1, "span only 1 of the 2",
                 "w2v align en es -o m.bin --pairs p --method orthogonal");
}

RUN_TESTS(T(cpu_gives_the_worked_answers), T(cuda_gives_the_worked_answers),
          T(the_randomised_svd_finds_a_known_spectrum), T(an_autoencoder_follows_a_curved_surface),
          T(csls_passes_over_a_hub), T(seeds_are_read_as_people_save_them_and_bad_ones_refused))
