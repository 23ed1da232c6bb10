/* Floats as decimal text. Vector files hold hundreds of millions, and the C library takes ten times
 * as long over the common ones. */
#ifndef W2V_BASE_DECIMAL_H
#define W2V_BASE_DECIMAL_H

#include <stdint.h>

constexpr int W2V_FLOAT_BYTES = 24;

/* As strtof in the "C" locale, to the bit. */
float w2v_parse_float(const char *text, char **end);

/* Both write a finite value without a NUL, and return the end. The first reads back the same; the
 * second has the six decimals of `%f`, unless the value is too large for those to be of use. */
char *w2v_format_float(float value, char *out);
char *w2v_format_six_decimals(float value, char *out);

/* Writes no NUL, and returns the end. */
char *w2v_format_whole(uint64_t value, char *out);

#endif
