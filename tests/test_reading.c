/* From files to a vocabulary and a stream of IDs. */
#include "support.h"

#include <unistd.h>

static const char *vocabulary_of(const char *path, const char *options) {
    w2v_settings settings = settings_from("%s", options);
    w2v_corpus *corpus = read_corpus(path, &settings);
    assert_ok(w2v_corpus_save_vocab(corpus, "saved"));
    w2v_corpus_destroy(corpus);
    return read_text("saved");
}

TEST(a_bom_and_line_ends_are_not_part_of_words) {
    assert_string_equal(vocabulary_of(WRITE("c", "\xef\xbb\xbfoak elm\r\noak elm\r\n"), ""),
                        "elm 2\noak 2\n");
    assert_reads(WRITE("c", "\n\n  oak\telm \r\n\r\nash\rfir\fyew"), "", "oak|elm\nash\nfir|yew");
    WRITE("v", "\xef\xbb\xbfword\tcount\r\noak 7\r\n\r\nfir\t9\r\n");
    assert_string_equal(vocabulary_of("c", "vocab=v"), "fir 9\noak 7\n");
}

TEST(rare_words_vanish_and_their_lines_stay_apart) {
    WRITE("c", "x oak elm y\nz\nq oak\noak elm w");
    assert_reads("c", "min-count=2", "oak|elm\noak\noak|elm");
    assert_reads("c", "max-vocab=1", "oak\noak\noak");
}

TEST(words_mode_folds_and_splits) {
    WRITE("c", "Caf\xc3\x89, cafe\xcc\x81! STRA\xc3\x9f"
               "E well-known a--b _x_ it's 3.14\xe2\x80\x94\xe8\xaa\x9e\xc2\xa0z_\xc3\xa9\nEnd-");
    assert_reads(
        "c", "tokenize=letters",
        "caf\xc3\xa9|caf\xc3\xa9|strasse|well-known|a|b|x|it|s|3|14|\xe8\xaa\x9e|z_\xc3\xa9\nend");
    assert_reads("c", "tokenize=words", "café|café|straße|well-known|a|b|x|it's|3.14|語|z_é\nend");
    assert_reads(WRITE("c", "Don’t ﬁnd “_it_”, hy\u00adphen 1,000 a,b ΛΌΓΟΣ mi\u200cravam"),
                 "tokenize=words", "don't|find|it|hyphen|1,000|a|b|λόγος|mi\u200cravam");
    assert_contains(vocabulary_of(WRITE("c", "我的电脑很好"), "tokenize=words"), "\n电脑 1\n");
    assert_reads(WRITE("c", "私は学生です。สวัสดีครับ"), "tokenize=words", "私|は|学生|です|สวัสดี|ครับ");
    /* These lines are longer than a word may be, and their pieces must end between words. */
    assert_string_equal(vocabulary_of(write_repeated("c", "学生。", 150000), "tokenize=words"),
                        "学生 150000\n");
    assert_string_equal(vocabulary_of(write_repeated("c", "3.5 Été,", 150000), "tokenize=words"),
                        "3.5 150000\nété 150000\n");
}

TEST(a_separator_lets_items_hold_spaces) {
    assert_reads(WRITE("c", "whole milk, rye bread,,eggs \r\neggs"), "separator=,",
                 "whole milk|rye bread|eggs\neggs");
    WRITE("c", "\"milk\", \"Nuts, salted\" ,\"6\"\" pie\",5\" nail,\"Heroes\" (live),\"\"");
    assert_reads("c", "separator=,", "milk|Nuts, salted|6\" pie|5\" nail|\"Heroes\" (live)");
    assert_prints("milk,\"Nuts, salted\",6\" pie,5\" nail,\"\"\"Heroes\"\" (live)\"\n",
                  "w2v phrases c --separator , -o -");
    assert_reads(WRITE("c", "\"a,b\""), "separator=, plain-quotes=yes", "\"a|b\"");
    assert_reads(WRITE("c", "a b\tc\n"), "separator=tab", "a b|c");
    assert_fails(try_reading("c", "separator=ab"), W2V_ERROR_USAGE, "one ASCII character");
}

TEST(other_encodings_are_named_or_refused) {
    WRITE("latin", "caf\xe9 caf\xe9 oak oak oak\n");
    assert_fails(try_reading("latin", ""), W2V_ERROR_DATA, "'caf\\xE9' is not UTF-8");
    assert_fails(try_reading("latin", "tokenize=words"), W2V_ERROR_DATA, "--encoding");
    assert_reads("latin", "min-count=3", "oak|oak|oak");
    assert_reads("latin", "encoding=latin1 max-vocab=2", "caf\xc3\xa9|caf\xc3\xa9|oak|oak|oak");
    assert_reads("latin", "encoding=bytes", "caf\xe9|caf\xe9|oak|oak|oak");
    assert_fails(try_reading("latin", "encoding=ascii"), W2V_ERROR_DATA, "at byte 3");
    assert_fails(try_reading("latin", "encoding=klingon"), W2V_ERROR_USAGE, "unknown encoding");
    assert_fails(try_reading(WRITE("wide", "o\0a\0k\0"), ""), W2V_ERROR_DATA, "UTF-16");
    assert_fails(try_reading(WRITE("wide", "\xff\xfeo\0 \0k\0"), ""), W2V_ERROR_DATA,
                 "--encoding utf-16");
    assert_reads("wide", "encoding=utf-16", "o|k");
}

TEST(long_words_stay_whole_up_to_the_limit) {
    append_repeated(write_repeated("c", "\xe8\xaa\x9e", 40), " oak elm\n", 1);
    assert_int_equal(strlen(vocabulary_of("c", "")), strlen("elm 1\noak 1\n 1\n") + 120);
    assert_reads(
        WRITE("c", "abcdefgh abcdefghi abcdefghijklmnop abcdefghijklmnopq abcdefghijklmnopr"), "",
        "abcdefgh|abcdefghi|abcdefghijklmnop|abcdefghijklmnopq|abcdefghijklmnopr");
    assert_fails(try_reading(write_repeated("c", "0123456789", 110000), ""), W2V_ERROR_DATA,
                 "a word of more than");
}

TEST(compressed_files_read_as_plain_ones) {
    const char *const tools[] = {"gzip", "zstd", "xz", "bzip2"};
    write_repeated("c", "oak elm ash\n", 20000);
    for (size_t i = 0; i < W2V_COUNT(tools); i++) {
        assert_int_equal(shell("%s <c >one && cat one one >two && head -c -9 one >cut", tools[i]),
                         0);
        assert_string_equal(vocabulary_of("one", ""), "ash 20000\nelm 20000\noak 20000\n");
        assert_string_equal(vocabulary_of("two", ""), "ash 40000\nelm 40000\noak 40000\n");
        assert_fails(try_reading("cut", ""), W2V_ERROR_DATA, "cut short");
        assert_runs("{ cat one; head -c 512 /dev/zero; } >padded && { cat one; seq 20; } >more");
        assert_string_equal(vocabulary_of("padded", ""), "ash 20000\nelm 20000\noak 20000\n");
        assert_fails(try_reading("more", ""), W2V_ERROR_DATA, "damaged");
    }
    assert_int_equal(shell("gzip <c | head -c -8 >crc && printf 12345678 >>crc"), 0);
    assert_fails(try_reading("crc", ""), W2V_ERROR_DATA, "gzip data is damaged");
    assert_reads(WRITE("plain.gz", "BZh9 oak"), "", "BZh9|oak");
}

/* The parts end within words. Those from a pipe do not state their size, and the names in gzip's
 * headers straddle the ends of reads. */
TEST(frames_and_members_join_up_as_the_plain_text) {
    assert_runs("seq 600000 | paste -d ' ' - - - >c && split -b 300007 c part && "
                "for f in part*; do zstd -c $f >>sized; cat $f | zstd >>unsized; done");
    assert_runs("split -b 20011 c %0200d && gzip -c 000* >members", 0);
    const char *const files[] = {"sized", "unsized", "members"};
    uint64_t plain = hash_of("c", "threads=1");
    for (size_t i = 0; i < W2V_COUNT(files); i++)
        assert_true(hash_of(files[i], "threads=3") == plain);
    assert_runs("printf XXXXXXXX | dd of=sized bs=1 seek=$(($(wc -c <sized) - 99)) conv=notrunc");
    assert_fails(try_reading("sized", "threads=3"), W2V_ERROR_DATA, "zstd data is damaged");
}

static bool cut_the_file(const w2v_progress *progress, void *path) {
    return progress->event != W2V_EVENT_READING || truncate(path, 1200000) == 0;
}

TEST(a_file_that_is_cut_while_it_is_read_is_refused) {
    const char *path = write_repeated("c", "oak elm ash\n", 200000);
    w2v_settings settings = settings_from("threads=1");
    w2v_corpus *corpus;
    assert_fails(
        w2v_corpus_read(&path, 1, &settings, &(w2v_monitor){cut_the_file, (void *)path}, &corpus),
        W2V_ERROR_DATA, "c became shorter while it was read");
}

TEST(no_word_or_line_crosses_files) {
    assert_int_equal(
        shell(
            "mkdir -p shards/sub shards/.git empty && printf 'oak elm' >shards/a && : >shards/b && "
            "printf 'ash fir\\n' | gzip >shards/sub/c && echo no >shards/.git/d"),
        0);
    assert_reads("shards", "threads=1", "oak|elm\nash|fir");
    assert_reads("shards", "threads=3", "oak|elm\nash|fir");
    assert_fails(try_reading("empty", ""), W2V_ERROR_DATA, "holds no files");
    assert_fails(try_reading("absent", ""), W2V_ERROR_DATA, "No such file");
}

/* 20 MB, so that pieces end within lines, and among dropped words. */
TEST(any_thread_count_gives_the_stream_that_was_written) {
    constexpr int TOKENS = 3000000;
    unsigned short random[3] = {1, 2, 3};
    static uint32_t expected[TOKENS];
    size_t count = 0;
    uint32_t mark = W2V_LINE_START;
    FILE *file = fopen("c", "w");
    require(file, "cannot write");
    for (int i = 0; i < TOKENS; i++) {
        bool rare = nrand48(random) % 8 == 0 || (i > 1000000 && i < 1300000),
             ends = nrand48(random) % (i < 2000000 ? 9 : 900000) == 0;
        uint32_t word = (uint32_t)nrand48(random) % 5000;
        fprintf(file, "%c%05u%c", rare ? 'r' : 'w', rare ? (uint32_t)i : word, ends ? '\n' : ' ');
        if (!rare) expected[count++] = word | mark;
        mark = ends ? W2V_LINE_START : rare ? mark : 0;
    }
    fclose(file);
    for (int threads = 1; threads <= 3; threads++) {
        w2v_settings settings = settings_from(
            threads < 3 ? "min-count=2 threads=%d" : "vocab=saved threads=%d", threads);
        w2v_corpus *corpus = read_corpus("c", &settings);
        assert_int_equal(corpus->words_read, TOKENS);
        assert_int_equal(corpus->size, count);
        assert_memory_equal(corpus->occurrences, corpus->vocab.counts, 5000 * sizeof(uint64_t));
        for (size_t i = 0; i < count; i++) {
            uint32_t token = w2v_corpus_tokens(corpus)[i];
            uint32_t word = (uint32_t)strtol(
                w2v_vocab_word(&corpus->vocab, w2v_token_word(token)) + 1, nullptr, 10);
            require((word | (token & W2V_LINE_START)) == expected[i], "token %zu with %d threads",
                    i, threads);
        }
        assert_ok(w2v_corpus_save_vocab(corpus, "saved"));
        w2v_corpus_destroy(corpus);
    }
}

TEST(saved_counts_beyond_32_bits_survive) {
    WRITE("v", "</s> 1\nelm 3000000000\noak 5000000000\nash 5\n");
    assert_string_equal(vocabulary_of(WRITE("c", "oak elm ash\n"), "vocab=v"),
                        "oak 5000000000\nelm 3000000000\nash 5\n");
    WRITE("v", "oak 5\nelm five\n");
    assert_fails(try_reading("c", "vocab=v"), W2V_ERROR_DATA, "line 2");
    WRITE("v", "oak 5\noak 4\n");
    assert_fails(try_reading("c", "vocab=v"), W2V_ERROR_DATA, "twice");
}

TEST(an_empty_vocabulary_names_the_tokens_and_the_threshold) {
    assert_fails(try_reading(WRITE("c", "oak\nelm\n"), "min-count=5"), W2V_ERROR_DATA,
                 "2 tokens read, and no word reaches --min-count 5");
    assert_fails(try_reading(WRITE("c", ""), ""), W2V_ERROR_DATA, "0 tokens read");
}

RUN_TESTS(T(a_bom_and_line_ends_are_not_part_of_words),
          T(rare_words_vanish_and_their_lines_stay_apart), T(words_mode_folds_and_splits),
          T(a_separator_lets_items_hold_spaces), T(other_encodings_are_named_or_refused),
          T(long_words_stay_whole_up_to_the_limit), T(compressed_files_read_as_plain_ones),
          T(frames_and_members_join_up_as_the_plain_text),
          T(a_file_that_is_cut_while_it_is_read_is_refused), T(no_word_or_line_crosses_files),
          T(any_thread_count_gives_the_stream_that_was_written),
          T(saved_counts_beyond_32_bits_survive),
          T(an_empty_vocabulary_names_the_tokens_and_the_threshold))
