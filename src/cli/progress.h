/* Progress on standard error: a bar on a terminal, occasional plain lines in a log. */
#ifndef W2V_CLI_PROGRESS_H
#define W2V_CLI_PROGRESS_H

#include "w2v.h"

typedef struct {
    w2v_monitor monitor; /* points back here, so the struct must stay in place */
    bool quiet, terminal;
    bool bar_shown;
    double last_shown;
} w2v_display;

void w2v_display_init(w2v_display *display, bool quiet);

/* From now on SIGTERM, SIGUSR1 and SIGINT make every display ask the work to stop. `at_once`
 * is for reading a pipe, which may never answer, and of which nothing can be saved. */
void w2v_stop_on_signals(bool at_once);

/* Removes the bar, so that other text can follow. */
void w2v_display_clear(w2v_display *display);

#endif
