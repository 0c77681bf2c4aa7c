/* The cost model of LU on a process grid: gathered and distributed panels, and the complete Linpack
   solve. */
#ifndef SRC_PLAN_GRID_COST_H
#define SRC_PLAN_GRID_COST_H

#include "dag/algorithms/grid/distributed.h"
#include "src/plan/resources.h"

/* The rates are those of one process's devices and cores. */
struct grid_model {
    const struct resources *resources;
    const struct grid *grid;
    enum type type;
};

/* Returns the rates of the process's first device, or of its cores if it has no device. */
const struct rates *get_process_rates(const struct grid_model *model);

/* Returns the seconds from the last update of a panel with `rows` rows until its owners hold its
   factors. */
double estimate_panel_seconds(const struct grid_model *model, bool gathered, double rows);

/* Returns the height up to which a panel is factored faster gathered on one process than
   distributed. */
int64_t get_max_gathered_rows(const struct grid_model *model);

/* Returns the seconds from [A b] in pageable memory to the solution x, for a matrix that fits on
   the devices, or a negative value when out of memory. */
double estimate_linpack_seconds(const struct grid_model *model, struct distributed_matrix A);

/* The total that all processes receive, averaged over random matrices. */
struct traffic_estimate {
    double messages, bytes;
};

/* Returns the expected traffic of a Linpack solve of `A`. */
struct traffic_estimate estimate_linpack_traffic(const struct grid *grid,
                                                 struct distributed_matrix A);

#endif
