#include "src/core/call.h"

#include "kernels/base/caller.h"
#include "kernels/bunch_kaufman.h"
#include "kernels/host/library.h"
#include "src/core/call_scope.h"
#include "src/core/dispatch.h"

#include <errno.h>
#include <hyla/control.h>

static bool are_valid_pivots(struct block P, enum operand_kind kind, char uplo)
{
    const int *pivots = P.buffer;
    if (kind == BLOCK_PIVOTS)
        return are_valid_sytrf_pivots(pivots, P.rows, uplo == 'L');
    for (int64_t i = 0; i < P.rows; i++)
        if (pivots[i] < 1 || pivots[i] > P.rows)
            return false;
    return true;
}

int check_pivots(const struct call *call)
{
    for (int i = 0; i < call->operand_count && !call->is_empty; i++) {
        const struct operand_use use = call->uses[i];
        if (use.kind != DATA && use.mode == MODE_READ && !is_on_device(call->blocks[i].buffer) &&
            !are_valid_pivots(call->blocks[i], use.kind, call->uplo))
            return -use.position;
    }
    return 0;
}

bool can_call_host_library(const struct call *call)
{
    for (int i = 0; i < call->operand_count; i++)
        if (!fits_lp64(call->blocks[i]))
            return false;
    return true;
}

/* A fast path for can_call_host_library, which nearly every call passes. */
static bool has_int32_sizes(const struct call *call)
{
    int64_t sizes = 0;
    for (const struct block *X = call->blocks; X < call->blocks + call->operand_count; X++)
        sizes |= X->rows | X->cols | X->ld;
    return sizes <= INT_MAX;
}

static bool is_small_call(const struct call *call)
{
    struct workload work;
    count_call_flops(call, &work);
    return get_workload_weight(&work) < MIN_OFFLOAD_FLOPS;
}

int run_call_on_host(const struct call *call)
{
    if (call->is_empty)
        return 0;
    if (!has_int32_sizes(call) && !can_call_host_library(call))
        return HYLA_ERROR_TOO_LARGE;
    const struct call_scope enclosing = enter_call_scope(SCOPE_HOST_ONLY, CURRENT_CALL_SITE);
    const int info = call->routine->run_on_host ? call->routine->run_on_host(call)
                     : call->routine->run_small_on_host && is_small_call(call)
                         ? call->routine->run_small_on_host(call)
                         : run_call_on_cores(call);
    leave_call_scope(enclosing);
    return info;
}

int run_call_on_cores(const struct call *call)
{
    const int saved_errno = errno;
    const struct caller caller = caller_save_state();
    struct call call_copy = *call;
    struct call_context c = {.workload = get_call_workload(call)};
    call_copy.context = &c;
    settings_read(&c.settings);
    step_init_from_call(&call_copy, &c.step);
    c.step.tuning = choose_tuning(&c.workload, &c.machine, &c.settings, true);
    c.graph = graph_open(&(struct graph_options){.is_serial = true});
    const int info = c.graph ? graph_run(c.graph, &c.step) : HYLA_ERROR_NO_MEMORY;
    if (c.graph)
        graph_free(c.graph);
    caller_restore_state(&caller);
    errno = saved_errno;
    return info;
}
