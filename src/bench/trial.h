/* Timing one backend on a corpus, through the trainer's own plan and batch builder. */
#ifndef W2V_BENCH_TRIAL_H
#define W2V_BENCH_TRIAL_H

#include "bench/work.h"
#include "text/corpus.h"

enum { W2V_MAX_REPEATS = 99 };

/* Words are counted before subsampling. */
typedef struct {
    double median, lowest, highest; /* words a second, with building and copying */
    double build_rate;              /* words a second of the builder alone, on all threads */
    double step_rate;               /* and of the backend alone, on batches that it already holds */
    double ceiling; /* and of the hardware's multiply-adds, or on a GPU its traffic */
    double loss;   /* at the end of a first stretch of batches that is the same for every backend */
    w2v_work work; /* for each word */
    int threads, in_flight;
    char device[160];
} w2v_trial;

/* `settings` must name the device. Each of the `repeats` lasts at least `seconds`. */
w2v_status w2v_trial_run(const w2v_corpus *corpus, const w2v_settings *settings, int repeats,
                         double seconds, w2v_trial *out);

#endif
