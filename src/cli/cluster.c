/* The cluster command, and the files that `train --classes` writes. */
#include "cli/cluster.h"

#include "base/output.h"
#include "cli/print.h"
#include "cli/vectors.h"

typedef struct {
    w2v_arguments common;
    int64_t clusters;
    int rounds;
} own_arguments;

/* clang-format off */
static const w2v_option cluster_options[] = {
    {W2V_OWN_ARGUMENT("clusters", INT64, clusters), "N", nullptr, "how many clusters", 1, 1e9, 'k'},
    {W2V_OWN_ARGUMENT("rounds", INT, rounds), "N", "10", "the most rounds of k-means", 1, 1e6},
    {},
};
/* clang-format on */

static w2v_status find_labels(const w2v_model *model, int64_t clusters, int rounds,
                              uint32_t **labels) {
    w2v_status status = w2v_ok();
    *labels = w2v_alloc(&status, w2v_model_size(model), sizeof **labels);
    return *labels ? w2v_cluster(model, (size_t)clusters, rounds, *labels) : status;
}

w2v_status w2v_classes_save(const w2v_model *model, int64_t clusters, const char *path) {
    constexpr int ROUNDS = 10; /* word2vec.c's */
    uint32_t *labels;
    w2v_output *output = nullptr;
    w2v_status status;
    W2V_TRY(find_labels(model, clusters, ROUNDS, &labels));
    W2V_TRY(w2v_output_create(path, &output));
    for (size_t row = 0; row < w2v_model_size(model); row++)
        w2v_output_print(output, "%s %u\n", w2v_model_word(model, row), labels[row]);
done:
    free(labels);
    return w2v_output_finish(output, status);
}

static w2v_status print_labels(const w2v_arguments *arguments, const w2v_model *model,
                               const uint32_t *labels) {
    json_t *rows = arguments->json ? json_array() : nullptr;
    for (size_t row = 0; row < w2v_model_size(model); row++) {
        const char *word = w2v_model_word(model, row);
        if (arguments->json) {
            json_array_append_new(rows, json_pack("{s:o, s:i}", "word", w2v_json_text(word),
                                                  "cluster", (int)labels[row]));
        } else {
            w2v_print_cell(word);
            printf("%u\n", labels[row]);
        }
    }
    return arguments->json ? w2v_print_json(rows, "-") : w2v_ok();
}

static w2v_status cluster(const w2v_arguments *arguments, w2v_model *model) {
    if (OWN(arguments)->clusters == 0) return W2V_BAD_USAGE("say how many clusters, with -k N");
    uint32_t *labels = nullptr;
    w2v_status status;
    if ((size_t)OWN(arguments)->clusters > w2v_model_size(model))
        W2V_TRY(W2V_BAD_USAGE("-k takes a number from 1 to %zu, the words in %s",
                              w2v_model_size(model), arguments->words.items[0]));
    W2V_TRY(find_labels(model, OWN(arguments)->clusters, OWN(arguments)->rounds, &labels));
    status = print_labels(arguments, model, labels);
done:
    free(labels);

    return status;
}

const w2v_command w2v_cluster_command = {
    .name = "cluster",
    .usage = "VECTORS -k N",
    .summary = "Group the words by k-means: `word cluster`",
    .own_size = sizeof(own_arguments),
    .needs_dense_rows = true,
    .least_words = 1,
    .most_words = 1,
    .tables = {cluster_options, w2v_vectors_options, w2v_resource_options, w2v_common_options},
    .use = cluster,
};
