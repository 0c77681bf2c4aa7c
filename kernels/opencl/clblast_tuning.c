/* Before version 1.6.3, CLBlast's kernel with two-dimensional register tiles (GEMMK = 1) is wrong
   unless its tiles are square (MWG = NWG), and its tuning for some GPUs has non-square tiles. Its C
   interface does not report the parameters, but the size of its padded copies reveals them. */
#include "kernels/opencl/operations.h"

#include <clblast_c.h>

enum {
    VERSION = CLBLAST_VERSION_MAJOR * 10000 + CLBLAST_VERSION_MINOR * 100 + CLBLAST_VERSION_PATCH,
    FIRST_FIXED_VERSION = 10603,
    ORDER = 8192 /* a multiple of any tile, and too large for the kernel that makes no copies */
};

static size_t get_padded_copy_bytes(struct queue *queue, enum type type, int64_t m, int64_t n)
{
    return get_gemm_workspace_bytes(queue, 'N', 'T', make_block(type, NULL, m, ORDER, m),
                                    make_block(type, NULL, n, ORDER, n),
                                    make_block(type, NULL, m, n, m));
}

/* The default kernel (GEMMK = 0) uses A and B^T without copying them. */
static bool has_faulty_tuning(struct queue *queue, enum type type)
{
    return VERSION < FIRST_FIXED_VERSION && get_padded_copy_bytes(queue, type, ORDER, ORDER) > 0 &&
           get_padded_copy_bytes(queue, type, ORDER + 1, ORDER) !=
               get_padded_copy_bytes(queue, type, ORDER, ORDER + 1);
}

/* Selects the default kernel, with tiles that fit in 32 KiB of local memory in any type. */
void override_faulty_tuning(struct queue *queue, enum type type)
{
    static const CLBlastPrecision precisions[] = {[TYPE_S] = CLBlastPrecisionSingle,
                                                  [TYPE_D] = CLBlastPrecisionDouble,
                                                  [TYPE_C] = CLBlastPrecisionComplexSingle,
                                                  [TYPE_Z] = CLBlastPrecisionComplexDouble};
    const char *names[] = {"GEMMK", "KREG",  "KWG", "KWI", "MWG",  "NWG",  "MDIMA", "MDIMC",
                           "NDIMB", "NDIMC", "SA",  "SB",  "STRM", "STRN", "VWM",   "VWN"};
    static const size_t values[] = {0, 1, 16, 2, 64, 64, 16, 16, 16, 16, 1, 1, 0, 0, 1, 1};
    if (has_faulty_tuning(queue, type))
        check_queue_result(queue,
                           CLBlastOverrideParameters(queue->context->device->id, "Xgemm",
                                                     precisions[type], sizeof names / sizeof *names,
                                                     names, values),
                           "replacing CLBlast's tuning");
}
