/* Level 3 BLAS: gemm, symm, syrk, syr2k, their Hermitian forms, trmm and trsm. */
#include "dag/algorithms/grid/algorithms.h"
#include "src/routines/common.h"

#include <complex.h>

/* syrk's C, and the result of trmm and trsm, have the operand index B. */
enum { A, B, C };

/* flops_per_term is the number of flops per element of the result and per index of the inner
   dimension. */
static inline void set_product_phase(const struct call *x, struct phase *phase, int operand,
                                     enum family family, double flops_per_term)
{
    const struct block X = x->blocks[operand];
    const int64_t inner = x->transa == 'N' ? x->blocks[A].cols : x->blocks[A].rows;
    const double flops =
        x->uses[A].mode ? flops_per_term * count_block_elements(X) * (double)inner : 0;
    *phase = (struct phase){PHASE_PRODUCT,
                            family,
                            X.rows,
                            X.cols,
                            inner,
                            flops,
                            .transposed = x->side == 'R',
                            .can_use_host = !has_long_inner_dimension(X.rows, X.cols, inner)};
}

static void set_call_scalars(struct call *call, double _Complex alpha, double _Complex beta)
{
    call->alpha = (struct scalar){creal(alpha), cimag(alpha)};
    call->beta = (struct scalar){creal(beta), cimag(beta)};
}

/* The inputs are not read if alpha is 0. The result, operand `last`, is not read if `factor` is
   0. */
static inline int check_product(struct call *call, int last, struct scalar factor)
{
    if (scalar_equals(call->alpha, 0))
        call->uses[A].mode = call->uses[last - 1].mode = 0;
    if (scalar_equals(factor, 0))
        call->uses[last].mode = MODE_WRITE;
    return check_arrays(call, last);
}

static int list_gemm_phases(const struct call *x, struct phase *phases)
{
    set_product_phase(x, phases, C, FAMILY_GEMM, 2);
    phases->transposed = phases->m > 2 * phases->n;
    phases->tiled = true;
    return 1;
}

static void build_gemm_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_gemm(g, (struct product){false, x->alpha, x->beta, apply_trans_option(x->transa, v[A]),
                                 apply_trans_option(x->transb, v[B]), v[C]});
}

static struct distributed_matrix apply_trans_on_grid(char trans, struct distributed_matrix X)
{
    return trans == 'N' ? X : mirror_distributed(X, trans == 'C');
}

static void build_gemm_on_grid(const struct grid *grid, const struct distributed_matrix *X,
                               const struct call *x)
{
    grid_gemm(grid, x->alpha, apply_trans_on_grid(x->transa, X[A]),
              apply_trans_on_grid(x->transb, X[B]), x->beta, X[C]);
}

static int run_gemm_on_host(const struct call *x)
{
    /* With alpha = 0 the reference reads neither factor, but OpenBLAS's small kernels do. */
    if (x->uses[A].mode && has_elements(&x->blocks[A]))
        blas_gemm(x->transa, x->transb, x->alpha, x->blocks[A], x->blocks[B], x->beta,
                  x->blocks[C]);
    else if (!scalar_equals(x->beta, 1))
        host_scale(x->blocks[C], make_full_band(), x->beta, false);
    return 0;
}

static void transpose_gemm_call(struct call *x)
{
    const struct block first = x->blocks[A];
    const char trans = x->transa;
    x->blocks[A] = x->blocks[B], x->transa = x->transb;
    x->blocks[B] = first, x->transb = trans;
}

static const struct routine GEMM = {OPERANDS({7, MODE_READ, GENERAL, DATA},
                                             {9, MODE_READ, GENERAL, DATA},
                                             {12, MODE_UPDATE, GENERAL, DATA}),
                                    .list_phases = list_gemm_phases,
                                    .build = build_gemm_graph,
                                    .run_on_host = run_gemm_on_host,
                                    .is_blas = true,
                                    .transpose = transpose_gemm_call,
                                    .build_on_grid = build_gemm_on_grid};

int check_gemm(struct call *call, char transa, char transb, int64_t m, int64_t n, int64_t k,
               double _Complex alpha, const void *a, int64_t lda, const void *b, int64_t ldb,
               double _Complex beta, void *c, int64_t ldc)
{
    bind_routine(call, &GEMM);
    set_call_scalars(call, alpha, beta);
    if (!parse_trans_option(&call->transa, transa, call->type))
        return -1;
    if (!parse_trans_option(&call->transb, transb, call->type))
        return -2;
    if (m < 0)
        return -3;
    if (n < 0)
        return -4;
    if (k < 0)
        return -5;
    if (!bind_op_matrix(call, A, call->transa, a, m, k, lda))
        return -8;
    if (!bind_op_matrix(call, B, call->transb, b, k, n, ldb))
        return -10;
    if (!bind_matrix(call, C, c, m, n, ldc))
        return -13;
    return check_product(call, C, call->beta);
}

static int list_symm_phases(const struct call *x, struct phase *phases)
{
    set_product_phase(x, phases, C, FAMILY_GEMM, 2);
    phases->is_native_only = true;
    return 1;
}

static void build_symm_graph(struct graph *g, const struct view *v, const struct call *x)
{
    const bool h = x->hermitian, conjugated = h && x->side == 'R';
    dag_symm(g, (struct product){h, conjugated ? conjugate_scalar(x->alpha) : x->alpha,
                                 conjugated ? conjugate_scalar(x->beta) : x->beta,
                                 view_as_lower(x, v[A], h), view_from_left(x, v[B], h),
                                 view_from_left(x, v[C], h)});
}

static int run_symm_on_host(const struct call *x)
{
    blas_symm(x->hermitian, x->side, x->uplo, x->alpha, x->blocks[A], x->blocks[B], x->beta,
              x->blocks[C]);
    return 0;
}

static const struct routine SYMM = {OPERANDS({6, MODE_READ, TRIANGLE, DATA},
                                             {8, MODE_READ, GENERAL, DATA},
                                             {11, MODE_UPDATE, GENERAL, DATA}),
                                    .list_phases = list_symm_phases,
                                    .build = build_symm_graph,
                                    .run_on_host = run_symm_on_host,
                                    .is_blas = true,
                                    .transpose = flip_call_side};

int check_symm(struct call *call, char side, char uplo, int64_t m, int64_t n, double _Complex alpha,
               const void *a, int64_t lda, const void *b, int64_t ldb, double _Complex beta,
               void *c, int64_t ldc)
{
    bind_routine(call, &SYMM);
    set_call_scalars(call, alpha, beta);
    if (!parse_side_option(call, side))
        return -1;
    if (!parse_uplo_option(call, uplo))
        return -2;
    if (m < 0)
        return -3;
    if (n < 0)
        return -4;
    const int64_t order = call->side == 'L' ? m : n;
    if (!bind_matrix(call, A, a, order, order, lda))
        return -7;
    if (!bind_matrix(call, B, b, m, n, ldb))
        return -9;
    if (!bind_matrix(call, C, c, m, n, ldc))
        return -12;
    return check_product(call, C, call->beta);
}

int check_hemm(struct call *call, char side, char uplo, int64_t m, int64_t n, double _Complex alpha,
               const void *a, int64_t lda, const void *b, int64_t ldb, double _Complex beta,
               void *c, int64_t ldc)
{
    call->hermitian = is_complex(call->type);
    return check_symm(call, side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
}

static int list_update_phases(const struct call *x, struct phase *phases)
{
    set_product_phase(x, phases, x->operand_count - 1, FAMILY_SYRK, x->operand_count - 1);
    phases->is_native_only = x->operand_count == 3;
    return 1;
}

static void build_update_graph(struct graph *g, const struct view *v, const struct call *x)
{
    (x->operand_count == 3 ? dag_syr2k : dag_syrk)(
        g, (struct product){x->hermitian, x->alpha, x->beta, apply_trans_option(x->transa, v[A]),
                            apply_trans_option(x->transa, v[x->operand_count - 2]),
                            view_as_lower(x, v[x->operand_count - 1], x->hermitian)});
}

static int run_syrk_on_host(const struct call *x)
{
    blas_syrk(x->hermitian, x->uplo, x->transa, x->alpha, x->blocks[A], x->beta, x->blocks[B]);
    return 0;
}

static int run_syr2k_on_host(const struct call *x)
{
    blas_syr2k(x->hermitian, x->uplo, x->transa, x->alpha, x->blocks[A], x->blocks[B], x->beta,
               x->blocks[C]);
    return 0;
}

static void transpose_update_call(struct call *x)
{
    x->transa = (char)(x->transa != 'N' ? 'N' : x->hermitian ? 'C' : 'T');
    x->alpha = x->hermitian ? conjugate_scalar(x->alpha) : x->alpha;
}

static const struct routine SYRK = {
    OPERANDS({6, MODE_READ, GENERAL, DATA}, {9, MODE_UPDATE, TRIANGLE, DATA}),
    .list_phases = list_update_phases,
    .build = build_update_graph,
    .run_on_host = run_syrk_on_host,
    .is_blas = true,
    .transpose = transpose_update_call};

static const struct routine SYR2K = {OPERANDS({6, MODE_READ, GENERAL, DATA},
                                              {8, MODE_READ, GENERAL, DATA},
                                              {11, MODE_UPDATE, TRIANGLE, DATA}),
                                     .list_phases = list_update_phases,
                                     .build = build_update_graph,
                                     .run_on_host = run_syr2k_on_host,
                                     .is_blas = true,
                                     .transpose = transpose_update_call};

/* The first seven arguments of syrk, herk, syr2k and her2k. */
static int check_rank_update(struct call *call, char uplo, char trans, int64_t n, int64_t k,
                             const void *a, int64_t lda)
{
    const char invalid_trans = call->hermitian ? 'T' : 'C';
    if (!parse_uplo_option(call, uplo))
        return -1;
    if (!parse_trans_option(&call->transa, trans, call->type) || call->transa == invalid_trans)
        return -2;
    if (n < 0)
        return -3;
    if (k < 0)
        return -4;
    return bind_op_matrix(call, A, call->transa, a, n, k, lda) ? 0 : -7;
}

int check_syrk(struct call *call, char uplo, char trans, int64_t n, int64_t k,
               double _Complex alpha, const void *a, int64_t lda, double _Complex beta, void *c,
               int64_t ldc)
{
    bind_routine(call, &SYRK);
    set_call_scalars(call, alpha, beta);
    const int info = check_rank_update(call, uplo, trans, n, k, a, lda);
    if (info != 0)
        return info;
    if (!bind_matrix(call, B, c, n, n, ldc))
        return -10;
    return check_product(call, B, call->beta);
}

int check_herk(struct call *call, char uplo, char trans, int64_t n, int64_t k, double alpha,
               const void *a, int64_t lda, double beta, void *c, int64_t ldc)
{
    call->hermitian = is_complex(call->type);
    return check_syrk(call, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);
}

int check_syr2k(struct call *call, char uplo, char trans, int64_t n, int64_t k,
                double _Complex alpha, const void *a, int64_t lda, const void *b, int64_t ldb,
                double _Complex beta, void *c, int64_t ldc)
{
    bind_routine(call, &SYR2K);
    set_call_scalars(call, alpha, beta);
    const int info = check_rank_update(call, uplo, trans, n, k, a, lda);
    if (info != 0)
        return info;
    if (!bind_op_matrix(call, B, call->transa, b, n, k, ldb))
        return -9;
    if (!bind_matrix(call, C, c, n, n, ldc))
        return -12;
    return check_product(call, C, call->beta);
}

int check_her2k(struct call *call, char uplo, char trans, int64_t n, int64_t k,
                double _Complex alpha, const void *a, int64_t lda, const void *b, int64_t ldb,
                double beta, void *c, int64_t ldc)
{
    call->hermitian = is_complex(call->type);
    return check_syr2k(call, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

static int list_triangular_phases(const struct call *x, struct phase *phases)
{
    set_product_phase(x, phases, B, FAMILY_TRSM, 1);
    phases->kind = PHASE_SOLVE;
    return 1;
}

static struct view view_triangle_from_left(const struct call *x, struct view T)
{
    return view_from_left(x, apply_trans_option(x->transa, select_triangle(x, T)), false);
}

static void build_trmm_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_trmm(g, x->alpha, view_triangle_from_left(x, v[A]), view_from_left(x, v[B], false));
}

static void build_trsm_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_trsm(g, x->alpha, view_triangle_from_left(x, v[A]), view_from_left(x, v[B], false));
}

static int run_trmm_on_host(const struct call *x)
{
    host_trmm((struct triangle){x->side, x->uplo, x->transa, x->diag, x->blocks[A]}, x->alpha,
              x->blocks[B]);
    return 0;
}

static int run_trsm_on_host(const struct call *x)
{
    host_trsm((struct triangle){x->side, x->uplo, x->transa, x->diag, x->blocks[A]}, x->alpha,
              x->blocks[B]);
    return 0;
}

static const struct routine TRMM = {
    OPERANDS({8, MODE_READ, TRIANGLE, DATA}, {10, MODE_UPDATE, GENERAL, DATA}),
    .list_phases = list_triangular_phases,
    .build = build_trmm_graph,
    .run_on_host = run_trmm_on_host,
    .is_blas = true,
    .transpose = flip_call_side};

static const struct routine TRSM = {
    OPERANDS({8, MODE_READ, TRIANGLE, DATA}, {10, MODE_UPDATE, GENERAL, DATA}),
    .list_phases = list_triangular_phases,
    .build = build_trsm_graph,
    .run_on_host = run_trsm_on_host,
    .is_blas = true,
    .transpose = flip_call_side};

int check_trmm(struct call *call, char side, char uplo, char transa, char diag, int64_t m,
               int64_t n, double _Complex alpha, const void *a, int64_t lda, void *b, int64_t ldb)
{
    bind_routine(call, &TRMM);
    set_call_scalars(call, alpha, 0);
    if (!parse_side_option(call, side))
        return -1;
    if (!parse_uplo_option(call, uplo))
        return -2;
    if (!parse_trans_option(&call->transa, transa, call->type))
        return -3;
    if (!parse_diag_option(call, diag))
        return -4;
    if (m < 0)
        return -5;
    if (n < 0)
        return -6;
    const int64_t order = call->side == 'L' ? m : n;
    if (!bind_matrix(call, A, a, order, order, lda))
        return -9;
    if (!bind_matrix(call, B, b, m, n, ldb))
        return -11;
    return check_product(call, B, ONE);
}

int check_trsm(struct call *call, char side, char uplo, char transa, char diag, int64_t m,
               int64_t n, double _Complex alpha, const void *a, int64_t lda, void *b, int64_t ldb)
{
    const int info = check_trmm(call, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb);
    call->routine = &TRSM;
    return info;
}
