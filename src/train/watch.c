#include "train/watch.h"

/* The mean loss for each term of a model that gives every pair the same score. */
static double constant_score_loss(const w2v_job *job, double score) {
    if (job->softmax) return log(job->words);
    double true_loss = log1p(exp(-score)), noise_loss = log1p(exp(score));
    double sampled_terms = job->sampled ? 1 + job->negative : 0;
    double sampled_loss = job->sampled ? true_loss + job->negative * noise_loss : 0;
    /* The other terms are turns in the tree, where both ways are about as likely. */
    return (sampled_loss + (job->input_terms - sampled_terms) * M_LN2) / job->input_terms;
}

double w2v_base_rate_loss(const w2v_job *job) {
    return constant_score_loss(job, -log(W2V_MAX(job->negative, 1)));
}

/* By what factor a sound loss may exceed its expected value: a little for the noise of the steps,
 * and the more the fewer centres it is the mean of. */
static double allowance(const w2v_plan *plan, w2v_loss loss) {
    double centres = loss.terms / plan->job.input_terms / plan->predictions;
    return 1.01 + 4 / sqrt(centres);
}

w2v_verdict w2v_watch_loss(w2v_loss_watch *watch, const w2v_plan *plan, w2v_loss loss) {
    const w2v_job *job = &plan->job;
    if (loss.terms == 0) return W2V_LOSS_IS_SOUND;
    double mean = loss.sum / loss.terms, margin = allowance(plan, loss);
    if (!isfinite(mean)) return W2V_LOSS_DIVERGES;
    /* New tables score nothing but the offset. A starting model may fit this text well or badly. */
    if (watch->first == 0)
        watch->first = watch->lowest = watch->last =
            plan->start->init ? mean * margin : constant_score_loss(job, job->offset);
    double bound = fmax(w2v_base_rate_loss(job), watch->lowest) * margin;
    bool rises = mean > watch->last;
    watch->lowest = fmin(watch->lowest, mean * margin);
    watch->last = mean;
    if (mean > 2 * bound) return W2V_LOSS_DIVERGES;
    return mean > bound && rises ? W2V_LOSS_CLIMBS : W2V_LOSS_IS_SOUND;
}

bool w2v_ends_worse(const w2v_loss_watch *watch, const w2v_plan *plan, w2v_loss last_epoch) {
    if (last_epoch.terms == 0) return false;
    double bound = fmax(w2v_base_rate_loss(&plan->job), watch->first);
    return last_epoch.sum / last_epoch.terms > bound * allowance(plan, last_epoch);
}
