/* Times other libraries, on the same operands and with the same check as Hyla. */
#include "timing/time/timing.h"

#include "src/tune/median.h"
#include "testing/common/peers.h"
#include "testing/common/program.h"
#include "testing/routines/routine.h"

#include <math.h>
#include <stdlib.h>

/* `auto` skips a peer that would take more than a second or two for each call. */
#define MAX_OPENBLAS_FLOPS_PER_CORE 2.5e10
#define MAX_TILED_FLOPS 1e13

static bool is_peer_requested(const struct plan *plan, const char *peer, bool by_default)
{
    return list_has(&plan->peers, peer) || (by_default && list_has(&plan->peers, "auto"));
}

static bool has_device_operand(const struct problem *p)
{
    return p->a.on_device || p->b.on_device || p->c.on_device || p->p.on_device;
}

bool should_time_openblas(const struct plan *plan, const struct problem *p)
{
    bool is_short = problem_count_flops(p) < MAX_OPENBLAS_FLOPS_PER_CORE * count_allowed_cores();
    return !has_device_operand(p) && is_peer_requested(plan, "openblas", is_short);
}

static struct peer_call make_peer_call(const struct problem *p)
{
    struct peer_call call = {.routine = p->routine->name,
                             .type = p->type,
                             .side = p->side,
                             .uplo = p->uplo,
                             .trans = p->trans,
                             .transb = p->transb,
                             .diag = p->diag,
                             .job = p->job,
                             .itype = p->itype,
                             .m = p->m,
                             .n = p->n,
                             .k = p->k,
                             .nrhs = p->nrhs,
                             .alpha = &p->typed_alpha,
                             .beta = &p->typed_beta};
    for (size_t i = 0; i < LENGTH(call.operands); i++) {
        const struct operand *operand = &p->operands[i];
        struct matrix A = operand->before;
        if (A.type)
            call.operands[i] = (struct peer_operand){operand->data,
                                                     A.ld,
                                                     A.ld * A.n * get_type_bytes(A.type),
                                                     operand->on_device,
                                                     is_operand_read(operand),
                                                     operand->written != 0};
    }
    return call;
}

/* If `error` is not NULL, the row has no time, and `error` is its note. */
static struct row make_peer_row(struct problem *p, const char *name, double seconds, int info,
                                const char *error)
{
    struct row row = {.seconds = error ? NAN : seconds, .residual = NAN};
    snprintf(row.implementation, sizeof row.implementation, "%s", name);
    if (error) {
        snprintf(row.note, sizeof row.note, "%s", error);
        return row;
    }
    problem_fetch_results(p);
    row.residual = problem_check(p, info);
    row.failure_reason = p->error_message;
    return row;
}

/* Each run gives both the time with GPU-resident data and the time including transfers. */
static int measure_cuda(const struct peers *peers, int64_t repeats, struct problem *p,
                        struct row *rows)
{
    const char *library = peers->get_library(p->routine->name), *error = NULL;
    if (!library)
        return 0;
    struct peer_call call = make_peer_call(p);
    struct peer_result result = {0};
    double *resident = allocate_or_exit(2 * repeats, sizeof *resident), *total = resident + repeats;
    for (int64_t r = 0; r < repeats && !error; r++) {
        problem_restore(p);
        error = peers->run(list_gpus_in_use().ordinals[0], &call, r == 0, &result);
        resident[r] = result.resident_seconds;
        total[r] = result.resident_seconds + result.copy_seconds;
    }

    rows[0] = rows[1] =
        make_peer_row(p, library, compute_median(resident, repeats), result.info, error);
    for (int i = 0; i < 2 && !error; i++)
        snprintf(rows[i].note, sizeof rows[i].note, "version %s", peers->get_version(library));
    rows[1].seconds = compute_median(total, repeats);
    snprintf(rows[1].implementation, sizeof rows[1].implementation, "%s+copies", library);
    free(resident);
    return !error && result.copy_seconds > 0 ? 2 : 1;
}

/* Each tile size runs once, and the fastest is used for the remaining repeats. */
static struct row measure_tiled(const struct peers *peers, const struct plan *plan,
                                struct problem *p)
{
    struct gpu_list gpus = list_gpus_in_use();
    struct peer_call call = make_peer_call(p);
    double *samples = allocate_or_exit(plan->peer_repeats, sizeof *samples);
    const char *error = NULL;
    int best_tile = 0;
    for (int t = 0; t < plan->tiles.count && !error; t++) {
        int tile = (int)parse_integer("tiles", plan->tiles.values[t], 1);
        double seconds = 0;
        problem_restore(p);
        error = peers->run_tiled(&gpus, &call, tile, &seconds);
        if (!best_tile || seconds < samples[0]) {
            best_tile = tile;
            samples[0] = seconds;
        }
    }
    for (int64_t r = 1; r < plan->peer_repeats && !error; r++) {
        problem_restore(p);
        error = peers->run_tiled(&gpus, &call, best_tile, &samples[r]);
    }

    struct row row =
        make_peer_row(p, "cuBLASXt", compute_median(samples, plan->peer_repeats), 0, error);
    if (!error)
        snprintf(row.note, sizeof row.note, "version %s, tile %d (best of %d)",
                 peers->get_version("cuBLAS"), best_tile, plan->tiles.count);
    free(samples);
    return row;
}

int measure_peers(const struct plan *plan, struct problem *p, struct row rows[MAX_PEER_ROWS])
{
    double flops = problem_count_flops(p);
    bool on_host = !has_device_operand(p);
    int count = 0;
    bool has_gpu = list_gpus_in_use().count > 0, cuda = is_peer_requested(plan, "cuda", has_gpu);
    bool tiled = p->routine == &GEMM && on_host &&
                 is_peer_requested(plan, "cublasxt", has_gpu && flops < MAX_TILED_FLOPS);
    bool is_regular = p->expected_info == 0 && p->m > 0 && p->n > 0 && p->k > 0 && p->nrhs > 0;
    if (!is_regular || (!cuda && !tiled))
        return count;

    const char *reason;
    const struct peers *peers = peers_open(&reason);
    if (!peers) {
        rows[count++] = make_peer_row(p, "CUDA", 0, 0, reason ? reason : "peers.so did not load");
        return count;
    }
    hyla_release();
    if (cuda)
        count += measure_cuda(peers, plan->peer_repeats, p, rows + count);
    if (tiled)
        rows[count++] = measure_tiled(peers, plan, p);
    return count;
}
