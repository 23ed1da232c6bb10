/* Corpora that are records: JSON Lines, CSV, Arrow streams and event logs; and their mean vectors.
 */
#include "support.h"

#include "source/arrow_abi.h"

#define assert_refused(path, options, text)                                                        \
    assert_fails(try_reading(path, options), W2V_ERROR_DATA, text)

TEST(json_lines_give_their_field) {
    WRITE("c", "\xef\xbb\xbf\r\n{\"id\":NaN,\"Text\":\"caf\\u00e9 open\\nthe cat\"}\r\n\r\n"
               "{\"meta\":{\"Text\":\"no\"},\"Text\":null}\n{\"Text\": [\"a b\", "
               "12345678901234567890123 , null]}");
    assert_reads("c", "", "café|open\nthe|cat\na b|12345678901234567890123");
    assert_reads(WRITE("c", "[\"a\",\"b\"]\n\"c d\"\nnull\n"), "", "a|b\nc|d");
    assert_reads(WRITE("c", "[\"Hello\" she said]\n{so} it goes\n"), "",
                 "[\"Hello\"|she|said]\n{so}|it|goes");
    assert_refused(WRITE("c", "{\"id\":1,\"body\":\"a\"}\n"), "",
                   "line 1: no field is named 'text'; for --field choose among 'id', 'body'");
    assert_reads("c", "field=body", "a");
    assert_refused(WRITE("c", "{\"text\":\"a\"}\n\n{\"id\":2}\n"), "",
                   "c, line 3: no field is named 'text'; it has: id");
    const char *const malformed[] = {"{\"text\":\"a",
                                     "{\"text\":\"a\"",
                                     "{\"text\":\"a\"}{\"text\":\"b\"}",
                                     "oak",
                                     "{\"text\":{}}",
                                     "{\"text\":[[1]]}",
                                     "7"};
    for (size_t i = 0; i < W2V_COUNT(malformed); i++) {
        append_repeated(write_repeated("c", "{\"text\":\"a\"}\n", 70000), malformed[i], 1);
        assert_refused("c", "threads=2", "c, line 70001: ");
    }
    assert_refused(WRITE("c", "[{\"text\":\"a\"}]"), "", "jq -c");
    assert_refused(WRITE("c", "[\n  {\"text\":\"a\"}\n]"), "", "as each line must be");
}

TEST(tables_read_alike_however_they_were_saved) {
    const char *const files[] = {
        "id,text\n1,\"a, \"\"b\"\"\nc\"\n2,\n3,5\" nail",
        "\xef\xbb\xbfMy table\r\n\r\nID;Text\r\n1;\"a, \"\"b\"\"\r\nc\"\r\n;\r\n3;5\" nail\r\n",
        "\tTEXT\tid\r0\t\"a, \"\"b\"\"\rc\"\t1\r1\t5\" nail\t2\r",
        "sep=,\n\"text\"\n\"a, \"\"b\"\"\"\nc\n\"5\"\" nail\"\n"};
    for (size_t i = 0; i < W2V_COUNT(files); i++)
        assert_reads(write_repeated("c.CSV", files[i], 1), "", "a,|\"b\"\nc\n5\"|nail");
    assert_reads(WRITE("c", "id,text\n1,a b\n"), "", "a|b");
    assert_reads(WRITE("c", "Review,\nid,review\n1,a b\n"), "field=review", "a|b");
    assert_reads(WRITE("c.csv", "a,kind\nb,text\n"), "", "a,kind\nb,text");
    assert_reads(WRITE("c", "[1,2]\n[3]\n"), "", "1|2\n3");
    assert_reads(WRITE("c", "text\na b\n"), "", "text\na|b");
    assert_reads(WRITE("c", "id,items\n1,\"a b,c\"\n"), "field=items separator=,", "a b|c");
    assert_refused(WRITE("c.csv", "id,text\n1,\"a\nb\"\n2,c,d\n"), "",
                   "line 4: it has 3 fields, and the table has 2");
    assert_refused(WRITE("c.csv", "id,text\n1,a\n2\n"), "",
                   "line 3: it ends before the field 'text'");
    assert_refused(WRITE("c.csv", "id,text\n1,\"a\n2,b\n"), "",
                   "line 2: a field starts with a quote");
    assert_refused(WRITE("c.tsv", "id\ttext\n1\t\"Hi,\" I said\n"), "", "--plain-quotes");
    assert_reads("c.tsv", "plain-quotes=yes", "\"Hi,\"|I|said");
    assert_refused(WRITE("c", "A title\nid;body\n1;a\n"), "field=txt", "choose among 'id', 'body'");
    assert_refused(WRITE("c", "Body,BODY\na,b\n"), "field=body", "more than one");
}

/* Pieces end within quoted line ends, and one record spans several. */
TEST(large_tables_give_the_stream_of_the_plain_text) {
    assert_runs(
        "{ seq 300000 | paste -d ' ' - - -; seq 400000 | xargs -s 2000000; } >c && mkdir shards && "
        "{ echo n,text; sed 's/.*/0,\"&\\n\"/' c; } | gzip >c.csv.gz && sed "
        "'s/.*/{\"text\":\"&\"}/' c >c.jsonl && "
        "split -n l/3 c.jsonl shards/ && : >shards/_SUCCESS");
    uint64_t plain = hash_of("c", "threads=1");
    const char *const forms[] = {"c.csv.gz", "c.jsonl", "shards"};
    for (size_t i = 0; i < W2V_COUNT(forms); i++)
        assert_true(hash_of(forms[i], "threads=3") == plain);
}

TEST(other_files_are_named_for_what_they_are) {
    assert_refused(WRITE("c", "PK\3\4\0"), "", "zip archive");
    assert_refused(WRITE("c", "ARROW1\0\0"), "", "Arrow or Feather");
    assert_refused(WRITE("c", "a b c\0d e f"), "", "no kind that w2v knows");
    assert_exits(1, "Python pickle; if gensim", "w2v nearest %s a",
                 WRITE("v", "\x80\x04\x95\0\0\0"));
    assert_exits(1, "Parquet file", "w2v nearest %s a", WRITE("v", "PAR1\x15\0\0\0"));
    assert_exits(1, "not piped", "cat v | w2v vocab - -o -");
    assert_exits(0, "--group and --item", "w2v vocab %s --min-count 1 -o -",
                 WRITE("c", "order,product\n1,a\n1,b\n"));
    assert_exits(0, "--graph", "w2v vocab %s --min-count 1 -o -",
                 WRITE("c", "# edges\n1 2\n2 3\n3 1\n"));
    assert_exits(1, "pass --tokenize words", "w2v vocab %s -o -",
                 WRITE("c", "我的电脑很好，我每天都用它来工作和学习。"));
    assert_runs("w2v vocab %s --min-count 1 -o -", WRITE("c", "a b, c\nd e f g\nh, i, j\n"));
    assert_null(strstr(read_text("err"), "looks like"));
}

/* ---- An Arrow stream of one batch: "skip", "a b", null, "c", from the second on. ---- */

static void release_schema(struct ArrowSchema *schema) { schema->release = nullptr; }
static void release_array(struct ArrowArray *array) { array->release = nullptr; }
static void release_stream(struct ArrowArrayStream *stream) { stream->release = nullptr; }

static int get_schema(struct ArrowArrayStream *, struct ArrowSchema *out) {
    static struct ArrowSchema column = {"u", "body"}, *columns[] = {&column};
    *out = (struct ArrowSchema){"+s", .n_children = 1, columns, .release = release_schema};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    static const int32_t ends[] = {0, 4, 7, 7, 8};
    static const void *buffers[] = {"\x0b", ends, "skipa bc"};
    static struct ArrowArray column = {4, 1, 0, 3, .buffers = buffers}, *columns[] = {&column};
    *out = (struct ArrowArray){3,
                               0,
                               1,
                               .n_children = 1,
                               .children = columns,
                               .release = stream->private_data ? nullptr : release_array};
    stream->private_data = stream;
    return 0;
}

TEST(an_arrow_stream_is_a_source) {
    struct ArrowArrayStream stream = {get_schema, get_next, nullptr, release_stream};
    w2v_settings settings = settings_from("threads=2");
    w2v_corpus *corpus;
    assert_fails(w2v_corpus_create(&(w2v_source){.table = &stream}, &settings, nullptr, &corpus),
                 W2V_ERROR_DATA, "choose among 'body'");
    settings.field = "body";
    assert_ok(w2v_corpus_create(&(w2v_source){.table = &stream}, &settings, nullptr, &corpus));
    assert_string_equal(spell(corpus), "a|b\nc");
    w2v_corpus_destroy(corpus);
}

/* ---- Events ---- */

#define EVENTS "group=user item=item"

TEST(the_rows_of_a_group_make_a_line) {
    WRITE("c", "User,Item,n\nz,\"Nuts, "
               "salted\",10\ny,tea,1\n,lost,1\nNA,lost,1\nz,jam,9\ny,,1\nz,egg,9\n");
    assert_reads("c", EVENTS, "Nuts, salted|jam|egg\ntea");
    assert_reads("c", EVENTS " order=n", "jam|egg|Nuts, salted\ntea");
    assert_reads(WRITE("c", "{\"item\":7,\"user\":1}\n{\"user\":1,\"item\":\"x\"}\n"), EVENTS,
                 "7|x");
    assert_reads(WRITE("c", "user,item\n#US1,a\n#N/A,b\n"), EVENTS, "a");
    assert_fails(try_reading("c", "group=user"), W2V_ERROR_USAGE, "both --group and --item");
}

static const char *write_times(const char *a, const char *b, const char *c) {
    char text[300];
    snprintf(text, sizeof text, "user;item;time\n1;c;%s\n1;a;%s\n1;b;%s\n", c, a, b);
    return write_repeated("c", text, 1);
}

TEST(times_sort_as_people_mean_them) {
    const char *const rising[][3] = {
        {"-1", "9,5", "1e1"},
        {"1700000000000000001", "1700000000000000002", "1700000000000000003"},
        {"2024-02-28", "2024-02-29 9:05", "2024-02-29T10:00:00.5Z"},
        {"2024-01-01T12:00+05:30", "2024-01-01 07:00:00 UTC", "2024-01-01T03:00:00-0500"},
        {"2/1/2024", "13/1/2024", "1/2/2024"},
        {"1/2/24 12:30 AM", "1/2/24 1:00 pm", "1/13/24"},
        {"12/1/2010", "12/2/2010", "12/10/2010"},
        {"31.12.2023", "2.1.2024", "1.2.2024 8:00"},
        {"9-Dec-99", "Jan 2, 2000", "Wed Oct 10 20:19:24 +0000 2018"},
        {"9:00", "10:00", "23:59:59"}};
    for (size_t i = 0; i < W2V_COUNT(rising); i++)
        assert_reads(write_times(rising[i][0], rising[i][1], rising[i][2]), EVENTS " order=time",
                     "a|b|c");
    assert_refused(write_times("1/2/2024", "2/1/2024", "3/3/2024"), EVENTS " order=time",
                   "ambiguous");
    assert_refused(write_times("13/2/2024", "2/13/2024", "3/3/2024"), EVENTS " order=time",
                   "line 4: some dates");
    assert_refused(write_times("1", "2", "Dec 30 23:00:00"), EVENTS " order=time",
                   "line 2: --order takes");
    assert_refused(write_times("1", "2", "24-12-31"), EVENTS " order=time",
                   "line 2: --order takes");
    assert_refused(write_times("5", "soon", "7"), EVENTS " order=time", "line 4: --order takes");
    assert_refused(write_times("5", "", "7"), EVENTS " order=time",
                   "line 4: the event has no value");
    assert_refused(write_times("5", "6", "2024-01-01"), EVENTS " order=time",
                   "both numbers and times");
}

TEST(events_are_grouped_alike_within_a_small_budget) {
    assert_runs("{ echo user,item,n; seq 200000 | awk '{ print $1 %% 5003 \",\" $1 %% 997 \",\" "
                "(-$1) }'; } >c");
    assert_true(hash_of("c", EVENTS " order=n memory=1M threads=3") ==
                hash_of("c", EVENTS " order=n threads=1"));
}

TEST(ranks_and_a_resumed_run_read_every_record_once) {
    need_mpi();
    assert_runs("seq 90000 | awk '{ print \"{\\\"user\\\":\" $1 %% 700 \",\\\"text\\\":\\\"a\" $1 "
                "%% 7 \" b\\\"}\" }' >c.jsonl");
    const char *const sources[] = {"c.jsonl", "c.jsonl --group user --item text"};
    for (size_t i = 0; i < W2V_COUNT(sources); i++) {
        assert_runs("w2v vocab %s -o alone && w2v train %s --dim 2 --epochs 1 -o /dev/null "
                    "--save-vocab resumed "
                    "--checkpoint k%zu.safetensors --checkpoint-every 0.001 && cmp alone resumed",
                    sources[i], sources[i], i);
        assert_runs(MPIRUN "-n 3 w2v train %s --dim 2 --epochs 1 --device cpu -o /dev/null "
                           "--save-vocab shared && cmp alone shared",
                    sources[i]);
    }
}

/* The first fault lies near the end of a piece, and the next piece starts with another. */
TEST(the_first_of_many_faults_is_named) {
    assert_runs("{ echo id,text; yes 1,a | head -n 130000; yes 2 | head -n 900000; } >c.csv");
    for (int attempt = 0; attempt < 5; attempt++)
        assert_exits(1, "line 130002:", "w2v vocab c.csv --threads 4 -o -");
}

/* ---- Means ---- */

TEST(each_line_or_record_gets_its_mean) {
    const char *const floats = "tail -c +129 m.npy | od -An -v -f | xargs";
    WRITE("v", "2 2\na 1 0\nb 4 3\n");
    assert_prints("rows\t4\ndim\t2\nwithout_known_words\t2\n", "w2v embed v %s -o m.npy",
                  WRITE("c", "a a b x\r\n\r\nx\rb"));
    assert_prints("2 1 0 0 0 0 4 3\n", "%s", floats);
    WRITE("c", "{\"text\":\"A!\\nB\"}\n{\"text\":null}\n{\"text\":[\"b\"]}\n");
    assert_prints("2.5 1.5 0 0 4 3\n", "w2v embed v c --tokenize words -o m.npy >log && %s",
                  floats);
    assert_prints("300000\n", "yes 'a b' | head -n 300000 | w2v embed v - --memory 1M -o - | tail "
                              "-c +129 | od -An -v -f -w8 | grep -c '2.5 *1.5'");
    assert_exits(1, "is not a matrix of mean vectors",
                 "w2v convert v -o v.npy && w2v embed v c -o v.npy");
}

RUN_TESTS(T(json_lines_give_their_field), T(tables_read_alike_however_they_were_saved),
          T(large_tables_give_the_stream_of_the_plain_text),
          T(other_files_are_named_for_what_they_are), T(an_arrow_stream_is_a_source),
          T(the_rows_of_a_group_make_a_line), T(times_sort_as_people_mean_them),
          T(events_are_grouped_alike_within_a_small_budget),
          T(ranks_and_a_resumed_run_read_every_record_once), T(the_first_of_many_faults_is_named),
          T(each_line_or_record_gets_its_mean))
