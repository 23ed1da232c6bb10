#include "train/shuffle.h"

#include "base/random.h"

enum {
    BLOCKS_IN_BUFFER = 512,
    SMALLEST_BLOCK = 1024,
    LARGEST_BLOCK = 16384, /* 64 KB, a fair read for a disk */
    STRETCH = W2V_RUN,     /* tokens whose draws are made together, which lets them overlap */
    DRAWS = 8              /* 16-bit draws from one call of the generator */
};

w2v_status w2v_shuffle_init(w2v_shuffle *shuffle, const w2v_plan *plan, int threads) {
    uint64_t size = plan->corpus->size;
    shuffle->plan = plan;
    shuffle->threads = threads;
    shuffle->block_tokens =
        W2V_CLAMP(w2v_round_up(size / 4096, W2V_RUN), SMALLEST_BLOCK, LARGEST_BLOCK);
    shuffle->block_room = shuffle->block_tokens + w2v_run_width(&plan->job);
    shuffle->blocks = w2v_divide_up(size, shuffle->block_tokens);
    /* A rank may have no blocks. */
    shuffle->fills = W2V_MAX(w2v_divide_up(shuffle->blocks, BLOCKS_IN_BUFFER), 1);
    shuffle->ordered_epoch = -1;
    size_t held = W2V_MAX(w2v_divide_up(shuffle->blocks, shuffle->fills), 1);
    shuffle->most_runs = held * shuffle->block_tokens / W2V_RUN;
    w2v_status status = w2v_ok();
    shuffle->block_order = w2v_alloc(&status, shuffle->blocks, sizeof(uint32_t));
    shuffle->runs = w2v_alloc(&status, shuffle->most_runs, sizeof(w2v_run));
    W2V_CHECK(status);
    return w2v_region_reserve(&shuffle->tokens, held * shuffle->block_room * sizeof(uint32_t));
}

void w2v_shuffle_free(w2v_shuffle *shuffle) {
    w2v_region_free(&shuffle->tokens);
    free(shuffle->runs);
    free(shuffle->block_order);
}

static inline w2v_random_bits draws_at(const w2v_shuffle *shuffle, uint64_t position) {
    return w2v_random(shuffle->plan->settings.seed, W2V_DRAW_SUBSAMPLE, shuffle->epoch,
                      position / DRAWS, 0);
}

static inline bool stays(const uint16_t *keep, uint32_t token, const w2v_random_bits *draws,
                         unsigned index) {
    return (uint16_t)(draws->v[index / 2] >> index % 2 * 16) <= keep[w2v_token_word(token)];
}

static bool stays_at(const w2v_shuffle *shuffle, uint64_t position) {
    w2v_random_bits draws = draws_at(shuffle, position);
    return stays(shuffle->plan->keep, w2v_corpus_tokens(shuffle->plan->corpus)[position], &draws,
                 position % DRAWS);
}

/* Writes one token past the last that stays. `mark` carries a line start over dropped tokens. */
static inline uint32_t *append(uint32_t *out, uint32_t token, bool kept, uint32_t *mark) {
    *out = token | *mark;
    *mark = *out & W2V_LINE_START & ((uint32_t)kept - 1);
    return out + kept;
}

/* Puts before `centres` the tokens that stay in the line before `begin`, as far as a window goes.
 * Returns the line-start mark that falls to the first centre. */
static uint32_t fill_left_margin(const w2v_shuffle *shuffle, uint64_t begin, uint32_t *centres) {
    const uint32_t *tokens = w2v_corpus_tokens(shuffle->plan->corpus);
    uint32_t *out = centres;
    for (uint64_t at = begin; centres - out < shuffle->plan->job.left; at--) {
        if (tokens[at] & W2V_LINE_START) {
            if (out == centres) return W2V_LINE_START;
            *out |= W2V_LINE_START;
            break;
        }
        if (stays_at(shuffle, at - 1)) *--out = tokens[at - 1];
    }
    return 0;
}

static void fill_right_margin(const w2v_shuffle *shuffle, uint64_t at, bool line_ended,
                              uint32_t *margin) {
    const w2v_corpus *corpus = shuffle->plan->corpus;
    const uint32_t *tokens = w2v_corpus_tokens(corpus);
    for (uint32_t *out = margin; out - margin < shuffle->plan->job.right; at++) {
        if (line_ended || at == corpus->size || tokens[at] & W2V_LINE_START) {
            *out = W2V_LINE_START;
            break;
        }
        if (stays_at(shuffle, at)) *out++ = tokens[at];
    }
}

/* Returns how many tokens stay. The loop has no branch that depends on the text. */
static uint32_t subsample_block(const w2v_shuffle *shuffle, size_t block, uint32_t *centres) {
    const w2v_corpus *corpus = shuffle->plan->corpus;
    const uint32_t *tokens = w2v_corpus_tokens(corpus);
    const uint16_t *keep = shuffle->plan->keep;
    uint64_t begin = block * shuffle->block_tokens, at = begin;
    uint64_t end = W2V_MIN(at + shuffle->block_tokens, corpus->size);
    uint32_t mark = fill_left_margin(shuffle, at, centres), *out = centres;
    for (; at + STRETCH <= end; at += STRETCH) {
        w2v_random_bits bits[STRETCH / DRAWS];
        uint16_t draws[STRETCH];
        for (unsigned i = 0; i < STRETCH / DRAWS; i++)
            bits[i] = draws_at(shuffle, at + (uint64_t)i * DRAWS);
        memcpy(draws, bits, sizeof draws);
#pragma GCC unroll 8
        for (unsigned i = 0; i < STRETCH; i++)
            out = append(out, tokens[at + i], draws[i] <= keep[w2v_token_word(tokens[at + i])],
                         &mark);
    }
    for (; at < end; at++) out = append(out, tokens[at], stays_at(shuffle, at), &mark);
    fill_right_margin(shuffle, end, mark != 0, out);
    w2v_corpus_release(corpus, begin, end);
    return (uint32_t)(out - centres);
}

/* Where item `index` goes in an inside-out Fisher-Yates shuffle. */
static size_t random_place(const w2v_shuffle *shuffle, w2v_purpose purpose, uint64_t position,
                           size_t index) {
    w2v_random_bits bits = w2v_random(shuffle->plan->settings.seed, purpose, shuffle->epoch,
                                      position, (uint32_t)index);
    return w2v_random_below(bits.v[0], (uint32_t)index + 1);
}

static void order_blocks(w2v_shuffle *shuffle) {
    for (size_t block = 0; block < shuffle->blocks; block++) {
        size_t place = random_place(shuffle, W2V_DRAW_BLOCK_ORDER, 0, block);
        shuffle->block_order[block] = shuffle->block_order[place];
        shuffle->block_order[place] = (uint32_t)block;
    }
    shuffle->ordered_epoch = shuffle->epoch;
}

void w2v_shuffle_fill(w2v_shuffle *shuffle, uint32_t epoch, size_t fill) {
    shuffle->epoch = epoch;
    shuffle->fill = fill;
    if (shuffle->ordered_epoch != epoch) order_blocks(shuffle);
    size_t first = fill * shuffle->blocks / shuffle->fills;
    size_t count = (fill + 1) * shuffle->blocks / shuffle->fills - first;
    size_t left = shuffle->plan->job.left;
    uint32_t kept[BLOCKS_IN_BUFFER];
    /* The disk fetches the next fill's blocks while this one trains. */
    for (size_t i = first + (fill ? count : 0); i < W2V_MIN(first + 2 * count + 1, shuffle->blocks);
         i++) {
        uint64_t begin = shuffle->block_order[i] * shuffle->block_tokens;
        w2v_corpus_expect(shuffle->plan->corpus, begin, begin + shuffle->block_tokens);
    }
#pragma omp parallel for num_threads(shuffle->threads) schedule(dynamic, 4) if (count > 8)
    for (size_t i = 0; i < count; i++)
        kept[i] =
            subsample_block(shuffle, shuffle->block_order[first + i],
                            (uint32_t *)shuffle->tokens.data + i * shuffle->block_room + left);
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t at = 0; at < kept[i]; at += W2V_RUN, runs++) {
            size_t place = random_place(shuffle, W2V_DRAW_RUN_ORDER, fill, runs);
            shuffle->runs[runs] = shuffle->runs[place];
            shuffle->runs[place] = (w2v_run){(uint32_t)(i * shuffle->block_room + left + at),
                                             W2V_MIN(kept[i] - at, (uint32_t)W2V_RUN)};
        }
    }
    shuffle->run_count = runs;
}
