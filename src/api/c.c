/* The C entry points: each routine of <hyla/routines.h> under its five names. */
#include "src/api/route.h"
#include "src/api/signatures.h"

static _Thread_local bool is_dry_run;

int hyla_dry_run(int on)
{
    const bool was_dry_run = is_dry_run;
    is_dry_run = on;
    return was_dry_run;
}

int route_call(struct call *call, int info)
{
    if (info != 0)
        return info;
    if (!host_open())
        return HYLA_ERROR_NO_HOST_BLAS;
    if (is_dry_run)
        return would_offload(call);
    if (current_predictor)
        return predict_call(call);
    hyla_graph *graph = recording.graph ? get_recording_graph() : NULL;
    return graph ? record_call(graph, call) : dispatch_blocking(call);
}

#define CHECK_ARGUMENT(p, kind, name) KIND_##kind(IN_C, IF_CHECKED_)(, name)
#define DEFINE(name, signature, types, h, p, T)                                                    \
    int h##name HYLA_LIST(                                                                         \
        signature(HYLA_PARAMETER, HYLA_OMIT, HYLA_DOMAIN_##h, (T, T, REAL_OF_##p)))                \
    {                                                                                              \
        struct call call;                                                                          \
        init_call(&call, TYPE_OF_##p, #p #name);                                                   \
        return route_call(&call,                                                                   \
                          check_##name(&call FOR_EACH_ARGUMENT(CHECK_ARGUMENT, p, signature)));    \
    }

HYLA_SIGNATURES(DEFINE, h, d, double)
HYLA_SIGNATURES(DEFINE, hs, s, float)
HYLA_SIGNATURES(DEFINE, hd, d, double)
HYLA_SIGNATURES(DEFINE, hc, c, hyla_complex_float)
HYLA_SIGNATURES(DEFINE, hz, z, hyla_complex_double)
HYLA_MIXED_SIGNATURES(DEFINE, h, d, double)
HYLA_MIXED_SIGNATURES(DEFINE, hd, d, double)
HYLA_MIXED_SIGNATURES(DEFINE, hz, z, hyla_complex_double)
