/* The back end's table, contexts and error handling. Every context is on GPU 0. */
#include "kernels/emu/emu.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct kernel_table *host_table;
static _Thread_local char error[REASON_SIZE];

enum status set_last_error(enum status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(error, sizeof error, format, values);
    va_end(values);
    return status;
}

static const char *get_last_error(void)
{
    return error;
}

enum status mark_device_lost(struct context *context)
{
    if (!atomic_flag_test_and_set(&context->loss_claimed)) {
        memcpy(context->reason, error, sizeof error);
        context->lost = true;
    }
    return STATUS_FAILED;
}

enum status get_device_status(struct context *context)
{
    return context->lost ? set_last_error(STATUS_FAILED, "%s", context->reason) : STATUS_OK;
}

static int probe_gpus(char *text, size_t size)
{
    snprintf(text, size, "a checking device that computes on the CPU");
    return 1;
}

static enum status describe_gpu(int gpu, struct gpu_info *description)
{
    if (gpu != 0)
        return set_last_error(STATUS_FAILED, "there is no emu device %d", gpu);
    *description = (struct gpu_info){"Emulated device", EMU_MEMORY, .gflops_single = 40,
                                     .gflops_double = 20, .link_gbs = 10};
    return STATUS_OK;
}

static enum status open_context(const struct open_options *options, struct context **context)
{
    if (options->gpu != 0)
        return set_last_error(STATUS_FAILED, "there is no emu device %d", options->gpu);
    struct context *opened = malloc(sizeof *opened);
    if (!opened)
        return set_last_error(STATUS_NO_MEMORY, "no host memory for a context");
    *opened = (struct context){.options = *options, .loss_claimed = ATOMIC_FLAG_INIT};
    if (options->ordinal != 0)
        opened->options.fault.kind = FAULT_NONE;
    *context = opened;
    return STATUS_OK;
}

static void close_context(struct context *context)
{
    detach_allocations(context);
    free(context);
}

/* With three or more devices, some pairs must copy through the host. */
static bool can_access_peer(struct context *context, struct context *source)
{
    const int to = context->options.ordinal, from = source->options.ordinal;
    return (to < 2 && from < 2) || to % 2 == from % 2;
}

static enum status get_free_memory(struct context *context, size_t *bytes)
{
    *bytes = EMU_MEMORY - context->allocated_bytes;
    return get_device_status(context);
}

static struct backend emu = {
    .version = BACKEND_VERSION,
    .has_event_callbacks = true,
    .probe_gpus = probe_gpus,
    .describe_gpu = describe_gpu,
    .locate_address = locate_address,
    .get_last_error = get_last_error,
    .open = open_context,
    .close = close_context,
    .can_access_peer = can_access_peer,
    .synchronize = get_device_status,
    .get_free_memory = get_free_memory,
    .allocate = allocate_device,
    .release = release_device,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .export_memory = export_memory,
    .import_memory = import_memory,
    .close_import = release_device,
    .get_mpi_address = get_mpi_address,
    .open_queue = open_queue,
    .close_queue = close_queue,
    .open_event = open_event,
    .close_event = close_event,
    .record_event = record_event,
    .query_event = query_event,
    .wait_for_event = wait_for_event,
    .attach_stream = attach_stream,
    .get_stream_gpu = get_stream_gpu,
    /* so that a plan with too little workspace fails here */
    .kernels.get_workspace_size = get_max_workspace_size,
};

/* The kernels that CUDA has, so that any other kernel falls back to the host as it does with a
   GPU. */
static const enum kernel KERNELS[] = {
    KERNEL_UPLOAD,  KERNEL_DOWNLOAD,     KERNEL_COPY,          KERNEL_ADJOINT,
    KERNEL_SET,     KERNEL_SCALE,        KERNEL_SWAP,          KERNEL_GEMM,
    KERNEL_TRSM,    KERNEL_TRMM,         KERNEL_SYRK,          KERNEL_SYR2K,
    KERNEL_SYMM,    KERNEL_NORMS,        KERNEL_LAG2S,         KERNEL_GETRF,
    KERNEL_POTRF,   KERNEL_GEQRF,        KERNEL_LARFT,         KERNEL_TRTRI,
    KERNEL_LAUUM,   KERNEL_FIND_ZERO,    KERNEL_CHECK_PIVOTS,  KERNEL_GATHER,
    KERNEL_SCATTER, KERNEL_ADD,          KERNEL_SB2ST,         KERNEL_APPLY_Q2,
    KERNEL_STEDC,   KERNEL_LEAF_VECTORS, KERNEL_MERGE_VECTORS, KERNEL_GB2BD,
    KERNEL_BDSDC,   KERNEL_LASYF};

backend_entry hyla_backend;

const struct backend *hyla_backend(const struct kernel_table *host)
{
    if (!host) /* a test is requesting the table that is in use */
        return &emu;
    host_table = host;
    for (size_t i = 0; i < sizeof KERNELS / sizeof *KERNELS; i++)
        emu.kernels.run[KERNELS[i]] = enqueue_emu_kernel;
    return &emu;
}
