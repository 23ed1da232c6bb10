/* The likeliest other items. Negative sampling learns the log of how much likelier an item is
 * beside another than as noise, so adding the log of the latter gives the item's own chance.
 *
 * Each item of a line lists its likeliest companions, and the line's answer is the mean of those
 * lists. That finds more than one search by the mean vector does, which blurs a basket of unlike
 * things. */
#include "query/lines.h"

#include <float.h>

constexpr int LEADERS = 10;      /* the start of a list, whose chances are scaled to add up to 1 */
constexpr int USUAL_DEPTH = 128; /* of the lists, where several are mixed */
constexpr int MOST_LISTED = 1 << 22; /* matches that are held at once */

typedef struct {
    const w2v_model *model;
    w2v_index index;
    size_t k, depth;
    w2v_lines items;  /* each of some lines' items once, as a line of its own */
    uint32_t *places; /* of each row among those, plus 1; or 0 */
    w2v_region lists;
    float *sums;       /* for each row; all zeros between lines */
    uint32_t *touched; /* the rows with a sum */
} recommender;

static void vector_of(const w2v_model *model, const uint32_t *rows, size_t count, float *query) {
    if (count > 0) w2v_model_add_row(model, *rows, 1, query);
}

/* Full softmax has learnt the items' frequencies itself. */
static void weigh_items(const w2v_model *model, float *scales, float *biases) {
    float power = model->settings.loss == W2V_LOSS_SOFTMAX ? 0 : (float)model->settings.noise_power;
    for (size_t row = model->settings.sentence_marker; row < model->vocab.size; row++) {
        scales[row] = !model->candidates || model->candidates[row] != 0 ? 1 : 0;
        biases[row] = power * logf((float)W2V_MAX(model->vocab.counts[row], 1));
    }
}

static w2v_status make_lists(recommender *r) {
    W2V_CHECK(w2v_region_reserve(&r->lists, r->items.count * r->depth * sizeof(w2v_match) + 1));
    w2v_match *lists = (w2v_match *)r->lists.data;
    W2V_CHECK(w2v_search_lines(r->model, (w2v_line_search){r->index, vector_of}, &r->items,
                               r->depth, lists));
    for (w2v_match *list = lists; list < lists + r->items.count * r->depth; list += r->depth) {
        float best = list->score, leaders = 0;
        for (size_t i = 0; i < r->depth && list[i].row != W2V_NO_MATCH; i++) {
            list[i].score = expf(list[i].score - best);
            if (i < LEADERS) leaders += list[i].score;
        }
        for (size_t i = 0; i < r->depth; i++) list[i].score /= leaders;
    }
    return w2v_ok();
}

/* A model whose window has one side has learnt what comes next, so the last items count most. */
static float weight_of(const w2v_model *model, size_t from_end) {
    w2v_window window = model->settings.window;
    bool is_ordered = (window.left == 0 || window.right == 0) && !model->settings.unordered;
    return is_ordered ? 1 / (float)from_end : 1;
}

static void mix_lists(recommender *r, const uint32_t *rows, size_t count, w2v_match *best) {
    size_t touched = 0, known = 0, size = r->model->vocab.size;
    float total = 0;
    for (size_t at = count; at-- > 0;) {
        if (rows[at] >= size) continue;
        const w2v_match *list = (w2v_match *)r->lists.data + (r->places[rows[at]] - 1) * r->depth;
        float weight = weight_of(r->model, ++known);
        total += weight;
        for (size_t i = 0; i < r->depth && list[i].row != W2V_NO_MATCH; i++) {
            if (r->sums[list[i].row] == 0) r->touched[touched++] = (uint32_t)list[i].row;
            r->sums[list[i].row] += fmaxf(weight * list[i].score, FLT_MIN);
        }
    }
    for (size_t at = 0; at < count; at++)
        if (rows[at] < size) r->sums[rows[at]] = 0;
    w2v_best_clear(best, r->k);
    for (const uint32_t *row = r->touched; row < r->touched + touched; r->sums[*row++] = 0)
        if (r->sums[*row] > 0) w2v_best_offer(best, r->k, (w2v_match){*row, r->sums[*row] / total});
    w2v_best_sort(best, r->k);
}

static void add_items(recommender *r, const w2v_lines *lines, size_t line) {
    for (uint64_t at = lines->starts[line]; at < lines->starts[line + 1]; at++) {
        uint32_t row = lines->rows[at];
        if (row >= r->model->vocab.size || r->places[row] != 0) continue;
        r->items.rows[r->items.count++] = row;
        r->items.starts[r->items.count] = r->places[row] = (uint32_t)r->items.count;
    }
}

static w2v_status answer(recommender *r, const w2v_lines *lines, w2v_match *matches) {
    for (size_t first = 0, end = 0; first < lines->count; first = end) {
        while (end < lines->count && r->items.count * r->depth < MOST_LISTED)
            add_items(r, lines, end++);
        W2V_CHECK(make_lists(r));
        for (size_t line = first; line < end; line++)
            mix_lists(r, lines->rows + lines->starts[line],
                      lines->starts[line + 1] - lines->starts[line], matches + line * r->k);
        while (r->items.count > 0) r->places[r->items.rows[--r->items.count]] = 0;
    }
    return w2v_ok();
}

w2v_status w2v_recommend(const w2v_model *model, const w2v_lines *lines, size_t k,
                         w2v_match *matches) {
    size_t size = model->vocab.size, depth = W2V_MAX(k, LEADERS);
    if (!model->tables[W2V_OUTPUT].values)
        return W2V_BAD_DATA("recommending needs output weights, which these vectors lack; train "
                            "with -o MODEL.safetensors, and not with --loss hs");
    for (size_t line = 0; line < lines->count; line++)
        if (lines->starts[line + 1] - lines->starts[line] > 1) depth = W2V_MAX(2 * k, USUAL_DEPTH);
    w2v_status status = w2v_ok();
    float *scales = w2v_alloc(&status, 2 * size, sizeof *scales);
    recommender r = {model,
                     {{model->tables[W2V_OUTPUT].values, model->stride, size},
                      nullptr,
                      model->dim,
                      scales,
                      model->compute},
                     k,
                     W2V_MIN(depth, size),
                     {0, w2v_alloc(&status, size + 1, sizeof(uint64_t)),
                      w2v_alloc(&status, size, sizeof(uint32_t))},
                     w2v_alloc(&status, size, sizeof *r.places),
                     .sums = w2v_alloc(&status, size, sizeof *r.sums),
                     w2v_alloc(&status, size, sizeof *r.touched)};
    if (status.code == W2V_OK && k > 0) {
        r.index.biases = scales + size;
        weigh_items(model, scales, scales + size);
        status = answer(&r, lines, matches);
    }
    free(r.touched);
    free(r.sums);
    w2v_region_free(&r.lists);
    free(r.places);
    w2v_lines_clear(&r.items);
    free(scales);
    return status;
}
