/* The search order is the dynamic loader's: the global scope, then the libraries of the calling
   module, which may have been opened with RTLD_LOCAL. The search holds no lock, because a
   constructor may call BLAS while it holds the loader's lock. Racing threads find the same
   result. */
#include "src/api/standard/target.h"

#include "kernels/host/integer_width.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Selects the loaded object that contains `address`, or if that is 0, the object at index
   `skip`. */
struct object_query {
    uintptr_t address;
    int skip;
    uintptr_t begin, end; /* of the segment that holds the address */
    char name[PATH_MAX];
};

static int match_object(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct object_query *object = context;
    bool matches = !object->address && object->skip-- == 0;
    for (int i = 0; !matches && object->address && i < loaded->dlpi_phnum; i++) {
        const uintptr_t begin = loaded->dlpi_addr + loaded->dlpi_phdr[i].p_vaddr;
        const uintptr_t end = begin + loaded->dlpi_phdr[i].p_memsz;
        matches = loaded->dlpi_phdr[i].p_type == PT_LOAD && begin <= object->address &&
                  object->address < end;
        if (matches)
            object->begin = begin, object->end = end;
    }
    if (matches)
        snprintf(object->name, sizeof object->name, "%s", loaded->dlpi_name);
    return matches;
}

static bool is_in_this_library(const void *address)
{
    static const char local_marker;
    Dl_info this_library, other_library;
    return dladdr(&local_marker, &this_library) && dladdr(address, &other_library) &&
           this_library.dli_fbase == other_library.dli_fbase;
}

/* Searches `object` and its dependencies. The main program has an empty name and only the global
   scope, so it is skipped. */
static void *find_symbol_in_object(const char *object, const char *symbol_name)
{
    void *handle = *object ? dlopen(object, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *address = dlsym(handle, symbol_name);
    dlclose(handle);
    return address && !is_in_this_library(address) ? address : NULL;
}

/* Restricts `binding` to the caller's module. After a tail call or an indirect call, the return
   address may be in another module, and then any library that defines the symbol is accepted. */
static void *find_symbol_in_local_scope(const char *symbol_name, const void *caller,
                                        struct binding *binding)
{
    const uintptr_t caller_address = (uintptr_t)caller;
    struct object_query object = {
        .address = caller_address, .begin = caller_address, .end = caller_address + 1};
    void *address = dl_iterate_phdr(match_object, &object)
                        ? find_symbol_in_object(object.name, symbol_name)
                        : NULL;
    binding->begin = object.begin;
    binding->end = object.end;
    object.address = 0;
    for (int i = 0; !address && (object.skip = i, dl_iterate_phdr(match_object, &object)); i++)
        address = find_symbol_in_object(object.name, symbol_name);
    return address;
}

/* Julia's libblastrampoline defines every symbol, and hyla.jl redirects those with the suffix 64_
   to Hyla. So the target is taken from the libraries that it forwards to, among which the last
   definition takes precedence. These structs are the first members of its lbt_library_info_t and
   lbt_config_t. */
struct trampoline_library {
    const char *file;
    void *handle;
};

struct trampoline_config {
    const struct trampoline_library *const *libraries; /* ends with NULL */
};

static const void *resolve_trampoline(const void *address, const char *symbol_name)
{
    Dl_info object_info;
    if (!address || !dladdr(address, &object_info) ||
        !strstr(object_info.dli_fname, "libblastrampoline"))
        return address;
    const struct trampoline_config *(*get_config)(void);
    const void *function = find_symbol_in_object(object_info.dli_fname, "lbt_get_config");
    memcpy(&get_config, &function, sizeof function);
    for (int i = 0; function && get_config()->libraries[i]; i++) {
        const void *found = dlsym(get_config()->libraries[i]->handle, symbol_name);
        address = found && !is_in_this_library(found) ? found : address;
    }
    return address;
}

/* The handle is never closed, so the function outlives the module that loaded its library. */
static struct target retain_target(const struct symbol *symbol, const void *address)
{
    Dl_info object_info;
    void *library = address && dladdr(address, &object_info)
                        ? dlopen(object_info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    struct target target = {.is_ilp64 = symbol->is_ilp64 || (library && is_ilp64_library(library))};
    memcpy(&target.function, &address, sizeof address);
    return target;
}

/* The newest binding takes precedence. If the allocation fails, the next call searches again. */
static void add_binding(struct symbol *symbol, struct binding binding)
{
    struct binding *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    *copy = binding;
    while (!atomic_compare_exchange_weak(&symbol->bindings, &copy->next, copy))
        continue;
}

void rebind_target(struct symbol *symbol, const void *caller, struct target target)
{
    add_binding(symbol, (struct binding){target, (uintptr_t)caller, (uintptr_t)caller + 1, NULL});
}

struct target bind_target(struct symbol *symbol, const void *caller)
{
    const int saved_errno = errno;
    struct binding found = {.end = UINTPTR_MAX};
    const void *address = dlsym(RTLD_NEXT, symbol->symbol_name);
    address = address ? address : find_symbol_in_local_scope(symbol->symbol_name, caller, &found);
    found.target = retain_target(
        symbol, symbol->is_ilp64 ? resolve_trampoline(address, symbol->symbol_name) : address);
    add_binding(symbol, found);
    dlerror(); /* clears the failed lookups, so that the program does not see them */
    errno = saved_errno;
    return found.target;
}
