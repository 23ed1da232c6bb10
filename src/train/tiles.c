/* The `tiles` shape: runs with their margins, shared noise, and each tile's tree nodes. */
#include "train/shapes.h"

static size_t run_bytes(const w2v_job *job) {
    size_t bytes = (1 + w2v_run_width(job) + job->shared) * sizeof(uint32_t);
    if (job->tree)
        bytes += W2V_RUN_TILES * (sizeof(w2v_tile_list) + w2v_most_targets(job) * sizeof(uint32_t) +
                                  w2v_most_nodes(job) * sizeof(w2v_node));
    return bytes;
}

/* A tile's targets in the order of their codes, where those below any node are consecutive. */
typedef struct {
    int count;
    uint32_t order[W2V_MAX_BAND];
    uint64_t codes[W2V_MAX_BAND];
    const uint32_t *paths[W2V_MAX_BAND];
    int depths[W2V_MAX_BAND];
    int common[W2V_MAX_BAND + 1]; /* nodes that a target's path shares with the one before */
} sorted_targets;

/* Returns the number of distinct nodes. A sort by counting ranks has no branch to mispredict. */
static size_t sort_targets(const w2v_job *job, const w2v_run *tile, sorted_targets *t) {
    const uint32_t *tokens = tile->centres + w2v_first_target(job, tile);
    int count = t->count = w2v_target_count(job, tile);
    uint64_t codes[W2V_MAX_BAND];
    for (int k = 0; k < count; k++) codes[k] = job->codes[w2v_token_word(tokens[k])];
    for (int k = 0; k < count; k++) {
        int rank = 0;
        for (int other = 0; other < k; other++) rank += codes[other] <= codes[k];
        for (int other = k + 1; other < count; other++) rank += codes[other] < codes[k];
        const uint64_t *start = job->path_starts + w2v_token_word(tokens[k]);
        t->order[rank] = k;
        t->codes[rank] = codes[k];
        t->paths[rank] = job->paths + start[0];
        t->depths[rank] = (int)(start[1] - start[0]);
        __builtin_prefetch(t->paths[rank] + t->depths[rank] - 1);
    }
    size_t nodes = 0;
    for (int k = 0; k < count; k++) {
        uint64_t differ = k ? t->codes[k] ^ t->codes[k - 1] : 0;
        t->common[k] = k == 0 ? 0 : differ ? __builtin_clzll(differ) + 1 : t->depths[k];
        nodes += t->depths[k] - t->common[k];
    }
    t->common[count] = 0;
    return nodes;
}

/* Depth first, so that neighbouring nodes mostly serve the same centres. */
static void write_nodes(const sorted_targets *t, w2v_node *out) {
    for (int k = 0; k < t->count; k++) {
        for (int depth = t->common[k]; depth < t->depths[k]; depth++) {
            int end = k, middle = k;
            do middle += !(t->codes[end++] << depth >> 63);
            while (t->common[end] > depth);
            *out++ = (w2v_node){t->paths[k][depth], k, middle, end};
        }
    }
}

/* Threads claim room in `lists` a run at a time, so a list's place varies but not its content. */
static void list_nodes(const w2v_job *job, const w2v_run *run, uint32_t *lists, size_t *used,
                       w2v_tile_list places[W2V_RUN_TILES]) {
    sorted_targets targets[W2V_RUN_TILES];
    size_t size = 0;
    int tiles = w2v_tile_count(run);
    for (int index = 0; index < tiles; index++) {
        w2v_run tile = w2v_tile_of(run, index);
        size_t nodes = sort_targets(job, &tile, &targets[index]);
        places[index] = (w2v_tile_list){(uint32_t)size, (uint32_t)nodes};
        size += targets[index].count + nodes * sizeof(w2v_node) / sizeof *lists;
    }
    size_t start = __atomic_fetch_add(used, size, __ATOMIC_RELAXED);
    for (int index = 0; index < tiles; index++) {
        uint32_t *list = lists + (places[index].offset += (uint32_t)start);
        memcpy(list, targets[index].order, targets[index].count * sizeof *list);
        write_nodes(&targets[index], (w2v_node *)(list + targets[index].count));
    }
}

static w2v_run_head head_of(const w2v_job *job, const w2v_shuffle *shuffle, size_t run) {
    if (!job->shrinks) return (w2v_run_head){shuffle->runs[run].length};
    uint32_t bits = w2v_random(shuffle->sampler->seed, W2V_DRAW_WINDOW, w2v_draw_epoch(shuffle),
                               w2v_run_position(shuffle, run), 0)
                        .v[0];
    return (w2v_run_head){shuffle->runs[run].length, job->left - w2v_shrink(job, job->left, bits),
                          job->right - w2v_shrink(job, job->right, bits)};
}

static void build(const w2v_plan *plan, const w2v_shuffle *shuffle, size_t first_run, size_t runs,
                  uint32_t *memory, w2v_batch *batch) {
    constexpr int AHEAD = 4;
    const w2v_job *job = &plan->job;
    size_t width = w2v_run_width(job), tiles = runs * W2V_RUN_TILES, used = 0;
    uint32_t *tokens = memory, *noise = tokens + runs * (width + 1);
    w2v_run_head *heads = (w2v_run_head *)(tokens + runs * width);
    w2v_tile_list *tile_lists = (w2v_tile_list *)(noise + runs * job->shared);
    uint32_t *lists = (uint32_t *)(tile_lists + (job->tree ? tiles : 0));
    *batch = (w2v_batch){.units = (uint32_t)runs,
                         .data = memory,
                         .noise = noise,
                         .tokens = tokens,
                         .heads = heads,
                         .tile_lists = tile_lists,
                         .lists = lists};
#pragma omp parallel for num_threads(shuffle->threads) if (runs > 64)
    for (size_t r = 0; r < runs; r++) {
        size_t run = first_run + r;
        for (int i = 0; r + AHEAD < runs && i <= W2V_RUN; i += 16)
            __builtin_prefetch(w2v_run_centres(shuffle, run + AHEAD) + i);
        memcpy(tokens + r * width, w2v_run_centres(shuffle, run) - job->left,
               width * sizeof *tokens);
        heads[r] = head_of(job, shuffle, run);
        w2v_noise_draw(&plan->noise, shuffle->sampler->seed, w2v_draw_epoch(shuffle),
                       w2v_run_position(shuffle, run), noise + r * job->shared, job->shared);
        if (!job->tree) continue;
        w2v_run whole = w2v_run_with_margins(job, batch, (uint32_t)r);
        list_nodes(job, &whole, lists, &used, tile_lists + r * W2V_RUN_TILES);
    }
    batch->size_bytes = (size_t)(lists + used - memory) * sizeof *memory;
}

const w2v_shape w2v_tile_shape = {run_bytes, build};
