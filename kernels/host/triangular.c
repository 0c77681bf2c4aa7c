/* Triangular operations. They call the host library, and work around its incorrect or
   single-threaded cases. */
#include "kernels/host/blas.h"
#include "kernels/host/thread_pool.h"

void host_trmm(struct triangle T, struct scalar alpha, struct block B)
{
    call_triangular_routine(host_library[B.type].trmm, T, alpha, B);
}

/* OpenBLAS divides the right-hand sides among its threads, and each thread reads the entire
   triangle. Below order 1024, splitting the triangle is no faster. */
bool is_narrow_solve(int64_t order, int64_t right_hand_sides)
{
    return order >= 1024 && thread_pool_count_cores() > 1 &&
           right_hand_sides <= min64(order / 128, INT64_C(4) * thread_pool_count_cores());
}

static bool has_unsafe_reciprocal(enum type type, struct scalar value)
{
    return !has_safe_reciprocal(type, value);
}

bool has_safe_diagonal(struct triangle T)
{
    return T.diag != 'N' || find_on_diagonal(T.A, has_unsafe_reciprocal) == 0;
}

/* C = C - op(A) X on the left, or C - X op(A) on the right. */
static void subtract_product(struct triangle T, struct block A, struct block X, struct block C)
{
    const struct scalar minus = make_real_scalar(-1), plus = make_real_scalar(1);
    if (T.side == 'L' && C.cols == 1)
        blas_gemv(T.trans, minus, A, X, C);
    else if (T.side == 'L')
        blas_gemm(T.trans, 'N', minus, A, X, plus, C);
    else
        blas_gemm('N', T.trans, minus, X, A, plus, C);
}

static bool can_use_library(struct triangle T, struct block B)
{
    return !is_narrow_solve(T.A.rows, T.side == 'L' ? B.cols : B.rows) && has_safe_diagonal(T);
}

static void library_trsv(struct triangle T, struct block x)
{
    host_library[x.type].trsv(&T.uplo, &T.trans, &T.diag, ROWS(x), MATRIX(T.A),
                              get_element_address(x, 0, 0), INTEGER(1), 1, 1, 1);
}

static void solve_column(struct triangle T, struct block x)
{
    if (T.uplo == 'U' && T.trans == 'N' && has_library_overread(x.type)) {
        const int64_t n = x.rows - 1;
        const struct block U = T.A, last = get_sub_block(x, n, 0, 1, 1);
        T.A = get_sub_block(U, n, n, 1, 1);
        library_trsv(T, last);
        T.A = get_sub_block(U, 0, 0, n, n);
        x.rows = n;
        subtract_product(T, get_sub_block(U, 0, n, n, 1), last, x);
    }
    library_trsv(T, x);
}

static void solve_in_library(struct triangle T, struct scalar alpha, struct block B)
{
    if (T.side == 'L' && B.cols == 1 && scalar_equals(alpha, 1))
        solve_column(T, B);
    else
        call_triangular_routine(host_library[B.type].trsm, T, alpha, B);
}

/* Splits the triangle until can_use_library accepts the diagonal blocks. The off-diagonal products
   run on all the library's threads. */
static void solve_recursively(struct triangle T, struct block B)
{
    const bool left = T.side == 'L';
    const int64_t n = T.A.rows, n1 = n / 2, n2 = n - n1;
    if (can_use_library(T, B)) {
        solve_in_library(T, make_real_scalar(1), B);
        return;
    }
    if (n == 1) {
        const struct scalar diagonal = get_element(T.A, 0, 0);
        divide_block(B, T.trans == 'C' ? conjugate_scalar(diagonal) : diagonal);
        return;
    }
    struct triangle halves[2] = {T, T};
    halves[0].A = get_sub_block(T.A, 0, 0, n1, n1);
    halves[1].A = get_sub_block(T.A, n1, n1, n2, n2);
    const struct block off_diagonal =
        T.uplo == 'L' ? get_sub_block(T.A, n1, 0, n2, n1) : get_sub_block(T.A, 0, n1, n1, n2);
    const struct block parts[2] = {
        left ? get_sub_block(B, 0, 0, n1, B.cols) : get_sub_block(B, 0, 0, B.rows, n1),
        left ? get_sub_block(B, n1, 0, n2, B.cols) : get_sub_block(B, 0, n1, B.rows, n2)};

    const bool acts_as_lower = (T.uplo == 'L') == (T.trans == 'N');
    const int first = acts_as_lower == left ? 0 : 1, second = 1 - first;
    solve_recursively(halves[first], parts[first]);
    subtract_product(T, off_diagonal, parts[first], parts[second]);
    solve_recursively(halves[second], parts[second]);
}

void host_trsm(struct triangle T, struct scalar alpha, struct block B)
{
    if (B.rows == 0 || B.cols == 0)
        return;
    if (!scalar_equals(alpha, 0) && can_use_library(T, B)) {
        solve_in_library(T, alpha, B);
        return;
    }
    if (!scalar_equals(alpha, 1))
        host_scale(B, make_full_band(), alpha, false);
    if (!scalar_equals(alpha, 0))
        solve_recursively(T, B);
}

static bool is_nan(enum type type, struct scalar value)
{
    (void)type;
    return isnan(value.re);
}

/* OpenBLAS takes the square root of a NaN and continues, which leaves the NaN on the diagonal. */
int64_t host_potrf(char uplo, struct block A)
{
    int info = 0;
    host_library[A.type].potrf(&uplo, ROWS(A), MATRIX(A), &info, 1);
    A.rows = info > 0 ? info : A.rows;
    const int64_t nan = find_on_diagonal(A, is_nan);
    return nan ? nan : info;
}

static void library_lauum(char uplo, struct block A)
{
    int info = 0;
    host_library[A.type].lauum(&uplo, ROWS(A), MATRIX(A), &info, 1);
}

/* With a last column of u over d, U U^H = [U1 U1^H + u u^H, u conj(d); ., |d|^2]. */
void host_lauum(char uplo, struct block A)
{
    if (uplo == 'L' || !has_library_overread(A.type) || A.rows == 0) {
        library_lauum(uplo, A);
        return;
    }
    const int64_t n = A.rows - 1;
    const struct block U1 = get_sub_block(A, 0, 0, n, n), u = get_sub_block(A, 0, n, n, 1);
    const struct scalar d = get_element(A, n, n);
    library_lauum('U', U1);
    blas_syrk(true, 'U', 'N', make_real_scalar(1), u, make_real_scalar(1), U1);
    host_scale(u, make_full_band(), conjugate_scalar(d), false);
    put_element(A, n, n, make_real_scalar(d.re * d.re + d.im * d.im));
}

/* T12 = -T11 (V1^H V2) T22 */
static void form_triangular_factor(struct block tau, struct block T)
{
    const int64_t n1 = T.rows / 2, n2 = T.rows - n1;
    if (n1 == 0) {
        put_element(T, 0, 0, get_element(tau, 0, 0));
        return;
    }
    const struct block T11 = get_sub_block(T, 0, 0, n1, n1), T22 = get_sub_block(T, n1, n1, n2, n2);
    const struct block T12 = get_sub_block(T, 0, n1, n1, n2);
    form_triangular_factor(get_sub_block(tau, 0, 0, n1, 1), T11);
    form_triangular_factor(get_sub_block(tau, n1, 0, n2, 1), T22);
    host_trmm((struct triangle){'L', 'U', 'N', 'N', T11}, make_real_scalar(-1), T12);
    host_trmm((struct triangle){'R', 'U', 'N', 'N', T22}, make_real_scalar(1), T12);
}

void host_larft(struct block tau, struct block T)
{
    host_set(T, (struct band){1, UNBOUNDED}, make_real_scalar(0), make_real_scalar(0));
    form_triangular_factor(tau, T);
}
