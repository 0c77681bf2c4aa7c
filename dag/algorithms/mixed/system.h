/* The state shared by the stages of a mixed-precision solve. A and its factors stay on the devices.
   The vectors are host matrices, which stay acquired by the host except while tasks use them. */
#ifndef DAG_ALGORITHMS_MIXED_SYSTEM_H
#define DAG_ALGORITHMS_MIXED_SYSTEM_H

#include "dag/algorithms/mixed/mixed.h"
#include "dag/algorithms/norms.h"

struct host_vectors {
    struct view view;
    struct block block; /* its buffer is NULL if the graph has failed */
};

struct mixed_system {
    struct graph *graph;
    bool hermitian;
    int64_t width;
    struct view A, factors, P;  /* the factors are those of R A S */
    struct host_vectors scales; /* two columns: the diagonals of R and of S */
    double norm, scaled_norm;   /* the largest row sums of |A| and of |R A S| */
};

static inline struct block get_column_vector(struct block X, int64_t j)
{
    return get_sub_block(X, 0, j, X.rows, 1);
}

/* Returns an uninitialized host matrix, acquired for writing. */
static inline struct host_vectors create_host_vectors(struct graph *g, enum type type, int64_t rows,
                                                      int64_t cols)
{
    const struct view X = graph_create_host_matrix(g, type, rows, cols);
    return (struct host_vectors){X, graph_acquire(g, X, MODE_WRITE)};
}

/* Waits for the tasks that use X, after which the host may read and write X. */
static inline void reacquire_vectors(struct graph *g, struct host_vectors X)
{
    graph_acquire(g, X.view, MODE_UPDATE);
}

/* Sets s->scales, s->norm and s->scaled_norm. Returns 0, or a negative ITER_ code. Defined in
   scaling.c. */
int compute_equilibration(struct mixed_system *s);

/* Computes X in at most max_steps steps after the first solve. Returns the number of steps, or a
   negative ITER_ code. Defined in refine.c. */
int refine_solution(const struct mixed_system *s, int max_steps, struct block B,
                    struct host_vectors X);

#endif
