#include "base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static w2v_status failed(const w2v_spool *spool, const char *action) {
    return W2V_CANNOT(action, spool->name, errno);
}

static int open_scratch(w2v_spool *spool) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/w2v-XXXXXX", folder);
    snprintf(spool->name, sizeof spool->name, "a scratch file in %s (see TMPDIR)", folder);
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0) unlink(path);
    return file;
}

w2v_status w2v_spool_open(w2v_spool *spool, const char *path, uint64_t size) {
    if (path) snprintf(spool->name, sizeof spool->name, "%s", path);
    spool->file = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : open_scratch(spool);
    if (spool->file < 0) return failed(spool, "write");
    spool->is_open = true;
    spool->size = size;
    return ftruncate(spool->file, (off_t)size) == 0 ? w2v_ok() : failed(spool, "write");
}

void w2v_spool_close(w2v_spool *spool) {
    if (spool->is_open) close(spool->file);
    spool->is_open = false;
}

uint64_t w2v_spool_claim(w2v_spool *spool, uint64_t size) {
    return __atomic_fetch_add(&spool->size, size, __ATOMIC_RELAXED);
}

static w2v_status transfer(const w2v_spool *spool, bool writing, uint64_t offset, char *data,
                           size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t moved = writing
                            ? pwrite(spool->file, data + done, size - done, (off_t)(offset + done))
                            : pread(spool->file, data + done, size - done, (off_t)(offset + done));
        if (moved == 0) errno = EIO;
        if (moved <= 0 && errno != EINTR) return failed(spool, writing ? "write" : "read");
        if (moved > 0) done += (size_t)moved;
    }
    return w2v_ok();
}

w2v_status w2v_spool_write(const w2v_spool *spool, uint64_t offset, const void *data, size_t size) {
    return transfer(spool, true, offset, (char *)data, size);
}

w2v_status w2v_spool_read(const w2v_spool *spool, uint64_t offset, void *data, size_t size) {
    return transfer(spool, false, offset, data, size);
}

w2v_status w2v_spool_sync(const w2v_spool *spool) {
    return !spool->is_open || fsync(spool->file) == 0 ? w2v_ok() : failed(spool, "write");
}

w2v_status w2v_spool_map(const w2v_spool *spool, w2v_region *out) {
    if (spool->size == 0) return w2v_ok();
    void *data = mmap(nullptr, spool->size, PROT_READ, MAP_SHARED, spool->file, 0);
    if (data == MAP_FAILED) return failed(spool, "map");
    *out = (w2v_region){data, spool->size, spool->size};
    return w2v_ok();
}
