/* A bar chart of speeds. */
#ifndef W2V_PLOT_CHART_H
#define W2V_PLOT_CHART_H

#include "base/output.h"

typedef struct {
    char group[80], label[200]; /* consecutive bars of one group share a heading */
    bool is_gpu;
    double median, lowest, highest; /* words a second */
} w2v_bar;

void w2v_chart_write_svg(const w2v_bar *bars, size_t count, w2v_output *output);
bool w2v_is_chart_file(const char *path);

#endif
