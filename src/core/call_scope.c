#include "src/core/call_scope.h"

#include <unwind.h>

enum { MAX_UNVERIFIED_CALLS = 256 };

static _Thread_local struct call_scope innermost_scope;

struct call_scope enter_call_scope(enum scope_kind kind, struct call_site site)
{
    const struct call_scope enclosing = innermost_scope;
    innermost_scope = (struct call_scope){kind, site};
    return enclosing;
}

void leave_call_scope(struct call_scope enclosing)
{
    innermost_scope = enclosing;
}

struct frame_search {
    struct call_site outer, inner;
    uintptr_t callee_function, callee_stack_pointer; /* of the frame that was visited last */
    bool is_found;
};

/* The stack grows downward, so a frame extends from its own stack pointer up to its caller's. The
   frame that contains the outer address must run the recorded function, and must not be the inner
   call's own frame, which can overlap an abandoned one. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    struct frame_search *search = argument;
    const uintptr_t stack_pointer = _Unwind_GetCFA(context);
    if (stack_pointer <= search->outer.frame_address) {
        search->callee_function = _Unwind_GetRegionStart(context);
        search->callee_stack_pointer = stack_pointer;
        return _URC_NO_REASON;
    }
    search->is_found = search->callee_stack_pointer > search->inner.frame_address &&
                       search->callee_function ==
                           (uintptr_t)_Unwind_FindEnclosingFunction(search->outer.program_counter);
    return _URC_END_OF_STACK;
}

/* False also if a frame in between has no unwind information. The inner call is then treated as a
   new one, which is safe. */
static bool is_on_stack(struct call_site outer, struct call_site inner)
{
    struct frame_search search = {.outer = outer, .inner = inner};
    _Unwind_Backtrace(visit_frame, &search);
    return search.is_found;
}

enum scope_kind find_enclosing_scope(struct call_site site, bool is_exact)
{
    static _Thread_local unsigned call_count;
    if (innermost_scope.kind == SCOPE_NONE)
        return SCOPE_NONE;
    const bool must_verify = is_exact || ++call_count % MAX_UNVERIFIED_CALLS == 0;
    if (site.frame_address >= innermost_scope.site.frame_address ||
        (must_verify && !is_on_stack(innermost_scope.site, site)))
        innermost_scope.kind = SCOPE_NONE;
    return innermost_scope.kind;
}
