/* What the reader and the writer of Matrix Market files agree on. */
#ifndef W2V_MODEL_MARKET_H
#define W2V_MODEL_MARKET_H

#define W2V_MARKET_BANNER "%%MatrixMarket"

/* Starts a comment that holds, as JSON, how the matrix was made. */
#define W2V_MARKET_SETTINGS "% w2v "

#endif
