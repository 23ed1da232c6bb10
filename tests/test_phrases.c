#include "support.h"

#define PHRASES "w2v phrases -q --min-count 1 "

/* Of 12 words, `new york` is 3 of 4 and 3, and `york city` 2 of 3 and 2. */
static void write_cities() {
    WRITE("c", "new york city\n\nnew york city is\nnew\nyork\nin new york");
}

TEST(pairs_are_scored_within_lines_and_joined_from_the_left) {
    write_cities();
    assert_prints("new_york city\n\nnew_york city is\nnew\nyork\nin new_york\n",
                  PHRASES "c --threshold 1 -o - --list l");
    assert_string_equal(read_text("l"), "new\tyork\t3\t1.5\nyork\tcity\t2\t1.5\n");
    assert_runs(PHRASES "c --threshold 1.5 -o p --json");
    assert_near(printed("joined"), 0, 0);
    assert_runs(PHRASES "c --score npmi --threshold 0.6 --min-count 2 --list l");
    assert_string_equal(read_text("l"), "york\tcity\t2\t0.613147\n"); /* log 3 / log 6 */
    assert_exits(2, "from -1 to 1", PHRASES "c --score npmi --threshold 100 -o -");
}

TEST(passes_grow_phrases_and_a_list_repeats_them) {
    write_cities();
    assert_runs(PHRASES "c --threshold 1 --passes 3 --list l -o grown && "
                        "w2v phrases -q c --apply l -o again && cmp grown again");
    assert_contains(read_text("grown"), "\nnew_york_city is\n");
    assert_prints("old york_city new_york_city\n", "w2v phrases -q %s --apply l -o -",
                  WRITE("other", "old york city new york city\n"));
    assert_prints("old_york city new york city\n", "w2v phrases -q other -o - --apply %s",
                  WRITE("typed", "\xef\xbb\xbf"
                                 "first,second,count,score\r\nold,york\r\n"));
    assert_exits(1, "line 2: expected two words", "w2v phrases -q other -o - --apply %s",
                 WRITE("typed", "a b\nnew york city\n"));
    assert_exits(1, "two separate words", "w2v phrases other -o - --apply %s",
                 WRITE("typed", "new_york\t60.4\n"));
}

TEST(files_and_line_ends_stay_apart) {
    WRITE("a", "\xef\xbb\xbfx y\r\n\r\nx\ty caf\xe9\rx");
    assert_prints("x_y\n\nx_y caf\xe9\nx\ny\n", PHRASES "a %s --threshold 0 -o -", WRITE("b", "y"));
    assert_prints("red wine_brie,ham\n", PHRASES "%s --separator , --threshold 0 -o - | head -n 1",
                  WRITE("b", "red wine, brie,ham\nred wine,brie\n"));
}

/* An unbroken chain of phrases lies across the ranges that the threads take. */
TEST(threads_and_memory_do_not_change_the_result) {
    write_repeated("c", "a ", 300001);
    assert_runs(PHRASES "c --threshold 0 --threads 3 --memory 1M -o chain --json");
    assert_near(printed("joined"), 150000, 0);
    write_topics("c", 30000, true);
    assert_runs(
        PHRASES
        "c --threshold 1.5 -o one --threads 1 && " PHRASES
        "c --threshold 1.5 -o three --threads 3 --memory 1M && cmp one three && grep -q _ one");
}

TEST(word2phrase_flags_work_and_other_corpora_are_spared) {
    write_cities();
    assert_runs("w2v phrases -train c -output joined -threshold 1 -min-count 1 -debug 0 && ln -s "
                "\"$(command -v w2v)\" word2phrase && "
                "./word2phrase -min-count 1 -threshold 1 -output joined -train c");
    assert_contains(read_text("joined"), "in new_york\n");
    assert_exits(1, "shard exists", PHRASES "c -o %s", WRITE("shard", "another_text\n"));
    assert_exits(1, "is an input", PHRASES "joined -o joined");
}

RUN_TESTS(T(pairs_are_scored_within_lines_and_joined_from_the_left),
          T(passes_grow_phrases_and_a_list_repeats_them), T(files_and_line_ends_stay_apart),
          T(threads_and_memory_do_not_change_the_result),
          T(word2phrase_flags_work_and_other_corpora_are_spared))
