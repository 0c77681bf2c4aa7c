/* How the rows, or the columns, of a matrix are distributed along one dimension of a process grid.
 */
#ifndef DAG_ALGORITHMS_GRID_AXIS_H
#define DAG_ALGORITHMS_GRID_AXIS_H

#include "kernels/block.h"

enum dimension {
    GRID_ROWS,
    GRID_COLUMNS,
    REPLICATED /* not distributed: each process has every index */
};

/* Process `source` owns the first first_block_size indices. The following blocks of block_size
   indices are assigned round robin. */
struct axis {
    enum dimension dimension;
    int process_count, self; /* along that dimension */
    int source;
    int64_t first_block_size, block_size, length;
};

static inline struct axis make_replicated_axis(int64_t length)
{
    return (struct axis){REPLICATED, 1, 0, 0, UNBOUNDED, UNBOUNDED, length};
}

/* Returns `axis` with all its indices owned by `process`. */
static inline struct axis make_single_owner_axis(struct axis axis, int process)
{
    axis.source = process;
    axis.first_block_size = UNBOUNDED;
    return axis;
}

static inline int get_axis_owner(struct axis axis, int64_t i)
{
    const int64_t process_offset =
        i < axis.first_block_size ? 0 : 1 + (i - axis.first_block_size) / axis.block_size;
    return (int)((axis.source + process_offset) % axis.process_count);
}

/* Returns the end of the contiguous run of indices, starting at i, that have the owner of i. */
static inline int64_t get_run_end(struct axis axis, int64_t i)
{
    if (axis.process_count == 1)
        return axis.length;
    const int64_t end = i < axis.first_block_size
                            ? axis.first_block_size
                            : i + axis.block_size - (i - axis.first_block_size) % axis.block_size;
    return min64(end, axis.length);
}

/* Returns how many indices below i `process` owns. For the owner of i, that is the local index of
   i. */
static inline int64_t count_owned_below(struct axis axis, int process, int64_t i)
{
    const int64_t first_block_count = process == axis.source ? min64(i, axis.first_block_size) : 0;
    const int64_t remainder_count = max64(i - axis.first_block_size, 0),
                  block_count = remainder_count / axis.block_size;
    const int process_offset =
        (process - axis.source - 1 + axis.process_count) % axis.process_count;
    const int64_t last = block_count % axis.process_count;
    return first_block_count + block_count / axis.process_count * axis.block_size +
           (process_offset < last    ? axis.block_size
            : process_offset == last ? remainder_count % axis.block_size
                                     : 0);
}

static inline int64_t get_local_index(struct axis axis, int64_t i)
{
    return count_owned_below(axis, axis.self, i);
}

/* The inverse of get_local_index, for the indices that this process owns. */
static inline int64_t get_global_index(struct axis axis, int64_t local)
{
    const int64_t first_block_count = axis.self == axis.source ? axis.first_block_size : 0,
                  remainder_count = local - first_block_count;
    const int process_offset =
        (axis.self - axis.source - 1 + axis.process_count) % axis.process_count;
    return remainder_count < 0
               ? local
               : axis.first_block_size +
                     (remainder_count / axis.block_size * axis.process_count + process_offset) *
                         axis.block_size +
                     remainder_count % axis.block_size;
}

static inline int64_t get_local_length(struct axis axis)
{
    return get_local_index(axis, axis.length);
}

static inline int64_t get_max_local_length(struct axis axis)
{
    int64_t max_length = 0;
    for (int process = 0; process < axis.process_count; process++)
        max_length = max64(max_length, count_owned_below(axis, process, axis.length));
    return max_length;
}

/* Returns the axis of indices from .. to - 1, renumbered from 0. */
static inline struct axis slice_axis(struct axis axis, int64_t from, int64_t to)
{
    axis.source = get_axis_owner(axis, from);
    axis.first_block_size =
        from < axis.first_block_size
            ? axis.first_block_size - from
            : axis.block_size - (from - axis.first_block_size) % axis.block_size;
    axis.length = to - from;
    return axis;
}

#endif
