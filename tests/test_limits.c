/* docs/limits.md, row by row: what passes a limit is refused by name, however much more follows. */
#include "support.h"

#define TRAIN "w2v train c -q --min-count 1 --device cpu -o m.bin "
#define ENDLESS(byte) "tr '\\0' " byte " </dev/zero"

TEST(options_have_their_ranges) {
    write_repeated("c", "oak elm ash\n", 10);
    WRITE("v", "a 1 0\nb 0 1\n");
    assert_runs(TRAIN "--dim 1024 --window 500 --negative 1000 --epochs 1");
    assert_exits(2, "from 1 to 1024", TRAIN "--dim 1025");
    assert_exits(2, "from 1 to 2147483647", TRAIN "--window 1,2147483648");
    assert_exits(2, "from 0 to 1000,", TRAIN "--negative 1001");
    assert_exits(2, "pass --loss hs", TRAIN "--negative 0");
    assert_runs(TRAIN "--negative 0 --loss hs");
    assert_exits(2, "from 1 to 1000000,", TRAIN "--epochs 1000001");
    assert_exits(2, "from 1 to 1073741824", TRAIN "--max-vocab 1073741825");
    assert_exits(2, "from 1 to 64", TRAIN "--subwords 3,65");
    assert_exits(2, "from 1 to 1073741824", TRAIN "--subwords 3,6 --buckets 1073741825");
    assert_exits(2, "up to 64 GPUs", TRAIN "--device cuda:$(seq -s , 0 64)");
    assert_exits(2, "up to 16 times", TRAIN "$(seq -f '-o %%g.bin' 16)");
    assert_exits(2, "from 1 to 4096", "w2v svd v --rank 4097 -o m.bin");
    assert_exits(2, "from 1 to 4096", "w2v autoencode v --code 4097 -o m.bin");
    assert_runs("printf 'dim = %%0192d\\n' 2 >ini && " TRAIN "--config ini");
    assert_exits(2, "longer than 198 bytes",
                 "printf 'dim = %%0193d\\n' 2 >ini && " TRAIN "--config ini");
}

TEST(tables_and_graphs_have_their_limits) {
    assert_exits(1, "line 3: the record is longer than 256 MB",
                 "{ printf 'id,text\\n1,a\\n2,\"'; yes; } | w2v vocab - -o -");
    assert_exits(1, "no header in its first 64 KB",
                 ENDLESS("a") " | w2v vocab - --field text -o -");
    assert_exits(1, "line 1: a weight must be", "echo a b 1e31 | w2v walk - -o -");
    assert_runs("echo a b | w2v walk - --walks 1 --walk-length 10000 --p 1e4 --q 1e-4 -o walks");
    assert_exits(2, "from 2 to 10000", "echo a b | w2v walk - --walk-length 10001 -o -");
    assert_exits(2, "from 0.0001 to 10000", "echo a b | w2v walk - --q 0 -o -");
}

TEST(a_corpus_has_its_limits) {
    assert_exits(1, "a word of more than 1048575 bytes", ENDLESS("a") " | w2v vocab - -o -");
    assert_runs("seq 501 | xargs >c && " TRAIN "--window line --dim 1 --epochs 1");
    assert_runs(TRAIN "--window 1,1000 --dim 1 --epochs 1");
    assert_exits(1, "up to 501 words", "seq 502 | xargs >c && " TRAIN "--window 1,501");
    assert_exits(1, "up to 501 words", "seq 502 | xargs >c && " TRAIN "--window line");

    /* Counts that grow as Fibonacci's numbers put each word one deeper than the next. */
    FILE *counts = fopen("counts", "w");
    require(counts, "cannot write the counts");
    for (unsigned long long word = 1, count = 1, next = 2; word <= 65;
         word++, next += count, count = next - count)
        fprintf(counts, "%llu %llu\n", word, count);
    assert_int_equal(fclose(counts), 0);
    assert_runs(TRAIN "--vocab counts --loss hs --sample 0 --max-vocab 64");
    assert_exits(1, "over 63 deep", TRAIN "--vocab counts --loss hs --sample 0");
}

TEST(a_vector_file_has_its_limits) {
    assert_runs("{ printf oak; yes ' 0.5' | head -n 65536 | tr -d '\\n'; } >v && w2v info v");
    assert_exits(1, "1 to 65536", "echo ' 0.5' >>v && w2v info v");
    assert_exits(1, "up to 1073741824", "{ echo 1073741825 2; yes 'oak 0.5 0.5'; } | w2v info -");
    assert_runs("{ echo 1073741825 2; yes 'oak 0.5 0.5'; } | w2v convert - --limit 5 -o -");
    assert_exits(1, "line 2: longer than 64 MB",
                 "{ echo oak 0.5; " ENDLESS("a") "; } | w2v info -");
    assert_exits(1, "row 2 is longer than 1 MB",
                 "{ printf '2 1\\noak \\0\\0\\0\\0'; " ENDLESS("a") "; } | w2v info -");
    assert_exits(1, "more than 100 MB",
                 "{ printf '\\1\\341\\365\\5\\0\\0\\0\\0{'; yes; } | w2v info -");
    WRITE("v.words.txt", "oak\n");
    assert_exits(1, "longer than 4096 bytes",
                 "{ printf '\\223NUMPY\\1\\0\\0\\20'; seq 2000; } >v.npy && w2v info v.npy");
}

TEST(a_matrix_and_its_uses_have_their_limits) {
    const char *const matrix = "%%MatrixMarket matrix coordinate real general\n";
    assert_exits(1, "up to 2^30", "{ echo '%s1073741825 1 1'; yes 1 1 1; } | w2v info -", matrix);
    assert_exits(1, "at most 16 rows", "{ echo '%s1000000000 1 1'; yes 1 1 1; } | w2v info -",
                 matrix);
    assert_exits(1, "up to 65536", "echo '%s1 65537 0' | w2v convert - -o m.bin", matrix);
    assert_exits(1, "up to 23000 dimensions",
                 "echo '%s1 23001 0' >m && echo 1 1 >p && w2v align m m --pairs p -o m.bin",
                 matrix);
    assert_exits(1, "3 to 10000 words",
                 "seq 10001 >q && sed 's/$/ 0.5/' q >v && w2v plot v --words q -o map.svg");
}

RUN_TESTS(T(tables_and_graphs_have_their_limits), T(options_have_their_ranges),
          T(a_corpus_has_its_limits), T(a_vector_file_has_its_limits),
          T(a_matrix_and_its_uses_have_their_limits))
