/* Naming a file that is not what a reader wanted. */
#ifndef W2V_BASE_IDENTIFY_H
#define W2V_BASE_IDENTIFY_H

#include "base/status.h"

#define W2V_PARQUET_MAGIC "PAR1\x15"

/* Fails with what a file that starts so is, and what to do, unless it is text. `advice` is for
 * UTF-16. */
w2v_status w2v_need_text(const char *name, w2v_text head, const char *advice);

#endif
