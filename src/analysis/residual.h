/* What a truncated SVD loses. */
#ifndef W2V_ANALYSIS_RESIDUAL_H
#define W2V_ANALYSIS_RESIDUAL_H

#include "algebra/dense.h"
#include "model/model.h"

/* Fills `norm` and `error`. */
w2v_status w2v_svd_measure(w2v_algebra *algebra, const w2v_model *model, size_t rank, w2v_svd *svd);

#endif
