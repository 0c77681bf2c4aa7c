/* Device buffers, and host memory that the driver has pinned. */
#include "kernels/opencl/opencl.h"

#include <stdlib.h>
#include <unistd.h>

struct pinned {
    char *address;
    size_t bytes;
    cl_mem buffer; /* NULL for pageable memory */
    pid_t process;
    struct pinned *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pinned *pinned_list;

static void lock_pinned_list(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_pinned_list(void)
{
    pthread_mutex_unlock(&lock);
}

/* A forked child still calls locate_address. */
__attribute__((constructor)) static void register_fork_handlers(void)
{
    pthread_atfork(lock_pinned_list, unlock_pinned_list, unlock_pinned_list);
}

/* Returns the link to the entry that contains `address`, or the final NULL link. The caller holds
   `lock`. */
static struct pinned **find_pinned_link(const void *address)
{
    struct pinned **link = &pinned_list;
    while (*link && (uintptr_t)address - (uintptr_t)(*link)->address >= (*link)->bytes)
        link = &(*link)->next;
    return link;
}

struct location locate_address(const void *address)
{
    lock_pinned_list();
    const bool pinned = *find_pinned_link(address);
    unlock_pinned_list();
    return (struct location){.memory_kind = pinned ? MEMORY_PINNED : MEMORY_PAGEABLE};
}

/* OpenCL does not report the memory that other processes use. */
enum status get_free_memory(struct context *context, size_t *bytes)
{
    const size_t total = context->device->description.memory,
                 allocated = context->device->allocated_bytes;
    *bytes = total > allocated ? total - allocated : 0;
    return STATUS_OK;
}

/* Drivers allocate a buffer's memory at its first use, when a failure would lose the device. So
   this function writes one byte immediately. */
enum status allocate_buffer(struct context *context, size_t bytes, void **buffer)
{
    struct device *device = context->device;
    if (bytes > device->description.max_buffer_bytes)
        return set_last_error(STATUS_NO_MEMORY, "a buffer holds at most %zu bytes",
                              device->description.max_buffer_bytes);
    cl_int result;
    cl_mem created = clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &result);
    if (created)
        result = clEnqueueWriteBuffer(device->allocation_queue, created, CL_TRUE, 0, 1, "", 0, NULL,
                                      NULL);
    if (!check_result(result, "allocating device memory")) {
        if (created)
            clReleaseMemObject(created);
        return STATUS_NO_MEMORY;
    }
    device->allocated_bytes += bytes;
    *buffer = created;
    return STATUS_OK;
}

void release_buffer(struct context *context, void *buffer)
{
    size_t bytes = 0;
    if (!buffer)
        return;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    context->device->allocated_bytes -= bytes;
    clReleaseMemObject(buffer);
}

/* OpenCL's only pinned memory is a mapped buffer. */
static void map_new_buffer(const struct device *device, struct pinned *pinned)
{
    pinned->buffer = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                    pinned->bytes, NULL, NULL);
    if (!pinned->buffer)
        return;
    pinned->address =
        clEnqueueMapBuffer(device->allocation_queue, pinned->buffer, CL_TRUE,
                           CL_MAP_READ | CL_MAP_WRITE, 0, pinned->bytes, 0, NULL, NULL, NULL);
    if (!pinned->address) {
        clReleaseMemObject(pinned->buffer);
        pinned->buffer = NULL;
    }
}

/* Transfers accept any memory, so pageable memory is the fallback if no buffer can be mapped. */
enum status allocate_pinned(struct context *context, size_t bytes, void **address)
{
    struct pinned *pinned = malloc(sizeof *pinned);
    if (pinned) {
        *pinned = (struct pinned){.bytes = bytes, .process = getpid()};
        if (bytes <= context->device->description.max_buffer_bytes)
            map_new_buffer(context->device, pinned);
        if (!pinned->address)
            pinned->address = malloc(bytes);
    }
    if (!pinned || !pinned->address) {
        free(pinned);
        return set_last_error(STATUS_NO_MEMORY, "allocating host memory: out of memory");
    }
    *address = pinned->address;
    lock_pinned_list();
    pinned->next = pinned_list;
    pinned_list = pinned;
    unlock_pinned_list();
    return STATUS_OK;
}

/* A forked child has none of the driver's threads, and does not release its parent's buffers. */
void release_pinned(struct context *context, void *address)
{
    lock_pinned_list();
    struct pinned **link = find_pinned_link(address), *pinned = *link;
    if (pinned)
        *link = pinned->next;
    unlock_pinned_list();
    if (pinned && !pinned->buffer) {
        free(address);
    } else if (pinned && pinned->process == getpid()) {
        clEnqueueUnmapMemObject(context->device->allocation_queue, pinned->buffer, address, 0, NULL,
                                NULL);
        clFinish(context->device->allocation_queue);
        clReleaseMemObject(pinned->buffer);
    }
    free(pinned);
}
