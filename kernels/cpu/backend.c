/* The CPU backend: OpenMP threads that train the host's tables in place. */
#include "kernels/cpu/backend.h"

#include "base/counter.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/ranks.h"
#include "base/system.h"
#include "kernels/cpu/kernels.h"

#include <omp.h>

typedef struct {
    void *scratch; /* with room to align it */
    w2v_journal journal;
    w2v_region changes;
    w2v_region own; /* the copies of busy rows, and then their values at the last trade */
    size_t journal_capacity;
    _Atomic uint32_t phases_claimed; /* of its share of the rounds */
    char apart[64];                  /* keeps the next thread's journal off this cache line */
} thread_memory;

typedef struct {
    w2v_backend_setup setup;
    const w2v_cpu_kernels *kernels;
    const w2v_cpu_shape *shape;
    int threads;
    thread_memory *memory;
    w2v_region batch, softmax_memory, base;
    float overlap; /* as the last merge measured it */
    w2v_loss loss;
} cpu_backend;

static size_t own_values(const w2v_job *job) {
    return (2 * (size_t)job->own_words + job->own_ngrams + job->own_nodes) * job->stride;
}

static w2v_status cpu_create(const w2v_backend_setup *setup, void **state) {
    const w2v_job *job = setup->job;
    w2v_status status = w2v_ok();
    cpu_backend *cpu = *state = w2v_alloc(&status, 1, sizeof *cpu);
    if (!cpu) return status;
    cpu->setup = *setup;
    W2V_CHECK(w2v_cpu_select(setup->isa, &cpu->kernels));
    cpu->shape = job->examples ? cpu->kernels->examples : cpu->kernels->tiles;
    cpu->threads = (int)W2V_MIN((uint32_t)setup->threads, w2v_units_in_flight(job));
    cpu->memory = w2v_alloc(&status, cpu->threads, sizeof *cpu->memory);
    for (int i = 0; i < cpu->threads && status.code == W2V_OK; i++)
        cpu->memory[i].scratch = w2v_alloc(&status, cpu->shape->scratch_bytes + 64, 1);
    W2V_CHECK(status);
    for (int i = 0; i < cpu->threads && !setup->changes; i++)
        W2V_CHECK(w2v_region_reserve(&cpu->memory[i].own, 2 * own_values(job) * sizeof(float)));
    return w2v_region_reserve(&cpu->batch, setup->batch_bytes);
}

static void cpu_destroy(void *state) {
    cpu_backend *cpu = state;
    if (!cpu) return;
    w2v_region_free(&cpu->base);
    w2v_region_free(&cpu->softmax_memory);
    w2v_region_free(&cpu->batch);
    for (int i = 0; cpu->memory && i < cpu->threads; i++) {
        w2v_region_free(&cpu->memory[i].own);
        w2v_region_free(&cpu->memory[i].changes);
        free(cpu->memory[i].journal.rows);
        free(cpu->memory[i].scratch);
    }
    free(cpu->memory);
    free(cpu);
}

void w2v_cpu_randomize(const w2v_job *job, float *tables, uint32_t first_row, uint32_t count,
                       uint64_t seed, int threads) {
#pragma omp parallel for num_threads(threads) if (count > 256)
    for (size_t row = first_row; row < (size_t)first_row + count; row++) {
        float *values = tables + row * job->stride;
        for (int d = 0; d < job->dim; d += 4) {
            w2v_random_bits bits = w2v_random_as_curand(seed, row, (uint64_t)d / 4);
            for (int i = 0; i < 4 && d + i < job->dim; i++)
                values[d + i] = w2v_initial_value(job, bits.v[i]);
        }
    }
}

static w2v_status cpu_randomize(void *state, uint32_t first_row, uint32_t count, uint64_t seed) {
    const w2v_backend_setup *setup = &((const cpu_backend *)state)->setup;
    w2v_cpu_randomize(setup->job, setup->tables, first_row, count, seed, setup->threads);
    return w2v_ok();
}

/* The host's tables are the device's. */
static w2v_status cpu_copy(void *, uint32_t, uint32_t) { return w2v_ok(); }

static w2v_status cpu_acquire(void *state, void **memory) {
    *memory = ((cpu_backend *)state)->batch.data;
    return w2v_ok();
}

static w2v_thread start_thread(const cpu_backend *cpu, const w2v_batch *batch, int number) {
    char *memory = cpu->memory[number].scratch;
    return (w2v_thread){.job = cpu->setup.job,
                        .batch = batch,
                        .source = cpu->setup.tables,
                        .sink = cpu->setup.changes ? cpu->setup.changes : cpu->setup.tables,
                        .scratch = memory + (64 - (uintptr_t)memory % 64)};
}

/* Threads that write the same rows in turn spend their time passing cache lines to each other. */
static void trade_own_rows(const cpu_backend *cpu, const w2v_thread *thread) {
    const w2v_job *job = thread->job;
    uint32_t words = thread->own_words, outputs = words + thread->own_ngrams,
             nodes = outputs + words;
    uint32_t count = nodes + thread->own_nodes;
    /* Threads that went through the rows in step would overwrite each other's changes. */
    uint32_t first = (uint32_t)((uint64_t)count * omp_get_thread_num() / cpu->threads);
    for (uint32_t i = first; i < first + count; i++) {
        uint32_t k = i < count ? i : i - count;
        if (k >= outputs && k < nodes && !job->sampled) continue;
        size_t row = k < words   ? k
                     : k < nodes ? job->output_base + k - outputs
                                 : job->rows - 1 - (k - nodes);
        float *copy = thread->own + (size_t)k * job->stride;
        cpu->kernels->trade(thread->sink + row * job->stride, copy, copy + own_values(job),
                            job->stride);
    }
}

static void train_freely(const cpu_backend *cpu, w2v_thread *thread) {
    const w2v_job *job = thread->job;
    uint32_t units = thread->batch->units, stretch = 8 * (job->examples ? W2V_RUN : 1);
    thread->own = (float *)cpu->memory[omp_get_thread_num()].own.data;
    if (thread->own) {
        thread->own_words = job->own_words;
        thread->own_ngrams = job->own_ngrams;
        thread->own_nodes = job->own_nodes;
        stretch = job->own_runs * (job->examples ? W2V_RUN : 1);
    }
    trade_own_rows(cpu, thread);
#pragma omp for schedule(dynamic) nowait
    for (uint32_t first = 0; first < units; first += stretch) {
        uint32_t end = W2V_MIN(first + stretch, units);
        for (uint32_t unit = first; unit < end; unit++)
            cpu->shape->step(thread, unit, unit + 1 < end ? unit + 1 : units);
        trade_own_rows(cpu, thread);
    }
}

static w2v_status reserve_unit(const w2v_job *job, thread_memory *memory) {
    size_t needed = memory->journal.count + w2v_most_rows_in_unit(job);
    size_t size_bytes = needed * job->stride * sizeof(float);
    if (needed <= memory->journal_capacity && size_bytes <= memory->changes.capacity)
        return w2v_ok();
    W2V_CHECK(w2v_grow((void *)&memory->journal.rows, &memory->journal_capacity, needed,
                       sizeof(uint32_t)));
    W2V_CHECK(w2v_region_reserve(&memory->changes, size_bytes));
    memory->journal.changes = (float *)memory->changes.data;
    return w2v_ok();
}

/* Shares take the round's lanes in order, so the journals end to end are the same list for any
 * number of shares. */
static w2v_status train_share(const cpu_backend *cpu, w2v_thread *thread, int share,
                              uint32_t round) {
    const w2v_job *job = thread->job;
    uint32_t rounds = w2v_round_count(job, thread->batch);
    uint64_t lanes = w2v_units_in_flight(job);
    uint32_t begin = (uint32_t)(lanes * share / cpu->threads) * rounds;
    uint32_t end =
        W2V_MIN((uint32_t)(lanes * (share + 1) / cpu->threads) * rounds, thread->batch->units);
    thread->journal = &cpu->memory[share].journal;
    thread->journal->count = 0;
    for (uint32_t unit = begin + round; unit < end; unit += rounds) {
        W2V_CHECK(reserve_unit(job, &cpu->memory[share]));
        cpu->shape->step(thread, unit, unit + rounds < end ? unit + rounds : begin + round + 1);
    }
    return w2v_ok();
}

static bool claim_share(const cpu_backend *cpu, int share, uint32_t phase) {
    return atomic_compare_exchange_strong(&cpu->memory[share].phases_claimed, &phase, phase + 1);
}

/* What the threads of a deterministic batch share. */
typedef struct {
    w2v_counter shares_done;
    atomic_int threads_left;
    w2v_status status;
} rounds_state;

/* A thread that is taken off its core while it has a share holds up all the others. */
static bool must_sit_out(rounds_state *rounds, long switches_at_start) {
    int left = rounds->threads_left;
    return left > 1 && w2v_forced_switches() > switches_at_start + 1 &&
           atomic_compare_exchange_strong(&rounds->threads_left, &left, left - 1);
}

/* A round has two phases: the steps fill the journals, and then the journals are replayed. Each
 * phase has a share for each thread. A thread does its own, and then those after it that nobody has
 * begun, so no phase waits for a thread that has lost its core in between. */
static void train_in_rounds(const cpu_backend *cpu, w2v_thread *thread, rounds_state *rounds) {
    constexpr int PHASES_BETWEEN_LOOKS = 8;
    long switches = w2v_forced_switches();
    rounds->threads_left++;
    int shares = cpu->threads;
    uint32_t phases = 2 * w2v_round_count(thread->job, thread->batch);
    for (uint32_t phase = 0; phase < phases; phase++) {
        if (phase % PHASES_BETWEEN_LOOKS == 0 && must_sit_out(rounds, switches)) return;
        w2v_counter_await(&rounds->shares_done, phase * shares);
        for (int share = omp_get_thread_num(); claim_share(cpu, share, phase);
             share = (share + 1) % shares) {
            if (phase % 2 == 0)
                w2v_status_share(&rounds->status, train_share(cpu, thread, share, phase / 2));
            for (int other = 0; phase % 2 == 1 && other < shares; other++)
                cpu->kernels->replay(&cpu->memory[other].journal, thread->sink, thread->job->stride,
                                     share, shares);
            w2v_counter_raise(&rounds->shares_done, shares);
        }
    }
}

static w2v_status train_softmax(cpu_backend *cpu, const w2v_batch *batch) {
    w2v_thread thread = start_thread(cpu, batch, 0);
    thread.loss = cpu->loss;
    w2v_status status = cpu->kernels->softmax(&thread, &cpu->softmax_memory, cpu->setup.threads);
    cpu->loss = thread.loss;
    return status;
}

static w2v_status cpu_train(void *state, const w2v_batch *batch) {
    cpu_backend *cpu = state;
    if (cpu->setup.job->softmax) return train_softmax(cpu, batch);
    double sum = 0, terms = 0;
    rounds_state rounds = {};
    for (int i = 0; i < cpu->threads; i++) cpu->memory[i].phases_claimed = 0;
#pragma omp parallel num_threads(cpu->threads) reduction(+ : sum, terms)
    {
        w2v_thread thread = start_thread(cpu, batch, omp_get_thread_num());
        if (thread.job->deterministic)
            train_in_rounds(cpu, &thread, &rounds);
        else
            train_freely(cpu, &thread);
        sum += thread.loss.sum;
        terms += thread.loss.terms;
    }
    cpu->loss.sum += sum;
    cpu->loss.terms += terms;
    return rounds.status;
}

static w2v_status cpu_collect(void *state, bool, w2v_loss *loss) {
    cpu_backend *cpu = state;
    loss->sum += cpu->loss.sum;
    loss->terms += cpu->loss.terms;
    cpu->loss = (w2v_loss){};
    return w2v_ok();
}

static w2v_status cpu_connect(void *const *states, int) {
    cpu_backend *cpu = *states;
    size_t size_bytes = (size_t)cpu->setup.job->rows * cpu->setup.job->stride * sizeof(float);
    W2V_CHECK(w2v_region_reserve(&cpu->base, size_bytes));
    memcpy(cpu->base.data, cpu->setup.tables, size_bytes);
    return w2v_ok();
}

static w2v_status cpu_merge(void *state, w2v_merge_phase phase, w2v_merge_span span) {
    cpu_backend *cpu = state;
    const w2v_backend_setup *setup = &cpu->setup;
    int stride = setup->job->stride;
    if (phase == W2V_MERGE_MEASURE) {
        const float *base = (const float *)cpu->base.data;
        float squares = 0;
        for (int k = 0; k < W2V_PROBES; k++) {
            float product =
                w2v_dot(base + w2v_merge_probe(span, k) * stride,
                        base + w2v_merge_probe(span, w2v_probe_partner(k)) * stride, stride);
            squares += product * product;
        }
        cpu->overlap = sqrtf(squares / W2V_PROBES);
        return w2v_ok();
    }
    float exposure = span.exposure * (1 + cpu->overlap);
#pragma omp parallel for num_threads(setup->threads) if (span.count > 256)
    for (size_t row = span.first_row; row < (size_t)span.first_row + span.count; row++) {
        float *values = setup->tables + row * stride,
              *base = (float *)cpu->base.data + row * stride;
        if (phase == W2V_MERGE_PART)
            w2v_merge_part(values, base, stride, 0, 1);
        else
            w2v_merge_join(values, base,
                           w2v_merge_weight(exposure * setup->shares[row], setup->replicas), stride,
                           0, 1);
    }
    return w2v_ok();
}

static w2v_status cpu_sum(void *const *states, int, w2v_merge_span span) {
    const w2v_backend_setup *setup = &((const cpu_backend *)*states)->setup;
    size_t stride = setup->job->stride;
    return w2v_ranks_sum(setup->ranks, setup->tables + span.first_row * stride, span.count * stride,
                         W2V_FLOATS);
}

static void cpu_disconnect(void *const *states, int, bool) {
    w2v_region_free(&((cpu_backend *)*states)->base);
}

const w2v_backend w2v_backend_cpu = {cpu_create,  cpu_randomize, cpu_copy,    cpu_copy,
                                     cpu_acquire, cpu_train,     cpu_collect, cpu_destroy,
                                     cpu_connect, cpu_merge,     cpu_sum,     cpu_disconnect};
