#include "testing/routines/spectra.h"

#include "testing/common/program.h"
#include "testing/common/random.h"

#include <math.h>
#include <stdlib.h>

enum { WILKINSON_ORDER = 21, RANK = 5 };

struct fill_context {
    const struct problem *p;
    struct matrix U; /* RANK columns of entries of modulus 1 */
    double mean;     /* of the clustered eigenvalues */
};

static double get_clustered_eigenvalue(const struct problem *p, int64_t i)
{
    return (double[]){-1, 1, 1, 2}[i % 4] + (double)i / (double)p->n / p->cond;
}

static double complex compute_entry(const struct fill_context *f, int64_t i, int64_t j)
{
    const struct problem *p = f->p;
    if (p->family == FAMILY_GLUED) {
        const double middle = WILKINSON_ORDER / 2.0 - 0.5;
        if (i == j)
            return fabs((double)(i % WILKINSON_ORDER) - middle);
        return llabs(i - j) > 1 ? 0 : max_i64(i, j) % WILKINSON_ORDER ? 1 : 1 / p->cond;
    }
    double complex sum = 0;
    for (int64_t r = 0; r < (p->family == FAMILY_LOW_RANK ? RANK : 1); r++)
        sum += get_element(f->U, i, r) * conj(get_element(f->U, j, r));
    if (p->family == FAMILY_LOW_RANK)
        return sum;
    /* H D H, for the reflector H whose vector is U's first column. */
    const double di = get_clustered_eigenvalue(p, i), dj = get_clustered_eigenvalue(p, j);
    return (i == j ? di : 0) + sum * (4 * f->mean - 2 * (di + dj)) / (double)p->n;
}

static void fill_column(int64_t j, void *context)
{
    const struct fill_context *f = context;
    for (int64_t i = 0; i < f->p->m; i++)
        set_element(f->p->a.before, i, j, compute_entry(f, i, j));
}

static void fill_by_formula(const struct problem *p)
{
    struct fill_context f = {p, allocate_scratch(max_i64(p->m, p->n), RANK), 0};
    for (int64_t i = 0; i < f.U.m && p->n > 0; i++) {
        f.mean += get_clustered_eigenvalue(p, i) / (double)p->n;
        for (int64_t r = 0; r < RANK; r++) {
            const double x = get_random_real(get_random_bits(p->seed, (uint64_t)r), (uint64_t)i);
            set_element(f.U, i, r, is_complex(p->type) ? cexp(I * M_PI * x) : copysign(1, x));
        }
    }
    parallel_for(p->n, p->m * p->n, fill_column, &f);
}

void add_hermitian_matrix(struct problem *p)
{
    add_operand(p, &p->a, p->type, p->n, p->n);
    if (p->family >= FAMILY_CLUSTERED)
        fill_by_formula(p);
    else
        generate_matrix(
            p->a.before,
            (struct matrix_spec){
                p->family, p->family == FAMILY_CONDITIONED ? STRUCTURE_DEFINITE : STRUCTURE_GENERAL,
                p->uplo, p->cond, get_problem_scale(p), get_random_bits(p->seed, 0)});
    set_imaginary_diagonal(p, p->a.before);
    poison_other_triangle(p, p->a.before, false);
}

void add_rectangular_matrix(struct problem *p)
{
    if (p->family < FAMILY_CLUSTERED) {
        add_general_matrix(p, p->m, p->n, get_problem_scale(p));
        return;
    }
    add_operand(p, &p->a, p->type, p->m, p->n);
    fill_by_formula(p);
}

void add_definite_b(struct problem *p)
{
    add_operand(p, &p->b, p->type, p->n, p->n);
    generate_matrix(p->b.before, (struct matrix_spec){FAMILY_RANDOM, STRUCTURE_DEFINITE, p->uplo, 1,
                                                      1 / (2 * sqrt((double)p->n) + 3),
                                                      get_random_bits(p->seed, 1)});
    poison_other_triangle(p, p->b.before, false);
}
