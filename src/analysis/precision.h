/* Scoring a map by how often a held-out word's translation is among its nearest targets. */
#ifndef W2V_ANALYSIS_PRECISION_H
#define W2V_ANALYSIS_PRECISION_H

#include "analysis/dictionary.h"

w2v_status w2v_translation_score(const w2v_align_job *job, const w2v_model *mapped,
                                 const w2v_dictionary *seeds, const w2v_dictionary *test,
                                 w2v_precision *out);

#endif
