/* Process grids and collective operations, with or without MPI. All functions except
   get_grid_position and hash_string are collective. */
#ifndef TIMING_HPL_RANKS_H
#define TIMING_HPL_RANKS_H

#include "dag/network.h"

#include <stdbool.h>
#include <stddef.h>

/* This process as a 1 x 1 grid. */
extern struct network single_process_network;

/* Returns all the ranks as a grid of one row. MPI is initialized only if a launcher started this
   process. */
struct network *world_open(void);

/* Returns a grid of the first shape[0] * shape[1] ranks of `world`, or NULL on the other ranks.
   World rank 0 is also rank 0 of the grid. */
struct network *grid_open(const struct network *world, const int shape[2], bool column_major);
/* Writes the grid row and column of `rank` to `position`. */
void get_grid_position(int rank, const int shape[2], bool column_major, int position[2]);

/* Closes a grid or the world. The world must be closed last. */
void ranks_close(struct network *network);

/* Copies `data` from rank 0 to all other ranks. */
void broadcast_bytes(const struct network *network, void *data, size_t bytes);

/* Returns on every rank an array of all ranks' `local` values, each `bytes` long. The caller frees
   it. */
void *allgather_bytes(const struct network *network, const void *local, size_t bytes);

void wait_at_barrier(const struct network *network);

/* Returns the hash `key` updated with `text`, which may be NULL. Start with key 0. Ranks compare
   names by these hashes. */
uint64_t hash_string(uint64_t key, const char *text);

#endif
