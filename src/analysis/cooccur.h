/* The word-context matrix, as a Matrix Market file. */
#ifndef W2V_ANALYSIS_COOCCUR_H
#define W2V_ANALYSIS_COOCCUR_H

#include "text/corpus.h"

typedef enum { W2V_WEIGHT_COUNT, W2V_WEIGHT_PPMI } w2v_cell_weight;

/* PPMI is max(0, log(P(w, c) / (P(w) Q(c))) - log(shift)), where Q goes with count^smoothing. */
typedef struct {
    w2v_cell_weight weight;
    double smoothing, shift;
} w2v_weighting;

/* Writes the words beside it. The window, subsampling and memory are those of `settings`. */
w2v_status w2v_cooccur_save(const w2v_corpus *corpus, const w2v_settings *settings,
                            w2v_weighting weighting, const char *path, uint64_t *entries);

bool w2v_is_cooccur_file(const char *path);

#endif
