/* Tracks the innermost call that a thread has passed to a host library. Such a library calls BLAS
   and LAPACK by name, and those inner calls reach Hyla's standard names again.

   A call may never return, as when xerbla or a signal handler calls longjmp, or an exception is
   thrown. So a scope records the stack frame that entered it, and is valid only while that frame
   is on the stack. */
#ifndef SRC_CORE_CALL_SCOPE_H
#define SRC_CORE_CALL_SCOPE_H

#include <stdbool.h>
#include <stdint.h>

enum scope_kind {
    SCOPE_NONE,
    SCOPE_MAY_OFFLOAD, /* inner calls may be offloaded */
    SCOPE_SCALAPACK,   /* inner BLAS and LAPACK calls may be offloaded, but no ScaLAPACK call */
    SCOPE_HOST_ONLY    /* inner calls go to the library, and are not counted */
};

/* One invocation of a function. */
struct call_site {
    uintptr_t frame_address;
    void *program_counter; /* any address in the function's code */
};

struct call_scope {
    enum scope_kind kind;
    struct call_site site;
};

__attribute__((noinline, unused)) static void *get_program_counter(void)
{
    return __builtin_return_address(0);
}

#define CURRENT_CALL_SITE                                                                          \
    ((struct call_site){(uintptr_t)__builtin_frame_address(0), get_program_counter()})

/* `site` is that of the function that calls the library. Returns the enclosing scope, which that
   function passes to leave_call_scope. */
struct call_scope enter_call_scope(enum scope_kind kind, struct call_site site);
void leave_call_scope(struct call_scope enclosing);

/* Returns the kind of the scope that encloses the call at `site`. If `is_exact`, a recorded scope
   is verified by unwinding the stack, which takes microseconds. Otherwise an abandoned scope may be
   returned for a limited number of calls from deeper frames. */
enum scope_kind find_enclosing_scope(struct call_site site, bool is_exact);

#endif
