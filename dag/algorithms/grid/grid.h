/* A grid of processes, and collective communication within groups of them.

   All processes make the same calls, with the same global sizes. A process that does not
   participate in a call has empty views, and its tasks are skipped. */
#ifndef DAG_ALGORITHMS_GRID_GRID_H
#define DAG_ALGORITHMS_GRID_GRID_H

#include "dag/algorithms/grid/axis.h"
#include "dag/graph.h"

/* The sizes and flags are the same on all processes. */
struct grid {
    struct graph *graph;
    const struct network *network;
    int64_t width;  /* of a panel, independent of the layout's block size */
    int64_t budget; /* bytes; the minimum over all devices */
    /* no device of any process owns more than 1 in owner_period block columns */
    int owner_period;
    bool has_single_device; /* every process has at most one device */
    /* each process shares its GPU with others, and may use message buffers there */
    bool shares_gpu;
    int64_t chunk_bytes;       /* the maximum message size */
    int64_t max_gathered_rows; /* a taller panel of LU stays distributed */
};

/* Returns whether an LU panel with panel_rows rows is factored by a single process. */
static inline bool is_gathered(const struct grid *grid, int64_t panel_rows)
{
    return grid->network->shape[GRID_ROWS] == 1 || panel_rows <= grid->max_gathered_rows;
}

/* The owners of a panel's columns factor the panels round robin. Returns the index of a column
   whose owner factors the panel that starts at `first`. */
static inline int64_t choose_panel_owner_column(const struct grid *grid, struct axis cols,
                                                int64_t first)
{
    return first / grid->width * cols.block_size % cols.length;
}

/* The processes of rank first, first + stride, ... */
struct group {
    int first, stride, size;
};

/* Returns the processes that have the coordinates of `rank`, except along the spanned
   dimensions. */
struct group make_process_group(const struct grid *grid, int rank, bool spans_rows,
                                bool spans_columns);

static inline struct group get_column_group(const struct grid *grid)
{
    return make_process_group(grid, network_get_rank(grid->network), true, false);
}

static inline int get_member_rank(struct group group, int index)
{
    return group.first + index * group.stride;
}

/* Sends A from rank `sender` to every member of `group`, through the member `entry`, which may be
   `sender`. Only the sender and the members call this. It does not wait. */
void broadcast_matrix(const struct grid *grid, enum priority_class priority, struct view A,
                      int sender, int entry, struct group group);

/* Sends A from rank `sender` to rank `receiver`. Only those two processes call this. It does not
   wait. */
void send_matrix(const struct grid *grid, enum priority_class priority, struct view A, int sender,
                 int receiver);

/* Broadcasts `count` integers from rank `root` to all processes, and waits for them. Returns false
   if the graph has failed. */
bool broadcast_integers(const struct grid *grid, int *values, int64_t count, int root);

/* all_reduce combines the `accumulator` values of all members of `group`, in an unspecified order,
   and waits until `accumulator` holds the result. `accumulator` and `scratch` have `bytes` bytes
   each. Returns false if the graph has failed. */
typedef void reduce_function(void *accumulator, const void *other, const void *context);
bool all_reduce(const struct grid *grid, struct group group, void *accumulator, void *scratch,
                int64_t bytes, reduce_function *combine, const void *context);

/* Returns a temporary column of `count` integers for the devices, which `fill` writes from a copy
   of `context`. */
struct view create_index_list(const struct grid *grid, int64_t count, task_function *fill,
                              const void *context, size_t context_size);
/* Returns a temporary column with a copy of `values`. */
struct view create_integer_list(const struct grid *grid, const int *values, int64_t count);

#endif
