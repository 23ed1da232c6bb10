#include "text/sources.h"

#include "base/counter.h"
#include "base/ranks.h"
#include "text/stripes.h"

#include <errno.h>
#include <fts.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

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

struct w2v_sources {
    source_file *files;
    size_t count, capacity;
    const char *encoding;
    uint64_t total_bytes;
    bool has_pipe;
    atomic_size_t started;
    atomic_uint_least64_t read_bytes;
};

static w2v_status add_file(w2v_sources *sources, const char *path, const struct stat *info) {
    W2V_CHECK(w2v_grow((void *)&sources->files, &sources->capacity, sources->count + 1,
                       sizeof(source_file)));
    char *copy = strdup(path);
    if (!copy) return w2v_no_memory(strlen(path));
    sources->files[sources->count++] =
        (source_file){.path = copy, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (info && S_ISREG(info->st_mode))
        sources->total_bytes += sources->files[sources->count - 1].size_bytes =
            (uint64_t)info->st_size;
    else
        sources->has_pipe = true;
    return w2v_ok();
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static w2v_status add_entry(w2v_sources *sources, FTS *tree, FTSENT *entry) {
    bool named_by_user = entry->fts_level == FTS_ROOTLEVEL;
    if (!named_by_user && entry->fts_name[0] == '.') {
        fts_set(tree, entry, FTS_SKIP);
        return w2v_ok();
    }
    switch (entry->fts_info) {
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        return W2V_BAD_DATA("cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
    case FTS_SLNONE: return W2V_BAD_DATA("cannot read %s: the link is broken", entry->fts_path);
    case FTS_F: return add_file(sources, entry->fts_path, entry->fts_statp);
    case FTS_DEFAULT: return named_by_user ? add_file(sources, entry->fts_path, NULL) : w2v_ok();
    default: return w2v_ok();
    }
}

static w2v_status add_path(w2v_sources *sources, const char *path) {
    if (strcmp(path, "-") == 0) return add_file(sources, path, NULL);
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree) return W2V_BAD_DATA("cannot read '%s': %s", path, strerror(errno));
    w2v_status status = w2v_ok();
    size_t before = sources->count;
    for (FTSENT *entry; status.code == W2V_OK && (entry = fts_read(tree));)
        status = add_entry(sources, tree, entry);
    fts_close(tree);
    if (status.code == W2V_OK && sources->count == before)
        return W2V_BAD_DATA("the folder %s holds no files", path);
    return status;
}

/* Small files go to one rank each, so that shards are decompressed once. Others are striped. */
static w2v_status share_out(w2v_sources *sources) {
    uint64_t ranks = w2v_ranks()->count, small = sources->total_bytes / ranks / 8, all = 1,
             before = 0, sizes = 0;
    if (sources->has_pipe)
        return W2V_BAD_USAGE("several ranks cannot share a pipe; give them files");
    for (const source_file *file = sources->files; file < sources->files + sources->count; file++) {
        all += file->size_bytes <= small ? file->size_bytes : 0;
        sizes = XXH3_64bits_withSeed(&file->size_bytes, sizeof file->size_bytes, sizes);
    }
    for (size_t i = 0; i < sources->count; i++) {
        source_file *file = &sources->files[i];
        if (file->size_bytes > small) {
            file->stripes = w2v_stripes_of(file->size_bytes, i);
            continue;
        }
        if ((2 * before + file->size_bytes) * ranks / (2 * all) != (uint64_t)w2v_ranks()->rank)
            w2v_sources_resume(sources, i, UINT64_MAX);
        before += file->size_bytes;
    }
    bool same;
    W2V_CHECK(w2v_ranks_compare(sizes, &same));
    return same ? w2v_ok()
                : W2V_BAD_DATA(
                      "its corpus files differ from rank 0's; every node must see the same ones");
}

w2v_status w2v_sources_create(const char *const *paths, size_t count, const char *encoding,
                              w2v_sources **out) {
    *out = NULL;
    size_t standard_inputs = 0;
    for (size_t i = 0; i < count; i++) standard_inputs += strcmp(paths[i], "-") == 0;
    if (standard_inputs > 1) return W2V_BAD_USAGE("standard input can be read only once");
    w2v_status status = w2v_ok();
    w2v_sources *sources = w2v_alloc(&status, 1, sizeof *sources);
    if (!sources) return status;
    sources->encoding = encoding;
    for (size_t i = 0; i < count && status.code == W2V_OK; i++)
        status = add_path(sources, paths[i]);
    if (status.code == W2V_OK && w2v_ranks()->count > 1) status = share_out(sources);
    if (status.code == W2V_OK)
        *out = sources;
    else
        w2v_sources_destroy(sources);
    return status;
}

void w2v_sources_destroy(w2v_sources *sources) {
    if (!sources) return;
    for (size_t i = 0; i < sources->count; i++) {
        w2v_input_destroy(sources->files[i].input);
        free(sources->files[i].begun);
        free(sources->files[i].path);
    }
    free(sources->files);
    free(sources);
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
static w2v_status claim_piece(w2v_sources *sources, source_file *file,
                              const w2v_tokenizer *tokenizer, w2v_piece *piece) {
    if (!file->input)
        W2V_CHECK(w2v_input_create_text(file->path, sources->encoding, "pass --encoding utf-16",
                                        &file->input));
    W2V_CHECK(file->stripes.width ? claim_stripe(file, tokenizer, &piece->block)
                                  : w2v_input_claim(file->input, W2V_PIECE_BYTES, &piece->block));
    piece->path = file->path;
    piece->number = file->pieces++;
    piece->repeated = piece->number < file->counted;
    sources->read_bytes += w2v_input_file_offset(file->input) - file->offset;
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

static w2v_status fill_piece(source_file *file, const w2v_tokenizer *tokenizer, w2v_piece *piece) {
    w2v_status status = w2v_input_fill(file->input, &piece->block);
    w2v_counter_await(&file->turn, (uint32_t)piece->number);
    if (status.code == W2V_OK) status = mend_edges(file, tokenizer, &piece->block);
    if (piece->block.is_last) {
        w2v_input_destroy(file->input);
        file->input = NULL;
    }
    w2v_counter_raise(&file->turn, 1);
    return status;
}

/* A file that no thread has started, or else the next unfinished one; `count` if there is none. */
static size_t choose_file(w2v_sources *sources, size_t previous) {
    size_t fresh = sources->started++;
    if (fresh < sources->count) return fresh;
    for (size_t step = 1; step <= sources->count; step++)
        if (!sources->files[(previous + step) % sources->count].finished)
            return (previous + step) % sources->count;
    return sources->count;
}

w2v_status w2v_sources_next(w2v_sources *sources, const w2v_tokenizer *tokenizer,
                            w2v_piece *piece) {
    for (;;) {
        if (!piece->path || sources->files[piece->file].finished)
            piece->file = choose_file(sources, piece->file);
        piece->path = NULL;
        if (piece->file == sources->count) return w2v_ok();
        source_file *file = &sources->files[piece->file];
        w2v_status status = w2v_ok();
        pthread_mutex_lock(&file->lock);
        if (!file->finished) {
            status = claim_piece(sources, file, tokenizer, piece);
            file->finished = status.code != W2V_OK || piece->block.is_last;
        }
        pthread_mutex_unlock(&file->lock);
        W2V_CHECK(status);
        if (piece->path) return fill_piece(file, tokenizer, piece);
    }
}

double w2v_sources_fraction(const w2v_sources *sources) {
    if (sources->has_pipe || sources->total_bytes == 0) return -1;
    return (double)sources->read_bytes / (double)sources->total_bytes;
}

size_t w2v_sources_count(const w2v_sources *sources) { return sources->count; }

uint64_t w2v_sources_mark(const w2v_sources *sources, size_t file) {
    const source_file *source = &sources->files[file];
    return source->finished ? UINT64_MAX : W2V_MAX(source->pieces, source->counted);
}

void w2v_sources_resume(w2v_sources *sources, size_t file, uint64_t mark) {
    sources->files[file].counted = mark;
    sources->files[file].finished = mark == UINT64_MAX;
    if (mark == UINT64_MAX) sources->read_bytes += sources->files[file].size_bytes;
}

uint64_t w2v_file_signature(const char *path, uint64_t seed) {
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode)) return 0;
    const int64_t facts[] = {(int64_t)info.st_ino, info.st_size,        info.st_mtim.tv_sec,
                             info.st_mtim.tv_nsec, info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(facts, sizeof facts, seed);
}

uint64_t w2v_sources_signature(const w2v_sources *sources) {
    uint64_t signature = !sources->has_pipe && sources->count > 0;
    for (size_t i = 0; i < sources->count && signature; i++)
        signature = w2v_file_signature(sources->files[i].path, signature);
    return signature;
}
