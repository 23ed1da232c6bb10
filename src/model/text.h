/* Between the text formats' table and their reader. */
#ifndef W2V_MODEL_TEXT_H
#define W2V_MODEL_TEXT_H

#include "model/formats.h"

bool w2v_text_matches(w2v_span head);
w2v_status w2v_text_read(const w2v_vector_file *source, w2v_model *model);

/* The first row tells the dimension. */
w2v_status w2v_headless_read(const w2v_vector_file *source, w2v_model *model);

/* Whether a space and a decimal number end the text, as they would in a row with a
 * value too many. */
bool w2v_ends_in_decimal(const char *text, size_t size);

#endif
