/* The QR routines: geqrf, orgqr, ormqr and gels. */
#include "src/routines/qr.h"

/* In gels, B has the operand index of tau. */
enum { B = TAU };

enum {
    LAPACK_BLOCK_WIDTH = 32, /* LAPACK's block width */
    T_ELEMENTS = 65 * 64     /* ormqr keeps its triangular factor in the workspace */
};

/* With no more reflectors than a block, LAPACK applies them one by one. */
static int64_t get_blocked_qr_workspace(int64_t reflector_count, int64_t width)
{
    return reflector_count > LAPACK_BLOCK_WIDTH ? width * LAPACK_BLOCK_WIDTH + T_ELEMENTS : width;
}

static int list_geqrf_phases(const struct call *x, struct phase *phases)
{
    const struct block QR = x->blocks[A];
    *phases = make_phase(QR, PHASE_PANELS, FAMILY_GEQRF, 0,
                         count_reflection_flops(QR, min64(QR.rows, QR.cols)));
    return 1;
}

static void build_geqrf_graph(struct graph *g, const struct view *v, const struct call *x)
{
    (void)x;
    dag_geqrf(g, v[A], v[TAU]);
}

/* If m <= n, MKL omits the last reflector, whose only effect is to make the last diagonal entry
   real. */
static void make_last_pivot_real(struct block QR, struct block tau)
{
    const int64_t last = QR.rows - 1;
    if (!islessgreater(get_element(QR, last, last).im, 0))
        return;
    void *entry = get_element_address(QR, last, last);
    host_library[QR.type].larfg(INTEGER(1), entry, entry, INTEGER(1),
                                get_element_address(tau, last, 0));
    const struct scalar t = get_element(tau, last, 0);
    host_scale(get_sub_block(QR, last, QR.rows, 1, QR.cols - QR.rows), make_full_band(),
               (struct scalar){1 - t.re, t.im}, false);
}

static int run_geqrf_on_host(const struct call *x)
{
    struct workspace work;
    if (!allocate_host_workspace(
            &work, x->type, get_blocked_qr_workspace(x->blocks[TAU].rows, x->blocks[A].cols), 0))
        return HYLA_ERROR_NO_MEMORY;
    int info = 0;
    host_library[x->type].geqrf(ROWS(x->blocks[A]), COLS(x->blocks[A]), MATRIX(x->blocks[A]),
                                get_block_address(x->blocks[TAU]), work.address,
                                &work.element_count, &info);
    if (is_complex(x->type) && x->blocks[A].rows <= x->blocks[A].cols)
        make_last_pivot_real(x->blocks[A], x->blocks[TAU]);
    free_host_workspace(&work);
    return info;
}

static int64_t get_geqrf_workspace(const struct call *x)
{
    return x->blocks[A].rows > 0 ? x->blocks[A].cols : 0;
}

static const struct routine GEQRF = {
    OPERANDS({3, MODE_UPDATE, GENERAL, DATA}, {5, MODE_WRITE, VECTOR, DATA}),
    .list_phases = list_geqrf_phases, .build = build_geqrf_graph, .run_on_host = run_geqrf_on_host,
    .get_min_lwork = get_geqrf_workspace};

int check_geqrf(struct call *call, int64_t m, int64_t n, void *a, int64_t lda, void *tau)
{
    bind_routine(call, &GEQRF);
    if (m < 0)
        return -1;
    if (n < 0)
        return -2;
    if (!bind_matrix(call, A, a, m, n, lda))
        return -4;
    bind_vector(call, TAU, call->type, tau, min64(m, n));
    return check_arrays(call, A);
}

static int list_orgqr_phases(const struct call *x, struct phase *phases)
{
    const struct block Q = x->blocks[A];
    *phases = make_phase(Q, PHASE_INVERSE, FAMILY_GEQRF, 0,
                         count_reflection_flops(Q, x->blocks[TAU].rows) + count_block_elements(Q));
    return 1;
}

static void build_orgqr_graph(struct graph *g, const struct view *v, const struct call *x)
{
    (void)x;
    dag_orgqr(g, v[A], v[TAU]);
}

static int run_orgqr_on_host(const struct call *x)
{
    struct workspace work;
    if (!allocate_host_workspace(
            &work, x->type, get_blocked_qr_workspace(x->blocks[TAU].rows, x->blocks[A].cols), 0))
        return HYLA_ERROR_NO_MEMORY;
    int info = 0;
    host_library[x->type].orgqr(ROWS(x->blocks[A]), COLS(x->blocks[A]), ROWS(x->blocks[TAU]),
                                MATRIX(x->blocks[A]), get_block_address(x->blocks[TAU]),
                                work.address, &work.element_count, &info);
    free_host_workspace(&work);
    return info;
}

static const struct routine ORGQR = {
    OPERANDS({4, MODE_UPDATE, GENERAL, DATA}, {6, MODE_READ, VECTOR, DATA}),
    .list_phases = list_orgqr_phases, .build = build_orgqr_graph, .run_on_host = run_orgqr_on_host,
    .get_min_lwork = get_geqrf_workspace};

int check_q_generation(struct call *call, char storage, int64_t m, int64_t n, int64_t k, void *a,
                       int64_t lda, const void *tau)
{
    if (m < 0)
        return -1;
    if (n < 0 || (storage == 'N' ? n > m : n < m))
        return -2;
    if (k < 0 || k > min64(m, n))
        return -3;
    if (!bind_matrix(call, A, a, m, n, lda))
        return -5;
    bind_vector(call, TAU, call->type, tau, k);
    return check_arrays(call, A);
}

int check_orgqr(struct call *call, int64_t m, int64_t n, int64_t k, void *a, int64_t lda,
                const void *tau)
{
    bind_routine(call, &ORGQR);
    return check_q_generation(call, 'N', m, n, k, a, lda, tau);
}

int check_ungqr(struct call *call, int64_t m, int64_t n, int64_t k, void *a, int64_t lda,
                const void *tau)
{
    return check_orgqr(call, m, n, k, a, lda, tau);
}

int list_ormqr_phases(const struct call *x, struct phase *phases)
{
    *phases = make_reflection_phase(x->blocks[C], x->side, x->blocks[TAU].rows);
    return 1;
}

static void build_ormqr_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_ormqr(g, (x->transa != 'N') == (x->side == 'L'), v[A], v[TAU],
              view_from_left(x, v[C], true));
}

int64_t get_ormqr_workspace(const struct call *x)
{
    return x->side == 'L' ? x->blocks[C].cols : x->blocks[C].rows;
}

/* LAPACK's ormqr writes to the reflectors only in its unblocked path: with at most
   LAPACK_BLOCK_WIDTH reflectors, or with too little workspace. In those cases it gets a copy. */
static int run_ormqr_on_host(const struct call *x)
{
    struct block V = x->blocks[A];
    if (!has_elements(&V))
        return 0;
    const int64_t requested = get_blocked_qr_workspace(V.cols, get_ormqr_workspace(x));
    const bool copied = V.cols <= LAPACK_BLOCK_WIDTH || requested > INT_MAX;
    struct workspace work;
    if (!allocate_host_workspace(&work, x->type, requested, copied ? V.rows * V.cols : 0))
        return HYLA_ERROR_NO_MEMORY;
    if (copied) {
        V = (struct block){x->type, work.address, work.element_count, V.rows, V.cols, V.rows};
        host_copy(x->blocks[A], V, (struct band){1, UNBOUNDED});
    }
    int info = 0;
    host_library[x->type].ormqr(&x->side, &x->transa, ROWS(x->blocks[C]), COLS(x->blocks[C]),
                                COLS(V), MATRIX(V), get_block_address(x->blocks[TAU]),
                                MATRIX(x->blocks[C]), work.address, &work.element_count, &info, 1,
                                1);
    free_host_workspace(&work);
    return info;
}

static const struct routine ORMQR = {
    OPERANDS({6, MODE_READ, GENERAL, DATA}, {8, MODE_READ, VECTOR, DATA},
             {9, MODE_UPDATE, GENERAL, DATA}),
    .list_phases = list_ormqr_phases, .build = build_ormqr_graph, .run_on_host = run_ormqr_on_host,
    .get_min_lwork = get_ormqr_workspace};

int check_q_multiplication(struct call *call, char storage, char side, char trans, int64_t m,
                           int64_t n, int64_t k, const void *a, int64_t lda, const void *tau,
                           void *c, int64_t ldc)
{
    if (!parse_side_option(call, side))
        return -1;
    if (!parse_adjoint_option(call, trans))
        return -2;
    if (m < 0)
        return -3;
    if (n < 0)
        return -4;
    const int64_t order = call->side == 'L' ? m : n;
    if (k < 0 || k > order)
        return -5;
    if (!bind_op_matrix(call, A, storage, a, order, k, lda))
        return -7;
    if (!bind_matrix(call, C, c, m, n, ldc))
        return -10;
    bind_vector(call, TAU, call->type, tau, k);
    return check_arrays(call, C);
}

int check_ormqr(struct call *call, char side, char trans, int64_t m, int64_t n, int64_t k,
                const void *a, int64_t lda, const void *tau, void *c, int64_t ldc)
{
    bind_routine(call, &ORMQR);
    return check_q_multiplication(call, 'N', side, trans, m, n, k, a, lda, tau, c, ldc);
}

int check_unmqr(struct call *call, char side, char trans, int64_t m, int64_t n, int64_t k,
                const void *a, int64_t lda, const void *tau, void *c, int64_t ldc)
{
    return check_ormqr(call, side, trans, m, n, k, a, lda, tau, c, ldc);
}

/* B is scanned for its scale. */
static int list_gels_phases(const struct call *x, struct phase *phases)
{
    const struct block QR = x->blocks[A], X = x->blocks[B];
    const int64_t k = min64(QR.rows, QR.cols);
    list_geqrf_phases(x, phases);
    phases->transposed = QR.rows < QR.cols;
    phases->flops *= X.cols > 0;
    phases[1] = make_phase(X, PHASE_PASS, FAMILY_GEMM, 1, 0);
    phases[2] =
        make_phase(X, PHASE_REFLECT, FAMILY_GEQRF, k,
                   (4 * count_block_elements(QR) - 2 * (double)k * (double)k) * (double)X.cols);
    phases[3] = make_solve_phase(get_sub_block(X, 0, 0, k, X.cols), k, 1);
    return 4;
}

static void build_gels_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_gels(g, x->transa != 'N', v[A], v[B]);
}

/* Returns a copy of X with one column of padding, or X itself if the allocation fails. */
static struct block copy_with_padding(struct block X)
{
    void *memory = malloc((size_t)(X.rows * (X.cols + 1) * get_element_size(X.type)));
    if (!memory)
        return X;
    const struct block copy = make_block(X.type, memory, X.rows, X.cols, X.rows);
    host_copy(X, copy, make_full_band());
    return copy;
}

static void copy_back_and_free(struct block copy, struct block X)
{
    if (copy.buffer == X.buffer)
        return;
    host_copy(copy, X, make_full_band());
    free(copy.buffer);
}

/* The library would read past the rows of a wide A, and the one column of a square system. */
static int run_gels_on_host(const struct call *x)
{
    const int64_t k = min64(x->blocks[A].rows, x->blocks[A].cols);
    if (k == 0) {
        host_set(x->blocks[B], make_full_band(), make_real_scalar(0), make_real_scalar(0));
        return 0;
    }
    struct workspace work;
    if (!allocate_host_workspace(&work, x->type,
                                 k + get_blocked_qr_workspace(k, max64(k, x->blocks[B].cols)), 0))
        return HYLA_ERROR_NO_MEMORY;
    const bool is_wide = x->blocks[A].rows < x->blocks[A].cols;
    const struct block QR =
        is_wide && has_library_overread(x->type) ? copy_with_padding(x->blocks[A]) : x->blocks[A];
    const struct block X = x->blocks[B].rows == k && is_unsafe_column(x->blocks[B])
                               ? copy_with_padding(x->blocks[B])
                               : x->blocks[B];
    int info = 0;
    host_library[x->type].gels(&x->transa, ROWS(QR), COLS(QR), COLS(X), MATRIX(QR), MATRIX(X),
                               work.address, &work.element_count, &info, 1);
    copy_back_and_free(QR, x->blocks[A]);
    copy_back_and_free(X, x->blocks[B]);
    free_host_workspace(&work);
    return info;
}

static int64_t get_gels_workspace(const struct call *x)
{
    const int64_t k = min64(x->blocks[A].rows, x->blocks[A].cols);
    return k + max64(k, x->blocks[B].cols);
}

static const struct routine GELS = {
    OPERANDS({5, MODE_UPDATE, GENERAL, DATA}, {7, MODE_UPDATE, GENERAL, DATA}),
    .list_phases = list_gels_phases,
    .build = build_gels_graph,
    .run_on_host = run_gels_on_host,
    .can_fail = true,
    .get_min_lwork = get_gels_workspace};

int check_gels(struct call *call, char trans, int64_t m, int64_t n, int64_t nrhs, void *a,
               int64_t lda, void *b, int64_t ldb)
{
    bind_routine(call, &GELS);
    if (!parse_adjoint_option(call, trans))
        return -1;
    if (m < 0)
        return -2;
    if (n < 0)
        return -3;
    if (nrhs < 0)
        return -4;
    if (!bind_matrix(call, A, a, m, n, lda))
        return -6;
    if (!bind_matrix(call, B, b, max64(m, n), nrhs, ldb))
        return -8;
    return check_arrays(call, B);
}
