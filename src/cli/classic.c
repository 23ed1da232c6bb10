/* word2vec.c's and word2phrase's command lines, translated into ours. Options with two dashes pass
 * through. */
#include "base/strings.h"
#include "cli/cli.h"

#include <string.h>

typedef enum {
    TRAIN,
    OUTPUT,
    SAVE_VOCAB,
    READ_VOCAB,
    MIN_COUNT,
    THREADS,
    SIZE,
    WINDOW,
    SAMPLE,
    ITER,
    ALPHA,
    NEGATIVE,
    HS,
    CBOW,
    BINARY,
    CLASSES,
    DEBUG,
    FLAGS
} flag;

static const struct {
    const char *name, *initial;
} flags[FLAGS] = {{"-train"},          {"-output"},    {"-save-vocab"},  {"-read-vocab"},
                  {"-min-count", "5"}, {"-threads"},   {"-size", "100"}, {"-window", "5"},
                  {"-sample", "1e-3"}, {"-iter", "5"}, {"-alpha"},       {"-negative", "5"},
                  {"-hs", "0"},        {"-cbow", "1"}, {"-binary", "0"}, {"-classes", "0"},
                  {"-debug", "2"}};

typedef struct {
    const char *values[FLAGS];
    double numbers[FLAGS]; /* of the flags from NEGATIVE on */
    w2v_list others;
    w2v_list *out;
    w2v_status status;
} translation;

bool w2v_is_classic(const char *first_argument) {
    return first_argument[0] == '-' && first_argument[1] >= 'a' && first_argument[1] <= 'z' &&
           first_argument[2];
}

/* word2vec.c passes over what it does not know. A near miss is more likely a slip than a fork's
 * flag. */
static w2v_status pass_over(const char *argument) {
    w2v_suggestion suggestion = {.typed = argument};
    for (flag f = 0; f < FLAGS; f++) w2v_suggestion_offer(&suggestion, flags[f].name);
    if (suggestion.best && suggestion.distance <= 1)
        return W2V_BAD_USAGE("unknown flag '%s'%s", argument, w2v_suggestion_text(&suggestion, ""));
    fprintf(stderr, "w2v: ignoring '%s', as word2vec.c does\n", argument);
    return w2v_ok();
}

/* As in word2vec.c, the first of two uses of a flag counts. */
static w2v_status read_flags(translation *t, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        flag f = 0;
        while (f < FLAGS && strcmp(argv[i], flags[f].name) != 0) f++;
        bool has_value = i + 1 < argc && argv[i + 1][0] != '-';
        if (f < FLAGS) {
            if (++i == argc) return W2V_BAD_USAGE("%s needs a value", flags[f].name);
            if (!t->values[f]) t->values[f] = argv[i];
        } else if (strncmp(argv[i], "--", 2) == 0) {
            W2V_CHECK(w2v_list_add(&t->others, argv[i]));
            if (has_value) W2V_CHECK(w2v_list_add(&t->others, argv[++i]));
        } else {
            W2V_CHECK(pass_over(argv[i]));
            i += has_value && argv[i][0] == '-';
        }
    }
    for (flag f = 0; f < FLAGS; f++) {
        if (!t->values[f]) t->values[f] = flags[f].initial;
        if (f >= NEGATIVE && (!w2v_parse_real(t->values[f], &t->numbers[f]) || t->numbers[f] < 0))
            return W2V_BAD_USAGE("%s takes a number from 0 up, not '%s'", flags[f].name,
                                 t->values[f]);
    }
    if (!t->values[TRAIN]) return W2V_BAD_USAGE("name the corpus, with -train FILE");
    if (!t->values[OUTPUT] && !t->values[SAVE_VOCAB])
        return W2V_BAD_USAGE("name a file to write, with -output or -save-vocab");
    if (t->values[OUTPUT] && t->numbers[NEGATIVE] == 0 && t->numbers[HS] == 0)
        return W2V_BAD_USAGE("-negative 0 with -hs 0 leaves nothing to train");
    return w2v_ok();
}

static void add(translation *t, const char *argument) {
    w2v_status_share(&t->status, w2v_list_add(t->out, argument));
}

static void add_option(translation *t, const char *name, const char *value) {
    if (!value) return;
    add(t, name);
    add(t, value);
}

static void add_training(translation *t) {
    const char *const *values = t->values;
    bool cbow = t->numbers[CBOW] != 0, sampled = t->numbers[NEGATIVE] != 0;
    add_option(t, "--save-vocab", values[SAVE_VOCAB]);
    add_option(t, "--model", cbow ? "cbow" : "skipgram");
    add_option(t, "--loss", t->numbers[HS] == 0 ? "ns" : sampled ? "ns+hs" : "hs");
    add_option(t, "--negative", sampled ? values[NEGATIVE] : nullptr);
    add_option(t, "--alpha", values[ALPHA] ? values[ALPHA] : cbow ? "0.05" : "0.025");
    add_option(t, "--dim", values[SIZE]);
    add_option(t, "--window", values[WINDOW]);
    add_option(t, "--sample", values[SAMPLE]);
    add_option(t, "--epochs", values[ITER]);
    add_option(t, "--format", t->numbers[BINARY] != 0 ? "binary" : "fixed");
    add_option(t, "--classes", t->numbers[CLASSES] != 0 ? values[CLASSES] : nullptr);
}

w2v_status w2v_translate_classic(int argc, char **argv, w2v_list *out) {
    translation t = {.out = out};
    t.status = read_flags(&t, argc, argv);
    if (t.status.code == W2V_OK) {
        const char *output = t.values[OUTPUT]; /* without one, word2vec.c only counts */
        add(&t, output ? "train" : "vocab");
        add_option(&t, "--output", output ? output : t.values[SAVE_VOCAB]);
        add(&t, "--sentence-marker");
        add_option(&t, "--encoding", "bytes");
        add_option(&t, "--vocab", t.values[READ_VOCAB]);
        add_option(&t, "--min-count", t.values[MIN_COUNT]);
        add_option(&t, "--threads", t.values[THREADS]);
        if (t.numbers[DEBUG] == 0) add(&t, "--quiet");
        if (output) add_training(&t);
        for (size_t i = 0; i < t.others.count; i++) add(&t, t.others.items[i]);
        add_option(&t, "--", t.values[TRAIN]);
        add(&t, nullptr);
    }
    free((void *)t.others.items);
    return t.status;
}

/* word2phrase's flags, and ours where they only have another name. */
static const struct {
    const char *name, *ours;
} phrase_flags[] = {{"-output", "--output"},
                    {"-min-count", "--min-count"},
                    {"-threshold", "--threshold"},
                    {"-train"},
                    {"-debug"}};

static size_t find_phrase_flag(const char *argument) {
    size_t f = 0;
    while (f < W2V_COUNT(phrase_flags) && strcmp(argument, phrase_flags[f].name) != 0) f++;
    return f;
}

bool w2v_is_word2phrase_flag(const char *argument) {
    return find_phrase_flag(argument) < W2V_COUNT(phrase_flags);
}

w2v_status w2v_translate_word2phrase(int argc, char **argv, w2v_list *out) {
    translation t = {.out = out, .status = w2v_ok()};
    const char *corpus = nullptr;
    add(&t, "phrases");
    add_option(&t, "--encoding", "bytes");
    for (int i = 1; i < argc; i++) {
        const char *name = argv[i], *value = argv[i + 1];
        size_t f = find_phrase_flag(name);
        if (f == W2V_COUNT(phrase_flags)) {
            add(&t, name);
            continue;
        }
        if (++i == argc) return W2V_BAD_USAGE("%s needs a value", name);
        if (phrase_flags[f].ours)
            add_option(&t, phrase_flags[f].ours, value);
        else if (strcmp(name, "-train") == 0)
            corpus = value;
        else if (strcmp(value, "0") == 0)
            add(&t, "--quiet");
    }
    if (!corpus) return W2V_BAD_USAGE("name the corpus, with -train FILE");
    add_option(&t, "--", corpus);
    add(&t, nullptr);
    return t.status;
}
