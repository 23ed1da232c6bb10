#include "corpus/segment.h"

w2v_status w2v_segment_add(w2v_segment *segment, w2v_tokenizer *tokenizer, w2v_piece *piece) {
    W2V_CHECK(w2v_grow((void *)&segment->chunks, &segment->chunk_capacity, segment->chunk_count + 1,
                       sizeof(w2v_chunk)));
    size_t offset = segment->ids.used / sizeof(uint32_t);
    size_t first_new = segment->vocab.size;
    w2v_cells *cells = &piece->parser.cells;
    w2v_region *text = &piece->block.bytes;
    W2V_CHECK(piece->has_rows ? w2v_cells_count(cells, 0, cells->rows, tokenizer, &segment->vocab,
                                                &segment->ids)
                              : w2v_tokenize_count(tokenizer, text->data, text->used,
                                                   &segment->vocab, &segment->ids));
    for (size_t id = first_new; id < segment->vocab.size; id++)
        if (w2v_vocab_word_size(&segment->vocab, id) > W2V_MAX_WORD_BYTES)
            return w2v_word_too_long(piece->name, W2V_MAX_WORD_BYTES);
    size_t count = segment->ids.used / sizeof(uint32_t) - offset;
    if (count > 0 || !piece->has_rows)
        segment->chunks[segment->chunk_count++] =
            (w2v_chunk){piece->file, piece->number, offset, count, piece->has_rows};
    return w2v_ok();
}

void w2v_record_write(const w2v_vocab *vocab, size_t id, char *out) {
    w2v_record *record = (w2v_record *)out;
    *record = (w2v_record){vocab->counts[id], id, w2v_vocab_word_size(vocab, id)};
    memcpy(record->text, w2v_vocab_word(vocab, id), record->size);
}

static size_t partition_of(const w2v_vocab *vocab, size_t id) {
    w2v_key key = w2v_key_of(w2v_vocab_word(vocab, id), w2v_vocab_word_size(vocab, id));
    return (key.hash >> 48) % W2V_PARTITIONS; /* the low bits choose slots within a partition */
}

w2v_status w2v_segment_seal(w2v_segment *segment) {
    w2v_vocab *vocab = &segment->vocab;
    w2v_region_free(&vocab->slots);
    size_t next[W2V_PARTITIONS] = {};
    for (size_t id = W2V_FIRST_WORD_ID; id < vocab->size; id++)
        next[partition_of(vocab, id)] += w2v_record_size(w2v_vocab_word_size(vocab, id));
    for (size_t p = 0; p < W2V_PARTITIONS; p++) {
        segment->starts[p + 1] = segment->starts[p] + next[p];
        next[p] = segment->starts[p];
    }
    W2V_CHECK(w2v_region_reserve(&segment->records, segment->starts[W2V_PARTITIONS]));
    for (size_t id = W2V_FIRST_WORD_ID; id < vocab->size; id++) {
        size_t *offset = &next[partition_of(vocab, id)], size = w2v_vocab_word_size(vocab, id);
        w2v_record_write(vocab, id, segment->records.data + *offset);
        *offset += w2v_record_size(size);
        segment->words += vocab->counts[id];
    }
    segment->id_count = vocab->size;
    segment->lines = vocab->size ? vocab->counts[W2V_ID_LF] : 0;
    w2v_vocab_free(vocab);
    return w2v_ok();
}

void w2v_segment_free(w2v_segment *segment) {
    w2v_region_free(&segment->records);
    w2v_vocab_free(&segment->vocab);
    free(segment->chunks);
    w2v_region_free(&segment->ids);
}

size_t w2v_segment_peak_bytes(const w2v_segment *segment) {
    const w2v_vocab *vocab = &segment->vocab;
    return segment->ids.used + 3 * vocab->slots.capacity +
           2 * (24 * vocab->capacity + vocab->bytes_capacity);
}

constexpr int HASHED_AT_ONCE = 1 << 20;

static uint64_t hash_in_parts(const char *data, size_t size, uint64_t hash) {
    for (size_t at = 0; at < size; at += HASHED_AT_ONCE)
        hash = XXH3_64bits_withSeed(data + at, W2V_MIN(size - at, (size_t)HASHED_AT_ONCE), hash);
    return hash;
}

w2v_status w2v_segment_spill(w2v_segment *segment, w2v_spool *spool) {
    size_t records = segment->starts[W2V_PARTITIONS];
    segment->spool_bytes = records + segment->ids.used;
    segment->spool_offset = w2v_spool_claim(spool, segment->spool_bytes);
    segment->hash = hash_in_parts(segment->ids.data, segment->ids.used,
                                  hash_in_parts(segment->records.data, records, 0));
    W2V_CHECK(w2v_spool_write(spool, segment->spool_offset, segment->records.data, records));
    W2V_CHECK(w2v_spool_write(spool, segment->spool_offset + records, segment->ids.data,
                              segment->ids.used));
    w2v_region_free(&segment->records);
    w2v_region_free(&segment->ids);
    segment->spilled = true;
    return w2v_ok();
}

static w2v_status read_back(const w2v_segment *segment, const w2v_spool *spool, size_t offset,
                            size_t size, w2v_region *buffer) {
    W2V_CHECK(w2v_region_reserve(buffer, size + 1));
    return w2v_spool_read(spool, segment->spool_offset + offset, buffer->data, size);
}

w2v_status w2v_segment_verify(const w2v_segment *segment, const w2v_spool *spool, bool *whole) {
    w2v_region buffer = {};
    w2v_status status = w2v_ok();
    uint64_t hash = 0, records = segment->starts[W2V_PARTITIONS];
    for (uint64_t at = 0, size; at < segment->spool_bytes; at += size) {
        size =
            W2V_MIN((at < records ? records : segment->spool_bytes) - at, (uint64_t)HASHED_AT_ONCE);
        W2V_TRY(read_back(segment, spool, at, size, &buffer));
        hash = hash_in_parts(buffer.data, size, hash);
    }
    *whole = hash == segment->hash;
done:
    w2v_region_free(&buffer);
    return status;
}

const w2v_record *w2v_records_next(w2v_records *records) {
    if (records->next == records->end) return nullptr;
    const w2v_record *record = (const w2v_record *)records->next;
    records->next += w2v_record_size(record->size);
    return record;
}

w2v_status w2v_segment_records(const w2v_segment *segment, const w2v_spool *spool, size_t first,
                               size_t end, w2v_region *buffer, w2v_records *out) {
    size_t offset = segment->starts[first], size = segment->starts[end] - offset;
    *out = (w2v_records){};
    if (size == 0) return w2v_ok();
    if (segment->spilled) W2V_CHECK(read_back(segment, spool, offset, size, buffer));
    out->next = segment->spilled ? buffer->data : segment->records.data + offset;
    out->end = out->next + size;
    return w2v_ok();
}

w2v_status w2v_segment_ids(const w2v_segment *segment, const w2v_spool *spool,
                           const w2v_chunk *chunk, w2v_region *buffer, const uint32_t **out) {
    size_t offset = chunk->offset * sizeof **out;
    if (segment->spilled)
        W2V_CHECK(read_back(segment, spool, segment->starts[W2V_PARTITIONS] + offset,
                            chunk->count * sizeof **out, buffer));
    *out = (const uint32_t *)(segment->spilled ? buffer->data : segment->ids.data + offset);
    return w2v_ok();
}
