#include "testing/routines/inputs.h"

#include "testing/common/program.h"
#include "testing/common/random.h"

#include <math.h>
#include <stdlib.h>

/* Above this flop count OpenBLAS would take too long to compute the factors, so Hyla computes them.
   The residual then covers both calls. */
#define MAX_HOST_FLOPS 2e10

enum { STREAM_ZERO = 4 /* after those of a, b, c and p */, STREAM_SOLUTION, STREAM_NAN };

double get_problem_scale(const struct problem *p)
{
    return get_family_scale(p->family, p->type);
}

int64_t get_first_zero_index(const struct problem *p, int64_t order)
{
    return get_random_index(p->seed, STREAM_ZERO, order);
}

int64_t get_second_zero_index(const struct problem *p, int64_t order)
{
    int64_t first = get_first_zero_index(p, order);
    return first + (order - 1 - first) / 2;
}

static void add_generated_operand(struct problem *p, struct operand *operand, int64_t m, int64_t n,
                                  struct matrix_spec spec)
{
    spec.uplo = p->uplo;
    spec.cond = p->cond;
    spec.stream = get_random_bits(p->seed, operand - p->operands);
    add_operand(p, operand, p->type, m, n);
    generate_matrix(operand->before, spec);
}

void add_random_operand(struct problem *p, struct operand *operand, int64_t m, int64_t n,
                        double scale)
{
    add_generated_operand(p, operand, m, n, (struct matrix_spec){.scale = scale});
}

/* Zeros in a column stay exact through any elimination, as do those in a row. */
static void make_singular(struct problem *p, bool column, bool row)
{
    struct matrix A = p->a.before;
    int64_t order = min_i64(A.m, A.n);
    if (p->family != FAMILY_SINGULAR || order == 0)
        return;
    int64_t zeros[] = {get_first_zero_index(p, order), get_second_zero_index(p, order)};
    for (size_t z = 0; z < LENGTH(zeros); z++) {
        set_element(A, zeros[z], zeros[z], 0);
        for (int64_t i = 0; column && i < A.m; i++)
            set_element(A, i, zeros[z], 0);
        for (int64_t j = 0; row && j < A.n; j++)
            set_element(A, zeros[z], j, 0);
    }
    p->expected_info = (int)zeros[0] + 1;
}

void add_general_matrix(struct problem *p, int64_t m, int64_t n, double scale)
{
    add_generated_operand(p, &p->a, m, n,
                          (struct matrix_spec){.family = p->family, .scale = scale});
    bool by_rows = p->routine == &GELS && m < n;
    make_singular(p, !by_rows, by_rows);
}

void poison_other_triangle(const struct problem *p, struct matrix A, bool with_diagonal)
{
    poison_matrix(p, A, p->uplo == 'L' ? 'U' : 'L', with_diagonal);
}

void set_imaginary_diagonal(const struct problem *p, struct matrix A)
{
    for (int64_t i = 0; i < A.n; i++)
        set_element(A, i, i,
                    creal(get_element(A, i, i)) + I * (p->guarded ? get_problem_scale(p) : 0));
}

void add_definite_matrix(struct problem *p)
{
    struct matrix_spec spec = {p->family, STRUCTURE_DEFINITE, .scale = get_problem_scale(p)};
    add_generated_operand(p, &p->a, p->n, p->n, spec);
    if (p->routine != &POTRI)
        make_singular(p, true, true);
    poison_other_triangle(p, p->a.before, false);
}

void add_triangular_matrix(struct problem *p, int64_t order)
{
    bool unit = p->diag == 'U';
    struct matrix_spec spec = {p->family, unit ? STRUCTURE_UNIT_TRIANGULAR : STRUCTURE_TRIANGULAR,
                               .scale = unit ? 1 : get_problem_scale(p)};
    add_generated_operand(p, &p->a, order, order, spec);
    if (!unit)
        make_singular(p, false, false);
    poison_other_triangle(p, p->a.before, unit);
}

bool insert_nan(struct problem *p, char uplo, bool with_diagonal)
{
    const struct matrix A = p->a.before;
    if (p->family != FAMILY_NAN || A.m == 0 || A.n <= !with_diagonal)
        return false;
    const int64_t j =
        get_first_zero_index(p, A.n - !with_diagonal) + (uplo == 'U' && !with_diagonal);
    const struct row_range rows = get_triangle_rows(uplo, with_diagonal, A.m, j);
    set_element(A, rows.first + get_random_index(p->seed, STREAM_NAN, rows.end - rows.first), j,
                NAN);
    return true;
}

void add_real_result(struct problem *p)
{
    add_operand(p, &p->c, get_real_type_code(p->type), 1, 1);
    set_element(p->c.before, 0, 0, -1);
    p->c.written = 'G';
    p->c.overwritten = true;
}

/* Computing B from a solution of moderate norm is the stricter test when A is ill-conditioned, but
   costs O(n^3). */
void add_right_hand_sides(struct problem *p, char side, struct view A, int64_t count)
{
    int64_t order = count_view_rows(A);
    bool left = side == 'L';
    add_random_operand(p, &p->b, left ? order : count, left ? count : order, get_problem_scale(p));
    p->b.written = p->expected_info ? 0 : 'G';
    if (!p->exact || p->expected_info)
        return;

    struct matrix X = allocate_scratch(order, count);
    X.type = p->type;
    double scale = A.diag == 'U' ? get_problem_scale(p) : 1;
    generate_matrix(X, (struct matrix_spec){.scale = scale,
                                            .stream = get_random_bits(p->seed, STREAM_SOLUTION)});
    struct matrix B = apply_view(left ? A : op('T', A), make_dense(make_view(X)));
    convert_matrix(left ? B : make_dense(op('T', make_view(B))), p->b.before);
}

void factor_input(struct problem *p, const struct routine *factor)
{
    save_original_matrix(p);
    struct problem factoring = *p;
    factoring.routine = factor;
    factoring.m = p->a.before.m;
    factoring.n = p->a.before.n;
    factoring.a.data = p->a.before.a;
    factoring.p.data = p->p.before.a;
    bool use_openblas = problem_count_flops(&factoring) < MAX_HOST_FLOPS;
    int info = use_openblas ? factor->call_openblas(&factoring) : factor->call_hyla(&factoring);
    if (info != p->expected_info)
        exit_with_error(EXIT_FAILURE, "the %s that makes the input of %s gave info %d",
                        factor->name, p->routine->name, info);
}

void *get_lapack_workspace(int64_t count)
{
    static void *memory;
    static int64_t capacity;
    if (count > capacity) {
        free(memory);
        memory = allocate_or_exit(count, sizeof(double complex));
        capacity = count;
    }
    return memory;
}

int64_t get_lapack_lwork(int64_t length)
{
    const int64_t widest_block = 64;
    return (widest_block + 2) * (length + widest_block);
}

void add_matrix_and_tau(struct problem *p, int64_t m, int64_t n)
{
    add_general_matrix(p, m, n, get_problem_scale(p));
    p->expected_info = 0;
    add_operand(p, &p->p, p->type, min_i64(m, n), 1);
    poison_matrix(p, p->p.before, 'G', true);
}

void add_output_operand(struct problem *p, struct operand *x, char type, int64_t m, int64_t n)
{
    add_operand(p, x, type, m, n);
    poison_matrix(p, x->before, 'G', true);
    x->written = 'G';
    x->overwritten = true;
}
