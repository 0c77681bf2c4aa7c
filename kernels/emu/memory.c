/* Device and pinned memory, in one registry for all contexts. */
#include "kernels/emu/emu.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Released device addresses are not reused immediately, so that a use after release is detected. */
enum { QUARANTINE_SIZE = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static struct allocation *quarantine[QUARANTINE_SIZE];
static size_t release_count;

static void lock_registry(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_registry(void)
{
    pthread_mutex_unlock(&lock);
}

/* A forked child still calls locate_address. */
__attribute__((constructor)) static void register_fork_handlers(void)
{
    pthread_atfork(lock_registry, unlock_registry, unlock_registry);
}

/* Ranges that overlap compare equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct allocation *x = left, *y = right;
    if ((uintptr_t)x->address + x->bytes <= (uintptr_t)y->address)
        return -1;
    return (uintptr_t)y->address + y->bytes <= (uintptr_t)x->address;
}

static struct allocation *find_allocation(const void *address)
{
    const struct allocation key = {.address = (char *)address, .bytes = 1};
    struct allocation **node = tfind(&key, &tree, compare_ranges);
    return node ? *node : NULL;
}

struct allocation *acquire_allocation(const void *address)
{
    lock_registry();
    struct allocation *allocation = find_allocation(address);
    if (allocation)
        allocation->reference_count++;
    unlock_registry();
    return allocation;
}

static void free_storage(struct allocation *allocation)
{
    if (allocation->shared) {
        munmap(allocation->storage, allocation->bytes);
        close(allocation->file_descriptor);
    } else {
        free(allocation->storage);
    }
    allocation->storage = NULL;
    allocation->shared = false;
}

static void destroy_allocation(struct allocation *allocation)
{
    if (!allocation->pinned && allocation->address)
        munmap(allocation->address, allocation->bytes);
    free_storage(allocation);
    free(allocation);
}

void unref_allocation(struct allocation *allocation)
{
    if (allocation && --allocation->reference_count == 0)
        destroy_allocation(allocation);
}

struct location locate_address(const void *address)
{
    struct location location = {.memory_kind = MEMORY_PAGEABLE};
    lock_registry();
    const struct allocation *allocation = find_allocation(address);
    if (allocation && !allocation->released)
        location.memory_kind = allocation->pinned ? MEMORY_PINNED : MEMORY_DEVICE;
    unlock_registry();
    return location;
}

static void *reserve_address_range(size_t bytes)
{
    void *range = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return range == MAP_FAILED ? NULL : range;
}

static struct allocation *create_allocation(struct context *context, size_t bytes, bool pinned)
{
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return NULL;
    void *storage = NULL;
    if (posix_memalign(&storage, 256, bytes) == 0)
        memset(storage, POISON, bytes);
    *allocation = (struct allocation){pinned ? storage : reserve_address_range(bytes),
                                      storage,
                                      bytes,
                                      pinned,
                                      .owner = context,
                                      .reference_count = 1};
    if (storage && allocation->address)
        return allocation;
    destroy_allocation(allocation);
    return NULL;
}

static enum status allocate_memory(struct context *context, size_t bytes, bool pinned,
                                   void **address)
{
    if (get_device_status(context) != STATUS_OK)
        return STATUS_FAILED;
    if (should_inject_fault(context, FAULT_ALLOCATION, ++context->allocation_count))
        return set_last_error(STATUS_NO_MEMORY, "HYLA_EMU_FAIL refused this allocation");
    bytes += bytes == 0;
    const size_t device_bytes = pinned ? 0 : bytes;
    struct allocation *allocation = device_bytes <= EMU_MEMORY - context->allocated_bytes
                                        ? create_allocation(context, bytes, pinned)
                                        : NULL;

    lock_registry();
    const bool is_registered = allocation &&
                               device_bytes <= EMU_MEMORY - context->allocated_bytes &&
                               tsearch(allocation, &tree, compare_ranges);
    if (is_registered)
        context->allocated_bytes += device_bytes;
    unlock_registry();

    if (!is_registered) {
        if (allocation)
            destroy_allocation(allocation);
        return set_last_error(STATUS_NO_MEMORY, "no room for %zu bytes", bytes);
    }
    *address = allocation->address;
    return STATUS_OK;
}

enum status allocate_device(struct context *context, size_t bytes, void **buffer)
{
    return allocate_memory(context, bytes, false, buffer);
}

enum status allocate_pinned(struct context *context, size_t bytes, void **address)
{
    return allocate_memory(context, bytes, true, address);
}

enum { HANDLE_PROCESS, HANDLE_FILE, HANDLE_INODE };

/* Maps `file` as the allocation's storage. On failure it closes `file` and returns false. */
static bool map_file(struct allocation *allocation, int file)
{
    void *storage = mmap(NULL, allocation->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (storage == MAP_FAILED) {
        close(file);
        return false;
    }
    free_storage(allocation);
    allocation->storage = storage;
    allocation->file_descriptor = file;
    return allocation->shared = true;
}

enum status export_memory(struct context *context, void *buffer, struct memory_handle *handle)
{
    (void)context;
    struct allocation *allocation = acquire_allocation(buffer);
    const int file = allocation->shared ? -1 : memfd_create("hyla-emu", MFD_CLOEXEC);
    if (file >= 0 && ftruncate(file, (off_t)allocation->bytes) != 0)
        close(file);
    else if (file >= 0 && map_file(allocation, file))
        memset(allocation->storage, POISON, allocation->bytes);
    struct stat file_status;
    const bool shared = allocation->shared && fstat(allocation->file_descriptor, &file_status) == 0;
    if (shared)
        *handle = (struct memory_handle){
            {(uint64_t)getpid(), (uint64_t)allocation->file_descriptor, file_status.st_ino}};
    unref_allocation(allocation);
    return shared ? STATUS_OK
                  : set_last_error(STATUS_FAILED, "sharing memory: %s", strerror(errno));
}

enum status import_memory(struct context *context, const struct memory_handle *handle,
                          void **buffer)
{
    (void)context;
    char name[64];
    snprintf(name, sizeof name, "/proc/%d/fd/%d", (int)handle->words[HANDLE_PROCESS],
             (int)handle->words[HANDLE_FILE]);
    struct stat file_status;
    const bool exists =
        stat(name, &file_status) == 0 && file_status.st_ino == handle->words[HANDLE_INODE];
    struct allocation *allocation = exists ? malloc(sizeof *allocation) : NULL;
    if (!allocation)
        return set_last_error(STATUS_FAILED, "%s is out of reach", name);
    const size_t bytes = (size_t)file_status.st_size;
    *allocation =
        (struct allocation){reserve_address_range(bytes), .bytes = bytes, .reference_count = 1};
    const int file = allocation->address ? open(name, O_RDWR | O_CLOEXEC) : -1;
    lock_registry();
    const bool is_registered =
        file >= 0 && map_file(allocation, file) && tsearch(allocation, &tree, compare_ranges);
    unlock_registry();
    *buffer = allocation->address;
    if (!is_registered)
        destroy_allocation(allocation);
    return is_registered ? STATUS_OK : set_last_error(STATUS_FAILED, "%s cannot be mapped", name);
}

void *get_mpi_address(void *buffer)
{
    struct allocation *allocation = acquire_allocation(buffer);
    void *storage = allocation->storage;
    unref_allocation(allocation);
    return storage; // NOLINT(clang-analyzer-unix.Malloc): its owner still holds it
}

/* Marks `allocation` as released. Returns the allocation to remove from the registry, or NULL. */
static struct allocation *retire_allocation(struct allocation *allocation)
{
    allocation->released = true;
    if (allocation->pinned)
        return allocation;
    if (allocation->owner)
        allocation->owner->allocated_bytes -= allocation->bytes;
    if (allocation->reference_count == 1)
        free_storage(allocation);
    struct allocation **slot = &quarantine[release_count++ % QUARANTINE_SIZE], *oldest = *slot;
    *slot = allocation;
    return oldest;
}

static void release_memory(struct context *context, void *address, bool pinned)
{
    if (!address)
        return;
    lock_registry();
    struct allocation *found = find_allocation(address);
    const bool valid =
        found && found->address == address && found->pinned == pinned && !found->released;
    struct allocation *removed = valid ? retire_allocation(found) : NULL;
    if (removed)
        tdelete(removed, &tree, compare_ranges);
    unlock_registry();

    unref_allocation(removed);
    if (!valid) {
        set_last_error(STATUS_FAILED, "released %p, which is not an allocation, or is one no more",
                       address);
        mark_device_lost(context);
    }
}

void release_device(struct context *context, void *buffer)
{
    release_memory(context, buffer, false);
}

void release_pinned(struct context *context, void *address)
{
    release_memory(context, address, true);
}

static const struct context *closing_context;

static void detach_allocation(const void *node, VISIT visit, int depth)
{
    (void)visit, (void)depth;
    struct allocation *allocation = *(struct allocation *const *)node;
    if (allocation->owner == closing_context)
        allocation->owner = NULL;
}

void detach_allocations(const struct context *context)
{
    lock_registry();
    closing_context = context;
    twalk(tree, detach_allocation);
    unlock_registry();
}
