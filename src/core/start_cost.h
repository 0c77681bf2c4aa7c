/* The costs that a process pays once, for initializing the devices and for compiling their kernels,
   and which call pays them.

   With settings->reproducible the decisions are a function of the sequence of calls. The background
   initialization may then shorten a call's wait, but changes no decision. */
#ifndef SRC_CORE_START_COST_H
#define SRC_CORE_START_COST_H

#include "src/core/call.h"
#include "src/core/report.h"
#include "src/machine/machine.h"

/* Whether the offload decision must depend on this call alone. The signs of eigenvectors and
   singular vectors differ between the host's library and Hyla, and must not change within a run. */
static inline bool is_history_independent(const struct workload *workload,
                                          const struct settings *settings)
{
    return settings->reproducible && computes_vectors(workload);
}

/* Returns get_call_workload(call). For a history-independent call under MPI, it sets a nominal core
   count, so that all ranks estimate the same host time. */
struct workload get_priced_workload(const struct call *call, const struct settings *settings);

/* Returns DECISION_OFFLOADED if the call may use the devices, even if it must initialize them. Only
   for HYLA_OFFLOAD=auto, and after begin_active_call. `has_host_library` means that the host
   library is always loaded before such a call. `is_dry_run` means that the thread may make the same
   call next, whose savings are then counted once. */
enum decision decide_on_start_cost(const struct workload *workload, const struct settings *settings,
                                   bool has_host_library, bool is_dry_run);

/* Whether a call that saves `saved_seconds` may use devices that compile kernels for each type. */
bool is_worth_compiling(const struct workload *workload, const struct machine *machine,
                        const struct settings *settings, double saved_seconds);

/* Starts the background initialization if `workload` would pay for it. Call after
   begin_active_call. */
void start_init_for_call(const struct workload *workload, const struct settings *settings);

/* For a matrix that is being copied, probably for a LAPACK call. Starts the background
   initialization once the parallel copy's `saved_seconds` are enough to pay for it. Call after
   begin_active_call. */
void start_init_for_copy(double saved_seconds);

#endif
