/* Tests the graph interface case by case, with its transfer volumes and its memory use. */
#include "testing/unit/calls.h"

#include <pthread.h>

enum { N = 48 };

enum {
    VECTOR_BYTES = N * sizeof(double),
    SQUARE_BYTES = N * VECTOR_BYTES,
    TRIANGLE_BYTES = (SQUARE_BYTES + VECTOR_BYTES) / 2
};

static hyla_graph *open_recording_graph(void)
{
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    CHECK(hyla_graph_record(graph) == NULL);
    return graph;
}

static int return_given_info(int64_t m, int64_t n, void *a, int64_t lda, void *context)
{
    (void)m, (void)n, (void)a, (void)lda;
    return *(const int *)context;
}

static void test_illegal_arguments(void)
{
    const struct hyla_matrix X = create_filled_matrix(4, 4, 0, 1);
    const struct hyla_matrix illegal[] = {{'x', 4, 4, X.a, 4},
                                          {'d', -1, 4, X.a, 4},
                                          {'d', 4, -1, X.a, 4},
                                          {'d', 4, 4, NULL, 4},
                                          {'d', 4, 4, X.a, 3}};
    hyla_graph *graph = open_recording_graph();
    CHECK_EQUAL(hdpotrf('L', 4, X.a, 3), -4);
    CHECK_EQUAL(hyla_graph_task(NULL, return_given_info, NULL, X, HYLA_READ), -1);
    CHECK_EQUAL(hyla_graph_task(graph, NULL, NULL, X, HYLA_READ), -2);
    CHECK_EQUAL(hyla_graph_task(graph, return_given_info, NULL, X, HYLA_ON_CALLER), -5);
    CHECK_EQUAL(hyla_graph_task(graph, return_given_info, NULL, X, HYLA_READ | 8), -5);
    for (int i = 0; i < LENGTH(illegal); i++) {
        CHECK_EQUAL(hyla_graph_task(graph, return_given_info, NULL, illegal[i], HYLA_READ), -4);
        CHECK_EQUAL(hyla_graph_fetch(graph, illegal[i]), -2);
    }
    CHECK_EQUAL(hyla_graph_steps(graph), 0);
    CHECK_EQUAL(hyla_graph_info(graph, 0), -2);
    CHECK(hyla_graph_wait(NULL) == -1 && hyla_graph_close(NULL) == -1);
    CHECK_EQUAL(hyla_graph_release(graph, X), -2);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    CHECK(hyla_graph_record(NULL) == NULL);
    hyla_free(X.a);
}

static int corrupt_pivot(int64_t m, int64_t n, void *pivots, int64_t lda, void *context)
{
    (void)n, (void)lda, (void)context;
    ((int *)pivots)[m / 2] = INT32_MAX;
    return 0;
}

/* An out-of-range pivot is reported in the step's info, whatever wrote the pivot. */
static void test_illegal_pivots(enum hyla_memory kind)
{
    const struct hyla_matrix X = create_filled_matrix(N, N, 0, 2),
                             Y = create_filled_matrix(N, 2, 1, 1);
    const struct hyla_matrix pivots = {'i', N, 1, allocate_or_exit(kind, N * sizeof(int)), N};
    hyla_graph *graph = open_recording_graph();
    hdgetrf(N, N, X.a, N, pivots.a);
    hyla_graph_task(graph, corrupt_pivot, NULL, pivots, UPDATE);
    hdgetrs('N', N, 2, X.a, N, pivots.a, Y.a, N);
    hdgetri(N, X.a, N, pivots.a);
    CHECK_EQUAL(hyla_graph_wait(graph), -6);
    CHECK_EQUAL(hyla_graph_info(graph, 3), -4);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    CHECK_EQUAL(hdgetrs('N', N, 2, X.a, N, pivots.a, Y.a, N), -6);
    CHECK(has_entries(X, 0, 2) && has_entries(Y, 1, 1));
    hyla_free(X.a);
    hyla_free(Y.a);
    hyla_free(pivots.a);
}

static void test_failure_skips_dependents(void)
{
    static const int task_info = 77;
    const struct hyla_matrix X = create_filled_matrix(N, N, 0, 4),
                             Y = create_filled_matrix(N, N, 1, 1),
                             Z = create_filled_matrix(N, N, 0, 4);
    *get_entry_pointer(X, 20, 20) = -1;
    hyla_graph *graph = open_recording_graph();
    hdpotrf('L', N, X.a, N);
    hdpotrs('L', N, N, X.a, N, Y.a, N);
    hdpotrf('U', N, Z.a, N);
    hyla_graph_task(graph, return_given_info, (void *)&task_info, Z, HYLA_READ);
    hdtrmm('L', 'L', 'N', 'N', N, N, 1, Y.a, N, X.a, N);
    CHECK_EQUAL(hyla_graph_info(graph, 0), HYLA_ERROR_PENDING);
    CHECK_EQUAL(hyla_graph_wait(graph), 21);
    CHECK_EQUAL(hyla_graph_wait(graph), 0);
    const int infos[] = {21, HYLA_ERROR_SKIPPED, 0, task_info, HYLA_ERROR_SKIPPED};
    for (int step = 0; step < LENGTH(infos); step++)
        CHECK_EQUAL(hyla_graph_info(graph, step), infos[step]);

    hdtrmm('L', 'L', 'N', 'N', N, N, 1, Z.a, N, Y.a, N);
    CHECK_EQUAL(hyla_graph_wait(graph), HYLA_ERROR_SKIPPED);
    CHECK_EQUAL(hyla_graph_release(graph, Y), 21);
    CHECK(has_entries(Y, 1, 1));
    hdtrmm('L', 'L', 'N', 'N', N, N, 1, Z.a, N, Y.a, N);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    CHECK(has_entries(Y, 2, 2) && has_entries(Z, 0, 2));
    hyla_free(X.a);
    hyla_free(Y.a);
    hyla_free(Z.a);
}

struct task_context {
    hyla_graph *graph;
    pthread_t caller;
    int calls;
};

static int factor_in_task(int64_t m, int64_t n, void *a, int64_t lda, void *context)
{
    const struct task_context *task_context = context;
    CHECK_EQUAL(hyla_graph_wait(task_context->graph), HYLA_ERROR_BUSY);
    return hdpotrf('L', min_int64(m, n), a, lda);
}

static int count_on_caller(int64_t m, int64_t n, void *a, int64_t lda, void *context)
{
    struct task_context *task_context = context;
    (void)m, (void)n, (void)lda;
    *(double *)a = task_context->calls++;
    return !pthread_equal(pthread_self(), task_context->caller);
}

/* Submits more steps than the graph keeps in flight. */
static void test_user_tasks(void)
{
    enum { STEPS = 1200 };
    const struct hyla_matrix X = create_filled_matrix(N, N, 0, 256),
                             order = create_filled_matrix(STEPS, 1, -1, -1);
    struct task_context task_context = {open_recording_graph(), pthread_self(), 0};
    hdpotrf('L', N, X.a, N);
    CHECK_EQUAL(hyla_graph_task(task_context.graph, factor_in_task, &task_context, X, UPDATE), 0);
    hdpotrf('L', N, X.a, N);
    for (int i = 0; i < STEPS; i++)
        hyla_graph_task(task_context.graph, count_on_caller, &task_context,
                        get_submatrix(order, i, 0, 1, 1), HYLA_WRITE | HYLA_ON_CALLER);
    CHECK_EQUAL(hyla_graph_steps(task_context.graph), STEPS + 3);
    CHECK_EQUAL(hyla_graph_close(task_context.graph), 0);
    CHECK(has_entries(X, 0, 2));
    for (int i = 0; i < STEPS; i++)
        CHECK_EQUAL(*get_entry_pointer(order, i, 0), i);
    hyla_free(X.a);
    hyla_free(order.a);
}

/* Checks the bytes transferred since the previous check or reset_transfer_counts. */
#define CHECK_TRANSFERRED(up, down) check_transferred(up, down, __LINE__)

static int64_t previous_upload_bytes, previous_download_bytes;

static void reset_transfer_counts(void)
{
    previous_upload_bytes = get_uploaded_bytes(), previous_download_bytes = get_downloaded_bytes();
}

static void check_transferred(int64_t upload_bytes, int64_t download_bytes, int line)
{
    check_equal(get_uploaded_bytes() - previous_upload_bytes, upload_bytes, "the upload", __FILE__,
                line);
    check_equal(get_downloaded_bytes() - previous_download_bytes, download_bytes, "the download",
                __FILE__, line);
    reset_transfer_counts();
}

/* With several devices, the first solve may copy panels between devices, but not through the
   host. */
static void test_resident_factors(const struct routine *factorization,
                                  const struct routine *solution)
{
    struct problem x = create_problem(make_random_call(factorization, 0, N, N, 1));
    const struct hyla_matrix b = get_operand_matrix(&x.b);
    hyla_graph *graph = open_recording_graph();
    run_problem(&x);
    CHECK_EQUAL(hyla_graph_release(graph, b), 0);
    CHECK(!x.p.data || hyla_graph_fetch(graph, get_operand_matrix(&x.p)) == 0);
    x.routine = solution;
    x.original = x.a.before;
    for (int i = 0; i < 4; i++) {
        fill_entries(b, i, 1);
        convert_matrix(x.b.after, x.b.before);
        reset_transfer_counts();
        run_problem(&x);
        CHECK_EQUAL(hyla_graph_release(graph, b), 0);
        CHECK_TRANSFERRED(VECTOR_BYTES, VECTOR_BYTES);
        CHECK(solution->compute_residual(&x) < RESIDUAL_THRESHOLD);
    }
    CHECK_EQUAL(hyla_graph_discard(graph, get_operand_matrix(&x.a)), 0);
    CHECK_TRANSFERRED(0, 0);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    free_all_scratch();
    problem_free(&x);
}

static void test_chain_transfers_matrices_once(char uplo)
{
    const struct hyla_matrix X = create_filled_matrix(N, N, 0, 4),
                             Y = create_filled_matrix(N, N, 2, 6);
    reset_transfer_counts();
    hyla_graph *graph = open_recording_graph();
    hdpotrf(uplo, N, X.a, N);
    hdtrtri(uplo, 'N', N, X.a, N);
    hdtrmm('L', uplo, 'N', 'N', N, N, 1, X.a, N, Y.a, N);
    CHECK_EQUAL(hyla_graph_wait(graph), 0);
    CHECK_TRANSFERRED(TRIANGLE_BYTES + SQUARE_BYTES, 0);
    CHECK_EQUAL(hyla_graph_fetch(graph, Y), 0);
    CHECK_TRANSFERRED(0, SQUARE_BYTES);
    CHECK(has_entries(Y, 1, 3));
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    CHECK_TRANSFERRED(0, TRIANGLE_BYTES);
    CHECK(has_entries(X, 0, 0.5));
    hyla_free(X.a);
    hyla_free(Y.a);
}

/* Returns the number of calls that were offloaded. */
static int64_t solve_and_check(struct problem call)
{
    const int64_t before = get_offload_count();
    CHECK(run_and_verify(call));
    return get_offload_count() - before;
}

static void test_blocking_call_transfers(char uplo)
{
    static const struct {
        const struct routine *routine;
        double beta;
        int64_t upload_bytes, download_bytes;
    } cases[] = {{&POTRF, 1, TRIANGLE_BYTES, TRIANGLE_BYTES},
                 {&TRTRI, 1, TRIANGLE_BYTES, TRIANGLE_BYTES},
                 {&POSV, 1, TRIANGLE_BYTES + SQUARE_BYTES, TRIANGLE_BYTES + SQUARE_BYTES},
                 {&TRSM, 1, TRIANGLE_BYTES + SQUARE_BYTES, SQUARE_BYTES},
                 {&SYMM, 0, TRIANGLE_BYTES + SQUARE_BYTES, SQUARE_BYTES},
                 {&SYRK, 0, SQUARE_BYTES, TRIANGLE_BYTES},
                 {&SYRK, 1, SQUARE_BYTES + TRIANGLE_BYTES, TRIANGLE_BYTES},
                 {&GEMM, 0, SQUARE_BYTES + SQUARE_BYTES, SQUARE_BYTES},
                 {&GEMM, 1, SQUARE_BYTES + SQUARE_BYTES + SQUARE_BYTES, SQUARE_BYTES},
                 {&GETRF, 1, SQUARE_BYTES, SQUARE_BYTES + N * sizeof(int)},
                 {&GEQRF, 1, SQUARE_BYTES, SQUARE_BYTES + VECTOR_BYTES}};
    for (int i = 0; i < LENGTH(cases); i++) {
        const long failures_before = checks_failed;
        struct problem call = {cases[i].routine, 'd', 'L', uplo, 'N', 'N',           'N',
                               .m = N,           N,   N,   N,    0.5, cases[i].beta, .pad = 1};
        problem_normalize(&call);
        reset_transfer_counts();
        CHECK_EQUAL(solve_and_check(call), 1);
        CHECK_TRANSFERRED(cases[i].upload_bytes, cases[i].download_bytes);
        if (checks_failed > failures_before)
            fprintf(stderr, "  in %s, %c\n", cases[i].routine->name, uplo);
    }
}

static void test_memory_cap(int64_t cap, bool is_sufficient)
{
    set_number("HYLA_DEVICE_MEMORY", cap);
    FOR_EACH_FUNCTION (r) {
        const int64_t tasks = hyla_count(HYLA_COUNT_DEVICE_TASKS);
        hyla_release();
        CHECK_EQUAL(solve_and_check(make_random_call(r, (uint64_t)cap, 40, 37, 33)), is_sufficient);
        CHECK_EQUAL(hyla_count(HYLA_COUNT_DEVICE_TASKS) > tasks,
                    is_sufficient && !r->is_single_pass);
        CHECK(hyla_count(HYLA_COUNT_PEAK_DEVICE_BYTES) <= (is_sufficient ? cap : 0));
    }
    set_setting("HYLA_DEVICE_MEMORY", NULL);
}

/* A smaller call fits in the pinned buffers of a larger one. */
static void test_pinned_buffers_are_reused(void)
{
    int64_t pinned = 0;
    set_setting("HYLA_NB", "512");
    hyla_release();
    for (int64_t n = 500; n >= 200; n -= 150) {
        CHECK_EQUAL(solve_and_check(make_random_call(&POTRF, 0, n, n, n)), 1);
        CHECK(n == 500 || hyla_count(HYLA_COUNT_PINNED_BYTES) <= pinned + (1 << 20));
        CHECK(n != 200 || hyla_count(HYLA_COUNT_PINNED_BYTES) == pinned);
        pinned = hyla_count(HYLA_COUNT_PINNED_BYTES);
    }
}

int main(void)
{
    static const char *const device_lists[] = {"none", "emu,emu", "emu"};
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_PANEL", "device");
    set_setting("HYLA_NB", "7");
    set_setting("HYLA_EMU_SEED", "1");
    for (int i = 0; i < LENGTH(device_lists); i++) {
        const int64_t before = get_offload_count();
        set_setting("HYLA_DEVICES", device_lists[i]);
        test_illegal_arguments();
        test_illegal_pivots(HYLA_MEMORY_HOST);
        test_failure_skips_dependents();
        test_user_tasks();
        CHECK_EQUAL(get_offload_count() > before, i > 0);
        if (i == 0)
            continue;
        test_illegal_pivots(HYLA_MEMORY_DEVICE);
        test_resident_factors(&GESV, &GETRS);
        test_resident_factors(&POSV, &POTRS);
        for (const char *uplo = "LU"; *uplo; uplo++) {
            test_chain_transfers_matrices_once(*uplo);
            test_blocking_call_transfers(*uplo);
        }
        test_memory_cap((SANITIZED ? 12 : 8) << 10, true);
        test_memory_cap(64, false);
    }
    test_pinned_buffers_are_reused();
    return check_status();
}
