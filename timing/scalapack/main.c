/* Times pdgesv, pdpotrf or pdgemm, from whichever library defines the symbol, and checks the
   result. */
#include "testing/common/random.h"
#include "testing/common/scalapack.h"

#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "usage: mpirun -n P*Q scalapack-time pdgesv|pdpotrf|pdgemm N BLOCK PxQ [REPEATS]\n"
    "Under `hyla run --scalapack` it times Hyla, and otherwise ScaLAPACK alone.\n";

/* The warm-up is large enough that Hyla opens its devices for it. */
enum { WARM_UP_ORDER = 8192, THRESHOLD = 16 };
enum stream { STREAM_A, STREAM_B, STREAM_X };
static const int ONE = 1;

static int context, block, shape[2], position[2];

struct matrix {
    double *local;
    int rows, cols; /* of the local part */
    int descriptor[9];
};

#define FULL_MATRIX(X) (X).local, &ONE, &ONE, (X).descriptor

/* Returns element (i, j) of a matrix of order n. */
typedef double element_function(int64_t n, int64_t i, int64_t j);

static double compute_general_element(int64_t n, int64_t i, int64_t j)
{
    return get_random_real(get_random_bits(1, STREAM_A), (uint64_t)(i + j * n));
}

static double compute_rhs_element(int64_t n, int64_t i, int64_t j)
{
    return get_random_real(get_random_bits(1, STREAM_B), (uint64_t)(i + j * n));
}

static double compute_definite_element(int64_t n, int64_t i, int64_t j)
{
    return i == j  ? (double)n
           : i > j ? compute_general_element(n, i, j)
                   : compute_general_element(n, j, i);
}

static double *allocate_zeros(int64_t count)
{
    double *memory = calloc((size_t)count + 1, sizeof *memory);
    if (!memory) {
        fprintf(stderr, "scalapack-time: no memory for %.1f GB on one rank\n",
                8e-9 * (double)count);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static int64_t get_global_index(int d, int i)
{
    return ((int64_t)(i / block) * shape[d] + position[d]) * block + i % block;
}

static struct matrix generate_matrix(int n, int cols, element_function *element)
{
    const int source = 0, m = numroc_(&n, &block, &position[0], &source, &shape[0]);
    struct matrix X = {NULL, m, numroc_(&cols, &block, &position[1], &source, &shape[1]),
                       .descriptor = {1, context, n, cols, block, block, 0, 0, m > 0 ? m : 1}};
    X.local = allocate_zeros((int64_t)m * X.cols);
#pragma omp parallel for
    for (int j = 0; j < X.cols; j++)
        for (int i = 0; i < m; i++)
            X.local[i + (int64_t)j * m] =
                element(n, get_global_index(0, i), get_global_index(1, j));
    return X;
}

/* Returns X x, which the caller frees, and sets *norm to the infinity norm of X unless `norm` is
   NULL. Vectors are replicated on every rank. If `element` is not NULL, it supplies the elements of
   X. */
static double *multiply_vector(int n, const struct matrix *X, element_function *element,
                               const double *x, double *norm)
{
    enum { ROWS_PER_CHUNK = 512 };
    double *y = allocate_zeros(2 * (int64_t)n), *sums = y + n;
#pragma omp parallel for schedule(dynamic)
    for (int first_row = 0; first_row < X->rows; first_row += ROWS_PER_CHUNK) {
        for (int j = 0; j < X->cols; j++) {
            const int64_t column = get_global_index(1, j);
            for (int i = first_row; i < X->rows && i < first_row + ROWS_PER_CHUNK; i++) {
                const int64_t row = get_global_index(0, i);
                const double a =
                    element ? element(n, row, column) : X->local[i + (int64_t)j * X->rows];
                y[row] += a * x[column];
                sums[row] += fabs(a);
            }
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, y, 2 * n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; norm && i < n; i++)
        *norm = i == 0 ? sums[0] : fmax(*norm, sums[i]);
    return y;
}

/* Returns |u - v| / (eps n scale |x|) in the infinity norm, propagating NaN. Frees u, v and x. */
static double compute_scaled_distance(int n, double *u, double *v, double scale, double *x)
{
    double distance = 0, x_norm = 0;
    for (int i = 0; i < n; i++) {
        const double difference = fabs(u[i] - v[i]);
        distance = isnan(difference) || difference > distance ? difference : distance;
        x_norm = fmax(x_norm, fabs(x[i]));
    }
    free(u);
    free(v);
    free(x);
    return distance / (0x1p-53 * n * scale * x_norm);
}

struct result {
    double seconds, residual;
};

static double get_synchronized_time(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

/* B holds the solution for the right-hand side from compute_rhs_element. Frees A and B. */
static double compute_solve_residual(int n, struct matrix *A, element_function *element,
                                     struct matrix *B)
{
    double norm = 0, *x = multiply_vector(n, B, NULL, (const double[]){1}, NULL);
    double *b = multiply_vector(n, B, compute_rhs_element, (const double[]){1}, NULL);
    double *product = multiply_vector(n, A, element, x, &norm);
    free(A->local);
    free(B->local);
    return compute_scaled_distance(n, product, b, norm, x);
}

static struct result time_gesv(int n)
{
    struct matrix A = generate_matrix(n, n, compute_general_element),
                  B = generate_matrix(n, 1, compute_rhs_element);
    int info, *ipiv = (int *)allocate_zeros((int64_t)A.rows + block);
    const double start = get_synchronized_time();
    pdgesv_(&n, &ONE, FULL_MATRIX(A), ipiv, FULL_MATRIX(B), &info);
    const double seconds = get_synchronized_time() - start;
    const double residual = compute_solve_residual(n, &A, compute_general_element, &B);
    free(ipiv);
    return (struct result){seconds, info == 0 ? residual : NAN};
}

static struct result time_potrf(int n)
{
    struct matrix A = generate_matrix(n, n, compute_definite_element),
                  B = generate_matrix(n, 1, compute_rhs_element);
    int info;
    const double start = get_synchronized_time();
    pdpotrf_("L", &n, FULL_MATRIX(A), &info, 1);
    const double seconds = get_synchronized_time() - start;
    if (info == 0)
        pdpotrs_("L", &n, &ONE, FULL_MATRIX(A), FULL_MATRIX(B), &info, 1);
    const double residual = compute_solve_residual(n, &A, compute_definite_element, &B);
    return (struct result){seconds, info == 0 ? residual : NAN};
}

/* The check compares C x with A (B x). */
static struct result time_gemm(int n)
{
    struct matrix A = generate_matrix(n, n, compute_general_element),
                  B = generate_matrix(n, n, compute_rhs_element),
                  C = generate_matrix(n, n, compute_general_element);
    const double start = get_synchronized_time();
    pdgemm_("N", "N", &n, &n, &n, &(double){1}, FULL_MATRIX(A), FULL_MATRIX(B), &(double){0},
            FULL_MATRIX(C));
    const double seconds = get_synchronized_time() - start;

    double *x = allocate_zeros(n), norm = 0;
    for (int i = 0; i < n; i++)
        x[i] = get_random_real(get_random_bits(1, STREAM_X), (uint64_t)i);
    double *Bx = multiply_vector(n, &B, NULL, x, NULL), *Cx = multiply_vector(n, &C, NULL, x, NULL);
    double *ABx = multiply_vector(n, &A, NULL, Bx, &norm);
    const double residual = compute_scaled_distance(n, Cx, ABx, norm, Bx);
    free(x);
    free(A.local);
    free(B.local);
    free(C.local);
    return (struct result){seconds, residual};
}

static const struct routine {
    const char *name;
    struct result (*time)(int n);
    /* the coefficients of n^3 and n^2 in the flop count */
    double cubic_factor, quadratic_factor;
} routines[] = {
    {"pdgesv", time_gesv, 2.0 / 3, 1.5},
    {"pdpotrf", time_potrf, 1.0 / 3, 0.5},
    {"pdgemm", time_gemm, 2, 0},
};

static const struct routine *find_routine(const char *name)
{
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++)
        if (strcmp(routines[i].name, name) == 0)
            return &routines[i];
    return NULL;
}

/* Returns the integer in `text` if it is from 1 to 2^24 and followed by `terminator`, and otherwise
   0. */
static int parse_positive_integer(const char *text, char terminator)
{
    char *rest;
    const long value = strtol(text, &rest, 10);
    return *rest == terminator && value > 0 && value <= 1 << 24 ? (int)value : 0;
}

static int run_benchmark(const struct routine *routine, int n, int repeats, bool should_print)
{
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "Row", shape[0], shape[1]);
    Cblacs_gridinfo(context, &shape[0], &shape[1], &position[0], &position[1]);
    bool passed =
        routine->time(n / 2 < WARM_UP_ORDER ? (n + 1) / 2 : WARM_UP_ORDER).residual < THRESHOLD;
    for (int i = 0; i < repeats; i++) {
        const struct result result = routine->time(n);
        const double flops = (routine->cubic_factor * n + routine->quadratic_factor) * n * n;
        passed &= result.residual < THRESHOLD;
        if (should_print)
            printf("%s  n %d  block %d  grid %dx%d  %.3f s  %.1f GFLOP/s  residual %.2g  %s\n",
                   routine->name, n, block, shape[0], shape[1], result.seconds,
                   1e-9 * flops / result.seconds, result.residual, passed ? "PASSED" : "FAILED");
        fflush(stdout);
    }
    Cblacs_gridexit(context);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    int rank, ranks, n = 0, repeats = 0, status = 2;
    const struct routine *routine = NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc == 5 || argc == 6) {
        routine = find_routine(argv[1]);
        n = parse_positive_integer(argv[2], '\0');
        block = parse_positive_integer(argv[3], '\0');
        shape[0] = parse_positive_integer(argv[4], 'x');
        shape[1] = shape[0] ? parse_positive_integer(strchr(argv[4], 'x') + 1, '\0') : 0;
        repeats = argc == 6 ? parse_positive_integer(argv[5], '\0') : 1;
    }
    const int64_t required_ranks = (int64_t)shape[0] * shape[1];
    if (!routine || !n || !block || !required_ranks || !repeats)
        fputs(rank == 0 ? USAGE : "", stderr);
    else if (required_ranks == ranks)
        status = run_benchmark(routine, n, repeats, rank == 0);
    else if (rank == 0)
        fprintf(stderr, "scalapack-time: %s needs %ld ranks, not %d\n", argv[4],
                (long)required_ranks, ranks);
    MPI_Finalize();
    return status;
}
