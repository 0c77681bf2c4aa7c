/* The common path of every call: decides whether to offload it, runs it, counts it and reports it.
   Blocking, recorded, predicted, intercepted and distributed calls differ only in their hooks. */
#ifndef SRC_CORE_DISPATCH_H
#define SRC_CORE_DISPATCH_H

#include "src/core/report.h"
#include "src/core/start_cost.h"
#include "src/core/step.h"
#include "src/plan/search.h"

struct request;

/* The state of a call that is a candidate for offloading. */
struct call_context {
    struct request *request;  /* NULL under run_call_on_cores */
    struct settings settings; /* one snapshot for the entire call */
    struct machine machine;   /* the devices that support the call's type */
    struct graph *graph;
    bool is_recording; /* the program owns the graph, which outlives the call */
    struct workload workload;
    struct step step;
    double predicted_seconds; /* the cost model's time for the chosen plan */
};

/* Customizes the dispatch for one kind of call. Any function may be NULL. Those that return int
   return an info. */
struct hooks {
    /* Sets c->machine, and c->graph if recording, instead of using the process's devices and a new
       graph. With this hook every call gets a context, regardless of its size. */
    void (*provide_machine)(struct call_context *c);
    /* Replaces step_locate_operands. */
    int (*locate_operands)(struct call_context *c);
    /* Combines this process's decision with those of all other processes. Called before and after
       the devices are initialized. */
    enum decision (*agree_on_decision)(struct call_context *c, enum decision own);
    /* Replaces run_blocking. */
    int (*run_step)(struct call_context *c);
    /* For a call that is not offloaded. decline_offload runs while the context still exists.
       run_on_host runs afterwards, in the thread's original floating-point mode. */
    int (*decline_offload)(struct call_context *c);
    int (*run_on_host)(struct request *r);
    bool skips_counters, skips_report;
    bool is_dry_run;       /* the program may make the same call afterwards */
    bool has_host_library; /* the interface loads the host library before every call */
};

/* The input and the result of a dispatch. Hooks that need more state embed the request as the first
   member of a larger struct. */
struct request {
    const struct hooks *hooks;
    struct call *call;
    /* of a distributed call: used to estimate its speedup */
    const struct call *per_process_call;
    bool is_forced; /* run as a graph regardless of the speedup, even with no device */

    /* Outputs, which must be zero initially. */
    bool is_complete; /* the call has run or failed; a hook that did not run it clears this */
    bool needs_dispatch_end;     /* the caller must run the call itself, then call dispatch_end */
    bool is_history_independent; /* see start_cost.h; if set, no inner call may be offloaded */
    int info;
    enum decision decision;
    double flops;
    struct stopwatch stopwatch;
};

/* Decides where r->call runs, runs it through r->hooks, and sets the outputs of `r`. A call that is
   too small to offload costs little more than the run_on_host hook. */
void dispatch_request(struct request *r);
/* Adds the call to the report. Callers use it after running a request with needs_dispatch_end. */
void dispatch_end(const struct request *r);

/* Runs a call of one of Hyla's h* names to completion. Returns info. */
int dispatch_blocking(struct call *call);

/* Returns whether a blocking call on host memory would be offloaded, without running it. May
   initialize the devices. */
bool would_offload(struct call *call);

/* Starts the background initialization of the devices if `call` would pay for it. For a call that
   is expected soon, as after a workspace query. */
void prepare_for_call(const struct call *call);

/* Runs c->step to completion, and updates the devices' speed corrections from its timing. Returns
   info. */
int run_blocking(struct call_context *c);

/* Makes a preliminary decision from HYLA_OFFLOAD and `weight`, a result of get_workload_weight.
   DECISION_OFFLOADED means only that the call is a candidate. */
static inline enum decision screen_by_weight(double weight)
{
    const enum offload policy = settings_get_offload();
    if (policy == OFFLOAD_NEVER)
        return DECISION_DISABLED;
    const bool is_large_enough =
        policy == OFFLOAD_ALWAYS ? weight > 0 : weight >= MIN_OFFLOAD_FLOPS;
    return is_large_enough ? DECISION_OFFLOADED : DECISION_TOO_SMALL;
}

/* Sets the value that hyla_block_width returns on this thread. */
void record_block_width(int64_t width);

#endif
