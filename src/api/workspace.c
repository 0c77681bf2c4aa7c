#include "src/api/workspace.h"

#include <float.h>
#include <limits.h>

/* The largest int that a float represents exactly. */
enum { MAX_INT_IN_FLOAT = INT_MAX - 127 };

static int64_t get_lapack_min_size(const struct call *call, enum workspace_kind kind)
{
    return max64(1, kind == WORK_ELEMENTS
                        ? call->routine->get_min_lwork(call)
                        : call->routine->get_min_aux_workspace(call, kind == WORK_INTEGERS));
}

/* Only the workspace of an eigensolver or an SVD can exceed 32 bits for a matrix that fits in
   memory. */
static int64_t get_min_size(const struct call *call, const struct workspaces *workspaces,
                            enum workspace_kind kind)
{
    const bool can_overflow = kind != WORK_ELEMENTS || call->routine->get_min_aux_workspace ||
                              call->routine->uses_reduced_workspace;
    const bool capped = can_overflow && !workspaces->is_ilp64;
    return min64(get_lapack_min_size(call, kind), capped ? MAX_INT_IN_FLOAT : INT64_MAX);
}

/* Returns the smallest number with at most `digits` significant bits that is not below `size`. It
   converts to floating point exactly, in any rounding mode. */
static int64_t round_up_to_digits(int64_t size, int digits)
{
    int64_t step = 1;
    while (size / step >> digits)
        step *= 2;
    return ceil_div(size, step) * step;
}

static void store_size(const struct call *call, const struct workspaces *workspaces,
                       enum workspace_kind kind, int64_t size)
{
    void *work = workspaces->arrays[kind].address;
    const int parts = kind == WORK_ELEMENTS && is_complex(call->type) ? 2 : 1;
    for (int part = 0; part < parts; part++) {
        if (kind == WORK_INTEGERS && workspaces->is_ilp64)
            *(int64_t *)work = size;
        else if (kind == WORK_INTEGERS)
            *(int32_t *)work = (int32_t)size;
        else if (is_single(call->type))
            ((float *)work)[part] = part ? 0 : (float)round_up_to_digits(size, FLT_MANT_DIG);
        else
            ((double *)work)[part] = part ? 0 : (double)round_up_to_digits(size, DBL_MANT_DIG);
    }
}

bool has_workspace_overflow(const struct call *call, const struct workspaces *workspaces)
{
    bool overflows = false;
    for (enum workspace_kind kind = 0; workspaces->position && kind < WORK_KIND_COUNT; kind++)
        overflows |= workspaces->arrays[kind].present &&
                     get_min_size(call, workspaces, kind) < get_lapack_min_size(call, kind);
    return overflows;
}

void correct_workspace_sizes(const struct call *call, const struct workspaces *workspaces)
{
    for (enum workspace_kind kind = WORK_ELEMENTS; kind <= WORK_REALS; kind++) {
        const void *work = workspaces->arrays[kind].address;
        if (workspaces->arrays[kind].present &&
            (is_single(call->type) ? *(const float *)work : *(const double *)work) <
                (double)get_min_size(call, workspaces, kind))
            store_size(call, workspaces, kind, get_min_size(call, workspaces, kind));
    }
}

/* The size that this call was given also suffices for the next call, whichever library runs that
   one. */
static int64_t get_optimal_size(const struct call *call, const struct workspaces *workspaces,
                                enum workspace_kind kind)
{
    return max64(get_min_size(call, workspaces, kind),
                 call->routine->uses_reduced_workspace ? workspaces->arrays[kind].size : 0);
}

int check_workspaces(const struct call *call, int info, const struct workspaces *workspaces)
{
    if (info != 0 || !workspaces->position)
        return info;
    int position = workspaces->position;
    for (enum workspace_kind kind = 0; kind < WORK_KIND_COUNT; kind++) {
        if (!workspaces->arrays[kind].present)
            continue;
        /* A 32-bit caller cannot pass a size above INT_MAX. */
        if (!is_workspace_query(workspaces) &&
            workspaces->arrays[kind].size < min64(get_min_size(call, workspaces, kind), INT_MAX))
            return -(position + 1);
        if (!workspaces->arrays[kind].address)
            return -position;
        position += 2;
    }
    for (enum workspace_kind kind = 0; kind < WORK_KIND_COUNT; kind++)
        if (workspaces->arrays[kind].address)
            store_size(call, workspaces, kind, get_optimal_size(call, workspaces, kind));
    return 0;
}
