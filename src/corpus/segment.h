/* What one thread has read: IDs that are local to it, and the words that they stand for.
 * Segments meet only after reading, so that no lock is taken for a word. */
#ifndef W2V_CORPUS_SEGMENT_H
#define W2V_CORPUS_SEGMENT_H

#include "base/spool.h"
#include "source/pieces.h"

/* Words are sealed into groups by their hash, and each group is merged on its own. */
constexpr int W2V_PARTITIONS = 1024;

/* The IDs of one piece of text. */
typedef struct {
    size_t file;
    uint64_t number;
    size_t offset, count; /* within the segment's IDs */
    bool has_rows;        /* the piece had; such pieces are left out if they are empty */
    /* Filled in when the IDs are renumbered: */
    uint64_t kept, position;
    bool ends_line;   /* a line ends after its last kept word */
    bool starts_line; /* one ended before the piece */
} w2v_chunk;

typedef struct {
    uint64_t count;
    uint32_t id, size;
    char text[]; /* padded to 8 bytes */
} w2v_record;

static inline size_t w2v_record_size(size_t text_size) {
    return sizeof(w2v_record) + w2v_round_up(text_size, sizeof(uint64_t));
}

void w2v_record_write(const w2v_vocab *vocab, size_t id, char *out);

typedef struct {
    w2v_region ids;
    w2v_chunk *chunks;
    size_t chunk_count, chunk_capacity;
    w2v_vocab vocab; /* while reading */

    /* Once sealed: */
    size_t id_count; /* distinct local IDs, line ends included */
    uint64_t words, lines;
    w2v_region records; /* partition p is [starts[p], starts[p + 1]) */
    size_t starts[W2V_PARTITIONS + 1];

    /* Once spilled, the records and then the IDs lie in a spool and not in the regions: */
    bool spilled;
    uint64_t spool_offset, spool_bytes, hash;
} w2v_segment;

w2v_status w2v_segment_add(w2v_segment *segment, w2v_tokenizer *tokenizer, w2v_piece *piece);

/* Trades the hash table for a list of records. */
w2v_status w2v_segment_seal(w2v_segment *segment);
void w2v_segment_free(w2v_segment *segment);

/* What the segment will have taken by the time it is sealed. */
size_t w2v_segment_peak_bytes(const w2v_segment *segment);

w2v_status w2v_segment_spill(w2v_segment *segment, w2v_spool *spool);

/* Whether the spool still holds what was spilled. */
w2v_status w2v_segment_verify(const w2v_segment *segment, const w2v_spool *spool, bool *whole);

typedef struct {
    const char *next, *end;
} w2v_records;

/* NULL at the end. */
const w2v_record *w2v_records_next(w2v_records *records);

/* The records of the partitions [first, end), and a chunk's IDs. Both are read into `buffer` if the
 * segment is spilled. */
w2v_status w2v_segment_records(const w2v_segment *segment, const w2v_spool *spool, size_t first,
                               size_t end, w2v_region *buffer, w2v_records *out);
w2v_status w2v_segment_ids(const w2v_segment *segment, const w2v_spool *spool,
                           const w2v_chunk *chunk, w2v_region *buffer, const uint32_t **out);

#endif
