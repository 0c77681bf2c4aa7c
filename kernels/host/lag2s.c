/* The scaled copy of a matrix in single precision. */

/* At -O2 GCC vectorizes few loops. */
#ifndef __clang__
#pragma GCC optimize("O3")
#endif

#include "kernels/host/operations.h"
#include "kernels/host/thread_pool.h"

enum { CHUNK_COLUMNS = 16 };

struct convert_context {
    struct block A, b, C;
    struct band band;
    int64_t first;
};

static void convert_columns(int64_t item, void *context)
{
    const struct convert_context p = *(const struct convert_context *)context;
    const double *row_scales = get_element_address(p.b, 0, 0);
    const double *column_scales = get_element_address(p.b, p.first, 1);
    const int parts = is_complex(p.A.type) ? 2 : 1;
    const int64_t end = min64((item + 1) * CHUNK_COLUMNS, p.A.cols);
    for (int64_t j = item * CHUNK_COLUMNS; j < end; j++) {
        const int64_t top = max64(j + p.band.low, 0), bottom = min64(j + p.band.high + 1, p.A.rows);
        const double *from = get_element_address(p.A, 0, j);
        float *to = get_element_address(p.C, 0, j);
        for (int64_t i = top; i < bottom; i++)
            for (int part = 0; part < parts; part++)
                to[i * parts + part] =
                    (float)(row_scales[i] * from[i * parts + part] * column_scales[j]);
    }
}

void host_lag2s(struct block A, struct block scales, int64_t first, struct block C,
                struct band band)
{
    struct convert_context pass = {A, scales, C, band, .first = first};
    thread_pool_run(ceil_div(A.cols, CHUNK_COLUMNS), convert_columns, &pass);
}
