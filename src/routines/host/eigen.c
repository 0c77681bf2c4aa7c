/* Eigenproblems on the host. Every driver calls the library's syevd, since the library's other
   drivers can miss an eigenvalue inside a cluster, and no driver handles a NaN safely. Where the
   other drivers would be more accurate than syevd, Hyla's own algorithm runs on the host's
   cores. */
#include "src/routines/eigen.h"
#include "src/routines/host/copies.h"

/* C is a copy of A, and L a copy of B's Cholesky factor. */
static void reduce_to_standard_form(const struct call *x, struct block C, struct block L)
{
    host_scale(C, (struct band){0, 0}, make_real_scalar(1), true);
    host_library[x->type].sygst(INTEGER(get_eigen_options(x).itype), &x->uplo, ROWS(C), MATRIX(C),
                                MATRIX(L), &(int){0}, 1);
}

int run_sygst_on_host(const struct call *x)
{
    const struct block C = create_padded_copy(x, A), L = create_padded_copy(x, B);
    const bool allocated = C.buffer && L.buffer;
    if (allocated) {
        reduce_to_standard_form(x, C, L);
        host_copy(C, x->blocks[A], get_operand_band(x, A));
    }
    free(C.buffer);
    free(L.buffer);
    return allocated ? 0 : HYLA_ERROR_NO_MEMORY;
}

/* Everything is allocated before B is overwritten. */
struct eigen_buffers {
    struct block C, L, values;
    void *work, *rwork;
    int *iwork;
    int lwork, lrwork, liwork;
};

static int64_t get_max_workspace(const struct call *x)
{
    const int64_t n = x->blocks[A].rows, blocked_size = 66 * (n + 64); /* for sytrd and ormtr */
    return blocked_size + (get_eigen_options(x).has_vectors ? 2 * n * n + 6 * n : 0);
}

static bool allocate_buffers(const struct call *x, struct eigen_buffers *buffers)
{
    const int64_t n = x->blocks[A].rows, max_size = get_max_workspace(x);
    const size_t real_size = (size_t)get_element_size(get_real_type(x->type));
    const bool is_complex_with_vectors = is_complex(x->type) && get_eigen_options(x).has_vectors;
    *buffers = (struct eigen_buffers){
        create_padded_copy(x, A),
        .lwork = (int)(is_complex_with_vectors ? max_size - n * n : max_size),
        .lrwork = is_complex(x->type) ? (int)max_size : 1, .liwork = (int)(3 + 5 * n)};
    buffers->L = get_eigen_options(x).itype ? create_padded_copy(x, B) : (struct block){0};
    buffers->values = make_block(get_real_type(x->type), malloc((size_t)n * real_size), n, 1, n);
    buffers->work = malloc((size_t)((buffers->lwork + n) * get_element_size(x->type)));
    buffers->rwork = malloc((size_t)buffers->lrwork * real_size);
    buffers->iwork = malloc((size_t)buffers->liwork * sizeof(int));
    return buffers->C.buffer && (buffers->L.buffer || !get_eigen_options(x).itype) &&
           buffers->values.buffer && buffers->work && buffers->rwork && buffers->iwork;
}

static void free_buffers(const struct eigen_buffers *buffers)
{
    free(buffers->C.buffer);
    free(buffers->L.buffer);
    free(buffers->values.buffer);
    free(buffers->work);
    free(buffers->rwork);
    free(buffers->iwork);
}

static bool solve_standard(const struct call *x, const struct eigen_buffers *buffers)
{
    const char *jobz = get_eigen_options(x).has_vectors ? "V" : "N";
    int info;
    host_scale(buffers->C, (struct band){0, 0}, make_real_scalar(1), true);
    if (is_complex(x->type))
        host_library[x->type].syevd.of_complex(jobz, &x->uplo, ROWS(buffers->C), MATRIX(buffers->C),
                                               buffers->values.buffer, buffers->work,
                                               &buffers->lwork, buffers->rwork, &buffers->lrwork,
                                               buffers->iwork, &buffers->liwork, &info, 1, 1);
    else
        host_library[x->type].syevd.real(jobz, &x->uplo, ROWS(buffers->C), MATRIX(buffers->C),
                                         buffers->values.buffer, buffers->work, &buffers->lwork,
                                         buffers->iwork, &buffers->liwork, &info, 1, 1);
    return info == 0;
}

static void store_vectors(const struct call *x, struct block X)
{
    const bool multiplies = get_eigen_options(x).itype == 3;
    const struct triangle T = {
        'L', x->uplo, (char)((x->uplo == 'L') == multiplies ? 'N' : get_adjoint_option(x->type)),
        'N', x->blocks[B]};
    if (get_eigen_options(x).itype && X.cols > 0)
        (multiplies ? host_trmm : host_trsm)(T, make_real_scalar(1), X);
    host_copy(X, get_sub_block(x->blocks[get_eigenvector_operand(x)], 0, 0, X.rows, X.cols),
              make_full_band());
}

/* Returns whether the LAPACK driver that was called may be more accurate than syevd on the standard
   problem. A positive abstol requests bisection, which can be more accurate on any matrix. On a
   steeply graded matrix, even the accuracy of syevd depends on its block size. */
static bool needs_relative_accuracy(const struct call *x, const struct eigen_buffers *buffers)
{
    const struct grading rows =
        measure_host_grading(buffers->C, get_operand_band(x, A), "NT", buffers->work);
    return get_eigen_options(x).driver == DRIVER_D
               ? is_steeply_graded(rows, buffers->C.rows)
               : is_graded(rows) || get_eigen_options(x).abstol > 0;
}

/* A result distinct from every info: no operand has been written, and the call must go to
   run_call_on_cores. */
enum { RUN_ON_CORES = INT_MIN };

static int solve_eigenproblem(const struct call *x, const struct eigen_buffers *buffers, int *count)
{
    const int64_t n = buffers->C.rows,
                  minor = get_eigen_options(x).itype ? host_potrf(x->uplo, buffers->L) : 0;
    if (get_eigen_options(x).itype && minor == 0)
        reduce_to_standard_form(x, buffers->C, buffers->L);
    if (minor == 0 && needs_relative_accuracy(x, buffers))
        return RUN_ON_CORES;
    if (get_eigen_options(x).itype)
        host_copy(buffers->L, x->blocks[B], get_operand_band(x, B));
    if (minor != 0)
        return (int)(n + minor);
    fill_isuppz_or_ifail(x, x->blocks[INDEX_LIST]);
    const struct band band = get_operand_band(x, A);
    const bool solved = is_finite_block(buffers->L, band, true) &&
                        is_finite_block(buffers->C, band, true) && solve_standard(x, buffers);
    if (!solved) {
        host_set(x->blocks[W], make_full_band(), make_real_scalar(NAN), make_real_scalar(NAN));
        return 1;
    }
    const struct spectrum requested = get_eigen_options(x).requested;
    const struct eigenvalue_selection selected = select_eigenvalues(&requested, buffers->values);
    const struct block values =
        get_sub_block(buffers->values, selected.first, 0, selected.count, 1);
    host_copy(values, get_sub_block(x->blocks[W], 0, 0, selected.count, 1), make_full_band());
    if (get_eigen_options(x).has_vectors)
        store_vectors(x, get_sub_block(buffers->C, 0, selected.first, n, selected.count));
    *count = (int)selected.count;
    return 0;
}

int run_eigen_on_host(const struct call *x)
{
    if (get_max_workspace(x) > INT_MAX)
        return run_call_on_cores(x);
    int info = 0, count = 0;
    if (x->blocks[A].rows > 0) {
        struct eigen_buffers buffers;
        info = allocate_buffers(x, &buffers) ? solve_eigenproblem(x, &buffers, &count)
                                             : HYLA_ERROR_NO_MEMORY;
        free_buffers(&buffers);
    }
    if (info == RUN_ON_CORES)
        return run_call_on_cores(x);
    if (x->blocks[M].buffer)
        *(int *)get_block_address(x->blocks[M]) = count;
    return info;
}
