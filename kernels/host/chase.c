#include "kernels/host/chase.h"

#include "kernels/host/element.h"
#include "kernels/host/library.h"
#include "kernels/host/loops.h"
#include "kernels/host/thread_pool.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A thread runs GROUP_SWEEPS sweeps together, so that they share its cache. Each sweep stays
   SWEEP_LAG steps behind the previous sweep. */
enum { GROUP_SWEEPS = 4, SWEEP_LAG = 2 };

/* Storage for one column of a block, in any type. */
struct column_buffer {
    union element elements[MAX_BANDWIDTH];
};

static struct block make_column(struct column_buffer *storage, enum type type, int64_t rows)
{
    return make_block(type, storage->elements, rows, 1, rows);
}

static void copy_column(struct block x, struct block y)
{
    memcpy(get_element_address(y, 0, 0), get_element_address(x, 0, 0),
           (size_t)(x.rows * get_element_size(x.type)));
}

static void clear_column(struct block x)
{
    memset(get_element_address(x, 0, 0), 0, (size_t)(x.rows * get_element_size(x.type)));
}

/* H = I - tau v v^H */
struct reflector {
    struct column_buffer storage;
    struct block v;
    struct scalar tau;
};

/* x becomes H^H x, which is real and has only its first entry. */
static void annihilate_column(struct block x, struct reflector *H)
{
    union element tau;
    const struct block rest = get_sub_block(x, 1, 0, x.rows - 1, 1);
    host_library[x.type].larfg(ROWS(x), get_element_address(x, 0, 0),
                               get_element_address(rest, 0, 0), INTEGER(1), &tau);
    H->tau = get_element(make_block(x.type, &tau, 1, 1, 1), 0, 0);
    H->v = make_column(&H->storage, x.type, x.rows);
    copy_column(x, H->v);
    put_element(H->v, 0, 0, make_real_scalar(1));
    clear_column(rest);
}

/* B = H^H B = B - v (tau B^H v)^H */
static void reflect_rows(const struct reflector *H, struct block B)
{
    const struct loops *loops = get_vector_loops(B.type);
    struct column_buffer storage;
    const struct block y = make_column(&storage, B.type, B.cols);
    loops->project(false, B, H->v.buffer, y.buffer);
    loops->scale(H->tau, y);
    loops->update(false, H->v.buffer, y.buffer, B);
}

/* B = B H = B - (tau B v) v^H */
static void reflect_columns(const struct reflector *H, struct block B)
{
    const struct loops *loops = get_vector_loops(B.type);
    struct column_buffer storage;
    const struct block x = make_column(&storage, B.type, B.rows);
    clear_column(x);
    loops->subtract(B, H->v.buffer, x);
    loops->scale((struct scalar){-H->tau.re, -H->tau.im}, x);
    loops->update(false, x.buffer, H->v.buffer, B);
}

/* D = H^H D H = D - v w^H - w v^H, where w = tau D v - |tau|^2 (v^H D v) v / 2. */
static void reflect_hermitian(const struct reflector *H, struct block D)
{
    const struct loops *loops = get_vector_loops(D.type);
    struct column_buffer storage;
    const struct block w = make_column(&storage, D.type, D.rows);
    loops->project(true, D, H->v.buffer, w.buffer);
    const double half = (H->tau.re * H->tau.re + H->tau.im * H->tau.im) / 2;
    const union element factor =
        to_element(D.type, make_real_scalar(half * loops->dot(H->v, w).re));
    loops->scale(H->tau, w);
    loops->subtract(H->v, &factor, w);
    loops->update(true, H->v.buffer, w.buffer, D);
}

/* D = H^H D G, where the reflector G leaves one nonzero in the first row. G overwrites H. */
static void reflect_bidiagonal(struct reflector *H, struct block D)
{
    struct column_buffer storage;
    const struct block x = make_column(&storage, D.type, D.cols);
    reflect_rows(H, D);
    for (int64_t j = 0; j < D.cols; j++)
        put_element(x, j, 0, conjugate_scalar(get_element(D, 0, j)));
    annihilate_column(x, H);
    for (int64_t j = 0; j < D.cols; j++)
        put_element(D, 0, j, get_element(x, j, 0));
    reflect_columns(H, get_sub_block(D, 1, 0, D.rows - 1, D.cols));
}

struct chase {
    bool bidiagonal;
    struct block A; /* the band, addressed as a full matrix */
    struct block reflectors;
    int64_t bandwidth, sweeps;
    _Atomic int64_t next_group;
    _Atomic int64_t *steps_done; /* by the last sweep of each group */
};

static void store_reflector(const struct chase *chase, const struct reflector *H, int64_t top,
                            int64_t column)
{
    if (!chase->reflectors.buffer)
        return;
    const struct block stored = get_sub_block(chase->reflectors, top, column, H->v.rows, 1);
    copy_column(H->v, stored);
    put_element(stored, 0, 0, H->tau);
}

/* On entry H is the previous step's reflector, and on exit this step's. */
static void run_sweep_step(const struct chase *chase, int64_t sweep, int64_t t, struct reflector *H)
{
    const int64_t n = chase->A.rows, b = chase->bandwidth, top = sweep + 1 + t * b;
    if (t < 0 || top >= n || sweep >= chase->sweeps)
        return;
    const int64_t rows = min64(b, n - top);
    const struct block B = t == 0 ? get_sub_block(chase->A, top, sweep, rows, 1)
                                  : get_sub_block(chase->A, top, top - b, rows, b);
    if (t > 0)
        reflect_columns(H, B);
    annihilate_column(get_sub_block(B, 0, 0, rows, 1), H);
    reflect_rows(H, get_sub_block(B, 0, 1, rows, B.cols - 1));
    store_reflector(chase, H, top, sweep);
    const struct block D = get_sub_block(chase->A, top, top, rows, rows);
    if (chase->bidiagonal) {
        reflect_bidiagonal(H, D);
        store_reflector(chase, H, top, chase->sweeps + sweep);
    } else {
        reflect_hermitian(H, D);
    }
}

/* Groups are claimed in order, so the group that a thread waits for always has a running thread. */
static void chase_groups(int64_t worker, void *context)
{
    (void)worker;
    struct chase *chase = context;
    const int64_t n = chase->A.rows;
    struct reflector H[GROUP_SWEEPS];
    for (int64_t group; (group = chase->next_group++) * GROUP_SWEEPS < chase->sweeps;) {
        const int64_t first = group * GROUP_SWEEPS,
                      steps = ceil_div(n - 1 - first, chase->bandwidth);
        const int64_t total_lag = (int64_t)SWEEP_LAG * (GROUP_SWEEPS - 1);
        for (int64_t t = 0; t < steps + total_lag; t++) {
            while (group > 0 && chase->steps_done[group - 1] < t + SWEEP_LAG)
                sched_yield();
            for (int64_t i = 0; i < GROUP_SWEEPS; i++)
                run_sweep_step(chase, first + i, t - SWEEP_LAG * i, &H[i]);
            chase->steps_done[group] = t + 1 - total_lag;
        }
        chase->steps_done[group] = UNBOUNDED;
    }
}

enum status host_chase_bulges(bool bidiagonal, int64_t sweeps, struct block band,
                              struct block reflectors)
{
    const int64_t n = band.cols, b = band.rows / (bidiagonal ? 3 : 2);
    struct chase chase = {
        bidiagonal,
        get_sub_block(band, bidiagonal ? b : 0, 0, n, n),
        reflectors,
        b,
        sweeps,
        .steps_done = calloc((size_t)(sweeps / GROUP_SWEEPS + 1), sizeof *chase.steps_done)};
    if (!chase.steps_done)
        return STATUS_NO_MEMORY;
    chase.A.ld--;
    /* Each thread needs a separate segment of the band. */
    thread_pool_run(min64(ceil_div(n, b * 2 * SWEEP_LAG * GROUP_SWEEPS), thread_pool_get_size()),
                    chase_groups, &chase);
    free((void *)chase.steps_done);
    return STATUS_OK;
}

struct apply_q2_context {
    struct block reflectors, Z;
};

static void apply_q2_to_columns(int64_t index, void *context)
{
    const struct apply_q2_context *x = context;
    const int64_t n = x->Z.rows, left = index * MAX_BANDWIDTH,
                  cols = min64(MAX_BANDWIDTH, x->Z.cols - left);
    struct reflector H;
    for (int64_t sweep = x->reflectors.cols - 1; sweep >= 0; sweep--) {
        for (int64_t top = sweep + 1; top < n; top += MAX_BANDWIDTH) {
            H.v = make_column(&H.storage, x->Z.type, min64(MAX_BANDWIDTH, n - top));
            copy_column(get_sub_block(x->reflectors, top, sweep, H.v.rows, 1), H.v);
            H.tau = conjugate_scalar(get_element(H.v, 0, 0));
            put_element(H.v, 0, 0, make_real_scalar(1));
            reflect_rows(&H, get_sub_block(x->Z, top, left, H.v.rows, cols));
        }
    }
}

void host_apply_q2(struct block reflectors, struct block Z)
{
    thread_pool_run(ceil_div(Z.cols, MAX_BANDWIDTH), apply_q2_to_columns,
                    &(struct apply_q2_context){reflectors, Z});
}

struct form_context {
    const struct chase_blocks *layout;
    struct block reflectors, blocks;
};

/* Column j of Y is tau (v - Y V^H v), with the columns of Y and V before it. */
static void form_block(int64_t index, void *context)
{
    const struct form_context *f = context;
    const struct chase_blocks *layout = f->layout;
    const struct loops *loops = get_vector_loops(f->blocks.type);
    const int64_t t = layout->first_step + index,
                  height = get_reflector_bottom(layout, t) - get_reflector_top(layout, t);
    const struct block V = get_sub_block(f->blocks, 0, 2 * index * layout->sweeps, height,
                                         layout->sweeps),
                       Y = get_sub_block(V, 0, layout->sweeps, height, layout->sweeps);
    struct column_buffer storage;
    const struct block products = make_column(&storage, V.type, layout->sweeps);
    for (int64_t j = 0; j < 2 * layout->sweeps; j++)
        clear_column(
            get_sub_block(f->blocks, 0, 2 * index * layout->sweeps + j, f->blocks.rows, 1));
    for (int64_t j = 0; j < min64(layout->sweeps, height); j++) {
        const int64_t rows = min64(layout->bandwidth, height - j);
        const struct block stored = get_sub_block(f->reflectors, get_reflector_top(layout, t) + j,
                                                  layout->first_sweep + j, rows, 1);
        const struct block v = get_sub_block(V, j, j, rows, 1),
                           y = get_sub_block(Y, 0, j, j + rows, 1);
        copy_column(stored, v);
        put_element(v, 0, 0, make_real_scalar(1));
        loops->project(false, get_sub_block(V, j, 0, rows, j), get_element_address(v, 0, 0),
                       products.buffer);
        copy_column(v, get_sub_block(y, j, 0, rows, 1));
        loops->subtract(get_sub_block(Y, 0, 0, y.rows, j), products.buffer, y);
        loops->scale(get_element(stored, 0, 0), y);
    }
}

void host_form_chase_blocks(const struct chase_blocks *layout, struct block reflectors,
                            struct block blocks)
{
    thread_pool_run(blocks.cols / (2 * layout->sweeps), form_block,
                    &(struct form_context){layout, reflectors, blocks});
}
