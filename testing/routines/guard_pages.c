#include "testing/routines/guard_pages.h"

#include <sys/mman.h>
#include <unistd.h>

size_t get_span_bytes(struct matrix A)
{
    return A.m > 0 && A.n > 0 ? (A.ld * (A.n - 1) + A.m) * get_type_bytes(A.type) : 0;
}

static size_t round_up_to_pages(size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

static size_t get_guard_bytes(struct matrix A)
{
    return round_up_to_pages(A.ld * get_type_bytes(A.type));
}

void *allocate_with_guard_pages(struct matrix A)
{
    const size_t accessible_bytes = round_up_to_pages(get_span_bytes(A)),
                 total_bytes = accessible_bytes + get_guard_bytes(A);
    char *start = mmap(NULL, total_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (mprotect(start, accessible_bytes, PROT_READ | PROT_WRITE) == 0)
        return start + accessible_bytes - get_span_bytes(A);
    munmap(start, total_bytes);
    return NULL;
}

void free_with_guard_pages(void *memory, struct matrix A)
{
    const size_t accessible_bytes = round_up_to_pages(get_span_bytes(A));
    munmap((char *)memory + get_span_bytes(A) - accessible_bytes,
           accessible_bytes + get_guard_bytes(A));
}
