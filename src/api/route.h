/* Routes calls of Hyla's h* names to a prediction, a recording graph or a blocking dispatch. */
#ifndef SRC_API_ROUTE_H
#define SRC_API_ROUTE_H

#include "src/core/dispatch.h"
#include "src/core/grid.h"
#include "src/machine/host_library.h"

#include <hyla/control.h>
#include <hyla/graph.h>
#include <hyla/tuning.h>

/* The graph that this thread last passed to hyla_graph_record. Another thread may have closed it
   since. */
extern _Thread_local struct recording {
    hyla_graph *graph;
    uint64_t serial;
} recording;

/* Set while this thread is inside hyla_predict. */
extern _Thread_local struct predictor *current_predictor;

/* Returns the graph that this thread's calls are added to, or NULL. */
hyla_graph *get_recording_graph(void);

/* Add `call` to `graph`, or to this thread's prediction. Each returns 0 or an error. */
int record_call(hyla_graph *graph, struct call *call);
int predict_call(struct call *call);

/* Adds `call` to this thread's prediction, and stores the results in `grid`. Returns 0 or an
   error. */
int predict_linpack(struct grid_call *call, const struct network *network, struct hyla_grid *grid);

/* Stores "subject: reason" as the problem of this thread's prediction, and returns `error`. */
int fail_prediction(int error, const char *subject, const char *reason);

/* `info` is the result of the argument check, and is returned unless it is 0. Otherwise dry-runs,
   predicts, records or runs `call`, according to the thread's mode, and returns the result. */
int route_call(struct call *call, int info);

#endif
