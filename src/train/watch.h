/* Watching the loss, so that a run which goes wrong is reined in or stopped. */
#ifndef W2V_TRAIN_WATCH_H
#define W2V_TRAIN_WATCH_H

#include "train/plan.h"

/* The losses are means for each term, over a batch or a step of several workers. All zeros is a run
 * that has had none. */
typedef struct {
    double first;  /* what the model began with */
    double lowest; /* that it has surely reached */
    double last;
    int halvings; /* of the step cap so far */
} w2v_loss_watch;

typedef enum {
    W2V_LOSS_IS_SOUND,
    W2V_LOSS_CLIMBS,  /* a tighter cap may yet save the run */
    W2V_LOSS_DIVERGES /* the vectors are spoilt, even if the loss should fall again */
} w2v_verdict;

/* The loss of a model that knows only how often a label is 1, or how many words there are. */
double w2v_base_rate_loss(const w2v_job *job);

/* Takes the loss of the next stretch of training. */
w2v_verdict w2v_watch_loss(w2v_loss_watch *watch, const w2v_plan *plan, w2v_loss loss);

/* Whether the last epoch's loss is above both the base rate's and the run's first. */
bool w2v_ends_worse(const w2v_loss_watch *watch, const w2v_plan *plan, w2v_loss last_epoch);

#endif
