/* Opening a checkpoint: its lock, its deadline, and what an earlier run left in it. */
#include "base/system.h"
#include "model/formats.h"
#include "train/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The holder removes the lock file as it leaves, so a lock counts only while it has its name.
 * Where the file system has no locks, whole-file renames still keep the checkpoint sound. */
static w2v_status take_lock(w2v_checkpoint *checkpoint) {
    for (;;) {
        int file = open(checkpoint->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (file < 0) return W2V_CANNOT("write", checkpoint->lock_path, errno);
        bool busy = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        struct stat held, named;
        if (!busy && fstat(file, &held) == 0 && stat(checkpoint->lock_path, &named) == 0 &&
            held.st_ino == named.st_ino) {
            checkpoint->lock = file;
            checkpoint->is_locked = true;
            return w2v_ok();
        }
        close(file);
        if (busy) return W2V_BAD_DATA("another job is using the checkpoint %s", checkpoint->path);
    }
}

/* A tenth of the time, up to a minute, is left for stopping. Training allows for its write too. */
static double deadline_of(const w2v_settings *settings) {
    double seconds = settings->time_limit > 0 ? settings->time_limit : INFINITY;
    const char *end = getenv("SLURM_JOB_END_TIME");
    double left = end ? strtod(end, nullptr) - (double)time(nullptr) : 0;
    if (left > 0) seconds = fmin(seconds, left); /* a time long past means the limit was extended */
    return w2v_seconds() + seconds - fmin(seconds / 10, 60);
}

w2v_status w2v_checkpoint_open(w2v_checkpoint *checkpoint, const w2v_settings *settings) {
    const char *path = checkpoint->path = settings->checkpoint;
    checkpoint->deadline = path ? deadline_of(settings) : INFINITY;
    if (!path)
        return settings->time_limit > 0 ? W2V_BAD_USAGE("--time-limit needs --checkpoint")
                                        : w2v_ok();
    char target[PATH_MAX];
    w2v_follow_links(path, target);
    snprintf(checkpoint->cache, sizeof checkpoint->cache, "%s.w2v-tokens", target);
    snprintf(checkpoint->lock_path, sizeof checkpoint->lock_path, "%s.w2v-lock", target);
    if (w2v_rank(settings->ranks) == 0) W2V_CHECK(take_lock(checkpoint));
    struct stat info;
    if (stat(path, &info) != 0 ? errno == ENOENT : S_ISREG(info.st_mode) && info.st_size == 0)
        return w2v_ok();
    W2V_CHECK(
        w2v_model_read(path, (w2v_open_options){}, &checkpoint->model, &checkpoint->progress));
    if (checkpoint->progress) return w2v_ok();
    return W2V_BAD_DATA("%s holds vectors but is not a checkpoint; to go on from it, use --init",
                        path);
}

void w2v_checkpoint_close(w2v_checkpoint *checkpoint) {
    if (checkpoint->is_locked) {
        unlink(checkpoint->lock_path);
        close(checkpoint->lock);
    }
    json_decref(checkpoint->progress);
    w2v_model_destroy(checkpoint->model);
}
