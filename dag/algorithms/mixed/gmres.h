/* Flexible GMRES for one right-hand side, by reverse communication. For the last basis vector v,
   the caller computes a direction z that approximates A^-1 v, and the product A z. */
#ifndef DAG_ALGORITHMS_MIXED_GMRES_H
#define DAG_ALGORITHMS_MIXED_GMRES_H

#include "dag/graph.h"

struct gmres;

/* Returns a solver for at most max_steps steps on vectors with the type and length of x, or NULL if
   the graph has failed. The graph owns the solver, which is valid until the graph's step has
   run. */
struct gmres *gmres_create(struct graph *g, struct block x, int max_steps);

/* Restarts from x and its residual r, which must not be zero. */
void gmres_start(struct gmres *solver, struct block x, struct block r);

/* Returns the last basis vector, in the solver's own storage. */
struct block gmres_get_last_vector(const struct gmres *solver);

/* Adds the direction z, where w = A z. Updates x to the minimum-residual iterate, and r to its
   residual. */
void gmres_run_step(struct gmres *solver, struct block z, struct block w, struct block x,
                    struct block r);

#endif
