/* What a run holds from reading to the end of training: the model that it starts from, and with a
 * checkpoint the lock, the earlier state and the deadline. The corpus carries it. */
#ifndef W2V_TRAIN_SESSION_H
#define W2V_TRAIN_SESSION_H

#include "model/model.h"
#include "text/corpus.h"

typedef struct w2v_session {
    w2v_model *loaded;     /* `init`, if it came from a file */
    const w2v_model *init; /* NULL without --init */
    w2v_row_list frozen;   /* rows of `init` */

    uint64_t start_hash; /* of `init` and `frozen` */

    bool keeps_vocab;
    bool has_checkpoint;
    w2v_model *resumed; /* the checkpoint, if there was one */
    char cache[PATH_MAX], lock_path[PATH_MAX];
    int lock;
    uint64_t signature; /* of the files' names on disk and their dates; 0 with a pipe */
    double deadline;    /* by w2v_seconds */
} w2v_session;

/* Completes `settings` as w2v_start_settings does. `out` needs destroying after a failure too. */
w2v_status w2v_session_create(w2v_settings *settings, const w2v_monitor *monitor,
                              w2v_session **out);
void w2v_session_destroy(w2v_session *session);

#endif
