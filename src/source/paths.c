#include "source/paths.h"

#include "text/vocab.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

static w2v_status add_file(w2v_file_list *list, const char *path, const struct stat *info) {
    W2V_CHECK(
        w2v_grow((void *)&list->files, &list->capacity, list->count + 1, sizeof *list->files));
    char *copy = strdup(path);
    if (!copy) return w2v_no_memory(strlen(path));
    list->files[list->count++] = (w2v_listed_file){copy};
    if (info && S_ISREG(info->st_mode))
        list->total_bytes += list->files[list->count - 1].size_bytes = (uint64_t)info->st_size;
    else
        list->has_pipe = true;
    return w2v_ok();
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static w2v_status add_entry(w2v_file_list *list, FTS *tree, FTSENT *entry) {
    bool named_by_user = entry->fts_level == FTS_ROOTLEVEL;
    if (!named_by_user && entry->fts_name[0] == '.') {
        fts_set(tree, entry, FTS_SKIP);
        return w2v_ok();
    }
    switch (entry->fts_info) {
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS: return W2V_CANNOT("read", entry->fts_path, entry->fts_errno);
    case FTS_SLNONE: return W2V_BAD_DATA("cannot read %s: the link is broken", entry->fts_path);
    case FTS_F: return add_file(list, entry->fts_path, entry->fts_statp);
    case FTS_DEFAULT: return named_by_user ? add_file(list, entry->fts_path, nullptr) : w2v_ok();
    default: return w2v_ok();
    }
}

static w2v_status add_path(w2v_file_list *list, const char *path) {
    if (strcmp(path, "-") == 0) return add_file(list, path, nullptr);
    FTS *tree = fts_open((char *[]){(char *)path, nullptr}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree) return W2V_CANNOT("read", *path ? path : "''", errno);
    w2v_status status = w2v_ok();
    size_t before = list->count;
    for (FTSENT *entry; status.code == W2V_OK && (entry = fts_read(tree));)
        status = add_entry(list, tree, entry);
    fts_close(tree);
    if (status.code == W2V_OK && list->count == before)
        return W2V_BAD_DATA("the folder %s holds no files", path);
    return status;
}

w2v_status w2v_list_files(const char *const *paths, size_t count, w2v_file_list *out) {
    for (size_t i = 0, standard_inputs = 0; i < count; i++) {
        if (strcmp(paths[i], "-") == 0 && ++standard_inputs > 1)
            return W2V_BAD_USAGE("standard input can be read only once");
        W2V_CHECK(add_path(out, paths[i]));
    }
    return w2v_ok();
}

void w2v_file_list_free(w2v_file_list *list) {
    for (size_t i = 0; i < list->count; i++) free(list->files[i].path);
    free(list->files);
}

uint64_t w2v_file_signature(const char *path, uint64_t seed) {
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode)) return 0;
    const int64_t facts[] = {(int64_t)info.st_ino, info.st_size,        info.st_mtim.tv_sec,
                             info.st_mtim.tv_nsec, info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(facts, sizeof facts, seed);
}

uint64_t w2v_file_list_signature(const w2v_file_list *list) {
    uint64_t signature = !list->has_pipe && list->count > 0;
    for (size_t i = 0; i < list->count && signature; i++)
        signature = w2v_file_signature(list->files[i].path, signature);
    return signature;
}
