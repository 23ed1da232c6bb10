/* Floors under the quality of the vectors: on planted topics with as many tiles in flight as a GPU
 * has, and on real text. The sanitizers would make these runs far too slow. */
#include "model/model.h"
#include "support.h"
#include "train/watch.h"

#include <unistd.h>

#define DICTIONARY "/usr/share/dictd/gcide.dict.dz"

static void need_speed() {
#ifdef __SANITIZE_ADDRESS__
    skip();
#endif
}

/* Word number n is of topic n % topics. A token is from its line's topic with a chance of `share`,
 * and otherwise any word. It stands up to `repeats` times in a row. */
typedef struct {
    int words, topics, lines, length;
    double share;
    int repeats;
} planted;

static void write_planted(planted p) {
    unsigned short state[3] = {7, 8, 9};
    FILE *file = fopen("c", "w");
    require(file, "cannot write the corpus");
    for (int line = 0; line < p.lines; line++) {
        long topic = nrand48(state) % p.topics;
        for (int i = 0; i < p.length; i++) {
            long word = (long)(p.words * pow(erand48(state), 1.5));
            if (erand48(state) < p.share) word += topic - word % p.topics;
            for (long k = p.repeats ? nrand48(state) % p.repeats : 0; k >= 0; k--)
                fprintf(file, "%ld ", word);
        }
        fputc('\n', file);
    }
    assert_int_equal(fclose(file), 0);
}

/* The share of each word's four nearest neighbours that are of its topic. */
static double purity_of(const w2v_model *model, int topics) {
    constexpr int NEIGHBOURS = 4;
    size_t own = 0, size = w2v_model_size(model);
    for (size_t row = 0; row < size; row++) {
        w2v_match matches[NEIGHBOURS];
        assert_ok(w2v_nearest_rows(model, &row, 1, NEIGHBOURS, matches));
        for (int k = 0; k < NEIGHBOURS; k++)
            own += strtol(w2v_model_word(model, matches[k].row), nullptr, 10) % topics ==
                   strtol(w2v_model_word(model, row), nullptr, 10) % topics;
    }
    return (double)own / (double)(NEIGHBOURS * size);
}

static void check_planted(planted p, double least_purity, double most_loss, const char *options) {
    w2v_report report;
    w2v_model *model = train_on("c", settings_from("sample=auto %s", options), &report);
    double purity = purity_of(model, p.topics), loss = report.loss[report.settings.epochs - 1];
    require(purity >= least_purity && loss <= most_loss,
            "%d words, %s: purity %.3f at a loss of %.4f", p.words, options, purity, loss);
    w2v_report_clear(&report);
    w2v_model_destroy(model);
}

static void check_small_vocabularies(const char *concurrency) {
    const planted corpora[] = {
        {10, 2, 20000, 50, 0.3}, {20, 2, 20000, 50, 0.9}, {200, 10, 30000, 50, 0.4}};
    /* Each has the loss of a model that knows only the base rate. */
    const struct {
        const char *options;
        double loss;
    } objectives[] = {{"model=skipgram", 0.451}, {"model=cbow", 0.451},
                      {"loss=hs", M_LN2},        {"model=cbow loss=hs", M_LN2},
                      {"negative=1", M_LN2},     {"model=cbow negative=25", 0.164},
                      {"offset=0", 0.455},       {"model=cbow offset=0", 0.455}};
    for (size_t c = 0; c < W2V_COUNT(corpora); c++) {
        write_planted(corpora[c]);
        for (size_t o = 0; o < W2V_COUNT(objectives); o++) {
            char options[128];
            sprintf(options, "dim=32 epochs=2 %s %s", concurrency, objectives[o].options);
            check_planted(corpora[c], 0.97, objectives[o].loss, options);
        }
    }
}

TEST(small_vocabularies_train_with_many_tiles_in_flight) {
    need_speed();
    check_small_vocabularies("deterministic=yes in-flight=256");
}

TEST(a_gpu_trains_small_vocabularies) {
    need_speed();
    need_gpu();
    check_small_vocabularies("device=cuda in-flight=256");
}

TEST(repeated_tokens_do_not_hide_the_topics) {
    need_speed();
    const planted p = {1000, 20, 10000, 12, 0.5, 4};
    write_planted(p);
    check_planted(p, 0.8, 0.451, "model=cbow deterministic=yes");
}

/* Of the analogies that bench/relations.txt makes. */
static double accuracy_of(const char *path) {
    w2v_model *model;
    w2v_evaluation evaluation;
    assert_ok(w2v_model_load(path, &model));
    assert_ok(w2v_evaluate(model, "analogies", 30000, &evaluation));
    double accuracy = (double)evaluation.all.correct / (double)evaluation.all.total;
    w2v_evaluation_clear(&evaluation);
    w2v_model_destroy(model);
    return accuracy;
}

TEST(the_dictionary_teaches_analogies_that_more_text_does_not_undo) {
    need_speed();
    if (access(DICTIONARY, R_OK) != 0) skip();
    const char *train = "w2v train -q --device cpu --deterministic";
    assert_runs("\"$W2V_SOURCE/bench/analogies\" >analogies && zcat " DICTIONARY
                " | tail -n 30000 >end");
    for (int cbow = 0; cbow < 2; cbow++) {
        assert_runs("%s " DICTIONARY
                    " --config \"$W2V_SOURCE/configs/dictionary.ini\" --model %s -o m.safetensors",
                    train, cbow ? "cbow" : "skipgram");
        double accuracy = accuracy_of("m.safetensors");
        require(accuracy > 0.45, "the accuracy is %.3f", accuracy);
        assert_runs("%s end --init m.safetensors -o m.safetensors", train);
        assert_near(accuracy_of("m.safetensors"), accuracy, 0.03);
    }
}

RUN_TESTS(T(a_gpu_trains_small_vocabularies), T(small_vocabularies_train_with_many_tiles_in_flight),
          T(repeated_tokens_do_not_hide_the_topics),
          T(the_dictionary_teaches_analogies_that_more_text_does_not_undo))
