/* Routes a call of a standard name to the devices or to the program's library. That library also
   gets workspace queries and illegal arguments, so that the program sees the same block sizes and
   error handler as without Hyla. */
#include "src/api/interposer.h"

#include "kernels/base/caller.h"
#include "kernels/base/thread.h"
#include "kernels/host/thread_pool.h"
#include "src/api/convert.h"
#include "src/machine/host_library.h"

#include <errno.h>
#include <hyla/control.h>

static int mark_incomplete(struct request *r, int info)
{
    r->is_complete = false;
    return info;
}

static int run_step(struct call_context *c, const struct call *call)
{
    const struct tuning tuning = c->step.tuning;
    step_init_from_call(call, &c->step);
    c->step.tuning = tuning;
    const int error = step_locate_operands(&c->step);
    return error ? error : run_blocking(c);
}

/* Runs the call on the devices of `c`, or on the host if `c` is NULL. */
static int convert_and_run(struct intercepted_call *intercepted, struct call_context *c)
{
    struct call call;
    int info = intercepted->rejects_nan ? find_nan(&intercepted->call) : 0;
    if (info == 0 && !convert_operands(intercepted, &call))
        return HYLA_ERROR_NO_MEMORY;
    if (info == 0 && (info = check_pivots(&call)) != 0)
        convert_results(intercepted, &call, false);
    intercepted->is_rejected = info != 0;
    if (intercepted->is_rejected)
        return mark_incomplete(&intercepted->request, info);
    info = c ? run_step(c, &call) : run_call_on_host(&call);
    convert_results(intercepted, &call, info >= 0);
    return info;
}

/* A row-major call that runs out of memory has modified only copies, so it can still run on the
   host. */
static int run_on_devices(struct call_context *c)
{
    struct intercepted_call *intercepted = (struct intercepted_call *)c->request;
    const bool fits = !intercepted->has_library || can_call_host_library(&intercepted->call);
    const int info = fits ? convert_and_run(intercepted, c) : 0;
    if (fits && (info != HYLA_ERROR_NO_MEMORY || !intercepted->call.row_major))
        return info;
    intercepted->request.decision = fits ? DECISION_NO_MEMORY : DECISION_TOO_LARGE;
    return mark_incomplete(&intercepted->request, 0);
}

/* Host libraries run the routines that have no run_on_host function on one core, unless those
   consist of BLAS calls. */
static bool is_faster_on_cores(const struct request *r)
{
    if (r->call->routine->run_on_host || r->call->routine->may_offload_inner_calls ||
        r->decision == DECISION_DISABLED || r->call->rounding != FE_TONEAREST)
        return false;
    const struct workload work = get_call_workload(r->call);
    return get_workload_weight(&work) >= MIN_OFFLOAD_FLOPS && can_call_host_library(r->call) &&
           host_open();
}

static int run_on_host(struct request *r)
{
    struct intercepted_call *intercepted = (struct intercepted_call *)r;
    if (intercepted->is_rejected || (intercepted->has_library && !is_faster_on_cores(r)))
        return mark_incomplete(r, r->info);
    if (!host_open()) {
        r->decision = DECISION_NO_HOST_BLAS;
        return HYLA_ERROR_NO_HOST_BLAS;
    }
    const int info = convert_and_run(intercepted, NULL);
    return info < 0 && info != HYLA_ERROR_INTERNAL && intercepted->has_library
               ? mark_incomplete(r, info)
               : info;
}

/* Whether a host library makes this call on behalf of a call that Hyla has already intercepted.
   Only a candidate for offloading pays for unwinding the stack. */
static bool is_inner_call(const struct intercepted_call *intercepted)
{
    if (find_enclosing_scope(intercepted->site, false) != SCOPE_HOST_ONLY)
        return false;
    struct workload work;
    count_call_flops(&intercepted->call, &work);
    return screen_by_weight(get_workload_weight(&work)) != DECISION_OFFLOADED ||
           find_enclosing_scope(intercepted->site, true) == SCOPE_HOST_ONLY;
}

static enum intercept_result handle_call(struct intercepted_call *intercepted, int info)
{
    static const struct hooks INTERCEPT_HOOKS = {.run_step = run_on_devices,
                                                 .run_on_host = run_on_host};
    struct request *r = &intercepted->request;
    r->info = check_workspaces(&intercepted->call, info, &intercepted->workspaces);
    if (r->info != 0)
        return intercepted->has_library ? INTERCEPT_IGNORED : INTERCEPT_FAILED;
    intercepted->has_library &=
        !has_workspace_overflow(&intercepted->call, &intercepted->workspaces);
    if (is_workspace_query(&intercepted->workspaces)) {
        if (!is_inner_call(intercepted))
            prepare_for_call(&intercepted->call);
        return intercepted->has_library ? INTERCEPT_DECLINED : INTERCEPT_DONE;
    }
    if (intercepted->has_library && is_inner_call(intercepted))
        return INTERCEPT_IGNORED;

    if (intercepted->call.row_major)
        transpose_call(&intercepted->call);
    *r = (struct request){&INTERCEPT_HOOKS, .call = &intercepted->call};
    intercepted->is_rejected = false;
    limit_host_library_threads();
    dispatch_request(r);
    const int nan_info =
        r->is_complete && r->info > 0 && intercepted->call.routine->reports_nan_as_argument
            ? find_nan(&intercepted->call)
            : 0;
    if (nan_info) {
        r->info = nan_info;
        return INTERCEPT_DONE;
    }
    if (r->is_complete)
        return r->info < 0 ? INTERCEPT_FAILED : INTERCEPT_DONE;
    if (!intercepted->has_library)
        return intercepted->rejects_nan && find_nan(&intercepted->call) ? INTERCEPT_DONE
                                                                        : INTERCEPT_FAILED;
    r->info = 0;
    /* The inner calls of a small call are too small to offload as well, so only the report needs to
       track it. */
    if (intercepted->is_rejected || !r->needs_dispatch_end)
        return INTERCEPT_IGNORED;
    const bool offloads_inner_calls =
        intercepted->call.routine->may_offload_inner_calls &&
        (!r->is_history_independent || settings_get_offload() == OFFLOAD_ALWAYS);
    intercepted->enclosing_scope = enter_call_scope(
        offloads_inner_calls ? SCOPE_MAY_OFFLOAD : SCOPE_HOST_ONLY, intercepted->site);
    return INTERCEPT_DECLINED;
}

static void finish_call(const struct intercepted_call *intercepted)
{
    if (is_workspace_query(&intercepted->workspaces)) {
        correct_workspace_sizes(&intercepted->call, &intercepted->workspaces);
        return;
    }
    leave_call_scope(intercepted->enclosing_scope);
    dispatch_end(&intercepted->request);
}

/* Complex gemm has the highest operation count for a given size. */
static bool is_size_ignored(double size)
{
    return screen_by_weight(8 * size * size * size) != DECISION_OFFLOADED && !is_report_enabled();
}

static enum decision screen_call(const struct call *call, double *flops)
{
    const struct workload work = get_call_workload(call);
    *flops = work.flops;
    return screen_by_weight(get_workload_weight(&work));
}

/* An inner call's time belongs to its caller, which may be a task of Hyla's. */
static bool is_outermost(const struct forwarded_call *call)
{
    return !is_helper_thread() && !is_inside_job() &&
           find_enclosing_scope(call->site, !call->is_lightweight) == SCOPE_NONE;
}

/* Under HYLA_OFFLOAD=auto, whether an inner call is offloaded depends on the calls before it. That
   would change the signs and the order of a routine's vectors during a run. */
static void begin_forwarded_call(struct forwarded_call *call)
{
    const bool is_timed = is_report_enabled() && is_outermost(call);
    const bool is_host_only = call->returns_vectors && settings_get_offload() == OFFLOAD_AUTO &&
                              settings_is_reproducible();
    call->has_scope = is_timed || is_host_only;
    if (call->has_scope)
        call->enclosing_scope =
            enter_call_scope(is_host_only ? SCOPE_HOST_ONLY : SCOPE_MAY_OFFLOAD, call->site);
    call->stopwatch = is_timed ? stopwatch_start() : (struct stopwatch){0};
}

static void end_forwarded_call(const struct forwarded_call *call)
{
    if (call->has_scope)
        leave_call_scope(call->enclosing_scope);
    report_forwarded_call(call->name, &call->stopwatch);
}

static void *find_host_function(const char *name)
{
    return host_open() ? host_find_symbol(name) : NULL;
}

/* The copy replaces a BLAS call of the program, so it obeys the thread limit of the program's
   BLAS. */
static bool copy_in_parallel(const struct vector_copy *copy, int64_t saved_nanoseconds)
{
    static atomic_bool has_searched;
    const int saved_errno = errno;
    const struct caller caller = caller_save_state();
    if (!has_searched && !host_is_loaded) {
        find_program_blas_libraries();
        has_searched = true;
    }
    const bool is_parallel = settings_get_offload() != OFFLOAD_NEVER &&
                             thread_pool_get_size() > 1 && get_compute_thread_limit() > 1;
    if (is_parallel) {
        start_init_for_copy(1e-9 * (double)saved_nanoseconds);
        host_copy_vector(*copy);
    }
    caller_restore_state(&caller);
    errno = saved_errno;
    return is_parallel;
}

#define CHECK_ENTRY(name, parameters) check_##name,

const struct interposer hyla_interposer = {
    .version = HYLA_VERSION,
    .check = {FOR_EACH_CHECK(CHECK_ENTRY) check_linpack},
    .is_size_ignored = is_size_ignored,
    .handle_call = handle_call,
    .finish_call = finish_call,
    .dispatch_on_grid = dispatch_on_grid,
    .screen_call = screen_call,
    .start_stopwatch = report_start_stopwatch,
    .report_call = report_call,
    .get_reporting_flag = settings_get_reporting_flag,
    .begin_forwarded_call = begin_forwarded_call,
    .end_forwarded_call = end_forwarded_call,
    .enter_call_scope = enter_call_scope,
    .leave_call_scope = leave_call_scope,
    .find_enclosing_scope = find_enclosing_scope,
    .get_error_message = hyla_strerror,
    .find_host_function = find_host_function,
    .copy_in_parallel = copy_in_parallel,
};
