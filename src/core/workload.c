/* Computes the cost model's description of a call. */
#include "src/core/call.h"

struct workload get_call_workload(const struct call *call)
{
    struct workload w = {0};
    count_call_flops(call, &w);
    w.footprint = call->routine->get_temporary_bytes ? call->routine->get_temporary_bytes(call) : 0;
    for (int i = 0; i < call->operand_count; i++) {
        const struct block X = call->blocks[i];
        const struct operand_use use = call->uses[i];
        if (use.storage == VECTOR || !use.mode)
            continue;
        const double bytes = get_operand_bytes(X);
        w.upload_bytes += !(use.mode & MODE_READ) ? 0 : use.storage == GENERAL ? bytes : bytes / 2;
        w.download_bytes += !(use.mode & MODE_WRITE)  ? 0
                            : use.storage == TRIANGLE ? bytes / 2
                                                      : bytes;
        w.footprint += bytes;
    }
    return w;
}
