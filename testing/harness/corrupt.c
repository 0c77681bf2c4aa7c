/* Fault injection, to verify that the checks detect incorrect results. */
#include "testing/harness/harness.h"

#include "testing/common/program.h"
#include "testing/common/random.h"
#include "testing/common/view.h"
#include "testing/routines/routine.h"

#include <math.h>
#include <string.h>

/* Flips a bit in the opposite triangle if there is one, or else in the padding or past the end. */
static void corrupt_outside_output(const struct operand *operand, int64_t j)
{
    struct matrix A = operand->after;
    bool lower = operand->written == 'L' && j > 0, upper = operand->written == 'U' && j + 1 < A.m;
    unsigned char *byte = lower               ? locate_element(A, 0, j)
                          : upper             ? locate_element(A, A.m - 1, j)
                          : A.n && A.ld > A.m ? locate_element(A, A.m, j)
                                              : locate_element(A, 0, A.n);
    *byte ^= 1;
}

void corrupt_result(struct problem *p, const char *mode)
{
    const struct operand *operand = p->c.written ? &p->c : p->b.written ? &p->b : &p->a;
    if (routine_has_axis(p->routine, AXIS_JOB) && !p->c.written && !p->b.overwritten)
        operand = p->a.written ? &p->a : &p->p;
    struct matrix A = operand->after;
    if (p->routine == &GELS || p->routine == &GELSD || p->routine == &GELSS)
        A.m = p->trans == 'N' ? p->n : p->m;
    if (p->range == 'V' && operand == &p->p)
        A.m = *(const int *)p->q.after.a;
    else if (p->range == 'V')
        A.n = *(const int *)p->q.after.a;
    uint64_t stream = get_random_bits(p->seed, p->n);
    int64_t j = get_random_index(stream, 0, max_i64(A.n, 1));
    if (strcmp(mode, "outside") == 0) {
        corrupt_outside_output(operand, j);
        return;
    }

    if (!operand->written || A.n == 0)
        return;
    if (operand->unit_diagonal)
        j = operand->written == 'L' ? 0 : A.n - 1;
    struct row_range rows = get_triangle_rows(operand->written, !operand->unit_diagonal, A.m, j);
    if (rows.first == rows.end)
        return;
    int64_t i = rows.first + get_random_index(stream, 1, rows.end - rows.first);
    double scale = norm(triangle(A, operand->written, operand->unit_diagonal ? 'U' : 'N'));
    double error = strcmp(mode, "nan") == 0 ? NAN : 0x1p20 * get_epsilon(p->type) * scale;
    /* The error is subtracted, since a larger rcond could match another column, at which an
       estimator may stop. */
    set_element(A, i, j, get_element(A, i, j) - error);
}
