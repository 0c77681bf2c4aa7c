/* The code paths by which Hyla reads memory that the program's kernels may still be writing. */
#ifndef TESTING_CUDA_READERS_H
#define TESTING_CUDA_READERS_H

#include "testing/unit/runtime.h"

enum reader { ON_HOST, OFFLOADED, RECORDED, TASK, COPY, READER_COUNT };
enum { ORDER = 8 };

static inline int sum_column(int64_t m, int64_t n, void *a, int64_t lda, void *sum)
{
    (void)n, (void)lda;
    for (int64_t i = 0; i < m; i++)
        *(double *)sum += ((const double *)a)[i];
    return 0;
}

/* Returns the sum of the first ORDER elements of x, read through the path `reader`. */
static inline double sum_with_reader(enum reader reader, double *x)
{
    const double ones[ORDER] = {1, 1, 1, 1, 1, 1, 1, 1};
    double sum = 0, copy[ORDER] = {0};
    set_setting("HYLA_OFFLOAD", reader == ON_HOST ? "auto" : "always");
    hyla_graph *graph =
        reader == RECORDED || reader == TASK ? require_nonnull(hyla_graph_open()) : NULL;
    const int64_t before = get_offload_count();
    hyla_graph_record(graph);
    if (reader == COPY)
        CHECK(hyla_memcpy(copy, x, sizeof copy) == 0 &&
              sum_column(ORDER, 1, copy, ORDER, &sum) == 0);
    else if (reader == TASK)
        hyla_graph_task(graph, sum_column, &sum, (struct hyla_matrix){'d', ORDER, 1, x, ORDER},
                        HYLA_READ);
    else
        CHECK_EQUAL(hdgemm('T', 'N', 1, 1, ORDER, 1, x, ORDER, ones, ORDER, 0, &sum, 1), 0);
    CHECK(!graph || hyla_graph_close(graph) == 0);
    CHECK((reader != OFFLOADED && reader != RECORDED) || get_offload_count() == before + 1);
    return sum;
}

#endif
