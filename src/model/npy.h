/* The header of NumPy's .npy files. */
#ifndef W2V_MODEL_NPY_H
#define W2V_MODEL_NPY_H

#include "base/output.h"

/* How a header starts. NumPy writes the first, so the order of the keys marks a file of means. */
#define W2V_NPY_USUAL "{'descr': '<f4', 'fortran_order': False"
#define W2V_NPY_OF_MEANS "{'fortran_order': False, 'descr': '<f4'"

void w2v_npy_write_header(w2v_output *output, const char *start, size_t rows, int columns);

#endif
