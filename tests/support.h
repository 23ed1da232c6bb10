/* What the test programs share. Each runs in a scratch folder of its own. */
#ifndef W2V_TESTS_SUPPORT_H
#define W2V_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>

#include "base/settings.h"
#include "train/feed.h"
#include "train/planner.h"
#include "train/terms.h"

#define TEST(name) static void name(void **)
#define RUN_TESTS(...)                                                                             \
    int main(int argc, char **argv) {                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        if (argc > 1) cmocka_set_test_filter(argv[1]); /* a pattern such as "cuda_*" */            \
        return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);          \
    }
#define T cmocka_unit_test

/* cmocka leaves a failed test by longjmp, which its header does not say. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        w2v_status status_ = (call);                                                               \
        require(status_.code == W2V_OK, "%s", status_.message);                                    \
    } while (0)

#define assert_fails(call, wanted, text)                                                           \
    do {                                                                                           \
        w2v_status status_ = (call);                                                               \
        require(status_.code == (wanted), "code %d: %s", status_.code, status_.message);           \
        assert_contains(status_.message, text);                                                    \
    } while (0)

#define assert_contains(text, part) require(strstr(text, part), "no '%s' in: %s", part, text)
#define assert_near(value, wanted, tolerance)                                                      \
    require(fabs((double)(value) - (wanted)) <= (tolerance), "%.7g is not %.7g", (double)(value),  \
            (double)(wanted))

int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

/* Returns `path`. */
const char *write_bytes(const char *path, const void *data, size_t size);
#define WRITE(path, literal) write_bytes(path, literal, sizeof(literal) - 1)
const char *write_repeated(const char *path, const char *text, int times);
void append_repeated(const char *path, const char *text, int times);

/* Two topics of 20 words, a0.. and b0.., in lines of 10. With `runs`, some lines repeat a token. */
const char *write_topics(const char *path, int lines, bool runs);

/* The share of each topic word's five neighbours that are of its own topic. */
double topic_purity(const w2v_model *model);

#define assert_runs(...) require(shell(__VA_ARGS__) == 0, "%s", read_text("err"))
#define assert_prints(expected, ...)                                                               \
    do {                                                                                           \
        assert_runs(__VA_ARGS__);                                                                  \
        assert_string_equal(read_text("out"), expected);                                           \
    } while (0)
#define assert_exits(code, message, ...)                                                           \
    do {                                                                                           \
        require(shell(__VA_ARGS__) == (code), "another exit code: %s", read_text("err"));          \
        assert_contains(read_text("err"), message);                                                \
    } while (0)

/* Valid until the next call. */
const char *read_text(const char *path);

/* A number of the JSON object in the file `out`. */
double printed(const char *key);

/* Runs a shell command and returns its exit code. Its output is in the files `out` and `err`. */
[[gnu::format(printf, 1, 2)]] int shell(const char *format, ...);

/* From "name=value name=value", over min-count=1 sample=0 device=cpu. */
[[gnu::format(printf, 1, 2)]] w2v_settings settings_from(const char *format, ...);

w2v_corpus *read_corpus(const char *path, const w2v_settings *settings);

/* The stream as "a|b\nc", with a line for each line. Valid until the next call. */
const char *spell(const w2v_corpus *corpus);

/* Each of these reads a file with the options of settings_from. */
void assert_reads(const char *path, const char *options, const char *expected);
w2v_status try_reading(const char *path, const char *options);
uint64_t hash_of(const char *path, const char *options);

w2v_model *train_on(const char *path, w2v_settings settings, w2v_report *report);
w2v_status try_training(const char *path, w2v_settings settings);
const float *vector_of(const w2v_model *model, const char *word);

bool same_tables(const w2v_model *a, const w2v_model *b);

/* A plan, its feed, and the last batch that it built. */
typedef struct {
    w2v_corpus *corpus;
    w2v_start start;
    w2v_plan plan;
    w2v_feed feed;
    void *memory;
    w2v_batch batch;
} batches;

/* Takes the corpus, and builds the first batch. */
void batches_start(batches *b, w2v_corpus *corpus, w2v_settings settings);
void batches_next(batches *b);
void batches_free(batches *b);

#define MPIRUN                                                                                     \
    "ASAN_OPTIONS=detect_leaks=0 timeout 120 mpirun --allow-run-as-root --oversubscribe -q "       \
    "--host localhost "                                                                            \
    "--mca btl self,vader --mca pml ob1 --mca odls_base_sigkill_timeout 0 "

/* Skips the test unless that works. */
void need_mpi();

/* Skips the test unless there is a GPU, real or the shim's. */
void need_gpu();
bool is_shim();

#endif
