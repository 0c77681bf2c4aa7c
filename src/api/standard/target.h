/* Finds the function that a call would have reached without Hyla. */
#ifndef SRC_API_STANDARD_TARGET_H
#define SRC_API_STANDARD_TARGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct target {
    void (*function)(void); /* NULL if the program has no library with that name */
    bool is_ilp64;          /* the caller's integers have 64 bits */
};

/* The target for callers with addresses in [begin, end). Bindings are never changed or freed. */
struct binding {
    struct target target;
    uintptr_t begin, end;
    const struct binding *next;
};

struct symbol {
    const char *symbol_name;
    bool is_ilp64; /* as implied by `symbol_name` */
    const struct binding *_Atomic bindings;
};

/* EACH(symbol, is_ilp64, name, ...) for dgemm_ and dgemm_64_, and for both with the scipy_ prefix
   of the Python wheels. */
#define FOR_EACH_FORTRAN_SYMBOL(EACH, name, ...)                                                   \
    EACH(name##_, false, name, __VA_ARGS__)                                                        \
    EACH(name##_64_, true, name, __VA_ARGS__)                                                      \
    EACH(scipy_##name##_, false, name, __VA_ARGS__)                                                \
    EACH(scipy_##name##_64_, true, name, __VA_ARGS__)

/* Searches for the target of `symbol` for the return address `caller`, and caches it as a binding.
   Thread-safe. */
struct target bind_target(struct symbol *symbol, const void *caller);

/* From now on, calls from the address `caller` go to `target`. */
void rebind_target(struct symbol *symbol, const void *caller, struct target target);

/* Returns NULL if `caller` has not been bound yet. */
static inline const struct binding *find_binding(const struct symbol *symbol, const void *caller)
{
    const struct binding *b = atomic_load_explicit(&symbol->bindings, memory_order_acquire);
    while (b && !(b->begin <= (uintptr_t)caller && (uintptr_t)caller < b->end))
        b = b->next;
    return b;
}

/* Returns the cached target for `caller`, or binds it. */
static inline struct target find_target(struct symbol *symbol, const void *caller)
{
    const struct binding *binding = find_binding(symbol, caller);
    return binding ? binding->target : bind_target(symbol, caller);
}

#endif
