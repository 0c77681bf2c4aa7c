/* Transfers of bands between the host and the device.

   OpenCL copies segments of equal length at a constant pitch. They form a rectangle or, with a
   pitch of one more element, a parallelogram along the diagonal. A triangle of order n takes about
   2 log2(n) such chunks. */
#include "kernels/opencl/operations.h"

struct transfer {
    struct queue *queue;
    bool upload;
    struct block host, device;
};

/* `rows` elements of each of `cols` columns, starting at (i, j). Each column starts `slope` rows
   below the previous one. */
struct chunk {
    int64_t i, j, rows, cols;
    bool slope;
};

static cl_int enqueue_chunk(struct transfer t, struct chunk p)
{
    const size_t size = (size_t)get_element_size(t.device.type);
    const size_t extent[] = {(size_t)p.rows * size, (size_t)p.cols, 1};
    const size_t bytes = extent[0] * extent[1];
    const size_t pitch = (size_t)(t.device.ld + p.slope) * size;
    const size_t host_pitch = (size_t)(t.host.ld + p.slope) * size;
    const size_t offset = (size_t)get_sub_block(t.device, p.i, p.j, p.rows, p.cols).offset * size;
    void *address = get_element_address(t.host, p.i, p.j), *buffer = t.device.buffer;
    cl_command_queue queue = t.queue->handle;
    cl_event *event = reset_last_event(t.queue);
    if (p.cols == 1 || (pitch == extent[0] && host_pitch == extent[0]))
        return t.upload ? clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, bytes, address, 0,
                                               NULL, event)
                        : clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, bytes, address, 0,
                                              NULL, event);
    const size_t origin[] = {offset % pitch, offset / pitch, 0}, start[] = {0, 0, 0};
    return t.upload ? clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, origin, start, extent,
                                               pitch, 0, host_pitch, 0, address, 0, NULL, event)
                    : clEnqueueReadBufferRect(queue, buffer, CL_FALSE, origin, start, extent, pitch,
                                              0, host_pitch, 0, address, 0, NULL, event);
}

/* NVIDIA's driver requires a full pitch of buffer after each segment, which a parallelogram at the
   end of a buffer lacks. So a rejected chunk is split in halves, down to single columns. */
static void transfer_chunk(struct transfer t, struct chunk p)
{
    if (t.queue->failed)
        return;
    const cl_int result = enqueue_chunk(t, p);
    if (result == CL_SUCCESS || p.cols == 1) {
        check_queue_result(t.queue, result, t.upload ? "uploading" : "downloading");
        return;
    }
    const int64_t half = p.cols / 2;
    transfer_chunk(t, (struct chunk){p.i, p.j, p.rows, half, p.slope});
    transfer_chunk(
        t, (struct chunk){p.i + p.slope * half, p.j + half, p.rows, p.cols - half, p.slope});
}

/* Transfers columns of the band starting at j, and returns their count. Their first elements lie on
   one straight line, and so do their last. One chunk follows each line, and the two may overlap. */
static int64_t transfer_columns(struct transfer t, struct band band, int64_t j)
{
    const int64_t m = t.device.rows;
    const int64_t top = max64(j + band.low, 0), bottom = min64(j + band.high + 1, m);
    const int64_t length = bottom - top;
    if (length <= 0)
        return 1;
    const bool top_is_diagonal = j + band.low >= 0, bottom_is_diagonal = bottom < m;
    int64_t cols = t.device.cols - j;
    if (!top_is_diagonal)
        cols = min64(cols, 1 - band.low - j);
    if (bottom_is_diagonal)
        cols = min64(cols, m - bottom + 1);
    if (top_is_diagonal != bottom_is_diagonal)
        cols = min64(cols, length / 2 + 1);

    const int64_t skew = top_is_diagonal != bottom_is_diagonal ? cols - 1 : 0;
    transfer_chunk(
        t, (struct chunk){top, j, top_is_diagonal ? length - skew : length, cols, top_is_diagonal});
    if (skew > 0)
        transfer_chunk(t, (struct chunk){bottom - skew, j, skew, cols, bottom_is_diagonal});
    return cols;
}

void transfer_band(struct queue *queue, bool upload, struct band band, struct block host,
                   struct block device)
{
    for (int64_t j = 0; j < device.cols && !queue->failed;)
        j += transfer_columns((struct transfer){queue, upload, host, device}, band, j);
}
