/* The commands that ask about a few words: analogy, similarity, odd-one-out and predict. */
#include "cli/print.h"
#include "cli/vectors.h"

typedef struct {
    w2v_arguments common;
    w2v_method method;
} own_arguments;

/* clang-format off */
const w2v_option w2v_top_options[] = {
    {W2V_ARGUMENT("top", INT64, k), "N", "10", "how many words to list", 1, 1e9, 'k'},
    {},
};

static const w2v_option analogy_options[] = {
    {W2V_OWN_ARGUMENT("method", CHOICE, method), "add|mul", "add",
     "add unit vectors, or multiply shifted cosines"},
    {},
};
/* clang-format on */

static w2v_status analogy(const w2v_arguments *arguments, w2v_model *model) {
    const char *const *words = arguments->words.items;
    return w2v_print_nearest(
        arguments, model,
        &(w2v_query){words + 2, 2, words + 1, 1, .method = OWN(arguments)->method}, "score");
}

static w2v_status similarity(const w2v_arguments *arguments, w2v_model *model) {
    float cosine;
    W2V_CHECK(w2v_similarity(model, arguments->words.items[1], arguments->words.items[2], &cosine));
    if (arguments->json) return w2v_print_json(json_pack("{s:f}", "cosine", (double)cosine), "-");
    printf("%.6f\n", cosine);
    return w2v_ok();
}

/* Unknown words are left out, as in gensim. */
static w2v_status odd_one_out(const w2v_arguments *arguments, w2v_model *model) {
    w2v_status status = w2v_ok();
    size_t *rows = w2v_alloc(&status, arguments->words.count, sizeof *rows), count = 0, odd = 0;
    W2V_TRY(status);
    for (size_t i = 1; i < arguments->words.count; i++) {
        w2v_status found = w2v_model_find(model, arguments->words.items[i], &rows[count]);
        if (found.code != W2V_OK && !arguments->quiet)
            fprintf(stderr, "left out: %s\n", found.message);
        count += found.code == W2V_OK;
    }
    W2V_TRY(w2v_odd_one_out(model, rows, count, &odd));
    const char *word = w2v_model_word(model, odd);
    if (arguments->json) {
        status = w2v_print_json(json_pack("{s:o}", "word", w2v_json_text(word)), "-");
    } else {
        w2v_print_text(word, stdout);
        putchar('\n');
    }
done:
    free(rows);
    return status;
}

static w2v_status predict(const w2v_arguments *arguments, w2v_model *model) {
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
    return status;
}

const w2v_command w2v_analogy_command = {
    .name = "analogy",
    .usage = "VECTORS A B C",
    .summary = "Complete \"A is to B as C is to ...\": `word score`",
    .own_size = sizeof(own_arguments),
    .least_words = 4,
    .most_words = 4,
    .tables = {w2v_top_options, analogy_options, w2v_vectors_options, w2v_resource_options,
               w2v_common_options},
    .use = analogy,
};

const w2v_command w2v_similarity_command = {
    .name = "similarity",
    .usage = "VECTORS A B",
    .summary = "Print the cosine of two words",
    .least_words = 3,
    .most_words = 3,
    .tables = {w2v_vectors_options, w2v_resource_options, w2v_common_options},
    .use = similarity,
};

const w2v_command w2v_odd_one_out_command = {
    .name = "odd-one-out",
    .usage = "VECTORS WORD...",
    .summary = "Print the word that is furthest from the others' mean",
    .least_words = 3,
    .most_words = SIZE_MAX,
    .tables = {w2v_vectors_options, w2v_resource_options, w2v_common_options},
    .use = odd_one_out,
};

const w2v_command w2v_predict_command = {
    .name = "predict",
    .usage = "MODEL WORD...",
    .summary = "List the likeliest contexts, or for CBOW the likeliest centres: `word probability`",
    .least_words = 2,
    .most_words = SIZE_MAX,
    .tables = {w2v_top_options, w2v_resource_options, w2v_common_options},
    .use = predict,
};
