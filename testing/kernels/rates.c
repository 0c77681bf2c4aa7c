/* kernel-test --time: prints median rates in double precision. No rate is checked against a
   threshold. */
#include "testing/kernels/fixture.h"

#include "kernels/host/chase.h"
#include "kernels/host/host.h"
#include "kernels/host/library.h"
#include "kernels/host/thread_pool.h"
#include "kernels/secular/tree.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void print_rate(double seconds, double amount, const char *unit)
{
    printf("  %-44s %9.3f ms %9.1f %s\n", case_name + 2, 1e3 * seconds, amount / seconds / 1e9,
           unit);
}

static struct block create_random_dense(long rows, long cols)
{
    const struct block A = create_dense_block(TYPE_D, rows, cols);
    fill_random(A, make_full_band(), 1);
    return A;
}

/* Returns the minimum time of three runs. */
static double time_openblas_panel(enum kernel kernel, struct block A, struct block B)
{
    const int elements = 64 * (int)A.cols;
    double *work = calloc_or_exit(elements, sizeof *work), best = INFINITY;
    for (int i = 0, info; i < 3; i++) {
        fill_random(A, make_full_band(), 1);
        void *b = get_element_address(B, 0, 0);
        const double start = read_clock();
        if (kernel == KERNEL_GETRF)
            host_library[TYPE_D].getrf(ROWS(A), COLS(A), MATRIX(A), b, &info);
        else
            host_library[TYPE_D].geqrf(ROWS(A), COLS(A), MATRIX(A), b, work, &elements, &info);
        best = fmin(best, read_clock() - start);
    }
    free(work);
    usleep(200000); /* OpenBLAS's threads busy-wait after a call */
    return best;
}

static void time_panels(enum kernel kernel)
{
    static const long shapes[][2] = {{2048, 64},   {8192, 32},    {8192, 512},  {32768, 64},
                                     {32768, 512}, {32768, 1024}, {65536, 1024}};
    const bool lu = kernel == KERNEL_GETRF;
    for (int s = 0; s < COUNT(shapes); s++) {
        const long m = shapes[s][0], n = shapes[s][1];
        const double flops = (lu ? 1 : 2) * (double)(n * n) * ((double)m - (double)n / 3);
        begin_case(TYPE_D, "%ld x %ld", m, n);
        const struct block A = create_random_dense(m, n),
                           B = create_dense_block(lu ? TYPE_INT : TYPE_D, n, 1);
        print_rate(measure_kernel_seconds(kernel, (struct arguments){.b = B, .c = A}), flops,
                   "GFLOP/s");
        if (!lu) {
            begin_case(TYPE_D, "%ld x %ld, with two equal columns", m, n);
            for (long i = 0; i < m; i++)
                set_entry(A, i, 1, get_entry(A, i, 0));
            print_rate(measure_kernel_seconds(kernel, (struct arguments){.b = B, .c = A}), flops,
                       "GFLOP/s");
        }
        if (!backend && n <= 512) {
            begin_case(TYPE_D, "%ld x %ld, OpenBLAS's best of 3", m, n);
            print_rate(time_openblas_panel(kernel, A, B), flops, "GFLOP/s");
        }
    }
}

static void time_potrf(void)
{
    for (int s = 0; s < 6; s++) {
        const long n = 256L << s / 2;
        begin_case(TYPE_D, "%c, order %ld", "LU"[s % 2], n);
        const struct arguments x = {.uplo = "LU"[s % 2], .c = create_random_dense(n, n)};
        fill_constant(x.c, (struct band){0, 0}, (double)n);
        print_rate(measure_kernel_seconds(KERNEL_POTRF, x), (double)(n * n * n) / 3, "GFLOP/s");
    }
}

static void time_triangular(enum kernel kernel)
{
    static const long shapes[][2] = {{512, 512}, {512, 16384}, {1024, 16384}, {8192, 1}, {8192, 8}};
    for (int s = 0; s < 2 * COUNT(shapes); s++) {
        const long n = shapes[s / 2][0], width = shapes[s / 2][1];
        struct arguments x = {"LR"[s % 2], 'L', "NT"[s % 2], .diag = "UN"[s % 2], .alpha = {1, 0}};
        begin_case(TYPE_D, "%cL%c%c, order %ld, %ld right-hand sides", x.side, x.transa, x.diag, n,
                   width);
        x.a = create_random_triangle(TYPE_D, 'L', x.diag, n);
        x.c = s % 2 ? create_random_dense(width, n) : create_random_dense(n, width);
        print_rate(measure_kernel_seconds(kernel, x), (double)(n * n * width), "GFLOP/s");
    }
}

/* The rate counts two rows read and two written for each exchange. */
static void time_swap(void)
{
    static const long shapes[][3] = {{32768, 2048, 512}, {32768, 2048, 1024}, {32768, 1024, 32768}};
    for (int s = 0; s < COUNT(shapes); s++) {
        const long m = shapes[s][0], n = shapes[s][1], count = shapes[s][2];
        begin_case(TYPE_D, "%ld pivots on %ld x %ld", count, m, n);
        const struct block C = create_dense_block(TYPE_D, m, n),
                           P = create_block(TYPE_INT, count, 1);
        for (long i = 0; i < count; i++)
            set_entry(P, i, 0, (double)(i + 1 + next_random_index(m - i)));
        print_rate(
            measure_kernel_seconds(KERNEL_SWAP, (struct arguments){.side = 'L', .a = P, .c = C}),
            (double)(4 * count * n) * sizeof(double), "GB/s");
    }
}

static void time_copy(enum kernel kernel)
{
    for (long n = 64; n <= 1024; n *= 4) {
        begin_case(TYPE_D, "32768 x %ld", n);
        const struct block A = create_dense_block(TYPE_D, 32768, n);
        const struct block C = create_dense_block(TYPE_D, 32768, n);
        print_rate(measure_kernel_seconds(
                       kernel, (struct arguments){.a = A, .c = C, .band = make_full_band()}),
                   (double)(32768 * n) * sizeof(double), "GB/s");
    }
}

/* Copies as the runtime stages a matrix: 1 GiB from malloc, in chunks of 16 MiB through a ring of
   four buffers. */
static void time_staging(void)
{
    const long m = 32767, width = 64, chunk_count = 64;
    const struct block matrix = make_block(
        TYPE_D, calloc_or_exit(m * width * chunk_count, sizeof(double)), m, width * chunk_count, m);
    fill_constant(matrix, make_full_band(), 1);
    for (int to_ring = 1; to_ring >= 0; to_ring--) {
        begin_case(TYPE_D, "staging %s the ring, %d threads", to_ring ? "into" : "out of",
                   thread_pool_get_size());
        const struct block ring = create_dense_block(TYPE_D, m + 1, 4 * width);
        const double start = read_clock();
        for (long k = 0; k < chunk_count; k++) {
            const struct block chunk = get_sub_block(matrix, 0, k * width, m, width);
            const struct block slot = get_sub_block(ring, 0, k % 4 * width, m, width);
            const struct arguments x = {
                .a = to_ring ? chunk : slot, .c = to_ring ? slot : chunk, .band = make_full_band()};
            host_kernels.run[KERNEL_COPY](NULL, KERNEL_COPY, &x);
        }
        print_rate(read_clock() - start, (double)(m * width * chunk_count) * sizeof(double),
                   "GB/s");
    }
    free(matrix.buffer);
}

static void time_eigen(enum kernel kernel)
{
    const long sweeps = 1024;
    for (long n = 2048; n <= 32768; n *= 2) {
        const double rows = (double)n - (double)sweeps / 2;
        if (kernel == KERNEL_SB2ST) {
            begin_case(TYPE_D, "%ld sweeps, order %ld", sweeps, n);
            const struct arguments x = {.b = create_dense_block(TYPE_D, n, sweeps),
                                        .c = create_random_dense(2L * MAX_BANDWIDTH, n),
                                        .first = sweeps};
            print_rate(measure_kernel_seconds(kernel, x),
                       12 * MAX_BANDWIDTH * rows * (double)sweeps, "GFLOP/s");
        } else if (kernel == KERNEL_STEDC) {
            begin_case(TYPE_D, "T(2, -1), order %ld", n);
            const struct arguments x = {
                .a = create_random_dense(2, n),
                .c = create_dense_block(TYPE_D, n, count_tree_columns(n, false))};
            fill_constant(x.a, make_full_band(), -1);
            fill_constant(get_sub_block(x.a, 0, 0, 1, n), make_full_band(), 2);
            print_rate(measure_kernel_seconds(kernel, x), (double)(n * n), "G pairs/s");
        } else if (n <= 8192) {
            begin_case(TYPE_D, "%ld sweeps, order %ld", sweeps, n);
            const struct arguments x = {.a = create_random_reflectors(TYPE_D, n, sweeps),
                                        .c = create_random_dense(n, n)};
            print_rate(measure_kernel_seconds(kernel, x), 4 * rows * (double)(n * sweeps),
                       "GFLOP/s");
        }
    }
}

void time_kernel(enum kernel kernel)
{
    if (kernel == KERNEL_GETRF || kernel == KERNEL_GEQRF)
        time_panels(kernel);
    else if (kernel == KERNEL_POTRF)
        time_potrf();
    else if (kernel == KERNEL_TRSM || kernel == KERNEL_TRMM)
        time_triangular(kernel);
    else if (kernel == KERNEL_SB2ST || kernel == KERNEL_APPLY_Q2 || kernel == KERNEL_STEDC)
        time_eigen(kernel);
    else if (kernel == KERNEL_SWAP)
        time_swap();
    else if (kernel == KERNEL_COPY || (backend && kernel < KERNEL_COPY))
        time_copy(kernel);
    if (kernel == KERNEL_COPY)
        time_staging();
}
