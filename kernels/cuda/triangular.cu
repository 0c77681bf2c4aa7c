/* Inverses and products of triangular matrices, in place. Leaves are computed in the queue's
   scratch memory. */
#include "kernels/cuda/elementwise.cuh"
#include "kernels/cuda/operations.cuh"

namespace hyla
{
namespace
{

constexpr int64_t LEAF = 512;
static_assert(LEAF * LEAF * sizeof(Complex<double>) <= SCRATCH_BYTES);

Block make_scratch_block(Queue *queue, Block C)
{
    return make_block(C.type, queue->memory->scratch, C.rows, C.cols, C.rows);
}

/* N = D N above the diagonal, with D = diag(tau). The row and column of a reflector with tau = 0
   are zeroed, whatever its v contains. */
template <class T> __global__ void scale_rows(Matrix<T> tau, Matrix<T> N)
{
    for_each_thread_element(N.rows, N.cols, [&](int64_t i, int64_t j) {
        if (i < j)
            N(i, j) = is_zero(tau(i)) || is_zero(tau(j)) ? T() : tau(i) * N(i, j);
    });
}

/* U = U D, for a unit upper triangular U. */
template <class T> __global__ void scale_columns(Matrix<T> tau, Matrix<T> U)
{
    for_each_thread_element(U.rows, U.cols, [&](int64_t i, int64_t j) {
        U(i, j) = i < j ? U(i, j) * tau(j) : i == j ? tau(j) : T();
    });
}

} // namespace

void trtri(Queue *queue, char uplo, char diag, Block C)
{
    if (C.rows <= LEAF) {
        const Block X = make_scratch_block(queue, C);
        set_elements(queue, make_full_band(), ZERO, ONE, X);
        trsm(queue, 'R', uplo, 'N', diag, ONE, C, X);
        return copy(queue, make_triangle_band(uplo, diag), X, C);
    }
    const Halves halves(C, uplo, choose_split_point(C.rows, LEAF));
    trsm(queue, uplo == 'L' ? 'R' : 'L', uplo, 'N', diag, MINUS_ONE, halves.first,
         halves.off_diagonal);
    trsm(queue, uplo == 'L' ? 'L' : 'R', uplo, 'N', diag, ONE, halves.second, halves.off_diagonal);
    trtri(queue, uplo, diag, halves.first);
    trtri(queue, uplo, diag, halves.second);
}

/* L^H L or U U^H */
void lauum(Queue *queue, char uplo, Block C)
{
    const char trans = uplo == 'L' ? 'C' : 'N';
    if (C.rows <= LEAF) {
        const Block X = make_scratch_block(queue, C);
        set_elements(queue, make_full_band(), ZERO, ZERO, X);
        copy(queue, make_triangle_band(uplo), C, X);
        return syrk(queue, true, uplo, trans, ONE, X, ZERO, C);
    }
    const Halves halves(C, uplo, choose_split_point(C.rows, LEAF));
    lauum(queue, uplo, halves.first);
    syrk(queue, true, uplo, trans, ONE, halves.off_diagonal, ONE, halves.first);
    trmm(queue, uplo == 'L' ? 'L' : 'R', uplo, 'C', 'N', ONE, halves.second, halves.off_diagonal);
    lauum(queue, uplo, halves.second);
}

/* T = (I + D N)^-1 D, where D = diag(tau) and N is the strict upper triangle of V^H V. */
void larft(Queue *queue, Block tau, Block C)
{
    dispatch_by_type(C.type, [&](auto zero) {
        launch_kernel(queue, make_elementwise_launch(C.rows, C.cols), scale_rows<decltype(zero)>,
                      tau, C);
        trtri(queue, 'U', 'U', C);
        launch_kernel(queue, make_elementwise_launch(C.rows, C.cols), scale_columns<decltype(zero)>,
                      tau, C);
    });
}

} // namespace hyla
