/* What an epoch takes from a corpus: which tokens stay, and how far their windows reach. */
#ifndef W2V_CORPUS_SAMPLER_H
#define W2V_CORPUS_SAMPLER_H

#include "corpus/corpus.h"

/* Gives an epoch's own form of the whole lines around the tokens [begin, end), in `room`. The
 * result is indexed as the stored stream is. */
typedef const uint32_t *w2v_epoch_lines(const w2v_corpus *corpus, uint64_t seed, uint32_t epoch,
                                        uint64_t begin, uint64_t end, uint32_t *room);

typedef struct {
    const w2v_corpus *corpus;
    int left, right; /* how far the window reaches */
    w2v_window span; /* over which its weights fall; more than that, if it outreaches every line */
    bool flat;       /* its weights */
    uint16_t *keep;  /* an occurrence stays if 16 random bits are at most this */
    double kept;     /* tokens expected to stay in an epoch */
    uint64_t seed;   /* this rank's own */
    uint32_t first_epoch;   /* random draws go on from the epochs that a starting model has had */
    w2v_epoch_lines *lines; /* NULL if every epoch has the stored lines */
    size_t longest_line;    /* known only with `lines` */
} w2v_sampler;

/* Fills in the window's weights and `sample` where the settings leave them to "auto". Free
 * `sampler` after a failure too. */
w2v_status w2v_sampler_init(w2v_sampler *sampler, const w2v_corpus *corpus, w2v_settings *settings);
void w2v_sampler_free(w2v_sampler *sampler);

static inline bool w2v_outreaches_lines(const w2v_sampler *sampler) {
    return sampler->span.left > sampler->left || sampler->span.right > sampler->right;
}

/* The count that subsampling and noise go by. Row 0 of a word2vec.c vocabulary counts line ends,
 * and takes no part. */
static inline double w2v_sampler_count(const w2v_sampler *sampler, size_t word) {
    return sampler->corpus->has_marker && word == 0 ? 0
                                                    : (double)sampler->corpus->vocab.counts[word];
}

static inline double w2v_sampler_chance_to_stay(const w2v_sampler *sampler, size_t word) {
    return (sampler->keep[word] + 1) / 65536.0;
}

/* The occurrences of a word that subsampling is expected to leave in an epoch. */
static inline double w2v_sampler_kept(const w2v_sampler *sampler, size_t word) {
    return w2v_sampler_chance_to_stay(sampler, word) * (double)sampler->corpus->occurrences[word];
}

#endif
