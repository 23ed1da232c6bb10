#include "support.h"

#include "base/system.h"
#include "kernels/backend.h"
#include "model/inherit.h"
#include "model/model.h"

#include <ftw.h>
#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[PATH_MAX];

int enter_scratch_folder(void **) {
    const char *base = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/w2v-test-XXXXXX", base ? base : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

int leave_scratch_folder(void **) { return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

static FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    require(file, "cannot open %s", path);
    return file;
}

const char *write_bytes(const char *path, const void *data, size_t size) {
    FILE *file = open_file(path, "w");
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

void append_repeated(const char *path, const char *text, int times) {
    FILE *file = open_file(path, "a");
    for (int i = 0; i < times; i++) fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

const char *write_repeated(const char *path, const char *text, int times) {
    append_repeated(WRITE(path, ""), text, times);
    return path;
}

const char *write_topics(const char *path, int lines, bool runs) {
    unsigned short state[3] = {4, 5, 6};
    FILE *file = open_file(path, "w");
    for (int line = 0; line < lines; line++) {
        for (int i = 0; i < 10; i++) fprintf(file, "%c%ld ", "ab"[line % 2], nrand48(state) % 20);
        fputc('\n', file);
        if (!runs || line % 100 != 0) continue;
        for (int i = 0; i < 300; i++) fprintf(file, "%c%d ", "ab"[line / 100 % 2], line / 200 % 20);
        fputc('\n', file);
    }
    assert_int_equal(fclose(file), 0);
    return path;
}

double topic_purity(const w2v_model *model) {
    size_t own = 0, all = 0;
    for (size_t row = 0; row < w2v_model_size(model); row++) {
        const char *word = w2v_model_word(model, row);
        w2v_match matches[5];
        size_t found;
        assert_ok(w2v_nearest(model, &(w2v_query){&word, 1}, 5, matches, &found));
        for (size_t i = 0; i < found; i++, all++)
            own += w2v_model_word(model, matches[i].row)[0] == word[0];
    }
    return (double)own / (double)all;
}

const char *read_text(const char *path) {
    static char text[1 << 18];
    FILE *file = open_file(path, "r");
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

double printed(const char *key) {
    json_t *document = json_load_file("out", 0, nullptr), *value = json_object_get(document, key);
    require(json_is_number(value), "no number '%s' in: %s", key, read_text("out"));
    double number = json_number_value(value);
    json_decref(document);
    return number;
}

int shell(const char *format, ...) {
    char command[2048], redirected[2100];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    snprintf(redirected, sizeof redirected, "(%s) </dev/null >out 2>err", command);
    int result = system(redirected); // NOLINT(bugprone-command-processor): the tests' own commands
    return WIFEXITED(result) ? WEXITSTATUS(result) : -1;
}

w2v_settings settings_from(const char *format, ...) {
    static char texts[16][256]; /* settings borrow their strings */
    static int next;
    char *text = texts[next++ % 16];
    int used = sprintf(text, "min-count=1 sample=0 device=cpu ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, sizeof texts[0] - used, format, arguments);
    va_end(arguments);
    w2v_settings settings = w2v_settings_default();
    for (char *value; (value = strsep(&text, " "));) {
        const char *name = strsep(&value, "=");
        if (value) assert_ok(w2v_settings_set(&settings, name, value));
    }
    return settings;
}

w2v_corpus *read_corpus(const char *path, const w2v_settings *settings) {
    w2v_corpus *corpus;
    assert_ok(w2v_corpus_read(&path, 1, settings, nullptr, &corpus));
    return corpus;
}

w2v_model *train_on(const char *path, w2v_settings settings, w2v_report *report) {
    w2v_corpus *corpus = read_corpus(path, &settings);
    w2v_model *model;
    assert_ok(w2v_train(corpus, &settings, nullptr, &model, report));
    w2v_corpus_destroy(corpus);
    return model;
}

w2v_status try_training(const char *path, w2v_settings settings) {
    w2v_corpus *corpus;
    w2v_model *model;
    W2V_CHECK(w2v_corpus_read(&path, 1, &settings, nullptr, &corpus));
    w2v_status status = w2v_train(corpus, &settings, nullptr, &model, nullptr);
    assert_true((model != nullptr) == (status.code == W2V_OK));
    w2v_model_destroy(model);
    w2v_corpus_destroy(corpus);
    return status;
}

const float *vector_of(const w2v_model *model, const char *word) {
    size_t row;
    assert_ok(w2v_model_find(model, word, &row));
    return w2v_model_vector(model, row);
}

bool same_tables(const w2v_model *a, const w2v_model *b) {
    for (w2v_table_kind table = 0; table < W2V_TABLES; table++) {
        if (a->tables[table].rows != b->tables[table].rows) return false;
        for (size_t row = 0; row < a->tables[table].rows; row++)
            if (memcmp((const void *)w2v_model_row(a, table, row),
                       (const void *)w2v_model_row(b, table, row), a->dim * sizeof(float)) != 0)
                return false;
    }
    return true;
}

void batches_start(batches *b, w2v_corpus *corpus, w2v_settings settings) {
    *b = (batches){.corpus = corpus};
    assert_ok(w2v_start_load(&b->start, &settings, nullptr));
    assert_ok(w2v_inherit_settings(b->start.init, nullptr, &settings));
    assert_ok(w2v_plan_init(&b->plan, corpus, &settings, &b->start));
    w2v_plan_set_in_flight(&b->plan, settings.in_flight > 0 ? settings.in_flight : 2);
    assert_ok(w2v_feed_init(&b->feed, &b->plan, w2v_threads(settings.threads)));
    b->memory = malloc(b->feed.batch_bytes);
    batches_next(b);
}

void batches_next(batches *b) {
    w2v_feed_next(&b->feed, b->memory, &b->batch);
    assert_true(b->batch.size_bytes <= b->feed.batch_bytes);
}

void batches_free(batches *b) {
    free(b->memory);
    w2v_feed_free(&b->feed);
    w2v_plan_free(&b->plan);
    w2v_start_free(&b->start);
    w2v_corpus_destroy(b->corpus);
}

void need_gpu() {
    int count;
    if (w2v_gpu_count(&count).code != W2V_OK) skip();
}

bool is_shim() {
    w2v_gpu gpu;
    return w2v_gpu_describe(0, &gpu).code == W2V_OK && strcmp(gpu.name, "shim") == 0;
}

const char *spell(const w2v_corpus *corpus) {
    static char text[4096];
    char *end = text;
    *end = '\0';
    for (uint64_t i = 0; i < corpus->size; i++) {
        uint32_t token = w2v_corpus_tokens(corpus)[i];
        end += sprintf(end, "%s%s",
                       i == 0                   ? ""
                       : token & W2V_LINE_START ? "\n"
                                                : "|",
                       w2v_vocab_word(&corpus->vocab, w2v_token_word(token)));
    }
    return text;
}

void assert_reads(const char *path, const char *options, const char *expected) {
    w2v_settings settings = settings_from("%s", options);
    w2v_corpus *corpus = read_corpus(path, &settings);
    assert_string_equal(spell(corpus), expected);
    w2v_corpus_destroy(corpus);
}

w2v_status try_reading(const char *path, const char *options) {
    w2v_settings settings = settings_from("%s", options);
    w2v_corpus *corpus;
    w2v_status status = w2v_corpus_read(&path, 1, &settings, nullptr, &corpus);
    w2v_corpus_destroy(corpus);
    return status;
}

uint64_t hash_of(const char *path, const char *options) {
    w2v_settings settings = settings_from("%s", options);
    w2v_corpus *corpus = read_corpus(path, &settings);
    uint64_t hash = corpus->hash;
    w2v_corpus_destroy(corpus);
    return hash;
}

void need_mpi() {
    if (shell("mpirun --version | grep -q 'Open MPI' && test -e \"$(dirname \"$(command -v "
              "w2v)\")/libw2v-mpi.so\"") != 0)
        skip();
}
