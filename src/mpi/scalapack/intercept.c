/* Routes a call to the devices of the grid or to the program's ScaLAPACK. */
#include "src/mpi/scalapack/intercept.h"

#include "src/api/standard/loader.h"

#include <hyla/control.h>
#include <stdio.h>
#include <stdlib.h>

/* A call's parsed descriptors, by operand index. */
struct operand_arrays {
    struct scalapack_array items[MAX_ARGUMENTS];
};

/* ScaLAPACK's calls of its own routines may be intercepted too, and are not treated as new calls.
   All ranks must agree on that, so the enclosing scope is determined exactly. */
bool begin_scalapack_call(struct scalapack_call *scalapack, struct symbol *symbol,
                          const void *caller, struct call_site site, enum type type,
                          const char *name)
{
    const struct interposer *hyla = open_interposer();
    const bool is_outermost = hyla && hyla->find_enclosing_scope(site, true) != SCOPE_SCALAPACK;
    *scalapack = (struct scalapack_call){.target = find_target(symbol, caller),
                                         .caller = caller,
                                         .is_outermost = is_outermost,
                                         .is_counted = is_outermost,
                                         .decision = DECISION_UNSUPPORTED};
    init_call(&scalapack->call, type, name);
    if (is_outermost) {
        scalapack->enclosing_scope = hyla->enter_call_scope(SCOPE_SCALAPACK, site);
        scalapack->stopwatch = hyla->start_stopwatch();
        scalapack->initial_offload_count = hyla_count(HYLA_COUNT_OFFLOADED);
    }
    return !scalapack->target.function || (scalapack->is_counted && !scalapack->target.is_ilp64);
}

void end_scalapack_call(const struct scalapack_call *scalapack)
{
    if (scalapack->is_outermost)
        hyla_interposer.leave_call_scope(scalapack->enclosing_scope);
    if (!scalapack->is_counted || scalapack->is_query)
        return;
    const bool has_offloaded_blas =
        scalapack->decision == DECISION_BLAS_ON_HOST &&
        hyla_count(HYLA_COUNT_OFFLOADED) > scalapack->initial_offload_count;
    hyla_interposer.report_call(scalapack->call.name,
                                has_offloaded_blas ? DECISION_OFFLOADED : scalapack->decision,
                                scalapack->flops, &scalapack->stopwatch);
}

/* The PBLAS accept any alignment. For ScaLAPACK, the factored matrix is the first operand, and the
   right-hand sides are the last. */
static bool parse_descriptors(struct operand_arrays *arrays, const struct scalapack_call *scalapack,
                              const struct blacs_grid *grid)
{
    const struct call *call = &scalapack->call;
    const struct submatrix *next =
        (const struct submatrix[]){scalapack->lda, scalapack->ldb, scalapack->ldc};
    for (int i = 0; i < call->operand_count; i++)
        if (call->uses[i].storage != VECTOR &&
            !parse_descriptor(&arrays->items[i], *next++, grid, call->blocks[i]))
            return false;
    return !scalapack->info ||
           (is_aligned_for_factorization(arrays->items) &&
            (!scalapack->ldb.descriptor ||
             is_aligned_for_solve(arrays->items, &arrays->items[call->operand_count - 1])));
}

/* Hashes the arguments that must be equal on all processes. */
static int64_t hash_global_arguments(const struct call *call, const struct operand_arrays *arrays)
{
    uint64_t hash = (uint64_t)(call->uplo << 16 | call->transa << 8 | call->transb);
    for (int i = 0; i < call->operand_count; i++) {
        const struct scalapack_array *X = &arrays->items[i];
        const int64_t terms[] = {call->blocks[i].rows,
                                 call->blocks[i].cols,
                                 X->top,
                                 X->left,
                                 X->rows.length,
                                 X->cols.length,
                                 X->rows.first_block_size,
                                 X->cols.first_block_size,
                                 X->rows.block_size,
                                 X->cols.block_size,
                                 X->rows.source,
                                 X->cols.source};
        for (size_t j = 0; j < sizeof terms / sizeof *terms; j++)
            hash = hash * 0x9e3779b97f4a7c15U + (uint64_t)terms[j];
    }
    return (int64_t)(hash * 0x9e3779b97f4a7c15U >> 1);
}

static bool is_accepted_by_all(const struct network *network, bool is_accepted, int64_t hash)
{
    int64_t values[] = {is_accepted, hash, -hash};
    network->allreduce_min(network, values, sizeof values / sizeof *values);
    return values[0] && values[1] == -values[2];
}

static enum decision run_on_grid(const struct call *call, const struct operand_arrays *arrays,
                                 const struct network *network, int *info)
{
    struct grid_call grid_call = {.call = *call};
    for (int i = 0; i < grid_call.call.operand_count; i++)
        if (call->uses[i].storage != VECTOR)
            grid_call.layouts[i] = locate_submatrix(&arrays->items[i], &grid_call.call.blocks[i]);
    const int operand = find_pivot_operand(call);
    if (operand < 0 || call->blocks[operand].rows == 0)
        return hyla_interposer.dispatch_on_grid(&grid_call, network, info);

    struct block *pivots = &grid_call.call.blocks[operand];
    pivots->buffer = malloc((size_t)pivots->rows * sizeof(int));
    grid_call.is_rejected = !pivots->buffer;
    const enum decision decision = hyla_interposer.dispatch_on_grid(&grid_call, network, info);
    if (decision == DECISION_OFFLOADED && *info >= 0)
        distribute_pivots(arrays->items, *pivots, call->blocks[operand].buffer);
    free(pivots->buffer);
    return decision;
}

/* ScaLAPACK's factorizations detect processes that disagree about a size, so even the smallest must
   communicate. The PBLAS do not, so a product that is too small to offload sends no message
   here. */
static enum decision try_offload_on_grid(const struct scalapack_call *scalapack, bool is_legal,
                                         enum decision screening, int *info)
{
    struct blacs_grid grid;
    struct operand_arrays arrays = {0};
    if (!find_blacs_grid(&grid, get_blacs_context(scalapack->lda), scalapack->caller))
        return DECISION_UNSUPPORTED;
    const bool is_accepted = is_legal && parse_descriptors(&arrays, scalapack, &grid);
    if (screening == DECISION_DISABLED || (screening != DECISION_OFFLOADED && !scalapack->info))
        return is_accepted ? screening : DECISION_UNSUPPORTED;
    const struct network *network = get_blacs_network(&grid);
    if (!network)
        return DECISION_NO_MEMORY;
    if (!is_accepted_by_all(network, is_accepted, hash_global_arguments(&scalapack->call, &arrays)))
        return DECISION_UNSUPPORTED;
    return run_on_grid(&scalapack->call, &arrays, network, info);
}

static void report_failure(const struct scalapack_call *scalapack, int info, const char *reason)
{
    fprintf(stderr, "hyla: %s failed with info = %d: %s\n", scalapack->call.name, info, reason);
    if (scalapack->info)
        *scalapack->info = info;
    else
        abort_pblas(get_blacs_context(scalapack->lda), scalapack->call.name, info);
}

bool handle_scalapack_call(struct scalapack_call *scalapack, int info)
{
    if (!scalapack->target.function) {
        report_failure(scalapack, HYLA_ERROR_RUNTIME,
                       "the program has no shared ScaLAPACK library");
        return true;
    }
    if (get_blacs_context(scalapack->lda) == OUTSIDE_GRID) {
        scalapack->is_counted = false; /* this process does not take part in the call */
        return false;
    }
    const bool is_legal = info == 0;
    const struct call empty_call = {.routine = scalapack->call.routine};
    const enum decision screening =
        hyla_interposer.screen_call(is_legal ? &scalapack->call : &empty_call, &scalapack->flops);
    if (scalapack->call.routine->build_on_grid)
        scalapack->decision = try_offload_on_grid(scalapack, is_legal, screening, &info);
    else if (is_legal)
        scalapack->decision = screening == DECISION_OFFLOADED ? DECISION_BLAS_ON_HOST : screening;
    if (scalapack->decision != DECISION_OFFLOADED)
        return false;

    if (info < 0)
        report_failure(scalapack, info, hyla_strerror(info));
    else if (scalapack->info)
        *scalapack->info = info;
    return true;
}
