/* Scoring a map by how often a held-out word's translation is among its nearest targets. */
#ifndef W2V_ANALYSIS_TRANSLATE_H
#define W2V_ANALYSIS_TRANSLATE_H

#include "analysis/align.h"

enum { W2V_DEPTHS = 3 };
extern const size_t w2v_precision_depths[W2V_DEPTHS]; /* 1, 5 and 10 */

/* Counts are of source words, of which any translation will do. */
typedef struct {
    size_t total, among_seeds, covered; /* the seeds' words are left out, also from the total */
    double cosine[W2V_DEPTHS], csls[W2V_DEPTHS];
    double unmapped[W2V_DEPTHS]; /* by cosine; NaN if the dimensions differ */
} w2v_precision;

w2v_status w2v_translation_score(const w2v_align_job *job, const w2v_model *mapped,
                                 const w2v_dictionary *test, w2v_precision *out);

#endif
