/* Text files, handed to threads in pieces that end between words. A folder stands for the files
 * below it in byte order of their names, hidden ones aside. */
#include "corpus/reader.h"

#include "base/counter.h"
#include "base/ranks.h"
#include "corpus/stripes.h"

#include <errno.h>
#include <fts.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

enum { PIECE_BYTES = 1 << 19 };

typedef struct {
    char *path;
    pthread_mutex_t lock; /* guards the fields below */
    w2v_input *input;
    uint64_t pieces, offset;
    uint64_t counted; /* pieces, by earlier runs */
    uint64_t size_bytes;
    w2v_stripes stripes;
    atomic_bool finished; /* its last piece has been claimed */

    /* Each piece in turn takes the word that the one before has begun, and leaves its own. */
    w2v_counter turn;
    char *begun;
    size_t begun_size, begun_capacity;
} source_file;

typedef struct {
    source_file *files;
    size_t count, capacity;
    const char *encoding;
    uint64_t total_bytes;
    bool has_pipe;
    atomic_size_t started;
    atomic_uint_least64_t read_bytes;
    w2v_ranks *ranks;
} file_list;

static w2v_status add_file(file_list *list, const char *path, const struct stat *info) {
    W2V_CHECK(
        w2v_grow((void *)&list->files, &list->capacity, list->count + 1, sizeof(source_file)));
    char *copy = strdup(path);
    if (!copy) return w2v_no_memory(strlen(path));
    list->files[list->count++] = (source_file){.path = copy, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (info && S_ISREG(info->st_mode))
        list->total_bytes += list->files[list->count - 1].size_bytes = (uint64_t)info->st_size;
    else
        list->has_pipe = true;
    return w2v_ok();
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static w2v_status add_entry(file_list *list, FTS *tree, FTSENT *entry) {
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
    case FTS_DEFAULT: return named_by_user ? add_file(list, entry->fts_path, NULL) : w2v_ok();
    default: return w2v_ok();
    }
}

static w2v_status add_path(file_list *list, const char *path) {
    if (strcmp(path, "-") == 0) return add_file(list, path, NULL);
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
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

/* Passes over the pieces before the mark, or with UINT64_MAX over all. */
static void resume_file(file_list *list, size_t file, uint64_t mark) {
    list->files[file].counted = mark;
    list->files[file].finished = mark == UINT64_MAX;
    if (mark == UINT64_MAX) list->read_bytes += list->files[file].size_bytes;
}

/* Small files go to one rank each, so that shards are decompressed once. Others are striped. */
static w2v_status share_out(file_list *list) {
    uint64_t ranks = w2v_rank_count(list->ranks), small = list->total_bytes / ranks / 8, all = 1,
             before = 0, sizes = 0;
    if (list->has_pipe) return W2V_BAD_USAGE("several ranks cannot share a pipe; give them files");
    for (const source_file *file = list->files; file < list->files + list->count; file++) {
        all += file->size_bytes <= small ? file->size_bytes : 0;
        sizes = XXH3_64bits_withSeed(&file->size_bytes, sizeof file->size_bytes, sizes);
    }
    for (size_t i = 0; i < list->count; i++) {
        source_file *file = &list->files[i];
        if (file->size_bytes > small) {
            file->stripes = w2v_stripes_of(list->ranks, file->size_bytes, i);
            continue;
        }
        if ((2 * before + file->size_bytes) * ranks / (2 * all) != (uint64_t)w2v_rank(list->ranks))
            resume_file(list, i, UINT64_MAX);
        before += file->size_bytes;
    }
    bool same;
    W2V_CHECK(w2v_ranks_compare(list->ranks, sizes, &same));
    return same ? w2v_ok()
                : W2V_BAD_DATA(
                      "its corpus files differ from rank 0's; every node must see the same ones");
}

static w2v_status open_files(const w2v_source *source, const w2v_settings *settings, void **state) {
    w2v_status status = w2v_ok();
    file_list *list = *state = w2v_alloc(&status, 1, sizeof *list);
    if (!list) return status;
    list->encoding = settings->encoding;
    list->ranks = settings->ranks;
    for (size_t i = 0, standard_inputs = 0; i < source->path_count; i++) {
        if (strcmp(source->paths[i], "-") == 0 && ++standard_inputs > 1)
            return W2V_BAD_USAGE("standard input can be read only once");
        W2V_CHECK(add_path(list, source->paths[i]));
    }
    return w2v_rank_count(list->ranks) > 1 ? share_out(list) : status;
}

static void close_files(void *state) {
    file_list *list = state;
    if (!list) return;
    for (size_t i = 0; i < list->count; i++) {
        w2v_input_destroy(list->files[i].input);
        free(list->files[i].begun);
        free(list->files[i].path);
    }
    free(list->files);
    free(list);
}

/* What follows a stripe is another rank's, so its last line ends there. */
static w2v_status claim_stripe(source_file *file, const w2v_tokenizer *tokenizer,
                               w2v_block *block) {
    w2v_span text;
    W2V_CHECK(w2v_stripes_next(&file->stripes, file->input, tokenizer, &text));
    block->bytes.used = block->frames.used = block->bytes_to_fill = 0;
    block->is_last = text.size == 0;
    W2V_CHECK(w2v_region_append(&block->bytes, text.data, text.size));
    bool ends_line = text.size == 0 || text.data[text.size - 1] == '\n';
    return w2v_region_append(&block->bytes, "\n", !ends_line);
}

/* The caller holds the file's lock. */
static w2v_status claim_piece(file_list *list, source_file *file, w2v_reading_thread *thread) {
    if (!file->input)
        W2V_CHECK(w2v_input_create_text(file->path, list->encoding, "pass --encoding utf-16",
                                        &file->input));
    W2V_CHECK(file->stripes.width ? claim_stripe(file, &thread->tokenizer, &thread->block)
                                  : w2v_input_claim(file->input, PIECE_BYTES, &thread->block));
    list->read_bytes += w2v_input_file_offset(file->input) - file->offset;
    file->offset = w2v_input_file_offset(file->input);
    return w2v_ok();
}

/* Makes the piece start and end between words. It must be the piece's turn. */
static w2v_status mend_edges(source_file *file, const w2v_tokenizer *tokenizer, w2v_block *block) {
    w2v_region *text = &block->bytes;
    W2V_CHECK(w2v_region_reserve(text, text->used + file->begun_size + W2V_TEXT_PADDING));
    if (file->begun_size > 0) {
        memmove(text->data + file->begun_size, text->data, text->used);
        memcpy(text->data, file->begun, file->begun_size);
        text->used += file->begun_size;
    }
    file->begun_size = 0;
    size_t end = block->is_last ? text->used : w2v_tokenize_cut(tokenizer, text->data, text->used);
    if (end == text->used) return w2v_ok();
    if (text->used - end > W2V_MAX_WORD_BYTES)
        return w2v_word_too_long(file->path, W2V_MAX_WORD_BYTES);
    W2V_CHECK(w2v_grow((void *)&file->begun, &file->begun_capacity, text->used - end, 1));
    memcpy(file->begun, text->data + end, file->begun_size = text->used - end);
    text->used = end;
    return w2v_ok();
}

static w2v_status fill_piece(source_file *file, uint64_t number, w2v_reading_thread *thread) {
    w2v_status status = w2v_input_fill(file->input, &thread->block);
    w2v_counter_await(&file->turn, (uint32_t)number);
    if (status.code == W2V_OK) status = mend_edges(file, &thread->tokenizer, &thread->block);
    if (thread->block.is_last) {
        w2v_input_destroy(file->input);
        file->input = NULL;
    }
    w2v_counter_raise(&file->turn, 1);
    return status;
}

/* A file that no thread has started, or else the next unfinished one; `count` if there is none. */
static size_t choose_file(file_list *list, size_t previous) {
    size_t fresh = list->started++;
    if (fresh < list->count) return fresh;
    for (size_t step = 1; step <= list->count; step++)
        if (!list->files[(previous + step) % list->count].finished)
            return (previous + step) % list->count;
    return list->count;
}

/* Each thread starts a file of its own while there are any, so that shards decompress in parallel,
 * and then helps with the others'. */
static w2v_status read_piece(void *state, w2v_reading_thread *thread, w2v_segment *segment,
                             bool *more) {
    file_list *list = state;
    if (!thread->has_file || list->files[thread->file].finished)
        thread->file = choose_file(list, thread->file);
    *more = thread->has_file = thread->file < list->count;
    if (!*more) return w2v_ok();
    source_file *file = &list->files[thread->file];
    pthread_mutex_lock(&file->lock);
    bool claims = !file->finished;
    uint64_t number = file->pieces;
    w2v_status status = claims ? claim_piece(list, file, thread) : w2v_ok();
    file->pieces += claims;
    file->finished = !claims || status.code != W2V_OK || thread->block.is_last;
    pthread_mutex_unlock(&file->lock);
    if (!claims || status.code != W2V_OK) return status;
    W2V_CHECK(fill_piece(file, number, thread));
    if (number < file->counted) return status;
    return w2v_segment_add(segment, &thread->tokenizer, &thread->block.bytes, file->path,
                           (w2v_chunk){thread->file, number});
}

static double fraction_read(const void *state) {
    const file_list *list = state;
    if (list->has_pipe || list->total_bytes == 0) return -1;
    return (double)list->read_bytes / (double)list->total_bytes;
}

static w2v_status save_marks(const void *state, w2v_region *marks) {
    const file_list *list = state;
    for (const source_file *file = list->files; file < list->files + list->count; file++) {
        uint64_t mark = file->finished ? UINT64_MAX : W2V_MAX(file->pieces, file->counted);
        W2V_CHECK(w2v_region_append(marks, &mark, sizeof mark));
    }
    return w2v_ok();
}

static void resume(void *state, const uint64_t *marks) {
    for (size_t i = 0; i < ((file_list *)state)->count; i++) resume_file(state, i, marks[i]);
}

uint64_t w2v_file_signature(const char *path, uint64_t seed) {
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode)) return 0;
    const int64_t facts[] = {(int64_t)info.st_ino, info.st_size,        info.st_mtim.tv_sec,
                             info.st_mtim.tv_nsec, info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(facts, sizeof facts, seed);
}

static uint64_t signature_of(const void *state) {
    const file_list *list = state;
    uint64_t signature = !list->has_pipe && list->count > 0;
    for (size_t i = 0; i < list->count && signature; i++)
        signature = w2v_file_signature(list->files[i].path, signature);
    return signature;
}

const w2v_reader w2v_file_reader = {open_files,   close_files, read_piece, fraction_read,
                                    signature_of, save_marks,  resume};
