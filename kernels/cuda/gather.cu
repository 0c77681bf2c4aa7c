/* Gather and scatter: copies of the rows and columns that index lists select. */
#include "kernels/cuda/elementwise.cuh"
#include "kernels/cuda/operations.cuh"

namespace hyla
{
namespace
{

template <class T>
__global__ void copy_indexed_elements(bool is_scatter, Matrix<T> full, Matrix<int> indices,
                                      struct index_lists lists, Matrix<T> packed)
{
    for_each_thread_element(packed.rows, packed.cols, [&](int64_t i, int64_t j) {
        T &element = full(lists.rows < 0 ? i : indices(lists.rows + i),
                          lists.cols < 0 ? j : indices(lists.cols + j));
        if (is_scatter)
            element = packed(i, j);
        else
            packed(i, j) = element;
    });
}

} // namespace

void gather(Queue *queue, char side, bool is_scatter, Block full, Block indices, Block packed)
{
    dispatch_by_type(packed.type, [&](auto zero) {
        launch_kernel(queue, make_elementwise_launch(packed.rows, packed.cols),
                      copy_indexed_elements<decltype(zero)>, is_scatter, full, indices,
                      get_index_lists(side, indices, packed), packed);
    });
}

} // namespace hyla
