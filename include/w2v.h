/* w2v: train and query word vectors.
 *
 * Nothing here prints or exits. A function that can fail returns a w2v_status and leaves its
 * handles NULL. Whoever receives a handle destroys it; destructors accept NULL. Functions that
 * take a const handle may run on it from several threads at once. All work after a fork. */
#ifndef W2V_H
#define W2V_H

#include "w2v/analysis.h"
#include "w2v/machine.h"
#include "w2v/query.h"
#include "w2v/train.h"

#endif
