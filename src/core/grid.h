/* Dispatch of calls whose matrices are distributed over a process grid. */
#ifndef SRC_CORE_GRID_H
#define SRC_CORE_GRID_H

#include "dag/algorithms/grid/distributed.h"
#include "dag/network.h"
#include "src/core/call.h"
#include "src/core/report.h"

/* The rows are distributed over GRID_ROWS and the columns over GRID_COLUMNS. */
struct distribution {
    struct axis rows, cols;
};

/* How a call departs from the behavior of a ScaLAPACK routine, which has all fields false. */
struct grid_policy {
    bool is_forced; /* the call is never declined: a process with no device uses its cores */
    bool requires_native_arithmetic;
    bool writes_back_last_operand_only; /* the other results are discarded on the devices */
};

/* Hooks for a prediction. provide_machine supplies the simulated machine. finish_prediction runs
   after the step if there is one process, and instead of the step if there are several. */
struct simulated_grid {
    void (*provide_machine)(struct call_context *c);
    int (*finish_prediction)(struct call_context *c, const struct grid *grid,
                             struct distributed_matrix A);
};

/* The blocks of `call` have the global sizes, and the address and leading dimension of this
   process's part, which is in host memory. Vectors are replicated on every process, and pivots
   count from the matrix's first row. The routine must have a `build_on_grid`. */
struct grid_call {
    struct call call;
    struct distribution layouts[MAX_ARGUMENTS];
    bool is_rejected; /* the local arguments are unusable, so no process may offload */
    struct grid_policy policy;
    const struct simulated_grid *simulated; /* NULL unless the call is a prediction */
};

/* Collective. The settings must be the same on all processes, and all get the same decision. On
   DECISION_OFFLOADED the call has run and `info` is set. On any other decision nothing has changed,
   except that a forced call has run, and the decision is the reason why this process used its
   cores. An info below -1000 is a failure, which leaves the result unspecified. The caller must
   report the call. */
enum decision dispatch_on_grid(const struct grid_call *call, const struct network *network,
                               int *info);

#endif
