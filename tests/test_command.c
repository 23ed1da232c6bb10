/* The program, as a shell runs it. `w2v` is on the PATH, and W2V_SOURCE names the source tree. */
#include "kernels/backend.h"
#include "support.h"

#include "kernels/cuda/select.h"

#include <unistd.h>

#define TRAIN "w2v train -q --min-count 1 --dim 8 "

static json_t *read_json(const char *path) {
    json_t *document = json_load_file(path, 0, nullptr);
    require(document, "not JSON: %s", read_text(path));
    return document;
}

static double number_at(const char *path, const char *object, const char *key) {
    json_t *document = read_json(path);
    json_t *value = json_object_get(object ? json_object_get(document, object) : document, key);
    require(json_is_number(value), "no number '%s' in %s", key, read_text(path));
    double number = json_number_value(value);
    json_decref(document);
    return number;
}

TEST(a_toy_corpus_answers_queries) {
    WRITE("c", "cat sat mat\ndog sat rug\ncat chased dog\n");
    assert_runs(
        "w2v train c --dim 8 --window 2 --min-count 1 --epochs 100 -o toy.safetensors -o toy.txt");
    assert_contains(read_text("err"), "epoch 100/100  loss 0.");
    assert_string_equal(read_text("out"), "");
    assert_runs("w2v similarity toy.txt cat dog | grep -Ex -- '-?[01]\\.[0-9]{6}'");
    assert_runs("w2v nearest toy.safetensors cat -k 2 | grep -cP '^[a-z]+\\t-?[01]\\.\\d{6}$'");
    assert_string_equal(read_text("out"), "2\n");
    assert_runs("w2v analogy toy.txt cat mat dog --json | grep -c '\"score\"'");
    assert_string_equal(read_text("out"), "3\n");
    assert_runs("printf 'cat dog 9\\ncat mat 1\\ncat oak 2\\n' | w2v eval toy.txt - | cut -f 3,5-");
    assert_string_equal(read_text("out"),
                        "spearman\tcoverage\t0.6667\t2/3\npearson\tcoverage\t0.6667\t2/3\n");
    assert_exits(1, "'cta' is not in the vocabulary; did you mean 'cat'",
                 "w2v nearest toy.txt cta");
}

TEST(the_report_has_the_documented_fields) {
    write_repeated("c", "oak elm ash\n", 50);
    assert_runs(TRAIN "c -o r.bin --epochs 3 --report report.json --json");
    assert_string_equal(read_text("err"), "");
    assert_near(number_at("out", nullptr, "tokens"), 150, 0);
    assert_near(number_at("report.json", nullptr, "vocabulary"), 3, 0);
    assert_near(number_at("report.json", "settings", "lr"), 0.05, 0);
    assert_true(number_at("report.json", "seconds", "total") >=
                number_at("report.json", "seconds", "train"));
    assert_true(number_at("report.json", nullptr, "words_per_second") > 0);
    assert_true(number_at("report.json", nullptr, "peak_memory_bytes") > 1e6);
    json_t *report = read_json("report.json");
    assert_int_equal(json_array_size(json_object_get(report, "loss")), 3);
    json_decref(report);
}

TEST(files_pipes_and_archives_give_the_same_vectors) {
    WRITE("a", "oak elm");
    WRITE("b", "ash fir\n");
    assert_runs(TRAIN "a b --deterministic --epochs 3 -o files.bin --threads 2");
    assert_runs("printf 'oak elm\\nash fir\\n' | " TRAIN
                "- --deterministic --epochs 3 -o pipe.bin --threads 1");
    assert_runs("printf 'oak elm\\nash fir\\n' | gzip | " TRAIN
                "- --deterministic --epochs 3 -o gzip.bin");
    assert_runs(
        "cmp files.bin pipe.bin && cmp files.bin gzip.bin && w2v vocab a b --min-count 1 -o -");
    assert_string_equal(read_text("out"), "ash 1\nelm 1\nfir 1\noak 1\n");
}

TEST(mistakes_get_a_suggestion_or_the_range) {
    assert_exits(2, "did you mean 'train'?", "w2v trian");
    assert_exits(2, "did you mean '--window'?", "w2v train c -o m.bin --widnow 3");
    assert_exits(2, "did you mean '--output'?", "w2v train c -output m.bin");
    assert_exits(2, "did you mean 'tiles'?", "w2v train c -o m.bin --batching tile");
    assert_exits(2, "did you mean '.bin'?", "w2v train c -o m.bni");
    assert_exits(2, "did you mean 'cuda'?", "w2v train c -o m.bin --device gpu");
    assert_exits(2, "from 1 to 1024", "w2v train c -o m.bin --dim 0");
    assert_exits(2, "--dim needs a value", "w2v train c -o m.bin --dim");
    assert_exits(2, "-o FILE", "w2v train c");
    assert_exits(2, "usage: w2v similarity", "w2v similarity m.bin oak");
}

TEST(flags_override_a_config_file) {
    write_repeated("c", "oak;elm;ash\n", 50);
    WRITE("job.ini", "\xef\xbb\xbf# a job\r\n[train]\r\n  Dim = 12 # small\r\n  "
                     "min_count=1\r\nepochs: 2\r\nseparator = \";\"\r\noutput = unused.bin\r\n");
    assert_runs("w2v train c --epochs 4 --config job.ini -o config.bin --json");
    assert_near(number_at("out", "settings", "dim"), 12, 0);
    assert_near(number_at("out", "settings", "epochs"), 4, 0);
    assert_near(number_at("out", nullptr, "vocabulary"), 3, 0);
    assert_int_not_equal(access("unused.bin", F_OK), 0);
    assert_exits(2, "bad.ini, line 3: unknown key 'epoch'; did you mean 'epochs'?",
                 "w2v train c --config %s", WRITE("bad.ini", "dim=3\n\nepoch=2\n"));
    assert_exits(2, "line 1: expected `key = value`", "w2v train c --config %s",
                 WRITE("bad.ini", "dim 3"));
}

TEST(word2vec_flags_keep_their_defaults_and_files) {
    write_repeated("c", "oak oak elm caf\xe9\n", 50);
    assert_runs("w2v -train c -output classic -size 2 -size 9 -save-vocab words -debug 0 "
                "-batch-size 7 --json");
    assert_contains(read_text("out"), "\"model\": \"cbow\"");
    assert_near(number_at("out", "settings", "lr"), 0.05 * sqrt((6 + 4 * 0.8 + 2 * 0.6) / 4), 1e-6);
    assert_string_equal(read_text("words"), "</s> 50\noak 100\ncaf\xe9 50\nelm 50\n");
    assert_runs("sed -n 2p classic | grep -Ex '</s>( -?[0-9]\\.[0-9]{6}){2} '");
    assert_runs("w2v -train c -output classic -read-vocab words -min-count 60 -cbow 0 -hs 1 "
                "-negative 0 -sample 0 -binary 1 --json");
    assert_contains(read_text("out"), "\"loss\": \"hs\"");
    assert_near(number_at("out", "settings", "lr"), 0.025, 0);
    assert_runs("test $(wc -c <classic) = $((6 + 5 + 4 + 2 * 401))");
    assert_runs("for i in 1 2; do w2v -train c -output classes -classes 2 -hs 1 || exit; done; "
                "LC_ALL=C grep -acx '[^ ]* [01]' classes");
    assert_string_equal(read_text("out"), "4\n");
    assert_runs("w2v -train c -save-vocab counted && cmp counted words");
    assert_exits(2, "did you mean '-size'?", "w2v -train c -output classic -szie 3");
    assert_exits(2, "nothing to train", "w2v -train c -output classic -negative 0");
}

TEST(predict_names_what_it_prints) {
    write_repeated("c", "oak elm ash\n", 50);
    assert_runs(TRAIN "c -o p.safetensors -o p.bin && w2v predict p.safetensors oak --json");
    assert_contains(read_text("out"), "\"score\"");
    assert_contains(read_text("err"), "sigmoid scores");
    assert_runs(TRAIN "c --loss hs -o p.safetensors && w2v predict p.safetensors oak --json");
    assert_contains(read_text("out"), "\"probability\"");
    assert_exits(1, "no output weights", "w2v predict p.bin oak");
    assert_runs("w2v cluster p.bin -k 3 | cut -f 2 | sort | tr -d '\\n'");
    assert_string_equal(read_text("out"), "012");
}

TEST(the_shipped_configs_train) {
    write_repeated("c", "oak, elm, ash, fir\n", 5000);
    assert_runs("for f in \"$W2V_SOURCE\"/configs/*.ini; do w2v train c --config \"$f\" -o "
                "m.safetensors || exit; done");
}

TEST(the_default_thread_count_follows_the_environment) {
    assert_runs("OMP_NUM_THREADS=7,2 w2v devices | grep '7 threads'");
    assert_runs("env -u OMP_NUM_THREADS SLURM_CPUS_PER_TASK=1 w2v devices | grep '1 thread'");
}

TEST(the_reference_page_is_current) {
    assert_runs("w2v help --markdown | diff - \"$W2V_SOURCE/docs/reference.md\" >&2");
}

TEST(an_output_destroys_no_other_kind_of_file) {
    assert_runs(
        "mkdir shards && echo oak elm >shards/1.txt && printf '1 2\\n2 3\\n3 1\\n' >edges.txt && "
        "printf '7 3\\n1 2 3 4 5 6\\n4 5\\n' >walks.txt");
    assert_exits(1, "is not a vector file", TRAIN "-o shards/1.txt edges.txt");
    assert_exits(1, "is not a vector file", TRAIN "-o edges.txt shards/1.txt");
    assert_exits(1, "is not a vector file", TRAIN "-o walks.txt shards/1.txt");
    assert_exits(1, "is not a vocabulary file", "w2v vocab -o edges.txt shards/1.txt");
    assert_exits(1, "is not a report", TRAIN "edges.txt -o m.bin --report shards/1.txt");
    assert_exits(1, "is an input", TRAIN "shards/1.txt -o shards/../shards/1.txt");
    assert_exits(1, "in the corpus folder", TRAIN "shards -o shards/m.bin");
    assert_exits(1, "No such file or directory", TRAIN "shards -o absent/m.bin");
    assert_string_equal(read_text("shards/1.txt"), "oak elm\n");
    assert_runs(TRAIN "shards -o twice.txt && " TRAIN "shards -o twice.txt && " TRAIN
                      "shards -o edges.txt --force");
}

TEST(a_failed_write_leaves_the_old_model) {
    write_topics("c", 100, false);
    assert_runs("mkdir full && " TRAIN "c -o full/m.bin && cp full/m.bin before");
    assert_exits(1, "cannot write full/m.bin: File too large",
                 "ulimit -f 1; " TRAIN "c --dim 100 -o full/m.bin");
    assert_runs("cmp before full/m.bin && ls -A full");
    assert_string_equal(read_text("out"), "m.bin\n");
    assert_exits(1, "No space left on device", TRAIN "c -o /dev/full -o second.bin");
    assert_runs("w2v nearest second.bin a1");
    assert_exits(1, "standard output: No space left", "w2v nearest before a1 >/dev/full");
}

TEST(divergence_is_exit_4_and_writes_nothing) {
    write_repeated("c", "oak elm ash\n", 500);
    assert_exits(4, "diverged at a learning rate of 1e+30", TRAIN "c --lr 1e30 -o diverged.bin");
    assert_int_not_equal(access("diverged.bin", F_OK), 0);
}

TEST(cuda_never_falls_back) {
    const char *reason = !w2v_backend_cuda.create ? "built without CUDA"
                         : w2v_gpu_has_driver()   ? "the job is too small to gain from a GPU"
                                                  : "has no NVIDIA GPU";
    write_repeated("c", "oak elm ash\n", 50);
    assert_exits(3, "cannot use --device cuda",
                 "CUDA_VISIBLE_DEVICES= W2V_SHIM_DEVICES=0 " TRAIN "c --device cuda -o g.bin");
    assert_exits(3, "cannot use --device cuda:99", TRAIN "c --device cuda:99 -o g.bin");
    assert_runs("w2v train c -o g.bin");
    assert_contains(read_text("err"), reason);
}

TEST(a_faulty_or_full_gpu_is_exit_3) {
    assert_runs("w2v devices");
    if (!strstr(read_text("out"), "shim")) skip();
    assert_contains(read_text("out"), "self-check passed");
    write_repeated("c", "oak elm ash\n", 50);
    assert_exits(3, "failed its self-check", "W2V_SHIM_FAULT=1 " TRAIN "c --device cuda -o g.bin");
    assert_exits(3, "failed its self-check", "W2V_SHIM_FAULT=1 w2v devices");
    assert_exits(3, "GB free and the job needs",
                 "W2V_SHIM_MEMORY=100 " TRAIN "c --device cuda -o g.bin");
}

RUN_TESTS(T(word2vec_flags_keep_their_defaults_and_files), T(predict_names_what_it_prints),
          T(a_toy_corpus_answers_queries), T(the_report_has_the_documented_fields),
          T(files_pipes_and_archives_give_the_same_vectors),
          T(mistakes_get_a_suggestion_or_the_range), T(flags_override_a_config_file),
          T(the_shipped_configs_train), T(the_default_thread_count_follows_the_environment),
          T(the_reference_page_is_current), T(an_output_destroys_no_other_kind_of_file),
          T(a_failed_write_leaves_the_old_model), T(divergence_is_exit_4_and_writes_nothing),
          T(cuda_never_falls_back), T(a_faulty_or_full_gpu_is_exit_3))
