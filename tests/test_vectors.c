/* Vector files, queries and evaluation. */
#include "base/decimal.h"
#include "model/model.h"
#include "support.h"

static w2v_model *load(const char *path) {
    w2v_model *model;
    assert_ok(w2v_model_load(path, &model));
    return model;
}

static w2v_status try_loading(const char *path) {
    w2v_model *model;
    w2v_status status = w2v_model_load(path, &model);
    w2v_model_destroy(model);
    return status;
}

TEST(every_format_reads_back_the_same_bits) {
    const char *const paths[] = {"m.safetensors", "m.bin", "m.txt", "m.VEC", "m.npy", "m.tsv"};
    for (int dim = 1; dim <= 50; dim += dim < 3 ? 1 : 47) {
        w2v_model *model =
            train_on(write_topics("c", 100, false), settings_from("dim=%d", dim), nullptr);
        for (size_t i = 0; i < 2 * W2V_COUNT(paths); i++) {
            assert_ok(w2v_model_save(model, paths[i / 2]));
            assert_int_equal(shell("%s <%s >misnamed.bin", i % 2 ? "gzip" : "cat", paths[i / 2]),
                             0);
            w2v_model *loaded = load(i < 8 ? "misnamed.bin" : paths[i / 2]);
            assert_int_equal(w2v_model_size(loaded), 40);
            assert_int_equal(w2v_model_dim(loaded), dim);
            for (size_t row = 0; row < 40; row++) {
                assert_string_equal(w2v_model_word(loaded, row), w2v_model_word(model, row));
                assert_memory_equal(w2v_model_vector(loaded, row), w2v_model_vector(model, row),
                                    dim * sizeof(float));
                if (i >= 2) continue;
                assert_memory_equal(w2v_model_row(loaded, W2V_OUTPUT, row),
                                    w2v_model_row(model, W2V_OUTPUT, row), dim * sizeof(float));
                assert_int_equal(loaded->vocab.counts[row], model->vocab.counts[row]);
            }
            w2v_model_destroy(loaded);
        }
        w2v_model_destroy(model);
    }
}

TEST(any_float_reads_back_from_text) {
    unsigned short random[3] = {7, 8, 9};
    for (int i = 0; i < 200000; i++) {
        uint32_t bits = i < 2 ? (uint32_t)i << 31 : (uint32_t)jrand48(random);
        float value, back;
        memcpy(&value, &bits, sizeof value);
        if (!isfinite(value)) continue;
        if (i % 2 == 0)
            value = ldexpf(frexpf(value, &(int){}), i % 50 - 25); /* as vectors have them */
        char text[W2V_FLOAT_BYTES + 1];
        *w2v_format_float(value, text) = '\0';
        char *end;
        back = w2v_parse_float(text, &end);
        assert_memory_equal(&back, &value, sizeof value);
        back = strtof(text, nullptr);
        assert_memory_equal(&back, &value, sizeof value);
    }
}

TEST(a_damaged_model_is_refused) {
    w2v_model *model = train_on(write_topics("c", 100, false), settings_from("dim=8"), nullptr);
    assert_ok(w2v_model_save(model, "m.safetensors"));
    assert_ok(w2v_model_save(model, "m.bin"));
    assert_ok(w2v_model_save(model, "m.npy"));
    w2v_model_destroy(model);
    assert_int_equal(shell("head -c -3 m.safetensors >cut && head -c 99 m.safetensors >short && "
                           "head -c -9 m.bin >cut.bin && cat m.safetensors m.safetensors >twice && "
                           "printf X | dd of=m.safetensors bs=1 seek=2000 conv=notrunc"),
                     0);
    assert_fails(try_loading("cut"), W2V_ERROR_DATA, "cut short");
    assert_fails(try_loading("twice"), W2V_ERROR_DATA, "past its last tensor");
    assert_fails(try_loading("short"), W2V_ERROR_DATA, "cut short");
    assert_fails(try_loading("cut.bin"), W2V_ERROR_DATA, "39 whole rows");
    assert_fails(try_loading("m.safetensors"), W2V_ERROR_DATA, "checksum");
    assert_fails(try_loading(WRITE("v", "1000000000 2\noak 1 0\n")), W2V_ERROR_DATA, "cut short");
    assert_fails(try_loading(WRITE("v", "2 2\noak 1 0\nelm 1 nan\n")), W2V_ERROR_DATA, "line 3");
    assert_fails(try_loading(WRITE("v", "2 2\noak 1 0\nelm 0.5 1 0\n")), W2V_ERROR_DATA,
                 "too many values");
    assert_fails(try_loading(WRITE("v", "2 2\noak 1 0\nelm 1e-05 1 0\n")), W2V_ERROR_DATA,
                 "too many values");
    assert_fails(try_loading("c"), W2V_ERROR_DATA, "not a vector file");
    assert_fails(try_loading(WRITE("v", "1 99999999\noak 1.5 0.5 0.25 1.5\n")), W2V_ERROR_DATA,
                 "1 to 65536");
    assert_fails(try_loading(WRITE("v", "0.9\t0.1\n0.2\t0.5\n")), W2V_ERROR_DATA,
                 "NAME.metadata.tsv");
    assert_fails(try_loading(WRITE("v", "oak 0.1 NA\nelm 0.2 0.3\n")), W2V_ERROR_DATA, "line 1");
    assert_fails(try_loading(WRITE("v", "2 3\noak 1 0\nelm 0 1\n")), W2V_ERROR_DATA,
                 "line 2: expected a word and 3 values");
    assert_fails(try_loading(WRITE("v", "oak 1 0\nelm 1\n")), W2V_ERROR_DATA, "line 2");
    assert_fails(try_loading(WRITE("v.bin", "\xba\x16\x4f\x2f\x0c\0\0\0")), W2V_ERROR_DATA,
                 "fastText model that is cut short");
    assert_runs("head -c -5 m.npy >cut.npy && cp m.words.txt cut.words.txt && cp m.npy alone.npy "
                "&& echo extra >>m.words.txt");
    assert_fails(try_loading("cut.npy"), W2V_ERROR_DATA, "39 whole rows");
    assert_fails(try_loading("alone.npy"), W2V_ERROR_DATA, "alone.words.txt");
    assert_fails(try_loading("m.npy"), W2V_ERROR_DATA, "more words than");
}

TEST(files_as_people_save_them_load) {
    w2v_model *model = load(WRITE("v", "\xef\xbb\xbf"
                                       "1 2\r\noak 1 0\r\n"));
    assert_string_equal(w2v_model_word(model, 0), "oak");
    w2v_model_destroy(model);
    model = load(WRITE("v", "2 2\n\nred fox\t1\t-2e-1 \n\xc2\xa0 0 1"));
    assert_near(vector_of(model, "red fox")[1], -0.2, 1e-7);
    assert_near(vector_of(model, "\xc2\xa0")[1], 1, 0);
    assert_fails(w2v_model_save(model, "v.bin"), W2V_ERROR_DATA, "'red fox' would not read back");
    w2v_model_destroy(model);
}

TEST(files_without_a_header_load) {
    const char *const texts[] = {"oak 1 0\nelm 0 1\n", "7 1 0\n8 0 1\n",
                                 "word\tx\ty\nmotor oil 10\t1\t0\nv 2.5\t0\t1\n",
                                 "\t0\t1\noak\t1\t0\nelm\t0\t1"};
    const char *const first[] = {"oak", "7", "motor oil 10", "oak"};
    for (size_t i = 0; i < W2V_COUNT(texts); i++) {
        w2v_model *model = load(write_repeated("v", texts[i], 1));
        assert_int_equal(w2v_model_size(model), 2);
        assert_int_equal(w2v_model_dim(model), 2);
        assert_memory_equal(vector_of(model, first[i]), ((float[]){1, 0}), 2 * sizeof(float));
        w2v_model_destroy(model);
    }
}

TEST(keys_keep_their_bytes_and_the_first_of_two_stays) {
    w2v_model *model = load(WRITE("v", "4 1\n\xc2\xa0 1\n\xc2\xa0 2\na\xe3\x80\x80"
                                       "b 3\n\xe8\xaa 4\n"));
    assert_ok(w2v_model_save(model, "again.txt"));
    assert_string_equal(read_text("again.txt"), "3 1\n\xc2\xa0 1.0\na\xe3\x80\x80"
                                                "b 3.0\n\xe8\xaa 4.0\n");
    w2v_model_destroy(model);
}

TEST(binary_rows_need_no_newline) {
    const char *const paths[] = {WRITE("a", "2 1\noak \n \n?\nelm \n \n?\n"),
                                 WRITE("b", "2 1\noak \n \n?elm \n \n?")};
    for (int i = 0; i < 2; i++) {
        w2v_model *model = load(paths[i]);
        assert_memory_equal(vector_of(model, "elm"), "\n \n?", 4);
        w2v_model_destroy(model);
    }
}

static const char *nearest(const w2v_model *model, w2v_query query) {
    static char text[256];
    w2v_match matches[10];
    size_t found;
    assert_ok(w2v_nearest(model, &query, 10, matches, &found));
    char *end = text;
    for (size_t i = 0; i < found; i++)
        end += sprintf(end, "%s %.3f,", w2v_model_word(model, matches[i].row), matches[i].score);
    return text;
}

TEST(cosines_ignore_length_and_zero_vectors) {
    w2v_model *model = load(WRITE("v", "4 2\neast 1 0\nnone 0 0\ndiagonal 30 30\nwest -2 0\n"));
    const char *words[] = {"east", "west"};
    float cosine;
    assert_ok(w2v_similarity(model, "east", "diagonal", &cosine));
    assert_near(cosine, 0.707107, 1e-6);
    assert_fails(w2v_similarity(model, "east", "none", &cosine), W2V_ERROR_DATA, "zero vector");
    assert_fails(w2v_similarity(model, "east", "Wset", &cosine), W2V_ERROR_DATA,
                 "did you mean 'west'");
    assert_string_equal(nearest(model, (w2v_query){words, 1}), "diagonal 0.707,west -1.000,");
    assert_string_equal(nearest(model, (w2v_query){nullptr, 0, words, 1}),
                        "west 1.000,diagonal -0.707,");
    size_t found;
    assert_fails(w2v_nearest(model, &(w2v_query){words, 2}, 0, nullptr, &found), W2V_ERROR_DATA,
                 "cancel out");
    w2v_model_destroy(model);
}

#define ROYALS                                                                                     \
    "6 3\nman 100 0 0\nwoman 0 1 0\nKing 3 0 4\nqueen 0 3 4\nking 0 0 -1\napple -1 0 0.1\n"

TEST(an_analogy_adds_unit_vectors) {
    w2v_model *model = load(WRITE("v", ROYALS));
    const char *words[] = {"man", "King", "woman"};
    assert_contains(nearest(model, (w2v_query){words + 1, 2, words, 1}), "queen 0.924,");
    w2v_model_destroy(model);
}

TEST(a_model_folds_queries_as_it_folded_its_corpus) {
    w2v_model *model =
        train_on(WRITE("c", "Caf\xc3\xa9, oak\n"), settings_from("tokenize=words"), nullptr);
    assert_ok(w2v_model_save(model, "m.safetensors"));
    w2v_model_destroy(model);
    model = load("m.safetensors");
    assert_ptr_equal(vector_of(model, "CAFE\xcc\x81"), vector_of(model, "caf\xc3\xa9"));
    w2v_model_destroy(model);
}

TEST(analogies_are_scored_by_section_with_coverage) {
    w2v_model *model = load(WRITE("v", ROYALS));
    w2v_evaluation result;
    WRITE("q", "Four words of title\n: royal\nMAN king woman QUEEN\nman king woman apple\n: "
               "fruit\nman king pear apple\n");
    assert_ok(w2v_evaluate(model, "q", 100, &result));
    assert_true(result.analogies);
    assert_int_equal(result.section_count, 2);
    assert_string_equal(result.sections[0].name, "royal");
    assert_memory_equal(&result.sections[0].total, ((size_t[]){2, 2, 1}), 3 * sizeof(size_t));
    assert_memory_equal(&result.all.total, ((size_t[]){3, 2, 1}), 3 * sizeof(size_t));
    w2v_evaluation_clear(&result);
    assert_ok(w2v_evaluate(model, "q", 4, &result));
    assert_int_equal(result.all.covered, 1);
    w2v_evaluation_clear(&result);
    w2v_model_destroy(model);
}

TEST(pairs_are_scored_with_tied_ranks) {
    const char *const files[] = {
        WRITE(
            "tabs",
            "# a "
            "comment\nman\tking\t9\nwoman\tqueen\t9\nman\twoman\t2\nman\tapple\t4\nman\tpear\t1\n"),
        WRITE("commas", "\xef\xbb\xbfWord 1,Word 2,Human "
                        "(mean)\r\n\"Man\",King,9.0\r\nwoman,queen,9\r\n\r\nman,woman,2\r\nman,"
                        "apple,4\r\nman,pear,1"),
        WRITE("semicolons", "Rated "
                            "pairs\nman;king;9,0;1\nwoman;queen;9;2\nman;woman;2,0;3\nman;apple;4,"
                            "0;4\nman;pear;1,0;5\n"),
        WRITE("indexed", ",w1,w2,mean,1\n0,man,king,9,1\n1,woman,queen,9,2\n2,man,woman,2,3\n3,man,"
                         "apple,4,4\n4,man,pear,1,5\n")};
    w2v_model *model = load(WRITE("v", ROYALS));
    w2v_evaluation result;
    for (size_t i = 0; i < W2V_COUNT(files); i++) {
        assert_ok(w2v_evaluate(model, files[i], 100, &result));
        assert_int_equal(result.all.covered, 4);
        assert_int_equal(result.all.total, 5);
        assert_near(result.spearman, 7 / 9.0, 1e-9); /* ranks 3.5 3.5 2 1 against 3.5 3.5 1 2 */
        assert_near(result.pearson, 0.695589, 1e-5);
        w2v_evaluation_clear(&result);
    }
    /* The first pair decides the columns, and a bad one is no title. */
    const char *const faults[][2] = {{"man;king;;1\nman;woman;5;2\n", "line 1"},
                                     {"man;king;9;1\nman;woman;NA;2\n", "line 2"},
                                     {"man\tking\nman\twoman\t2\n", "line 1"},
                                     {"man king high\nman woman 2\n", "line 1"},
                                     {"man,king,NA,1\nman,woman,5,2\n", "line 1"}};
    for (size_t i = 0; i < W2V_COUNT(faults); i++) {
        assert_fails(w2v_evaluate(model, write_repeated("bad", faults[i][0], 1), 100, &result),
                     W2V_ERROR_DATA, faults[i][1]);
        w2v_evaluation_clear(&result);
    }
    assert_fails(
        w2v_evaluate(model, WRITE("bad", "a b score\nman king n/a\nman woman 2\n"), 100, &result),
        W2V_ERROR_DATA, "line 2");
    w2v_evaluation_clear(&result);
    assert_fails(
        w2v_evaluate(model, WRITE("bad", "man king 9\nman woman 2\nman apple\n"), 100, &result),
        W2V_ERROR_DATA, "line 3");
    w2v_evaluation_clear(&result);
    w2v_model_destroy(model);
}

TEST(words_match_if_their_capitals_do) {
    WRITE("v", "ışık 1 0\nstraße 1 1\ngece 0 1\n");
    assert_prints("2/2\n", "w2v eval v %s | head -n 1 | cut -f 7",
                  WRITE("p", "Işık STRASSE 5\nIŞIK gece 1\n"));
}

TEST(a_first_line_is_a_header_a_row_or_an_error) {
    const char *const files[][2] = {{"2 2 7200\noak 0.25 0.5\nelm 0.5 0.25\n", "oak|elm|"},
                                    {"1 3 9\noak 1 0 2\n", "oak|"},
                                    {"a 1 2 3\nb 3 1 1\n", "a|b|"},
                                    {"word 0 1 2\nb 3 1 1\n", "b|"},
                                    {"3 2\noak 1 0\n 0.5 0.5\nelm 0 1\n", "oak||elm|"},
                                    {"2 2\n 1 0\nelm 0 1\n", "|elm|"}};
    for (size_t i = 0; i < W2V_COUNT(files); i++) {
        char words[40] = "", *end = words;
        w2v_model *model = load(write_repeated("v", files[i][0], 1));
        for (size_t row = 0; row < w2v_model_size(model); row++)
            end += sprintf(end, "%s|", w2v_model_word(model, row));
        assert_string_equal(words, files[i][1]);
        w2v_model_destroy(model);
    }
    assert_exits(1, "ambiguous", "w2v info %s", WRITE("v", "a 0 1 2\nb 3 1 1\n"));
    assert_exits(1, "ambiguous", "w2v info %s", WRITE("v", "1 2 3\n2 4 5\n"));
    assert_exits(0, "no line end", "w2v nearest %s a", WRITE("v", "2 2\na 1 0\nb 1 0.345"));
}

TEST(a_blank_word_keeps_its_line_in_the_projector) {
    assert_prints("a\n\\u00a0\n", "w2v convert %s -o p.tsv && cat p.metadata.tsv",
                  WRITE("v", "2 1\na 1\n\u00a0 2\n"));
    assert_prints("2 1\na 1.0\n\u00a0 2.0\n",
                  "w2v convert p.tsv -o - | sed -E '2,$s/ ([12])$/ \\1.0/'");
}

RUN_TESTS(T(words_match_if_their_capitals_do), T(a_first_line_is_a_header_a_row_or_an_error),
          T(a_blank_word_keeps_its_line_in_the_projector), T(files_without_a_header_load),
          T(keys_keep_their_bytes_and_the_first_of_two_stays),
          T(every_format_reads_back_the_same_bits), T(any_float_reads_back_from_text),
          T(a_damaged_model_is_refused), T(files_as_people_save_them_load),
          T(binary_rows_need_no_newline), T(cosines_ignore_length_and_zero_vectors),
          T(an_analogy_adds_unit_vectors), T(a_model_folds_queries_as_it_folded_its_corpus),
          T(analogies_are_scored_by_section_with_coverage), T(pairs_are_scored_with_tied_ranks))
