/* Triangular solves, products and inverses, by recursive splitting down to leaf kernels. */
#include "kernels/opencl/operations.h"

/* Whether the first rows (side 'L') or columns ('R') of the result depend on no others. */
static bool is_forward_order(struct triangular T)
{
    return ((T.uplo == 'L') == (T.trans == 'N')) == (T.side == 'L');
}

/* The kernels implement one case: a lower triangle on the left. Strides map the other cases to
   it. */
static void apply_leaf(struct queue *queue, enum entry entry, struct triangular T, struct block C)
{
    const bool right = T.side == 'R';
    struct parameters p = {.rows = T.A.rows,
                           .cols = right ? C.rows : C.cols,
                           .a = make_layout(T.A, (T.trans != 'N') != right),
                           .c = make_layout(C, right),
                           .conjugate = T.trans == 'C',
                           .unit = T.diag == 'U'};
    if (!is_forward_order(T)) {
        const long last = p.rows - 1;
        p.a = (struct layout){p.a.offset + last * (p.a.down + p.a.across), -p.a.down, -p.a.across};
        p.c = (struct layout){p.c.offset + last * p.c.down, -p.c.down, p.c.across};
    }
    launch_kernel(queue, entry,
                  (struct launch){C.type, p, .a = T.A.buffer, .c = C.buffer,
                                  .work_group_count = ceil_div(p.cols, TEAM_COLUMNS)});
}

/* `entry` is ENTRY_SOLVE or ENTRY_MULTIPLY. The `source` half of C updates the `target` half: after
   it is solved, or before it is multiplied. */
static void apply_recursively(struct queue *queue, enum entry entry, struct triangular T,
                              struct block C)
{
    const int leaf = queue->context->device->work_group_size;
    if (T.A.rows <= leaf) {
        apply_leaf(queue, entry, T, C);
        return;
    }
    const struct halves H = split_triangle(T.A, T.uplo, leaf);
    const struct block parts[] = {slice_block(T.side, C, 0, H.n1),
                                  slice_block(T.side, C, H.n1, T.A.rows)};
    struct triangular halves[] = {T, T};
    halves[0].A = H.first;
    halves[1].A = H.second;
    const bool solves = entry == ENTRY_SOLVE;
    const int target = is_forward_order(T), source = 1 - target, first = solves ? source : target;
    const struct scalar sign = solves ? MINUS_ONE : ONE;

    apply_recursively(queue, entry, halves[first], parts[first]);
    if (T.side == 'L')
        gemm(queue, T.trans, 'N', sign, H.off_diagonal, parts[source], ONE, parts[target]);
    else
        gemm(queue, 'N', T.trans, sign, parts[source], H.off_diagonal, ONE, parts[target]);
    apply_recursively(queue, entry, halves[1 - first], parts[1 - first]);
}

void trsm(struct queue *queue, struct triangular T, struct scalar alpha, struct block C)
{
    scale_band(queue, make_full_band(), false, alpha, C);
    if (!scalar_equals(alpha, 0))
        apply_recursively(queue, ENTRY_SOLVE, T, C);
}

void trmm(struct queue *queue, struct triangular T, struct scalar alpha, struct block C)
{
    scale_band(queue, make_full_band(), false, alpha, C);
    if (!scalar_equals(alpha, 0))
        apply_recursively(queue, ENTRY_MULTIPLY, T, C);
}

void trtri(struct queue *queue, char uplo, char diag, struct block C)
{
    if (C.rows <= SCRATCH_ORDER) {
        const struct block X = get_scratch_block(queue, C);
        set_band(queue, make_full_band(), ZERO, ONE, X);
        trsm(queue, (struct triangular){'R', uplo, 'N', diag, C}, ONE, X);
        copy_band(queue, make_triangle_band(uplo, diag), X, C);
        return;
    }
    const struct halves H = split_triangle(C, uplo, SCRATCH_ORDER);
    const char other = uplo == 'L' ? 'R' : 'L', side = uplo == 'L' ? 'L' : 'R';
    trsm(queue, (struct triangular){other, uplo, 'N', diag, H.first}, MINUS_ONE, H.off_diagonal);
    trsm(queue, (struct triangular){side, uplo, 'N', diag, H.second}, ONE, H.off_diagonal);
    trtri(queue, uplo, diag, H.first);
    trtri(queue, uplo, diag, H.second);
}

/* L^H L or U U^H */
void lauum(struct queue *queue, char uplo, struct block C)
{
    if (C.rows <= SCRATCH_ORDER) {
        const struct block X = get_scratch_block(queue, C);
        set_band(queue, make_full_band(), ZERO, ZERO, X);
        copy_band(queue, make_triangle_band(uplo, 'N'), C, X);
        trmm(queue, (struct triangular){uplo == 'L' ? 'L' : 'R', uplo, 'C', 'N', C}, ONE, X);
        add_band(queue, make_triangle_band(uplo, 'N'), true, 'N', X, ZERO, C);
        return;
    }
    const struct halves H = split_triangle(C, uplo, SCRATCH_ORDER);
    lauum(queue, uplo, H.first);
    update_symmetric_rank_k(queue, (struct arguments){.uplo = uplo,
                                                      .transa = uplo == 'L' ? 'C' : 'N',
                                                      .hermitian = true,
                                                      .alpha = ONE,
                                                      .beta = ONE,
                                                      .a = H.off_diagonal,
                                                      .c = H.first});
    trmm(queue, (struct triangular){uplo == 'L' ? 'L' : 'R', uplo, 'C', 'N', H.second}, ONE,
         H.off_diagonal);
    lauum(queue, uplo, H.second);
}

/* T = (I + D N)^-1 D, where D = diag(tau) and N is the strict upper triangle of V^H V. */
void larft(struct queue *queue, struct block tau, struct block C)
{
    launch_kernel(queue, ENTRY_SCALE_ROWS,
                  make_elementwise_launch(make_triangle_band('U', 'U'), tau, C));
    trtri(queue, 'U', 'U', C);
    launch_kernel(queue, ENTRY_SCALE_COLUMNS, make_elementwise_launch(make_full_band(), tau, C));
}
