/* A graph as a corpus. Its counts are those of the first epoch's walks, and it stores no tokens. */
#ifndef W2V_CORPUS_READ_GRAPH_H
#define W2V_CORPUS_READ_GRAPH_H

#include "corpus/vocabulary.h"

w2v_status w2v_read_graph(const w2v_source *source, const w2v_choice *choice, w2v_corpus *corpus);

#endif
