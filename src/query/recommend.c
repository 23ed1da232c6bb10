/* The likeliest other items. With its offset, negative sampling learns the log of how much likelier
 * an item is here than as noise, so adding the log of the latter gives the item's own chance. */
#include "query/lines.h"

static void mean_of(const w2v_model *model, const uint32_t *rows, size_t count, float *query) {
    size_t known = 0;
    for (size_t i = 0; i < count; i++) known += rows[i] < model->vocab.size;
    bool sums = model->settings.model == W2V_CBOW && model->settings.combine == W2V_COMBINE_SUM;
    for (size_t i = 0; i < count; i++)
        if (rows[i] < model->vocab.size)
            w2v_model_add_row(model, rows[i], sums ? 1 : 1 / (float)known, query);
}

/* Full softmax has learnt the items' frequencies itself. */
static void weigh_items(const w2v_model *model, float *scales, float *biases) {
    const w2v_settings *settings = &model->settings;
    double total = 0, offset = settings->offset == W2V_AUTO
                                   ? 0
                                   : settings->offset + log(W2V_MAX(settings->negative, 1));
    for (size_t row = settings->sentence_marker; row < model->vocab.size; row++) {
        scales[row] = !model->candidates || model->candidates[row] != 0 ? 1 : 0;
        if (settings->loss == W2V_LOSS_SOFTMAX) continue;
        biases[row] =
            (float)settings->noise_power * logf((float)W2V_MAX(model->vocab.counts[row], 1));
        total += exp((double)biases[row]);
    }
    float shift = total > 0 ? (float)(offset - log(total)) : 0;
    for (size_t row = 0; row < model->vocab.size; row++) biases[row] += shift;
}

w2v_status w2v_recommend(const w2v_model *model, const w2v_lines *lines, size_t k,
                         w2v_match *matches) {
    size_t size = model->vocab.size;
    if (!model->tables[W2V_OUTPUT].values)
        return W2V_BAD_DATA("recommending needs output weights, which these vectors lack; train "
                            "with -o MODEL.safetensors, and not with --loss hs");
    w2v_status status = w2v_ok();
    float *scales = w2v_alloc(&status, 2 * size, sizeof *scales);
    if (!scales) return status;
    weigh_items(model, scales, scales + size);
    w2v_index index = {{model->tables[W2V_OUTPUT].values, model->stride, size},
                       NULL,
                       model->dim,
                       scales,
                       model->compute,
                       scales + size};
    status = w2v_search_lines(model, (w2v_line_search){index, mean_of}, lines, k, matches);
    free(scales);
    return status;
}
