/* The stages that the eigensolver and the SVD share. Each has its own first stage, which reduces
   the matrix to a band. Bulge chasing reduces the band to tridiagonal or bidiagonal form, and
   divide and conquer computes its values. The vectors are back-transformed through the stages in
   reverse order. All functions must be called within a transaction. */
#ifndef DAG_ALGORITHMS_STAGES_STAGES_H
#define DAG_ALGORITHMS_STAGES_STAGES_H

#include "dag/algorithms/algorithms.h"
#include "dag/block_columns.h"

#include <float.h>
#include <math.h>

/* Eigenvectors count as right vectors. */
enum side { RIGHT_VECTORS, LEFT_VECTORS };

/* A = Q B Q^H with a Hermitian band matrix B or, if `bidiagonal`, A = Q B^H P^H with a lower band
   matrix B. */
struct band_form {
    bool bidiagonal;
    int64_t bandwidth;
    int64_t width;              /* of the block columns; 0 if the band needs no chase */
    struct view band;           /* a host matrix, in the storage format of bulge chasing */
    struct view scratch_square; /* empty, or a square whose upper triangle is unused */
    /* The first stage's reflectors in geqrf's format, indexed by side. They act on the last
       rows. */
    struct {
        struct view V, tau;
    } panels[2];

    /* Set by solve_band. */
    const struct view *sweeps; /* the reflectors of each group of `width` sweeps */
    struct view tree;
};

/* Returns the two rows of form->band that hold the diagonal and the off-diagonal after bulge
   chasing. */
static inline struct view get_two_diagonals(const struct band_form *form)
{
    const int64_t diagonal = form->band.rows - 2 * form->bandwidth;
    return get_rows(form->band, diagonal, diagonal + 2);
}

/* The state of a first stage (panels.c). A is padded with zeros to a multiple of the bandwidth. */
struct reduction {
    struct graph *graph;
    struct block_columns A;
    int64_t bandwidth;
    /* the block columns from this index on are one matrix on one device */
    int64_t first_merged;
    struct view VT;      /* the last panel's V T */
    struct view scratch; /* for products with VT */
};

/* Creates the temporaries for a matrix of order n, and keeps as much of it resident as leaves
   memory for reserved_count more block columns. Reads form->bidiagonal, and sets the bandwidth,
   width and band of `form`. */
struct reduction begin_reduction(struct graph *g, enum type type, int64_t n, int reserved_count,
                                 struct band_form *form);
/* Drops VT and the scratch matrix, and allows the eviction of A. */
void end_reduction(const struct reduction *r);

/* Returns the end of the range of block columns, starting at j, that one task processes. */
static inline int64_t get_task_group_end(const struct reduction *r, int64_t j)
{
    return j < r->first_merged ? j + 1 : r->A.count;
}

/* Factors `panel` by QR, stores its reflectors explicitly in V, and returns V T, a view of
   r->VT. */
struct view factor_band_panel(const struct reduction *r, struct view panel, struct view tau,
                              struct view V);

/* Y = A^H X, for the last rows and columns of A. */
void multiply_by_adjoint(const struct reduction *r, struct view X, struct view Y);

/* Copies block column k of the lower band of L, which has the size of r->A, to form->band. */
void extract_band(const struct reduction *r, struct view L, int64_t k,
                  const struct band_form *form);

/* one_stage.c. Reduces the square temporary A to real tridiagonal or bidiagonal form, and leaves
   the reflectors in it. */
struct band_form reduce_in_one_stage(struct graph *g, bool bidiagonal, struct view A);

/* Reduces the band to two diagonals, and solves that problem (chase.c). Returns the values, as a
   column of form->tree. If keep_reflectors, the reflectors for the back-transformation are stored
   in form->sweeps. */
struct view solve_band(struct graph *g, struct band_form *form, bool keep_reflectors);
/* Back-transforms Z by the bulge-chasing reflectors of `side`, which solve_band must have kept. */
void apply_q2_to_vectors(struct graph *g, const struct band_form *form, enum side side,
                         struct view Z);

/* Sets Z to the eigenvectors or singular vectors of A, starting at the 0-based index `first`
   (vectors.c). */
void form_vectors(struct graph *g, const struct band_form *form, enum side side, int64_t first,
                  struct view Z);

/* Returns the e nearest to 0 for which max_abs / 2^e has a binary exponent from 0 to max_exponent.
   Scaling by 2^e is exact, and scaling further down would underflow small entries needlessly. */
static inline int choose_exponent(enum type type, double max_abs, int max_exponent)
{
    if (!(max_abs > 0 && isfinite(max_abs)))
        return 0;
    const int exponent = ilogb(max_abs), min_exponent = is_single(type) ? FLT_MIN_EXP : DBL_MIN_EXP;
    return (int)(exponent < 0 ? max64(exponent, min_exponent - 1)
                              : max64(exponent - max_exponent, 0));
}

/* The exponent of LAPACK's BIGNUM, which leaves a factor of 1 / eps before overflow. */
static inline int get_safe_exponent(enum type type)
{
    return is_single(type) ? FLT_MAX_EXP - FLT_MANT_DIG : DBL_MAX_EXP - DBL_MANT_DIG;
}

/* Like choose_exponent, for a matrix whose reduction may square its entries. */
static inline int choose_matrix_exponent(enum type type, double max_abs)
{
    return choose_exponent(type, max_abs, get_safe_exponent(type) / 2);
}

/* Returns the step's tuning, changed to block columns of equal `width` with static owners. */
static inline struct tuning make_uniform_tuning(const struct graph *g, int64_t width)
{
    struct tuning tuning = graph_get_geometry(g)->tuning;
    tuning.width = tuning.min_width = width;
    tuning.merge_width = tuning.merge_width ? INT32_MAX : 0;
    tuning.is_dynamic = false;
    tuning.partition.host_speed = 0;
    return tuning;
}

/* Partitions Z into one block column per device, limited by the memory budget and by the tuning's
   minimum width. */
static inline struct block_columns partition_by_device(struct graph *g, struct view Z)
{
    const struct geometry *geometry = graph_get_geometry(g);
    const int64_t min_width = geometry->tuning.min_width;
    const int64_t width = ceil_div(ceil_div(Z.cols, geometry->period), min_width) * min_width;
    struct block_columns columns =
        partition_columns_evenly(g, Z, min64(width, get_max_block_width(g, Z)));
    columns.depth = min64(geometry->tuning.depth, get_max_block_width(g, Z));
    return columns;
}

#endif
