/* The commands that ask about words: nearest, analogy, similarity and predict. */
#include "cli/print.h"

/* clang-format off */
#define COUNT {W2V_ARGUMENT("top", INT64, k), "N", "10", "how many words to list", 1, 1e9, 'k'}

static const w2v_option nearest_options[] = {
    COUNT,
    {W2V_ARGUMENT("minus", LIST, minus), "WORD", .help = "subtract this word; may be repeated"},
    {0},
};

static const w2v_option count_options[] = {COUNT, {0}};
/* clang-format on */

static w2v_status print_nearest(const w2v_arguments *arguments, const w2v_query *query,
                                const char *score_name) {
    w2v_model *model;
    W2V_CHECK(w2v_model_load(arguments->words.items[0], &model));
    size_t k = W2V_MIN((size_t)arguments->k, w2v_model_size(model)), found;
    w2v_status status = w2v_ok();
    w2v_match *matches = w2v_alloc(&status, k, sizeof *matches);
    W2V_TRY(status);
    W2V_TRY(w2v_nearest(model, query, k, matches, &found));
    status = w2v_print_matches(arguments, model, matches, found, score_name, "%.6f\n");
done:
    free(matches);
    w2v_model_destroy(model);
    return status;
}

static w2v_status run_nearest(const w2v_arguments *arguments) {
    w2v_query query = {arguments->words.items + 1, arguments->words.count - 1,
                       arguments->minus.items, arguments->minus.count};
    if (query.plus_count + query.minus_count == 0)
        return W2V_BAD_USAGE("name a word; usage: w2v nearest %s", w2v_nearest_command.usage);
    return print_nearest(arguments, &query, "cosine");
}

static w2v_status run_analogy(const w2v_arguments *arguments) {
    const char *const *words = arguments->words.items;
    return print_nearest(arguments, &(w2v_query){words + 2, 2, words + 1, 1}, "score");
}

static w2v_status run_similarity(const w2v_arguments *arguments) {
    const char *const *words = arguments->words.items;
    w2v_model *model;
    float cosine;
    W2V_CHECK(w2v_model_load(words[0], &model));
    w2v_status status = w2v_similarity(model, words[1], words[2], &cosine);
    w2v_model_destroy(model);
    W2V_CHECK(status);
    if (arguments->json) return w2v_print_json(json_pack("{s:f}", "cosine", (double)cosine), "-");
    printf("%.6f\n", cosine);
    return status;
}

static w2v_status run_predict(const w2v_arguments *arguments) {
    w2v_model *model;
    W2V_CHECK(w2v_model_load(arguments->words.items[0], &model));
    size_t k = W2V_MIN((size_t)arguments->k, w2v_model_size(model)), found;
    bool probabilities;
    w2v_status status = w2v_ok();
    w2v_match *matches = w2v_alloc(&status, k, sizeof *matches);
    W2V_TRY(status);
    W2V_TRY(w2v_predict(model, arguments->words.items + 1, arguments->words.count - 1, k, matches,
                        &found, &probabilities));
    if (!probabilities && !arguments->quiet)
        fputs("these are sigmoid scores and not probabilities, as the model was trained by "
              "negative sampling\n",
              stderr);
    status = w2v_print_matches(arguments, model, matches, found,
                               probabilities ? "probability" : "score", "%.6g\n");
done:
    free(matches);
    w2v_model_destroy(model);
    return status;
}

const w2v_command w2v_predict_command = {
    "predict",
    "MODEL WORD...",
    "List the likeliest contexts, or for CBOW the likeliest centres: `word probability`",
    2,
    SIZE_MAX,
    {count_options, w2v_resource_options, w2v_common_options},
    run_predict};

const w2v_command w2v_nearest_command = {
    "nearest",
    "VECTORS WORD...",
    "List the words nearest to a word, or to a sum of words: `word cosine`",
    1,
    SIZE_MAX,
    {nearest_options, w2v_resource_options, w2v_common_options},
    run_nearest};

const w2v_command w2v_analogy_command = {"analogy",
                                         "VECTORS A B C",
                                         "Complete \"A is to B as C is to ...\": `word score`",
                                         4,
                                         4,
                                         {count_options, w2v_resource_options, w2v_common_options},
                                         run_analogy};

const w2v_command w2v_similarity_command = {"similarity",
                                            "VECTORS A B",
                                            "Print the cosine of two words",
                                            3,
                                            3,
                                            {w2v_resource_options, w2v_common_options},
                                            run_similarity};
