/* The JSON record of a training run. */
#ifndef W2V_CLI_REPORT_H
#define W2V_CLI_REPORT_H

#include "cli/cli.h"

/* Seconds of the phases that lie outside w2v_train. */
typedef struct {
    double read, write, total;
} w2v_timing;

w2v_status w2v_report_write(const w2v_report *report, const w2v_timing *timing, const char *path);

/* The result of --dry-run. */
w2v_status w2v_estimate_print(const w2v_estimate *estimate, double read_seconds, bool json);

#endif
