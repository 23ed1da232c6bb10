#include "train/session.h"

#include "base/ranks.h"
#include "base/system.h"
#include "train/checkpoint.h"
#include "train/start.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The holder removes the lock file as it leaves, so a lock counts only while it has its name.
 * Where the file system has no locks, whole-file renames still keep the checkpoint sound. */
static w2v_status take_lock(w2v_session *session, const char *checkpoint) {
    snprintf(session->lock_path, sizeof session->lock_path, "%s.w2v-lock", checkpoint);
    for (;;) {
        int file = open(session->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (file < 0)
            return W2V_BAD_DATA("cannot write %s: %s", session->lock_path, strerror(errno));
        bool busy = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        struct stat held, named;
        if (!busy && fstat(file, &held) == 0 && stat(session->lock_path, &named) == 0 &&
            held.st_ino == named.st_ino) {
            session->lock = file;
            return w2v_ok();
        }
        close(file);
        if (busy) return W2V_BAD_DATA("another job is using the checkpoint %s", checkpoint);
    }
}

/* A tenth of the time, up to a minute, is left for stopping. Training allows for its write too. */
static double deadline_of(const w2v_settings *settings) {
    double seconds = settings->time_limit > 0 ? settings->time_limit : INFINITY;
    const char *end = getenv("SLURM_JOB_END_TIME");
    double left = end ? strtod(end, NULL) - (double)time(NULL) : 0;
    if (left > 0) seconds = fmin(seconds, left); /* a time long past means the limit was extended */
    return w2v_seconds() + seconds - fmin(seconds / 10, 60);
}

w2v_status w2v_session_create(w2v_settings *settings, const w2v_monitor *monitor,
                              w2v_session **out) {
    w2v_status status = w2v_ok();
    w2v_session *session = *out = w2v_alloc(&status, 1, sizeof *session);
    if (!session) return status;
    session->lock = -1;
    session->deadline = INFINITY;
    session->has_checkpoint = settings->checkpoint != NULL;
    if (settings->time_limit > 0 && !settings->checkpoint)
        return W2V_BAD_USAGE("--time-limit needs --checkpoint");
    if (settings->checkpoint) {
        session->deadline = deadline_of(settings);
        snprintf(session->cache, sizeof session->cache, "%s.w2v-tokens", settings->checkpoint);
        if (w2v_is_first_rank()) W2V_CHECK(take_lock(session, settings->checkpoint));
        W2V_CHECK(w2v_checkpoint_load(settings, &session->resumed));
    }
    W2V_CHECK(w2v_start_load(session, settings, monitor));
    W2V_CHECK(w2v_start_settings(session, settings));
    if (session->resumed) W2V_CHECK(w2v_checkpoint_check_settings(session->resumed, settings));
    if (w2v_ranks()->count == 1) return w2v_ok();
    bool same;
    W2V_CHECK(w2v_ranks_compare(session->start_hash +
                                    (session->resumed ? w2v_model_checksum(session->resumed) : 0),
                                &same));
    return same ? w2v_ok()
                : W2V_BAD_DATA("its checkpoint or --init differs from rank 0's; every node must "
                               "see the same files");
}

void w2v_session_destroy(w2v_session *session) {
    if (!session) return;
    if (session->lock >= 0) {
        unlink(session->lock_path);
        close(session->lock);
    }
    w2v_model_destroy(session->resumed);
    free(session->frozen.rows);
    w2v_model_destroy(session->loaded);
    free(session);
}
