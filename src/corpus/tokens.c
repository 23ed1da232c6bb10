/* Text that a program has split itself. It is one piece, as if it were one file. */
#include "corpus/reader.h"

static w2v_status copy_ids(w2v_segment *segment, const w2v_tokens *tokens,
                           const uint32_t *own_ids) {
    constexpr int CHUNK = 1 << 20;
    segment->chunk_count = w2v_divide_up(tokens->id_count, CHUNK);
    W2V_CHECK(w2v_grow((void *)&segment->chunks, &segment->chunk_capacity, segment->chunk_count,
                       sizeof(w2v_chunk)));
    for (size_t i = 0; i < segment->chunk_count; i++)
        segment->chunks[i] =
            (w2v_chunk){0, i, i * CHUNK, W2V_MIN(tokens->id_count - i * CHUNK, (size_t)CHUNK)};
    W2V_CHECK(
        w2v_region_reserve(&segment->ids, segment->ids.used = tokens->id_count * sizeof(uint32_t)));
    uint32_t *ids = (uint32_t *)segment->ids.data;
    for (size_t i = 0; i < tokens->id_count; i++) {
        uint32_t id = tokens->ids[i];
        if (id >= tokens->word_count && id != W2V_END_OF_LINE)
            return W2V_BAD_USAGE("token %zu is word %u, of %zu", i, id, tokens->word_count);
        segment->vocab.counts[ids[i] = id == W2V_END_OF_LINE ? W2V_ID_LF : own_ids[id]]++;
    }
    return w2v_ok();
}

static w2v_status read_tokens(w2v_reader_state *state, w2v_reading_thread *thread,
                              w2v_segment *segment, bool *more) {
    const w2v_tokens *tokens = state->source->tokens;
    w2v_status status = w2v_ok();
    *more = !__atomic_exchange_n(&state->own, (void *)thread,
                                 __ATOMIC_RELAXED); /* the first takes it */
    if (!*more) return status;
    uint32_t *own_ids = w2v_alloc(&status, tokens->word_count, sizeof *own_ids);
    W2V_TRY(status);
    /* The line ends go by names with a NUL, since "\n" may be a word here. */
    for (size_t id = 0; id < W2V_FIRST_WORD_ID; id++)
        W2V_TRY(w2v_vocab_add_text(&segment->vocab, "\0", id + 1, 0));
    for (size_t i = 0; i < tokens->word_count; i++) {
        w2v_key key = w2v_key_of(tokens->words[i], strlen(tokens->words[i]));
        W2V_TRY(w2v_vocab_add(&segment->vocab, &key, 0, &own_ids[i]));
    }
    status = copy_ids(segment, tokens, own_ids);
done:
    free(own_ids);
    return status;
}

const w2v_reader w2v_token_reader = {.read = read_tokens};
