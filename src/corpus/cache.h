/* The folder beside a checkpoint that spares a resumed job the text: first what has been counted
 * so far, then the finished corpus. It is only a cache. Whatever in it is damaged, or was made from
 * other files, settings or another version, is passed over, and the text is read again. */
#ifndef W2V_CORPUS_CACHE_H
#define W2V_CORPUS_CACHE_H

#include "corpus/corpus.h"

w2v_status w2v_cache_save_counting(w2v_counting *counting);

/* Leaves `counting` and its sources as they were when saved, or untouched. */
w2v_status w2v_cache_load_counting(w2v_counting *counting);

/* The corpus's stream must be the folder's, and synced. */
w2v_status w2v_cache_save_corpus(const w2v_counting *counting, const w2v_corpus *corpus);
w2v_status w2v_cache_load_corpus(w2v_counting *counting, w2v_corpus *corpus, bool *found);

void w2v_cache_remove(const char *folder);

#endif
