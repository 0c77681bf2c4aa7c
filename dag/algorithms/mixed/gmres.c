/* A Z = V H, with V orthonormal. Givens rotations reduce H to the triangle T, and transform |r| e1
   into g. The minimum-residual iterate is then x0 + Z T^-1 g. */
#include "dag/algorithms/mixed/gmres.h"

#include "dag/algorithms/mixed/system.h"
#include "kernels/host/element.h"
#include "kernels/host/loops.h"
#include "kernels/host/operations.h"

#include <complex.h>
#include <string.h>

/* [c s; -conj(s) c] */
struct rotation {
    double c;
    double complex s;
};

struct gmres {
    const struct loops *loops;
    int max_steps, step_count;
    struct block x0, V, Z, y;
    struct rotation *rotations;
    double complex *g, *T; /* T has leading dimension max_steps + 1 */
};

static struct scalar complex_to_scalar(double complex x)
{
    return (struct scalar){creal(x), cimag(x)};
}

static double complex scalar_to_complex(struct scalar x)
{
    return CMPLX(x.re, x.im);
}

static void copy_vector(struct block to, struct block from)
{
    memcpy(get_element_address(to, 0, 0), get_element_address(from, 0, 0),
           (size_t)(to.rows * get_element_size(to.type)));
}

/* y = y + alpha x */
static void add_scaled_vector(const struct gmres *solver, double complex alpha, struct block x,
                              struct block y)
{
    const union element factor = to_element(y.type, complex_to_scalar(-alpha));
    solver->loops->subtract(x, &factor, y);
}

/* Scales x to unit length, and returns its previous 2-norm. */
static double normalize_vector(const struct gmres *solver, struct block x)
{
    const double max_abs = fmax(host_find_max_abs(x), DBL_MIN);
    solver->loops->scale(make_real_scalar(1 / max_abs), x);
    const double norm = sqrt(solver->loops->dot(x, x).re);
    if (norm > 0)
        solver->loops->scale(make_real_scalar(1 / norm), x);
    return max_abs * norm;
}

struct gmres *gmres_create(struct graph *g, struct block x, int max_steps)
{
    const size_t count = (size_t)max_steps + 1, size = (size_t)get_element_size(x.type);
    const struct block storage = create_host_vectors(g, x.type, x.rows, 2 * (int64_t)count).block;
    struct gmres *solver = graph_allocate(g, sizeof *solver);
    if (!solver)
        return NULL;
    *solver = (struct gmres){
        get_vector_loops(x.type),
        max_steps,
        .x0 = get_column_vector(storage, 0),
        .V = get_sub_block(storage, 0, 1, x.rows, max_steps + 1),
        .Z = get_sub_block(storage, 0, max_steps + 2, x.rows, max_steps),
        .y = make_block(x.type, graph_allocate(g, count * size), max_steps, 1, max_steps),
        .rotations = graph_allocate(g, count * sizeof *solver->rotations),
        .g = graph_allocate(g, count * sizeof *solver->g),
        .T = graph_allocate(g, count * count * sizeof *solver->T)};
    return graph_has_failed(g) ? NULL : solver;
}

void gmres_start(struct gmres *solver, struct block x, struct block r)
{
    solver->step_count = 0;
    copy_vector(solver->x0, x);
    copy_vector(get_column_vector(solver->V, 0), r);
    solver->g[0] = normalize_vector(solver, get_column_vector(solver->V, 0));
}

struct block gmres_get_last_vector(const struct gmres *solver)
{
    return get_column_vector(solver->V, solver->step_count);
}

static double complex *get_t_column(const struct gmres *solver, int j)
{
    return solver->T + (int64_t)j * (solver->max_steps + 1);
}

static void apply_rotation(struct rotation G, double complex pair[2])
{
    const double complex first = G.c * pair[0] + G.s * pair[1];
    pair[1] = G.c * pair[1] - conj(G.s) * pair[0];
    pair[0] = first;
}

/* Returns the rotation that maps (a, b) to a multiple of (1, 0). */
static struct rotation make_givens_rotation(double complex a, double b)
{
    const double norm = hypot(cabs(a), b);
    return a == 0 ? (struct rotation){0, 1}
                  : (struct rotation){cabs(a) / norm, a / cabs(a) * (b / norm)};
}

/* Computes column k + 1 of V from w by modified Gram-Schmidt, and column k of T. */
static void extend_basis(struct gmres *solver, int k, struct block w)
{
    const struct block v = get_column_vector(solver->V, k + 1);
    double complex *t = get_t_column(solver, k);
    copy_vector(v, w);
    for (int i = 0; i <= k; i++) {
        t[i] = scalar_to_complex(solver->loops->dot(get_column_vector(solver->V, i), v));
        add_scaled_vector(solver, -t[i], get_column_vector(solver->V, i), v);
    }
    t[k + 1] = normalize_vector(solver, v);
    for (int i = 0; i < k; i++)
        apply_rotation(solver->rotations[i], t + i);
    solver->rotations[k] = make_givens_rotation(t[k], creal(t[k + 1]));
    apply_rotation(solver->rotations[k], t + k);
    solver->g[k + 1] = 0;
    apply_rotation(solver->rotations[k], solver->g + k);
}

void gmres_run_step(struct gmres *solver, struct block z, struct block w, struct block x,
                    struct block r)
{
    const int k = solver->step_count++;
    copy_vector(get_column_vector(solver->Z, k), z);
    extend_basis(solver, k, w);

    /* y = -T^-1 g */
    for (int i = k; i >= 0; i--) {
        double complex sum = solver->g[i];
        for (int j = i + 1; j <= k; j++)
            sum += get_t_column(solver, j)[i] * scalar_to_complex(get_element(solver->y, j, 0));
        put_element(solver->y, i, 0, complex_to_scalar(-sum / get_t_column(solver, i)[i]));
    }
    copy_vector(x, solver->x0);
    solver->loops->subtract(get_sub_block(solver->Z, 0, 0, x.rows, k + 1), solver->y.buffer, x);

    /* The residual is g(k + 1) times the last of the rotated columns of V. */
    const struct rotation G = solver->rotations[k];
    solver->loops->scale(make_real_scalar(creal(G.s * conj(G.s))), r);
    add_scaled_vector(solver, G.c * solver->g[k + 1], get_column_vector(solver->V, k + 1), r);
}
