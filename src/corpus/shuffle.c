#include "corpus/shuffle.h"

#include "base/random.h"

#include <omp.h>

constexpr int BLOCKS_IN_BUFFER = 512;
constexpr int SMALLEST_BLOCK = 1024;
constexpr int LARGEST_BLOCK = 16384; /* 64 KB, a fair read for a disk */
constexpr int DRAWS = 4;             /* of 16 bits, in one of 64 */

w2v_status w2v_shuffle_init(w2v_shuffle *shuffle, const w2v_sampler *sampler, int threads) {
    uint64_t size = sampler->corpus->size;
    shuffle->sampler = sampler;
    shuffle->threads = threads;
    shuffle->block_tokens =
        W2V_CLAMP(w2v_round_up(size / 4096, W2V_RUN), SMALLEST_BLOCK, LARGEST_BLOCK);
    size_t most_tokens =
        shuffle->block_tokens +
        (sampler->corpus->walks ? w2v_round_up(sampler->longest_line, W2V_RUN) : 0);
    shuffle->block_room = most_tokens + sampler->left + W2V_RUN + sampler->right;
    shuffle->blocks = w2v_divide_up(size, shuffle->block_tokens);
    /* A rank may have no blocks. */
    shuffle->fills = W2V_MAX(w2v_divide_up(shuffle->blocks, BLOCKS_IN_BUFFER), 1);
    shuffle->ordered_epoch = -1;
    size_t held = W2V_MAX(w2v_divide_up(shuffle->blocks, shuffle->fills), 1);
    shuffle->most_runs = held * most_tokens / W2V_RUN;
    w2v_status status = w2v_ok();
    shuffle->block_order = w2v_alloc(&status, shuffle->blocks, sizeof(uint32_t));
    shuffle->runs = w2v_alloc(&status, shuffle->most_runs, sizeof(w2v_run_place));
    W2V_CHECK(status);
    shuffle->line_room = w2v_stretch_room(sampler, shuffle->block_tokens);
    W2V_CHECK(w2v_region_reserve(&shuffle->lines, threads * shuffle->line_room * sizeof(uint32_t)));
    /* The builders may read a little past the last run. */
    return w2v_region_reserve(&shuffle->tokens,
                              (held * shuffle->block_room + W2V_RUN) * sizeof(uint32_t));
}

void w2v_shuffle_free(w2v_shuffle *shuffle) {
    w2v_region_free(&shuffle->lines);
    w2v_region_free(&shuffle->tokens);
    free(shuffle->runs);
    free(shuffle->block_order);
}

static inline bool stays(const uint16_t *keep, uint32_t token, uint64_t draws, unsigned index) {
    return (uint16_t)(draws >> 16 * index) <= keep[w2v_token_word(token)];
}

static bool stays_at(const w2v_shuffle *shuffle, const uint32_t *tokens, uint64_t position) {
    return stays(shuffle->sampler->keep, tokens[position],
                 w2v_stream_draw(shuffle->subsampling, position / DRAWS), position % DRAWS);
}

/* Writes one token past the last that stays. `mark` carries a line start over dropped tokens. */
static inline uint32_t *append(uint32_t *out, uint32_t token, bool kept, uint32_t *mark) {
    *out = token | *mark;
    *mark = *out & W2V_LINE_START & ((uint32_t)kept - 1);
    return out + kept;
}

/* Puts before `centres` the tokens that stay in the line before `begin`, as far as a window goes.
 * Returns the line-start mark that falls to the first centre. */
static uint32_t fill_left_margin(const w2v_shuffle *shuffle, const uint32_t *tokens, uint64_t begin,
                                 uint32_t *centres) {
    uint32_t *out = centres;
    for (uint64_t at = begin; centres - out < shuffle->sampler->left; at--) {
        if (tokens[at] & W2V_LINE_START) {
            if (out == centres) return W2V_LINE_START;
            *out |= W2V_LINE_START;
            break;
        }
        if (stays_at(shuffle, tokens, at - 1)) *--out = tokens[at - 1];
    }
    return 0;
}

static void fill_right_margin(const w2v_shuffle *shuffle, const uint32_t *tokens, uint64_t at,
                              bool line_ended, uint32_t *margin) {
    const w2v_corpus *corpus = shuffle->sampler->corpus;
    for (uint32_t *out = margin; out - margin < shuffle->sampler->right; at++) {
        if (line_ended || at == corpus->size || tokens[at] & W2V_LINE_START) {
            *out = W2V_LINE_START;
            break;
        }
        if (stays_at(shuffle, tokens, at)) *out++ = tokens[at];
    }
}

/* Returns how many tokens stay. The loop has no branch that depends on the text. */
static uint32_t subsample_block(const w2v_shuffle *shuffle, size_t block, uint32_t *centres) {
    const w2v_corpus *corpus = shuffle->sampler->corpus;
    const uint16_t *keep = shuffle->sampler->keep;
    uint64_t begin = block * shuffle->block_tokens, at = begin;
    uint32_t *room = shuffle->line_room ? (uint32_t *)shuffle->lines.data +
                                              omp_get_thread_num() * shuffle->line_room
                                        : nullptr;
    w2v_stretch stretch =
        w2v_sampler_stretch(shuffle->sampler, w2v_draw_epoch(shuffle), begin,
                            W2V_MIN(begin + shuffle->block_tokens, corpus->size), room);
    const uint32_t *tokens = stretch.tokens;
    uint64_t end = stretch.end;
    uint32_t mark = fill_left_margin(shuffle, tokens, at, centres), *out = centres;
    const w2v_stream stream = shuffle->subsampling;
    for (; at + DRAWS <= end; at += DRAWS) {
        uint64_t draws = w2v_stream_draw(stream, at / DRAWS);
#pragma GCC unroll 4
        for (unsigned i = 0; i < DRAWS; i++)
            out = append(out, tokens[at + i], stays(keep, tokens[at + i], draws, i), &mark);
    }
    for (; at < end; at++) out = append(out, tokens[at], stays_at(shuffle, tokens, at), &mark);
    fill_right_margin(shuffle, tokens, end, mark != 0, out);
    w2v_corpus_release(corpus, begin, end);
    return (uint32_t)(out - centres);
}

/* An inside-out Fisher-Yates shuffle. */
static void order_blocks(w2v_shuffle *shuffle) {
    for (uint32_t block = 0; block < shuffle->blocks; block++) {
        w2v_random_bits bits = w2v_random(shuffle->sampler->seed, W2V_DRAW_BLOCK_ORDER,
                                          w2v_draw_epoch(shuffle), 0, block);
        uint32_t place = w2v_random_below(bits.v[0], block + 1);
        shuffle->block_order[block] = shuffle->block_order[place];
        shuffle->block_order[place] = block;
    }
    shuffle->ordered_epoch = shuffle->epoch;
}

/* A random order of `count` items, in which each finds its place without the others. */
typedef struct {
    uint32_t count, mask, shift;
    w2v_random_bits keys;
} permutation;

static permutation random_order(const w2v_shuffle *shuffle, uint32_t count) {
    uint32_t bits = 32 - __builtin_clz(count | 1);
    return (permutation){count, (uint32_t)((1ULL << bits) - 1), (bits + 1) / 2,
                         w2v_random(shuffle->sampler->seed, W2V_DRAW_RUN_ORDER,
                                    w2v_draw_epoch(shuffle), shuffle->fill, 0)};
}

/* Each step can be undone among the numbers up to the mask, so together they are a permutation of
 * those. Repeating it until a number falls below the count leaves one of the items. */
static uint32_t item_at(const permutation *order, uint32_t place) {
    const uint32_t odd = 0x9E3779B1;
    do {
        for (int round = 0; round < 4; round++) {
            place = (place + order->keys.v[round]) * odd & order->mask;
            place ^= place >> order->shift;
        }
    } while (place >= order->count);
    return place;
}

/* The last of the blocks whose first run is at most `run`, by bisection without a branch. */
static size_t block_of(const uint32_t first_runs[BLOCKS_IN_BUFFER], uint32_t run) {
    size_t block = 0;
    for (size_t step = BLOCKS_IN_BUFFER / 2; step > 0; step /= 2)
        block += step * (first_runs[block + step] <= run);
    return block;
}

void w2v_shuffle_fill(w2v_shuffle *shuffle, uint32_t epoch, size_t fill) {
    shuffle->epoch = epoch;
    shuffle->fill = fill;
    shuffle->subsampling =
        w2v_random_stream(shuffle->sampler->seed, W2V_DRAW_SUBSAMPLE, w2v_draw_epoch(shuffle), 0);
    if (shuffle->ordered_epoch != epoch) order_blocks(shuffle);
    size_t first = fill * shuffle->blocks / shuffle->fills;
    size_t count = (fill + 1) * shuffle->blocks / shuffle->fills - first;
    size_t left = shuffle->sampler->left;
    uint32_t kept[BLOCKS_IN_BUFFER], first_runs[BLOCKS_IN_BUFFER] = {};
    /* The disk fetches the next fill's blocks while this one trains. */
    for (size_t i = first + (fill ? count : 0); i < W2V_MIN(first + 2 * count + 1, shuffle->blocks);
         i++) {
        uint64_t begin = shuffle->block_order[i] * shuffle->block_tokens;
        w2v_corpus_expect(shuffle->sampler->corpus, begin, begin + shuffle->block_tokens);
    }
#pragma omp parallel for num_threads(shuffle->threads) schedule(dynamic, 4) if (count > 8)
    for (size_t i = 0; i < count; i++)
        kept[i] =
            subsample_block(shuffle, shuffle->block_order[first + i],
                            (uint32_t *)shuffle->tokens.data + i * shuffle->block_room + left);
    uint32_t runs = 0;
    for (size_t i = 0; i < BLOCKS_IN_BUFFER; i++) {
        first_runs[i] = runs;
        if (i < count) runs += (uint32_t)w2v_divide_up(kept[i], W2V_RUN);
    }
    const permutation order = random_order(shuffle, runs);
#pragma omp parallel for num_threads(shuffle->threads) if (runs > 1024)
    for (uint32_t place = 0; place < runs; place++) {
        uint32_t run = item_at(&order, place);
        size_t block = block_of(first_runs, run);
        uint32_t at = (run - first_runs[block]) * W2V_RUN;
        shuffle->runs[place] = (w2v_run_place){(uint32_t)(block * shuffle->block_room + left + at),
                                               W2V_MIN(kept[block] - at, (uint32_t)W2V_RUN)};
    }
    shuffle->run_count = runs;
}
