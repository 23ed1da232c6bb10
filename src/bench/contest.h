/* Trials of every way in which this machine can train. */
#ifndef W2V_BENCH_CONTEST_H
#define W2V_BENCH_CONTEST_H

#include "bench/trial.h"

typedef struct {
    w2v_trial trial;
    const char *variant; /* an instruction set or a GPU's kernel */
    bool is_gpu, examples;
    double speed_up; /* over the first entry: the CPU's best instruction set */
} w2v_entry;

typedef struct {
    int repeats;
    double seconds;
    bool both_shapes; /* or only that of the settings */
    w2v_status (*report)(const w2v_entry *entry, void *context);
    void *context;
} w2v_contest;

/* A device or an instruction set that `settings` name is the only one of its kind to run,
 * but the CPU always does, as the measure of the others. */
w2v_status w2v_contest_run(const w2v_contest *contest, const w2v_corpus *corpus,
                           const w2v_settings *settings);

#endif
