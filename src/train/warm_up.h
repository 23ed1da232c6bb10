/* CUDA takes about a second to start on a GPU, which it can do while the text is being read. */
#ifndef W2V_TRAIN_WARM_UP_H
#define W2V_TRAIN_WARM_UP_H

#include "w2v.h"

#include <pthread.h>

/* Zero all but `settings`. */
typedef struct {
    const w2v_settings *settings;
    bool was_tried, is_running;
    pthread_t thread;
} w2v_warm_up;

/* Starts it once a GPU is sure to be wanted: at once if `device` names one, and under "auto" when
 * so many words have been read. A failure is left for training to find and report. */
void w2v_warm_up_offer(w2v_warm_up *warm_up, uint64_t words_read);

void w2v_warm_up_finish(w2v_warm_up *warm_up);

#endif
