/* A Parquet file as an Arrow stream. DuckDB decodes it, and is loaded only then. */
#ifndef W2V_SOURCE_PARQUET_H
#define W2V_SOURCE_PARQUET_H

#include "source/arrow.h"

typedef struct w2v_parquet w2v_parquet;

/* Opens `arrow`, whose name is the path, on the wanted columns. After a failure too, close that,
 * and then destroy `out`. */
w2v_status w2v_parquet_open(w2v_arrow *arrow, w2v_wanted wanted, const w2v_settings *settings,
                            int threads, w2v_parquet **out);
void w2v_parquet_destroy(w2v_parquet *parquet);

#endif
