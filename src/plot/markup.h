/* What the writers of SVG and HTML share. */
#ifndef W2V_PLOT_MARKUP_H
#define W2V_PLOT_MARKUP_H

#include "base/output.h"

/* As text in XML or HTML, whatever its bytes. */
void w2v_markup_text(w2v_output *output, const char *text, size_t most_bytes);

#endif
