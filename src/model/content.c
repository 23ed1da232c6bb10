/* A model as the arrays that a program holds, and back. */
#include "model/subwords.h"

static w2v_status take_record(w2v_model *model, const char *record) {
    model->settings = w2v_settings_default();
    if (!record) return w2v_ok();
    model->recorded = json_loads(record, 0, nullptr);
    if (!json_is_object(model->recorded))
        return W2V_BAD_USAGE("a model's record must be a JSON object");
    W2V_CHECK(w2v_settings_from_json(&model->settings, model->recorded));
    return w2v_ngrams_of(&model->settings, &model->ngrams);
}

static w2v_status check_rows(const w2v_model *model, bool has_buckets) {
    size_t words = model->vocab.size;
    const size_t least[W2V_TABLES] = {words, words, words - 1, words,
                                      has_buckets ? 1 : model->ngrams.buckets};
    bool subwords = w2v_has_subwords(model);
    if (subwords ? !model->ngrams.longest || !model->tables[W2V_OWN].values
                 : !model->tables[W2V_INPUT].values)
        return W2V_BAD_USAGE(
            "a model needs vectors, or else subwords with their own and n-gram rows");
    for (int kind = 0; kind < W2V_TABLES; kind++) {
        const w2v_table *table = &model->tables[kind];
        bool fits = kind == W2V_NGRAMS && has_buckets ? table->rows >= least[kind]
                                                      : table->rows == least[kind];
        if (table->values && !fits)
            return W2V_BAD_USAGE("the %s table has %zu rows, and should have %zu",
                                 w2v_table_names[kind], table->rows, least[kind]);
    }
    return w2v_ok();
}

static w2v_status assemble(w2v_model *model, const w2v_content *content, const char *record) {
    model->dim = content->dim;
    model->stride = content->stride;
    memcpy(model->tables, content->tables, sizeof model->tables);
    W2V_CHECK(take_record(model, record));
    W2V_CHECK(w2v_vocab_add_words(&model->vocab, content->words));
    W2V_CHECK(check_rows(model, content->buckets));
    if (content->buckets) W2V_CHECK(w2v_model_index_buckets(model, content->buckets));
    if (content->tree_counts) W2V_CHECK(w2v_model_set_tree_counts(model, content->tree_counts));
    int threads = w2v_threads(W2V_AUTO);
    if (!model->tables[W2V_INPUT].values) W2V_CHECK(w2v_model_compose_all(model, threads));
    return w2v_model_check_finite(model, "the model");
}

w2v_status w2v_model_assemble(const w2v_content *content, const char *record, w2v_model **out) {
    *out = nullptr;
    if (content->dim < 1 || content->stride < (size_t)content->dim)
        return W2V_BAD_USAGE("a row needs 1 to `stride` values");
    w2v_status status = w2v_ok();
    *out = w2v_alloc(&status, 1, sizeof **out);
    if (*out) status = assemble(*out, content, record);
    return status.code == W2V_OK ? status : w2v_model_complete(status, out);
}

w2v_status w2v_model_from_arrays(w2v_words words, float *vectors, int dim, size_t stride,
                                 w2v_model **out) {
    return w2v_model_assemble(&(w2v_content){words, dim, stride, {{vectors, words.count}}}, nullptr,
                              out);
}

w2v_content w2v_model_content(w2v_model *model) {
    w2v_content content = {w2v_vocab_words(&model->vocab), model->dim, model->stride,
                           .buckets = model->buckets, .tree_counts = model->tree_counts};
    memcpy(content.tables, model->tables, sizeof content.tables);
    return content;
}

w2v_status w2v_model_copy_record(const w2v_model *model, char **json) {
    *json = model->recorded ? json_dumps(model->recorded, JSON_ENCODE_ANY) : strdup("{}");
    return *json ? w2v_ok() : W2V_NO_MEMORY("out of memory for a model's record");
}
