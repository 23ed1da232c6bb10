/* Timing one backend on a corpus, through the trainer's own plan and batch builder. */
#ifndef W2V_BENCH_TRIAL_H
#define W2V_BENCH_TRIAL_H

#include "bench/work.h"
#include "corpus/corpus.h"

/* `settings` must name the device. Each of the `repeats` lasts at least `seconds`. */
w2v_status w2v_trial_run(const w2v_corpus *corpus, const w2v_settings *settings, int repeats,
                         double seconds, w2v_trial *out);

#endif
