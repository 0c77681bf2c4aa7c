/* A graph's task starts threads, or an OpenMP region, that call hgemm while the task waits. */
#include "testing/unit/runtime.h"

#include <pthread.h>

/* There are more tasks than the runtime has workers. */
enum { N = 24, TASKS = 8, THREADS = 3, WIDTH = N / THREADS, TIMEOUT_SECONDS = 100 };

/* Adds 2 I X to X, where X is the submatrix `columns`. */
static void *triple_columns(void *columns)
{
    const struct hyla_matrix *X = columns, two = create_filled_matrix(N, N, 0, 2),
                             copy = create_filled_matrix(N, WIDTH, 0, 0);
    for (int j = 0; j < WIDTH; j++)
        memcpy(get_entry_pointer(copy, 0, j), get_entry_pointer(*X, 0, j), N * sizeof(double));
    CHECK_EQUAL(hdgemm('N', 'N', N, WIDTH, N, 1, two.a, N, copy.a, N, 1, X->a, X->lda), 0);
    hyla_free(two.a);
    hyla_free(copy.a);
    return NULL;
}

static int triple_in_threads(int64_t m, int64_t n, void *a, int64_t lda, void *openmp)
{
    struct hyla_matrix parts[THREADS];
    for (int64_t t = 0; t < THREADS; t++)
        parts[t] = get_submatrix((struct hyla_matrix){'d', m, n, a, lda}, 0, t * WIDTH, m, WIDTH);
    if (*(const bool *)openmp) {
#pragma omp parallel for num_threads(THREADS)
        for (int t = 0; t < THREADS; t++)
            triple_columns(&parts[t]);
        return 0;
    }
    pthread_t threads[THREADS];
    int started = 0;
    while (started < THREADS &&
           CHECK(pthread_create(&threads[started], NULL, triple_columns, &parts[started]) == 0))
        started++;
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return 0;
}

/* A condition estimate runs its own graph. The following call must still be treated as nested
   inside a task. */
static int estimate_then_multiply(int64_t m, int64_t n, void *a, int64_t lda, void *unused)
{
    double rcond = 0, product = 0;
    const int64_t before = get_offload_count();
    (void)m, (void)unused;
    return hdtrcon('1', 'L', 'N', n, a, lda, &rcond) || rcond != 1 ||
           hdgemm('N', 'N', 1, 1, 1, 1, a, lda, a, lda, 0, &product, 1) || product != 4 ||
           get_offload_count() != before;
}

static void test_nested_calls_run_on_host(void)
{
    const struct hyla_matrix two = create_filled_matrix(N, N, 0, 2);
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    hyla_graph_task(graph, estimate_then_multiply, NULL, two, HYLA_READ | HYLA_ON_CALLER);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    hyla_free(two.a);
}

/* Each task depends on one device step, and another device step depends on the task. */
static void test_threaded_tasks(bool openmp, int flags)
{
    struct hyla_matrix X[TASKS];
    const struct hyla_matrix two = create_filled_matrix(N, N, 0, 2);
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    hyla_graph_record(graph);
    alarm(TIMEOUT_SECONDS);
    for (int i = 0; i < TASKS; i++) {
        X[i] = create_filled_matrix(N, N, i, 1);
        hdtrmm('L', 'L', 'N', 'N', N, N, 1, two.a, N, X[i].a, N);
        CHECK_EQUAL(hyla_graph_task(graph, triple_in_threads, &openmp, X[i],
                                    HYLA_READ | HYLA_WRITE | flags),
                    0);
        hdtrmm('L', 'L', 'N', 'N', N, N, 1, two.a, N, X[i].a, N);
    }
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    for (int i = 0; i < TASKS; i++) {
        CHECK(has_entries(X[i], 12 * i, 12));
        hyla_free(X[i].a);
    }
    hyla_free(two.a);
}

int main(void)
{
    static const char *const device_lists[] = {"none", "emu", "emu,emu"};
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "8");
    for (int i = 0; i < LENGTH(device_lists); i++) {
        set_setting("HYLA_DEVICES", device_lists[i]);
        test_nested_calls_run_on_host();
        /* Under the cap, the graph holds the memory that the nested calls would request. */
        for (int variant = 0; variant < 8; variant++) {
            set_setting("HYLA_DEVICE_MEMORY", variant & 4 ? "12K" : NULL);
            test_threaded_tasks(variant & 1, variant & 2 ? HYLA_ON_CALLER : 0);
        }
        CHECK_EQUAL(get_offload_count() > 0, i > 0);
    }
    return check_status();
}
