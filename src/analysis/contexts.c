#include "analysis/contexts.h"

#include "base/ranks.h"

/* One thread's sums for a row. Two levels of bits find the columns in use, in order. */
typedef struct {
    uint64_t *sums, *used, *groups;
    w2v_count_cell *cells;
} tally;

static inline void add(const tally *t, uint32_t column, uint64_t weight) {
    t->sums[column] += weight;
    t->used[column / 64] |= 1ULL << column % 64;
    t->groups[column / 4096] |= 1ULL << column / 64 % 64;
}

/* Moves the sums to `cells`, and returns their number. */
static size_t collect(const tally *t, size_t words) {
    w2v_count_cell *cell = t->cells;
    for (uint32_t group = 0; group <= words / 4096; group++) {
        for (uint64_t *in_group = &t->groups[group]; *in_group; *in_group &= *in_group - 1) {
            uint32_t at = group * 64 + (uint32_t)__builtin_ctzll(*in_group);
            for (; t->used[at]; t->used[at] &= t->used[at] - 1) {
                uint32_t column = at * 64 + (uint32_t)__builtin_ctzll(t->used[at]);
                *cell++ = (w2v_count_cell){t->sums[column], column};
                t->sums[column] = 0;
            }
        }
    }
    return (size_t)(cell - t->cells);
}

static size_t sum_row(const w2v_contexts *c, uint32_t row, const tally *t) {
    constexpr int AHEAD = 8;
    const w2v_sampler *window = &c->sampler;
    const uint32_t *tokens = (const uint32_t *)c->tokens.data,
                   *centres = (const uint32_t *)c->centres.data;
    for (uint32_t k = c->starts[row]; k < c->starts[row + 1]; k++) {
        const uint32_t *centre = tokens + centres[k];
        __builtin_prefetch(tokens + centres[k + AHEAD] - window->left);
        __builtin_prefetch(tokens + centres[k + AHEAD] + window->right);
        for (int offset = -w2v_reach_left(centre, window->left); offset < 0; offset++)
            add(t, w2v_token_word(centre[offset]), c->weights[W2V_MAX_WINDOW + offset]);
        for (int offset = w2v_reach_right(centre, window->right); offset > 0; offset--)
            add(t, w2v_token_word(centre[offset]), c->weights[W2V_MAX_WINDOW + offset]);
    }
    for (size_t part = 0; c->spilled.data && part < c->part_count; part++) {
        const uint64_t *offsets = (const uint64_t *)(c->spilled.data + c->parts[part]) + row;
        for (uint64_t at = offsets[0]; at < offsets[1]; at += sizeof(w2v_count_cell)) {
            const w2v_count_cell *cell = (const w2v_count_cell *)(c->spilled.data + at);
            add(t, cell->column, cell->weight);
        }
    }
    return collect(t, c->words);
}

/* Rows are cut into blocks of about equal work, since the first few hold most of the text. */
static size_t cut_blocks(const w2v_corpus *corpus, uint32_t *firsts) {
    constexpr int BLOCK_TOKENS = 1 << 14;
    size_t blocks = 0;
    for (uint64_t row = 0, work = BLOCK_TOKENS; row < corpus->vocab.size; row++) {
        if (work >= BLOCK_TOKENS) firsts[blocks++] = (uint32_t)row, work = 0;
        work += corpus->occurrences[row] + 1;
    }
    firsts[blocks] = (uint32_t)corpus->vocab.size;
    return blocks;
}

w2v_status w2v_contexts_visit(const w2v_contexts *contexts, w2v_row_visitor visitor) {
    size_t words = contexts->words;
    w2v_status status = w2v_ok();
    uint32_t *firsts = w2v_alloc(&status, words + 1, sizeof *firsts);
    if (!firsts) return status;
    size_t blocks = cut_blocks(contexts->sampler.corpus, firsts);
#pragma omp parallel num_threads(contexts->settings.threads)
    {
        w2v_status own = w2v_ok();
        tally t = {w2v_alloc(&own, words, sizeof(uint64_t)),
                   w2v_alloc(&own, words / 64 + 1, sizeof(uint64_t)),
                   w2v_alloc(&own, words / 4096 + 1, sizeof(uint64_t)),
                   w2v_alloc(&own, words, sizeof(w2v_count_cell))};
        w2v_region text = {};
        w2v_status_share(&status, own);
#pragma omp for ordered schedule(dynamic)
        for (size_t block = 0; block < blocks; block++) {
            text.used = 0;
            for (uint32_t row = firsts[block];
                 row < firsts[block + 1] && own.code == W2V_OK && !w2v_status_failed(&status);
                 row++)
                w2v_status_share(&status, visitor.visit(visitor.context, row, t.cells,
                                                        sum_row(contexts, row, &t), &text));
#pragma omp ordered
            if (text.used && !w2v_status_failed(&status))
                w2v_status_share(&status, visitor.drain(visitor.context, text.data, text.used));
        }
        w2v_region_free(&text);
        free(t.cells);
        free(t.groups);
        free(t.used);
        free(t.sums);
    }
    free(firsts);
    return status;
}

/* ---- Filling the parts ---- */

typedef struct {
    w2v_contexts *contexts;
    w2v_run_place *runs; /* of the part that is being filled */
    size_t run_count, run_capacity;
    uint64_t *offsets; /* [words + 1] while it is spilled */
} builder;

static w2v_status sort_centres(const builder *b) {
    w2v_contexts *c = b->contexts;
    size_t words = c->words;
    W2V_CHECK(w2v_region_reserve(&c->centres, (b->run_count + 1) * W2V_RUN * sizeof(uint32_t)));
    const uint32_t *tokens = (const uint32_t *)c->tokens.data;
    uint32_t *centres = (uint32_t *)c->centres.data;
    memset(c->starts, 0, (words + 2) * sizeof *c->starts);
    for (const w2v_run_place *run = b->runs; run < b->runs + b->run_count; run++)
        for (uint32_t at = run->offset; at < run->offset + run->length; at++)
            c->starts[w2v_token_word(tokens[at]) + 2]++;
    for (size_t word = 0; word < words; word++) c->starts[word + 2] += c->starts[word + 1];
    for (const w2v_run_place *run = b->runs; run < b->runs + b->run_count; run++)
        for (uint32_t at = run->offset; at < run->offset + run->length; at++)
            centres[c->starts[w2v_token_word(tokens[at]) + 1]++] = at;
    return w2v_ok();
}

static w2v_status copy_row(void *context, uint32_t row, const w2v_count_cell *cells, size_t count,
                           w2v_region *text) {
    size_t size = ((builder *)context)->offsets[row + 1] = count * sizeof *cells;
    return w2v_region_append(text, cells, size);
}

static w2v_status append_to_spool(void *context, const char *data, size_t size) {
    w2v_spool *spool = &((builder *)context)->contexts->spool;
    return w2v_spool_write(spool, w2v_spool_claim(spool, size), data, size);
}

static w2v_status spill(builder *b) {
    w2v_contexts *c = b->contexts;
    size_t words = c->words;
    if (!c->spool.is_open) W2V_CHECK(w2v_spool_open(&c->spool, nullptr, 0));
    W2V_CHECK(w2v_grow((void *)&c->parts, &c->part_capacity, c->part_count + 1, sizeof *c->parts));
    W2V_CHECK(sort_centres(b));
    b->offsets[0] = c->spool.size;
    W2V_CHECK(w2v_contexts_visit(c, (w2v_row_visitor){copy_row, append_to_spool, b}));
    for (size_t row = 0; row < words; row++) b->offsets[row + 1] += b->offsets[row];
    c->parts[c->part_count++] = c->spool.size;
    c->tokens.used = b->run_count = 0;
    return append_to_spool(b, (const char *)b->offsets, (words + 1) * sizeof *b->offsets);
}

static w2v_status add_run(builder *b, const w2v_shuffle *shuffle, size_t run) {
    const w2v_sampler *window = shuffle->sampler;
    w2v_region *tokens = &b->contexts->tokens;
    size_t size = (window->left + W2V_RUN + window->right) * sizeof(uint32_t);
    W2V_CHECK(w2v_grow((void *)&b->runs, &b->run_capacity, b->run_count + 1, sizeof *b->runs));

    b->runs[b->run_count++] = (w2v_run_place){
        (uint32_t)(tokens->used / sizeof(uint32_t)) + window->left, shuffle->runs[run].length};
    return w2v_region_append(tokens, w2v_run_centres(shuffle, run) - window->left, size);
}

w2v_status w2v_contexts_count(w2v_contexts *contexts, const w2v_corpus *corpus,
                              const w2v_settings *settings) {
    const w2v_sampler *window = &contexts->sampler;
    contexts->settings = *settings;
    contexts->settings.threads = w2v_threads(settings->threads);
    contexts->words = corpus->vocab.size;
    W2V_CHECK(w2v_sampler_init(&contexts->sampler, corpus, &contexts->settings));
    if (!window->flat && w2v_outreaches_lines(window))
        return W2V_BAD_USAGE("counts take linear weights over a window of up to %d",
                             W2V_MAX_WINDOW);
    /* A linear weight falls by one part in `side` with each place. */
    contexts->unit =
        window->flat ? 1 : (uint64_t)W2V_MAX(window->left, 1) * W2V_MAX(window->right, 1);
    for (int offset = -window->left; offset <= window->right; offset++) {
        uint64_t side = W2V_MAX(offset < 0 ? window->left : window->right, 1);
        contexts->weights[W2V_MAX_WINDOW + offset] =
            window->flat ? 1 : contexts->unit / side * (side + 1 - abs(offset));
    }

    /* The tokens take an eighth of the budget and their order as much; offsets have 32 bits. */
    size_t part_bytes = W2V_MIN(w2v_memory_budget_for(settings) / 8, (uint64_t)8 << 30);
    w2v_shuffle shuffle = {};
    w2v_status status = w2v_shuffle_init(&shuffle, window, contexts->settings.threads);
    builder b = {contexts, .offsets = w2v_alloc(&status, contexts->words + 1, sizeof(uint64_t))};
    contexts->starts = w2v_alloc(&status, contexts->words + 2, sizeof(uint32_t));
    W2V_TRY(status);
    for (size_t fill = 0; fill < shuffle.fills; fill++) {
        w2v_shuffle_fill(&shuffle, 0, fill);
        for (size_t run = 0; run < shuffle.run_count; run++) {
            if (contexts->tokens.used >= part_bytes) W2V_TRY(spill(&b));
            W2V_TRY(add_run(&b, &shuffle, run));
        }
    }
    W2V_TRY(sort_centres(&b));
    status = w2v_spool_map(&contexts->spool, &contexts->spilled);
done:
    free(b.offsets);
    free(b.runs);
    w2v_shuffle_free(&shuffle);
    return status;
}

void w2v_contexts_free(w2v_contexts *contexts) {
    w2v_sampler_free(&contexts->sampler);
    free(contexts->parts);
    w2v_region_free(&contexts->spilled);
    w2v_spool_close(&contexts->spool);
    free(contexts->starts);
    w2v_region_free(&contexts->centres);
    w2v_region_free(&contexts->tokens);
}
