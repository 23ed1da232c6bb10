#include "corpus/sampler.h"

#include "base/random.h"
#include "base/settings.h"

#include <inttypes.h>
#include <math.h>

static int by_rising_value(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The count of the middle word, among those that have one. In a large vocabulary it is at most
 * 2 / MANY_WORDS of all tokens, which is too few to matter, and 0 stands for it. */
static double median_count(const w2v_sampler *sampler) {
    constexpr int MANY_WORDS = 1024;
    uint64_t counts[MANY_WORDS] = {};
    size_t size = 0;
    for (uint32_t word = 0; word < sampler->corpus->vocab.size; word++) {
        if (w2v_sampler_count(sampler, word) == 0) continue;
        if (size == MANY_WORDS) return 0;
        counts[size++] = sampler->corpus->vocab.counts[word];
    }
    qsort(counts, size, sizeof *counts, by_rising_value);
    uint64_t median = counts[size / 2];
    return (double)median;
}

/* Subsampling is meant for the few words that crowd out the rest. Where the typical word is itself
 * frequent, as in a toy corpus or among a few categories, the threshold rises until half of that
 * word stays. It is never below ten occurrences. */
static double automatic_threshold(const w2v_sampler *sampler, double total) {
    const double ratio_that_keeps_half = 0.134; /* sqrt(ratio) + ratio = 1/2 */
    const double least_occurrences = 10;
    double occurrences = fmax(ratio_that_keeps_half * median_count(sampler), least_occurrences);
    return W2V_CLAMP(occurrences / total, W2V_USUAL_SAMPLE, 1.0);
}

static void choose_sample(w2v_sampler *sampler, w2v_settings *settings) {
    double total = 0;
    for (uint32_t word = 0; word < sampler->corpus->vocab.size; word++)
        total += w2v_sampler_count(sampler, word);
    if (settings->sample == W2V_AUTO) settings->sample = automatic_threshold(sampler, total);
    double sample = settings->sample;
    for (uint32_t word = 0; word < sampler->corpus->vocab.size; word++) {
        /* This is word2vec's rule. */
        double ratio = sample * total / fmax(w2v_sampler_count(sampler, word), 1);
        double chance = sample > 0 ? fmin(1, sqrt(ratio) + ratio) : 1;
        sampler->keep[word] = (uint16_t)fmax(0, round(chance * 65536) - 1);
        sampler->kept += w2v_sampler_kept(sampler, word);
    }
}

static w2v_status choose_window(w2v_sampler *sampler, w2v_settings *settings) {
    const w2v_corpus *corpus = sampler->corpus;
    if (corpus->pairs_at[1] == 0)
        return W2V_BAD_DATA("nothing to train on: %" PRIu64 " tokens read, and no line has two "
                            "words of the vocabulary; each line should be a sentence",
                            corpus->words_read);
    bool whole_line = settings->window.left == W2V_WINDOW_LINE;
    if (settings->window_weights == W2V_WEIGHTS_AUTO)
        settings->window_weights = whole_line ? W2V_WEIGHTS_FLAT : W2V_WEIGHTS_LINEAR;
    sampler->flat = settings->window_weights == W2V_WEIGHTS_FLAT;
    sampler->left = settings->window.left;
    sampler->right = settings->window.right;
    sampler->span = settings->window;
    if (!whole_line && W2V_MAX(sampler->left, sampler->right) <= W2V_MAX_WINDOW) return w2v_ok();
    if (corpus->pairs_at[W2V_MAX_WINDOW + 1] > 0)
        return W2V_BAD_DATA(
            "--window line, or above %d, takes lines of up to %d words, since a line's cost "
            "is the square of its length, and the corpus has longer ones; "
            "split them, or use --window %d --window-weights flat",
            W2V_MAX_WINDOW, W2V_MAX_WINDOW + 1, W2V_MAX_WINDOW);
    int reach = 1;
    while (corpus->pairs_at[reach + 1] > 0) reach++;
    if (whole_line) sampler->span = (w2v_window){reach, reach};
    sampler->left = W2V_MIN(sampler->span.left, reach);
    sampler->right = W2V_MIN(sampler->span.right, reach);
    return w2v_ok();
}

/* Each line in an order of its own, by an inside-out Fisher-Yates shuffle. */
static const uint32_t *unordered_lines(const w2v_corpus *corpus, uint64_t seed, uint32_t epoch,
                                       uint64_t begin, uint64_t end, uint32_t *room) {
    const uint32_t *stored = w2v_corpus_tokens(corpus);
    while (!(stored[begin] & W2V_LINE_START)) begin--;
    uint32_t *tokens = room - begin;
    for (uint64_t line = begin, at = begin; line <= end && line < corpus->size; line = at) {
        w2v_stream stream = w2v_random_stream(seed, W2V_DRAW_LINE_ORDER, epoch, line);
        do {
            uint32_t bits = (uint32_t)w2v_stream_draw(stream, at - line);
            uint64_t place = line + w2v_random_below(bits, (uint32_t)(at - line + 1));
            tokens[at] = tokens[place];
            tokens[place] = w2v_token_word(stored[at]);
        } while (++at < corpus->size && !(stored[at] & W2V_LINE_START));
        tokens[line] |= W2V_LINE_START;
        tokens[at] = W2V_LINE_START;
    }
    return tokens;
}

w2v_stretch w2v_sampler_stretch(const w2v_sampler *sampler, uint32_t epoch, uint64_t begin,
                                uint64_t end, uint32_t *room) {
    const w2v_corpus *corpus = sampler->corpus;
    const w2v_walks *walks = corpus->walks;
    if (!sampler->longest_line) return (w2v_stretch){w2v_corpus_tokens(corpus), begin, end};
    if (!walks)
        return (w2v_stretch){unordered_lines(corpus, sampler->seed, epoch, begin, end, room), begin,
                             end};
    size_t size = w2v_walk(walks, epoch, w2v_divide_up(begin, walks->length),
                           w2v_divide_up(end, walks->length), room);
    room[size] = W2V_LINE_START;
    return (w2v_stretch){room - begin, begin, begin + size};
}

static w2v_status take_lines_as_sets(w2v_sampler *sampler) {
    constexpr int LONGEST_SET = 1000000;
    const w2v_corpus *corpus = sampler->corpus;
    for (uint64_t at = 0, length = 0; at < corpus->size; at++) {
        length = w2v_corpus_tokens(corpus)[at] & W2V_LINE_START ? 1 : length + 1;
        sampler->longest_line = W2V_MAX(sampler->longest_line, length);
        if (length > LONGEST_SET)
            return W2V_BAD_DATA("--unordered takes lines of up to %d words", LONGEST_SET);
    }
    w2v_corpus_release(corpus, 0, corpus->size);
    return w2v_ok();
}

w2v_status w2v_sampler_init(w2v_sampler *sampler, const w2v_corpus *corpus,
                            w2v_settings *settings) {
    /* Ranks that drew the same noise words at the same time would all push them the same way. The
     * odd factor keeps one job's ranks apart from the next seed's. */
    uint64_t seed = (uint64_t)settings->seed + w2v_rank(settings->ranks) * 0x9E3779B97F4A7C15ULL;
    *sampler = (w2v_sampler){corpus, .seed = seed};
    W2V_CHECK(choose_window(sampler, settings));
    w2v_status status = w2v_ok();
    sampler->keep = w2v_alloc(&status, corpus->vocab.size, sizeof *sampler->keep);
    W2V_CHECK(status);
    choose_sample(sampler, settings);
    if (corpus->walks) sampler->longest_line = corpus->walks->length;
    return settings->unordered && !corpus->walks ? take_lines_as_sets(sampler) : status;
}

void w2v_sampler_free(w2v_sampler *sampler) { free(sampler->keep); }
