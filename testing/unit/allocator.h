/* Interposes malloc and the related functions in the program that includes it, and injects failures
   into the allocations of selected libraries, on any host thread. */
#ifndef TESTING_UNIT_ALLOCATOR_H
#define TESTING_UNIT_ALLOCATOR_H

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct allocation_fault {
    /* prefixes of the libraries' file names; NULL-terminated */
    const char *library_prefixes[3];
    bool is_persistent;    /* all later allocations fail too */
    int64_t failing_index; /* 1-based index of the allocation that fails */
    _Atomic int64_t count;
    char call_site[96]; /* of the failing allocation, for addr2line */
};

/* The active fault, or NULL while no failure is injected. */
static struct allocation_fault *_Atomic allocation_fault;

/* The sanitizer allocates before its own initialization is complete. */
#define NO_SANITIZE __attribute__((no_sanitize("address", "undefined")))

#ifdef __SANITIZE_ADDRESS__
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif
void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *old, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);

struct code_location {
    uintptr_t address; /* find_code_location converts it to an offset in the file */
    const char *file;
};

static int find_code_location(struct dl_phdr_info *object, size_t size, void *context)
{
    struct code_location *code_location = context;
    (void)size;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        if (segment->p_type == PT_LOAD &&
            code_location->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            const char *slash = strrchr(object->dlpi_name, '/');
            *code_location = (struct code_location){code_location->address - object->dlpi_addr,
                                                    slash ? slash + 1 : ""};
            return 1;
        }
    }
    return 0;
}

static struct code_location get_code_location(const void *return_address)
{
    struct code_location code_location = {(uintptr_t)return_address - 1, ""};
    dl_iterate_phdr(find_code_location, &code_location);
    return code_location;
}

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Returns the code that requested an allocation. StarPU allocates through wrappers in libhyla,
   which are at most two calls deep. */
static struct code_location find_requester(const void *caller)
{
    enum { FRAMES = 8, WRAPPERS = 2 };
    void *frames[FRAMES];
    const struct code_location direct = get_code_location(caller);
    const int count = has_prefix(direct.file, "libhyla") ? backtrace(frames, FRAMES) : 0;
    int caller_index = 0;
    while (caller_index < count && frames[caller_index] != caller)
        caller_index++;
    for (int i = caller_index + 1; i <= caller_index + WRAPPERS && i < count; i++)
        if (has_prefix(get_code_location(frames[i]).file, "libstarpu"))
            return get_code_location(frames[i]);
    return direct;
}

/* The first call of backtrace loads a library, so it is made before any fault is active. */
__attribute__((constructor)) static void load_unwinder(void)
{
    void *frame;
    backtrace(&frame, 1);
}

/* Allocations on emu's compute thread model a GPU's internal memory, and never fail. */
static bool is_emu_thread(void)
{
    char name[16] = "";
    return prctl(PR_GET_NAME, name) == 0 && strcmp(name, "hyla:emu") == 0;
}

static bool is_fault_due(struct allocation_fault *s, const void *caller)
{
    const struct code_location code_location = find_requester(caller);
    const char *const *library = s->library_prefixes;
    while (*library && !has_prefix(code_location.file, *library))
        library++;
    if (!*library || is_emu_thread())
        return false;
    const int64_t number = ++s->count;
    if (number == s->failing_index)
        snprintf(s->call_site, sizeof s->call_site, "%s+%#lx", code_location.file,
                 (unsigned long)code_location.address);
    return number == s->failing_index || (s->is_persistent && number > s->failing_index);
}

NO_SANITIZE static bool inject_failure(const void *caller)
{
    struct allocation_fault *s = allocation_fault;
    if (!s || !is_fault_due(s, caller))
        return false;
    errno = ENOMEM;
    return true;
}

#define INJECT_FAILURE() inject_failure(__builtin_return_address(0))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
NO_SANITIZE void *malloc(size_t size)
{
    return INJECT_FAILURE() ? NULL : REAL(malloc)(size);
}

NO_SANITIZE void *calloc(size_t count, size_t size)
{
    return INJECT_FAILURE() ? NULL : REAL(calloc)(count, size);
}

NO_SANITIZE void *realloc(void *old, size_t size)
{
    return INJECT_FAILURE() ? NULL : REAL(realloc)(old, size);
}

NO_SANITIZE void *reallocarray(void *old, size_t count, size_t size)
{
    size_t bytes;
    return INJECT_FAILURE() || __builtin_mul_overflow(count, size, &bytes)
               ? NULL
               : REAL(realloc)(old, bytes);
}

NO_SANITIZE void *aligned_alloc(size_t alignment, size_t size)
{
    return INJECT_FAILURE() ? NULL : REAL(memalign)(alignment, size);
}

NO_SANITIZE int posix_memalign(void **result, size_t alignment, size_t size)
{
    void *memory = INJECT_FAILURE() ? NULL : REAL(memalign)(alignment, size);
    if (!memory)
        return ENOMEM;
    *result = memory;
    return 0;
}

NO_SANITIZE char *strdup(const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = INJECT_FAILURE() ? NULL : REAL(malloc)(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

NO_SANITIZE void *mmap(void *address, size_t size, int protection, int flags, int file,
                       off_t offset)
{
    return INJECT_FAILURE()
               ? MAP_FAILED
               : (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)

#endif
