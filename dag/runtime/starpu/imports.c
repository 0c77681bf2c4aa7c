/* A library accesses its imports through its global offset table (GOT). Its relocations give the
   symbol of each slot. */
#include "dag/runtime/starpu/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_GOT_SLOTS = 64 };

struct library {
    uintptr_t contained_address; /* any address in the library, which identifies it */
    uintptr_t base;
    const Elf64_Dyn *dynamic;
    uintptr_t protected_begin, protected_end; /* the pages made read-only after relocation */
    int slot_count;
    struct got_slot {
        const void **address, *swap_value;
    } slots[MAX_GOT_SLOTS];
};

static void *cast_to_pointer(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static int find_library(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct library *library = context;
    const uintptr_t page_mask = -(uintptr_t)sysconf(_SC_PAGESIZE);
    bool found = false;
    *library = (struct library){.contained_address = library->contained_address,
                                .base = object->dlpi_addr};
    for (const Elf64_Phdr *x = object->dlpi_phdr; x < object->dlpi_phdr + object->dlpi_phnum; x++) {
        const uintptr_t begin = library->base + x->p_vaddr, end = begin + x->p_memsz;
        found |= x->p_type == PT_LOAD && begin <= library->contained_address &&
                 library->contained_address < end;
        if (x->p_type == PT_DYNAMIC)
            library->dynamic = cast_to_pointer(begin);
        if (x->p_type == PT_GNU_RELRO) {
            library->protected_begin = begin & page_mask;
            library->protected_end = end & page_mask;
        }
    }
    return found && library->dynamic;
}

static uintptr_t get_dynamic_value(const struct library *library, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = library->dynamic;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* On most platforms the loader has already added library->base to the value. */
static const void *get_dynamic_table(const struct library *library, Elf64_Sxword tag)
{
    const uintptr_t value = get_dynamic_value(library, tag);
    return cast_to_pointer(value < library->base ? library->base + value : value);
}

static bool find_slots(struct library *library, Elf64_Sxword table_tag, Elf64_Sxword size_tag,
                       const struct import *imports)
{
    const Elf64_Sym *symbols = get_dynamic_table(library, DT_SYMTAB);
    const char *names = get_dynamic_table(library, DT_STRTAB);
    const Elf64_Rela *relocations = get_dynamic_table(library, table_tag);
    for (size_t i = 0; i < get_dynamic_value(library, size_tag) / sizeof *relocations; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = names + symbol->st_name;
        const struct import *import = imports;
        while (import->name && strcmp(import->name, name) != 0)
            import++;
        if (!import->name || symbol->st_shndx != SHN_UNDEF)
            continue;
        if (library->slot_count == MAX_GOT_SLOTS)
            return false;
        library->slots[library->slot_count++] = (struct got_slot){
            cast_to_pointer(library->base + relocations[i].r_offset), import->address};
    }
    return true;
}

static void exchange_slots(struct library *library)
{
    for (struct got_slot *slot = library->slots; slot < library->slots + library->slot_count;
         slot++)
        slot->swap_value = __atomic_exchange_n(slot->address, slot->swap_value, __ATOMIC_SEQ_CST);
}

static bool set_relro_protection(const struct library *library, int protection)
{
    const size_t bytes = library->protected_end - library->protected_begin;
    return bytes == 0 ||
           mprotect(cast_to_pointer(library->protected_begin), bytes, protection) == 0;
}

static bool find_all_slots(struct library *library, const struct import *imports)
{
    return dl_iterate_phdr(find_library, library) &&
           get_dynamic_value(library, DT_PLTREL) != DT_REL &&
           find_slots(library, DT_JMPREL, DT_PLTRELSZ, imports) &&
           find_slots(library, DT_RELA, DT_RELASZ, imports);
}

/* In a non-PIE program that takes a function's address, that address is a stub in the program,
   whose symbol is undefined. */
static bool is_definition(const void *address)
{
    Dl_info info;
    const Elf64_Sym *symbol = NULL;
    return dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_shndx != SHN_UNDEF;
}

/* dlsym with libhyla's handle searches only libhyla and its dependencies. RTLD_DEFAULT gives the
   definition to which libhyla's calls bind. */
const void *find_dependency_function(const char *name)
{
    static const char MEMBER_OF_LIBHYLA;
    Dl_info info;
    void *handle =
        dladdr(&MEMBER_OF_LIBHYLA, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    const void *in_dependency = dlsym(handle, name), *bound = dlsym(RTLD_DEFAULT, name);
    dlclose(handle);
    return bound == in_dependency || !is_definition(bound) ? in_dependency : NULL;
}

bool has_import(const void *function, const char *name)
{
    struct library library = {.contained_address = (uintptr_t)function};
    return find_all_slots(&library, (const struct import[]){{.name = name}, {0}}) &&
           library.slot_count > 0;
}

bool run_with_imports(const void *function, const struct import *imports, void (*callback)(void))
{
    struct library library = {.contained_address = (uintptr_t)function};
    if (!find_all_slots(&library, imports) ||
        !set_relro_protection(&library, PROT_READ | PROT_WRITE))
        return false;
    exchange_slots(&library);
    if (callback) {
        callback();
        exchange_slots(&library);
    }
    set_relro_protection(&library, PROT_READ);
    return true;
}
