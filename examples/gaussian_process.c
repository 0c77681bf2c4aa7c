/* Gaussian-process regression as one task graph. Usage: gaussian_process [N]

   From values Y of a few functions at N points, predicts them at N/4 others:

       K = k(x, x) + noise I = L L^T,    W = K^-1 Y,    mean = k(x*, x) W

   CPU tasks build K a strip at a time, and the factorization starts on the first strips while the
   rest are being built. HYLA_TRACE=trace.json shows it.

       cc gaussian_process.c -lhyla -lm */
#include <hyla.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FUNCTION_COUNT = 8, STRIP_COUNT = 32 };

static const double length_scale = 0.2, noise = 1e-6;

/* Returns point i of `count` equally spaced points in the unit interval. */
static double get_point(int64_t i, int64_t count)
{
    return ((double)i + 0.5) / (double)count;
}

static double evaluate_function(int function, double x)
{
    return sin((function + 1) * x + function);
}

/* The submatrix that starts at (row, column) of the covariance matrix between `rows` points and
   `columns` points. */
struct strip {
    int64_t row, rows, column, columns;
    double diagonal;
};

static int build_strip(int64_t m, int64_t n, void *matrix, int64_t lda, void *context)
{
    const struct strip *strip = context;
    double *a = matrix;
    for (int64_t j = 0; j < n; j++) {
        const double x = get_point(strip->column + j, strip->columns);
        for (int64_t i = 0; i < m; i++) {
            const double distance = (get_point(strip->row + i, strip->rows) - x) / length_scale;
            a[i + j * lda] = exp(-0.5 * distance * distance);
        }
        if (j < m)
            a[j + j * lda] += strip->diagonal;
    }
    return 0;
}

/* Adds the tasks that build the covariance matrix A. If `is_k`, each strip starts at the diagonal
   and adds the noise to it. */
static int add_covariance(hyla_graph *graph, struct strip strips[STRIP_COUNT], struct hyla_matrix A,
                          int is_k)
{
    int info = 0;
    for (int s = 0; s < STRIP_COUNT && info == 0; s++) {
        const int64_t column = A.n * s / STRIP_COUNT, width = A.n * (s + 1) / STRIP_COUNT - column;
        const int64_t row = is_k ? column : 0;
        double *corner = (double *)A.a + row + column * A.lda;
        strips[s] = (struct strip){row, A.m, column, A.n, is_k ? noise : 0};
        info =
            hyla_graph_task(graph, build_strip, &strips[s],
                            (struct hyla_matrix){'d', A.m - row, width, corner, A.lda}, HYLA_WRITE);
    }
    return info;
}

static int predict_mean(int64_t n, int64_t m, double *k, double *cross, double *y, double *mean)
{
    const struct hyla_matrix K = {'d', n, n, k, n}, Cross = {'d', m, n, cross, m};
    struct strip k_strips[STRIP_COUNT],
        cross_strips[STRIP_COUNT]; /* in use until the graph is closed */

    hyla_graph *graph = hyla_graph_open();
    if (!graph)
        return HYLA_ERROR_NO_MEMORY;
    hyla_graph_record(graph);

    int info = add_covariance(graph, k_strips, K, 1);
    if (info == 0)
        info = hpotrf('L', n, k, n);
    if (info == 0)
        info = hpotrs('L', n, FUNCTION_COUNT, k, n, y, n);
    if (info == 0)
        info = add_covariance(graph, cross_strips, Cross, 0);
    if (info == 0)
        info = hgemm('N', 'N', m, FUNCTION_COUNT, n, 1.0, cross, m, y, n, 0.0, mean, m);

    if (info == 0)
        info = hyla_graph_wait(graph);
    if (info == 0)
        info = hyla_graph_discard(graph, K); /* skips the download of the factor */
    const int close_info = hyla_graph_close(graph);
    return info != 0 ? info : close_info;
}

static int run_regression(int64_t n, int64_t m, double *k, double *cross, double *y, double *mean)
{
    for (int f = 0; f < FUNCTION_COUNT; f++)
        for (int64_t i = 0; i < n; i++)
            y[i + f * n] = evaluate_function(f, get_point(i, n));

    const int info = predict_mean(n, m, k, cross, y, mean);
    if (info != 0) {
        fprintf(stderr, "gaussian_process: %s\n", hyla_strerror(info));
        return EXIT_FAILURE;
    }

    double squares = 0;
    for (int f = 0; f < FUNCTION_COUNT; f++)
        for (int64_t i = 0; i < m; i++)
            squares += pow(mean[i + f * m] - evaluate_function(f, get_point(i, m)), 2);
    const double error = sqrt(squares / (double)(m * FUNCTION_COUNT));
    printf("n = %ld, root-mean-square error of the predictions %.1e\n", (long)n, error);
    /* The model assumes that the data have a standard error of sqrt(noise). */
    return error < sqrt(noise) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    char *end = "";
    const int64_t n = argc > 1 ? strtol(argv[1], &end, 10) : 500, m = n / 4;
    if (argc > 2 || *end || n < STRIP_COUNT || n > 1000000) {
        fprintf(stderr, "usage: gaussian_process [N], with N from %d to 1000000\n", STRIP_COUNT);
        return 2;
    }

    double *k = malloc(n * n * sizeof *k), *cross = malloc(m * n * sizeof *cross);
    double *y = malloc(n * FUNCTION_COUNT * sizeof *y),
           *mean = malloc(m * FUNCTION_COUNT * sizeof *mean);
    int status = EXIT_FAILURE;
    if (k && cross && y && mean)
        status = run_regression(n, m, k, cross, y, mean);
    else
        fputs("out of memory\n", stderr);
    free(k);
    free(cross);
    free(y);
    free(mean);
    return status;
}
