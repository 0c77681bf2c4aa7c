/* Symmetric and Hermitian indefinite systems on the host. */
#include "src/routines/indefinite.h"

#include "src/routines/host/copies.h"

/* The library's factors are used only if they are finite, since its sytrf overflows on a subnormal
   block. */
int run_sytrf_on_host(const struct call *x)
{
    const int64_t n = x->blocks[A].rows, lwork = 64 * n + 1;
    const struct block F = create_padded_copy(x, A);
    struct workspace work;
    const bool has_workspace = allocate_host_workspace(&work, x->type, lwork, n);
    int info = 0;
    bool factored = n > 0 && F.buffer && has_workspace &&
                    is_finite_block(F, get_operand_band(x, A), x->hermitian);
    if (factored)
        host_library[x->type].sytrf[x->hermitian](&x->uplo, ROWS(F), MATRIX(F),
                                                  get_block_address(x->blocks[PIVOTS]),
                                                  work.address, INTEGER(lwork), &info, 1);
    factored = factored && is_finite_block(F, get_operand_band(x, A), false);
    if (factored)
        host_copy(F, x->blocks[A], get_operand_band(x, A));
    free(F.buffer);
    free_host_workspace(&work);
    if (!factored)
        return run_call_on_cores(x);
    if (info != 0 || x->operand_count == B)
        return info;
    struct call solve;
    const struct block L = x->blocks[A], X = x->blocks[B];
    (x->hermitian ? check_hetrs : check_sytrs)(init_call(&solve, x->type, x->name), x->uplo, n,
                                               X.cols, L.buffer, L.ld, x->blocks[PIVOTS].buffer,
                                               X.buffer, X.ld);
    return run_call_on_host(&solve);
}

typedef void sytrs_routine(char_arg uplo, int_arg n, int_arg nrhs, input_arg a, int_arg lda,
                           int_arg ipiv, void *b, int_arg ldb, int *info, size_t);
typedef void sytri_routine(char_arg uplo, int_arg n, void *a, int_arg lda, int_arg ipiv, void *work,
                           int *info, size_t);

/* Returns whether the library can invert each block of D without overflow. It scales a 2 x 2 block
   by its off-diagonal entry. */
static bool has_safe_blocks(const struct call *x)
{
    const struct block F = x->blocks[A];
    const int *pivots = get_block_address(x->blocks[PIVOTS]);
    for (int64_t i = 0; i < F.rows; i++) {
        const int64_t first = i;
        i += pivots[i] < 0;
        const struct scalar divisor =
            x->uplo == 'L' ? get_element(F, i, first) : get_element(F, first, i);
        if (!is_moderate_magnitude(x->type, fabs(divisor.re) + fabs(divisor.im)))
            return false;
    }
    return true;
}

int run_small_sytrs(const struct call *x)
{
    static routine_cache caches[2];
    sytrs_routine *const sytrs = (sytrs_routine *)find_library_routine(
        x, x->hermitian ? "hetrs" : "sytrs", caches[x->hermitian]);
    if (!sytrs || !has_safe_blocks(x))
        return run_call_on_cores(x);
    int info = 0;
    sytrs(&x->uplo, ROWS(x->blocks[A]), COLS(x->blocks[B]), MATRIX(x->blocks[A]),
          get_block_address(x->blocks[PIVOTS]), MATRIX(x->blocks[B]), &info, 1);
    return info;
}

int run_small_sytri(const struct call *x)
{
    static routine_cache caches[2];
    sytri_routine *const sytri = (sytri_routine *)find_library_routine(
        x, x->hermitian ? "hetri" : "sytri", caches[x->hermitian]);
    struct workspace work;
    if (!sytri || !has_safe_blocks(x) ||
        !allocate_host_workspace(&work, x->type, 2 * x->blocks[A].rows, 0))
        return run_call_on_cores(x);
    int info = 0;
    sytri(&x->uplo, ROWS(x->blocks[A]), MATRIX(x->blocks[A]), get_block_address(x->blocks[PIVOTS]),
          work.address, &info, 1);
    free_host_workspace(&work);
    return info;
}
