#include "timing/conditioning/system.h"

#include "testing/common/program.h"
#include "testing/common/random.h"

#include <hyla.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_COLUMNS = 512 };

static void require_success(int info)
{
    if (info != 0)
        exit_with_error(EXIT_FAILURE, "cannot make or check a system: %s", hyla_strerror(info));
}

static void *allocate_doubles(enum hyla_memory kind, int64_t count)
{
    void *memory = hyla_malloc(kind, (size_t)count * sizeof(double));
    if (!memory)
        exit_with_error(EXIT_FAILURE, "no device is in use, or its memory is too small");
    return memory;
}

static void copy_doubles(double *to, const double *from, int64_t count)
{
    require_success(hyla_memcpy(to, from, (size_t)count * sizeof(double)));
}

struct system system_create(int64_t n)
{
    return (struct system){n,
                           allocate_doubles(HYLA_MEMORY_DEVICE, n * n),
                           allocate_doubles(HYLA_MEMORY_DEVICE, n),
                           allocate_doubles(HYLA_MEMORY_DEVICE, n),
                           allocate_doubles(HYLA_MEMORY_DEVICE, n * n),
                           allocate_doubles(HYLA_MEMORY_DEVICE, n),
                           allocate_doubles(HYLA_MEMORY_DEVICE, n),
                           .buffer = allocate_doubles(HYLA_MEMORY_PINNED, n * BUFFER_COLUMNS)};
}

void system_free(struct system *s)
{
    void *const all[] = {s->A, s->b, s->solution, s->copy, s->x, s->ipiv, s->U, s->V, s->buffer};
    for (size_t i = 0; i < LENGTH(all); i++)
        hyla_free(all[i]);
}

/* `count` columns of a matrix, starting at column `first`, that are stored in system->buffer. */
struct columns {
    const struct system *system;
    int64_t first, count;
    uint64_t stream;
    bool definite;
    double *sums;
};

static void generate_column(int64_t k, void *context)
{
    const struct columns *c = context;
    const int64_t n = c->system->n, j = c->first + k;
    for (int64_t i = 0; i < n; i++)
        c->system->buffer[i + k * n] =
            c->definite ? get_random_real(c->stream, max_i64(i, j) + min_i64(i, j) * n) +
                              (i == j ? (double)n : 0)
                        : get_random_real(c->stream, i + j * n);
}

static void generate_random_matrix(const struct system *s, double *A, int64_t cols, uint64_t stream,
                                   bool definite)
{
    for (struct columns c = {s, .stream = get_random_bits(0, stream), definite}; c.first < cols;
         c.first += BUFFER_COLUMNS) {
        c.count = min_i64(BUFFER_COLUMNS, cols - c.first);
        parallel_for(c.count, c.count * s->n, generate_column, &c);
        copy_doubles(A + c.first * s->n, s->buffer, c.count * s->n);
    }
}

static double *create_orthogonal_matrix(const struct system *s, uint64_t stream)
{
    double *Q = allocate_doubles(HYLA_MEMORY_DEVICE, s->n * s->n);
    generate_random_matrix(s, Q, s->n, stream, false);
    require_success(hgeqrf(s->n, s->n, Q, s->n, s->x));
    require_success(horgqr(s->n, s->n, s->n, Q, s->n, s->x));
    return Q;
}

/* copy = U diag(sigma), a few columns at a time. */
static void scale_by_spectrum(const struct system *s, enum spectrum spectrum, double cond)
{
    const int64_t n = s->n;
    for (int64_t first = 0; first < n; first += BUFFER_COLUMNS) {
        const int64_t count = min_i64(BUFFER_COLUMNS, n - first);
        memset(s->buffer, 0, (size_t)(count * count) * sizeof(double));
        for (int64_t k = 0; k < count; k++) {
            const double t = (double)(first + k) / (double)max_i64(n - 1, 1);
            s->buffer[k + k * count] =
                spectrum == SPECTRUM_GEOMETRIC ? pow(cond, -t) : 1 - t + t / cond;
        }
        require_success(hgemm('N', 'N', n, count, count, 1, s->U + first * n, n, s->buffer, count,
                              0, s->copy + first * n, n));
    }
}

static void sum_rows(int64_t chunk, void *context)
{
    const struct columns *c = context;
    const int64_t n = c->system->n;
    for (int64_t k = 0; k < c->count; k++)
        for (int64_t i = chunk * BUFFER_COLUMNS; i < min_i64((chunk + 1) * BUFFER_COLUMNS, n); i++)
            c->sums[i] += fabs(c->system->buffer[i + k * n]);
}

static double compute_max_abs(const double *x, int64_t n)
{
    double result = 0;
    for (int64_t i = 0; i < n; i++)
        result = isnan(x[i]) || fabs(x[i]) > result ? fabs(x[i]) : result;
    return result;
}

static double compute_infinity_norm(const struct system *s)
{
    struct columns c = {s, .sums = allocate_or_exit(s->n, sizeof(double))};
    for (; c.first < s->n; c.first += BUFFER_COLUMNS) {
        c.count = min_i64(BUFFER_COLUMNS, s->n - c.first);
        copy_doubles(s->buffer, s->A + c.first * s->n, c.count * s->n);
        parallel_for(ceil_div_i64(s->n, BUFFER_COLUMNS), c.count * s->n, sum_rows, &c);
    }
    const double norm = compute_max_abs(c.sums, s->n);
    free(c.sums);
    return norm;
}

void system_generate(struct system *s, bool definite, enum spectrum spectrum, double cond)
{
    const int64_t n = s->n;
    if (spectrum == SPECTRUM_RANDOM) {
        generate_random_matrix(s, s->A, n, 0, definite);
    } else {
        s->U = s->U ? s->U : create_orthogonal_matrix(s, 1);
        s->V = s->V || definite ? s->V : create_orthogonal_matrix(s, 2);
        scale_by_spectrum(s, spectrum, cond);
        require_success(
            hgemm('N', 'T', n, n, n, 1, s->copy, n, definite ? s->U : s->V, n, 0, s->A, n));
    }
    s->norm = compute_infinity_norm(s);
    generate_random_matrix(s, s->solution, 1, 3, false);
    require_success(hgemm('N', 'N', n, 1, n, 1, s->A, n, s->solution, n, 0, s->b, n));
}

void system_restore(const struct system *s)
{
    copy_doubles(s->copy, s->A, s->n * s->n);
    copy_doubles(s->x, s->b, s->n);
}

struct errors system_check(const struct system *s)
{
    const int64_t n = s->n;
    double *r = s->buffer, *x = r + n, *solution = x + n;
    copy_doubles(r, s->b, n);
    copy_doubles(x, s->x, n);
    copy_doubles(solution, s->solution, n);
    require_success(hgemm('N', 'N', n, 1, n, -1, s->A, n, s->x, n, 1, r, n));
    const double backward = compute_max_abs(r, n) / (s->norm * compute_max_abs(x, n));
    for (int64_t i = 0; i < n; i++)
        x[i] -= solution[i];
    return (struct errors){backward, compute_max_abs(x, n) / compute_max_abs(solution, n)};
}
