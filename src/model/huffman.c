/* The tree is a function of the counts, so a model file stores only those. */
#include "base/memory.h"
#include "kernels/job.h"

/* Leaves first, then the nodes in the order they are made. */
typedef struct {
    uint64_t count, code;
    uint32_t parent;
    int bit, depth;
} vertex;

static int by_falling_count(const void *left, const void *right, void *counts) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const uint64_t *count = counts;
    if (count[a] != count[b]) return count[a] > count[b] ? -1 : 1;
    return a < b ? -1 : 1;
}

/* Leaves and nodes are two sorted queues; a tie goes to the node. */
static void merge_lightest(vertex *vertices, const uint32_t *leaves, uint32_t words) {
    uint32_t leaves_left = words, next_node = words;
    for (uint32_t node = words; node < 2 * words - 1; node++) {
        for (int bit = 0; bit < 2; bit++) {
            bool leaf = leaves_left > 0 &&
                        (next_node == node ||
                         vertices[leaves[leaves_left - 1]].count < vertices[next_node].count);
            vertex *child = &vertices[leaf ? leaves[--leaves_left] : next_node++];
            child->parent = node;
            child->bit = bit;
            vertices[node].count += child->count;
        }
    }
}

static w2v_status list_paths(w2v_tree *tree, vertex *vertices, uint32_t words, uint32_t first_row) {
    for (uint32_t v = 2 * words - 2; v-- > 0;) {
        const vertex *parent = &vertices[vertices[v].parent];
        if (parent->depth == W2V_MAX_DEPTH)
            return W2V_BAD_DATA("the counts are so uneven that the Huffman tree is over %d deep",
                                W2V_MAX_DEPTH);
        vertices[v].depth = parent->depth + 1;
        vertices[v].code = parent->code | (uint64_t)vertices[v].bit << (63 - parent->depth);
    }
    for (uint32_t word = 0; word < words; word++) {
        tree->codes[word] = vertices[word].code;
        tree->path_starts[word + 1] = tree->path_starts[word] + vertices[word].depth;
        tree->depth = W2V_MAX(tree->depth, vertices[word].depth);
    }
    w2v_status status = w2v_ok();
    tree->paths = w2v_alloc(&status, tree->path_starts[words], sizeof(uint32_t));
    for (uint32_t word = 0; tree->paths && word < words; word++) {
        uint32_t v = word;
        for (uint64_t at = tree->path_starts[word + 1]; at-- > tree->path_starts[word];) {
            v = vertices[v].parent;
            tree->paths[at] = first_row + (v - words);
        }
    }
    return status;
}

w2v_status w2v_tree_init(w2v_tree *tree, const uint64_t *counts, uint32_t words,
                         uint32_t first_row) {
    if (words < 2) return W2V_BAD_DATA("hierarchical softmax needs two words or more");
    w2v_status status = w2v_ok();
    *tree = (w2v_tree){.codes = w2v_alloc(&status, words, sizeof(uint64_t)),
                       .path_starts = w2v_alloc(&status, words + 1, sizeof(uint64_t))};
    vertex *vertices = w2v_alloc(&status, 2 * (size_t)words, sizeof *vertices);
    uint32_t *leaves = w2v_alloc(&status, words, sizeof *leaves);
    W2V_TRY(status);
    for (uint32_t word = 0; word < words; word++) {
        vertices[word].count = W2V_MAX(counts[word], 1); /* zeros would form a chain */
        leaves[word] = word;
    }
    qsort_r(leaves, words, sizeof *leaves, by_falling_count, (void *)counts);
    merge_lightest(vertices, leaves, words);
    status = list_paths(tree, vertices, words, first_row);
done:
    free(leaves);
    free(vertices);
    return status;
}

void w2v_tree_free(w2v_tree *tree) {
    free(tree->paths);
    free(tree->path_starts);
    free(tree->codes);
}
