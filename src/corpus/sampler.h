/* What an epoch takes from a corpus: which tokens stay, and how far their windows reach. */
#ifndef W2V_CORPUS_SAMPLER_H
#define W2V_CORPUS_SAMPLER_H

#include "corpus/corpus.h"

/* The tokens [begin, end) of an epoch. They are indexed as the stored stream is, and the rest of
 * their lines lies around them. */
typedef struct {
    const uint32_t *tokens;
    uint64_t begin, end;
} w2v_stretch;

typedef struct {
    const w2v_corpus *corpus;
    int left, right; /* how far the window reaches */
    w2v_window span; /* over which its weights fall; more than that, if it outreaches every line */
    bool flat;       /* its weights */
    uint16_t *keep;  /* an occurrence stays if 16 random bits are at most this */
    double kept;     /* tokens expected to stay in an epoch */
    uint64_t seed;   /* this rank's own */
    uint32_t first_epoch; /* random draws go on from the epochs that a starting model has had */
    size_t longest_line;  /* 0 unless each epoch has lines of its own */
} w2v_sampler;

/* Fills in the window's weights and `sample` where the settings leave them to "auto". Free
 * `sampler` after a failure too. */
w2v_status w2v_sampler_init(w2v_sampler *sampler, const w2v_corpus *corpus, w2v_settings *settings);
void w2v_sampler_free(w2v_sampler *sampler);

/* An epoch's form of the stream's tokens [begin, end). Of a graph it has the walks that start
 * there, so it may be shorter, or a line longer. */
w2v_stretch w2v_sampler_stretch(const w2v_sampler *sampler, uint32_t epoch, uint64_t begin,
                                uint64_t end, uint32_t *room);

/* The room that it needs for so many tokens. */
static inline size_t w2v_stretch_room(const w2v_sampler *sampler, size_t tokens) {
    return sampler->longest_line ? tokens + 2 * sampler->longest_line + 1 : 0;
}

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
