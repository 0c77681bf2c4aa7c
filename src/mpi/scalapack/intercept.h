/* Handles one call of a ScaLAPACK name:

       struct scalapack_call v;
       if (!begin_scalapack_call(&v, ...) || !handle_scalapack_call(&v, its check))
           v.target.function(the caller's arguments);
       end_scalapack_call(&v);

   The checks are those of the single-process routines, and see only the sizes and the option
   characters. */
#ifndef SRC_MPI_SCALAPACK_INTERCEPT_H
#define SRC_MPI_SCALAPACK_INTERCEPT_H

#include "src/api/standard/target.h"
#include "src/core/call_scope.h"
#include "src/mpi/scalapack/descriptor.h"

struct scalapack_call {
    struct call call;
    struct submatrix lda, ldb, ldc; /* each replaces LAPACK's leading dimension */
    int *info;                      /* NULL for the PBLAS */
    bool is_query;

    struct target target;
    const void *caller;
    bool is_outermost, is_counted;
    struct call_scope enclosing_scope; /* valid if is_outermost */
    enum decision decision;
    double flops;
    struct stopwatch stopwatch;
    int64_t initial_offload_count; /* HYLA_COUNT_OFFLOADED when the call began */
};

/* Initializes `scalapack`. Returns false if the call must go to ScaLAPACK regardless of its
   arguments. end_scalapack_call must follow in either case. */
bool begin_scalapack_call(struct scalapack_call *scalapack, struct symbol *symbol,
                          const void *caller, struct call_site site, enum type type,
                          const char *name);

/* Dispatches a call whose argument check returned `info`. May be collective. Returns true if the
   call is complete, and false if ScaLAPACK must run it. */
bool handle_scalapack_call(struct scalapack_call *scalapack, int info);
/* Leaves the call scope, and adds the call to the report. */
void end_scalapack_call(const struct scalapack_call *scalapack);

#endif
