#include "text/segment.h"

w2v_status w2v_segment_add(w2v_segment *segment, w2v_tokenizer *tokenizer, const w2v_piece *piece) {
    W2V_CHECK(w2v_grow((void *)&segment->chunks, &segment->chunk_capacity, segment->chunk_count + 1,
                       sizeof(w2v_chunk)));
    size_t offset = segment->ids.used / sizeof(uint32_t);
    W2V_CHECK(
        w2v_tokenize_count(tokenizer, piece->text, piece->size, &segment->vocab, &segment->ids));
    segment->chunks[segment->chunk_count++] =
        (w2v_chunk){.file = piece->file,
                    .number = piece->number,
                    .offset = offset,
                    .count = segment->ids.used / sizeof(uint32_t) - offset};
    return w2v_ok();
}

static size_t record_size(size_t text_size) {
    return sizeof(w2v_record) + w2v_round_up(text_size, sizeof(uint64_t));
}

static size_t partition_of(const w2v_vocab *vocab, size_t id) {
    w2v_key key = w2v_key_of(w2v_vocab_word(vocab, id), w2v_vocab_word_size(vocab, id));
    return (key.hash >> 48) % W2V_PARTITIONS; /* the low bits choose slots within a partition */
}

w2v_status w2v_segment_seal(w2v_segment *segment) {
    w2v_vocab *vocab = &segment->vocab;
    w2v_region_free(&vocab->slots);
    size_t next[W2V_PARTITIONS] = {0};
    for (size_t id = W2V_FIRST_WORD_ID; id < vocab->size; id++)
        next[partition_of(vocab, id)] += record_size(w2v_vocab_word_size(vocab, id));
    for (size_t p = 0; p < W2V_PARTITIONS; p++) {
        segment->starts[p + 1] = segment->starts[p] + next[p];
        next[p] = segment->starts[p];
    }
    W2V_CHECK(w2v_region_reserve(&segment->records, segment->starts[W2V_PARTITIONS]));
    for (size_t id = W2V_FIRST_WORD_ID; id < vocab->size; id++) {
        size_t *offset = &next[partition_of(vocab, id)], size = w2v_vocab_word_size(vocab, id);
        w2v_record *record = (w2v_record *)(segment->records.data + *offset);
        *record = (w2v_record){vocab->counts[id], id, size};
        memcpy(record->text, w2v_vocab_word(vocab, id), size);
        *offset += record_size(size);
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

const w2v_record *w2v_segment_record(const w2v_segment *segment, size_t *offset) {
    const w2v_record *record = (const w2v_record *)(segment->records.data + *offset);
    *offset += record_size(record->size);
    return record;
}

static w2v_status sum_partition(const w2v_segment *segments, size_t count, size_t partition,
                                w2v_vocab *sums) {
    w2v_vocab_reset(sums);
    for (const w2v_segment *segment = segments; segment < segments + count; segment++) {
        for (size_t at = segment->starts[partition]; at < segment->starts[partition + 1];) {
            const w2v_record *record = w2v_segment_record(segment, &at);
            W2V_CHECK(w2v_vocab_add_text(sums, record->text, record->size, record->count));
        }
    }
    return w2v_ok();
}

w2v_status w2v_segments_merge(const w2v_segment *segments, size_t count, uint64_t min_count,
                              int threads, w2v_vocab *out) {
    w2v_status status = w2v_ok();
#pragma omp parallel num_threads(threads)
    {
        w2v_vocab sums = {0};
#pragma omp for schedule(dynamic)
        for (size_t partition = 0; partition < W2V_PARTITIONS; partition++) {
            w2v_status_share(&status, sum_partition(segments, count, partition, &sums));
#pragma omp critical(w2v_merge)
            for (size_t id = 0; id < sums.size && !w2v_status_failed(&status); id++)
                if (sums.counts[id] >= min_count)
                    w2v_status_share(&status, w2v_vocab_add_text(out, w2v_vocab_word(&sums, id),
                                                                 w2v_vocab_word_size(&sums, id),
                                                                 sums.counts[id]));
        }
        w2v_vocab_free(&sums);
    }
    return status;
}
