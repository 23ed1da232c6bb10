/* The Huffman tree of hierarchical softmax, numbered as word2vec.c numbers it. It is a function of
 * the counts, so a model file stores only those. */
#ifndef W2V_MODEL_HUFFMAN_H
#define W2V_MODEL_HUFFMAN_H

#include "base/memory.h"

/* The arrays that w2v_job describes. */
typedef struct {
    uint64_t *codes;
    uint64_t *path_starts;
    uint32_t *paths;
    int depth;
} w2v_tree;

/* The `words - 1` nodes are the rows from `first_row` on, the root last. */
w2v_status w2v_tree_init(w2v_tree *tree, const uint64_t *counts, uint32_t words,
                         uint32_t first_row);
void w2v_tree_free(w2v_tree *tree);

#endif
