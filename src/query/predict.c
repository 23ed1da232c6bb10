/* What a trained model expects around some words. */
#include "query/search.h"

static double score(const w2v_model *model, w2v_table_kind table, size_t row,
                    const double *hidden) {
    const float *weights = w2v_model_row(model, table, row);
    double sum = 0;
    for (int d = 0; d < model->dim; d++) sum += hidden[d] * weights[d];
    return sum;
}

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }

typedef struct {
    const w2v_model *model;
    w2v_tree tree;
    double *hidden;
    double *work;   /* [words] */
    double *chance; /* [words] */
} prediction;

/* Each of these adds `weight` times every word's value to `chance`. */

static void add_tree_probabilities(const prediction *p, double weight) {
    size_t words = p->model->vocab.size;
    for (size_t node = 0; node + 1 < words; node++)
        p->work[node] = sigmoid(score(p->model, W2V_NODES, node, p->hidden));
    for (size_t word = 0; word < words; word++) {
        double chance = weight;
        uint64_t code = p->tree.codes[word];
        for (uint64_t at = p->tree.path_starts[word]; at < p->tree.path_starts[word + 1];
             at++, code <<= 1)
            chance *= code >> 63 ? 1 - p->work[p->tree.paths[at]] : p->work[p->tree.paths[at]];
        p->chance[word] += chance;
    }
}

static void add_softmax_probabilities(const prediction *p, double weight) {
    size_t words = p->model->vocab.size;
    double max = -INFINITY, sum = 0;
    for (size_t word = 0; word < words; word++)
        max = fmax(max, p->work[word] = score(p->model, W2V_OUTPUT, word, p->hidden));
    for (size_t word = 0; word < words; word++) sum += p->work[word] = exp(p->work[word] - max);
    for (size_t word = 0; word < words; word++) p->chance[word] += weight * p->work[word] / sum;
}

/* The sentence marker's row is never trained, and would score one half. */
static void add_sigmoids(const prediction *p, double weight) {
    for (size_t word = p->model->settings.sentence_marker; word < p->model->vocab.size; word++)
        p->chance[word] += weight * sigmoid(score(p->model, W2V_OUTPUT, word, p->hidden) +
                                            p->model->settings.offset);
}

static w2v_status add_words(const prediction *p, const char *const *words, size_t count) {
    const w2v_model *model = p->model;
    bool cbow = model->settings.model == W2V_CBOW;
    double share = cbow && model->settings.combine == W2V_COMBINE_MEAN ? 1 / (double)count : 1;
    void (*add)(const prediction *, double) = p->tree.codes ? add_tree_probabilities
                                              : model->settings.loss == W2V_LOSS_SOFTMAX
                                                  ? add_softmax_probabilities
                                                  : add_sigmoids;
    for (size_t i = 0; i < count; i++) {
        size_t row;
        W2V_CHECK(w2v_model_find(model, words[i], &row));
        for (int d = 0; d < model->dim; d++)
            p->hidden[d] = (cbow ? p->hidden[d] : 0) + share * w2v_model_vector(model, row)[d];
        if (!cbow) add(p, 1 / (double)count);
    }
    if (cbow) add(p, 1);
    return w2v_ok();
}

w2v_status w2v_predict(const w2v_model *model, const char *const *words, size_t count, size_t k,
                       w2v_match *matches, size_t *found, bool *probabilities) {
    size_t size = model->vocab.size;
    bool tree = model->tables[W2V_NODES].values;
    *found = 0;
    *probabilities = tree || model->settings.loss == W2V_LOSS_SOFTMAX;
    if (count == 0) return W2V_BAD_USAGE("a prediction needs a word");
    if (!tree && !model->tables[W2V_OUTPUT].values)
        return W2V_BAD_DATA("these vectors have no output weights to predict with; train with -o "
                            "MODEL.safetensors");
    w2v_status status = w2v_ok();
    w2v_unseen unseen = {};
    const w2v_model host = w2v_model_admitting(model, &unseen);
    prediction p = {&host, .hidden = w2v_alloc(&status, model->dim, sizeof(double)),
                    .work = w2v_alloc(&status, size, sizeof(double)),
                    .chance = w2v_alloc(&status, size, sizeof(double))};
    W2V_TRY(status);
    if (tree) W2V_TRY(w2v_tree_init(&p.tree, w2v_model_tree_counts(model), (uint32_t)size, 0));
    W2V_TRY(add_words(&p, words, count));
    *found = W2V_MIN(k, size);
    w2v_best_clear(matches, *found);
    for (size_t word = 0; *found && word < size; word++)
        w2v_best_offer(matches, *found, (w2v_match){word, (float)p.chance[word]});
    w2v_best_sort(matches, *found);
done:
    w2v_unseen_free(&unseen);
    w2v_tree_free(&p.tree);
    free(p.chance);
    free(p.work);
    free(p.hidden);
    return status;
}
