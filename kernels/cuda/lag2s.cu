/* The scaled copy of a matrix in single precision. */
#include "kernels/cuda/elementwise.cuh"
#include "kernels/cuda/operations.cuh"

namespace hyla
{
namespace
{

template <class T, class Single>
__global__ void lag2s_band(Band band, Matrix<T> A, Matrix<double> scales, int64_t first,
                           Matrix<Single> C)
{
    for_each_thread_element(C.rows, C.cols, [&](int64_t i, int64_t j) {
        if (!is_in_band(band, i, j))
            return;
        const T x = A(i, j) * scales(i, 0) * scales(first + j, 1);
        C(i, j) = make_number<Single>(float(real(x)), float(imaginary(x)));
    });
}

} // namespace

void lag2s(Queue *queue, Band band, Block A, Block scales, int64_t first, Block C)
{
    const Launch shape = make_elementwise_launch(C.rows, C.cols);
    if (is_complex(A.type))
        launch_kernel(queue, shape, lag2s_band<Complex<double>, Complex<float>>, band, A, scales,
                      first, C);
    else
        launch_kernel(queue, shape, lag2s_band<double, float>, band, A, scales, first, C);
}

} // namespace hyla
