/* Runs a grid one block at a time, in random order, each thread on a fibre of its own. */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <numeric>
#include <random>
#include <sys/mman.h>
#include <ucontext.h>
#include <vector>

/* Callers must not learn which registers these functions use, since other fibres use them all. */
#if __has_attribute(noipa)
#define OPAQUE __attribute__((noipa, no_sanitize("address")))
#else
#define OPAQUE __attribute__((noinline, no_sanitize("address")))
#endif

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace {

constexpr int WARP = 32, MOST_THREADS = 1024, STACK_BYTES = 256 << 10;

/* swapcontext makes a system call on every switch, so it serves only to start a fibre. */
struct context {
    void *registers[5];
};

struct barrier {
    unsigned arrived, passed;
};

struct fibre {
    context saved;
    bool started, finished;
    const barrier *waits_at;
    unsigned waits_for;
};

struct warp_state {
    barrier gate;
    shim::registers given[2][WARP]; /* a lane may be one exchange ahead of the others */
};

context scheduler;
fibre fibres[MOST_THREADS];
warp_state warps[MOST_THREADS / WARP];
barrier block_gate;
const std::function<void()> *current_kernel;
char *current_shared;
/* The same order on every run. */
// NOLINTNEXTLINE(bugprone-random-generator-seed,bugprone-throwing-static-initialization)
std::minstd_rand dice;

OPAQUE void jump(context &to) { __builtin_longjmp(to.registers, 1); }

OPAQUE void switch_context(context &from, context &to) {
    if (!__builtin_setjmp(from.registers)) jump(to);
}

void fibre_main() {
    for (;;) {
        (*current_kernel)();
        fibres[threadIdx.x].finished = true;
        switch_context(fibres[threadIdx.x].saved, scheduler);
    }
}

OPAQUE void start_fibre() {
    static ucontext_t entry;
    getcontext(&entry);
    entry.uc_stack.ss_size = STACK_BYTES;
    entry.uc_stack.ss_sp = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (entry.uc_stack.ss_sp == MAP_FAILED) shim::fail("no memory for a fibre");
    makecontext(&entry, fibre_main, 0);
    if (!__builtin_setjmp(scheduler.registers)) setcontext(&entry);
}

void wait_at(barrier &gate, unsigned parties) {
    fibre &self = fibres[threadIdx.x];
    self.waits_at = &gate;
    self.waits_for = gate.passed + 1;
    if (++gate.arrived == parties) gate = {0, gate.passed + 1};
    switch_context(self.saved, scheduler);
}

bool resume(unsigned thread) {
    fibre &f = fibres[thread];
    if (f.finished || (f.waits_at && f.waits_at->passed < f.waits_for)) return false;
    threadIdx.x = thread;
    if (f.started) {
        switch_context(scheduler, f.saved);
    } else {
        f.started = true;
        start_fibre();
    }
    return true;
}

/* Each warp in turn runs as far as it can, which opens the widest gaps between warps. */
void run_block() {
    std::vector<unsigned> order(blockDim.x / WARP);
    for (unsigned w = 0; w < order.size(); w++) warps[order[w] = w].gate = {};
    for (unsigned t = 0; t < blockDim.x; t++)
        fibres[t].finished = false, fibres[t].waits_at = nullptr;
    block_gate = {};
    for (bool moved = true; moved;) {
        moved = false;
        std::shuffle(order.begin(), order.end(), dice);
        for (const unsigned warp : order) {
            for (bool ran = true; ran; moved = moved || ran) {
                const unsigned scramble = dice() % WARP;
                ran = false;
                for (unsigned lane = 0; lane < WARP; lane++)
                    ran = resume(warp * WARP + (lane ^ scramble)) || ran;
            }
        }
    }
    for (unsigned t = 0; t < blockDim.x; t++)
        if (!fibres[t].finished) shim::fail("threads wait at a barrier that others never reach");
}

} // namespace

void shim::fail(const char *fault) {
    std::fprintf(stderr, "CUDA shim: %s\n", fault);
    std::abort();
}

char *shim::shared_memory() { return current_shared; }

void shim::run_grid(dim3 grid, dim3 block, size_t shared_bytes,
                    const std::function<void()> &kernel) {
    gridDim = grid;
    blockDim = block;
    current_kernel = &kernel;
    std::vector<char> shared(shared_bytes);
    current_shared = shared.data();
    std::vector<unsigned> blocks(grid.x);
    std::iota(blocks.begin(), blocks.end(), 0);
    std::shuffle(blocks.begin(), blocks.end(), dice);
    for (const unsigned index : blocks) {
        blockIdx.x = index;
        std::fill(shared.begin(), shared.end(), char(0xff));
        run_block();
    }
    current_shared = nullptr;
    current_kernel = nullptr;
}

const shim::registers *shim::exchange(const registers &own) {
    warp_state &warp = warps[threadIdx.x / WARP];
    registers *given = warp.given[warp.gate.passed % 2];
    given[threadIdx.x % WARP] = own;
    wait_at(warp.gate, WARP);
    return given;
}

void __syncthreads() { wait_at(block_gate, blockDim.x); }

unsigned __ballot_sync(unsigned mask, bool vote) {
    if (mask != ~0U) shim::fail("only whole warps may vote");
    const shim::registers *lanes = shim::exchange({{vote}});
    unsigned votes = 0;
    for (unsigned lane = 0; lane < WARP; lane++) votes |= lanes[lane].of[0] << lane;
    return votes;
}
