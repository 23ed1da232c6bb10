#include "base/output.h"

#include "base/compress.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

struct w2v_output {
    const char *path;
    FILE *file;
    FILE *stream; /* takes the writes: `file`, or what compresses into it */
    int error;    /* errno of the first failure */
    int folder;   /* -1 when written in place */
    char name[NAME_MAX + 1];
    char temporary[64];
    bool named; /* `temporary` exists in the folder */
    size_t unsynced_bytes;
    char buffer[1 << 18];
};

static w2v_status cannot_write(const char *path, int error) {
    return W2V_CANNOT("write", strcmp(path, "-") == 0 ? "standard output" : path, error);
}

/* The descriptor that a path such as "-" or /dev/stdout stands for, or -1. Replacing the file
 * behind one would cut it off from the shell that opened it. */
static int descriptor_of(const char *path) {
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0) return STDERR_FILENO;
    return strncmp(path, "/dev/fd/", 8) == 0 ? (int)strtol(path + 8, nullptr, 10) : -1;
}

bool w2v_output_is_stream(const char *path) {
    struct stat info;
    return descriptor_of(path) >= 0 ||
           (stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode));
}

void w2v_follow_links(const char *path, char out[PATH_MAX]) {
    constexpr int MOST_LINKS = 40;
    char target[PATH_MAX];
    snprintf(out, PATH_MAX, "%s", path);
    for (ssize_t links = 0, size;
         links < MOST_LINKS && (size = readlink(out, target, sizeof target)) > 0; links++) {
        const char *slash = strrchr(out, '/');
        size_t kept = *target == '/' || !slash ? 0 : (size_t)(slash + 1 - out);
        snprintf(out + kept, PATH_MAX - kept, "%.*s", (int)size, target);
    }
}

/* Finds a hidden name beside the target that is free. A writer keeps its file locked, so one that
 * is not was left by a killed job, and is removed. */
static void choose_temporary_name(w2v_output *output) {
    for (int attempt = 0;; attempt++) {
        snprintf(output->temporary, sizeof output->temporary, ".w2v-%016llx-%d.tmp",
                 (unsigned long long)XXH3_64bits(output->name, strlen(output->name)), attempt);
        int old = openat(output->folder, output->temporary, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
        if (old < 0 && faccessat(output->folder, output->temporary, F_OK, 0) != 0) return;
        if (old < 0) continue;
        /* Where the file system has no locks, a file that nobody has written for long is dead. */
        const time_t dead_seconds = 600;
        struct stat info;
        bool dead =
            flock(old, LOCK_EX | LOCK_NB) == 0 || (errno != EWOULDBLOCK && fstat(old, &info) == 0 &&
                                                   time(nullptr) - info.st_mtime > dead_seconds);
        bool removed = dead && unlinkat(output->folder, output->temporary, 0) == 0;
        close(old);
        if (removed) return;
    }
}

/* Opens a file beside the target. Where the file system allows, it has no name until it is
 * complete, so that a killed job leaves nothing behind. */
static int open_temporary(w2v_output *output) {
    char target[PATH_MAX];
    struct stat old;
    bool exists = stat(output->path, &old) == 0;
    if (!exists && errno != ENOENT) return -1;
    if (exists && S_ISDIR(old.st_mode)) return errno = EISDIR, -1;
    if (exists && access(output->path, W_OK) != 0) return -1;
    w2v_follow_links(output->path, target);
    const char *slash = strrchr(target, '/');
    snprintf(output->name, sizeof output->name, "%.*s", NAME_MAX, slash ? slash + 1 : target);
    if (!*output->name) return errno = ENOENT, -1;
    output->folder = open(dirname(target), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (output->folder < 0) return -1;
    choose_temporary_name(output);
    int file = access("/proc/self/fd", X_OK) == 0
                   ? openat(output->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                   : -1;
    if (file < 0) {
        file = openat(output->folder, output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
                      0666);
        output->named = file >= 0;
    }
    if (file >= 0) flock(file, LOCK_EX | LOCK_NB);
    if (file >= 0 && exists) fchmod(file, old.st_mode & 0777);
    return file;
}

static void destroy(w2v_output *output) {
    if (output->stream && output->stream != output->file) fclose(output->stream);
    if (output->file) fclose(output->file);
    if (output->named && output->folder >= 0) unlinkat(output->folder, output->temporary, 0);
    if (output->folder >= 0) close(output->folder);
    free(output);
}

w2v_status w2v_output_create(const char *path, w2v_output **out) {
    w2v_status status = w2v_ok();
    w2v_output *output = *out = w2v_alloc(&status, 1, sizeof *output);
    if (!output) return status;
    output->path = path;
    output->folder = -1;
    int descriptor = descriptor_of(path);
    int file = descriptor >= 0              ? dup(descriptor)
               : w2v_output_is_stream(path) ? open(path, O_WRONLY | O_CLOEXEC)
                                            : open_temporary(output);
    if (file >= 0) output->file = fdopen(file, "w");
    if (output->file) {
        setvbuf(output->file, output->buffer, _IOFBF, sizeof output->buffer);
        output->stream = path[w2v_uncompressed_name_size(path)]
                             ? w2v_compress_into(output->file, path)
                             : output->file;
    }
    if (output->stream) return status;
    status = cannot_write(path, errno);
    if (file >= 0 && !output->file) close(file);
    destroy(output);
    *out = nullptr;
    return status;
}

w2v_status w2v_output_check(const char *path) {
    if (descriptor_of(path) >= 0)
        return fcntl(descriptor_of(path), F_GETFD) >= 0 ? w2v_ok() : cannot_write(path, errno);
    /* Opening and closing a pipe would end its reader's input. */
    if (w2v_output_is_stream(path))
        return access(path, W_OK) == 0 ? w2v_ok() : cannot_write(path, errno);
    w2v_output *output;
    W2V_CHECK(w2v_output_create(path, &output));
    destroy(output);
    return w2v_ok();
}

/* The disk starts on each stretch while the next is made, so that the last sync has little left. */
void w2v_output_write(w2v_output *output, const void *data, size_t size) {
    constexpr int STRETCH_BYTES = 16 << 20;
    for (size_t at = 0, part; at < size && !output->error; at += part) {
        part = W2V_MIN(size - at, (size_t)STRETCH_BYTES);
        if (fwrite_unlocked((const char *)data + at, 1, part, output->stream) != part)
            output->error = errno;
        if ((output->unsynced_bytes += part) < STRETCH_BYTES || output->folder < 0) continue;
        sync_file_range(fileno(output->file), 0, 0, SYNC_FILE_RANGE_WRITE);
        output->unsynced_bytes = 0;
    }
}

void w2v_output_print(w2v_output *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!output->error && vfprintf(output->stream, format, arguments) < 0) output->error = errno;
    va_end(arguments);
}

bool w2v_output_flush(w2v_output *output) {
    if (!output->error && (fflush(output->stream) != 0 || fflush(output->file) != 0))
        output->error = errno;
    return !output->error;
}

/* Returns 0 or an errno. */
static int commit(w2v_output *output) {
    if (output->stream != output->file && fclose(output->stream) != 0 && !output->error)
        output->error = errno;
    output->stream = output->file;
    if (!w2v_output_flush(output)) return output->error;
    if (output->folder < 0) return 0;
    if (fsync(fileno(output->file)) != 0) return errno;
    if (!output->named) {
        char self[64];
        choose_temporary_name(output);
        snprintf(self, sizeof self, "/proc/self/fd/%d", fileno(output->file));
        if (linkat(AT_FDCWD, self, output->folder, output->temporary, AT_SYMLINK_FOLLOW) != 0)
            return errno;
        output->named = true;
    }
    /* Another job for the same target may have taken the file for a dead one, where locks hold only
     * within a node. */
    struct stat own, named;
    if (fstat(fileno(output->file), &own) != 0 ||
        fstatat(output->folder, output->temporary, &named, 0) != 0 || own.st_ino != named.st_ino)
        return output->named = false, EBUSY;
    if (renameat(output->folder, output->temporary, output->folder, output->name) != 0)
        return errno;
    output->named = false;
    fsync(output->folder); /* not every file system can; the file is whole either way */
    return 0;
}

w2v_status w2v_output_finish(w2v_output *output, w2v_status status) {
    if (!output) return status;
    int error = status.code == W2V_OK ? commit(output) : 0;
    if (error) status = cannot_write(output->path, error);
    destroy(output);
    return status;
}

w2v_status w2v_file_write(const char *path, const void *data, size_t size) {
    w2v_output *output;
    W2V_CHECK(w2v_output_create(path, &output));
    w2v_output_write(output, data, size);
    return w2v_output_finish(output, w2v_ok());
}
