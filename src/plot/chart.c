/* A bar chart of speeds. */
#include "plot/markup.h"

#include <math.h>
#include <string.h>

#define MARK "data-w2v=\"chart\""

/* Pixels. The font has a fixed width. */
constexpr int LETTER = 8;
constexpr int ROW = 22;
constexpr int TOP = 48;
constexpr int MARGIN = 16;
constexpr int BARS = 480;
constexpr int VALUES = 90;

static bool starts_group(const w2v_bar *bars, size_t i) {
    return *bars[i].group && (i == 0 || strcmp(bars[i].group, bars[i - 1].group) != 0);
}

static void write_bar(const w2v_bar *bar, int left, int y, double scale, w2v_output *output) {
    int low = left + (int)(bar->lowest * scale), high = left + (int)(bar->highest * scale);
    w2v_output_print(output, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">", left - LETTER, y + 4);
    w2v_markup_text(output, bar->label, sizeof bar->label);
    w2v_output_print(output,
                     "</text>\n<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"14\" fill=\"%s\"/>\n"
                     "<path d=\"M%d %dv8m0-4H%dm0-4v8\" stroke=\"#222\"/>\n"
                     "<text x=\"%d\" y=\"%d\">%.2f</text>\n",
                     left, y - 7, (int)fmax(1, bar->median * scale),
                     bar->is_gpu ? "#e69f00" : "#56b4e9", low, y - 4, high, high + LETTER, y + 4,
                     bar->median / 1e6);
}

w2v_status w2v_chart_save(const w2v_bar *bars, size_t count, const char *path) {
    w2v_output *output;
    W2V_CHECK(w2v_output_create(path, &output));
    double highest = 0, letters = 0;
    int height = TOP + MARGIN;
    for (size_t i = 0; i < count; i++) {
        highest = fmax(highest, bars[i].highest);
        letters = fmax(letters, (double)strlen(bars[i].label));
        height += ROW * (1 + starts_group(bars, i));
    }
    int left = MARGIN + LETTER * (1 + (int)letters), y = TOP;
    w2v_output_print(output,
                     "<svg xmlns=\"http://www.w3.org/2000/svg\" " MARK
                     " width=\"%d\" height=\"%d\" "
                     "font-family=\"monospace\" font-size=\"13\">\n"
                     "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                     "<text x=\"%d\" y=\"24\" font-weight=\"bold\">Million words a second: the "
                     "median, and the range of the repeats</text>\n",
                     left + BARS + VALUES, height, MARGIN);
    for (size_t i = 0; i < count; i++, y += ROW) {
        if (starts_group(bars, i)) {
            w2v_output_print(output, "<text x=\"%d\" y=\"%d\" font-weight=\"bold\">", MARGIN,
                             y + 6);
            w2v_markup_text(output, bars[i].group, sizeof bars[i].group);
            w2v_output_print(output, "</text>\n");
            y += ROW;
        }
        write_bar(&bars[i], left, y, BARS / highest, output);
    }
    w2v_output_print(output, "</svg>\n");
    return w2v_output_finish(output, w2v_ok());
}
