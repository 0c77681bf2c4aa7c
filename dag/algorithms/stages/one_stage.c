/* Reduction of a small, steeply graded matrix by LAPACK's unblocked routines, on the host. */
#include "dag/algorithms/stages/stages.h"

#include "kernels/host/library.h"
#include "kernels/host/operations.h"

enum { MATRIX_OPERAND, TAUS, BAND, DIAGONALS };
enum { WORK_COLUMN = 2 }; /* in `taus`, after the column of each side */

static int reduce_on_host(const struct block *operands, const void *context)
{
    const bool bidiagonal = *(const bool *)context;
    const struct block A = operands[MATRIX_OPERAND], taus = operands[TAUS];
    void *d = get_element_address(operands[DIAGONALS], 0, 0),
         *e = get_element_address(operands[DIAGONALS], 0, 1),
         *right_tau = get_element_address(taus, 0, RIGHT_VECTORS);
    host_set(operands[DIAGONALS], make_full_band(), ZERO, ZERO);
    if (bidiagonal)
        host_library[A.type].gebd2(ROWS(A), COLS(A), MATRIX(A), d, e,
                                   get_element_address(taus, 0, LEFT_VECTORS), right_tau,
                                   get_element_address(taus, 0, WORK_COLUMN), &(int){0});
    else
        host_library[A.type].sytd2("L", ROWS(A), MATRIX(A), d, e, right_tau, &(int){0}, 1);
    host_adjoint(operands[DIAGONALS], operands[BAND]);
    return 0;
}

struct band_form reduce_in_one_stage(struct graph *g, bool bidiagonal, struct view A)
{
    const int64_t n = A.rows;
    const struct view taus = graph_create_host_matrix(g, A.type, n, WORK_COLUMN + 1),
                      diagonals = graph_create_host_matrix(g, get_real_type(A.type), n, 2);
    struct band_form form = {bidiagonal, .bandwidth = 1,
                             .band = graph_create_host_matrix(g, get_real_type(A.type), 2, n)};
    struct task task = make_task(g, "reduce", PRIORITY_HIGH, A);
    task.function = reduce_on_host;
    task.context = &bidiagonal;
    task.context_size = sizeof bidiagonal;
    task_add_operand(&task, A, MODE_UPDATE);
    task_add_operand(&task, taus, MODE_WRITE);
    task_add_operand(&task, form.band, MODE_WRITE);
    task_add_operand(&task, diagonals, MODE_SCRATCH);
    task_submit(&task);

    form.panels[LEFT_VECTORS].V = A;
    form.panels[LEFT_VECTORS].tau = get_submatrix(taus, 0, LEFT_VECTORS, n, 1);
    form.panels[RIGHT_VECTORS].V = get_submatrix(bidiagonal ? adjoint(A) : A, 1, 0, n - 1, n - 1);
    form.panels[RIGHT_VECTORS].tau = get_submatrix(taus, 0, RIGHT_VECTORS, n - 1, 1);
    return form;
}
