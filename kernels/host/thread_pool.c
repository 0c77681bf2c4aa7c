/* A call's items are divided into one partition for each thread; the caller has partition 0. A
   thread runs its own partition and then steals from the others. So a call waits for a sleeping,
   busy or descheduled worker only to finish an item that the worker has started.

   The pool is lock-free, because the LU panel makes one call for each of its columns. */
#include "kernels/host/thread_pool.h"

#include "kernels/base/binding.h"
#include "kernels/base/clock.h"
#include "kernels/base/cores.h"
#include "kernels/base/process_handlers.h"
#include "kernels/base/signals.h"
#include "kernels/base/thread.h"
#include "kernels/block.h"
#include "kernels/host/thread_limit.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_THREADS = 64,
    MAX_JOBS = 8,
    ALIGNMENT = 128 /* bytes; cache lines are fetched in pairs */
};

/* How long a thread spins before it sleeps: when there is no job, and while the last items of a job
   are finishing, since the next job usually follows immediately. */
enum { IDLE_SPIN_NS = 50000, FINISH_SPIN_NS = 400000 };

/* After this time a spinning thread yields its core, possibly to the thread that it waits for. */
enum { YIELD_AFTER_NS = 10000 };

typedef void body_function(int64_t item, void *context);

/* Successive jobs in a slot have increasing values of `base`, which differ by more than a job's
   item count. A partition's cursor is base + the number of items claimed from it, and a lower value
   means none. So cursors need no reset, and a worker with an outdated job finds its partitions
   exhausted. */
struct slot {
    alignas(ALIGNMENT) _Atomic int64_t base; /* 0 between jobs */
    _Atomic int64_t count;
    atomic_int partition_count;
    body_function *_Atomic body;
    void *_Atomic context;
    alignas(ALIGNMENT) _Atomic int64_t unfinished;
    atomic_uint caller_sleeping;
    alignas(ALIGNMENT) atomic_bool in_use;
    int64_t last_end;
    struct {
        alignas(ALIGNMENT) _Atomic int64_t cursor;
    } partitions[MAX_THREADS];
};

struct job {
    int64_t base, count;
    int partition_count; /* only threads with a lower id work on the job */
    body_function *body;
    void *context;
};

static struct {
    alignas(ALIGNMENT) atomic_uint post_count;
    alignas(ALIGNMENT) _Atomic uint64_t sleeping_mask; /* a bit for each thread */
    atomic_bool started;
    atomic_int last_id;
    struct slot slots[MAX_JOBS];
} pool;

static atomic_int core_count;
static _Thread_local int thread_id;

int thread_pool_count_cores(void)
{
    if (core_count == 0)
        core_count = count_cores();
    return core_count;
}

/* Some cores are reserved for the runtime's workers and dispatchers, because a device is idle while
   its dispatcher waits for a core. */
int thread_pool_get_size(void)
{
    return (int)min64(thread_pool_count_cores() - thread_pool_count_cores() / 5, MAX_THREADS);
}

int thread_pool_get_thread_id(void)
{
    return thread_id;
}

static void pause_spin(int64_t waited_ns)
{
    if (waited_ns > YIELD_AFTER_NS)
        sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void futex_wait(atomic_uint *word, unsigned value, uint32_t bitset)
{
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value, NULL, NULL, bitset);
}

static void futex_wake(atomic_uint *word, uint32_t bitset)
{
    syscall(SYS_futex, word, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL, bitset);
}

/* Runs one item of the job. Returns false if none is left. */
static bool run_item(struct slot *slot, struct job job, int id)
{
    const int partition_count = job.partition_count;
    for (int step = 0; step < partition_count; step++) {
        const int partition = (id + step) % partition_count;
        const int64_t first = partition * job.count / partition_count,
                      end = (partition + 1) * job.count / partition_count;
        int64_t cursor = slot->partitions[partition].cursor, claimed_count;
        while ((claimed_count = max64(cursor - job.base, 0)) < end - first) {
            if (!atomic_compare_exchange_weak(&slot->partitions[partition].cursor, &cursor,
                                              job.base + claimed_count + 1))
                continue;
            job.body(first + claimed_count, job.context);
            if (--slot->unfinished == 0 && atomic_exchange(&slot->caller_sleeping, 0))
                futex_wake(&slot->caller_sleeping, FUTEX_BITSET_MATCH_ANY);
            return true;
        }
    }
    return false;
}

/* Copies the slot's job to `job`. Returns whether it is valid and has a partition for thread
   `id`. */
static bool read_job(struct slot *slot, int id, struct job *job)
{
    job->base = slot->base;
    if (job->base == 0)
        return false;
    job->count = slot->count;
    job->partition_count = slot->partition_count;
    job->body = slot->body;
    job->context = slot->context;
    return slot->base == job->base && id < job->partition_count;
}

/* Runs one item of each job, round robin, so that a long job does not delay a short one. */
static bool run_round(int id)
{
    bool worked = false;
    struct job job;
    for (int i = 0; i < MAX_JOBS; i++)
        if (read_job(&pool.slots[i], id, &job))
            worked |= run_item(&pool.slots[i], job, id);
    return worked;
}

static bool has_job(int id)
{
    struct job job;
    for (int i = 0; i < MAX_JOBS; i++)
        if (read_job(&pool.slots[i], id, &job))
            return true;
    return false;
}

static void wait_for_job(int id, unsigned seen_post_count, int64_t last_work)
{
    int64_t deadline = last_work + IDLE_SPIN_NS;
    while (pool.post_count == seen_post_count) {
        const int64_t now = get_monotonic_ns();
        if (now < deadline) {
            pause_spin(now - last_work);
        } else if (now < last_work + FINISH_SPIN_NS && has_job(id)) {
            deadline = now + IDLE_SPIN_NS;
        } else {
            pool.sleeping_mask |= UINT64_C(1) << id;
            futex_wait(&pool.post_count, seen_post_count, UINT32_C(1) << id / 2);
            pool.sleeping_mask &= ~(UINT64_C(1) << id);
        }
    }
}

static void *run_worker(void *unused)
{
    const int id = thread_id = ++pool.last_id;
    for (int64_t last_work = get_monotonic_ns();;) {
        const unsigned seen_post_count = pool.post_count;
        binding_apply_to_thread(); /* the worker may have started before the GPUs were chosen */
        if (run_round(id) || has_job(id)) {
            while (run_round(id))
                continue;
            last_work = get_monotonic_ns();
        }
        wait_for_job(id, seen_post_count, last_work);
    }
    return unused;
}

/* A forked child has none of the workers, and starts its own when it needs them. */
static void reset_pool(void)
{
    memset(&pool, 0, sizeof pool);
}

/* If a worker cannot be started, the other threads run its partition. */
static void start_workers(void)
{
    static const struct process_handlers HANDLERS = {.in_child = reset_pool};
    register_process_handlers(MODULE_THREAD_POOL, &HANDLERS);

    if (atomic_exchange(&pool.started, true))
        return;
    for (int id = 1; id < thread_pool_get_size() && thread_start_detached("team", run_worker, NULL);
         id++)
        continue;
}

static struct slot *acquire_slot(void)
{
    if (!pool.started)
        start_workers();
    for (int i = 0; i < MAX_JOBS; i++)
        if (!atomic_exchange(&pool.slots[i].in_use, true))
            return &pool.slots[i];
    return NULL;
}

static void post_job(struct slot *slot, struct job job)
{
    atomic_store_explicit(&slot->unfinished, job.count, memory_order_release);
    atomic_store_explicit(&slot->count, job.count, memory_order_release);
    atomic_store_explicit(&slot->partition_count, job.partition_count, memory_order_release);
    atomic_store_explicit(&slot->body, job.body, memory_order_release);
    atomic_store_explicit(&slot->context, job.context, memory_order_release);
    atomic_store_explicit(&slot->base, job.base, memory_order_release);
    pool.post_count++;

    /* A futex bitset has 32 bits, so two threads share each bit. */
    const int partition_count = job.partition_count;
    if (pool.sleeping_mask & (UINT64_MAX >> (MAX_THREADS - partition_count)))
        futex_wake(&pool.post_count, UINT32_MAX >> (MAX_THREADS - partition_count) / 2);
}

static void wait_for_items(struct slot *slot)
{
    const int64_t start = get_monotonic_ns();
    for (int64_t waited_ns = 0; slot->unfinished > 0 && waited_ns < FINISH_SPIN_NS;) {
        pause_spin(waited_ns);
        waited_ns = get_monotonic_ns() - start;
    }
    while (slot->unfinished > 0) {
        slot->caller_sleeping = 1;
        if (slot->unfinished > 0)
            futex_wait(&slot->caller_sleeping, 1, FUTEX_BITSET_MATCH_ANY);
    }
}

/* Returns false, without running any item, if all slots are in use. */
static bool try_run_parallel(int64_t count, int partition_count, body_function *body, void *context)
{
    signals_defer();
    struct slot *slot = acquire_slot();
    if (slot) {
        const struct job job = {slot->last_end + 1, count, partition_count, body, context};
        slot->last_end = job.base + count;
        post_job(slot, job);
        while (run_item(slot, job, 0))
            continue;
        wait_for_items(slot);
        atomic_store_explicit(&slot->base, 0, memory_order_release);
        atomic_store_explicit(&slot->in_use, false, memory_order_release);
    }
    signals_resume();
    return slot;
}

static void run_items(int64_t count, int thread_limit, body_function *body, void *context)
{
    const int partition_count = (int)min64(count, min64(thread_limit, thread_pool_get_size()));
    if (partition_count > 1 && try_run_parallel(count, partition_count, body, context))
        return;
    for (int64_t item = 0; item < count; item++)
        body(item, context);
}

void thread_pool_run(int64_t count, void (*body)(int64_t item, void *context), void *context)
{
    run_items(count, count > 1 ? get_compute_thread_limit() : 1, body, context);
}

void thread_pool_run_copy(int64_t count, void (*body)(int64_t item, void *context), void *context)
{
    run_items(count, get_copy_thread_limit(), body, context);
}
