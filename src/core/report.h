/* HYLA_REPORT: collects each routine's calls, times and offload decisions, and prints or writes
   them at exit. */
#ifndef SRC_CORE_REPORT_H
#define SRC_CORE_REPORT_H

#include "src/core/wall_time.h"

#include <stdbool.h>

/* Whether a call was offloaded, and otherwise the reason. */
enum decision {
    DECISION_OFFLOADED,
    DECISION_TOO_SMALL,  /* no speedup is predicted */
    DECISION_START_COST, /* the speedup does not yet cover the devices' initialization */
    DECISION_NO_DEVICE,
    DECISION_DISABLED,  /* HYLA_OFFLOAD=never */
    DECISION_NO_MEMORY, /* no useful block fits on the devices */
    DECISION_NESTED,    /* made inside a task */
    DECISION_TOO_LARGE, /* a size needs more than 32 bits */
    DECISION_NO_HOST_BLAS,
    DECISION_UNSUPPORTED,  /* a distributed call in a form that only ScaLAPACK supports */
    DECISION_BLAS_ON_HOST, /* ScaLAPACK's algorithm, none of whose BLAS calls was offloaded */
    DECISION_ROUNDING,     /* the thread does not round to nearest */
    DECISION_COUNT
};

/* Whether HYLA_REPORT is set. Costs a load and a branch. */
bool is_report_enabled(void);

/* Returns a stopwatch, which is started only if the report is enabled. */
static inline struct stopwatch report_start_stopwatch(void)
{
    return is_report_enabled() ? stopwatch_start() : (struct stopwatch){0};
}

/* Add a call that ends now to the report, if `stopwatch` was started. `name` must be a string
   literal. report_forwarded_call is for a routine that Hyla lacks. Thread-safe. */
void report_call(const char *name, enum decision decision, double flops,
                 const struct stopwatch *stopwatch);
void report_forwarded_call(const char *name, const struct stopwatch *stopwatch);

/* Adds `seconds` to a routine whose calls have been reported already. Thread-safe. */
void report_add_seconds(const char *name, double seconds);

/* Records the transports that messages have used. `transport_mask` has a bit for each enum
   transport. */
void report_transports(int transport_mask);

#endif
