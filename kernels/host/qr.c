/* The QR panel: Householder's method, in blocks of columns that are each factored by Elmroth and
   Gustavson's recursion, with the rows partitioned among the threads.

   While a block is being factored its R is stored separately, and the matrix holds V with explicit
   ones and zeros, so that every product is a plain GEMM. */
#include "kernels/host/element.h"
#include "kernels/host/library.h"
#include "kernels/host/operations.h"
#include "kernels/host/panel.h"
#include "kernels/host/thread_pool.h"

#include <complex.h>
#include <stdalign.h>
#include <string.h>

enum {
    LEAF_COLUMNS = 8,    /* columns that are factored one by one */
    BLOCK_COLUMNS = 128, /* reflectors that are applied together */
    CHUNK_COLUMNS = 256  /* columns that are updated at a time, which bounds the workspace */
};

struct qr {
    struct panel panel;
    struct block tau;
    int64_t block_start; /* the index of the current block on the panel's diagonal */
    struct block R, T;   /* of the current block, whose Q is I - V T V^H */
    struct block Y, W;   /* workspace; W has Y.cols columns for each partition */
};

static double complex from_scalar(struct scalar x)
{
    return x.re + x.im * I;
}

static struct scalar to_scalar(double complex x)
{
    return (struct scalar){creal(x), cimag(x)};
}

static double complex get_value(struct block A, int64_t i, int64_t j)
{
    return from_scalar(get_element(A, i, j));
}

static void clear_block(struct block A)
{
    for (int64_t j = 0; j < A.cols; j++)
        memset(get_element_address(A, 0, j), 0, (size_t)(A.rows * get_element_size(A.type)));
}

/* Returns the diagonal block of `full`, which is R or T, that corresponds to the columns of A. */
static struct block get_diagonal_block(const struct qr *qr, struct block full, struct block A)
{
    const int64_t start = qr->panel.rows - A.rows - qr->block_start;
    return get_sub_block(full, start, start, A.cols, A.cols);
}

/* One pass over a leaf. It finishes reflector j - 1 and applies it to the later columns, then
   multiplies column j, below its diagonal, with every column. */
struct column_step {
    const struct panel *panel;
    struct block A;
    int64_t j;
    bool applies;
    struct scalar scale;           /* v = scale x */
    union element w[LEAF_COLUMNS]; /* v w(k) is subtracted from column k */
    struct {
        alignas(64) struct scalar by_column[LEAF_COLUMNS];
    } products[MAX_PARTITIONS];
};

static struct block get_partition_block(const struct column_step *s, int64_t top, int64_t partition)
{
    const struct block below = get_sub_block(s->A, top, 0, s->A.rows - top, s->A.cols);
    return get_row_range_block(below, get_partition_rows(s->panel, below, partition));
}

static struct block get_column(struct block A, int64_t j)
{
    return get_sub_block(A, 0, j, A.rows, 1);
}

static void run_partition_step(int64_t partition, void *context)
{
    struct column_step *s = context;
    const struct loops *loops = s->panel->loops;
    if (s->applies) {
        const struct block A = get_partition_block(s, s->j, partition), v = get_column(A, s->j - 1);
        loops->scale(s->scale, v);
        for (int64_t k = s->j; k < A.cols; k++)
            loops->subtract(v, &s->w[k], get_column(A, k));
    }
    if (s->j < s->A.cols) {
        const struct block A = get_partition_block(s, s->j + 1, partition);
        for (int64_t k = 0; k < A.cols; k++)
            s->products[partition].by_column[k] = loops->dot(get_column(A, s->j), get_column(A, k));
    }
}

static void run_step(struct column_step *s, bool applies, double complex products[LEAF_COLUMNS])
{
    s->applies = applies;
    thread_pool_run(s->panel->partition_count, run_partition_step, s);
    for (int64_t k = 0; s->j < s->A.cols && k < s->A.cols; k++) {
        products[k] = 0;
        for (int64_t partition = 0; partition < s->panel->partition_count; partition++)
            products[k] += from_scalar(s->products[partition].by_column[k]);
    }
}

/* Whether the dot products of the unscaled column are safe from overflow and underflow. */
static bool are_products_in_range(const struct column_step *s,
                                  const double complex products[LEAF_COLUMNS])
{
    const double limit = is_single(s->A.type) ? 0x1p70 : 0x1p900;
    bool in_range = isless(cabs(get_value(s->A, s->j, s->j)), sqrt(limit));
    for (int64_t k = 0; k < s->A.cols; k++) {
        const double size = fabs(creal(products[k])) + fabs(cimag(products[k]));
        in_range &= isless(size, limit) && (k < s->j || isgreater(size, 1 / limit));
    }
    return in_range;
}

/* Sets the diagonal entry, tau and s->scale, as larfg would, and converts `products` to the dot
   products of v. If the products are out of range, which is rare, it calls larfg, at the cost of
   two more passes. */
static void make_reflector(struct column_step *s, struct block tau,
                           double complex products[LEAF_COLUMNS])
{
    const struct block A = s->A;
    const int64_t j = s->j;
    if (!are_products_in_range(s, products)) {
        host_library[A.type].larfg(INTEGER(A.rows - j), get_element_address(A, j, j),
                                   get_element_address(A, j + 1, j), INTEGER(1),
                                   get_element_address(tau, 0, 0));
        s->scale = make_real_scalar(1);
        run_step(s, false, products);
        return;
    }
    const double complex alpha = get_value(A, j, j);
    const double square = creal(alpha * conj(alpha)) + creal(products[j]);
    const double beta = -copysign(sqrt(square), creal(alpha));
    put_element(A, j, j, make_real_scalar(beta));
    put_element(tau, 0, 0, to_scalar((beta - alpha) / beta));
    s->scale = divide_scalars(make_real_scalar(1), to_scalar(alpha - beta));
    for (int64_t k = 0; k < A.cols; k++)
        products[k] *= conj(from_scalar(s->scale));
}

static void factor_leaf(const struct qr *qr, struct block A)
{
    const struct block R = get_diagonal_block(qr, qr->R, A), T = get_diagonal_block(qr, qr->T, A);
    struct column_step step;
    step.panel = &qr->panel;
    step.A = A;
    double complex products[LEAF_COLUMNS] = {0};
    for (int64_t j = 0; j < A.cols; j++) {
        const struct block column_tau =
            get_sub_block(qr->tau, qr->panel.rows - A.rows + j, 0, 1, 1);
        step.j = j;
        run_step(&step, j > 0, products);
        make_reflector(&step, column_tau, products);
        const double complex tau = get_value(column_tau, 0, 0);

        /* T(0:j, j) = -tau T(0:j, 0:j) V^H v */
        for (int64_t i = 0; i < j; i++) {
            double complex sum = 0;
            for (int64_t k = i; k < j; k++)
                sum += get_value(T, i, k) * conj(get_value(A, j, k) + products[k]);
            put_element(T, i, j, to_scalar(-tau * sum));
        }
        put_element(T, j, j, to_scalar(tau));

        put_element(R, j, j, get_element(A, j, j));
        put_element(A, j, j, make_real_scalar(1));
        for (int64_t k = j + 1; k < A.cols; k++) {
            const double complex w = tau == 0 ? 0 : conj(tau) * (get_value(A, j, k) + products[k]);
            step.w[k] = to_element(A.type, to_scalar(w));
            put_element(R, j, k, to_scalar(get_value(A, j, k) - w));
            put_element(A, j, k, make_real_scalar(0));
        }
    }
    step.j = A.cols;
    run_step(&step, true, products);
}

struct product_step {
    const struct qr *qr;
    struct block V, C, T;
    int64_t width;
};

static struct block get_partial_sum(const struct product_step *s, int64_t partition)
{
    return get_sub_block(s->qr->W, 0, partition * s->qr->Y.cols, s->V.cols, s->C.cols);
}

static void multiply_partition(int64_t partition, void *context)
{
    const struct product_step *s = context;
    const struct row_range rows = get_partition_rows(&s->qr->panel, s->C, partition);
    clear_block(get_partial_sum(s, partition));
    multiply_serial(&s->qr->panel, 'C', get_row_range_block(s->V, rows),
                    get_row_range_block(s->C, rows), get_partial_sum(s, partition));
}

static void reduce_columns(int64_t item, void *context)
{
    const struct product_step *s = context;
    const struct panel *panel = &s->qr->panel;
    const int64_t first = item * s->width, cols = min64(s->width, s->C.cols - first);
    const struct block sum = get_sub_block(get_partial_sum(s, 0), 0, first, s->V.cols, cols);
    const union element minus = to_element(sum.type, make_real_scalar(-1));
    for (int64_t partition = 1; partition < panel->partition_count; partition++)
        for (int64_t j = 0; j < cols; j++)
            panel->loops->subtract(get_column(get_partial_sum(s, partition), first + j), &minus,
                                   get_column(sum, j));
    if (s->T.cols > 0) {
        const struct block Y = get_sub_block(s->qr->Y, 0, first, sum.rows, cols);
        clear_block(Y);
        multiply_serial(panel, 'C', s->T, sum, Y);
    }
}

/* Returns -V^H C. Unless T is empty, also sets Y = T^H V^H C. */
static struct block project_onto_reflectors(const struct qr *qr, struct block V, struct block C,
                                            struct block T)
{
    struct product_step step = {qr, V, C, T, qr->panel.partition_count > 1 ? LEAF_COLUMNS : C.cols};
    thread_pool_run(qr->panel.partition_count, multiply_partition, &step);
    thread_pool_run(ceil_div(C.cols, step.width), reduce_columns, &step);
    return get_partial_sum(&step, 0);
}

/* C = Q^H C */
static void apply_block_reflector(const struct qr *qr, struct block V, struct block C)
{
    project_onto_reflectors(qr, V, C, get_diagonal_block(qr, qr->T, V));
    panel_update(&qr->panel, V, get_sub_block(qr->Y, 0, 0, V.cols, C.cols), C);
}

static void factor_recursively(const struct qr *qr, struct block A, bool needs_T)
{
    const struct panel *panel = &qr->panel;
    if (A.cols <= LEAF_COLUMNS) {
        factor_leaf(qr, A);
        return;
    }
    if (should_use_strip(panel, A)) {
        const struct block copy = get_strip_block(panel, A);
        panel_copy(panel, A, copy);
        factor_recursively(qr, copy, needs_T);
        panel_copy(panel, copy, A);
        return;
    }
    const int64_t n1 = split_columns(panel, A.cols, LEAF_COLUMNS), n2 = A.cols - n1,
                  below = A.rows - n1;
    const struct block left = get_sub_block(A, 0, 0, A.rows, n1),
                       A12 = get_sub_block(A, 0, n1, n1, n2);
    const struct block A22 = get_sub_block(A, n1, n1, below, n2);

    factor_recursively(qr, left, true);
    apply_block_reflector(qr, left, get_sub_block(A, 0, n1, A.rows, n2));
    copy_block_serial(A12, get_sub_block(get_diagonal_block(qr, qr->R, A), 0, n1, n1, n2));
    clear_block(A12);
    factor_recursively(qr, A22, needs_T);
    if (!needs_T)
        return;

    /* T12 = -T11 (V1^H V2) T22 */
    const struct block T = get_diagonal_block(qr, qr->T, A), Y = get_sub_block(qr->Y, 0, 0, n1, n2);
    const struct block W =
        project_onto_reflectors(qr, get_sub_block(A, n1, 0, below, n1), A22, (struct block){0});
    clear_block(Y);
    multiply_serial(panel, 'N', W, get_sub_block(T, n1, n1, n2, n2), Y);
    multiply_serial(panel, 'N', get_sub_block(T, 0, 0, n1, n1), Y, get_sub_block(T, 0, n1, n1, n2));
}

static bool open_qr(struct qr *qr, struct block A)
{
    const int64_t block = min64(A.cols, BLOCK_COLUMNS), chunk = min64(A.cols, CHUNK_COLUMNS);
    const int64_t ld = get_padded_ld(A.type, block), partition_count = count_row_partitions(A);
    const int64_t cols = 2 * block + (1 + partition_count) * chunk;
    if (!open_panel(&qr->panel, A, A.rows, ld * cols * get_element_size(A.type)))
        return false;
    const struct block workspace = make_block(A.type, qr->panel.workspace, block, cols, ld);
    qr->R = get_sub_block(workspace, 0, 0, block, block);
    qr->T = get_sub_block(workspace, 0, block, block, block);
    qr->Y = get_sub_block(workspace, 0, 2 * block, block, chunk);
    qr->W = get_sub_block(workspace, 0, 2 * block + chunk, block, partition_count * chunk);
    return true;
}

enum status host_geqrf(struct block A, struct block tau)
{
    struct qr qr = {.tau = tau};
    if (!open_qr(&qr, A))
        return STATUS_NO_MEMORY;
    for (int64_t k = 0; k < A.cols; k += BLOCK_COLUMNS) {
        const int64_t n = min64(BLOCK_COLUMNS, A.cols - k), m = A.rows - k;
        const struct block V = get_sub_block(A, k, k, m, n);
        qr.block_start = k;
        clear_block(qr.T);
        factor_recursively(&qr, V, k + n < A.cols);
        for (int64_t j = k + n; j < A.cols; j += CHUNK_COLUMNS)
            apply_block_reflector(&qr, V,
                                  get_sub_block(A, k, j, m, min64(CHUNK_COLUMNS, A.cols - j)));
        host_copy(get_diagonal_block(&qr, qr.R, V), get_sub_block(V, 0, 0, n, n),
                  (struct band){-UNBOUNDED, 0});
    }
    close_panel(&qr.panel);
    return STATUS_OK;
}
