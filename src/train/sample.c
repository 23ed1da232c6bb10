#include "train/sample.h"

static int by_rising_value(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The count of the middle word, among those that have one. In a large vocabulary it is at most
 * 2 / MANY_WORDS of all tokens, which is too few to matter, and 0 stands for it. */
static double median_count(const w2v_plan *plan) {
    enum { MANY_WORDS = 1024 };
    uint64_t counts[MANY_WORDS] = {0};
    size_t size = 0;
    for (uint32_t word = 0; word < plan->job.words; word++) {
        if (w2v_plan_count(plan, word) == 0) continue;
        if (size == MANY_WORDS) return 0;
        counts[size++] = plan->corpus->vocab.counts[word];
    }
    qsort(counts, size, sizeof *counts, by_rising_value);
    uint64_t median = counts[size / 2];
    return (double)median;
}

/* Subsampling is meant for the few words that crowd out the rest. Where the typical word is itself
 * frequent, as in a toy corpus or among a few categories, the threshold rises until half of that
 * word stays. It is never below ten occurrences. */
static double automatic_threshold(const w2v_plan *plan, double total) {
    const double ratio_that_keeps_half = 0.134; /* sqrt(ratio) + ratio = 1/2 */
    const double least_occurrences = 10;
    double occurrences = fmax(ratio_that_keeps_half * median_count(plan), least_occurrences);
    return W2V_CLAMP(occurrences / total, W2V_USUAL_SAMPLE, 1.0);
}

void w2v_plan_choose_sample(w2v_plan *plan) {
    double total = 0;
    for (uint32_t word = 0; word < plan->job.words; word++) total += w2v_plan_count(plan, word);
    if (plan->settings.sample == W2V_AUTO) plan->settings.sample = automatic_threshold(plan, total);
    double sample = plan->settings.sample;
    for (uint32_t word = 0; word < plan->job.words; word++) {
        /* This is word2vec's rule. */
        double ratio = sample * total / fmax(w2v_plan_count(plan, word), 1);
        double chance = sample > 0 ? fmin(1, sqrt(ratio) + ratio) : 1;
        plan->keep[word] = (uint16_t)fmax(0, round(chance * 65536) - 1);
        plan->kept += w2v_plan_kept(plan, word);
    }
}
