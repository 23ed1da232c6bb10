/* Character n-grams: fastText's hash and files, training with them, and unseen words. */
#include "model/subwords.h"
#include "support.h"

TEST(ngrams_and_their_hash_are_fasttexts) {
    uint32_t buckets[W2V_MAX_NGRAMS];
    w2v_ngrams ngrams = {3, 6, UINT32_MAX};
    assert_int_equal(w2v_ngram_buckets(ngrams, "cat", 3, buckets), 6);
    assert_int_equal(buckets[0], 1066916747);
    assert_int_equal(w2v_ngram_buckets(ngrams, "</s>", 4, buckets), 0);
    ngrams.shortest = ngrams.longest = 1;
    assert_int_equal(w2v_ngram_buckets(ngrams, "\xc3\xa9", 2, buckets), 1);
    assert_int_equal(buckets[0], 1023043777);
}

/* Two words of two dimensions, and 3-grams in a single bucket. */
static void write_fasttext(int64_t pruned, char quantised, long cut) {
    const int32_t settings[] = {793712314, 12, 2, 5, 5, 1, 5, 1, 2, 2, 1, 3, 3, 100},
                  sizes[] = {2, 2, 0};
    const int64_t totals[] = {9, pruned}, count = 4, input[] = {3, 2}, output[] = {2, 2};
    const float rows[] = {4, 0, 0, 8, 0, 4};
    FILE *file = fopen("ft.bin", "w");
    require(file, "cannot write the model");
    fwrite(settings, sizeof settings, 1, file);
    fwrite(&(double){1e-4}, sizeof(double), 1, file);
    fwrite(sizes, sizeof sizes, 1, file);
    fwrite(totals, sizeof totals, 1, file);
    for (int word = 0; word < 2; word++) {
        fprintf(file, "%s%c", word ? "</s>" : "cat", 0);
        fwrite(&count, sizeof count, 1, file);
        fputc(0, file);
    }
    for (int matrix = 0; matrix < 2; matrix++) {
        fputc(quantised, file);
        fwrite(matrix ? output : input, sizeof input, 1, file);
        fwrite(rows, 1, matrix ? 16 - cut : 24, file);
    }
    assert_int_equal(fclose(file), 0);
}

TEST(fasttext_models_load_with_unseen_words) {
    w2v_model *model;
    float vector[2];
    write_fasttext(-1, 0, 0);
    assert_prints("2 2\ncat 1.0 3.0\n</s> 0.0 8.0\n", "w2v convert ft.bin -o - -o ft.safetensors");
    assert_ok(w2v_model_load("ft.safetensors", &model));
    assert_ok(w2v_model_embed(model, "dog", vector));
    assert_true(vector[0] == 0 && vector[1] == 4);
    assert_ok(w2v_similarity(model, "dog", "cat", vector));
    assert_near(vector[0], 3 / sqrt(10), 1e-6);
    w2v_model_destroy(model);
    assert_prints("cat\t0.948683\n", "w2v nearest ft.bin dog --limit 1");

    write_fasttext(-1, 1, 0);
    assert_exits(1, "is quantised", "w2v info ft.bin");
    write_fasttext(5, 0, 0);
    assert_exits(1, "is quantised", "w2v info ft.bin");
    write_fasttext(-1, 0, 1);
    assert_exits(1, "cut short", "w2v info ft.bin");

    /* The output matrix of a tree is of no use, but the file is still read to its end. */
    const char *const with_tree = "printf '\\1' | dd of=ft.bin bs=1 seek=32 conv=notrunc";
    assert_exits(1, "cut short", "%s && w2v info ft.bin", with_tree);
    write_fasttext(-1, 0, 0);
    assert_runs("%s && w2v info ft.bin | grep -q 'loss.hs'", with_tree);
    assert_exits(1, "past its last matrix", "cat ft.bin ft.bin | w2v info -");
}

#define TRAIN "w2v train -q --min-count 1 --dim 16 --sample 0 --subwords 2,4 "

static void write_stems() {
    write_topics("t", 400, false);
    assert_runs("sed 's/a/oak/g; s/b/elm/g' t >c");
}

static void check_training(const char *options) {
    write_stems();
    assert_runs(TRAIN "c %s -o m.safetensors", options);
    assert_prints("oak\n", "w2v nearest m.safetensors oaken | cut -c 1-3 | uniq");
    assert_prints("elms\n", "w2v odd-one-out m.safetensors oaken oak3 elms oaks");
}

TEST(cpu_learns_unseen_words) {
    check_training("--device cpu --model cbow --batching examples");
    check_training("--device cpu --loss hs");
    check_training("--device cpu");
    assert_prints("elm\n", "w2v analogy m.safetensors oaks oaken elms -k 3 | cut -c 1-3 | uniq");
    assert_prints("elm\n", "w2v predict m.safetensors elms -k 3 | cut -c 1-3 | uniq");
    assert_prints("elms\telm\n", "w2v nearest m.safetensors --queries %s -k 1 | cut -c 1-8",
                  WRITE("q", "elms\n"));
    assert_runs("w2v plot m.safetensors oaken -k 5 -o map.svg && grep -q '>oaken<' map.svg");
    assert_exits(2, "--subwords 2,4 --buckets 2000000; keep those",
                 "w2v train c --init m.safetensors --subwords 3,6 -o m.safetensors");
    assert_exits(1, "'zzz' has a zero vector", "w2v nearest m.safetensors zzz");
}

TEST(cuda_learns_unseen_words) {
    need_gpu();
    check_training("--device cuda --epochs 1 --window 2");
}

TEST(subword_runs_resume_and_continue) {
    write_stems();
    assert_runs(TRAIN "c --deterministic --epochs 30 -o whole.safetensors");
    assert_runs("until " TRAIN
                "c --deterministic --epochs 30 --time-limit 0.05 -o parts.safetensors; do [ $? = "
                "75 ] || [ $((n += 1)) -lt 50 ] || exit; done; "
                "cmp whole.safetensors parts.safetensors");
    assert_runs(TRAIN "%s --init whole.safetensors -o more.safetensors && for m in whole more; do "
                      "w2v similarity $m.safetensors oaken elm3; done | uniq | wc -l",
                write_repeated("new", "xyz zyx\n", 20));
    assert_string_equal(read_text("out"), "1\n");
    assert_exits(2, "--subwords 2,4 --buckets 2000000",
                 TRAIN "new --buckets 9 --init whole.safetensors -o more.safetensors");
    assert_exits(2, "as in 3,6", TRAIN "new --subwords 3 -o more.safetensors");
}

RUN_TESTS(T(ngrams_and_their_hash_are_fasttexts), T(fasttext_models_load_with_unseen_words),
          T(cpu_learns_unseen_words), T(cuda_learns_unseen_words),
          T(subword_runs_resume_and_continue))
