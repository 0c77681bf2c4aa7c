/* The function table through which libhyla_lapack, libhyla_scalapack and libhyla_hpl call libhyla.
   It is private, and changes between versions. */
#ifndef SRC_API_INTERPOSER_H
#define SRC_API_INTERPOSER_H

#include "kernels/host/vector_copy.h"
#include "src/api/workspace.h"
#include "src/core/call_scope.h"
#include "src/core/dispatch.h"
#include "src/core/grid.h"
#include "src/routines/checks.h"

/* A call of a standard name. Its arrays are in host memory. */
struct intercepted_call {
    struct request request; /* set by handle_call; holds the call's info */
    struct call call;
    bool is_ilp64;    /* pivots and other integer arrays are int64_t */
    bool rejects_nan; /* as LAPACKE does */
    bool has_library; /* the program has a library that can run the call */
    struct workspaces workspaces;
    bool is_rejected;                  /* set by handle_call, for a NaN or an invalid pivot */
    struct call_site site;             /* of the function that calls the program's library */
    struct call_scope enclosing_scope; /* set by handle_call for INTERCEPT_DECLINED */
};

/* A call of a routine that Hyla lacks, which the report times. */
struct forwarded_call {
    const char *name; /* a literal */
    struct call_site site;
    bool is_lightweight;  /* the routine may take less time than unwinding the stack does */
    bool returns_vectors; /* it can return eigenvectors, Schur vectors or singular vectors */

    /* Set by begin_forwarded_call. */
    bool has_scope;
    struct stopwatch stopwatch;
    struct call_scope enclosing_scope;
};

enum intercept_result {
    INTERCEPT_DONE,     /* the call is complete; only return its info */
    INTERCEPT_FAILED,   /* the info is an illegal argument or an error, not yet reported */
    INTERCEPT_DECLINED, /* run the call in the program's library, then call finish_call */
    INTERCEPT_IGNORED   /* run the call in the program's library, without finish_call */
};

#define CHECK_POINTER(name, parameters) int(*name) parameters;

struct interposer {
    const char *version; /* must stay first, so that libraries of any version can read it */
    struct {
        FOR_EACH_CHECK(CHECK_POINTER)
        __typeof__(check_linpack) *linpack;
    } check;

    /* Whether handle_call would ignore every BLAS call with no dimension above `size`. */
    bool (*is_size_ignored)(double size);
    /* Dispatches a call whose argument check returned `info`. */
    enum intercept_result (*handle_call)(struct intercepted_call *x, int info);
    void (*finish_call)(const struct intercepted_call *x);

    __typeof__(dispatch_on_grid) *dispatch_on_grid;
    /* Sets *flops to the call's operation count, and returns the preliminary decision of
       screen_by_weight. */
    enum decision (*screen_call)(const struct call *call, double *flops);

    __typeof__(report_start_stopwatch) *start_stopwatch;
    __typeof__(report_call) *report_call;
    __typeof__(settings_get_reporting_flag) *get_reporting_flag;
    /* Called before and after the program's library runs a forwarded call. */
    void (*begin_forwarded_call)(struct forwarded_call *call);
    void (*end_forwarded_call)(const struct forwarded_call *call);

    __typeof__(enter_call_scope) *enter_call_scope;
    __typeof__(leave_call_scope) *leave_call_scope;
    __typeof__(find_enclosing_scope) *find_enclosing_scope;

    const char *(*get_error_message)(int info);
    /* Returns the function `name` of Hyla's host library, or NULL. */
    void *(*find_host_function)(const char *name);
    /* Copies one column on all the cores. Returns false, without copying, if parallel copies are
       disabled. `saved` is the nanoseconds that parallel copies have saved on the matrix's earlier
       columns. */
    bool (*copy_in_parallel)(const struct vector_copy *copy, int64_t saved);
};

extern const struct interposer hyla_interposer;

#endif
