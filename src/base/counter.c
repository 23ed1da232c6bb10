#include "base/counter.h"

#include "base/system.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void w2v_counter_raise(w2v_counter *counter, uint32_t awaited_step) {
    if (++counter->count % awaited_step == 0 && counter->sleepers > 0)
        syscall(SYS_futex, &counter->count, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

void w2v_counter_await(w2v_counter *counter, uint32_t count) {
    const double spin_seconds = 50e-6; /* a few times what it costs to sleep and be woken */
    double start = 0;
    for (uint32_t seen; (int32_t)((seen = counter->count) - count) < 0;) {
        if (start == 0) start = w2v_seconds();
        if (w2v_seconds() - start < spin_seconds) continue;
        counter->sleepers++;
        syscall(SYS_futex, &counter->count, FUTEX_WAIT_PRIVATE, seen, nullptr, nullptr, 0);
        counter->sleepers--;
    }
}
