/* Internal access to a hyla_graph, for the steps that are not BLAS or LAPACK routines. */
#ifndef SRC_API_GRAPH_H
#define SRC_API_GRAPH_H

#include "dag/runtime.h"

#include <hyla/graph.h>

/* Returns 0 if a step can be added to `graph` now, and otherwise the error. `graph` may be NULL. */
int check_can_add_step(const hyla_graph *graph);

/* Locates the operands of `step`, and adds it to `graph` under the graph's mutex. Returns 0 or an
   error. */
int add_custom_step(hyla_graph *graph, struct step *step);

/* Converts `matrix` to `block`. Returns false if its type, sizes or address are invalid. */
bool convert_matrix_to_block(struct hyla_matrix matrix, struct block *block);

#endif
