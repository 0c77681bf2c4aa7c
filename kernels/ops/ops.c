#include "kernels/ops/ops.h"

#include "kernels/bunch_kaufman.h"
#include "kernels/host/blas.h"
#include "kernels/host/chase.h"
#include "kernels/ops/contract.h"
#include "kernels/secular/tree.h"

static enum status run_copy(const struct arguments *args)
{
    host_copy(args->a, args->c, args->band);
    return STATUS_OK;
}

static enum status run_adjoint(const struct arguments *args)
{
    struct block by_rows = args->a;
    by_rows.ld = 1;
    if (args->transa == 'T')
        host_convert(by_rows, args->a.ld, args->c);
    else
        host_adjoint(args->a, args->c);
    return STATUS_OK;
}

static enum status run_set(const struct arguments *args)
{
    host_set(args->c, args->band, args->alpha, args->beta);
    return STATUS_OK;
}

static enum status run_scale(const struct arguments *args)
{
    host_scale(args->c, args->band, args->alpha, args->hermitian);
    return STATUS_OK;
}

static enum status run_swap(const struct arguments *args)
{
    host_swap(args->side, args->backward, args->a, args->first, args->c);
    return STATUS_OK;
}

static enum status gemm(const struct arguments *args)
{
    host_gemm(args->transa, args->transb, args->alpha, args->a, args->b, args->beta, args->c);
    return STATUS_OK;
}

static enum status trsm(const struct arguments *args)
{
    host_trsm((struct triangle){args->side, args->uplo, args->transa, args->diag, args->a},
              args->alpha, args->c);
    return STATUS_OK;
}

static enum status trmm(const struct arguments *args)
{
    host_trmm((struct triangle){args->side, args->uplo, args->transa, args->diag, args->a},
              args->alpha, args->c);
    return STATUS_OK;
}

static enum status syrk(const struct arguments *args)
{
    blas_syrk(args->hermitian, args->uplo, args->transa, args->alpha, args->a, args->beta, args->c);
    return STATUS_OK;
}

static enum status syr2k(const struct arguments *args)
{
    blas_syr2k(args->hermitian, args->uplo, args->transa, args->alpha, args->a, args->b, args->beta,
               args->c);
    return STATUS_OK;
}

static enum status symm(const struct arguments *args)
{
    host_symm(args->hermitian, args->side, args->uplo, args->alpha, args->a, args->b, args->beta,
              args->c);
    return STATUS_OK;
}

static enum status run_norms(const struct arguments *args)
{
    host_compute_norms(args->norm, args->transa, args->hermitian, args->a, args->band, args->b,
                       args->c);
    return STATUS_OK;
}

static enum status lag2s(const struct arguments *args)
{
    host_lag2s(args->a, args->b, args->first, args->c, args->band);
    return STATUS_OK;
}

static enum status getrf(const struct arguments *args)
{
    return host_getrf(args->c, args->b, args->first, &args->result->info);
}

static enum status potrf(const struct arguments *args)
{
    args->result->info = host_potrf(args->uplo, args->c);
    return STATUS_OK;
}

static enum status geqrf(const struct arguments *args)
{
    return host_geqrf(args->c, args->b);
}

static enum status larft(const struct arguments *args)
{
    host_larft(args->a, args->c);
    return STATUS_OK;
}

static enum status trtri(const struct arguments *args)
{
    host_library[args->c.type].trtri(&args->uplo, &args->diag, ROWS(args->c), MATRIX(args->c),
                                     &(int){0}, 1, 1);
    return STATUS_OK;
}

static enum status lauum(const struct arguments *args)
{
    host_lauum(args->uplo, args->c);
    return STATUS_OK;
}

static enum status find_zero(const struct arguments *args)
{
    args->result->info = host_find_zero(args->a);
    return STATUS_OK;
}

static enum status check_pivots(const struct arguments *args)
{
    args->result->info = host_check_pivots(args->a, args->c);
    return STATUS_OK;
}

static enum status run_gather(const struct arguments *args)
{
    host_gather(args->side, false, args->a, args->b, args->c);
    return STATUS_OK;
}

static enum status run_scatter(const struct arguments *args)
{
    host_gather(args->side, true, args->c, args->b, args->a);
    return STATUS_OK;
}

static enum status run_add(const struct arguments *args)
{
    host_add(args->a, args->c);
    return STATUS_OK;
}

static enum status sb2st(const struct arguments *args)
{
    return host_chase_bulges(false, args->first, args->c, args->b);
}

static enum status gb2bd(const struct arguments *args)
{
    return host_chase_bulges(true, args->first, args->c, args->b);
}

static enum status run_apply_q2(const struct arguments *args)
{
    host_apply_q2(args->a, args->c);
    return STATUS_OK;
}

static enum status run_divide_and_conquer(const struct arguments *args)
{
    host_divide_and_conquer(args->a, args->c);
    return STATUS_OK;
}

static enum status run_leaf_vectors(const struct arguments *args)
{
    host_leaf_vectors(args->a, args->first, args->c);
    return STATUS_OK;
}

static enum status run_merge_vectors(const struct arguments *args)
{
    host_merge_vectors(args->a, args->b, args->c);
    return STATUS_OK;
}

static enum status lasyf(const struct arguments *args)
{
    host_lasyf(args->hermitian, args->uplo, args->c, args->a, args->first, args->b);
    return STATUS_OK;
}

/* `side_count` is the number of sides from which reflectors are applied: 1 or 2. */
static bool has_valid_chase_sizes(const struct arguments *args, int64_t side_count)
{
    return args->c.rows % (side_count + 1) == 0 &&
           args->c.rows / (side_count + 1) <= MAX_BANDWIDTH && args->first > 0 &&
           args->first < args->c.cols &&
           (!args->b.buffer || args->b.cols == side_count * args->first);
}

static bool has_valid_sb2st_sizes(const struct arguments *args)
{
    return has_valid_chase_sizes(args, 1);
}

static bool has_valid_gb2bd_sizes(const struct arguments *args)
{
    return has_valid_chase_sizes(args, 2);
}

static bool has_valid_apply_q2_sizes(const struct arguments *args)
{
    return args->a.cols < args->a.rows;
}

static bool has_valid_stedc_sizes(const struct arguments *args)
{
    return args->c.cols == count_tree_columns(args->c.rows, false);
}

static bool has_valid_bdsdc_sizes(const struct arguments *args)
{
    return args->c.rows == args->a.cols + 1 &&
           args->c.cols == count_tree_columns(args->c.rows, true);
}

static bool has_valid_leaf_sizes(const struct arguments *args)
{
    return args->a.rows <= MAX_TREE_LEAF_SIZE &&
           args->a.cols == count_level_columns(args->a.rows) && args->c.rows <= args->a.rows &&
           args->first >= 0 && args->first + args->c.cols <= args->a.rows;
}

static bool has_valid_lasyf_sizes(const struct arguments *args)
{
    const int64_t width = make_indefinite_panel(args->b).width;
    return width > 0 && width <= MAX_INDEFINITE_PANEL_WIDTH &&
           args->b.cols == count_lasyf_columns(width) &&
           args->a.rows == min64(width + 1, args->c.rows);
}

/* The rate fractions and step counts were measured on an H200. */
static struct kernel_cost estimate_sb2st_cost(const struct arguments *args)
{
    const double sweeps = (double)args->first, length = (double)args->c.cols - sweeps / 2;
    return (struct kernel_cost){6 * (double)args->c.rows * length * sweeps, 0.1, 0.8 * sweeps};
}

static struct kernel_cost estimate_gb2bd_cost(const struct arguments *args)
{
    struct kernel_cost cost = estimate_sb2st_cost(args);
    cost.serial_steps *= 1.5;
    return cost;
}

static struct kernel_cost estimate_lasyf_cost(const struct arguments *args)
{
    const double width = (double)args->a.rows;
    return (struct kernel_cost){1.5 * (double)args->c.rows * width * width, 0.01, 1.5 * width};
}

static struct kernel_cost estimate_apply_q2_cost(const struct arguments *args)
{
    const double sweeps = (double)args->a.cols, length = (double)args->a.rows - sweeps / 2;
    return (struct kernel_cost){4 * length * sweeps * (double)args->c.cols, 0.5,
                                (length + sweeps) / 64};
}

static struct kernel_cost estimate_stedc_cost(const struct arguments *args)
{
    const double n = (double)args->c.rows;
    return (struct kernel_cost){100 * n * n, 0.03, 5 * count_tree_levels(args->c.rows) + n / 32};
}

static struct kernel_cost estimate_leaf_vectors_cost(const struct arguments *args)
{
    return (struct kernel_cost){8 * (double)(args->c.rows * args->c.rows * args->c.cols), 0.03, 3};
}

static struct kernel_cost estimate_merge_vectors_cost(const struct arguments *args)
{
    return (struct kernel_cost){8 * (double)args->c.rows * (double)args->c.cols, 0.03, 0};
}

static bool has_valid_list_sizes(const struct arguments *args, struct block full,
                                 struct block packed)
{
    return args->b.rows == packed.rows + packed.cols ||
           (args->side == 'L' ? args->b.rows == packed.rows && full.cols == packed.cols
                              : args->b.rows == packed.cols && full.rows == packed.rows);
}

static bool has_valid_gather_sizes(const struct arguments *args)
{
    return has_valid_list_sizes(args, args->a, args->c);
}

static bool has_valid_scatter_sizes(const struct arguments *args)
{
    return has_valid_list_sizes(args, args->c, args->a);
}

static bool has_valid_swap_sizes(const struct arguments *args)
{
    return args->a.rows <= (args->side == 'L' ? args->c.rows : args->c.cols);
}

static bool has_valid_lag2s_sizes(const struct arguments *args)
{
    return !is_single(args->a.type) && args->first >= 0 &&
           args->b.rows >= max64(args->c.rows, args->first + args->c.cols);
}

static bool is_tall_panel(const struct arguments *args)
{
    return args->c.rows >= args->c.cols;
}

/* Fields that a descriptor omits are 0. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
static const struct kernel_descriptor descriptors[KERNEL_COUNT] = {
    [KERNEL_UPLOAD] = {"upload", run_copy, FAMILY_NONE, .a = {MODE_READ, "mn", ELEMENTS_BAND},
                       .c = {MODE_WRITE, "mn", ELEMENTS_BAND}, .accepts_integers = true},
    [KERNEL_DOWNLOAD] = {"download", run_copy, FAMILY_NONE, .a = {MODE_READ, "mn", ELEMENTS_BAND},
                         .c = {MODE_WRITE, "mn", ELEMENTS_BAND}, .accepts_integers = true},
    [KERNEL_COPY] = {"copy", run_copy, FAMILY_NONE, .a = {MODE_READ, "mn", ELEMENTS_BAND},
                     .c = {MODE_WRITE, "mn", ELEMENTS_BAND}, .accepts_integers = true},
    [KERNEL_ADJOINT] = {"adjoint", run_adjoint, FAMILY_NONE, .a = {MODE_READ, "nm"},
                        .c = {MODE_WRITE, "mn"}},
    [KERNEL_SET] = {"set", run_set, FAMILY_NONE, .c = {MODE_WRITE, "mn", ELEMENTS_BAND}},
    [KERNEL_SCALE] = {"scale", run_scale, FAMILY_NONE, .c = {MODE_UPDATE, "mn", ELEMENTS_BAND}},
    [KERNEL_SWAP] = {"swap", run_swap, FAMILY_SWAP,
                     .a = {MODE_READ, "k1", .type_rule = TYPE_RULE_INT}, .c = {MODE_UPDATE, "mn"},
                     .option_mask = OPTION_SIDE, .has_valid_sizes = has_valid_swap_sizes,
                     .accepts_integers = true, .is_reversible = true, .merge_rule = MERGE_SAME_A},
    [KERNEL_GEMM] = {"gemm", gemm, FAMILY_GEMM, .a = {MODE_READ, "mk"}, .b = {MODE_READ, "kn"},
                     .c = {MODE_UPDATE, "mn"}, .option_mask = OPTION_TRANSA | OPTION_TRANSB,
                     .flops = 2, .transposition = TRANSPOSE_AND_EXCHANGE,
                     .merge_rule = MERGE_SAME_A_ADJACENT_B},
    [KERNEL_TRSM] = {"trsm", trsm, FAMILY_TRSM, .a = {MODE_READ, "oo", ELEMENTS_TRIANGLE},
                     .c = {MODE_UPDATE, "mn"},
                     .option_mask = OPTION_SIDE | OPTION_UPLO | OPTION_TRANSA | OPTION_DIAG,
                     .flops = 1, .merge_rule = MERGE_SAME_A},
    [KERNEL_TRMM] = {"trmm", trmm, FAMILY_TRSM, .a = {MODE_READ, "oo", ELEMENTS_TRIANGLE},
                     .c = {MODE_UPDATE, "mn"},
                     .option_mask = OPTION_SIDE | OPTION_UPLO | OPTION_TRANSA | OPTION_DIAG,
                     .flops = 1, .merge_rule = MERGE_SAME_A},
    [KERNEL_SYRK] = {"syrk", syrk, FAMILY_SYRK, .a = {MODE_READ, "nk"},
                     .c = {MODE_UPDATE, "nn", ELEMENTS_TRIANGLE},
                     .option_mask = OPTION_UPLO | OPTION_TRANSA, .flops = 2,
                     .transposition = TRANSPOSE_NEITHER, .merge_rule = MERGE_TRAPEZOIDS},
    [KERNEL_SYR2K] = {"syr2k", syr2k, FAMILY_SYRK, .a = {MODE_READ, "nk"}, .b = {MODE_READ, "nk"},
                      .c = {MODE_UPDATE, "nn", ELEMENTS_TRIANGLE},
                      .option_mask = OPTION_UPLO | OPTION_TRANSA, .flops = 4,
                      .transposition = TRANSPOSE_NEITHER},
    [KERNEL_SYMM] = {"symm", symm, FAMILY_GEMM, .a = {MODE_READ, "oo", ELEMENTS_TRIANGLE},
                     .b = {MODE_READ, "mn"}, .c = {MODE_UPDATE, "mn"},
                     .option_mask = OPTION_SIDE | OPTION_UPLO, .flops = 2},
    [KERNEL_NORMS] = {"norms", run_norms, FAMILY_NONE, .a = {MODE_READ, "mk", ELEMENTS_BAND},
                      .b = {MODE_READ, "k1", .type_rule = TYPE_RULE_DOUBLE, .optional = true},
                      .c = {MODE_UPDATE, "m1", .type_rule = TYPE_RULE_REAL},
                      .option_mask = OPTION_TRANSA | OPTION_NORM},
    [KERNEL_LAG2S] = {"lag2s", lag2s, FAMILY_NONE, .a = {MODE_READ, "mn", ELEMENTS_BAND},
                      .b = {MODE_READ, "k2", .type_rule = TYPE_RULE_DOUBLE},
                      .c = {MODE_WRITE, "mn", ELEMENTS_BAND, TYPE_RULE_SINGLE},
                      .has_valid_sizes = has_valid_lag2s_sizes},
    [KERNEL_GETRF] = {"getrf", getrf, FAMILY_GETRF,
                      .b = {MODE_WRITE, "n1", .type_rule = TYPE_RULE_INT}, .c = {MODE_UPDATE, "mn"},
                      .has_valid_sizes = is_tall_panel, .sets_info = true, .has_workspace = true},
    [KERNEL_POTRF] = {"potrf", potrf, FAMILY_POTRF, .c = {MODE_UPDATE, "nn", ELEMENTS_TRIANGLE},
                      .option_mask = OPTION_UPLO, .sets_info = true, .stops_on_info = true},
    [KERNEL_GEQRF] = {"geqrf", geqrf, FAMILY_GEQRF, .b = {MODE_WRITE, "n1"},
                      .c = {MODE_UPDATE, "mn"}, .has_valid_sizes = is_tall_panel,
                      .has_workspace = true},
    [KERNEL_LARFT] = {"larft", larft, FAMILY_POTRF, .a = {MODE_READ, "n1"},
                      .c = {MODE_UPDATE, "nn"}},
    [KERNEL_TRTRI] = {"trtri", trtri, FAMILY_POTRF, .c = {MODE_UPDATE, "nn", ELEMENTS_TRIANGLE},
                      .option_mask = OPTION_UPLO | OPTION_DIAG},
    [KERNEL_LAUUM] = {"lauum", lauum, FAMILY_POTRF, .c = {MODE_UPDATE, "nn", ELEMENTS_TRIANGLE},
                      .option_mask = OPTION_UPLO},
    [KERNEL_FIND_ZERO] = {"find_zero", find_zero, FAMILY_NONE,
                          .a = {MODE_READ, "mn", ELEMENTS_BAND}, .sets_info = true},
    [KERNEL_CHECK_PIVOTS] = {"check_pivots", check_pivots, FAMILY_NONE,
                             .a = {MODE_READ, "n1", .type_rule = TYPE_RULE_INT},
                             .c = {MODE_WRITE, "n1", .type_rule = TYPE_RULE_INT},
                             .accepts_integers = true, .sets_info = true},
    [KERNEL_GATHER] = {"gather", run_gather, FAMILY_SWAP, .a = {MODE_READ, "pq"},
                       .b = {MODE_READ, "k1", .type_rule = TYPE_RULE_INT}, .c = {MODE_WRITE, "mn"},
                       .option_mask = OPTION_SIDE, .has_valid_sizes = has_valid_gather_sizes},
    [KERNEL_SCATTER] = {"scatter", run_scatter, FAMILY_SWAP, .a = {MODE_READ, "mn"},
                        .b = {MODE_READ, "k1", .type_rule = TYPE_RULE_INT},
                        .c = {MODE_UPDATE, "pq"}, .option_mask = OPTION_SIDE,
                        .has_valid_sizes = has_valid_scatter_sizes},
    [KERNEL_ADD] = {"add", run_add, FAMILY_NONE, .a = {MODE_READ, "mn"}, .c = {MODE_UPDATE, "mn"}},
    [KERNEL_SB2ST] = {"sb2st", sb2st, FAMILY_NONE, .b = {MODE_WRITE, "nk", .optional = true},
                      .c = {MODE_UPDATE, "mn"}, .has_valid_sizes = has_valid_sb2st_sizes,
                      .has_workspace = true, .estimate_cost = estimate_sb2st_cost},
    [KERNEL_APPLY_Q2] = {"undo_chase", run_apply_q2, FAMILY_NONE, .a = {MODE_READ, "mk"},
                         .c = {MODE_UPDATE, "mn"}, .has_valid_sizes = has_valid_apply_q2_sizes,
                         .has_workspace = true, .estimate_cost = estimate_apply_q2_cost},
    [KERNEL_STEDC] = {"stedc", run_divide_and_conquer, FAMILY_NONE, .a = {MODE_READ, "2n"},
                      .c = {MODE_WRITE, "nk", .type_rule = TYPE_RULE_DOUBLE},
                      .has_valid_sizes = has_valid_stedc_sizes,
                      .estimate_cost = estimate_stedc_cost},
    [KERNEL_LEAF_VECTORS] = {"leaf_vectors", run_leaf_vectors, FAMILY_NONE,
                             .a = {MODE_READ, "pk", .type_rule = TYPE_RULE_DOUBLE},
                             .c = {MODE_WRITE, "mn"}, .has_valid_sizes = has_valid_leaf_sizes,
                             .estimate_cost = estimate_leaf_vectors_cost},
    [KERNEL_MERGE_VECTORS] = {"merge_vectors", run_merge_vectors, FAMILY_NONE,
                              .a = {MODE_READ, "m4", .type_rule = TYPE_RULE_DOUBLE},
                              .b = {MODE_READ, "n6", .type_rule = TYPE_RULE_DOUBLE},
                              .c = {MODE_WRITE, "mn"},
                              .estimate_cost = estimate_merge_vectors_cost},
    [KERNEL_GB2BD] = {"gb2bd", gb2bd, FAMILY_NONE, .b = {MODE_WRITE, "nk", .optional = true},
                      .c = {MODE_UPDATE, "mn"}, .has_valid_sizes = has_valid_gb2bd_sizes,
                      .has_workspace = true, .estimate_cost = estimate_gb2bd_cost},
    [KERNEL_BDSDC] = {"bdsdc", run_divide_and_conquer, FAMILY_NONE, .a = {MODE_READ, "2n"},
                      .c = {MODE_WRITE, "mk", .type_rule = TYPE_RULE_DOUBLE},
                      .has_valid_sizes = has_valid_bdsdc_sizes,
                      .estimate_cost = estimate_stedc_cost},
    [KERNEL_LASYF] = {"lasyf", lasyf, FAMILY_NONE,
                      .a = {MODE_UPDATE, "p2", .type_rule = TYPE_RULE_INT}, .b = {MODE_WRITE, "nk"},
                      .c = {MODE_UPDATE, "nn", ELEMENTS_TRIANGLE}, .option_mask = OPTION_UPLO,
                      .has_valid_sizes = has_valid_lasyf_sizes,
                      .estimate_cost = estimate_lasyf_cost},
};

const struct kernel_descriptor *get_kernel_descriptor(enum kernel kernel)
{
    return &descriptors[kernel];
}

/* With alpha = 0, Reference BLAS reads neither a nor b, but some of OpenBLAS's kernels do. */
static void scale_output(const struct kernel_descriptor *kernel, const struct arguments *args)
{
    const bool hermitian = kernel->c.elements == ELEMENTS_TRIANGLE && args->hermitian;
    if (kernel->family == FAMILY_TRSM)
        host_scale(args->c, make_full_band(), make_real_scalar(0), false);
    else if (!scalar_equals(args->beta, 1))
        host_scale(args->c, get_written_band(kernel, args),
                   hermitian ? make_real_scalar(args->beta.re) : args->beta, hermitian);
}

static enum status run_on_host(struct queue *queue, enum kernel index, const struct arguments *args)
{
    (void)queue;
    const struct kernel_descriptor *kernel = &descriptors[index];
    const bool calls_library = kernel->family != FAMILY_NONE && kernel->family != FAMILY_SWAP;
    if (calls_library && !(fits_lp64(args->a) && fits_lp64(args->b) && fits_lp64(args->c)))
        return STATUS_FAILED;
    if (!has_valid_indices(index, args)) /* the indices may come from a remote client */
        return STATUS_FAILED;
    if (kernel->flops == 0 || !scalar_equals(args->alpha, 0))
        return kernel->host(args);
    scale_output(kernel, args);
    return STATUS_OK;
}

const struct kernel_table host_kernels = {.run = {[0 ... KERNEL_COUNT - 1] = run_on_host},
                                          .get_descriptor = get_kernel_descriptor};
