/* The determinant from LU factors. Only their diagonal blocks are transferred to the host. */
#include "dag/algorithms/algorithms.h"

#include "kernels/host/element.h"

/* The order of the diagonal blocks, which are copied to adjacent columns of a temporary. */
enum { BLOCK_ORDER = 64 };

enum { BLOCKS, PIVOTS, RESULT };

static int multiply_diagonal(const struct block *operands, const void *context)
{
    (void)context;
    const int *pivots = get_element_address(operands[PIVOTS], 0, 0);
    struct scalar sign = ONE;
    double logarithm = 0;
    for (int64_t i = 0; i < operands[PIVOTS].rows; i++) {
        const struct scalar u = get_element(operands[BLOCKS], i % BLOCK_ORDER, i);
        const double modulus = hypot(u.re, u.im), divisor = pivots[i] == i + 1 ? modulus : -modulus;
        const struct scalar unit =
            modulus == 0 ? ZERO
            : is_complex(operands[BLOCKS].type)
                ? (struct scalar){u.re / divisor, u.im / divisor}
                : make_real_scalar((u.re < 0) == (pivots[i] == i + 1) ? -1 : 1);
        sign = (struct scalar){sign.re * unit.re - sign.im * unit.im,
                               sign.re * unit.im + sign.im * unit.re};
        logarithm += log(modulus);
    }
    double *result = get_element_address(operands[RESULT], 0, 0);
    result[0] = logarithm;
    result[1] = sign.re;
    result[2] = sign.im;
    return 0;
}

void dag_compute_determinant(struct graph *g, struct view LU, struct view P, struct view result)
{
    const struct view blocks = graph_create_temporary(g, LU, BLOCK_ORDER, LU.cols);
    for (int64_t i = 0; i < LU.cols; i += BLOCK_ORDER) {
        const int64_t order = min64(BLOCK_ORDER, LU.cols - i);
        struct task task =
            make_task(g, "copy", PRIORITY_LIGHT, get_submatrix(blocks, 0, i, order, order));
        task_copy(&task, get_submatrix(LU, i, i, order, order), task.target);
        task_submit(&task);
    }
    struct task task = make_task(g, "determinant", PRIORITY_LIGHT, result);
    task.placement = PLACE_CPU;
    task.function = multiply_diagonal;
    task_add_operand(&task, blocks, MODE_READ);
    task_add_operand(&task, P, MODE_READ);
    task_add_operand(&task, result, MODE_WRITE);
    task_submit(&task);
}
