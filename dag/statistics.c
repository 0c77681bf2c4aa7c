#include "dag/statistics.h"

#include <hyla.h>
#include <stdalign.h>
#include <stdatomic.h>

#define COUNTER_COUNT (HYLA_COUNT_RECEIVED_BYTES + 1)

static _Atomic int64_t totals[COUNTER_COUNT];
static _Atomic int64_t lifetime_peak;

/* An atomic addition waits for a call's pending stores, which costs a tenth of the time of a small
   call. So each of the first MAX_THREAD_COUNTERS threads has a counter that only it writes. */
enum { MAX_THREAD_COUNTERS = 256 };

static struct {
    alignas(64) _Atomic int64_t calls;
} thread_counters[MAX_THREAD_COUNTERS];
static _Atomic int64_t thread_counter_count;

void statistics_count_call(void)
{
    static _Thread_local int64_t thread_number; /* 1-based; 0 until assigned */
    if (thread_number == 0)
        thread_number = ++thread_counter_count;
    if (thread_number > MAX_THREAD_COUNTERS) {
        statistics_add(HYLA_COUNT_CALLS, 1);
        return;
    }
    _Atomic int64_t *calls = &thread_counters[thread_number - 1].calls;
    atomic_store_explicit(calls, atomic_load_explicit(calls, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static void update_atomic_max(_Atomic int64_t *peak, int64_t value)
{
    int64_t current = *peak;
    while (current < value && !atomic_compare_exchange_weak(peak, &current, value))
        continue;
}

void statistics_add(enum hyla_counter counter, int64_t amount)
{
    atomic_fetch_add_explicit(&totals[counter], amount, memory_order_relaxed);
}

void statistics_update_peak(int64_t bytes)
{
    update_atomic_max(&totals[HYLA_COUNT_PEAK_DEVICE_BYTES], bytes);
    update_atomic_max(&lifetime_peak, bytes);
}

void statistics_reset_peak(void)
{
    totals[HYLA_COUNT_PEAK_DEVICE_BYTES] = 0;
}

int64_t statistics_get_lifetime_peak(void)
{
    return lifetime_peak;
}

int64_t hyla_count(enum hyla_counter counter)
{
    int64_t total = (unsigned)counter < COUNTER_COUNT ? totals[counter] : 0;
    for (int i = 0; counter == HYLA_COUNT_CALLS && i < MAX_THREAD_COUNTERS; i++)
        total += thread_counters[i].calls;
    return total;
}
