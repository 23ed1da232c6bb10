/* From the threads' local IDs to one stream of vocabulary IDs, in the order of the text. A first
 * pass measures each chunk, and a second writes it to its place. */
#include "corpus/corpus.h"

/* What a local ID becomes, when not a word's ID. */
enum { DROPPED = W2V_MAX_VOCAB, LINE_END };

typedef struct {
    w2v_corpus *corpus;
    w2v_counting *counting;
    bool writing;
    w2v_spool file; /* the stream, if it is open */
} pass;

/* One thread's memory. */
typedef struct {
    w2v_region map, loaded, tokens;
} buffers;

/* The first pass also adds the words' counts to `occurrences`. */
static w2v_status map_ids(const pass *p, const w2v_segment *segment, buffers *b) {
    constexpr int GROUP = 64; /* words whose slots are fetched at once */
    w2v_corpus *corpus = p->corpus;
    w2v_records records;
    W2V_CHECK(w2v_region_reserve(&b->map, segment->id_count * sizeof(uint32_t)));
    W2V_CHECK(
        w2v_segment_records(segment, &p->counting->spool, 0, W2V_PARTITIONS, &b->loaded, &records));
    uint32_t *map = (uint32_t *)b->map.data;
    for (uint32_t id = 0; id < W2V_FIRST_WORD_ID; id++)
        map[id] = p->counting->keeps_line_ends ? id : LINE_END;
    for (size_t count = GROUP; count == GROUP;) {
        const w2v_record *group[GROUP];
        w2v_key keys[GROUP];
        for (count = 0; count < GROUP && (group[count] = w2v_records_next(&records)); count++) {
            keys[count] = w2v_key_of(group[count]->text, group[count]->size);
            w2v_vocab_prefetch(&corpus->vocab, &keys[count]);
        }
        for (size_t i = 0; i < count; i++) {
            const w2v_slot *slot = w2v_vocab_slot(&corpus->vocab, &keys[i]);
            uint32_t id = !slot->tag                            ? DROPPED
                          : slot->id == 0 && corpus->has_marker ? LINE_END
                                                                : slot->id;
            map[group[i]->id] = id;
            if (id < DROPPED && !p->writing)
                __atomic_fetch_add(&corpus->occurrences[id], group[i]->count, __ATOMIC_RELAXED);
        }
    }
    return w2v_ok();
}

static void measure_chunk(w2v_chunk *chunk, const uint32_t *ids, const uint32_t *map) {
    size_t kept = 0;
    for (size_t i = 0, count = chunk->count; i < count; i++) kept += map[ids[i]] < DROPPED;
    chunk->kept = kept;
    size_t end = chunk->count;
    while (end > 0 && map[ids[end - 1]] == DROPPED) end--;
    chunk->ends_line = end > 0 && map[ids[end - 1]] == LINE_END;
}

static void compact_chunk(const w2v_chunk *chunk, const uint32_t *ids, const uint32_t *map,
                          uint32_t *tokens) {
    uint32_t mark = 0;
    for (size_t i = 0, count = chunk->count; i < count; i++) {
        /* Every ID is written, and the next one overwrites it unless it is a word's. A line end
         * marks the next word that is kept. A branch here would often be guessed wrong. */
        uint32_t id = map[ids[i]], is_word = id < DROPPED;
        uint32_t unless_word = is_word - 1, ends_line = (uint32_t)(id == LINE_END) * W2V_LINE_START;
        *tokens = id | mark;
        tokens += is_word;
        mark = (mark | ends_line) & unless_word;
    }
}

static w2v_status write_chunk(const pass *p, const w2v_chunk *chunk, uint32_t *tokens) {
    size_t offset = chunk->position * sizeof *tokens, size = chunk->kept * sizeof *tokens;
    if (chunk->starts_line) tokens[0] |= W2V_LINE_START;
    if (p->file.is_open) return w2v_spool_write(&p->file, offset, tokens, size);
    memcpy(p->corpus->stream.data + offset, tokens, size);
    return w2v_ok();
}

/* A stream in memory takes the segment's pages as it grows, so the corpus is never held twice. */
static w2v_status visit_segment(const pass *p, w2v_segment *segment, buffers *b) {
    constexpr int DISCARD_BYTES = 4 << 20;
    W2V_CHECK(map_ids(p, segment, b));
    size_t discarded = 0;
    for (w2v_chunk *chunk = segment->chunks; chunk < segment->chunks + segment->chunk_count;
         chunk++) {
        const uint32_t *ids;
        W2V_CHECK(w2v_counting_report(p->counting, 0));
        W2V_CHECK(w2v_segment_ids(segment, &p->counting->spool, chunk, &b->loaded, &ids));
        const uint32_t *map = (const uint32_t *)b->map.data;
        if (!p->writing) measure_chunk(chunk, ids, map);
        if (!p->writing || chunk->kept == 0) continue;
        W2V_CHECK(w2v_region_reserve(&b->tokens, (chunk->count + 1) * sizeof *ids));
        compact_chunk(chunk, ids, map, (uint32_t *)b->tokens.data);
        W2V_CHECK(write_chunk(p, chunk, (uint32_t *)b->tokens.data));
        if (p->file.is_open || segment->spilled) continue;
        size_t done = chunk->offset * sizeof *ids / DISCARD_BYTES * DISCARD_BYTES;
        w2v_region_discard(&segment->ids, discarded, done - discarded);
        discarded = done;
    }
    return w2v_ok();
}

static w2v_status visit_segments(const pass *p) {
    w2v_status status = w2v_ok();
#pragma omp parallel num_threads(p->counting->threads)
    {
        buffers b = {};
#pragma omp for schedule(dynamic)
        for (size_t s = 0; s < p->counting->count; s++)
            if (!w2v_status_failed(&status))
                w2v_status_share(&status, visit_segment(p, &p->counting->segments[s], &b));
        w2v_region_free(&b.tokens);
        w2v_region_free(&b.loaded);
        w2v_region_free(&b.map);
    }
    return status;
}

static int by_place_in_text(const void *left, const void *right) {
    const w2v_chunk *a = *(w2v_chunk *const *)left, *b = *(w2v_chunk *const *)right;
    if (a->file != b->file) return a->file < b->file ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Gives each chunk its position in the stream, and tells it whether a line starts there. */
static w2v_status place_chunks(w2v_corpus *corpus, w2v_segment *segments, size_t count) {
    w2v_status status = w2v_ok();
    size_t total = 0;
    for (size_t s = 0; s < count; s++) total += segments[s].chunk_count;
    w2v_chunk **chunks = (w2v_chunk **)w2v_alloc(&status, total, sizeof(w2v_chunk *));
    if (!chunks) return status;
    total = 0;
    for (size_t s = 0; s < count; s++)
        for (size_t i = 0; i < segments[s].chunk_count; i++)
            chunks[total++] = &segments[s].chunks[i];
    qsort((void *)chunks, total, sizeof(w2v_chunk *), by_place_in_text);
    bool line_ended = true;
    for (size_t i = 0; i < total; i++) {
        w2v_chunk *chunk = chunks[i];
        chunk->starts_line = line_ended || chunk->number == 0 ||
                             (chunk->has_rows && i > 0 && chunks[i - 1]->file != chunk->file);
        chunk->position = corpus->size;
        corpus->size += chunk->kept;
        line_ended = chunk->ends_line || (chunk->starts_line && chunk->kept == 0);
    }
    free((void *)chunks);
    return status;
}

w2v_status w2v_corpus_renumber(w2v_corpus *corpus, w2v_counting *counting) {
    w2v_status status = w2v_ok();
    pass p = {corpus, counting};
    corpus->occurrences = w2v_alloc(&status, corpus->vocab.size, sizeof(uint64_t));
    W2V_CHECK(status);
    W2V_CHECK(visit_segments(&p));
    W2V_CHECK(place_chunks(corpus, counting->segments, counting->count));
    size_t size_bytes = corpus->size * sizeof(uint32_t);
    corpus->exceeds_memory = w2v_corpus_exceeds_memory(corpus, counting);
    W2V_TRY(corpus->exceeds_memory || counting->folder
                ? w2v_counting_open(counting, "tokens", size_bytes, &p.file)
                : w2v_region_reserve(&corpus->stream, size_bytes));
    p.writing = true;
    W2V_TRY(visit_segments(&p));
    if (counting->folder) W2V_TRY(w2v_spool_sync(&p.file));
    if (p.file.is_open) status = w2v_spool_map(&p.file, &corpus->stream);
done:
    w2v_spool_close(&p.file);
    return status;
}
