#include "src/api/standard/intercept.h"

#include "src/routines/arguments.h"

#include <hyla/control.h>
#include <stdio.h>

/* These weak symbols resolve to the program's handler, its library's handler, or NULL. */
__attribute__((weak)) void xerbla_(const char *name, const void *position, size_t length);
__attribute__((weak)) void xerbla_64_(const char *name, const void *position, size_t length);

static void call_xerbla(const struct standard_call *call, int64_t position)
{
    char name[32];
    const char *routine_name = call->intercepted.call.name;
    snprintf(name, sizeof name, "%-6s", routine_name);
    for (char *character = name; *character; character++)
        *character = (char)(*character >= 'a' ? to_upper_option(*character) : *character);
    if (call->intercepted.is_ilp64 && xerbla_64_)
        xerbla_64_(name, &position, strlen(name));
    else if (xerbla_)
        xerbla_(name, &(int){(int)position}, strlen(name));
    else
        fprintf(stderr, "hyla: argument %d of %s has an illegal value\n", (int)position,
                routine_name);
}

__attribute__((cold)) static void report_failure(const struct standard_call *call)
{
    const bool is_illegal_argument = call->info > HYLA_ERROR_NO_MEMORY;
    if (!is_illegal_argument)
        fprintf(stderr, "hyla: %s failed with info = %d: %s\n", call->intercepted.call.name,
                call->info,
                call->interposer ? call->interposer->get_error_message(call->info)
                                 : "libhyla is not loaded");
    if (is_illegal_argument || !call->has_info)
        call_xerbla(call, call->info == BAD_LAYOUT ? 0 : -call->info);
}

bool handle_standard_call(struct standard_call *call, int info)
{
    if (call->layout != COLUMN_MAJOR && call->layout != ROW_MAJOR)
        info = BAD_LAYOUT;
    enum intercept_result result =
        call->intercepted.has_library ? INTERCEPT_IGNORED : INTERCEPT_FAILED;
    call->info = call->intercepted.has_library ? 0 : HYLA_ERROR_RUNTIME;
    if (call->interposer) {
        result = call->interposer->handle_call(&call->intercepted, info);
        call->info = call->intercepted.request.info;
    }
    if (result == INTERCEPT_FAILED)
        report_failure(call);
    if (call->caller_iter)
        store_integer_argument(call, call->caller_iter, call->iter);
    call->is_declined = result == INTERCEPT_DECLINED;
    return result == INTERCEPT_DONE || result == INTERCEPT_FAILED;
}
