/* Copies of bands. The copy engines move rectangles, and a kernel moves the blocks on the band's
   edges. */
#include "kernels/cuda/driver.cuh"
#include "kernels/cuda/elementwise.cuh"
#include "kernels/cuda/operations.cuh"

namespace hyla
{
namespace
{

/* An element is 2^shift words. */
template <class Word>
__global__ void copy_words(Band band, int shift, Matrix<Word> A, Matrix<Word> C)
{
    for_each_thread_element(C.rows, C.cols, [&](int64_t i, int64_t j) {
        if (is_in_band(band, i >> shift, j))
            C(i, j) = A(i, j);
    });
}

Block view_as_words(Block A)
{
    if (!is_complex(A.type))
        return A;
    return make_block(A.type == TYPE_C ? TYPE_S : TYPE_D, get_element_address(A, 0, 0), 2 * A.rows,
                      A.cols, 2 * A.ld);
}

void copy_by_kernel(Queue *queue, Band band, Block A, Block C, bool is_transfer)
{
    const int shift = is_complex(C.type);
    A = view_as_words(A);
    C = view_as_words(C);
    /* A few thread blocks saturate a link. They get high priority, because the link would be idle
       while they wait for a GEMM. */
    Launch shape = is_transfer ? make_elementwise_launch(C.rows, C.cols, 32)
                               : make_elementwise_launch(C.rows, C.cols);
    if (is_transfer)
        shape.mode = Launch::HIGH_PRIORITY;
    if (C.type == TYPE_D)
        launch_kernel(queue, shape, copy_words<uint64_t>, band, shift, A, C);
    else
        launch_kernel(queue, shape, copy_words<uint32_t>, band, shift, A, C);
}

/* The value of `source` if either side of a copy is host memory. Otherwise `source` is a GPU
   ordinal. */
constexpr int HOST = -1;

/* Uses peer copies between GPUs, because cudaMemcpyAsync fails for pooled or mapped memory that the
   destination GPU cannot access. */
void copy_lines(Queue *queue, int source, void *to, size_t to_pitch, void *from, size_t from_pitch,
                size_t bytes, size_t lines)
{
    const int gpu = queue->context->gpu;
    const cudaMemcpy3DPeerParms peer_parameters = {
        nullptr,          {}, {from, from_pitch, bytes, lines}, source,
        nullptr,          {}, {to, to_pitch, bytes, lines},     gpu,
        {bytes, lines, 1}};
    const cudaStream_t stream = queue->stream;
    if (source == HOST)
        check_result(lines == 1 ? cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream)
                                : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, lines,
                                                    cudaMemcpyDefault, stream),
                     "copying");
    else
        check_result(lines == 1 ? cudaMemcpyPeerAsync(to, gpu, from, source, bytes, stream)
                                : cudaMemcpy3DPeerAsync(&peer_parameters, stream),
                     "copying from another GPU");
}

void copy_by_engine(Queue *queue, int source, Block A, Block C)
{
    const int64_t size = get_element_size(C.type), height = C.rows * size;
    const auto copy_from = [&](int64_t j, int64_t bytes, int64_t lines) {
        copy_lines(queue, source, get_element_address(C, 0, j), C.ld * size,
                   get_element_address(A, 0, j), A.ld * size, bytes, lines);
    };
    if (C.cols == 1 || (A.ld == C.rows && C.ld == C.rows))
        copy_from(0, height * C.cols, 1);
    else if (max64(A.ld, C.ld) * size <= INT32_MAX) /* the maximum pitch */
        copy_from(0, height, C.cols);
    else
        for (int64_t j = 0; j < C.cols; j++)
            copy_from(j, height, 1);
}

/* Replaces A's address with its device pointer. Returns false if kernels cannot access A. */
bool map_for_kernels(Block &A)
{
    cudaPointerAttributes attributes;
    check_result(cudaPointerGetAttributes(&attributes, get_element_address(A, 0, 0)),
                 "locating memory");
    if (attributes.type == cudaMemoryTypeUnregistered || !attributes.devicePointer)
        return false;
    A = make_block(A.type, attributes.devicePointer, A.rows, A.cols, A.ld);
    return true;
}

/* Peer access covers only the other GPU's cudaMalloc allocations, so this queries A's access
   flags. */
bool is_readable_by_kernels(Block A)
{
    unsigned access = 0;
    CUpointer_attribute name = CU_POINTER_ATTRIBUTE_ACCESS_FLAGS;
    void *value = &access;
    return get_driver().get_pointer_attributes(
               1, &name, &value, CUdeviceptr(get_element_address(A, 0, 0))) == CUDA_SUCCESS &&
           (access & CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ);
}

void transfer_partial_band(Queue *queue, int source, Band band, Block A, Block C)
{
    if (source == HOST ? map_for_kernels(A) && map_for_kernels(C) : is_readable_by_kernels(A))
        return copy_by_kernel(queue, band, A, C, true);
    for (int64_t j = 0; j < C.cols; j++) {
        const int64_t top = max64(0, j + band.low), rows = min64(C.rows, j + band.high + 1) - top;
        if (rows > 0)
            copy_by_engine(queue, source, get_sub_block(A, top, j, rows, 1),
                           get_sub_block(C, top, j, rows, 1));
    }
}

/* Halves the longer dimension until a chunk is entirely inside the band, entirely outside it, or no
   larger than LEAF_SIZE. */
void transfer_from(Queue *queue, int source, Band band, Block A, Block C)
{
    constexpr int64_t LEAF_SIZE = 1024;
    if (band.low > C.rows - 1 || band.high < 1 - C.cols)
        return;
    if (band_covers_block(band, C))
        return copy_by_engine(queue, source, A, C);
    if (max64(C.rows, C.cols) <= LEAF_SIZE)
        return transfer_partial_band(queue, source, band, A, C);

    const auto transfer_chunk = [&](int64_t i, int64_t j, int64_t rows, int64_t cols) {
        transfer_from(queue, source, {band.low - i + j, band.high - i + j},
                      get_sub_block(A, i, j, rows, cols), get_sub_block(C, i, j, rows, cols));
    };
    if (C.rows >= C.cols) {
        const int64_t rows = choose_split_point(C.rows, LEAF_SIZE);
        transfer_chunk(0, 0, rows, C.cols);
        transfer_chunk(rows, 0, C.rows - rows, C.cols);
    } else {
        const int64_t cols = choose_split_point(C.cols, LEAF_SIZE);
        transfer_chunk(0, 0, C.rows, cols);
        transfer_chunk(0, cols, C.rows, C.cols - cols);
    }
}

} // namespace

void copy(Queue *queue, Band band, Block A, Block C)
{
    copy_by_kernel(queue, band, A, C, false);
}

void copy_from_peer(Queue *queue, Band band, Block A, Block C)
{
    transfer_from(queue, locate_address(get_element_address(A, 0, 0)).gpu, band, A, C);
}

void transfer_band(Queue *queue, Band band, Block A, Block C)
{
    transfer_from(queue, HOST, band, A, C);
}

} // namespace hyla
