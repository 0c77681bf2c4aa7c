#include "testing/unit/model/model.h"

#include "src/api/interposer.h"
#include "src/core/workload.c" // NOLINT(bugprone-suspicious-include)

double modelled_upload_bytes, modelled_download_bytes;

static int record_modelled_bytes(const struct call *call, int info)
{
    const struct workload work = info == 0 ? get_call_workload(call) : (struct workload){0};
    modelled_upload_bytes = work.upload_bytes, modelled_download_bytes = work.download_bytes;
    return info;
}

#define DEFINE(h, name, parameters, arguments)                                                     \
    int h##name parameters                                                                         \
    {                                                                                              \
        struct call call;                                                                          \
        return record_modelled_bytes(                                                              \
            &call, hyla_interposer.check.name(init_call(&call, TYPE_D, ""), UNPACK arguments));    \
    }
HYLA_ROUTINES(DEFINE, hd, double, double, double)
HYLA_MIXED_ROUTINES(DEFINE, hd, double)
