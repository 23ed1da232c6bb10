/* A count that threads raise and wait for. OpenMP's barriers spin for milliseconds, which on a busy
 * machine takes the core from the very thread that they wait for. This soon goes to sleep. */
#ifndef W2V_BASE_COUNTER_H
#define W2V_BASE_COUNTER_H

#include <stdatomic.h>
#include <stdint.h>

/* All zeros is a count of 0. It may wrap around, as long as no waiter is 2^31 behind or ahead. */
typedef struct {
    _Atomic uint32_t count, sleepers;
} w2v_counter;

/* Adds 1. Sleeping threads are woken if the count then is a multiple of `awaited_step`. */
void w2v_counter_raise(w2v_counter *counter, uint32_t awaited_step);

/* Returns once the count is at least `count`, with all that was written before it was raised. */
void w2v_counter_await(w2v_counter *counter, uint32_t count);

#endif
