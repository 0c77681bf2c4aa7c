/* Enqueues the kernels of Hyla's OpenCL programs. */
#include "kernels/opencl/operations.h"

#include <string.h>

_Static_assert(sizeof(long) == sizeof(cl_long), "struct parameters must be the same on both sides");

/* For a block with more columns, each work-item loops over several columns. */
enum { MAX_GLOBAL_COLUMNS = 4096 };

static const char *const names[ENTRY_COUNT] = {
    [ENTRY_COPY] = "copy",
    [ENTRY_SET] = "set",
    [ENTRY_SWAP] = "swap",
    [ENTRY_GATHER] = "gather",
    [ENTRY_ADD] = "add",
    [ENTRY_SOLVE] = "solve",
    [ENTRY_MULTIPLY] = "multiply",
    [ENTRY_SCALE_ROWS] = "scale_rows",
    [ENTRY_SCALE_COLUMNS] = "scale_columns",
    [ENTRY_FIND_ZERO] = "find_zero",
};

union element make_element(enum type type, struct scalar value)
{
    union element element;
    memset(&element, 0, sizeof element);
    if (type == TYPE_INT)
        element.integer = (cl_int)value.re;
    else if (is_single(type))
        element.c = (cl_float2){{(float)value.re, (float)value.im}};
    else
        element.z = (cl_double2){{value.re, value.im}};
    return element;
}

struct launch make_elementwise_launch(struct band band, struct block A, struct block C)
{
    return (struct launch){.type = C.type,
                           .p = {.rows = C.rows,
                                 .cols = C.cols,
                                 .low = band.low,
                                 .high = band.high,
                                 .a = make_layout(A, false),
                                 .c = make_layout(C, false)},
                           .a = A.buffer,
                           .c = C.buffer,
                           .items = {C.rows, min64(C.cols, MAX_GLOBAL_COLUMNS)}};
}

/* A cl_kernel holds its arguments, so each context has its own. */
static cl_kernel get_cl_kernel(struct queue *queue, int program_index, enum entry entry)
{
    cl_kernel *kernel = &queue->context->kernels[program_index][entry];
    if (*kernel)
        return *kernel;
    cl_program program = get_program(queue->context->device, program_index);
    cl_int result = CL_SUCCESS;
    if (program)
        *kernel = clCreateKernel(program, names[entry], &result);
    else
        queue->failed = true;
    return check_queue_result(queue, result, names[entry]) ? *kernel : NULL;
}

void launch_kernel(struct queue *queue, enum entry entry, struct launch x)
{
    const bool is_move_kernel = entry < ENTRY_ADD;
    cl_kernel kernel =
        queue->failed ? NULL
                      : get_cl_kernel(queue, is_move_kernel ? PROGRAM_MOVES : (int)x.type, entry);
    if (!kernel)
        return;
    x.p.words = get_element_size(x.type) / (int64_t)sizeof(cl_uint);
    const union element alpha = make_element(x.type, x.alpha), beta = make_element(x.type, x.beta);
    const size_t scalar_size = is_move_kernel ? sizeof(cl_uint4) : (size_t)get_element_size(x.type);
    const size_t sizes[] = {sizeof x.p,     scalar_size,    scalar_size,
                            sizeof(cl_mem), sizeof(cl_mem), sizeof(cl_mem)};
    const void *const values[] = {&x.p, &alpha, &beta, &x.a, &x.c, &x.indices};
    for (cl_uint i = 0; i < sizeof sizes / sizeof *sizes - !x.indices; i++)
        if (!check_queue_result(queue, clSetKernelArg(kernel, i, sizes[i], values[i]),
                                names[entry]))
            return;
    /* The work-group size is constant, since a driver may recompile a kernel for each size. */
    const size_t local_size[] = {x.work_group_count
                                     ? (size_t)queue->context->device->work_group_size
                                     : ELEMENTWISE_GROUP_SIZE,
                                 1};
    const size_t global_size[] = {(size_t)(x.work_group_count
                                               ? x.work_group_count
                                               : ceil_div(x.items[0], ELEMENTWISE_GROUP_SIZE)) *
                                      local_size[0],
                                  x.work_group_count ? 1 : (size_t)x.items[1]};
    check_queue_result(queue,
                       clEnqueueNDRangeKernel(queue->handle, kernel, 2, NULL, global_size,
                                              local_size, 0, NULL, reset_last_event(queue)),
                       names[entry]);
}
