#include "train/rate.h"

#include "base/ranks.h"

/* How often a typical word is a centre over the whole run: the geometric mean. */
static double typical_visits(const w2v_plan *plan) {
    double logs = 0, words = 0;
    for (uint32_t word = 0; word < plan->job.words; word++) {
        if (plan->corpus->occurrences[word] == 0) continue;
        logs += log(w2v_sampler_kept(&plan->sampler, word));
        words++;
    }
    return exp(logs / words) * plan->settings.epochs;
}

/* How often a centre's own word stands in its window, on average over a sample of the corpus. */
static w2v_status mean_repeats(const w2v_plan *plan, double *repeats) {
    constexpr int STRETCHES = 64;
    constexpr int STRETCH = 512;
    const w2v_corpus *corpus = plan->corpus;
    w2v_status status = w2v_ok();
    uint32_t *room = w2v_alloc(&status, w2v_stretch_room(&plan->sampler, STRETCH), sizeof *room);
    if (!room) return status;
    uint64_t gap = W2V_MAX(corpus->size / STRETCHES, (uint64_t)STRETCH);
    int window = W2V_MAX(plan->job.left, plan->job.right);
    enum { CENTRES, REPEATS };
    double sums[2] = {};
    for (uint64_t begin = 0; begin < corpus->size; begin += gap) {
        w2v_stretch stretch = w2v_sampler_stretch(&plan->sampler, 0, begin,
                                                  W2V_MIN(begin + STRETCH, corpus->size), room);
        const uint32_t *tokens = stretch.tokens;
        uint64_t end = stretch.end;
        for (uint64_t at = begin; at < end; at++) {
            uint32_t word = w2v_token_word(tokens[at]);
            double stays = w2v_sampler_chance_to_stay(&plan->sampler, word);
            sums[CENTRES] += stays;
            /* The two words of a pair each have the other in their window. */
            for (int back = w2v_reach_left(tokens + at, window); back > 0; back--)
                if (w2v_token_word(tokens[at - back]) == word) sums[REPEATS] += 2 * stays * stays;
        }
        w2v_corpus_release(corpus, begin, end);
    }
    free(room);
    W2V_CHECK(w2v_ranks_sum(plan->settings.ranks, sums, W2V_COUNT(sums), W2V_DOUBLES));
    *repeats = sums[REPEATS] / fmax(sums[CENTRES], 1e-9);
    return w2v_ok();
}

/* A high rate serves the rare words of text. Each rule here names a corpus that it harms, and the
 * lowest wins. */
static w2v_status choose_default_rate(w2v_plan *plan) {
    constexpr int FEW_VISITS = 150;
    constexpr int MANY_VISITS = 500;
    constexpr int USUAL_EPOCHS = 5;
    const w2v_job *job = &plan->job;
    double visits = typical_visits(plan), repeats;
    W2V_CHECK(mean_repeats(plan, &repeats));
    /* Over many epochs, the few contexts of a rare word are learnt by heart. */
    double share =
        fmin(1, fmax(FEW_VISITS / visits, sqrt((double)USUAL_EPOCHS / plan->settings.epochs)));
    /* Where no word is rare, skip-gram only gains noise. */
    share = fmin(share, fmax(MANY_VISITS / visits, plan->rules->least_rate_share));
    /* A word that stands in a window several times takes as many steps on the same evidence. */
    const double repeats_in_text = 0.05; /* which the rates below allow for */
    share = fmin(share, (1 + repeats_in_text) / (1 + repeats));
    plan->settings.lr = share * (job->tree ? plan->rules->rate_with_tree : plan->rules->rate);
    return w2v_ok();
}

/* The second derivative of one term's loss by its score, p (1 - p) for a prediction p. Negative
 * sampling starts at the odds that its offset gives, and ends near 1 to K. */
static double term_curvature(const w2v_job *job) {
    double odds =
        job->tree || job->softmax ? 1 : W2V_CLAMP(exp((double)job->offset), 1.0 / job->negative, 1);
    return odds / ((1 + odds) * (1 + odds));
}

/* Of the words that stay, in nats. */
static double entropy(const w2v_plan *plan) {
    double sum = 0;
    for (uint32_t word = 0; word < plan->job.words; word++) {
        double share = w2v_sampler_kept(&plan->sampler, word) / plan->sampler.kept;
        if (share > 0) sum -= share * log(share);
    }
    return sum;
}

/* A cap of 1 / curvature is stable even if all rows swing together, as those of a small vocabulary
 * do. The more words share the load, the less they do that, and the higher the cap can be. */
static double step_cap(const w2v_plan *plan) {
    const double entropy_of_few_words = 3.5; /* 33 words that are equally frequent */
    double cap = fmax(entropy(plan) / entropy_of_few_words, 0.5) / term_curvature(&plan->job);
    /* The cap would otherwise make every rate above 1 the same, and hide a mistyped one. */
    return cap * fmax(1, plan->settings.lr);
}

double w2v_rate_of_alpha(const w2v_plan *plan, double alpha, double pairs) {
    return alpha * pow(fmax(pairs, 1), plan->rules->alpha_power);
}

w2v_status w2v_plan_choose_rate(w2v_plan *plan) {
    w2v_settings *settings = &plan->settings;
    plan->has_default_rate = settings->lr == W2V_AUTO && settings->alpha == W2V_AUTO;
    if (plan->has_default_rate) W2V_CHECK(choose_default_rate(plan));
    if (settings->alpha != W2V_AUTO && settings->lr == W2V_AUTO)
        settings->lr = w2v_rate_of_alpha(plan, settings->alpha, plan->pairs);
    plan->job.cap = (float)step_cap(plan);
    return w2v_ok();
}

void w2v_plan_set_replicas(w2v_plan *plan, int replicas) {
    constexpr int MOST_THAT_GAIN = 16;
    plan->replicas = replicas;
    if (plan->has_default_rate)
        plan->settings.lr *= pow(W2V_MIN(replicas, MOST_THAT_GAIN), plan->rules->replica_power);
}

double w2v_rate_at(const w2v_settings *settings, double epochs_done) {
    return settings->lr * (1 - (1 - settings->lr_end) * epochs_done / settings->epochs);
}
