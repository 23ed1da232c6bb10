/* Choosing an instruction set at run time. This file has the baseline flags. */
#include "kernels/cpu/kernels.h"

#include "base/status.h"

#include <stdio.h>
#include <strings.h>

#define DECLARE(isa)                                                                               \
    extern const w2v_cpu_shape w2v_examples_##isa;                                                 \
    w2v_cpu_softmax w2v_softmax_##isa;                                                             \
    w2v_cpu_scan w2v_scan_##isa;                                                                   \
    void w2v_replay_##isa(const w2v_journal *, float *, int, int, int);                            \
    void w2v_trade_##isa(float *, float *, float *, int)

/* A variant has its own tile step, and takes the rest from `base`. */
#define VARIANT(isa, base, supported, gains)                                                       \
    extern const w2v_cpu_shape w2v_tiles_##isa;                                                    \
    double w2v_peak_##isa();                                                                       \
    static const w2v_cpu_kernels isa = {#isa,                                                      \
                                        supported,                                                 \
                                        gains,                                                     \
                                        &w2v_tiles_##isa,                                          \
                                        &w2v_examples_##base,                                      \
                                        w2v_softmax_##base,                                        \
                                        w2v_scan_##base,                                           \
                                        w2v_replay_##base,                                         \
                                        w2v_trade_##base,                                          \
                                        w2v_peak_##isa}

static bool always() { return true; }
DECLARE(plain);
VARIANT(plain, plain, always, always);

#ifdef __x86_64__
static bool has_avx2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi");
}

static bool has_avx512() {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
}

static bool has_avx512bf16() { return has_avx512() && __builtin_cpu_supports("avx512bf16"); }

/* Intel's cores have the bf16 dot product too, but are reported to run it slower than floats. */
static bool is_amd() { return __builtin_cpu_is("amd"); }

DECLARE(avx512);
DECLARE(avx2);
VARIANT(avx512bf16, avx512, has_avx512bf16, is_amd);
VARIANT(avx512, avx512, has_avx512, always);
VARIANT(avx2, avx2, has_avx2, always);
const w2v_cpu_kernels *const w2v_cpu_variants[] = {&avx512bf16, &avx512, &avx2, &plain, nullptr};
#elif defined(__aarch64__)
#include <sys/auxv.h>

static bool has_bfdot() {
    const unsigned long hwcap2_bf16 = 1UL << 14;
    return getauxval(AT_HWCAP2) & hwcap2_bf16;
}

DECLARE(neon);
VARIANT(neonbf16, neon, has_bfdot, always);
VARIANT(neon, neon, always, always);
const w2v_cpu_kernels *const w2v_cpu_variants[] = {&neonbf16, &neon, &plain, nullptr};
#else
const w2v_cpu_kernels *const w2v_cpu_variants[] = {&plain, nullptr};
#endif

const w2v_cpu_kernels *w2v_cpu_best() {
    for (const w2v_cpu_kernels *const *variant = w2v_cpu_variants; *variant; variant++)
        if ((*variant)->supported() && (*variant)->gains()) return *variant;
    return &plain;
}

const char *w2v_cpu_isa() { return w2v_cpu_best()->name; }

w2v_status w2v_cpu_select(const char *name, const w2v_cpu_kernels **out) {
    *out = w2v_cpu_best();
    if (!name || strcasecmp(name, "auto") == 0) return w2v_ok();
    bool known = false;
    char usable[64] = "auto";
    for (const w2v_cpu_kernels *const *variant = w2v_cpu_variants; *variant; variant++) {
        bool named = strcasecmp(name, (*variant)->name) == 0;
        known = known || named;
        if (!(*variant)->supported()) continue;
        *out = *variant;
        if (named) return w2v_ok();
        size_t used = strlen(usable);
        snprintf(usable + used, sizeof usable - used, ", %s", (*variant)->name);
    }
    return W2V_FAIL(known ? W2V_ERROR_DEVICE : W2V_ERROR_USAGE,
                    "--isa takes %s on this CPU, not '%s'", usable, name);
}
