/* The commands that use vectors, as a shell runs them. */
#include "support.h"

static void write_drinks() {
    WRITE("v", "word\tbottle\tlikes\tdrunk\tcorn\ntezguino\t1\t1\t1\t1\nloud\t0\t0\t0\t0\nmotor "
               "oil\t1\t0\t0\t1\ntortillas\t0\t1\t0\t1\nwine\t1\t1\t1\t0\n");
}

TEST(nearest_takes_words_vectors_and_lists) {
    write_drinks();
    assert_prints("wine\t0.866025\n", "w2v nearest v tezguino -k 1");
    assert_exits(1, "'loud' has a zero vector", "w2v nearest v loud");
    assert_prints("tortillas\t1.000000\n", "w2v nearest v --vector '[0, 1e-9, 0, 1e-9]' -k 1");
    assert_prints("tortillas\t-0.408248\n", "w2v nearest v --minus wine --candidates %s -k 1",
                  WRITE("some", "tezguino\ntortillas\n"));
    assert_exits(2, "has 2 values", "w2v nearest v --vector '1 2'");
    assert_prints("motor oil\t0.707107\n", "w2v nearest v tezguino --candidates %s",
                  WRITE("some", "motor oil\r\nloud\r\n"));
    assert_prints("wine\ttezguino\t0.866025\n", "w2v nearest v -k 1 --queries %s",
                  WRITE("q", "beer\nwine\n"));
    assert_contains(read_text("err"), "skipping 'beer'");
    assert_prints("12\n", "w2v nearest v --all --json | grep -c '\"query\"'");
    assert_prints("motor oil\t0.707107\n", "w2v nearest v tezguino --limit 3");
    assert_exits(2, "give one of these", "w2v nearest v");
    assert_exits(1, "did you mean '\xc3\x89t\xc3\xa9' or '\xc3\xa9t\xc3\xa9s'?",
                 "w2v nearest %s \xc3\xa9t\xc3\xa9",
                 WRITE("v", "\xc3\xa9t\xc3\xa9s 1 0\n\xc3\x89t\xc3\xa9 0 1\n"));
}

TEST(the_other_queries_give_known_answers) {
    WRITE("v", "a 1 0\nb 0 1\nc 1 1\nd -1 0\n");
    /* 0.5 * 0.146447 / 1e-6 */
    assert_prints("d\t73223", "printf %%.7s \"$(w2v analogy v a b c --method mul)\"");
    assert_prints("d\n", "w2v odd-one-out v a b c d unknown");
    assert_contains(read_text("err"), "'unknown' is not in the vocabulary");
    assert_prints("hit@1\t0.5000\tcoverage\t0.6667\t2/3\n",
                  "w2v eval v %s --next-item -k 1 --separator , | head -n 1 | cut -f 3-",
                  WRITE("held", "a,x,b,c\na,d\na,x\nalone\n"));
    assert_exits(1, "line 1", "w2v eval v %s", WRITE("rated", "a b NaN\na c 2\n"));
    assert_prints("1.0000\n", "w2v eval v %s | head -n 1 | cut -f 4",
                  WRITE("simlex", "word1\tword2\tPOS\tSimLex999\tconc\na\tc\tN\t9."
                                  "1\t1\na\tb\tN\t5\t2\na\td\tV\t0.2\t3\n"));
}

TEST(a_tab_in_a_word_or_a_setting_stays_in_its_cell) {
    write_repeated("c", "a\tb,oak\nelm,ash\n", 20);
    assert_runs("w2v train c -q --dim 2 --separator , -o m.safetensors");
    assert_prints("a\\tb\n", "w2v odd-one-out m.safetensors 'a\tb' oak");
    assert_runs("w2v train c -q --dim 2 --separator '\t' -o m.safetensors");
    assert_prints("separator\t\\t\n", "w2v info m.safetensors | grep separator");
}

TEST(an_output_replaces_nothing_that_holds_more) {
    const char *const train = "w2v train c -q --dim 2";
    write_repeated("c", "oak oak elm ash\n", 20);
    assert_runs("for run in 1 2; do %s -o m.safetensors -o v.bin -o v.npy --save-vocab counts && "
                "w2v convert m.safetensors --limit 2 -o part.safetensors && "
                "w2v svd v.bin --rank 1 -o s.safetensors --factors f.safetensors && "
                "%s --classes 2 -o classes || exit; done",
                train, train);
    assert_exits(1, "is a whole model", "w2v convert v.bin -o m.safetensors");
    assert_exits(1, "is a whole model", "w2v svd v.bin --rank 1 -o m.safetensors");
    assert_exits(1, "is a whole model", "%s --init m.safetensors --format text -o m.safetensors",
                 train);
    assert_exits(1, "is not a vector file", "%s -o f.safetensors", train);
    assert_exits(1, "is not a vector file", "cp v.npy labels.npy && %s -o labels.npy", train);
    assert_exits(1, "is not a list of classes", "%s --classes 2 -o counts", train);
    assert_exits(2, "as an output twice", "%s -o x.npy --save-vocab x.words.txt", train);
    assert_exits(2, "as an output twice", "%s -o x.tsv -o x.metadata.tsv", train);
    assert_exits(2, "as an output twice", "w2v svd v.bin --rank 1 -o x.npy --factors x.words.txt");
    assert_runs("%s -o s.safetensors && w2v convert v.bin -o m.safetensors --force", train);
}

TEST(convert_chooses_rows_and_tables) {
    assert_runs("w2v train %s -q --dim 2 --min-count 1 -o m.safetensors",
                write_repeated("c", "oak oak elm ash\n", 20));
    assert_runs("for t in input output sum; do w2v convert m.safetensors --table $t --limit 2 -o "
                "$t.tsv || exit; done");
    assert_prints("oak\nash\n", "paste input.tsv output.tsv sum.tsv | awk '($1 + $3 - $5) ^ 2 > "
                                "1e-12 || $3 == 0 { exit 1 }' && cat sum.metadata.tsv");
    assert_prints("1\n", "w2v convert m.safetensors -o m.npy -o m.bin && for f in m.safetensors "
                         "m.npy m.bin; do w2v info $f | grep checksum; done | uniq | wc -l");
    assert_runs("w2v convert m.bin -o m.npy && w2v info m.npy");
    assert_contains(read_text("out"), "words\t3\ndim\t2\n");
    assert_exits(1, "is an input", "w2v convert m.bin -o m.bin");
    assert_exits(1, "no output table", "w2v convert m.bin --table sum -o n.bin");
    assert_exits(1, "mine.words.txt exists",
                 "echo notes >mine.words.txt; w2v convert m.bin -o mine.npy");
}

TEST(a_map_has_a_label_for_each_point_and_keeps_words_as_text) {
    assert_runs("awk 'BEGIN { srand(1); for (i = 0; i < 300; i++) print \"w\" i, rand(), rand(), "
                "rand() }' >v");
    assert_runs("w2v plot v w0 -o map.svg && sed -n 's/.*>\\(w[0-9]*\\)<\\/text><\\/g>/\\1/p' "
                "map.svg >labels");
    assert_prints(
        "201\n",
        "sed -n 's/^    \"\\(w[0-9]*\\)\".*/\\1/p' map.json | cmp - labels && wc -l <labels");
    assert_prints("201\n201\n",
                  "grep -c '<circle.*</text></g>' map.svg && grep -c '^    \\[' map.json");
    assert_runs("cp map.svg first && w2v plot v w0 -o map.svg && cmp first map.svg");
    WRITE("v", "<script> 1 0\n& 0 1\n\" 1 1\n\xff\x01 2 1\n");
    assert_runs("w2v plot v '<script>' -o page.html");
    assert_contains(read_text("page.html"), ">&#60;script&#62;</text>");
    assert_contains(read_text("page.html"), ">\\xFF\\x01</text>");
    assert_prints("1\n", "grep -c '<script>' page.html");
    assert_exits(1, "3 to 10000 words", "w2v plot v '&' '\"' -o page.html");
}

RUN_TESTS(T(nearest_takes_words_vectors_and_lists), T(the_other_queries_give_known_answers),
          T(a_tab_in_a_word_or_a_setting_stays_in_its_cell),
          T(an_output_replaces_nothing_that_holds_more), T(convert_chooses_rows_and_tables),
          T(a_map_has_a_label_for_each_point_and_keeps_words_as_text))
