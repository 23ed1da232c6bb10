/* The batch builder: windows, subsampling, noise and shuffling. */
#include "support.h"

static void start_on(batches *b, const char *path, w2v_settings settings) {
    batches_start(b, read_corpus(path, &settings), settings);
}

static const char *word(const batches *b, uint32_t token) {
    return w2v_vocab_word(&b->corpus->vocab, w2v_token_word(token));
}

TEST(a_flat_window_of_two_gives_four_pairs) {
    batches b;
    start_on(&b, WRITE("c", "The cat sat on the mat\n"),
             settings_from("window=2 window-weights=flat batching=examples"));
    char contexts[64] = "", *end = contexts;
    for (uint32_t e = 0; e < b.batch.units; e++)
        if (strcmp(word(&b, b.batch.inputs[e]), "sat") == 0)
            end += sprintf(end, "%s ", word(&b, b.batch.targets[e]));
    assert_string_equal(contexts, "The cat on the ");
    batches_free(&b);
}

TEST(a_basket_gives_every_ordered_pair_once) {
    batches b;
    start_on(&b, WRITE("c", "i1 i2 i3 i4 i5 i6\nj1 j2\n"),
             settings_from("window=line batching=examples"));
    int seen[8][8] = {};
    for (uint32_t e = 0; e < b.batch.units; e++) seen[b.batch.inputs[e]][b.batch.targets[e]]++;
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) assert_int_equal(seen[i][j], i != j && (i < 6) == (j < 6));
    assert_int_equal(b.batch.units, 30 + 2);
    batches_free(&b);

    start_on(&b, "c", settings_from("window=line"));
    w2v_run run = w2v_run_at(&b.plan.job, &b.batch, 0);
    assert_int_equal(run.count, 8);
    for (int i = 0; i < 8; i++)
        assert_near(w2v_centre_at(&b.plan.job, &run, i).pairs, i < 6 ? 5 : 1, 0);
    batches_free(&b);
}

TEST(the_tree_is_word2vecs) {
    /* The node of the last two ties with word 1, and goes first. */
    const uint64_t counts[] = {5, 2, 1, 1};
    w2v_tree tree;
    assert_ok(w2v_tree_init(&tree, counts, 4, 10));
    assert_memory_equal(tree.codes, ((uint64_t[]){1ULL << 63, 1ULL << 62, 1ULL << 61, 0}),
                        4 * sizeof(uint64_t));
    assert_memory_equal(tree.paths, ((uint32_t[]){12, 12, 11, 12, 11, 10, 12, 11, 10}),
                        9 * sizeof(uint32_t));
    w2v_tree_free(&tree);
}

/* Token i is the word "i", so that a word tells its place. Lines are 37 long. */
static const char *write_numbers(int count) {
    FILE *file = fopen("numbers", "w");
    require(file, "cannot write");
    for (int i = 0; i < count; i++) fprintf(file, "%d%c", i, i % 37 == 36 ? '\n' : ' ');
    fclose(file);
    return "numbers";
}

static int place(const batches *b, uint32_t token) {
    return (int)strtol(word(b, token), nullptr, 10);
}

/* Whatever stays must see its true neighbours among those that stay, across runs and blocks. */
TEST(margins_hold_the_neighbours_that_stay) {
    constexpr int TOKENS = 20000;
    constexpr int LEFT = 7;
    constexpr int RIGHT = 3;
    const char *const samples[] = {"0", "1e-5", "1e-7"};
    for (size_t s = 0; s < W2V_COUNT(samples); s++) {
        batches b;
        start_on(&b, write_numbers(TOKENS),
                 settings_from("window=%d,%d sample=%s", LEFT, RIGHT, samples[s]));
        assert_int_equal(b.feed.place.epoch, 1);
        static const uint32_t *centre_at[TOKENS];
        memset((void *)centre_at, 0, sizeof centre_at);
        size_t centres = 0;
        for (uint32_t unit = 0; unit < b.batch.units; unit++) {
            w2v_run run = w2v_run_at(&b.plan.job, &b.batch, unit);
            for (int i = 0; i < run.count; i++, centres++) {
                assert_null(centre_at[place(&b, run.centres[i])]);
                centre_at[place(&b, run.centres[i])] = run.centres + i;
            }
        }
        assert_near(centres, b.plan.sampler.kept, s ? 4 * sqrt(b.plan.sampler.kept) : 0);
        for (int at = 0; at < TOKENS; at++) {
            for (int side = -1; centre_at[at] && side <= 1; side += 2) {
                int reach = 0, limit = side < 0 ? LEFT : RIGHT;
                for (int other = at + side;
                     other >= 0 && other < TOKENS && other / 37 == at / 37 && reach < limit;
                     other += side)
                    if (centre_at[other])
                        assert_int_equal(place(&b, centre_at[at][(ptrdiff_t)side * ++reach]),
                                         other);
                assert_int_equal(
                    (side < 0 ? w2v_reach_left : w2v_reach_right)(centre_at[at], limit), reach);
            }
        }
        batches_free(&b);
    }
}

TEST(runs_are_shuffled_anew_each_epoch) {
    batches b;
    start_on(&b, write_numbers(20000), settings_from("epochs=2"));
    int first[2], in_order = 0, runs = (int)b.batch.units;
    for (int epoch = 0; epoch < 2; epoch++, batches_next(&b)) {
        const uint32_t *centres = b.batch.tokens + b.plan.job.left;
        size_t width = w2v_run_width(&b.plan.job);
        first[epoch] = place(&b, centres[0]);
        for (int r = 1; r < runs; r++)
            in_order +=
                place(&b, centres[r * width]) == place(&b, centres[(r - 1) * width]) + W2V_RUN;
    }
    assert_int_not_equal(first[0], first[1]);
    assert_in_range(in_order, 0, 10);
    batches_free(&b);
}

TEST(a_linear_window_is_shrunk_uniformly) {
    batches b;
    start_on(&b, write_numbers(20000), settings_from("window=4 batching=examples"));
    double pairs[5] = {};
    for (bool more = true; more; batches_next(&b)) {
        for (uint32_t e = 0; e < b.batch.units; e++)
            pairs[abs(place(&b, b.batch.inputs[e]) - place(&b, b.batch.targets[e]))]++;
        more = b.feed.place.epoch == 0;
    }
    for (int d = 1; d <= 4; d++)
        assert_near(pairs[d] / (2.0 * (double)b.corpus->pairs_at[d]), (5 - d) / 4.0, 0.015);
    batches_free(&b);
}

TEST(subsampling_follows_word2vec) {
    batches b;
    write_repeated("c", "the the the the the the the the the oak\n", 10000);
    start_on(&b, "c", settings_from("sample=0.01"));
    double chance[] = {sqrt(0.01 / 0.9) + 0.01 / 0.9, sqrt(0.01 / 0.1) + 0.01 / 0.1}, kept[2] = {};
    for (uint32_t unit = 0; unit < b.batch.units; unit++) {
        w2v_run run = w2v_run_at(&b.plan.job, &b.batch, unit);
        for (int i = 0; i < run.count; i++) kept[w2v_token_word(run.centres[i])]++;
    }
    assert_near(kept[0] / 90000, chance[0], 0.005);
    assert_near(kept[1] / 10000, chance[1], 0.02);
    batches_free(&b);
}

/* The share of word 1 in 400,000 draws. */
static double second_noise_share(const char *corpus, w2v_settings settings) {
    constexpr int DRAWS = 400000;
    static uint32_t words[DRAWS];
    batches b;
    start_on(&b, corpus, settings);
    w2v_noise_draw(&b.plan.noise, 1, 0, 0, words, DRAWS);
    size_t count = 0;
    for (size_t i = 0; i < DRAWS; i++) count += words[i] == 1;
    batches_free(&b);
    return (double)count / DRAWS;
}

TEST(noise_follows_the_counts_to_a_power) {
    append_repeated(write_repeated("c", "oak ", 100), "elm\n", 1);
    assert_near(second_noise_share("c", settings_from("epochs=1")), 1 / (1 + pow(100, 0.75)), 1e-3);
    assert_near(second_noise_share("c", settings_from("noise-power=1")), 1 / 101.0, 6e-4);
    assert_near(second_noise_share("c", settings_from("noise-power=0")), 0.5, 3e-3);
    assert_near(second_noise_share("c", settings_from("noise-power=-1")), 100 / 101.0, 6e-4);
}

TEST(noise_and_rate_stay_sane_with_counts_beyond_32_bits) {
    WRITE("v", "</s> 1\noak 5000000000\nelm 3000000000\nash 5\n");
    double share = pow(3, 0.75) / (pow(3, 0.75) + pow(5, 0.75));
    assert_near(
        second_noise_share(write_repeated("c", "oak elm ash\n", 10), settings_from("vocab=v")),
        share, 3e-3);

    batches b;
    start_on(&b, "c", settings_from("vocab=v epochs=2 sample=0.1"));
    double ratio = 0.1 * 8000000005 / 5e9; /* of the threshold to the count of oak */
    assert_near(b.plan.sampler.keep[0] / 65536.0, sqrt(ratio) + ratio, 1e-4);
    assert_near(b.batch.rate, 0.05, 1e-6);
    batches_next(&b);
    assert_near(b.batch.rate, 0.025, 1e-5);
    batches_free(&b);
}

TEST(the_rate_falls_linearly_to_almost_nothing) {
    batches b;
    start_on(&b, write_repeated("c", "oak elm ash fir\n", 100), settings_from("epochs=4 lr=0.08"));
    for (int epoch = 0; epoch < 4; epoch++, batches_next(&b)) {
        assert_near(b.batch.rate, 0.08 - 0.02 * epoch, 1e-5);
        assert_near(w2v_unit_rate(&b.batch, b.batch.units), 0.06 - 0.02 * epoch, 1e-5);
    }
    batches_free(&b);
}

TEST(batches_are_the_same_for_any_thread_count) {
    for (int examples = 0; examples < 2; examples++) {
        batches one, five;
        const char *options = examples ? "sample=1e-5 batching=examples" : "sample=1e-5";
        start_on(&one, write_numbers(50000), settings_from("%s threads=1", options));
        start_on(&five, "numbers", settings_from("%s threads=5", options));
        assert_int_equal(one.batch.units, five.batch.units);
        const char *a = (const char *)one.batch.noise, *b = (const char *)five.batch.noise;
        assert_memory_equal(a, b,
                            one.batch.size_bytes - (size_t)(a - (const char *)one.batch.data));
        if (examples) assert_memory_equal(one.batch.data, five.batch.data, one.batch.size_bytes);
        batches_free(&five);
        batches_free(&one);
    }
}

RUN_TESTS(T(a_basket_gives_every_ordered_pair_once), T(the_tree_is_word2vecs),
          T(a_flat_window_of_two_gives_four_pairs), T(margins_hold_the_neighbours_that_stay),
          T(runs_are_shuffled_anew_each_epoch), T(a_linear_window_is_shrunk_uniformly),
          T(subsampling_follows_word2vec), T(noise_follows_the_counts_to_a_power),
          T(noise_and_rate_stay_sane_with_counts_beyond_32_bits),
          T(the_rate_falls_linearly_to_almost_nothing),
          T(batches_are_the_same_for_any_thread_count))
