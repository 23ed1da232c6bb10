/* Adding up the counts of several ranks. Each partition of the words is summed by one of them. */
#include "base/ranks.h"
#include "corpus/count.h"

typedef struct {
    w2v_region sent, loaded;
    size_t *offsets, *sizes; /* for each rank */
} parcels;

/* Adds to `out` the records that the ranks have for this one. */
static w2v_status exchange(w2v_ranks *ranks, parcels *p, w2v_vocab *out) {
    char *received;
    size_t size;
    w2v_status status =
        w2v_ranks_exchange(ranks, p->sent.data, p->offsets, p->sizes, &received, &size);
    w2v_records records = {received, received ? received + size : nullptr};
    for (const w2v_record *record; status.code == W2V_OK && (record = w2v_records_next(&records));)
        status = w2v_vocab_add_text(out, record->text, record->size, record->count);
    free(received);
    p->sent.used = 0;
    return status;
}

static w2v_status pack_partition(const w2v_counting *counting, size_t partition, parcels *p) {
    for (size_t s = 0; s < counting->count && partition < W2V_PARTITIONS; s++) {
        w2v_records records;
        W2V_CHECK(w2v_segment_records(&counting->segments[s], &counting->spool, partition,
                                      partition + 1, &p->loaded, &records));
        if (records.next)
            W2V_CHECK(
                w2v_region_append(&p->sent, records.next, (size_t)(records.end - records.next)));
    }
    return w2v_ok();
}

static w2v_status pack_vocab(const w2v_vocab *vocab, w2v_region *out) {
    for (size_t id = 0; id < vocab->size; id++) {
        size_t size = w2v_record_size(w2v_vocab_word_size(vocab, id));
        W2V_CHECK(w2v_region_reserve(out, out->used + size));
        w2v_record_write(vocab, id, out->data + out->used);
        out->used += size;
    }
    return w2v_ok();
}

w2v_status w2v_counting_pool(w2v_counting *counting, uint64_t min_count, size_t most,
                             w2v_vocab *out) {
    size_t ranks = w2v_rank_count(counting->settings->ranks);
    w2v_vocab sums = {}, kept = {};
    parcels p = {};
    w2v_status status = w2v_region_reserve(&p.sent, 1);
    p.offsets = w2v_alloc(&status, ranks, sizeof(size_t));
    p.sizes = w2v_alloc(&status, ranks, sizeof(size_t));
    W2V_TRY(status);
    for (size_t first = 0; first < W2V_PARTITIONS; first += ranks) {
        W2V_TRY(w2v_counting_report(counting, 0));
        for (size_t r = 0; r < ranks; r++) {
            p.offsets[r] = p.sent.used;
            W2V_TRY(pack_partition(counting, first + r, &p));
            p.sizes[r] = p.sent.used - p.offsets[r];
        }
        w2v_vocab_reset(&sums);
        W2V_TRY(exchange(counting->settings->ranks, &p, &sums));
        W2V_TRY(w2v_keep_frequent(&sums, min_count, most, &kept));
    }
    W2V_TRY(pack_vocab(&kept, &p.sent));
    for (size_t r = 0; r < ranks; r++) p.offsets[r] = 0, p.sizes[r] = p.sent.used;
    status = exchange(counting->settings->ranks, &p, out);
done:
    free(p.sizes);
    free(p.offsets);
    w2v_region_free(&p.loaded);
    w2v_region_free(&p.sent);
    w2v_vocab_free(&kept);
    w2v_vocab_free(&sums);
    return status;
}
