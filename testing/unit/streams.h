/* Tests of calls on a caller-provided stream, for any back end. The including file defines
   enqueue_copy, synchronize_stream and enqueue_blocker. */
#ifndef TESTING_UNIT_STREAMS_H
#define TESTING_UNIT_STREAMS_H

#include "testing/unit/calls.h"

#include <semaphore.h>

/* Enqueues a copy of `count` doubles within device memory. */
static void enqueue_copy(void *stream, double *to, const double *from, int64_t count);
static void synchronize_stream(void *stream);

/* Enqueues a call of wait_for_unblock, which blocks the stream until blocker_semaphore is
   posted. */
static void enqueue_blocker(void *stream);

static sem_t blocker_semaphore;

static void wait_for_unblock(void *unused)
{
    (void)unused;
    sem_wait(&blocker_semaphore);
}

/* While the stream is blocked, a call that synchronized with the stream or with the GPU would never
   return. An unblocked round comes first, since CUDA synchronizes when it loads a kernel. */
static void test_routines_are_asynchronous(void *stream)
{
    hyla_graph *g = require_nonnull(hyla_graph_open_on(stream));
    FOR_EACH_FUNCTION (routine) {
        const bool reads_results = strstr(routine->name, "gels") || strstr(routine->name, "con") ||
                                   routine == &SYTRF || routine == &SYSV || routine == &SYTRS ||
                                   routine == &SYTRI || routine->is_expert_driver ||
                                   routine_has_axis(routine, AXIS_JOB);
        for (uint64_t round = 0; round < 8; round++) {
            struct problem x =
                create_problem_in(make_random_call(routine, round / 2, 70, 60, 20), "device");
            const bool is_blocked = round % 2 && !reads_results;
            const int64_t before = get_offload_count();
            if (is_blocked)
                enqueue_blocker(stream);
            hyla_graph_record(g);
            CHECK_EQUAL(run_problem(&x), 0);
            hyla_graph_record(NULL);
            if (is_blocked) {
                CHECK_EQUAL(hyla_graph_info(g, hyla_graph_steps(g) - 1), HYLA_ERROR_PENDING);
                sem_post(&blocker_semaphore);
            }
            CHECK(verify_result(&x, hyla_graph_wait(g)));
            CHECK_EQUAL(get_offload_count(), before + 1);
            problem_free(&x);
        }
    }
    CHECK_EQUAL(hyla_graph_close(g), 0);
}

static struct hyla_matrix create_device_matrix(int64_t n, double diagonal)
{
    struct hyla_matrix X = create_filled_matrix(n, n, 0, diagonal);
    void *host = X.a;
    X.a = allocate_or_exit(HYLA_MEMORY_DEVICE, get_matrix_bytes(X));
    CHECK_EQUAL(hyla_memcpy(X.a, host, get_matrix_bytes(X)), 0);
    hyla_free(host);
    return X;
}

static bool verify_and_free_matrix(struct hyla_matrix X, double diagonal)
{
    const struct hyla_matrix copy = create_filled_matrix(X.m, X.n, 1, 1);
    const bool is_correct =
        hyla_memcpy(copy.a, X.a, get_matrix_bytes(X)) == 0 && has_entries(copy, 0, diagonal);
    hyla_free(copy.a);
    hyla_free(X.a);
    return is_correct;
}

/* A call is ordered after the stream's earlier work and before its later work, without a wait for
   the graph. A failure is reported at the wait, and does not prevent the next call from running. */
static void test_stream_ordering(void *stream, bool is_blocked)
{
    const int64_t n = 100;
    const struct hyla_matrix source = create_device_matrix(n, 16), X = create_device_matrix(n, -1),
                             target = create_device_matrix(n, 0);
    int *pivots = allocate_or_exit(HYLA_MEMORY_DEVICE, (size_t)n * sizeof(int));
    CHECK_EQUAL(hyla_memcpy(pivots, (int[100]){1 << 30}, (size_t)n * sizeof(int)), 0);
    hyla_graph *g = require_nonnull(hyla_graph_open_on(stream));
    hyla_graph_record(g);
    if (is_blocked)
        enqueue_blocker(stream);
    CHECK_EQUAL(hdpotrf('L', n, X.a, n), 0);
    CHECK_EQUAL(hdgetrs('N', n, n, source.a, n, pivots, target.a, n), 0);
    enqueue_copy(stream, X.a, source.a, n * n);
    CHECK_EQUAL(hdpotrf('L', n, X.a, n), 0);
    CHECK_EQUAL(hdtrtri('L', 'N', n, X.a, n), 0);
    enqueue_copy(stream, target.a, X.a, n * n);
    if (is_blocked)
        sem_post(&blocker_semaphore);
    synchronize_stream(stream);
    CHECK(verify_and_free_matrix(target, 0.25) && verify_and_free_matrix(X, 0.25) &&
          verify_and_free_matrix(source, 16));
    CHECK_EQUAL(hyla_graph_wait(g), 1);
    CHECK(hyla_graph_info(g, 1) == -6 && hyla_graph_info(g, 2) == 0 && hyla_graph_info(g, 3) == 0);
    CHECK_EQUAL(hyla_graph_close(g), 0);
    hyla_free(pivots);
}

/* A call on host memory blocks, and its results are available when it returns. */
static void test_host_operands(void *stream)
{
    hyla_graph *g = require_nonnull(hyla_graph_open_on(stream));
    struct problem x = create_problem(make_random_call(&GESV, 0, 70, 60, 20));
    hyla_graph_record(g);
    CHECK_EQUAL(run_problem(&x), 0);
    hyla_graph_record(NULL);
    CHECK(verify_result(&x, 0));
    CHECK_EQUAL(hyla_graph_close(g), 0);
    problem_free(&x);
}

static void run_stream_tests(void *stream)
{
    sem_init(&blocker_semaphore, 0, 0);
    alarm(200);
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "16");
    test_routines_are_asynchronous(stream);
    test_stream_ordering(stream, false);
    test_stream_ordering(stream, true);
    test_host_operands(stream);
    set_setting("HYLA_NB", NULL);
}

#endif
