/* From the threads' local IDs to one stream of vocabulary IDs, in the order of the text. */
#include "text/corpus.h"

/* What a local ID becomes, when not a word's ID. */
enum { DROPPED = W2V_MAX_VOCAB, LINE_END };

/* Looks up the segment's words, and adds their counts to `occurrences`. */
static uint32_t *map_ids(w2v_status *status, const w2v_corpus *corpus, const w2v_segment *segment,
                         uint64_t *occurrences) {
    uint32_t *map = w2v_alloc(status, segment->id_count + W2V_FIRST_WORD_ID, sizeof *map);
    if (!map) return NULL;
    map[W2V_ID_LF] = map[W2V_ID_CR] = LINE_END;
    for (size_t at = 0; at < segment->starts[W2V_PARTITIONS];) {
        const w2v_record *record = w2v_segment_record(segment, &at);
        uint32_t id = w2v_vocab_find(&corpus->vocab, record->text, record->size);
        if (id == W2V_NO_WORD) id = DROPPED;
        if (id == 0 && corpus->has_marker) id = LINE_END;
        map[record->id] = id;
        if (id < DROPPED) __atomic_fetch_add(&occurrences[id], record->count, __ATOMIC_RELAXED);
    }
    return map;
}

/* Renumbers a chunk where it lies, and closes the gaps. */
static void compact_chunk(w2v_chunk *chunk, uint32_t *ids, const uint32_t *map) {
    uint32_t mark = 0;
    size_t kept = 0;
    for (size_t i = 0; i < chunk->count; i++) {
        uint32_t id = map[ids[i]];
        ids[kept] = id | mark;
        kept += id < DROPPED;
        mark = (id == LINE_END ? W2V_LINE_START : 0) | (id == DROPPED ? mark : 0);
    }
    chunk->kept = kept;
    chunk->ends_line = mark != 0;
}

static w2v_status compact_segment(w2v_corpus *corpus, w2v_segment *segment) {
    w2v_status status = w2v_ok();
    uint32_t *map = map_ids(&status, corpus, segment, corpus->occurrences);
    for (size_t i = 0; map && i < segment->chunk_count; i++)
        compact_chunk(&segment->chunks[i],
                      (uint32_t *)segment->ids.data + segment->chunks[i].offset, map);
    free(map);
    w2v_region_free(&segment->records);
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
        chunk->starts_line = line_ended || chunk->number == 0;
        chunk->position = corpus->size;
        corpus->size += chunk->kept;
        line_ended = chunk->ends_line || (chunk->starts_line && chunk->kept == 0);
    }
    free((void *)chunks);
    return status;
}

/* Memory is given back as it is copied, so that the corpus is never held twice. */
static void move_segment(w2v_segment *segment, uint32_t *stream) {
    size_t freed = 0;
    for (size_t i = 0; i < segment->chunk_count; i++) {
        const w2v_chunk *chunk = &segment->chunks[i];
        if (chunk->kept == 0) continue;
        memcpy(stream + chunk->position, (uint32_t *)segment->ids.data + chunk->offset,
               chunk->kept * sizeof *stream);
        if (chunk->starts_line) stream[chunk->position] |= W2V_LINE_START;
        size_t done = chunk->offset * sizeof *stream / (4 << 20) * (4 << 20);
        w2v_region_discard(&segment->ids, freed, done - freed);
        freed = done;
    }
    w2v_region_free(&segment->ids);
}

void w2v_corpus_count_pairs(w2v_corpus *corpus, int threads) {
    enum { FAR = W2V_MAX_WINDOW + 1, RANGE = 1 << 20 };
    const uint32_t *tokens = w2v_corpus_tokens(corpus);
    uint64_t at_depth[FAR + 1] = {0}; /* tokens with this many before them in their line */
#pragma omp parallel for num_threads(threads) reduction(+ : at_depth[ : FAR + 1])
    for (uint64_t begin = 0; begin < corpus->size; begin += RANGE) {
        size_t depth = 0;
        while (depth < FAR && !(tokens[begin - depth] & W2V_LINE_START)) depth++;
        for (uint64_t i = begin, end = W2V_MIN(begin + RANGE, corpus->size); i < end; i++) {
            if (tokens[i] & W2V_LINE_START) depth = 0;
            at_depth[depth]++;
            depth += depth < FAR;
        }
    }
    for (int d = FAR; d >= 0; d--)
        corpus->pairs_at[d] = at_depth[d] + (d < FAR ? corpus->pairs_at[d + 1] : 0);
}

w2v_status w2v_corpus_renumber(w2v_corpus *corpus, w2v_segment *segments, size_t count,
                               int threads) {
    w2v_status status = w2v_ok();
    corpus->occurrences = w2v_alloc(&status, corpus->vocab.size, sizeof(uint64_t));
    W2V_CHECK(status);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t s = 0; s < count; s++)
        w2v_status_share(&status, compact_segment(corpus, &segments[s]));
    W2V_CHECK(status);
    W2V_CHECK(place_chunks(corpus, segments, count));
    W2V_CHECK(w2v_region_reserve(&corpus->stream, corpus->size * sizeof(uint32_t)));
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t s = 0; s < count; s++) move_segment(&segments[s], (uint32_t *)corpus->stream.data);
    w2v_corpus_count_pairs(corpus, threads);
    return status;
}
