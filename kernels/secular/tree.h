/* The divide-and-conquer tree for a real symmetric tridiagonal matrix, or for the singular values
   of a bidiagonal matrix. Compiles as C and CUDA.

   The matrix is halved level by level, down to single rows. A node's vectors are those of its two
   children times an orthogonal matrix U. An entry of U is computed from the row_field values of its
   row and the pair_field values of its column. The tree is a matrix of doubles with one row per
   matrix row. Its columns are the values and scratch, followed by the fields of each level from the
   root.

   An upper bidiagonal matrix is padded with a last row and a last column of zeros, and so is each
   node: the row between two children belongs to their parent. Its tree has the levels of the right
   vectors, and then those of the left vectors. */
#ifndef KERNELS_SECULAR_TREE_H
#define KERNELS_SECULAR_TREE_H

#include "kernels/block.h"

#ifdef __CUDACC__
#define SECULAR static __host__ __device__ __forceinline__
#else
#define SECULAR static inline
#endif

/* A merge finds the eigenpairs of D + z z^T. */
enum row_field {
    ROW_POSITION, /* in ascending order of D */
    ROW_Z,        /* 0 if it is negligible */
    ROW_POLE,
    ROW_WEIGHT,
    ROW_FIELDS
};

/* A root is stored as its distance from the nearest pole, since its distances from all the poles
   are needed to full relative accuracy. A deflated vector is a multiple of z at positions
   PAIR_FIRST .. PAIR_LAST - 1. Both kinds of vector have PAIR_ENTRY at position PAIR_LAST. */
enum pair_field {
    PAIR_ORIGIN,
    PAIR_SHIFT,
    PAIR_SCALE,
    PAIR_FIRST,
    PAIR_LAST,
    PAIR_ENTRY,
    PAIR_FIELDS
};

/* PAIR_FIRST of a root. The distances between singular values are those of their squares. */
enum { EIGENVALUE_ROOT = -1, SINGULAR_ROOT = -2 };

enum { LEVEL_FIELDS = ROW_FIELDS + PAIR_FIELDS, TREE_SCRATCH = 23, MAX_TREE_LEAF_SIZE = 128 };

/* A column-major matrix of doubles, with one column per field. */
struct table {
    double *data;
    int64_t ld;
};

static inline struct table make_table(struct block A)
{
    const struct table table = {(double *)get_element_address(A, 0, 0), A.ld};
    return table;
}

SECULAR double *get_field(struct table table, int column)
{
    return table.data + column * table.ld;
}

SECULAR struct table offset_table(struct table table, int64_t row, int column)
{
    table.data = get_field(table, column) + row;
    return table;
}

SECULAR int count_tree_levels(int64_t n)
{
    int levels = 0;
    while (INT64_C(1) << levels < n)
        levels++;
    return levels;
}

/* Returns the number of columns in all levels of a node of n rows. Each level has its row fields,
   and then its pair fields. */
SECULAR int count_level_columns(int64_t n)
{
    return count_tree_levels(n) * LEVEL_FIELDS;
}

SECULAR int count_tree_columns(int64_t n, bool singular)
{
    return TREE_SCRATCH + (singular ? 2 : 1) * count_level_columns(n);
}

SECULAR double get_pole_distance(bool singular, double pole, double origin)
{
    return singular ? (pole - origin) * (pole + origin) : pole - origin;
}

struct node {
    int64_t start, size;
};

SECULAR struct node get_child_node(struct node node, bool second)
{
    const int64_t upper_size = node.size / 2;
    const struct node child = {node.start + (second ? upper_size : 0),
                               second ? node.size - upper_size : upper_size};
    return child;
}

/* Returns the node that contains `row`, at depth `level` in a tree of n rows. */
SECULAR struct node find_tree_node(int64_t n, int level, int64_t row)
{
    struct node node = {0, n};
    for (; level > 0; level--)
        node = get_child_node(node, row >= get_child_node(node, true).start);
    return node;
}

/* Returns U(i,j). */
SECULAR double compute_merge_entry(struct table rows, int64_t i, struct table pairs, int64_t j)
{
    const double scale = get_field(pairs, PAIR_SCALE)[j], first = get_field(pairs, PAIR_FIRST)[j];
    const double position = get_field(rows, ROW_POSITION)[i], last = get_field(pairs, PAIR_LAST)[j];
    if (position == last)
        return get_field(pairs, PAIR_ENTRY)[j];
    if (first >= 0)
        return position >= first && position < last ? scale * get_field(rows, ROW_Z)[i] : 0;
    const double weight = get_field(rows, ROW_WEIGHT)[i];
    const double distance = get_pole_distance(first == SINGULAR_ROOT, get_field(rows, ROW_POLE)[i],
                                              get_field(pairs, PAIR_ORIGIN)[j]) -
                            get_field(pairs, PAIR_SHIFT)[j];
    return weight == 0 ? 0 : scale * weight / distance;
}

/* Returns element i of U x, where U is the block diagonal of the merge matrices at `level`.
   `levels` holds the fields of a subtree of order n. */
SECULAR double apply_tree_level(struct table levels, int64_t n, int level, const double *x,
                                int64_t i)
{
    const struct node node = find_tree_node(n, level, i);
    const struct table rows = offset_table(levels, 0, level * LEVEL_FIELDS);
    if (node.size == 1)
        return x[i];
    double sum = 0;
    for (int64_t j = node.start; j < node.start + node.size; j++)
        if (x[j] != 0)
            sum += compute_merge_entry(rows, i, offset_table(rows, 0, ROW_FIELDS), j) * x[j];
    return sum;
}

#endif
