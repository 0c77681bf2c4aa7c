/* The kernels of divide and conquer, which are checked together. */
#include "kernels/secular/tree.h"
#include "testing/kernels/fixture.h"

#include <math.h>
#include <stdlib.h>

enum matrix_family {
    RANDOM,
    TOEPLITZ,
    WILKINSON,
    GLUED,
    GRADED,
    NEAR_IDENTITY,
    SPLIT,
    MATRIX_FAMILY_COUNT
};

static void set_row(struct block T, int64_t i, enum matrix_family family)
{
    const double position = (double)i, n = (double)T.cols, eps = get_unit_roundoff(T.type);
    const double x = creal(next_random_value(T.type)), y = creal(next_random_value(T.type));
    const double grade = pow(eps, 2 * position / n);
    const double entries[MATRIX_FAMILY_COUNT][2] = {
        [RANDOM] = {x, y},
        [TOEPLITZ] = {2, -1},
        [WILKINSON] = {fabs(position - (n - 1) / 2), 1},
        [GLUED] = {fabs((double)(i % 11) - 5), i % 11 == 10 ? 100 * eps : 1},
        [GRADED] = {x * grade, y * grade},
        [NEAR_IDENTITY] = {1 + 20 * eps * x, 20 * eps * y},
        [SPLIT] = {(double)(i % 2), i % 3 ? 0 : y}};
    set_entry(T, 0, i, entries[family][0]);
    if (i + 1 < T.cols)
        set_entry(T, 1, i, entries[family][1]);
}

static struct block compute_tree(struct block T)
{
    const struct block tree = create_block(TYPE_D, T.cols, count_tree_columns(T.cols, false));
    run_test_kernel(KERNEL_STEDC, (struct arguments){.a = T, .c = tree});
    return tree;
}

static struct block get_level_fields(struct block tree, struct node node, int level, int first,
                                     int count)
{
    return get_sub_block(tree, node.start, TREE_SCRATCH + level * LEVEL_FIELDS + first, node.size,
                         count);
}

/* Nodes of up to `leaf` rows are formed by one kernel, in two parts. */
static struct block compute_vectors(enum type type, struct block tree, struct node node, int level,
                                    int64_t leaf)
{
    const int64_t n = node.size;
    const struct block Z = create_block(type, n, n);
    fill_constant(Z, make_full_band(), n == 1);
    for (int second = 0; second < 2 && n > 1; second++) {
        const struct node half = get_child_node(node, second);
        const int64_t top = half.start - node.start;
        if (n <= leaf) {
            run_test_kernel(KERNEL_LEAF_VECTORS,
                            (struct arguments){
                                .a = get_level_fields(tree, node, level, 0, count_level_columns(n)),
                                .c = get_sub_block(Z, 0, top, n, half.size),
                                .first = top});
            continue;
        }
        const struct block Q = compute_vectors(type, tree, half, level + 1, leaf);
        const struct block U = create_block(type, half.size, n);
        run_test_kernel(
            KERNEL_MERGE_VECTORS,
            (struct arguments){.a = get_level_fields(tree, half, level, 0, ROW_FIELDS),
                               .b = get_level_fields(tree, node, level, ROW_FIELDS, PAIR_FIELDS),
                               .c = U});
        run_test_kernel(KERNEL_GEMM,
                        (struct arguments){.transa = 'N',
                                           .transb = 'N',
                                           .alpha = {1, 0},
                                           .a = Q,
                                           .b = U,
                                           .c = get_sub_block(Z, top, 0, half.size, n)});
    }
    return Z;
}

/* T Z x = Z W x and Z^T Z x = x for a random x, and the values ascend. */
static void check_vectors(enum type type, int64_t n, int64_t leaf, enum matrix_family family)
{
    begin_case(type, "order %ld, leaves of %ld, family %d", (long)n, (long)leaf, family);
    const struct block T = create_block(type, 2, n);
    for (int64_t i = 0; i < n; i++)
        set_row(T, i, family);
    const struct block tree = compute_tree(T),
                       Z = compute_vectors(type, tree, (struct node){0, n}, 0, leaf);
    const double norm = fmax(cabs(get_entry(tree, 0, 0)), cabs(get_entry(tree, n - 1, 0)));
    const double bound = 10 * sqrt((double)n) * get_unit_roundoff(type);

    dcomplex *x = calloc_or_exit(3 * n, sizeof *x), *Zx = x + n, *ZWx = Zx + n;
    for (int64_t i = 0; i < n; i++)
        x[i] = next_random_value(type), Zx[i] = ZWx[i] = 0;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            Zx[i] += get_entry(Z, i, j) * x[j],
                ZWx[i] += get_entry(Z, i, j) * get_entry(tree, j, 0) * x[j];
    long residuals = 0, products = 0, descents = 0;
    for (int64_t i = 0; i < n; i++) {
        dcomplex orthogonality_error = -x[i], row = get_entry(T, 0, i) * Zx[i] - ZWx[i];
        row += (i > 0 ? get_entry(T, 1, i - 1) * Zx[i - 1] : 0) +
               (i + 1 < n ? get_entry(T, 1, i) * Zx[i + 1] : 0);
        for (int64_t k = 0; k < n; k++)
            orthogonality_error += get_entry(Z, k, i) * Zx[k];
        residuals += !(cabs(row) <= bound * norm);
        products += !(cabs(orthogonality_error) <= bound);
        descents += i > 0 && !(creal(get_entry(tree, i - 1, 0)) <= creal(get_entry(tree, i, 0)));
    }
    expect_true(residuals + products + descents == 0,
                "%ld residuals, %ld products and %ld values are wrong", residuals, products,
                descents);
    free(x);
}

/* The eigenvalues of s T(2, -1) are s (2 - 2 cos(k pi / (n + 1))). */
static void check_values(enum type type, int64_t n, double scale)
{
    begin_case(type, "order %ld, scale %g", (long)n, scale);
    const struct block T = create_block(type, 2, n);
    fill_constant(get_sub_block(T, 0, 0, 1, n), make_full_band(), 2 * scale);
    fill_constant(get_sub_block(T, 1, 0, 1, n - 1), make_full_band(), -scale);
    const struct block tree = compute_tree(T);
    long mismatches = 0;
    for (int64_t k = 0; k < n; k++) {
        const double value = 2 - 2 * cos(M_PI * (double)(k + 1) / (double)(n + 1));
        mismatches +=
            isfinite(scale)
                ? !(cabs(get_entry(tree, k, 0) / scale - value) <= 40 * get_unit_roundoff(TYPE_D))
                : !isnan(creal(get_entry(tree, k, 0)));
    }
    expect_true(mismatches == 0, "%ld values are wrong", mismatches);
}

/* Checks that B V x = U S x and U^T U x = V^T V x = x for a random x, and that the singular values
   descend. In the tree, the levels of the left vectors follow those of the right vectors. */
static void check_triplets(enum type type, int64_t n, enum matrix_family family)
{
    begin_case(type, "order %ld, family %d", (long)n, family);
    const struct block B = create_block(type, 2, n),
                       tree = create_block(TYPE_D, n + 1, count_tree_columns(n + 1, true));
    for (int64_t i = 0; i < n; i++)
        set_row(B, i, family);
    run_test_kernel(KERNEL_BDSDC, (struct arguments){.a = B, .c = tree});
    const struct block second =
        get_sub_block(tree, 0, count_level_columns(n + 1), n + 1, count_tree_columns(n + 1, false));
    const struct block V = compute_vectors(type, tree, (struct node){0, n + 1}, 0, n / 3),
                       U = compute_vectors(type, second, (struct node){0, n + 1}, 0, n / 3);
    dcomplex *x = calloc_or_exit(4 * n, sizeof *x), *Vx = x + n, *Ux = Vx + n, *USx = Ux + n;
    for (int64_t i = 0; i < n; i++)
        x[i] = next_random_value(type), Vx[i] = Ux[i] = USx[i] = 0;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            Vx[i] += get_entry(V, i, j) * x[j], Ux[i] += get_entry(U, i, j) * x[j],
                USx[i] += get_entry(U, i, j) * get_entry(tree, j, 0) * x[j];
    const double bound = 10 * sqrt((double)n) * get_unit_roundoff(type);
    long residuals = 0, products = 0, ascents = 0;
    for (int64_t i = 0; i < n; i++) {
        dcomplex right = -x[i], left = -x[i];
        for (int64_t k = 0; k < n; k++)
            right += get_entry(V, k, i) * Vx[k], left += get_entry(U, k, i) * Ux[k];
        const dcomplex row =
            get_entry(B, 0, i) * Vx[i] + (i + 1 < n ? get_entry(B, 1, i) * Vx[i + 1] : 0) - USx[i];
        residuals += !(cabs(row) <= bound * cabs(get_entry(tree, 0, 0)));
        products += !(cabs(right) <= bound && cabs(left) <= bound);
        ascents +=
            !(creal(get_entry(tree, i, 0)) >= (i + 1 < n ? creal(get_entry(tree, i + 1, 0)) : 0));
    }
    expect_true(residuals + products + ascents == 0,
                "%ld residuals, %ld products and %ld values are wrong", residuals, products,
                ascents);
    free(x);
}

void test_bdsdc(enum kernel kernel, enum type type)
{
    (void)kernel;
    static const int64_t orders[] = {1, 2, 3, 6, 33, 100};
    for (enum matrix_family family = RANDOM; family < MATRIX_FAMILY_COUNT; family++)
        for (int s = 0; s < COUNT(orders) - (type != TYPE_D); s++)
            check_triplets(type, orders[s], family);
}

void test_secular(enum kernel kernel, enum type type)
{
    if (kernel == KERNEL_STEDC) {
        const double small = is_single(type) ? 0x1p-120 : 0x1p-1000;
        const double scales[] = {1, 0x1p-53, small, 1 / small, INFINITY, NAN};
        for (int s = 0; s < COUNT(scales); s++)
            check_values(type, s == 0 ? 300 : 37, scales[s]);
        return;
    }
    static const int64_t orders[] = {1, 2, 3, 5, 33, MAX_TREE_LEAF_SIZE};
    for (enum matrix_family family = RANDOM; family < MATRIX_FAMILY_COUNT; family++) {
        for (int s = 0; s < COUNT(orders) - (type != TYPE_D); s++)
            check_vectors(type, orders[s],
                          kernel == KERNEL_LEAF_VECTORS ? MAX_TREE_LEAF_SIZE : orders[s] / 4,
                          family);
        if (has_large_cases && kernel == KERNEL_MERGE_VECTORS && type == TYPE_D)
            check_vectors(type, 1500, MAX_TREE_LEAF_SIZE, family);
    }
}
