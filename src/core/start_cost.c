#include "src/core/start_cost.h"

#include "dag/device.h"
#include "kernels/base/launcher.h"
#include "kernels/host/thread_pool.h"
#include "src/core/wall_time.h"
#include "src/plan/search.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <math.h>
#include <sys/auxv.h>

/* About what a GPU's initialization, first call and teardown take, in seconds. */
static const double START_COST = 0.5;

/* A history-independent call pays a one-time cost if this number of repetitions would recover it. A
   lower value wastes that cost less often, but more loops then run on the host in every
   iteration. */
enum { EXPECTED_REPETITIONS = 25 };

/* The cores that each MPI rank is assumed to have, whatever its affinity mask. */
enum { NOMINAL_RANK_CORES = 4 };

/* Timeouts, in seconds, of a deterministic call's wait for the background initialization. The
   initialization needs the dynamic loader's lock, which a constructor's caller holds during
   dlopen. */
static const double INIT_TIMEOUT = 60, INIT_TIMEOUT_IN_LOADER = 2;

struct workload get_priced_workload(const struct call *call, const struct settings *settings)
{
    struct workload workload = get_call_workload(call);
    if (is_history_independent(&workload, settings) && get_job_rank() >= 0)
        workload.nominal_core_count = NOMINAL_RANK_CORES;
    return workload;
}

/* Adds `seconds` to a total, and returns the new total in seconds. */
static double accumulate_seconds(_Atomic int64_t *total_microseconds, double seconds)
{
    const int64_t microseconds = (int64_t)(seconds * 1e6);
    return 1e-6 * (double)(atomic_fetch_add(total_microseconds, microseconds) + microseconds);
}

/* A one-time cost is deferred until the calls so far would have saved as much, which bounds what a
   program can lose. */
bool is_worth_compiling(const struct workload *workload, const struct machine *machine,
                        const struct settings *settings, double saved_seconds)
{
    static _Atomic int64_t missed_microseconds[TYPE_INT];
    double cost = 0;
    for (int i = 0; i < machine->count; i++)
        cost = fmax(cost, machine->devices[i]->description.compile_seconds);
    if (cost == 0)
        return true;
    const double total = accumulate_seconds(&missed_microseconds[workload->type], saved_seconds);
    return (is_history_independent(workload, settings) ? EXPECTED_REPETITIONS * saved_seconds
                                                       : total) >= cost;
}

/* Returns the seconds that all calls on the host would have saved on the devices. */
static double accumulate_missed_savings(double saved_seconds, bool is_dry_run)
{
    static _Atomic int64_t missed_microseconds;
    static _Thread_local double dry_run_seconds;
    const double new_seconds =
        is_dry_run ? saved_seconds : fmax(saved_seconds - dry_run_seconds, 0);
    dry_run_seconds = is_dry_run ? saved_seconds : 0;
    return accumulate_seconds(&missed_microseconds, new_seconds);
}

/* Estimates the seconds saved on a GPU that is not initialized yet. The background initialization
   loads the host library, so a deterministic estimate uses that library's rates only if
   `has_host_library`. */
static double estimate_saved_seconds(struct workload workload, const struct settings *settings,
                                     bool has_host_library)
{
    if (settings->reproducible && !has_host_library && workload.nominal_core_count == 0)
        workload.nominal_core_count = thread_pool_count_cores();
    struct search search;
    search_begin(&search, &workload, NULL, settings);
    return search_estimate_savings(&search);
}

/* Returns the seconds that one call must save to initialize the devices. If decisions need not be
   reproducible, the threshold falls by an eighth of the process's age, since an old process is
   likely to keep running; and an initialization in progress counts as half complete. */
static double get_start_threshold(const struct workload *workload, const struct settings *settings)
{
    if (settings->reproducible)
        return START_COST / (computes_vectors(workload) ? EXPECTED_REPETITIONS : 1);
    return machine_is_opening() ? START_COST / 2
                                : fmax(START_COST - get_process_age() / 8, START_COST / 2);
}

static bool is_called_by_loader(void)
{
    enum { MAX_FRAMES = 256 };
    void *frames[MAX_FRAMES];
    const int frame_count = backtrace(frames, MAX_FRAMES);
    for (int i = 0; i < frame_count; i++) {
        Dl_info object;
        if (dladdr(frames[i], &object) && (uintptr_t)object.dli_fbase == getauxval(AT_BASE))
            return true;
    }
    return false;
}

/* Returns whether no background initialization is in progress. Only one wait can time out. */
static bool wait_for_background_init(void)
{
    static atomic_bool has_timed_out;
    if (machine_is_opening() && !has_timed_out)
        has_timed_out =
            !machine_wait_for_open(is_called_by_loader() ? INIT_TIMEOUT_IN_LOADER : INIT_TIMEOUT);
    return !machine_is_opening();
}

/* The background initialization starts when the missed savings reach half of START_COST, so that
   the call at which they reach START_COST waits only briefly. */
static enum decision decide_deterministically(const struct workload *workload,
                                              const struct settings *settings, double saved_seconds,
                                              bool is_dry_run)
{
    if (saved_seconds < get_start_threshold(workload, settings)) {
        if (computes_vectors(workload))
            return DECISION_START_COST;
        const double missed_seconds = accumulate_missed_savings(saved_seconds, is_dry_run);
        if (missed_seconds < START_COST) {
            if (missed_seconds >= START_COST / 2)
                machine_open_async();
            return DECISION_START_COST;
        }
    }
    return wait_for_background_init() ? DECISION_OFFLOADED : DECISION_START_COST;
}

/* A call waits for the initialization only if its own savings pay for it. */
static enum decision decide_by_timing(const struct workload *workload,
                                      const struct settings *settings, double saved_seconds,
                                      bool is_dry_run)
{
    const double threshold = get_start_threshold(workload, settings);
    if (saved_seconds >= threshold)
        return machine_wait_for_open(saved_seconds) ? DECISION_OFFLOADED : DECISION_START_COST;
    if (accumulate_missed_savings(saved_seconds, is_dry_run) >= threshold)
        machine_open_async();
    return DECISION_START_COST;
}

static bool is_start_cost_paid(const struct workload *workload, const struct settings *settings)
{
    if (!settings->reproducible)
        return machine_is_open(&settings->devices);
    return machine_is_unavailable(&settings->devices) ||
           (machine_is_in_use() && !computes_vectors(workload));
}

enum decision decide_on_start_cost(const struct workload *workload, const struct settings *settings,
                                   bool has_host_library, bool is_dry_run)
{
    if (is_start_cost_paid(workload, settings))
        return DECISION_OFFLOADED;
    /* Every interface must make the same decision on a history-independent call. */
    const double saved_seconds = estimate_saved_seconds(
        *workload, settings, has_host_library && !is_history_independent(workload, settings));
    if (saved_seconds <= 0)
        return DECISION_TOO_SMALL;
    return (settings->reproducible ? decide_deterministically : decide_by_timing)(
        workload, settings, saved_seconds, is_dry_run);
}

void start_init_for_call(const struct workload *workload, const struct settings *settings)
{
    if (!machine_is_open(&settings->devices) &&
        estimate_saved_seconds(*workload, settings, false) >=
            get_start_threshold(workload, settings))
        machine_open_async();
}

/* Half of START_COST suffices, since the rest of the copy and the copy of the result will save
   more. */
void start_init_for_copy(double saved_seconds)
{
    static atomic_bool has_requested_init;
    if (saved_seconds < START_COST / 2 || settings_get_offload() != OFFLOAD_AUTO ||
        is_inside_job() || atomic_exchange(&has_requested_init, true))
        return;
    struct settings settings;
    settings_read(&settings);
    if (!machine_is_open(&settings.devices))
        machine_open_async();
}
