#include "corpus/cache.h"

#include "base/input.h"
#include "base/output.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* An index is this build's own structs end to end, and then their hash, seeded by the signature. */
typedef struct {
    w2v_region bytes;
    size_t read;
    w2v_status status;
} index_file;

static void path_of(const char *folder, const char *name, char out[PATH_MAX]) {
    snprintf(out, PATH_MAX, "%s/%s", folder, name);
}

static void put(index_file *index, const void *data, size_t size) {
    size_t room = w2v_round_up(size, sizeof(uint64_t));
    w2v_status_share(&index->status, w2v_region_reserve(&index->bytes, index->bytes.used + room));
    if (index->status.code != W2V_OK || size == 0) return;
    memcpy(index->bytes.data + index->bytes.used, data, size);
    index->bytes.used += room;
}

static const void *get(index_file *index, size_t size) {
    const void *data = index->bytes.data + index->read;
    index->read += w2v_round_up(size, sizeof(uint64_t));
    return data;
}

#define PUT(index, value) put(index, &(value), sizeof(value))
#define GET(index, value) memcpy(&(value), get(index, sizeof(value)), sizeof(value))

static w2v_status save_index(const w2v_counting *counting, const char *name, index_file *index) {
    char path[PATH_MAX];
    path_of(counting->folder, name, path);
    uint64_t hash = XXH3_64bits_withSeed(index->bytes.data, index->bytes.used, counting->signature);
    PUT(index, hash);
    w2v_output *output = nullptr;
    w2v_status status =
        index->status.code == W2V_OK ? w2v_output_create(path, &output) : index->status;
    if (output) w2v_output_write(output, index->bytes.data, index->bytes.used);
    w2v_region_free(&index->bytes);
    return w2v_output_finish(output, status);
}

static bool load_index(const w2v_counting *counting, const char *name, index_file *index) {
    char path[PATH_MAX];
    path_of(counting->folder, name, path);
    w2v_input *input;
    uint64_t hash;
    bool loaded = w2v_input_create(path, &input).code == W2V_OK &&
                  w2v_input_rest(input, false, &index->bytes).code == W2V_OK &&
                  index->bytes.used > sizeof hash;
    w2v_input_destroy(input);
    if (!loaded) return false;
    size_t size = index->bytes.used - sizeof hash;
    memcpy(&hash, index->bytes.data + size, sizeof hash);
    return hash == XXH3_64bits_withSeed(index->bytes.data, size, counting->signature);
}

static void remove_file(const char *folder, const char *name) {
    char path[PATH_MAX];
    path_of(folder, name, path);
    unlink(path);
}

w2v_status w2v_cache_save_counting(w2v_counting *counting) {
    if (counting->count == 0) return w2v_ok();
    for (size_t i = 0; i < counting->count; i++)
        W2V_CHECK(w2v_counting_spill(counting, &counting->segments[i]));
    W2V_CHECK(w2v_spool_sync(&counting->spool));
    index_file index = {};
    PUT(&index, counting->spool.size);
    PUT(&index, counting->count);
    for (const w2v_segment *segment = counting->segments;
         segment < counting->segments + counting->count; segment++) {
        PUT(&index, *segment);
        put(&index, segment->chunks, segment->chunk_count * sizeof(w2v_chunk));
    }
    w2v_status_share(&index.status, counting->reader->save(counting->source, &index.bytes));
    return save_index(counting, "segments.index", &index);
}

static w2v_status restore_segments(w2v_counting *counting, index_file *index, bool *whole) {
    uint64_t spool_size;
    size_t count;
    GET(index, spool_size);
    GET(index, count);
    W2V_CHECK(w2v_counting_open(counting, "segments", spool_size, &counting->spool));
    W2V_CHECK(
        w2v_grow((void *)&counting->segments, &counting->capacity, count, sizeof(w2v_segment)));
    for (*whole = true; counting->count < count && *whole;) {
        w2v_segment *segment = &counting->segments[counting->count++];
        GET(index, *segment);
        size_t size = segment->chunk_count * sizeof(w2v_chunk);
        w2v_status status = w2v_ok();
        segment->chunks = w2v_alloc(&status, size, 1);
        W2V_CHECK(status);
        memcpy(segment->chunks, get(index, size), size);
        W2V_CHECK(w2v_counting_report(counting, 0));
        W2V_CHECK(w2v_segment_verify(segment, &counting->spool, whole));
    }
    return w2v_ok();
}

w2v_status w2v_cache_load_counting(w2v_counting *counting) {
    index_file index = {};
    bool whole = false;
    w2v_status status = load_index(counting, "segments.index", &index)
                            ? restore_segments(counting, &index, &whole)
                            : w2v_ok();
    if (status.code == W2V_OK && whole) {
        counting->reader->resume(counting->source, get(&index, 0));
        w2v_note(counting->monitor, "going on with the reading that %s holds", counting->folder);
    } else {
        w2v_counting_free(counting);
    }
    w2v_region_free(&index.bytes);
    return status;
}

w2v_status w2v_cache_save_corpus(const w2v_counting *counting, const w2v_corpus *corpus) {
    const w2v_vocab *vocab = &corpus->vocab;
    index_file index = {};
    PUT(&index, corpus->words_read);
    PUT(&index, corpus->size);
    PUT(&index, corpus->hash);
    PUT(&index, vocab->size);
    put(&index, corpus->occurrences, vocab->size * sizeof(uint64_t));
    put(&index, vocab->counts, vocab->size * sizeof(uint64_t));
    put(&index, vocab->bytes, vocab->ends[vocab->size - 1]);
    W2V_CHECK(save_index(counting, "tokens.index", &index));
    remove_file(counting->folder, "segments.index");
    remove_file(counting->folder, "segments");
    return w2v_ok();
}

static w2v_status restore_corpus(w2v_counting *counting, index_file *index, w2v_corpus *corpus,
                                 bool *found) {
    uint64_t hash;
    size_t words;
    GET(index, corpus->words_read);
    GET(index, corpus->size);
    GET(index, hash);
    GET(index, words);
    w2v_status status = w2v_ok();
    corpus->occurrences = w2v_alloc(&status, words, sizeof(uint64_t));
    W2V_CHECK(status);
    memcpy(corpus->occurrences, get(index, words * sizeof(uint64_t)), words * sizeof(uint64_t));
    const uint64_t *counts = get(index, words * sizeof(uint64_t));
    for (const char *word = get(index, 0); words > 0; words--, word += strlen(word) + 1)
        W2V_CHECK(w2v_vocab_add_text(&corpus->vocab, word, strlen(word), *counts++));

    w2v_spool stream = {};
    W2V_TRY(w2v_counting_open(counting, "tokens", corpus->size * sizeof(uint32_t), &stream));
    W2V_TRY(w2v_spool_map(&stream, &corpus->stream));
    corpus->exceeds_memory = w2v_corpus_exceeds_memory(corpus, counting);
    W2V_TRY(w2v_corpus_survey(corpus, counting));
    *found = corpus->hash == hash;
done:
    w2v_spool_close(&stream);
    return status;
}

w2v_status w2v_cache_load_corpus(w2v_counting *counting, w2v_corpus *corpus, bool *found) {
    index_file index = {};
    *found = false;
    w2v_status status = load_index(counting, "tokens.index", &index)
                            ? restore_corpus(counting, &index, corpus, found)
                            : w2v_ok();
    w2v_region_free(&index.bytes);
    if (!*found) w2v_corpus_clear(corpus);
    return status;
}

void w2v_cache_remove(const char *folder) {
    const char *const names[] = {"tokens.index", "tokens", "segments.index", "segments"};
    for (size_t i = 0; i < W2V_COUNT(names); i++) remove_file(folder, names[i]);
    rmdir(folder);
}
