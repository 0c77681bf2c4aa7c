#include "src/api/standard/forward.h"

#include "src/api/standard/loader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A program that is linked with --as-needed has no BLAS library if Hyla defines all the symbols
   that it uses. */
struct target require_target(struct symbol *symbol, const void *caller)
{
    struct target target = find_target(symbol, caller);
    if (target.function)
        return target;
    const struct interposer *hyla = open_interposer();
    const void *address =
        hyla && !symbol->is_ilp64 ? hyla->find_host_function(symbol->symbol_name) : NULL;
    if (!address) {
        fprintf(stderr, "hyla: the program calls %s, and has no library with it\n",
                symbol->symbol_name);
        exit(127);
    }
    memcpy(&target.function, &address, sizeof address);
    rebind_target(symbol, caller, target);
    return target;
}

/* Every argument is an address, and is followed by the hidden lengths of the character arguments,
   which are 1. A routine ignores any further words, so one call expression works for all
   routines. */
#define ALL_WORDS(_) FIRST_36(_), _(36), _(37), _(38), _(39)
#define WORD_TYPE(i) uintptr_t
#define WORD(i) ((i) < argument_count ? (uintptr_t)arguments[i] : 1)

void forward_call(const char *name, bool returns_vectors, struct symbol *symbol, const void *caller,
                  void *const *arguments, size_t argument_count)
{
    typedef void routine(ALL_WORDS(WORD_TYPE));
    const struct interposer *hyla = open_interposer();
    const struct target target = require_target(symbol, caller);
    struct forwarded_call call = {
        .name = name, .site = CURRENT_CALL_SITE, .returns_vectors = returns_vectors};
    if (hyla)
        hyla->begin_forwarded_call(&call);
    ((routine *)target.function)(ALL_WORDS(WORD));
    if (hyla)
        hyla->end_forwarded_call(&call);
}
