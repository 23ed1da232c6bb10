/* A linear map from one language's vectors to another's. */
#ifndef W2V_ANALYSIS_ALIGN_H
#define W2V_ANALYSIS_ALIGN_H

#include "algebra/dense.h"
#include "analysis/dictionary.h"

typedef enum { W2V_LEAST_SQUARES, W2V_ORTHOGONAL } w2v_map_kind;

typedef struct {
    const w2v_model *source, *target;
    const w2v_dictionary *seeds;
    w2v_map_kind kind;
    bool unit; /* the seeds' vectors are scaled to length 1 first */
} w2v_align_job;

/* Finds map [target's dim, source's dim], so that map * x is near x's translation. Free it after a
 * failure too. `used` counts the seeds whose words are both known. */
w2v_status w2v_align_fit(const w2v_align_job *job, float **map, size_t *used);

/* `out` needs destroying after a failure too. */
w2v_status w2v_align_apply(w2v_algebra *algebra, const w2v_align_job *job, const float *map,
                           w2v_model **out);

#endif
