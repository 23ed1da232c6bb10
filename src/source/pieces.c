#include "source/pieces.h"

#include "base/ranks.h"
#include "base/system.h"
#include "source/paths.h"

#include <pthread.h>
#include <stdatomic.h>

constexpr int FILES_TO_DOUBT = 8; /* as a corpus may be a million small ones */

typedef struct {
    pthread_mutex_t lock; /* guards the claims, and the two fields below */
    uint64_t read_bytes;
    size_t pieces_in_use;
    atomic_bool finished; /* its last piece has been claimed */
    w2v_source_file file;
} entry;

struct w2v_pieces {
    w2v_request request;
    w2v_file_list list;
    entry *entries;
    size_t count;
    atomic_size_t started;
    atomic_uint_least64_t read_bytes;
};

static void note_offset(w2v_pieces *pieces, size_t index, uint64_t offset) {
    pieces->read_bytes += offset - pieces->entries[index].read_bytes;
    pieces->entries[index].read_bytes = offset;
}

/* Passes over the pieces before the mark, or with UINT64_MAX over all. */
static void resume_file(w2v_pieces *pieces, size_t index, uint64_t mark) {
    pieces->entries[index].file.first_wanted = mark;
    pieces->entries[index].finished = mark == UINT64_MAX;
    if (mark == UINT64_MAX) note_offset(pieces, index, pieces->list.files[index].size_bytes);
}

/* Small files go to one rank each, so that shards are decompressed once. Others are shared. */
static w2v_status share_out(w2v_pieces *pieces, w2v_ranks *job) {
    const w2v_file_list *list = &pieces->list;
    uint64_t ranks = w2v_rank_count(job), small = list->total_bytes / ranks / 8, all = 1,
             before = 0, sizes = 0;
    if (list->has_pipe) return W2V_BAD_USAGE("several ranks cannot share a pipe; give them files");
    if (pieces->request.wanted != W2V_WANTS_WORDS) return w2v_ok();
    if (list->count < pieces->count) pieces->entries->file.stripes = w2v_stripes_of(job, 0, 0);
    for (const w2v_listed_file *file = list->files; file < list->files + list->count; file++) {
        all += file->size_bytes <= small ? file->size_bytes : 0;
        sizes = XXH3_64bits_withSeed(&file->size_bytes, sizeof file->size_bytes, sizes);
    }
    for (size_t i = 0; i < list->count; i++) {
        uint64_t size = list->files[i].size_bytes;
        if (size > small) {
            pieces->entries[i].file.stripes = w2v_stripes_of(job, size, i);
            continue;
        }
        if ((2 * before + size) * ranks / (2 * all) != (uint64_t)w2v_rank(job))
            resume_file(pieces, i, UINT64_MAX);
        before += size;
    }
    bool same;
    W2V_CHECK(w2v_ranks_compare(job, sizes, &same));
    return same ? w2v_ok()
                : W2V_BAD_DATA(
                      "its corpus files differ from rank 0's; every node must see the same ones");
}

w2v_status w2v_pieces_create(const w2v_source *source, const w2v_settings *settings,
                             w2v_wanted wanted, w2v_pieces **out) {
    w2v_status status = w2v_ok();
    w2v_pieces *pieces = *out = w2v_alloc(&status, 1, sizeof *pieces);
    if (!pieces) return status;
    if (!source->table) W2V_CHECK(w2v_list_files(source->paths, source->path_count, &pieces->list));
    size_t count = source->table ? 1 : pieces->list.count, threads = w2v_threads_for(settings);
    size_t at_once = wanted == W2V_WANTS_WORDS ? W2V_CLAMP(count, 1, threads) : 1;
    pieces->request = (w2v_request){wanted, settings, .decoding_threads = (int)(threads / at_once)};
    W2V_CHECK(w2v_tokenizer_init(&pieces->request.tokenizer, settings));
    pieces->entries = w2v_alloc(&status, count, sizeof(entry));
    W2V_CHECK(status);
    for (size_t i = 0; i < count; i++)
        pieces->entries[pieces->count++] = (entry){
            PTHREAD_MUTEX_INITIALIZER,
            .file = {&pieces->request, source->table ? "the table" : pieces->list.files[i].path,
                     source->table, .seeks_doubt = i < FILES_TO_DOUBT}};
    return w2v_rank_count(settings->ranks) > 1 ? share_out(pieces, settings->ranks) : status;
}

void w2v_pieces_destroy(w2v_pieces *pieces) {
    if (!pieces) return;
    for (size_t i = 0; i < pieces->count; i++) w2v_file_close(&pieces->entries[i].file);
    free(pieces->entries);
    w2v_file_list_free(&pieces->list);
    free(pieces);
}

/* ---- Taking pieces ---- */

/* `claimed` is false if another thread has taken the file's last piece. */
static w2v_status claim(w2v_pieces *pieces, w2v_piece *piece, bool *claimed) {
    entry *e = &pieces->entries[piece->file];
    pthread_mutex_lock(&e->lock);
    w2v_status status = e->finished ? w2v_ok() : w2v_file_claim(&e->file, piece);
    *claimed = !e->finished && status.code == W2V_OK;
    e->finished = !*claimed || piece->is_last;
    e->pieces_in_use += *claimed;
    if (*claimed && e->file.input)
        note_offset(pieces, piece->file,
                    piece->is_last ? pieces->list.files[piece->file].size_bytes
                                   : w2v_input_file_offset(e->file.input));
    pthread_mutex_unlock(&e->lock);
    return status;
}

static w2v_status fill(w2v_pieces *pieces, w2v_piece *piece) {
    entry *e = &pieces->entries[piece->file];
    w2v_status status = w2v_file_fill(&e->file, piece);
    pthread_mutex_lock(&e->lock);
    if (--e->pieces_in_use == 0 && e->finished) w2v_file_close(&e->file);
    pthread_mutex_unlock(&e->lock);
    return status;
}

/* A file that no thread has started, or else the next unfinished one; `count` if there is none. */
static size_t choose_file(w2v_pieces *pieces, size_t previous) {
    size_t fresh = pieces->started++;
    if (fresh < pieces->count) return fresh;
    for (size_t step = 1; step <= pieces->count; step++)
        if (!pieces->entries[(previous + step) % pieces->count].finished)
            return (previous + step) % pieces->count;
    return pieces->count;
}

/* Each thread starts a file of its own while there are any, so that shards decompress in parallel,
 * and then helps with the others'. */
w2v_status w2v_pieces_next(w2v_pieces *pieces, w2v_piece *piece, bool *more) {
    for (*more = false; !*more;) {
        if (!piece->name || pieces->entries[piece->file].finished)
            piece->file = choose_file(pieces, piece->file);
        if (piece->file == pieces->count) return w2v_ok();
        W2V_CHECK(claim(pieces, piece, more));
    }
    return fill(pieces, piece);
}

/* What the threads of a scan share. */
typedef struct {
    w2v_pieces *pieces;
    w2v_row_steps steps;
    const w2v_monitor *monitor;
    pthread_mutex_t lock; /* guards the two fields below */
    size_t file;
    uint32_t tickets;
    w2v_counter turn; /* guards the rest */
    uint64_t rows;
    double start;
    w2v_status status;
} scan;

static w2v_status take(scan *s, const w2v_piece *piece, const w2v_region *results) {
    W2V_CHECK(s->steps.take(s->steps.context, piece, results));
    return w2v_notify(s->monitor,
                      &(w2v_progress){W2V_EVENT_READING, .fraction = w2v_pieces_fraction(s->pieces),
                                      .words = s->rows += piece->parser.cells.rows,
                                      .seconds = w2v_seconds() - s->start});
}

/* Failures take their turn too, so the first in the source is the one that is reported. */
static bool scan_piece(scan *s, w2v_piece *piece, w2v_region *results) {
    w2v_pieces *pieces = s->pieces;
    w2v_status status = w2v_ok();
    bool claimed = false;
    pthread_mutex_lock(&s->lock);
    while (s->file < pieces->count && pieces->entries[s->file].finished) s->file++;
    if ((piece->file = s->file) < pieces->count) status = claim(pieces, piece, &claimed);
    uint32_t ticket = s->tickets++;
    pthread_mutex_unlock(&s->lock);
    results->used = 0;
    if (claimed) status = fill(pieces, piece);
    if (claimed && status.code == W2V_OK)
        status = s->steps.prepare(s->steps.context, piece, results);
    w2v_counter_await(&s->turn, ticket);
    if (s->status.code == W2V_OK)
        s->status = claimed && status.code == W2V_OK ? take(s, piece, results) : status;
    bool goes_on = claimed && s->status.code == W2V_OK;
    w2v_counter_raise(&s->turn, 1);
    return goes_on;
}

w2v_status w2v_pieces_scan(w2v_pieces *pieces, w2v_row_steps steps, const w2v_monitor *monitor) {
    scan s = {pieces, steps, monitor, PTHREAD_MUTEX_INITIALIZER, .start = w2v_seconds()};
#pragma omp parallel num_threads(w2v_threads_for(pieces->request.settings))
    {
        w2v_piece piece = {};
        w2v_region results = {};
        while (scan_piece(&s, &piece, &results)) continue;
        w2v_region_free(&results);
        w2v_piece_free(&piece);
    }
    return s.status;
}

/* ---- What has been read ---- */

void w2v_pieces_note_doubts(const w2v_pieces *pieces, const w2v_monitor *monitor) {
    const w2v_source_file *doubtful = nullptr, *plain = nullptr;
    bool has_table = false;
    for (size_t i = pieces->count; i-- > 0;) {
        const w2v_source_file *file = &pieces->entries[i].file;
        if (file->start.doubt) doubtful = file;
        if (file->is_plain) plain = file;
        has_table |= file->arrow.stream || file->start.layout.syntax > W2V_LINES;
    }
    if (doubtful)
        w2v_warn(monitor, "%.100s is read as plain text, but looks like %s",
                 strcmp(doubtful->path, "-") == 0 ? "standard input" : doubtful->path,
                 doubtful->start.doubt);
    else if (plain && has_table)
        w2v_warn(monitor, "%.100s is read as plain text, unlike the tables beside it", plain->path);
}

const w2v_source_file *w2v_pieces_first(const w2v_pieces *pieces) { return &pieces->entries->file; }

bool w2v_pieces_have_numbers(const w2v_pieces *pieces) {
    return pieces->count > 0 && pieces->entries->file.has_numbers;
}

double w2v_pieces_fraction(const w2v_pieces *pieces) {
    if (pieces->list.has_pipe || pieces->list.total_bytes == 0) return -1;
    return (double)pieces->read_bytes / (double)pieces->list.total_bytes;
}

uint64_t w2v_pieces_signature(const w2v_pieces *pieces) {
    return w2v_file_list_signature(&pieces->list);
}

w2v_status w2v_pieces_save(const w2v_pieces *pieces, w2v_region *marks) {
    for (const entry *e = pieces->entries; e < pieces->entries + pieces->count; e++) {
        uint64_t mark =
            e->finished ? UINT64_MAX : W2V_MAX(e->file.next_number, e->file.first_wanted);
        W2V_CHECK(w2v_region_append(marks, &mark, sizeof mark));
    }
    return w2v_ok();
}

void w2v_pieces_resume(w2v_pieces *pieces, const uint64_t *marks) {
    for (size_t i = 0; i < pieces->count; i++) resume_file(pieces, i, marks[i]);
}
