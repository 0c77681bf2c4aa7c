/* An index of matrices by memory address: a treap in which each subtree stores its bounding box, so
   that the matrices overlapping a block are found in logarithmic time. NULL is the empty index. */
#ifndef DAG_RUNTIME_INDEX_H
#define DAG_RUNTIME_INDEX_H

#include "kernels/block.h"

/* Must be the first member of the indexed struct. Before insertion only `block` need be set, and it
   must not be empty. */
struct index_entry {
    struct block block;
    struct index_entry *children[2];
    struct bounding_box {
        uintptr_t first, end;
        /* top and bottom are addresses modulo `stride`, if that is not 0 */
        uintptr_t stride, top, bottom;
    } box;
};

/* The index allocates nothing and does not own its entries. Removing an absent entry has no
   effect. */
void index_insert(struct index_entry **index, struct index_entry *entry);
void index_remove(struct index_entry **index, const struct index_entry *entry);

/* Returns the first entry after `previous`, in address order, that overlaps `block`, or NULL. Pass
   NULL as `previous` to start the search. */
void *index_find_overlap(struct index_entry *index, struct block block, const void *previous);

#define FOR_OVERLAPS(x, index, block)                                                              \
    for ((x) = index_find_overlap(index, block, NULL); (x);                                        \
         (x) = index_find_overlap(index, block, x))

#endif
