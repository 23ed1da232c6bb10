/* Checks the NEON steps on batches that test_kernels wrote to standard input, so that they can be
 * run under qemu from a machine of another kind. */
#include "steps.h"

#include <stdio.h>
#include <stdlib.h>

extern const w2v_cpu_shape w2v_tiles_neon, w2v_tiles_neonbf16, w2v_examples_neon;

/* Each array arrives as its size and its bytes. */
static char *receive() {
    size_t size;
    if (fread(&size, sizeof size, 1, stdin) != 1) return nullptr;
    char *data = size < 1U << 30 ? malloc(size + 1) : nullptr;
    if (!data || fread(data, 1, size, stdin) != size) abort();
    return data;
}

static const void *moved(const void *array, const void *old_base, const char *base) {
    return array ? base + ((const char *)array - (const char *)old_base) : nullptr;
}

/* Returns the worst error as a share of its tolerance. */
static double check(char *const parts[7]) {
    w2v_job *job = (w2v_job *)parts[0];
    w2v_batch *batch = (w2v_batch *)parts[1];
    job->limits = (w2v_row_limit *)parts[3];
    job->codes = (uint64_t *)parts[4];
    job->path_starts = (uint64_t *)parts[5];
    job->paths = (uint32_t *)parts[6];
    batch->noise = moved(batch->noise, batch->data, parts[2]);
    batch->tokens = moved(batch->tokens, batch->data, parts[2]);
    batch->heads = moved(batch->heads, batch->data, parts[2]);
    batch->tile_lists = moved(batch->tile_lists, batch->data, parts[2]);
    batch->lists = moved(batch->lists, batch->data, parts[2]);
    batch->inputs = moved(batch->inputs, batch->data, parts[2]);
    batch->targets = moved(batch->targets, batch->data, parts[2]);
    if (job->examples) return cpu_step_error(&w2v_examples_neon, job, batch) / CPU_TOLERANCE;
    return fmax(cpu_step_error(&w2v_tiles_neon, job, batch) / CPU_TOLERANCE,
                cpu_step_error(&w2v_tiles_neonbf16, job, batch) / BF16_TOLERANCE);
}

int main() {
    int count = 0;
    double worst = 0;
    for (char *parts[7]; (parts[0] = receive()); count++) {
        for (int i = 1; i < 7; i++)
            if (!(parts[i] = receive())) abort();
        worst = fmax(worst, check(parts));
        for (int i = 0; i < 7; i++) free(parts[i]);
    }
    printf("neon: %d batches, worst error %.2g of its tolerance\n", count, worst);
    return count > 0 && worst < 1 ? 0 : 1;
}
