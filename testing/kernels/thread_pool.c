/* Tests the host's thread pool with concurrent callers, and in a forked child. */
#include "testing/kernels/fixture.h"

#include "kernels/host/host.h"
#include "kernels/host/thread_pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLERS = 10 /* more than the pool serves concurrently */, MAX_ITEMS = 70 };

struct counters {
    atomic_int visits[MAX_ITEMS], in_thread[64], conflicts;
};

static void count_visit(int64_t item, void *context)
{
    struct counters *counters = context;
    counters->conflicts += thread_pool_get_thread_id() >= thread_pool_get_size() ||
                           counters->in_thread[thread_pool_get_thread_id()]++ > 0;
    counters->visits[item]++;
    counters->in_thread[thread_pool_get_thread_id()]--;
}

static bool is_each_item_visited_once(int rounds)
{
    bool is_correct = true;
    for (int round = 0; round < rounds; round++) {
        struct counters counters = {0};
        const int count = round * 7 % MAX_ITEMS;
        thread_pool_run(count, count_visit, &counters);
        for (int item = 0; item < MAX_ITEMS; item++)
            is_correct &= counters.visits[item] == (item < count) && counters.conflicts == 0;
    }
    return is_correct;
}

struct caller {
    pthread_t thread;
    struct block A, factors;
    bool is_correct;
};

/* The factors do not depend on how work is assigned to threads, so they can be compared bitwise. */
static void *run_caller(void *argument)
{
    struct caller *caller = argument;
    const struct block A = caller->A;
    const size_t bytes = (size_t)(A.rows * A.cols) * sizeof(double);
    struct kernel_result result = {0};
    const struct arguments x = {
        .a = A,
        .b = make_block(TYPE_INT, calloc_or_exit(A.cols, sizeof(int)), A.cols, 1, A.cols),
        .c = make_block(TYPE_D, calloc_or_exit(1, bytes), A.rows, A.cols, A.rows),
        .band = make_full_band(),
        .result = &result};
    caller->is_correct = is_each_item_visited_once(3000) &&
                         host_kernels.run[KERNEL_COPY](NULL, KERNEL_COPY, &x) == STATUS_OK &&
                         host_kernels.run[KERNEL_GETRF](NULL, KERNEL_GETRF, &x) == STATUS_OK &&
                         memcmp(x.c.buffer, get_element_address(caller->factors, 0, 0), bytes) == 0;
    free(x.b.buffer);
    free(x.c.buffer);
    return NULL;
}

void test_thread_pool(void)
{
    begin_case(TYPE_D, "%d callers at once", CALLERS);
    const struct block A = create_dense_block(TYPE_D, 8192, 100);
    fill_random(A, make_full_band(), 1);
    run_test_kernel(KERNEL_GETRF,
                    (struct arguments){.b = create_block(TYPE_INT, A.cols, 1), .c = A});
    struct caller callers[CALLERS];
    int started = 0;
    for (; started < CALLERS; started++) {
        callers[started] = (struct caller){.A = get_snapshot(A), .factors = A};
        if (!expect_true(
                pthread_create(&callers[started].thread, NULL, run_caller, &callers[started]) == 0,
                "a thread did not start"))
            break;
    }
    for (int i = 0; i < started; i++) {
        pthread_join(callers[i].thread, NULL);
        expect_true(callers[i].is_correct, "caller %d got a wrong result", i);
    }

    begin_case(TYPE_D, "a forked child");
    const pid_t child = fork();
    if (child == 0)
        _exit(!is_each_item_visited_once(1000));
    int status = 1;
    expect_true(child > 0 && waitpid(child, &status, 0) == child && status == 0, "status %d",
                status);
}
