/* Telling from the start of a text file how it is laid out. */
#ifndef W2V_SOURCE_LAYOUT_H
#define W2V_SOURCE_LAYOUT_H

#include "base/input.h"
#include "source/records.h"

typedef struct {
    w2v_layout layout;
    uint64_t lines_skipped; /* titles and the header */
    const char *doubt; /* what a file that is taken as plain text looks like instead; or NULL */
} w2v_file_start;

/* Leaves the input at the first record. */
w2v_status w2v_layout_find(w2v_input *input, w2v_wanted wanted, const w2v_settings *settings,
                           bool seeks_doubt, w2v_file_start *out);

#endif
