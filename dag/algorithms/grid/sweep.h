/* The outer loops that the distributed algorithms share. Each panel is applied to columns of a
   result, and the next panel is communicated during the rest of the update.

   The result's columns are partitioned into superblocks, which give each process a block column
   about one panel wide. Superblocks are grouped into superpanels that fit on every process's
   devices. */
#ifndef DAG_ALGORITHMS_GRID_SWEEP_H
#define DAG_ALGORITHMS_GRID_SWEEP_H

#include "dag/algorithms/grid/distributed.h"

struct range {
    int64_t first, end;
};

/* While the matrix is being uploaded, up to this many panels of a factorization are applied to the
   uploaded columns, and retained for the other columns. Each retained panel occupies one slot. */
enum { PANEL_SLOT_COUNT = 8 };

struct sweep {
    struct distributed_matrix result;
    int64_t depth; /* the panels cover 0 .. depth - 1 */
    /* Panels are columns of the result, and act only on the columns to their right. */
    bool is_factorization;
    bool exchanges_rows;

    /* Prepares `panel` in `slot` for the update of `columns`, and factors it first if
       needs_factoring. It may wait for the panel, since all tasks of the previous panel have been
       submitted. Returns false to end the sweep. */
    bool (*prepare_panel)(const struct sweep *sweep, int slot, struct range panel,
                          bool needs_factoring, struct range columns);
    /* Submits the update of `columns` by the panel in `slot`, on block_index. The priority is high
       if the columns are the next panel. The columns lie within one superblock, unless
       exchanges_rows is set. */
    void (*apply_panel)(const struct sweep *sweep, int slot, struct range columns,
                        int64_t block_index, enum priority_class priority);
    void (*drop_panel)(const struct sweep *sweep, int slot);
    const struct grid *grid;
    void *context; /* for the three callbacks */
};

/* Applies all panels. Returns false if a callback ended the sweep, or the graph has failed. */
bool run_sweep(const struct sweep *sweep);

/* Returns the bytes that remain on each device after A and its panels. A negative result means that
   A is out of core. */
int64_t get_unused_device_bytes(const struct grid *grid, struct distributed_matrix A,
                                bool exchanges_rows);

/* Returns the width in global columns. */
int64_t get_superblock_width(const struct grid *grid, struct axis cols);

/* LU applies a panel in this many parts, so that the row exchange of one part overlaps the update
   of another. A part must lie on one device. */
enum { UPDATE_PART_COUNT = 4 };

/* Returns the end of the part of `columns` that starts at `left`. */
int64_t get_update_part_end(const struct grid *grid, struct axis cols, struct range columns,
                            int64_t left);

/* The number of panels that are applied during the upload, and the columns in each part of the
   matrix. */
struct upload_overlap {
    int panel_count;
    int64_t part_width;
};

/* Returns the number of columns to which panel k is first applied: one part for the first half of
   the overlap's panels, and one more part for each later quarter. */
static inline int64_t count_active_columns(struct upload_overlap overlap, int64_t k,
                                           int64_t column_count)
{
    return k < overlap.panel_count
               ? min64(max64(UPDATE_PART_COUNT * k / overlap.panel_count, 1) * overlap.part_width,
                       column_count)
               : column_count;
}

/* Returns the overlap for a factorization of the first `depth` columns of A. Its panel_count is 0
   if the matrix or the unused memory is too small for two panels. */
struct upload_overlap plan_upload_overlap(const struct grid *grid, struct distributed_matrix A,
                                          int64_t depth, bool exchanges_rows);

/* Returns `columns` of A, with the block index of the superblock that contains the first column. */
struct distributed_matrix slice_superblock(const struct grid *grid, struct distributed_matrix A,
                                           struct range columns);

#endif
