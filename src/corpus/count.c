#include "corpus/count.h"

#include "base/system.h"

#include <stdatomic.h>
#include <stdio.h>

w2v_status w2v_counting_open(const w2v_counting *counting, const char *name, uint64_t size,
                             w2v_spool *spool) {
    char path[PATH_MAX];
    if (counting->folder) snprintf(path, sizeof path, "%s/%s", counting->folder, name);
    return w2v_spool_open(spool, counting->folder ? path : nullptr, size);
}

w2v_status w2v_counting_report(w2v_counting *counting, uint64_t tokens) {
    w2v_status status;
#pragma omp critical(w2v_reading)
    {
        counting->tokens += tokens;
        status = w2v_notify(
            counting->monitor,
            &(w2v_progress){.event = W2V_EVENT_READING,
                            .fraction = counting->source->pieces
                                            ? w2v_pieces_fraction(counting->source->pieces)
                                            : -1,
                            .words = counting->tokens,
                            .seconds = w2v_seconds() - counting->start});
    }
    return status;
}

w2v_status w2v_counting_spill(w2v_counting *counting, w2v_segment *segment) {
    w2v_status status = w2v_ok();
#pragma omp critical(w2v_segments)
    if (!counting->spool.is_open)
        status = w2v_counting_open(counting, "segments", 0, &counting->spool);
    W2V_CHECK(status);
    return segment->spilled ? status : w2v_segment_spill(segment, &counting->spool);
}

/* Hands a thread's segment to the list, and leaves the thread an empty one. */
static w2v_status retire(w2v_counting *counting, w2v_segment *segment, bool spill) {
    if (segment->chunk_count == 0) return w2v_ok();
    W2V_CHECK(w2v_segment_seal(segment));
    if (spill) W2V_CHECK(w2v_counting_spill(counting, segment));
    w2v_status status;
#pragma omp critical(w2v_segments)
    {
        status = w2v_grow((void *)&counting->segments, &counting->capacity, counting->count + 1,
                          sizeof *segment);
        if (status.code == W2V_OK) counting->segments[counting->count++] = *segment;
    }
    if (status.code == W2V_OK) *segment = (w2v_segment){};
    return status;
}

/* What the threads of one stretch of reading share. */
typedef struct {
    double until;
    atomic_bool paused;
    w2v_status failure, stop;
    size_t failed_file;
    uint64_t failed_piece;
} stretch;

/* A fault can make what follows it look wrong too, so the earliest is kept, and not the first that
 * a thread comes upon. */
static void keep_earliest_failure(stretch *shared, const w2v_piece *piece, w2v_status status) {
    if (status.code == W2V_OK) return;
    shared->paused = true;
#pragma omp critical(w2v_reading)
    if (shared->failure.code == W2V_OK || piece->file < shared->failed_file ||
        (piece->file == shared->failed_file && piece->number < shared->failed_piece)) {
        shared->failure = status;
        shared->failed_file = piece->file;
        shared->failed_piece = piece->number;
    }
}

static void read_pieces(w2v_counting *counting, stretch *shared) {
    w2v_segment segment = {};
    w2v_reading_thread thread = {};
    w2v_status status;
    W2V_TRY(w2v_tokenizer_init(&thread.tokenizer, counting->settings));
    while (!shared->paused) {
        bool more;
        size_t before = segment.ids.used;
        W2V_TRY(counting->reader->read(counting->source, &thread, &segment, &more));
        if (!more) break;
        size_t tokens = (segment.ids.used - before) / sizeof(uint32_t);
        if (w2v_segment_peak_bytes(&segment) > counting->budget_bytes / 2 / counting->threads)
            W2V_TRY(retire(counting, &segment, true));
        w2v_status_share(&shared->stop, w2v_counting_report(counting, tokens));
        if (w2v_status_failed(&shared->stop) || w2v_seconds() > shared->until)
            shared->paused = true;
    }
    status = retire(counting, &segment, false);
done:
    keep_earliest_failure(shared, &thread.piece, status);
    w2v_piece_free(&thread.piece);
    w2v_tokenizer_free(&thread.tokenizer);
    w2v_segment_free(&segment);
}

w2v_status w2v_counting_read(w2v_counting *counting, double seconds, bool *finished) {
    stretch shared = {.until = w2v_seconds() + seconds};
#pragma omp parallel num_threads(counting->threads)
    read_pieces(counting, &shared);
    *finished = !shared.paused;
    return shared.failure.code != W2V_OK ? shared.failure : shared.stop;
}

static w2v_status sum_partition(w2v_counting *counting, size_t partition, w2v_region *buffer,
                                w2v_vocab *sums) {
    W2V_CHECK(w2v_counting_report(counting, 0));
    w2v_vocab_reset(sums);
    for (const w2v_segment *segment = counting->segments;
         segment < counting->segments + counting->count; segment++) {
        w2v_records records;
        W2V_CHECK(w2v_segment_records(segment, &counting->spool, partition, partition + 1, buffer,
                                      &records));
        for (const w2v_record *record; (record = w2v_records_next(&records));)
            W2V_CHECK(w2v_vocab_add_text(sums, record->text, record->size, record->count));
    }
    return w2v_ok();
}

w2v_status w2v_keep_frequent(const w2v_vocab *sums, uint64_t min_count, size_t most,
                             w2v_vocab *out) {
    for (size_t id = 0; id < sums->size; id++)
        if (sums->counts[id] >= min_count) W2V_CHECK(w2v_vocab_list(out, sums, id));
    if (out->size / 2 <= most) return w2v_ok();
    w2v_vocab all = *out;
    *out = (w2v_vocab){};
    w2v_status status = w2v_vocab_select(&all, min_count, most, out);
    w2v_vocab_free(&all);
    return status;
}

w2v_status w2v_counting_merge(w2v_counting *counting, uint64_t min_count, size_t most,
                              w2v_vocab *out) {
    w2v_status status = w2v_ok();
#pragma omp parallel num_threads(counting->threads)
    {
        w2v_vocab sums = {};
        w2v_region buffer = {};
#pragma omp for schedule(dynamic)
        for (size_t partition = 0; partition < W2V_PARTITIONS; partition++) {
            if (!w2v_status_failed(&status))
                w2v_status_share(&status, sum_partition(counting, partition, &buffer, &sums));
#pragma omp critical(w2v_merge)
            if (!w2v_status_failed(&status))
                w2v_status_share(&status, w2v_keep_frequent(&sums, min_count, most, out));
        }
        w2v_region_free(&buffer);
        w2v_vocab_free(&sums);
    }
    return status;
}

void w2v_counting_free(w2v_counting *counting) {
    for (size_t i = 0; i < counting->count; i++) w2v_segment_free(&counting->segments[i]);
    free(counting->segments);
    counting->segments = nullptr;
    counting->count = counting->capacity = 0;
    w2v_spool_close(&counting->spool);
}
