#include "base/settings.h"

#include "base/memory.h"
#include "base/strings.h"
#include "base/system.h"

#include <string.h>

#define OPTION(name, kind, field) name, W2V_OPTION_##kind, offsetof(w2v_settings, field)

/* clang-format off */
const w2v_option w2v_text_options[] = {
    {OPTION("tokenize", CHOICE, tokenize), "space|words|letters", "space",
     "split at white space; or in lower case, at Unicode's word boundaries or at all punctuation", .recorded = true},
    {OPTION("unicode-spaces", FLAG, unicode_spaces), nullptr, nullptr,
     "white space includes no-break and other Unicode spaces, as in Python", .recorded = true},
    {OPTION("separator", TEXT, separator), "CHAR", nullptr,
     "split at this character or 'tab'; items may then hold spaces", .recorded = true},
    {OPTION("plain-quotes", FLAG, plain_quotes), nullptr, nullptr,
     "a quote is a character like any other, in a table and with --separator", .recorded = true},
    {OPTION("field", TEXT, field), "NAME", nullptr,
     "the field of JSON Lines, or the column of CSV, TSV or Parquet, with the text; by default 'text'", .recorded = true},
    {OPTION("encoding", TEXT, encoding), "NAME", "utf-8",
     "the corpus's encoding as iconv names it; 'bytes' keeps words as they are"},
    {OPTION("memory", SIZE, memory), "SIZE", "auto",
     "as 400M or 8G; past it, counts and tokens go to disk; auto is the cgroup's limit, or all",
     1e6, 1e18},
    {},
};

const w2v_option w2v_event_options[] = {
    {OPTION("group", TEXT, group), "COLUMN", nullptr,
     "the corpus is an event log, whose rows with one value here make a line", .recorded = true},
    {OPTION("item", TEXT, item), "COLUMN", nullptr, "holds the words of those lines", .recorded = true},
    {OPTION("order", TEXT, order), "COLUMN", nullptr,
     "sort each group by this number or time, and not as in the file", .recorded = true},
    {},
};

const w2v_option w2v_graph_options[] = {
    {OPTION("graph", FLAG, graph), nullptr, nullptr,
     "the corpus is an edge list, `source target [weight]`; the defaults become node2vec's", .recorded = true},
    {OPTION("directed", FLAG, directed), nullptr, nullptr, "follow edges one way", .recorded = true},
    {OPTION("walks", INT, walks), "N", "10", "from each node in an epoch", 1, 1e6, .recorded = true},
    {OPTION("walk-length", INT, walk_length), "N", "80", "nodes in a walk", 2, 1e4, .recorded = true},
    {OPTION("p", REAL, p), "X", "1", "node2vec's return parameter; a low one steps back often", 1e-4, 1e4, .recorded = true},
    {OPTION("q", REAL, q), "X", "1", "node2vec's in-out parameter; a low one moves outward", 1e-4, 1e4, .recorded = true},
    {},
};

const w2v_option w2v_vocabulary_options[] = {
    {OPTION("min-count", INT64, min_count), "N", "5",
     "drop words that occur less often", 0, 1e18, .recorded = true},
    {OPTION("max-vocab", INT64, max_vocab), "N", "none",
     "keep only the N most frequent words", 1, 1 << 30, .recorded = true},
    {OPTION("vocab", TEXT, vocab), "FILE", nullptr,
     "take words and counts from a file that `w2v vocab` wrote", .is_input = true},
    {OPTION("sentence-marker", FLAG, sentence_marker), nullptr, nullptr,
     "keep an untrained </s> in row 0, as word2vec.c does", .recorded = true},
    {},
};

const w2v_option w2v_training_options[] = {
    {OPTION("model", CHOICE, model), "skipgram|cbow", "skipgram",
     "predict the context from the centre, or the centre from its context", .recorded = true},
    {OPTION("loss", CHOICE, loss), "ns|hs|ns+hs|softmax", "ns",
     "negative sampling, hierarchical softmax, both, or full softmax", .recorded = true},
    {OPTION("dim", INT, dim), "N", "auto",
     "values in each vector; auto is 100, or as in --init", 1, W2V_MAX_DIM, .recorded = true},
    {OPTION("window", WINDOW, window), "N|L,R|line", "5",
     "context words on each side, left and right, or the whole line", .recorded = true},
    {OPTION("window-weights", CHOICE, window_weights), "linear|flat", "auto",
     "linear favours near words; auto is linear, but flat for the whole line", .recorded = true},
    {OPTION("unordered", FLAG, unordered), nullptr, nullptr,
     "a line is a set: its order is drawn afresh in every epoch", .recorded = true},
    {OPTION("combine", CHOICE, combine), "mean|sum", "mean",
     "how CBOW joins the context's vectors", .recorded = true},
    {OPTION("negative", INT, negative), "N", "5",
     "noise words for each true pair", 0, W2V_MAX_NEGATIVE, .recorded = true},
    {OPTION("offset", REAL, offset), "X", "auto",
     "added to every negative-sampling score; auto is -ln(--negative), or as in --init; 0 is the "
     "textbook objective", -20, 20, .recorded = true},
    {OPTION("sample", REAL, sample), "T", "auto",
     "thin out words above this frequency; 0 keeps all; auto is 1e-3, relaxed where that would "
     "discard most of a typical word", 0, 1, .recorded = true},
    {OPTION("noise-power", REAL, noise_power), "X", "0.75",
     "draw noise words in proportion to count^X", -4, 4, .recorded = true},
    {OPTION("epochs", INT, epochs), "N", "5",
     "passes over the corpus", 1, 1e6, .recorded = true},
    {OPTION("lr", REAL, lr), "RATE", "auto",
     "the first learning rate, which falls linearly; auto suits the model", 1e-30, 1e30,
     .recorded = true},
    {OPTION("alpha", REAL, alpha), "RATE", "none",
     "the first rate as word2vec.c and gensim count it, in place of --lr", 1e-30, 1e30},
    {OPTION("lr-end", REAL, lr_end), "SHARE", "1e-4", "the last rate, as a share of the first", 0, 1, .recorded = true},
    {OPTION("subwords", TEXT, subwords), "MIN,MAX", nullptr,
     "add character n-grams of these lengths, as fastText's 3,6; any word then has a vector", .recorded = true},
    {OPTION("buckets", INT, buckets), "N", "2000000", "that n-grams are hashed into", 1, 1 << 30, .recorded = true},
    {OPTION("seed", INT64, seed), "N", "1",
     "for the starting vectors and every random draw", 0, 0x1p63, .recorded = true},
    {OPTION("batching", CHOICE, batching), "tiles|examples", "tiles",
     "tiles share noise words and are much faster; examples draw fresh ones for each pair",
     .recorded = true},
    {},
};

const w2v_option w2v_device_options[] = {
    {OPTION("device", TEXT, device), "auto|cpu|cuda[:N[,N...]]", "auto",
     "auto says which it chose and why; cuda never falls back"},
    {OPTION("isa", TEXT, isa), "NAME", "auto",
     "the CPU's instruction set: avx512bf16, avx512, avx2, neonbf16, neon or plain"},
    {OPTION("deterministic", FLAG, deterministic), nullptr, nullptr,
     "the same bytes for any thread count, on one device type and build", .recorded = true},
    {OPTION("in-flight", INT, in_flight), "P", "auto",
     "tiles in flight at once; with --deterministic, any device simulates their delayed updates",
     1, 16384, .recorded = true},
    {},
};

const w2v_option w2v_job_options[] = {
    {OPTION("checkpoint", TEXT, checkpoint), "FILE", nullptr,
     "save the run here, by interval and on SIGTERM, SIGUSR1 or SIGINT; resume if it exists"},
    {OPTION("checkpoint-every", TIME, checkpoint_every), "TIME", "10m",
     "as 90s, 10m, 2h or 1:30:00", 0.001, 1e9},
    {OPTION("time-limit", TIME, time_limit), "TIME", "none",
     "stop with a checkpoint, by default beside the output, ahead of this time", 0.001, 1e9},
    {OPTION("merges", INT, merges), "N", "auto",
     "how often in the run several GPUs or ranks merge their busiest rows", 1, 1e9},
    {OPTION("init", TEXT, init), "FILE", nullptr,
     "go on from a model, whose options become the defaults, or from vectors; new words are added"},
    {OPTION("keep-vocab", FLAG, keep_vocab), nullptr, nullptr,
     "keep the words and counts of --init, and add none", .recorded = true},
    {OPTION("freeze", TEXT, freeze), "FILE", nullptr,
     "keep the vectors of these words of --init, one on each line, as they are", .is_input = true},
    {},
};

const w2v_option w2v_resource_options[] = {
    {OPTION("threads", INT, threads), "N", "auto",
     "auto is OMP_NUM_THREADS, or else the least of affinity, cgroup quota and SLURM_CPUS_PER_TASK", 1, W2V_MAX_THREADS},
    {},
};
/* clang-format on */

static const w2v_option *const tables[] = {
    w2v_text_options, w2v_vocabulary_options, w2v_training_options, w2v_device_options,
    w2v_job_options,  w2v_resource_options,   w2v_event_options,    w2v_graph_options};

w2v_settings w2v_settings_default() {
    w2v_settings settings = {};
    for (size_t i = 0; i < W2V_COUNT(tables); i++) w2v_options_reset(tables[i], &settings);
    return settings;
}

w2v_settings *w2v_settings_create(const w2v_model *init_model) {
    w2v_settings *settings = malloc(sizeof *settings);
    if (!settings) return nullptr;
    *settings = w2v_settings_default();
    settings->init_model = init_model;
    return settings;
}

void w2v_settings_destroy(w2v_settings *settings) { free(settings); }

w2v_status w2v_ngrams_of(const w2v_settings *settings, w2v_ngrams *out) {
    constexpr int LONGEST = 64;
    *out = (w2v_ngrams){};
    if (!settings->subwords) return w2v_ok();
    char *end;
    long shortest = strtol(settings->subwords, &end, 10),
         longest = *end == ',' ? strtol(end + 1, &end, 10) : 0;
    if (*end || shortest < 1 || longest < shortest || longest > LONGEST)
        return W2V_BAD_USAGE("--subwords takes MIN,MAX from 1 to %d, as in 3,6, not '%s'", LONGEST,
                             settings->subwords);
    *out = (w2v_ngrams){(int)shortest, (int)longest, (uint32_t)settings->buckets};
    return w2v_ok();
}

/* An option's bit in `given`, or 0 if it is not a setting. */
static uint64_t bit_of(const w2v_option *wanted) {
    uint64_t bit = 1;
    for (size_t i = 0; i < W2V_COUNT(tables); i++)
        for (const w2v_option *option = tables[i]; option->name; option++, bit <<= 1)
            if (option == wanted) return bit;
    return 0;
}

w2v_status w2v_settings_give(w2v_settings *settings, const w2v_option *option, const char *value) {
    settings->given |= bit_of(option);
    return w2v_option_set(option, settings, value);
}

const char *w2v_own_name_for(const char *name) {
    static const char *const names[][2] = {{"size", "dim"},
                                           {"vector-size", "dim"},
                                           {"dimensions", "dim"},
                                           {"workers", "threads"},
                                           {"jobs", "threads"},
                                           {"iter", "epochs"},
                                           {"ws", "window"},
                                           {"window-size", "window"},
                                           {"neg", "negative"},
                                           {"sg", "model"},
                                           {"cbow", "model"},
                                           {"skipgram", "model"},
                                           {"hs", "loss"},
                                           {"learning-rate", "lr"},
                                           {"min-alpha", "lr-end"},
                                           {"ns-exponent", "noise-power"},
                                           {"cbow-mean", "combine"},
                                           {"max-final-vocab", "max-vocab"},
                                           {"minn", "subwords"},
                                           {"maxn", "subwords"},
                                           {"min-n", "subwords"},
                                           {"max-n", "subwords"},
                                           {"num-walks", "walks"},
                                           {"column", "field"},
                                           {"delimiter", "separator"},
                                           {"gpu", "device"},
                                           {"topn", "top"},
                                           {"binary", "format"}};
    for (size_t i = 0; i < W2V_COUNT(names); i++)
        if (w2v_option_is(&(w2v_option){names[i][0]}, name)) return names[i][1];
    return name;
}

w2v_status w2v_settings_set(w2v_settings *settings, const char *name, const char *value) {
    w2v_suggestion suggestion = {.typed = w2v_own_name_for(name)};
    for (size_t i = 0; i < W2V_COUNT(tables); i++) {
        for (const w2v_option *option = tables[i]; option->name; option++) {
            if (w2v_option_is(option, name)) return w2v_settings_give(settings, option, value);
            w2v_suggestion_offer(&suggestion, option->name);
        }
    }
    return W2V_BAD_USAGE("unknown setting '%s'%s", name, w2v_suggestion_text(&suggestion, ""));
}

w2v_status w2v_settings_copy_strings(w2v_settings *settings, void **strings) {
    const char **fields[64];
    size_t count = 0, size = 0;
    for (size_t i = 0; i < W2V_COUNT(tables); i++) {
        for (const w2v_option *option = tables[i]; option->name; option++) {
            const char **field = (const char **)((char *)settings + option->offset);
            if (option->kind == W2V_OPTION_TEXT && *field)
                size += strlen(*(fields[count++] = field)) + 1;
        }
    }
    w2v_status status = w2v_ok();
    char *copies = w2v_alloc(&status, size, 1), *next = copies;
    for (size_t i = 0; copies && i < count; i++, next += strlen(next) + 1)
        *fields[i] = memcpy(next, *fields[i], strlen(*fields[i]) + 1);
    if (copies) free(*strings);
    if (copies) *strings = copies;
    return status;
}

w2v_status w2v_settings_check_ranges(const w2v_settings *settings) {
    for (size_t i = 0; i < W2V_COUNT(tables); i++)
        W2V_CHECK(w2v_options_check(tables[i], settings));
    return w2v_ok();
}

w2v_status w2v_settings_check_source(const w2v_settings *settings) {
    const w2v_settings defaults = w2v_settings_default();
    bool has_group = w2v_is_named(settings->group);
    if (has_group != w2v_is_named(settings->item) || (!has_group && w2v_is_named(settings->order)))
        return W2V_BAD_USAGE("an event log needs both --group and --item");
    if (settings->graph + has_group + w2v_is_named(settings->field) > 1)
        return W2V_BAD_USAGE(
            "--graph, --group and --field are three ways to read a table; choose one");
    if (settings->graph && (settings->unordered || settings->sentence_marker))
        return W2V_BAD_USAGE("--graph goes with neither --unordered nor --sentence-marker");
    for (const w2v_option *option = w2v_graph_options + 1; option->name && !settings->graph;
         option++)
        if ((settings->given & bit_of(option)) && !w2v_option_is_equal(option, settings, &defaults))
            return W2V_BAD_USAGE("--%s needs --graph", option->name);
    return w2v_ok();
}

w2v_status w2v_settings_take_graph_defaults(w2v_settings *settings) {
    json_t *defaults = json_pack("{s:i, s:i, s:i, s:i, s:i}", "dim", 128, "window", 10, "epochs", 1,
                                 "min_count", 1, "sample", 0);
    w2v_status status =
        defaults ? w2v_settings_from_json(settings, defaults) : w2v_no_memory(sizeof *settings);
    json_decref(defaults);
    return status;
}

w2v_status w2v_settings_check(const w2v_settings *settings) {
    W2V_CHECK(w2v_settings_check_ranges(settings));
    W2V_CHECK(w2v_settings_check_source(settings));
    if (settings->lr != W2V_AUTO && settings->alpha != W2V_AUTO)
        return W2V_BAD_USAGE(
            "--lr and --alpha both set the learning rate; choose one, or add --lr auto");
    if (settings->subwords && (settings->loss == W2V_LOSS_SOFTMAX || settings->freeze))
        return W2V_BAD_USAGE("--subwords goes with neither --loss softmax nor --freeze");
    if (settings->negative == 0 &&
        (settings->loss == W2V_LOSS_NS || settings->loss == W2V_LOSS_NS_HS))
        return W2V_BAD_USAGE(
            "negative sampling needs --negative 1 or more; for a tree alone, pass --loss hs");
    if (!settings->subwords && settings->buckets != w2v_settings_default().buckets)
        return W2V_BAD_USAGE("--buckets needs --subwords");
    w2v_ngrams ngrams;
    return w2v_ngrams_of(settings, &ngrams);
}

json_t *w2v_settings_to_json(const w2v_settings *settings, bool recorded_only) {
    json_t *object = json_object();
    for (size_t i = 0; i < W2V_COUNT(tables); i++)
        w2v_options_to_json(tables[i], settings, recorded_only, object);
    return object;
}

w2v_status w2v_settings_from_json(w2v_settings *settings, const json_t *object) {
    const w2v_settings defaults = w2v_settings_default();
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        for (size_t i = 0; i < W2V_COUNT(tables); i++)
            for (const w2v_option *option = tables[i]; option->name; option++)
                if (option->recorded && w2v_option_is(option, key) &&
                    !(settings->given & bit_of(option)) &&
                    w2v_option_is_equal(option, settings, &defaults))
                    W2V_CHECK(w2v_option_from_json(option, settings, value));
    }
    return w2v_ok();
}
