#include "train/rate.h"

enum { MANY_VISITS = 500 };

/* How often a typical word is a centre over the whole run: the geometric mean. */
static double typical_visits(const w2v_plan *plan) {
    double logs = 0, words = 0;
    for (uint32_t word = 0; word < plan->job.words; word++) {
        if (plan->corpus->occurrences[word] == 0) continue;
        logs += log(w2v_plan_kept(plan, word));
        words++;
    }
    return exp(logs / words) * plan->settings.epochs;
}

static double default_rate(const w2v_plan *plan) {
    const w2v_job *job = &plan->job;
    /* word2vec.c and gensim give each context row the whole gradient of the mean, and gensim gives
     * it a share of the gradient of the sum. Their input rows thus learn at another rate than their
     * output rows, which is the same as learning both at the geometric mean, on rescaled tables. */
    double contexts = job->cbow ? fmax(plan->pairs, 1) : 1;
    if (plan->settings.alpha != W2V_AUTO)
        return plan->settings.alpha * pow(contexts, job->sum ? -0.5 : 0.5);
    /* A high rate serves the rare words of text. Without any, as in graph walks, it only adds
     * noise, and over many epochs it learns their few contexts by heart. */
    double visits = typical_visits(plan);
    double scale = W2V_CLAMP(150 / visits, sqrt(5.0 / plan->settings.epochs), 1);
    if (!job->cbow) return 0.05 * fmin(scale, fmax(MANY_VISITS / visits, 0.5));
    return scale * (job->sum ? 0.025 : job->tree ? 0.1 : 0.15);
}

void w2v_plan_choose_rate(w2v_plan *plan) {
    plan->has_default_rate = plan->settings.lr == W2V_AUTO && plan->settings.alpha == W2V_AUTO;
    if (plan->settings.lr == W2V_AUTO) plan->settings.lr = default_rate(plan);
    /* The cap would otherwise make every rate above 1 the same, and hide a mistyped one. */
    plan->job.cap = (float)(20 * fmax(1, plan->settings.lr));
}

/* A merge keeps only part of the workers' changes, which a higher rate makes up for
 * in rare words. */
void w2v_plan_set_workers(w2v_plan *plan, int workers) {
    plan->workers = workers;
    if (plan->has_default_rate && typical_visits(plan) < MANY_VISITS)
        plan->settings.lr *= pow(W2V_MIN(workers, 8), 1 / 6.0);
}

double w2v_rate_at(const w2v_settings *settings, double epochs_done) {
    return settings->lr * (1 - (1 - settings->lr_end) * epochs_done / settings->epochs);
}
