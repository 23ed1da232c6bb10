/* What a run starts from: the model of --init, and the words of --freeze. */
#ifndef W2V_TRAIN_START_H
#define W2V_TRAIN_START_H

#include "model/model.h"

/* All zeros is a start from nothing. */
typedef struct {
    w2v_model *loaded;     /* `init`, if it came from a file */
    const w2v_model *init; /* NULL without --init */
    w2v_row_list frozen;   /* rows of `init` */
    bool keeps_vocab;
    const w2v_model *resumed; /* the checkpoint, if the run has begun before */
    bool resumed_slows_old_words;
} w2v_start;

/* Free `start` after a failure too. */
w2v_status w2v_start_load(w2v_start *start, const w2v_settings *settings,
                          const w2v_monitor *monitor);
void w2v_start_free(w2v_start *start);

/* Of `init` and `frozen`. */
uint64_t w2v_start_hash(const w2v_start *start);

/* The epochs that the starting model has had. */
uint32_t w2v_start_first_epoch(const w2v_start *start);

/* Below, `vocab` and `model` have all the words of `init`, and perhaps more. */

/* The row in `vocab` of one of `init`. */
size_t w2v_start_row(const w2v_start *start, const w2v_vocab *vocab, size_t row);

/* Whether `init`'s tree still fits, which it does if no word is new. */
bool w2v_start_keeps_tree(const w2v_start *start, const w2v_vocab *vocab);

/* The counts to build the tree from: those of a tree that is kept, or else all that are known. The
 * caller frees them. */
w2v_status w2v_start_tree_counts(const w2v_start *start, const w2v_vocab *vocab, uint64_t **out);

/* Gives a new model `init`'s counts, on top of its own, and its rows. */
void w2v_start_copy(const w2v_start *start, w2v_model *model);

/* A step of zero may turn -0 into 0, so frozen rows are copied again before they are saved. */
void w2v_start_restore_frozen(const w2v_start *start, w2v_model *model);

#endif
