/* Small condition estimates, by the host library. Its result is used only for a matrix that is
   well scaled and not nearly singular, since libraries differ on the others. */
#include "src/routines/condition.h"

typedef void gecon_routine(char_arg norm_or_uplo, int_arg n, input_arg a, int_arg lda,
                           input_arg anorm, void *rcond, void *work, void *more_work, int *info,
                           size_t);
typedef void trcon_routine(char_arg norm, char_arg uplo, char_arg diag, int_arg n, input_arg a,
                           int_arg lda, void *rcond, void *work, void *more_work, int *info, size_t,
                           size_t, size_t);
typedef void real_sycon_routine(char_arg uplo, int_arg n, input_arg a, int_arg lda, int_arg ipiv,
                                input_arg anorm, void *rcond, void *work, void *iwork, int *info,
                                size_t);
typedef void complex_sycon_routine(char_arg uplo, int_arg n, input_arg a, int_arg lda, int_arg ipiv,
                                   input_arg anorm, void *rcond, void *work, int *info, size_t);

enum estimator { GECON, POCON, TRCON, SYCON, HECON, ESTIMATOR_COUNT };

/* `work` has 6 n + 1 elements. */
static double call_estimator(const struct call *x, enum estimator estimator, void *routine,
                             char *work)
{
    const struct block F = x->blocks[A];
    const union element anorm = to_element(x->type, x->alpha);
    union element rcond = {.d = {0}};
    void *more_work = work + (4 * F.rows + 1) * get_element_size(x->type);
    int info = 0;
    if (estimator == GECON || estimator == POCON)
        ((gecon_routine *)routine)(estimator == GECON ? &x->norm : &x->uplo, ROWS(F), MATRIX(F),
                                   &anorm, &rcond, work, more_work, &info, 1);
    else if (estimator == TRCON)
        ((trcon_routine *)routine)(&x->norm, &x->uplo, &x->diag, ROWS(F), MATRIX(F), &rcond, work,
                                   more_work, &info, 1, 1, 1);
    else if (is_complex(x->type))
        ((complex_sycon_routine *)routine)(&x->uplo, ROWS(F), MATRIX(F), x->blocks[PIVOTS].buffer,
                                           &anorm, &rcond, work, &info, 1);
    else
        ((real_sycon_routine *)routine)(&x->uplo, ROWS(F), MATRIX(F), x->blocks[PIVOTS].buffer,
                                        &anorm, &rcond, work, more_work, &info, 1);
    return is_single(x->type) ? rcond.s[0] : rcond.d[0];
}

static int run_estimator(const struct call *x, enum estimator estimator)
{
    static const char *const STEMS[ESTIMATOR_COUNT] = {"gecon", "pocon", "trcon", "sycon", "hecon"};
    static routine_cache caches[ESTIMATOR_COUNT];
    void *const routine = find_library_routine(x, STEMS[estimator], caches[estimator]);
    struct workspace work;
    if (!routine || x->work || x->transa != 'N' || !is_moderate_operand(x, A) ||
        !allocate_host_workspace(&work, x->type, 6 * x->blocks[A].rows + 1, 0))
        return run_call_on_cores(x);
    const double rcond = call_estimator(x, estimator, routine, work.address);
    free_host_workspace(&work);
    if (!is_moderate_magnitude(x->type, rcond))
        return run_call_on_cores(x);
    put_element(x->blocks[RCOND], 0, 0, make_real_scalar(rcond));
    return 0;
}

int run_small_gecon(const struct call *x)
{
    return run_estimator(x, GECON);
}

int run_small_pocon(const struct call *x)
{
    return run_estimator(x, POCON);
}

int run_small_sycon(const struct call *x)
{
    return run_estimator(x, x->hermitian ? HECON : SYCON);
}

int run_small_trcon(const struct call *x)
{
    return run_estimator(x, TRCON);
}
