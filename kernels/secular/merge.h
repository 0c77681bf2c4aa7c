/* Fills the tree, one level at a time from the leaves, in O(n^2). Compiles as C and CUDA.

   Only the first and last rows of each node's eigenvectors, or right singular vectors, are stored,
   since the next merge needs no others. A level is processed in the phases of enum merge_phase, and
   the rows are independent within each phase.

   Tearing and deflation perturb each entry by a few ulps of its own scale, and not of the matrix's
   norm, so that the small values of a graded or block-diagonal matrix have accurate vectors. */
#ifndef KERNELS_SECULAR_MERGE_H
#define KERNELS_SECULAR_MERGE_H

#include "kernels/secular/root.h"
#include "kernels/secular/tree.h"

#include <assert.h>

enum scratch_field {
    VALUES,      /* of the nodes that are solved */
    SUBDIAGONAL, /* unscaled */
    DIAGONAL,    /* scaled */
    COUPLING,    /* the subdiagonal, scaled */
    EXPONENT,    /* of that scale, in row 0; NaN if the matrix is not finite */
    TEAR_RATIO,  /* see choose_tear_ratio */
    FIRST_ROW_ENTRY,
    LAST_ROW_ENTRY,
    OUTER_ROW_ENTRY, /* the upper child's first row, and the lower child's last row */
    POLE_COUNT,      /* in a node's first row */
    /* Indexed by sorted position: */
    UNSORTED_VALUES,
    SORTED_Z,
    POLE_INDEX,
    UNSORTED_PAIRS,
    /* Indexed by pole: */
    POLES = UNSORTED_PAIRS + PAIR_FIELDS,
    SQUARES,
    ROOT_ORIGINS,
    ROOT_SHIFTS,
    SCRATCH_FIELDS,
    UNSCALED_DIAGONAL = UNSORTED_VALUES /* until the first merge */
};
static_assert((int)SCRATCH_FIELDS == (int)TREE_SCRATCH, "tree.h leaves room for these");

/* The value of a bidiagonal node's null vector, which makes it sort first. */
#define NULL_VALUE (-1.0)

/* The largest entry is scaled to this binary exponent, which leaves range for the small ones. */
enum { SCALED_EXPONENT = 500 };

/* Lower bounds, in the unit of a merge, that keep the squares of its unnormalized vectors finite.
   An entry of z below Z_FLOOR is deflated, and so is one of two eigenvalue poles that are closer
   than GAP_FLOOR. A bidiagonal node's first pole is 0 and cannot be deflated, so its z and all the
   other poles are raised to Z_FLOOR; a singular value of that magnitude represents 0. */
#define Z_FLOOR 0x1p-130
#define GAP_FLOOR 0x1p-300

/* Tearing out the off-diagonal entry e subtracts |e| ratio from the diagonal entry `upper`, and
   |e| / ratio from `lower`. Returns the ratio that changes both in proportion, limited so that
   neither term exceeds both |e| and its diagonal entry. */
SECULAR double choose_tear_ratio(double upper, double e, double lower)
{
    const double larger = fmax(fabs(upper), fabs(lower)), smaller = fmin(fabs(upper), fabs(lower));
    if (e == 0 || larger <= fabs(e))
        return 1;
    const double ratio = fmin(fmin(sqrt(larger / smaller), larger / fabs(e)), 0x1p500);
    return fabs(upper) > fabs(lower) ? ratio : 1 / ratio;
}

/* Sets EXPONENT for the matrix in UNSCALED_DIAGONAL and SUBDIAGONAL. */
COLLECTIVE void choose_scale(struct table tree, int64_t n)
{
    const double *d = get_field(tree, UNSCALED_DIAGONAL), *e = get_field(tree, SUBDIAGONAL);
    double max_abs = 0;
    for (int64_t i = LANE_INDEX; i < n; i += LANE_COUNT)
        max_abs =
            isnan(d[i]) || isnan(e[i]) ? INFINITY : fmax(max_abs, fmax(fabs(d[i]), fabs(e[i])));
    max_abs = reduce_lanes_max(max_abs);
    const int exponent = isfinite(max_abs) && max_abs > 0 ? ilogb(max_abs) - SCALED_EXPONENT : 0;
    *get_field(tree, EXPONENT) = isfinite(max_abs) ? (double)exponent : NAN;
}

/* Entry i of an unscaled field, after scaling. It is 0 outside the matrix, and throughout a matrix
   that is not finite, so that every index stays in range. */
SECULAR double get_scaled_entry(struct table tree, int64_t n, int column, int64_t i)
{
    const double exponent = *get_field(tree, EXPONENT);
    return i < 0 || i >= n || isnan(exponent) ? 0
                                              : ldexp(get_field(tree, column)[i], -(int)exponent);
}

/* Makes row i a node of its own, by tearing out the off-diagonal entries on both sides. */
SECULAR void tear_row(struct table tree, int64_t n, bool singular, int64_t i)
{
    const double d = get_scaled_entry(tree, n, UNSCALED_DIAGONAL, i),
                 above = get_scaled_entry(tree, n, SUBDIAGONAL, i - 1),
                 below = get_scaled_entry(tree, n, SUBDIAGONAL, i);
    const double ratio_above =
        choose_tear_ratio(get_scaled_entry(tree, n, UNSCALED_DIAGONAL, i - 1), above, d);
    const double ratio_below =
        choose_tear_ratio(d, below, get_scaled_entry(tree, n, UNSCALED_DIAGONAL, i + 1));
    get_field(tree, VALUES)[i] =
        singular ? NULL_VALUE : d - fabs(above) / ratio_above - fabs(below) * ratio_below;
    get_field(tree, DIAGONAL)[i] = d;
    get_field(tree, COUPLING)[i] = below;
    get_field(tree, TEAR_RATIO)[i] = ratio_below;
    get_field(tree, FIRST_ROW_ENTRY)[i] = get_field(tree, LAST_ROW_ENTRY)[i] = 1;
}

/* The state of one merge. The tables start at the node's first row. */
struct merge {
    int64_t size, upper_size;
    bool singular, is_descending;
    double unit; /* a power of 2, or 0, that divides the poles and z so that |z| < 1 */
    double upper_factor, lower_factor; /* z is these times the children's boundary rows */
    struct table scratch, unsorted, rows, pairs, left_rows, left_pairs;
};

COLLECTIVE double divide_by_unit(double x, double unit)
{
    return unit > 0 ? x / unit : 0;
}

COLLECTIVE double restore_unit(const struct merge *m, double value)
{
    return m->singular && value <= 1024 * Z_FLOOR ? 0 : value * m->unit;
}

COLLECTIVE void sort_row(const struct merge *m, int64_t i)
{
    const double *d = get_field(m->scratch, VALUES);
    const bool upper = i < m->upper_size;
    int64_t low = upper ? m->upper_size : 0;
    for (int64_t high = upper ? m->size : m->upper_size; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (upper ? d[middle] < d[i] : d[middle] <= d[i])
            low = middle + 1;
        else
            high = middle;
    }
    const int64_t position = i + low - m->upper_size;
    const double top = get_field(m->scratch, FIRST_ROW_ENTRY)[i],
                 bottom = get_field(m->scratch, LAST_ROW_ENTRY)[i];
    double z = upper ? m->upper_factor * bottom : m->lower_factor * top;
    const double value = m->singular ? fmax(d[i], 0.0) : d[i],
                 pole = divide_by_unit(value, m->unit);
    if (m->singular && position == 0)
        z = copysign(fmax(fabs(z), Z_FLOOR), z);
    else if (fabs(z) <= fmax(DBL_EPSILON * (m->singular ? pole : sqrt(fabs(pole))), Z_FLOOR))
        z = 0;
    get_field(m->unsorted, PAIR_ORIGIN)[position] = value;
    get_field(m->unsorted, PAIR_SHIFT)[position] = get_field(m->unsorted, PAIR_SCALE)[position] = 0;
    get_field(m->unsorted, PAIR_ENTRY)[position] = 1;
    get_field(m->unsorted, PAIR_FIRST)[position] = get_field(m->unsorted, PAIR_LAST)[position] =
        get_field(m->rows, ROW_POSITION)[i] = (double)position;
    get_field(m->scratch, SORTED_Z)[position] = get_field(m->rows, ROW_Z)[i] = z;
    get_field(m->scratch, OUTER_ROW_ENTRY)[i] = upper ? top : bottom;
}

/* Adjacent poles that rotations have combined into one entry of z. */
struct cluster {
    int64_t first, last;
    double value, norm, square; /* the pole, and the norm of z and its square */
};

/* Stores the cluster x as pole pole_index. Its root will replace the pair at position x.last. */
COLLECTIVE void add_pole(const struct merge *m, struct cluster x, int64_t pole_index)
{
    get_field(m->scratch, POLES)[pole_index] = x.value;
    get_field(m->scratch, SQUARES)[pole_index] = x.square;
    get_field(m->unsorted, PAIR_SCALE)[x.last] = 1;
    get_field(m->unsorted, PAIR_FIRST)[x.last] = m->singular ? SINGULAR_ROOT : EIGENVALUE_ROOT;
    get_field(m->unsorted, PAIR_LAST)[x.last] = -1;
}

/* Returns the cluster x extended by position `next`, whose pole is d. The rotation deflates one
   eigenvector, which is orthogonal to z. */
COLLECTIVE struct cluster extend_cluster(const struct merge *m, struct cluster x, int64_t next,
                                         double d, double z)
{
    /* Each new value is computed from the nearer old value. */
    const double square = x.square + z * z, change = fmin(x.square, z * z) / square * (d - x.value);
    const double low = x.value + change, high = d - change;
    const bool cluster_dominates = x.square > z * z;
    get_field(m->unsorted, PAIR_ORIGIN)[x.last] = restore_unit(m, cluster_dominates ? high : low);
    get_field(m->unsorted, PAIR_SCALE)[x.last] = z;
    get_field(m->unsorted, PAIR_FIRST)[x.last] = (double)x.first;
    get_field(m->unsorted, PAIR_LAST)[x.last] = (double)next;
    get_field(m->unsorted, PAIR_ENTRY)[x.last] = -x.square;
    const struct cluster extended = {x.first, next, cluster_dominates ? low : high, sqrt(square),
                                     square};
    return extended;
}

/* Rotates the children's null vectors into the node's null vector, at position 0, and the pole at
   0. */
COLLECTIVE void rotate_null_vectors(const struct merge *m)
{
    const double *z = get_field(m->scratch, SORTED_Z);
    const struct cluster first = {0, 0, 0, fabs(z[0]), z[0] * z[0]};
    add_pole(m, extend_cluster(m, first, 1, 0, z[1]), 0);
    get_field(m->scratch, POLE_INDEX)[0] = get_field(m->scratch, POLE_INDEX)[1] = 0;
}

/* Scans D in ascending order, and applies each rotation whose error is negligible. Only the loads
   are partitioned among the lanes. */
COLLECTIVE void deflate_poles(const struct merge *m)
{
    struct cluster x = {0, -1, 0, 0, 0};
    int64_t count = m->singular;
    if (m->singular)
        rotate_null_vectors(m);
    for (int64_t first = 2 * count; first < m->size; first += LANE_COUNT) {
        const int64_t lane_position = first + LANE_INDEX < m->size ? first + LANE_INDEX : first;
        const double pole =
            divide_by_unit(get_field(m->unsorted, PAIR_ORIGIN)[lane_position], m->unit);
        const double lane_d = m->singular ? fmax(pole, Z_FLOOR) : pole,
                     lane_z = get_field(m->scratch, SORTED_Z)[lane_position];
        for (int64_t position = first; position < first + LANE_COUNT && position < m->size;
             position++) {
            const double d = READ_LANE(lane_d, position - first),
                         z = READ_LANE(lane_z, position - first);
            if (z == 0)
                continue;
            const double tolerance = 2 * DBL_EPSILON * fmin(fabs(d), fabs(x.value)) + GAP_FLOOR;
            if (x.last >= 0 && (d - x.value) * fabs(z) * x.norm <= tolerance * (x.square + z * z)) {
                x = extend_cluster(m, x, position, d, z);
            } else {
                if (x.last >= 0)
                    add_pole(m, x, count++);
                const struct cluster singleton = {position, position, d, fabs(z), z * z};
                x = singleton;
            }
            get_field(m->scratch, POLE_INDEX)[position] = (double)count;
        }
    }
    if (x.last >= 0)
        add_pole(m, x, count++);
    *get_field(m->scratch, POLE_COUNT) = (double)count;
}

COLLECTIVE void find_root(const struct merge *m, int64_t position)
{
    if (get_field(m->unsorted, PAIR_FIRST)[position] >= 0)
        return;
    const struct secular_equation equation = {
        get_field(m->scratch, POLES), get_field(m->scratch, SQUARES),
        (int64_t)*get_field(m->scratch, POLE_COUNT), m->singular};
    const int64_t i = (int64_t)get_field(m->scratch, POLE_INDEX)[position];
    const struct root root = solve_secular_equation(&equation, i);
    get_field(m->unsorted, PAIR_ORIGIN)[position] = get_field(m->scratch, ROOT_ORIGINS)[i] =
        root.origin;
    get_field(m->unsorted, PAIR_SHIFT)[position] = get_field(m->scratch, ROOT_SHIFTS)[i] =
        root.shift;
}

COLLECTIVE void store_unsorted_value(const struct merge *m, int64_t position)
{
    const double origin = get_field(m->unsorted, PAIR_ORIGIN)[position],
                 shift = get_field(m->unsorted, PAIR_SHIFT)[position];
    const double root = m->singular ? sqrt(origin * origin + shift) : origin + shift;
    const bool is_root = get_field(m->unsorted, PAIR_FIRST)[position] < 0;
    get_field(m->scratch, UNSORTED_VALUES)[position] = m->singular && position == 0 ? NULL_VALUE
                                                       : is_root ? restore_unit(m, root)
                                                                 : origin;
}

/* Computes entry i of Gu and Eisenstat's z, for which the computed roots are exact. The vectors are
   then orthogonal however close the roots are. */
COLLECTIVE void compute_row_weight(const struct merge *m, int64_t i)
{
    const double z = get_field(m->rows, ROW_Z)[i], position = get_field(m->rows, ROW_POSITION)[i];
    double pole = 0, weight = 0;
    if (z != 0) {
        const int64_t count = (int64_t)*get_field(m->scratch, POLE_COUNT),
                      pole_index = (int64_t)get_field(m->scratch, POLE_INDEX)[(int64_t)position];
        const double *poles = get_field(m->scratch, POLES),
                     square = get_field(m->scratch, SQUARES)[pole_index];
        double product = 1;
        pole = poles[pole_index];
        for (int64_t j = LANE_INDEX; j < count; j += LANE_COUNT)
            product *=
                (get_pole_distance(m->singular, pole, get_field(m->scratch, ROOT_ORIGINS)[j]) -
                 get_field(m->scratch, ROOT_SHIFTS)[j]) /
                (j == pole_index ? square : get_pole_distance(m->singular, pole, poles[j]));
        weight = z * sqrt(fabs(reduce_lanes_product(product)));
    }
    get_field(m->rows, ROW_POLE)[i] = pole;
    get_field(m->rows, ROW_WEIGHT)[i] = weight;
    if (!m->singular)
        return;
    get_field(m->left_rows, ROW_POSITION)[i] = position;
    get_field(m->left_rows, ROW_Z)[i] = z;
    get_field(m->left_rows, ROW_POLE)[i] = pole;
    get_field(m->left_rows, ROW_WEIGHT)[i] = pole * weight;
}

COLLECTIVE void copy_pair(const struct merge *m, int64_t position, double scale, struct table pairs,
                          int64_t j)
{
    for (int f = 0; f < PAIR_FIELDS; f++)
        get_field(pairs, f)[j] =
            get_field(m->unsorted, f)[position] * (f == PAIR_SCALE || f == PAIR_ENTRY ? scale : 1);
}

/* A root's left vector is D times its right vector, with -1 at position 0. The left vector of the
   null vector is the unit vector of the node's last row. Other deflated vectors are the same on
   both sides. */
COLLECTIVE void store_left_vector(const struct merge *m, int64_t position, int64_t j, double scale,
                                  double squares)
{
    const bool is_root = get_field(m->unsorted, PAIR_FIRST)[position] < 0;
    if (position > 0 && !is_root) {
        copy_pair(m, position, scale, m->left_pairs, j);
        return;
    }
    scale = is_root ? 1 / sqrt(1 + squares) : 1;
    get_field(m->left_pairs, PAIR_ORIGIN)[j] = get_field(m->unsorted, PAIR_ORIGIN)[position];
    get_field(m->left_pairs, PAIR_SHIFT)[j] = get_field(m->unsorted, PAIR_SHIFT)[position];
    get_field(m->left_pairs, PAIR_SCALE)[j] = scale;
    get_field(m->left_pairs, PAIR_FIRST)[j] = is_root ? SINGULAR_ROOT : 1;
    get_field(m->left_pairs, PAIR_LAST)[j] = !is_root;
    get_field(m->left_pairs, PAIR_ENTRY)[j] = is_root ? -scale : 1;
}

/* Normalizes the vector at `position`, and stores the pair at the rank of its value. */
COLLECTIVE void store_sorted_pair(const struct merge *m, int64_t position)
{
    const double *values = get_field(m->scratch, UNSORTED_VALUES), value = values[position];
    double squares = 0, left_squares = 0, top = 0, bottom = 0, smaller_count = 0;
    for (int64_t i = LANE_INDEX; i < m->size; i += LANE_COUNT) {
        const double u = compute_merge_entry(m->rows, i, m->unsorted, position);
        const double term = get_field(m->scratch, OUTER_ROW_ENTRY)[i] * u,
                     left = get_field(m->rows, ROW_POLE)[i] * u;
        squares += u * u;
        left_squares += left * left;
        top += i < m->upper_size ? term : 0;
        bottom += i < m->upper_size ? 0 : term;
        smaller_count += values[i] < value || (values[i] == value && i < position);
    }
    const double scale = 1 / sqrt(reduce_lanes_sum(squares));
    const int64_t rank = (int64_t)reduce_lanes_sum(smaller_count),
                  j = m->is_descending ? m->size - 1 - rank : rank;
    get_field(m->scratch, VALUES)[j] = value;
    get_field(m->scratch, FIRST_ROW_ENTRY)[j] = scale * reduce_lanes_sum(top);
    get_field(m->scratch, LAST_ROW_ENTRY)[j] = scale * reduce_lanes_sum(bottom);
    copy_pair(m, position, scale, m->pairs, j);
    if (m->singular)
        store_left_vector(m, position, j, scale, reduce_lanes_sum(left_squares));
}

enum merge_phase {
    MERGE_SORT,
    MERGE_DEFLATE,
    MERGE_SOLVE,
    MERGE_COMPUTE_WEIGHTS,
    MERGE_STORE,
    MERGE_PHASE_COUNT
};

/* Sets m->unit, m->upper_factor and m->lower_factor from the entries that couple the two
   children. */
COLLECTIVE void compute_z_factors(struct merge *m)
{
    const double coupling = get_field(m->scratch, COUPLING)[m->upper_size - 1],
                 ratio = get_field(m->scratch, TEAR_RATIO)[m->upper_size - 1];
    const double upper = m->singular ? get_field(m->scratch, DIAGONAL)[m->upper_size - 1]
                                     : coupling * ratio,
                 lower = m->singular ? coupling : coupling / ratio;
    const double larger = fmax(fabs(upper), fabs(lower));
    m->unit = larger > 0 ? ldexp(4.0, ilogb(larger)) : 0;
    m->upper_factor = divide_by_unit(upper, m->unit);
    m->lower_factor = divide_by_unit(lower, m->unit);
    if (!m->singular) {
        m->upper_factor = sqrt(fabs(m->upper_factor));
        m->lower_factor = copysign(sqrt(fabs(m->lower_factor)), coupling);
    }
}

/* One level of a tree of n rows. */
struct level {
    struct table tree;
    int64_t n;
    int depth;
    bool singular;
};

/* Runs `phase` for one row of the tree. Every row of a level must finish a phase before the next
   phase starts. */
COLLECTIVE void merge_row(struct level level, enum merge_phase phase, int64_t row)
{
    const struct node node = find_tree_node(level.n, level.depth, row);
    const int64_t i = row - node.start;
    if (node.size == 1 || (phase == MERGE_DEFLATE && i > 0))
        return;
    struct merge m;
    m.size = node.size;
    m.upper_size = get_child_node(node, false).size;
    m.singular = level.singular;
    m.is_descending = level.singular && level.depth == 0;
    m.scratch = offset_table(level.tree, node.start, 0);
    m.unsorted = offset_table(m.scratch, 0, UNSORTED_PAIRS);
    m.rows = offset_table(m.scratch, 0, TREE_SCRATCH + level.depth * LEVEL_FIELDS);
    m.pairs = offset_table(m.rows, 0, ROW_FIELDS);
    m.left_rows = offset_table(m.rows, 0, level.singular ? count_level_columns(level.n) : 0);
    m.left_pairs = offset_table(m.left_rows, 0, ROW_FIELDS);
    compute_z_factors(&m);
    if (phase == MERGE_SORT) {
        sort_row(&m, i);
    } else if (phase == MERGE_DEFLATE) {
        deflate_poles(&m);
    } else if (phase == MERGE_SOLVE) {
        find_root(&m, i);
    } else if (phase == MERGE_COMPUTE_WEIGHTS) {
        store_unsorted_value(&m, i);
        compute_row_weight(&m, i);
    } else {
        store_sorted_pair(&m, i);
    }
}

#endif
