/* libFuzzer's entry to every parser. W2V_FUZZ names the one to run; tests/fuzz/seeds lists them. */
#include "analysis/dictionary.h"
#include "cli/cli.h"
#include "model/formats.h"
#include "phrases/list.h"
#include "text/vocab_file.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char path[32];
static int file = -1;

static void fill_file(const void *data, size_t size) {
    if (file < 0) snprintf(path, sizeof path, "/dev/fd/%d", file = memfd_create("input", 0));
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size) abort();
}

static w2v_model *small_model() {
    static w2v_model *model;
    static const char rows[] = "a 1 0\nb 0 1\nc 1 1\nD -1 0\nzero 0 0\n";
    if (!model) fill_file(rows, sizeof rows - 1);
    if (!model && w2v_model_load(path, &model).code != W2V_OK) abort();
    return model;
}

/* A file that loads must also answer. */
static void fuzz_vectors() {
    w2v_model *model;
    w2v_match best[2];
    size_t found;
    bool probabilities;
    w2v_file_kind_of(path);
    if (w2v_model_open(path, (w2v_open_options){.keeps_sparse = true}, &model).code != W2V_OK)
        return;
    const char *words[] = {w2v_model_word(model, model->vocab.size - 1), "unseen"};
    for (size_t count = 1; count <= 2 && model->dim < 4096; count++) {
        w2v_nearest(model, &(w2v_query){words, count}, 2, best, &found);
        w2v_predict(model, words, count, 2, best, &found, &probabilities);
    }
    w2v_model_checksum(model);
    w2v_model_destroy(model);
}

/* Checksums keep changed bytes from a model's settings, so JSON is also saved as such and read
 * back. */
static void fuzz_model() {
    w2v_model recorded = *small_model();
    w2v_autoencoder *networks;
    w2v_autoencoder_load(path, &networks);
    w2v_autoencoder_destroy(networks);
    fuzz_vectors();
    if (!(recorded.recorded = json_load_file(path, 0, nullptr))) return;
    fill_file("", 0);
    lseek(file, 0, SEEK_SET);
    if (w2v_model_save_format(&recorded, path, "safetensors").code == W2V_OK) fuzz_vectors();
    json_decref(recorded.recorded);
}

static void fuzz_corpus(size_t choice) {
    w2v_settings settings = w2v_settings_default();
    w2v_corpus *corpus;
    settings.min_count = settings.threads = 1;
    settings.tokenize = choice % 4 == 1 ? W2V_TOKENIZE_WORDS : W2V_TOKENIZE_SPACE;
    settings.separator = choice % 4 == 2 ? "," : nullptr;
    settings.encoding = choice % 4 == 3 ? "utf-16" : nullptr;
    w2v_corpus_read((const char *[]){path}, 1, &settings, nullptr, &corpus);
    w2v_corpus_destroy(corpus);
}

static void fuzz_table(size_t choice) {
    const w2v_source source = {(const char *[]){path}, 1};
    w2v_settings settings = w2v_settings_default();
    w2v_corpus *corpus;
    w2v_means means;
    settings.min_count = settings.threads = settings.walks = 1;
    settings.walk_length = 4;
    settings.plain_quotes = choice % 7 == 0;
    settings.field = choice % 3 == 0 ? "text" : nullptr;
    w2v_embed(small_model(), &source, &settings, nullptr, &means);
    w2v_means_clear(&means);
    settings.graph = choice % 3 == 1;
    settings.q = settings.graph ? 4 : 1;
    if (choice % 3 == 2) settings.group = "g", settings.item = "text", settings.order = "t";
    w2v_corpus_create(&source, &settings, nullptr, &corpus);
    w2v_corpus_destroy(corpus);
}

static void fuzz_vocabulary() {
    w2v_vocab vocab = {};
    w2v_vocab_load(path, false, &vocab);
    w2v_vocab_free(&vocab);
    w2v_file_kind_of(path);
}

static void fuzz_pairs() {
    w2v_evaluation evaluation;
    w2v_dictionary dictionary = {};
    w2v_phrase_list phrases = {};
    w2v_evaluate(small_model(), path, 4, &evaluation);
    w2v_evaluation_clear(&evaluation);
    w2v_evaluate_next_item(small_model(), path, nullptr, 2, &(w2v_hits){});
    w2v_dictionary_read(path, small_model(), small_model(), &dictionary);
    w2v_dictionary_free(&dictionary);
    w2v_phrase_list_read(path, &phrases);
    w2v_phrase_list_free(&phrases);
}

/* The input is a config file, and its lines are a command line. Nothing is run, and no other file
 * read. */
static void fuzz_options(const uint8_t *data, size_t size) {
    constexpr int MOST = 32;
    char *text = strndup((const char *)data, size), *rest = text, *argv[MOST + 1] = {"train"};
    int argc = 1;
    while (argc < MOST && (argv[argc] = strsep(&rest, "\n")))
        argc += strncmp(argv[argc], "--co", 4) != 0;
    argv[argc] = nullptr;
    for (int use = 0; use < 2; use++) {
        w2v_arguments *arguments;
        w2v_list translated = {};
        char *from_file[] = {"train", "corpus", "--config", path, nullptr};
        if (w2v_arguments_parse(&w2v_train_command, use ? argc : 4, use ? argv : from_file,
                                &arguments)
                .code == W2V_OK)
            w2v_settings_check(&arguments->settings);
        w2v_arguments_destroy(arguments);
        (use ? w2v_translate_classic : w2v_translate_word2phrase)(argc, argv, &translated);
        free((void *)translated.items);
    }
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *parser = getenv("W2V_FUZZ");
    if (!parser) abort();
    small_model();
    fill_file(data, size);
    if (strcmp(parser, "model") == 0)
        fuzz_model();
    else if (strcmp(parser, "corpus") == 0)
        fuzz_corpus(size);
    else if (strcmp(parser, "table") == 0)
        fuzz_table(size);
    else if (strcmp(parser, "vocabulary") == 0)
        fuzz_vocabulary();
    else if (strcmp(parser, "pairs") == 0)
        fuzz_pairs();
    else if (strcmp(parser, "options") == 0)
        fuzz_options(data, size);
    else
        fuzz_vectors();
    return 0;
}
